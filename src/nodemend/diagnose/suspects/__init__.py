"""Who is at the other end. The ranks that complain are seldom the ones at fault, and with no odd one out, nobody is."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from ansible_collections.nodemend.gpu.plugins.module_utils.formats.redaction import without_secrets
from nodemend.diagnose.context import Context
from nodemend.diagnose.model import Suspect
from nodemend.diagnose.suspects import failures, peers, ranks
from nodemend.diagnose.suspects.job import Job

__all__ = ["Job", "find"]


def find(
    job: Job, context: Context, faults: dict[str, str], harmless: Collection[str], odd: Iterable[Suspect]
) -> list[Suspect]:
    """`faults` are the signatures that account for the failure, with their areas. `odd` hosts differ from the rest.

    The most direct evidence that names anybody decides. The weaker kinds only add to what it says of the same host.
    """
    kinds = [failures.lost(job), failures.with_fault(job, faults)]
    # A fault that every host has leaves them to fail in any order, so only a clear lead counts then.
    if any(kinds) or not faults:
        kinds += [peers.unreachable(job), peers.departed(job)]
        kinds += [ranks.named_absent(job), ranks.named_lagging(job), ranks.behind(job)]
        kinds += [failures.first(job, harmless), failures.crashed(job)]
        kinds += [ranks.silent(job, context), ranks.never_joined(job, context)]
    else:
        # The launcher names the task that ran out of memory, which the program's error does not.
        kinds += [failures.first_with_fault(job, faults), [each for each in failures.crashed(job) if not each.areas]]
    suspects = next(filter(None, kinds), [])
    odd = list(odd)
    known = {suspect.host for suspect in suspects}
    suspects = [*suspects, *{each.host: each for each in reversed(odd) if each.host not in known}.values()]
    by_host: dict[str | None, list[Suspect]] = {}
    for suspect in (*(suspect for kind in kinds for suspect in kind), *odd):
        by_host.setdefault(suspect.host, []).append(suspect)
    return [_masked(_joined(suspect, by_host[suspect.host], widen=not faults)) for suspect in suspects]


def _masked(suspect: Suspect) -> Suspect:
    """Ranks that share a pipe can put any text where a name belongs."""
    host, device, address = (name and without_secrets(name) for name in (suspect.host, suspect.device, suspect.address))
    return replace(suspect, host=host, device=device, address=address, why=without_secrets(suspect.why))


def _joined(suspect: Suspect, others: list[Suspect], widen: bool) -> Suspect:
    for other in others:
        if other is suspect or suspect.host is None:
            continue
        suspect = replace(
            suspect,
            rank=other.rank if suspect.rank is None else suspect.rank,
            device=suspect.device or other.device,
            why=suspect.why if other.why in suspect.why else f"{suspect.why}. {other.why}",
            areas=tuple(dict.fromkeys([*suspect.areas, *other.areas])) if widen else suspect.areas,
        )
    return suspect
