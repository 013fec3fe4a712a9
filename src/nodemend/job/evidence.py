"""Collect all there is about a job: its output, and with a target its nodes' logs, findings and RAS reports."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ansible_collections.nodemend.gpu.plugins.module_utils.formats.text import first_few
from ansible_collections.nodemend.gpu.plugins.module_utils.jobs import output, ras
from ansible_collections.nodemend.gpu.plugins.module_utils.jobs.model import Found, Job, Ras, Text, Witness
from ansible_collections.nodemend.gpu.plugins.module_utils.node import CannotLook
from nodemend.diagnose import Diagnosis, Reading, sources
from nodemend.diagnose.catalogue import Signature
from nodemend.diagnose.lines import printable
from nodemend.diagnose.model import Skipped
from nodemend.job.cluster import Cluster, Reply
from nodemend.job.names import Names
from nodemend.report import Node
from nodemend.target import this_host

#: Any node's RAS port reports on the whole job, and each report costs every rank some work.
_RAS_NODES = 3
#: A larger inventory that has some of the job's nodes by name is taken to lack the others.
_ASKED_FOR_A_NAME = 32


@dataclass
class Case:
    """The evidence about one job. A node goes by its name in the target, or by Slurm's if it is not in the target."""

    job: Job
    names: Names
    #: From the job's own output, and from that with its nodes' logs.
    own: Diagnosis
    whole: Diagnosis
    files: list[str] = field(default_factory=list)
    #: When its output was last written to, if that is known.
    last_write: float | None = None
    has_target: bool = False
    #: Whether its output shows that its collectives worked at some time.
    had_worked: bool = False
    #: The check of each of its nodes that answered, and of the host that it was submitted from.
    checked: dict[str, Node] = field(default_factory=dict)
    submit_host: Node | None = None
    #: By host, the ids of the findings that hurt only some users, or only after a restart.
    sparing: dict[str, Sequence[str]] = field(default_factory=dict)
    #: What the nodes could not give.
    gaps: list[Skipped] = field(default_factory=list)
    ras: dict[str, Ras] = field(default_factory=dict)


def _skipped(name: str, reason: str, lost: bool = True) -> Skipped:
    return Skipped(sources.name(name), printable(reason), lost)


def _as_log(pieces: Iterator[bytes]) -> Iterator[bytes]:
    try:
        yield from pieces
    except CannotLook as error:
        raise sources.Unreadable(printable(str(error))) from None


class _Collector:
    """For one job."""

    def __init__(self, job: Job, names: Names, signatures: list[Signature]) -> None:
        self.job, self.names, self.reading = job, names, Reading(signatures)
        #: The files that are still to be found, by their place in the job's list, each with why.
        self.unread: dict[str, Skipped | None] = dict.fromkeys(map(str, range(len(job.outputs))))
        self.last_write: float | None = None

    def read_here(self, patience: float) -> None:
        for place, paths in enumerate(self.job.outputs):
            try:
                opened = output.find(self.job, paths, patience)
            except CannotLook as error:
                self.unread[str(place)] = _skipped(paths[0], f"{error} (read as {output.reader(self.job.owner)})")
                continue
            del self.unread[str(place)]
            name = sources.name(opened.path)
            with contextlib.closing(opened.pieces):
                self.reading.add(name, sources.text_of(name, _as_log(opened.pieces)))
            self._take(output.remarks(self.job, opened))

    def _take(self, texts: Iterable[Text], host: str = "") -> None:
        for each in texts:
            name = sources.name(f"{host}:{each.name}" if host else each.name)
            self.last_write = max(filter(None, [self.last_write, each.changed]), default=None)
            if each.problem:
                self.reading.skipped.append(_skipped(name, each.problem, each.lost))
            elif each.text is not None:
                self.reading.add(name, sources.text_of(name, iter([each.text.encode("latin-1", "replace")])))

    def question(self, node: str = "", wants_output: bool = False, wants_ras: bool = False) -> dict[str, Any]:
        """`node` is Slurm's name for the host, if it is asked as one of the job's."""
        brief = {key: getattr(self.job, key) for key in ("id", "numbers", "owner", "state", "start", "end")}
        return {
            "job": {**brief, "name": "", "exit": "", "nodes": []},
            "name": node,
            "outputs": {place: self.job.outputs[int(place)] for place in self.unread} if wants_output else {},
            "ras": wants_ras and self.job.state == "RUNNING",
        }

    def take_output(self, host: str, seen: Witness) -> None:
        for place, texts in seen.outputs.items():
            if place in self.unread and texts and texts[0].problem:
                problem = f"{texts[0].problem} (read as {self.job.owner.name})"
                self.unread[place] = self.unread[place] or _skipped(f"{host}:{texts[0].name}", problem)
            elif place in self.unread:
                del self.unread[place]
                self._take(texts, host)

    def case(self, replies: dict[str, Reply], has_target: bool) -> Case:
        for place, why in self.unread.items():
            nowhere = _skipped(self.job.outputs[int(place)][0], "no host that could read it has answered")
            self.reading.skipped.append(why or nowhere)
        own = self.reading.conclude()
        case = Case(self.job, self.names, own, own, self.reading.files, self.last_write, has_target)
        case.had_worked = self.reading.shows("progress")
        if not has_target:
            return case
        if self.names.outside:
            case.gaps.append(_skipped(first_few(self.names.outside, 8), "not in the target, so not asked"))
        submit_host = replies.get(self.names.submit_host or "")
        case.submit_host = submit_host.node if submit_host else None
        case.sparing = {host: reply.sparing for host, reply in replies.items()}
        for host in self.names.hosts.values():
            reply = replies.get(host, Reply({"error": "Ansible gave no result"}, {}))
            if "error" in reply.node:
                case.gaps.append(_skipped(host, f"not asked: {reply.node['error']}"))
                continue
            case.checked[host] = reply.node
            seen = reply.seen.get(self.job.id, Witness())
            self.names.add_addresses(host, seen.addresses)
            case.gaps += [_skipped(f"{host}:{log.name}", log.problem) for log in seen.logs if log.problem]
            self._take((log for log in seen.logs if log.text), host)
            if seen.ras:
                case.ras[host] = seen.ras
        case.whole = self.reading.conclude()
        return case


