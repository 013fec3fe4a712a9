"""The host at the other end of the connections that failed."""

from collections.abc import Iterable
from typing import NamedTuple

from nodemend.diagnose.context import natural
from nodemend.diagnose.model import Suspect
from nodemend.diagnose.roster import Complaint
from nodemend.diagnose.suspects import areas
from nodemend.diagnose.suspects.job import Job, is_address

LISTED = 3


class Link(NamedTuple):
    """`peer` is a host, or the address of one that the log does not name. `writer` is empty if unknown."""

    writer: str
    peer: str
    adapter: str


def unreachable(job: Job) -> list[Suspect]:
    """A dead link is reported from either end, so the suspect is the end that the complaints have in common."""
    links = _links(job, job.roster.unreachable)
    if not links:
        return []
    common = set.intersection(*({link.writer, link.peer} for link in links)) - {""}
    named = {link.peer for link in links}
    if len(common) == 2 and len(named) == 1:
        common = named
    elif len(common) == 2 and len(job.hosts) <= 2:
        # Two hosts that cannot reach each other have no odd one out.
        return []
    hosts = sorted(common, key=natural) or _most_named(links)
    return [_suspect(job, host, links, "could not reach it", areas.UNREACHABLE) for host in hosts]


def departed(job: Job) -> list[Suspect]:
    """A failure spreads from peer to peer. It began where a host is missed and itself misses nobody."""
    if job.was_cancelled_before("roster.departed_peer"):
        return []
    links = _links(job, job.roster.departed)
    writers = {link.writer for link in links}
    to_silent = [link for link in links if link.peer not in writers]
    silent = list({link.peer for link in to_silent})
    hosts = silent if len(silent) == 1 else _most_named(to_silent)
    return [_suspect(job, host, links, "lost the connection to it", areas.STOPPED) for host in hosts]


def is_silent(job: Job) -> bool:
    """Whether the host that others cannot reach is in these logs, and shows no sign of having died first."""
    roster = job.roster
    hosts = {suspect.host for suspect in unreachable(job)}
    if len(hosts) != 1 or not hosts <= roster.equipment.keys() | job.ranks_by_host.keys():
        return False
    victims = {each.writer for each in roster.unreachable}
    own = (writer for (writer, _), each in roster.failures.items() if not each.signature.is_fallout)
    died = {job.who(writer).host for writer in own if writer not in victims}
    died |= {job.peer(each.peer) for each in roster.departed} | {host for host, _ in job.crashes}
    return not (hosts & died or None in died)


def _links(job: Job, complaints: Iterable[Complaint]) -> list[Link]:
    links = (
        Link(job.who(each.writer).host or "", job.peer(each.peer) or each.peer, each.adapter)
        for each in complaints
        if job.is_remote(each.peer)
    )
    return list(dict.fromkeys(link for link in links if link.writer != link.peer))


def _most_named(links: list[Link]) -> list[str]:
    """The hosts that several others name, if each of the rest is named by at most half as many."""
    namers: dict[str, set[str]] = {}
    for link in links:
        namers.setdefault(link.peer, set()).add(link.writer)
    most = max(map(len, namers.values()), default=0)
    leaders = [peer for peer, writers in namers.items() if 2 * len(writers) > most]
    ends = {end for link in links for end in link[:2]}
    stand_out = most > 1 and 2 * len(leaders) < len(ends) and len(leaders) <= LISTED
    return sorted(leaders, key=lambda peer: (-len(namers[peer]), natural(peer))) if stand_out else []


def _suspect(job: Job, host: str, links: list[Link], complaint: str, to_check: tuple[str, ...]) -> Suspect:
    about = [link for link in links if link.peer == host]
    own = [link for link in links if link.writer == host]
    if about:
        why = f"{_listed({link.writer for link in about})} {complaint}"
    else:
        why = f"It could not reach {_listed({link.peer for link in own})}, and no other host complains"
    if is_address(host):
        return Suspect(None, None, None, f"{why} at {host}", to_check, address=host)
    return Suspect(host, job.only_rank(host), _adapter(job, host, own or about), why, to_check)


def _adapter(job: Job, host: str, links: list[Link]) -> str | None:
    """A message names its writer's adapter. NCCL pairs adapters by rail, so the peer's has the same name."""
    adapters = {link.adapter for link in links} - {""}
    equipment = job.roster.equipment.get(host)
    if len(adapters) != 1 or (equipment and equipment.adapters and not adapters <= set(equipment.adapters)):
        return None
    return adapters.pop()


def _listed(hosts: set[str]) -> str:
    names = sorted(hosts - {""}, key=natural)
    if len(names) > LISTED:
        return f"{', '.join(names[:LISTED])} and {len(names) - LISTED} more"
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]])) or "Another rank"
