"""The limit of a login, which mpirun, torchrun and a submitted job all start from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...finding import Check, Finding, Remedy
from ...formats import slurm_conf
from ...formats.size import Size
from ...formats.text import first_few
from ...node import Node
from ...policy import Policy
from ...system import hardware, limits, slurm, systemd
from . import common, limits_conf
from . import read as logins
from .limits_conf import ANYONE, ROOT
from .read import Door, Shortfall

PAM = Check(
    "memlock.pam",
    "Every login may lock as much as memlock_limit",
    "A job started over SSH has its login's limit, and by default Slurm carries the limit of a login on a submit host "
    "into the job. The check resolves limits.conf and limits.d as pam_limits does, for everyone and for each user and "
    "group that has a line, and follows the PAM stack of sshd, and of Slurm under UsePAM. A limit that nobody lowered "
    "is only a warning where no RDMA job depends on it.",
    breaks_most_jobs=True,
)
_NAMED = 4


def _submits(node: Node) -> bool:
    """Whether jobs take their limit from logins here. People do not usually submit from a plain compute node."""
    config = slurm.config(node)
    if config is None or not slurm_conf.propagates_memlock(config.settings):
        return False
    return slurm.is_controller(node) or not slurm.is_compute(node)


def _launches(node: Node) -> bool:
    """Whether a job can run here. A Slurm login node has an adapter for its storage, and no ranks."""
    return bool(hardware.gpus(node)) or slurm.is_compute(node) or not slurm.present(node)


def _seen(door: Door, short: Sequence[Shortfall]) -> str:
    sessions = "job steps" if door.service == "slurm" else "logins"
    if short[0].account is ANYONE:
        return f"{sessions} may lock only {short[0].limit}"
    names = [each.account.domain for each in short]
    return f"{sessions} of {first_few(names, _NAMED)} may lock only {min(each.limit for each in short)}"


def _evidence(node: Node, door: Door, short: Sequence[Shortfall]) -> list[str]:
    if door.bypass or not door.module:
        cause = door.bypass or f"{door.path} has no pam_limits.so in its session stack"
        return [f"{cause}, so limits.conf is not read", *door.evidence]
    most = logins.ceiling(node, door)
    lines = [_explained(rule, most) for each in short for rule in each.rules]
    if most < limits.ceiling(node):
        return [*dict.fromkeys(lines), f"{door.service} has a hard limit of {most} and cannot raise it", *door.evidence]
    for each in (each for each in short if not each.rules):
        source = "process 1" if logins.resets(node, door) else door.service
        if each.account is ROOT and short[0].account is not ANYONE:
            lines.append(f"on Debian and Ubuntu `*` and groups leave root out, so it inherits the limit of {source}")
        else:
            lines.append(f"no line sets both the soft and the hard limit, so the limit of {source} is inherited")
        lines += [] if logins.resets(node, door) else door.evidence
    return list(dict.fromkeys(lines))


def _explained(rule: limits_conf.Rule, ceiling: Size) -> str:
    if rule.value is None:
        return f"{rule} (this exempts them from every limit in these files)"
    if rule.value > ceiling:
        return f"{rule} (above the ceiling of {ceiling}, so the kernel refuses it)"
    misread = rule.text.split()[3].rstrip("iBb")[-1:].upper() in ("M", "G", "T") and not rule.value.unlimited
    return f"{rule} (pam_limits ignores the unit and reads KiB)" if misread else str(rule)


def _remedy(node: Node, policy: Policy, door: Door, short: Sequence[Shortfall]) -> Remedy:
    if door.bypass:
        return Remedy(f"Set `UsePAM yes` in {logins.SSHD_CONFIG} and reload sshd, or set LimitMEMLOCK= on its unit")
    if logins.ceiling(node, door) < policy.memlock_limit:
        return Remedy(
            f"Raise LimitMEMLOCK= on the unit behind {door.service} and restart it; in a container PAM cannot"
        )
    exemptions = dict.fromkeys(f"{each.rules[0].path}:{each.rules[0].line}" for each in short if each.exempt)
    by_hand = f"Remove the exemption at {', '.join(exemptions)}, which no other line can override"
    texts = logins.plan(node, policy.memlock_limit)
    if not texts or all(each.exempt for each in short):
        return Remedy(by_hand)
    steps = []
    for path, text in texts.items():
        old = (node.read(path) or "").split("\n")
        added = [f"`{line}`" for line in text.split("\n") if line not in old and line[:1] not in ("", "#")]
        steps.append(f"{', '.join(added) or 'the raised limits'} to {path}")
    words = f"Add {' and '.join(steps)}. Open sessions and queued jobs keep their old limit"
    return Remedy(f"{words}. {by_hand}" if exemptions else words, common.ROLE, paths=list(texts))


def _was_lowered(node: Node, door: Door, short: Sequence[Shortfall]) -> bool:
    """Whether a setting on this node is to blame, and not merely the distribution's default."""
    if door.bypass or not door.module:
        return True
    blamed = [each for each in short if not (each.account is ROOT and each.exempt)]
    by_unit = door.evidence and door.inherited.soft < limits.DEFAULT.soft
    return any(each.rules or (by_unit and each.limit == door.inherited.soft) for each in blamed)


