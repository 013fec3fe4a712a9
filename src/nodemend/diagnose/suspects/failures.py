"""The host or rank that failed by itself, or first, where the others only followed."""

import re
from collections.abc import Collection

from ClusterShell.NodeSet import NodeSet, NodeSetException
from ClusterShell.RangeSet import RangeSetException

from nodemend.diagnose.lines import HOST_NAME
from nodemend.diagnose.model import Suspect
from nodemend.diagnose.suspects import areas
from nodemend.diagnose.suspects.job import Job, Who, is_address

# Hosts' clocks differ by less than this. A lead of about an hour or more is a difference of time zones.
LEAST_LEAD = 1
MOST_LEAD = 55 * 60
# Ranks that all have one fault meet it within this many seconds of each other by chance.
CLEAR_LEAD = 5
MAX_LOST = 1024
NUMBER_RANGE = re.compile(r"(\d+)-(\d+)(?=[\],])")
NOBODY = Who(None, None)


def lost(job: Job) -> list[Suspect]:
    why = "The launcher lost contact with it"
    suspects, known = [], set(job.hosts)
    for name in (name for names in job.roster.lost for name in _expanded(names)):
        if not (is_address(name) or HOST_NAME.fullmatch(name)):
            continue
        host = job.peer(name) if is_address(name) or name in known else name
        where = why if host else f"{why}, at {name}"
        suspects.append(Suspect(host, job.only_rank(host), None, where, areas.LOST, None if host else name))
    return list(dict.fromkeys(suspects))


def _expanded(names: str) -> list[str]:
    if "[" not in names:
        return names.split(",")
    # NodeSet lists every number of a range before it can be asked how many there are.
    if sum(abs(float(high) - float(low)) for low, high in NUMBER_RANGE.findall(names)) > MAX_LOST:
        return []
    try:
        nodes = NodeSet(names, resolver=-1)
    except (NodeSetException, RangeSetException, ValueError):
        return []
    return list(nodes) if len(nodes) <= MAX_LOST else []


def with_fault(job: Job, faults: dict[str, str]) -> list[Suspect]:
    """The writers of these signatures, each given with its area, where most of the job wrote none of them."""
    found: dict[Who, str] = {}
    for writer, signature in job.roster.failures:
        if signature in faults and (who := job.who(writer)) != NOBODY:
            found.setdefault(who, faults[signature])
    hosts = {who.host for who in found}
    one_rank = len(found) == 1 and next(iter(found)).rank is not None and len(job.ranks) > 1
    if not (one_rank or (None not in hosts and 2 * len(hosts) <= len(job.hosts))):
        return []
    suspects: dict[str | None, Suspect] = {}
    for who, area in found.items():
        rank = None if who.host in suspects else who.rank
        if area == "application":
            suspects[who.host] = Suspect(who.host, rank, None, "The program's own error is here; the others followed")
        else:
            suspects[who.host] = Suspect(who.host, rank, None, f"The {area} fault shows here, not on the rest", (area,))
    return list(suspects.values())


def first_with_fault(job: Job, faults: dict[str, str]) -> list[Suspect]:
    """Where most of the job shows a fault: the one that had it long before the rest, who then had it together."""
    times: dict[Who, float] = {}
    to_check: dict[str, None] = {}
    for (writer, signature), failure in job.roster.failures.items():
        if signature in faults and (who := job.who(writer)) != NOBODY:
            if failure.time is None:
                return []
            times[who] = min(failure.time, times.get(who, failure.time))
            to_check[faults[signature]] = None
    start = min(times.values(), default=0)
    later = [time for time in times.values() if time - start >= LEAST_LEAD]
    if job.roster.failures_sampled or not later or min(later) - start < max(CLEAR_LEAD, max(later) - min(later)):
        return []
    return _earliest(job, times, times, tuple(area for area in to_check if area != "application"))


def first(job: Job, ignored: Collection[str]) -> list[Suspect]:
    """`ignored` are the signatures that turned out harmless."""
    if job.roster.failures_sampled:
        return []
    times: dict[Who, float] = {}
    with_own_error: dict[Who, None] = {}
    for (writer, signature), failure in job.roster.failures.items():
        who = job.who(writer)
        if signature in ignored or who == NOBODY:
            continue
        if failure.time is not None:
            times[who] = min(failure.time, times.get(who, failure.time))
        if failure.signature.verdict.kind != "fallout":
            with_own_error[who] = None
    # One that goes on to complain of another has outlived its error.
    victim_hosts = {who.host for who in job.victims}
    alone = [
        who
        for who in with_own_error
        if who not in job.victims and (who.rank is not None or who.host not in victim_hosts)
    ]
    if job.victims and (one := _as_one(job, alone)):
        why = "It alone failed with an error of its own"
        return [Suspect(one.host, one.rank, None, why, areas.STOPPED)]
    return _earliest(job, times, set(alone), areas.STOPPED)


def _as_one(job: Job, writers: list[Who]) -> Who | None:
    """One rank, or some ranks of one host among several."""
    if len(writers) == 1:
        return writers[0]
    hosts = {who.host for who in writers}
    return Who(writers[0].host, None) if len(hosts) == 1 and None not in hosts and len(job.hosts) > 1 else None


def _earliest(
    job: Job, times: dict[Who, float], candidates: Collection[Who], to_check: tuple[str, ...]
) -> list[Suspect]:
    order = sorted(times, key=times.__getitem__)
    early = [who for who in order if times[who] - times[order[0]] < LEAST_LEAD]
    if len(early) == len(order) or order[0] not in candidates or not (leader := _as_one(job, early)):
        return []
    lead = times[order[len(early)]] - times[order[0]]
    why = f"It failed first, {lead:.0f} s before the others"
    return [Suspect(leader.host, leader.rank, None, why, to_check)] if lead <= MOST_LEAD else []


def crashed(job: Job) -> list[Suspect]:
    crashes = job.crashes
    hosts = {host for host, _ in crashes}
    if len(hosts) != 1 or len(job.hosts) < 2 or job.was_cancelled_before("roster.crashed_task"):
        return []
    (host, tasks), signal = next(iter(crashes.items()))
    is_rank = (host, tasks) in job.roster.workers or (tasks.isdecimal() and job.ranks.get(int(tasks)) == host)
    rank = int(tasks) if len(crashes) == 1 and is_rank else None
    to_check = () if signal == "Out Of Memory" else areas.STOPPED
    return [Suspect(host, rank, None, f"Its task {tasks} alone crashed: {signal}", to_check)]