def _ask_nodes(cluster: Cluster, collectors: Sequence[_Collector]) -> dict[str, Reply]:
    """One call to each node. The first also sends what is not here: the file may be on its own disk."""
    asked: dict[str, list[dict[str, Any]]] = {}
    for each in collectors:
        for position, (node, host) in enumerate(each.names.hosts.items()):
            asked.setdefault(host, []).append(each.question(node, position == 0, position < _RAS_NODES))
        if each.names.submit_host:
            asked.setdefault(each.names.submit_host, [])
    return cluster.ask({host: {"jobs": jobs, "check": True} for host, jobs in asked.items()})


def _ask_others_for_output(cluster: Cluster, collector: _Collector, replies: dict[str, Reply]) -> None:
    """The first node may be the one that died, and a step's tasks may have written to their own nodes' disks."""
    hosts = list(collector.names.hosts.values())
    others = [host for host in hosts[1:] if host in replies and "error" not in replies[host].node]
    if cluster.through and cluster.through not in hosts:
        others.insert(0, cluster.through)
    # One host first, because every host that is asked would send a file that is on a shared file system.
    # Only a job with several files can have one on a later node's own disk.
    for asked in (others[:1], others[1:] if len(collector.job.outputs) > 1 else others[1:2]):
        if collector.unread:
            question = {"jobs": [collector.question(wants_output=True)], "check": False}
            for host, reply in cluster.ask(dict.fromkeys(asked, question)).items():
                collector.take_output(host, reply.seen.get(collector.job.id, Witness()))


def _names(cluster: Cluster, found: Found) -> list[Names]:
    """An inventory may have names of its own, or addresses. Its other hosts are then asked what they are called."""
    names = [Names(job, found.aliases, cluster.hosts) for job in found.jobs]
    known = {host for each in names for host in each.hosts.values()}
    others = [host for host in cluster.hosts if host not in known]
    if not any(each.outside for each in names) or (known and len(others) > _ASKED_FOR_A_NAME):
        return names
    called = cluster.own_names(others)
    return [Names(job, found.aliases, cluster.hosts, called) for job in found.jobs]


def gather(cluster: Cluster, found: Found, signatures: list[Signature], logs: Sequence[str]) -> list[Case]:
    collectors = [
        _Collector(job, names, signatures) for job, names in zip(found.jobs, _names(cluster, found), strict=True)
    ]
    for each in collectors:
        # A record that came through a host is that host's word, and must not make this machine open a file.
        if cluster.through is None:
            each.read_here(cluster.here.timeout)
        each.reading.add_paths(logs)
        if each.job.no_output and not logs:
            each.reading.skipped.append(_skipped(f"job {each.job.id}", each.job.no_output))
    replies = _ask_nodes(cluster, collectors)
    for each in collectors:
        for host, reply in replies.items():
            each.take_output(host, reply.seen.get(each.job.id, Witness()))
        _ask_others_for_output(cluster, each, replies)
    cases = [each.case(replies, has_target=not cluster.target.is_local) for each in collectors]
    for case in cases:
        here = case.names.find(this_host())
        if cluster.target.is_local and here and case.job.state == "RUNNING":
            case.names.add_addresses(here, ras.addresses(cluster.here))
            case.ras[here] = ras.ask(case.job)
    return cases