def _is_granted_by_group(node: Node, policy: Policy, door: Door) -> bool:
    """A site may raise the limit for `@rdma` alone. Who belongs to it cannot be seen from here."""
    return any(
        outcome.limit.soft >= policy.memlock_limit and (account.domain.startswith("@") or ":" in account.domain)
        for account, outcome in logins.outcomes(node, door)
    )


def _excuse(node: Node, policy: Policy, door: Door, short: Sequence[Shortfall]) -> str | None:
    """Why the distribution's default may do no harm here."""
    if all(each.account is ROOT for each in short):
        return "root's own processes are not bound by that, but its containers are"
    if _is_granted_by_group(node, policy, door):
        return "that is enough only if everyone who runs jobs is in a group with a higher limit"
    if _submits(node):
        return None
    if slurm.is_compute(node):
        return "only jobs that are started or submitted from this node get that"
    if systemd.service(node, "kubelet").running:
        return "pods take their limit from containerd, not from a login"
    return None if common.uses_rdma(node, policy) else "that will matter once jobs use RDMA"


def _judge(node: Node, policy: Policy, door: Door, short: Sequence[Shortfall]) -> Finding:
    submits, launches = door.service != "slurm" and _submits(node), _launches(node)
    if not submits and not launches:
        return PAM.skipped("no job runs on this node, and Slurm does not carry its limit into jobs")
    ceiling, advice = common.out_of_reach(node, policy) or ("", None)
    seen, evidence = _seen(door, short), _evidence(node, door, short)
    remedy = advice or _remedy(node, policy, door, short)
    if door.service == "slurm":
        return PAM.fault(f"{seen}, because Slurm's UsePAM applies limits.conf to them{ceiling}", evidence, remedy)
    excuse = None if _was_lowered(node, door, short) else _excuse(node, policy, door, short)
    if excuse:
        return PAM.warn(f"{seen}; {excuse}{ceiling}", evidence, remedy)
    harm = "Slurm carries that into every job submitted from here" if submits else "jobs started from them inherit it"
    return PAM.fault(f"{seen}; {harm}, so ibv_reg_mr fails{ceiling}", evidence, remedy)


def login_limit(node: Node, policy: Policy) -> Finding:
    """A new session decides. Those that are open keep what they have, so our own limit says nothing."""
    doors = logins.doors(node)
    if not doors:
        return PAM.skipped("there is no PAM service for logins")
    short = ((door, logins.shortfalls(node, door, policy.memlock_limit)) for door in doors)
    findings = [
        replace(_judge(node, policy, door, each), spares_most_jobs=each[0].account is not ANYONE)
        for door, each in short
        if each
    ]
    if findings:
        return max(findings, key=lambda finding: (finding.status, not finding.spares_most_jobs))
    profile = logins.profile_lines(node, policy.memlock_limit)
    if profile and (_launches(node) or _submits(node)):
        # Only a warning: the line may be under a condition that no job meets.
        return PAM.warn(
            "a shell start-up file lowers the limit that PAM gives a login",
            profile,
            Remedy("Remove that line, unless it is meant for people who run no jobs"),
        )
    door = doors[-1]
    limit, rule, _ = min((outcome for _, outcome in logins.outcomes(node, door)), key=lambda it: it.limit.soft)
    how = "" if door.module and not door.bypass else f", inherited from {door.service}; limits.conf is not read"
    return PAM.ok(
        f"logins {common.may_lock(limit.soft)}{how}", [str(rule)] if rule and rule.value == limit.soft else []
    )
