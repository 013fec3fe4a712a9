"""Every area and check, and the choice among them that `--only` and `--skip` make."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from .areas import AREAS as AREAS
from .finding import Check, Comparison, Scope
from .formats import site_checks
from .maintenance import unfinished as maintenance
from .policy import VARIABLES, Policy, PolicyError

_MOST_WARNINGS = 5


def checked_areas() -> list[str]:
    """Those that `check` looks at."""
    return [name for name, area in AREAS.items() if area.checks]


def comparisons() -> list[Comparison]:
    return [comparison for area in AREAS.values() for comparison in area.comparisons]


def checks() -> dict[str, Check]:
    """By id."""
    on_nodes = (check for area in AREAS.values() for check in (*area.checks, *area.under_traffic))
    compared = (comparison.check for comparison in comparisons())
    return {check.id: check for check in (*on_nodes, *compared, maintenance.UNFINISHED)}


def breaks_most_jobs(finding_id: str) -> bool:
    """Whether the health check drains a node for this fault."""
    area = AREAS.get(finding_id.partition(".")[0])
    if area is None:
        return False
    return area.breaks_most_jobs or any(check.breaks_most_jobs for check in area.checks if check.id == finding_id)


def hint(name: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    import difflib  # Only a mistake pays for it.

    return "".join(f"; did you mean {near}?" for near in difflib.get_close_matches(name, list(known), 1, cutoff))


def require_known(name: str, where: str) -> None:
    """Any id of the site's passes, because only some hosts may define it; see `require_site_checks`."""
    if name not in AREAS and name not in checks() and not site_checks.is_finding(name):
        advice = hint(name, [*AREAS, *checks()]) or f"; the areas are {', '.join(AREAS)}"
        raise PolicyError(f"{where}: {name!r} is not an area or a finding id{advice}")


def _is_of_the_site(name: str) -> bool:
    return name.partition(".")[0] == site_checks.AREA


def undefined_site_checks(policy: Policy) -> dict[str, str]:
    """The site's names that the policy selects, skips or waives, and does not define. Each with where it is named."""
    named = {
        **dict.fromkeys(filter(site_checks.is_finding, policy.nodemend_ignore), "nodemend_ignore"),
        **dict.fromkeys(filter(site_checks.is_finding, policy.nodemend_skip), "--skip (nodemend_skip)"),
        **dict.fromkeys(filter(_is_of_the_site, policy.nodemend_only), "--only (nodemend_only)"),
    }
    defined = {*policy.site_checks, site_checks.AREA} if policy.site_checks else set()
    return {name: where for name, where in named.items() if name not in defined}


def require_site_checks(policy: Policy) -> None:
    """For a policy that is the same on every node, so that no other host can define what it lacks."""
    for name, where in undefined_site_checks(policy).items():
        advice = hint(name, policy.site_checks, 0.75) if policy.site_checks else ", which is empty"
        raise PolicyError(f"{where}: {name!r} is not in nodemend_site_checks{advice}")


def policy_from(variables: Mapping[str, object]) -> Policy:
    """A policy whose areas and ids all exist."""
    policy = Policy(variables)
    for name in policy.nodemend_only:
        require_known(name, "--only (nodemend_only)")
    for name in policy.nodemend_skip:
        require_known(name, "--skip (nodemend_skip)")
    for name in policy.nodemend_only:
        if name in checks() and checks()[name].scope is Scope.PROOF and not policy.nodemend_prove:
            raise PolicyError(f"--only (nodemend_only): {name} runs only with --prove")
        if any(check.scope is Scope.TRAFFIC and name in (check.id, check.area) for check in checks().values()):
            raise PolicyError(f"--only (nodemend_only): {name} takes traffic, which only `nodemend fabric` sends")
    on_nodes = [name for name, check in checks().items() if check.scope is not Scope.TRAFFIC]
    on_nodes += [*policy.site_checks, *(name for name in policy.nodemend_only if _is_of_the_site(name))]
    if not any(selects(policy, name) for name in on_nodes if name != maintenance.UNFINISHED.id):
        raise PolicyError("--only and --skip leave nothing to check")
    for name in policy.nodemend_ignore:
        if name not in checks() and not site_checks.is_finding(name):
            raise PolicyError(f"nodemend_ignore: {name!r} is not a finding id{hint(name, checks())}")
    return policy


