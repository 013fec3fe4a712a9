"""The rank that the others waited for: it never joined, is behind in its collectives, or alone did not time out."""

from collections import Counter
from collections.abc import Collection

from nodemend.diagnose.context import Context
from nodemend.diagnose.model import Suspect
from nodemend.diagnose.roster import Collective
from nodemend.diagnose.suspects import areas
from nodemend.diagnose.suspects.job import Job

# Ranks on several hosts are odd ones out only while they are at most this share of the job.
FEW = 1 / 8
# PyTorch's default process group, and a line that names none.
WHOLE_JOB = ("0", "")
OR_THE_PROGRAM = "The program may as well have stopped it"


def named_absent(job: Job) -> list[Suspect]:
    return _named(job, job.roster.absent, "PyTorch's barrier names it as absent")


def named_lagging(job: Job) -> list[Suspect]:
    # A smaller process group numbers its ranks in its own way.
    if any(group not in WHOLE_JOB for group, _ in job.roster.collectives):
        return []
    return _named(job, job.roster.lagging, f"PyTorch's desync report names it as lagging. {OR_THE_PROGRAM}")


def _named(job: Job, ranks: Collection[int], why: str) -> list[Suspect]:
    return _by_host(job, ranks, why) if len(ranks) <= 1 or _few(job, ranks) else []


def behind(job: Job) -> list[Suspect]:
    groups: dict[str, dict[int, Collective]] = {}
    for (group, writer), state in job.roster.collectives.items():
        if writer.rank:
            groups.setdefault(group, {})[int(writer.rank)] = state
    # The watchdog's first line names no process group. With several in the log, it could be of any.
    unnamed = groups.pop("", {})
    if len(groups) <= 1:
        groups = {"": unnamed | next(iter(groups.values()), {})}
    for states in groups.values():
        stuck = Counter(state.stuck_at for state in states.values() if state.stuck_at is not None)
        if not stuck:
            continue
        awaited = max(stuck, key=lambda number: (stuck[number], number))
        reached = {rank: _reached(state) for rank, state in states.items()}
        late = {rank: number for rank, number in reached.items() if number is not None and number < awaited}
        # Two ranks of a larger job with different counts may be in different groups.
        whole_group = len(states) > 2 or len(job.ranks) == job.roster.world == 2
        if late and whole_group and 2 * stuck[awaited] >= len(states) and _few(job, late, len(states)):
            why = f"It is behind: it reached collective {max(late.values())}, and the others wait in {awaited}"
            return _by_host(job, late, f"{why}. {OR_THE_PROGRAM}")
    return []


def _reached(state: Collective) -> int | None:
    """PyTorch counts -1 for a rank that has enqueued nothing, and also where it keeps no count."""
    if state.stuck_at is None or state.enqueued is None:
        return state.enqueued if state.stuck_at is None else state.stuck_at
    return state.enqueued if 0 <= state.enqueued < state.stuck_at else state.stuck_at


def silent(job: Job, context: Context) -> list[Suspect]:
    roster = job.roster
    waiting = {who.rank for who in job.waiting if who.rank is not None}
    if not waiting or not _every_line_is_there(job, context):
        return []
    # A rank that reports another's failure was not silent, only quicker than its watchdog.
    told = {job.who(writer).rank for (_, writer), state in roster.collectives.items() if state.stuck_at is None}
    spoke = waiting | ({who.rank for who in job.victims} - told)
    # Without NCCL's own lines, only a gap in a long run of ranks shows one that is missing.
    gaps = set(range(max(waiting))) - spoke if not roster.ranks and max(waiting) <= len(spoke) else set()
    quiet = ((job.ranks.keys() | job.unseen) - spoke) | (gaps if len(waiting) > 2 else set())
    if not quiet or not _few(job, quiet, len(waiting) + len(quiet)):
        return []
    others = f"{len(waiting):,} ranks" if len(waiting) > 1 else "the other rank"
    return _by_host(job, quiet, f"It did not time out, while {others} did, waiting. {OR_THE_PROGRAM}")


def never_joined(job: Job, context: Context) -> list[Suspect]:
    roster = job.roster
    if context.holds("progress") or not _every_line_is_there(job, context):
        return []
    if roster.completed:
        stuck = roster.started - roster.completed
        why = "It began NCCL's initialisation and, unlike the others, never completed it"
        if stuck:
            return _by_host(job, stuck, why) if _few(job, stuck, len(roster.ranks)) else []
    missing = job.unseen
    # Once others have completed, an excerpt is the likelier reason for a gap, unless the process is there.
    stopped_short = all(job.has_idle_process(job.host_of(rank)) for rank in missing)
    if not (stopped_short if roster.completed else roster.started):
        return []
    if missing and (len(missing) <= job.ranks_per_host or _few(job, missing, roster.world)):
        return _by_host(job, missing, f"It never joined: {len(roster.ranks):,} of {roster.world:,} ranks began")
    return []


def _every_line_is_there(job: Job, context: Context) -> bool:
    return not (job.roster.overflowed or context.holds("roster.repeats_hidden"))


def _few(job: Job, ranks: Collection[int], among: int = 0) -> bool:
    """One rank, a small share, or some of one host among several."""
    among = among or len(job.ranks)
    if 2 * len(ranks) > among:
        return False
    hosts = {job.host_of(rank) for rank in ranks}
    one_host = len(hosts) == 1 and None not in hosts and len(job.hosts) > 1
    return len(ranks) == 1 or len(ranks) <= FEW * among or one_host


def _by_host(job: Job, ranks: Collection[int], why: str) -> list[Suspect]:
    """The ranks of one host make one suspect."""
    groups: dict[str | int, list[int]] = {}
    for rank in sorted(ranks):
        groups.setdefault(job.host_of(rank) or rank, []).append(rank)
    return [
        Suspect(
            host=host if isinstance(host, str) else None,
            rank=group[0] if len(group) == 1 else None,
            device=None,
            why=why if len(group) == 1 else f"{why} (ranks {', '.join(map(str, group))})",
            areas=areas.STOPPED,
        )
        for host, group in groups.items()
    ]