def _alike_beyond_the_prefix(name: str) -> list[str]:
    """The shared prefix alone makes two short names look alike, such as nodemend_out and nodemend_root."""
    prefix = "nodemend_"
    if not name.startswith(prefix):
        return list(VARIABLES)
    return [known for known in VARIABLES if hint(name[len(prefix) :], [known.replace(prefix, "", 1)])]


def reject_misspelt(names: Iterable[str], strict: bool = False) -> None:
    """Other roles share Ansible's variables, so only a near miss is an error; if `strict`, any with our prefixes."""
    prefixes = tuple(f"{prefix}_" for prefix in ("nodemend", *checked_areas()))
    for name in names:
        # SHM_SIZE, NCCL_VERSION and their like are what other roles and images call their own variables.
        must_be_ours = name.lower().startswith("nodemend_") or (strict and not name.startswith("NCCL_"))
        if name not in VARIABLES and name.lower() in VARIABLES and must_be_ours:
            raise PolicyError(f"{name} is not a nodemend variable; did you mean {name.lower()}?")
        if name not in VARIABLES:
            ours = strict and name.startswith(prefixes)
            # No other role has a variable that starts with `nodemend_`, and those are the ones that keep a run safe.
            cutoff = 0.6 if ours else 0.85 if name.startswith("nodemend_") else 0.93
            near = hint(name, VARIABLES if ours else _alike_beyond_the_prefix(name), cutoff)
            if ours or near:
                raise PolicyError(f"{name} is not a nodemend variable{near}")


def unread(names: Iterable[str]) -> list[str]:
    """Warnings about the variables that neither we nor Ansible read. One may be ours without its prefix."""
    unknown = [name for name in names if name not in VARIABLES and not name.startswith("ansible_")]
    warnings = []
    for name in unknown[:_MOST_WARNINGS]:
        prefixed = [known for known in VARIABLES if known.endswith(f"_{name.lower().replace('-', '_')}")]
        advice = f"; did you mean {' or '.join(prefixed)}?" if prefixed else hint(name, VARIABLES, 0.8)
        warnings.append(f"-e {name} is not a nodemend variable, and no check or repair reads it{advice}")
    if len(unknown) > _MOST_WARNINGS:
        warnings.append(f"the same goes for {len(unknown) - _MOST_WARNINGS} more")
    return warnings


def selection(only: Sequence[str], skip: Sequence[str], prove: bool) -> dict[str, object]:
    """The variables that `--only`, `--skip` and `--prove` stand for."""
    variables: dict[str, object] = {"nodemend_prove": True} if prove else {}
    for flag, names in (("only", only), ("skip", skip)):
        if names and not "".join(names).strip(", "):
            raise PolicyError(f"--{flag} is empty")
        variables.update({f"nodemend_{flag}": ",".join(names)} if names else {})
    return variables


def selects(policy: Policy, finding_id: str) -> bool:
    names = {finding_id, finding_id.partition(".")[0]}
    wanted = not policy.nodemend_only or bool(names & set(policy.nodemend_only))
    return finding_id == maintenance.UNFINISHED.id or (wanted and not names & set(policy.nodemend_skip))


def narrowed(policy: Policy, only: Iterable[str] = (), skip: Iterable[str] = ()) -> Policy:
    """The policy, limited further by a role or by tags."""
    ours, theirs, skipped = policy.nodemend_only, list(only), [*policy.nodemend_skip, *skip]
    if not (ours and theirs):
        return Policy({**policy.to_json(), "nodemend_only": ours or theirs, "nodemend_skip": skipped})
    both = [name for name in (*ours, *theirs) if all({name, name.partition(".")[0]} & set(it) for it in (ours, theirs))]
    # An empty list would mean everything.
    return Policy({**policy.to_json(), "nodemend_only": both or ours, "nodemend_skip": skipped if both else ours})
