"""Try a cause against the nodes as they are now: confirm it, refute it, or say why it stays open."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ansible_collections.nodemend.gpu.plugins.module_utils.formats.text import first_few
from ansible_collections.nodemend.gpu.plugins.module_utils.jobs.model import LOST_A_NODE
from nodemend.diagnose.catalogue import Signature
from nodemend.diagnose.commands import JOB_VIEW
from nodemend.diagnose.model import Cause, Evidence, Suspect
from nodemend.job import ending, fit
from nodemend.job.evidence import Case

QUOTED_FINDINGS = 4
_NOT_SELECTED = {"status": "left out", "summary": "nodemend_only or nodemend_skip does not select it"}


class Fault(NamedTuple):
    host: str
    finding: fit.Finding


@dataclass(frozen=True)
class Judged:
    """A cause, the nodes that it concerns, and the live faults that confirm it."""

    cause: Cause
    nodes: list[str]
    faults: list[Fault] = field(default_factory=list)
    #: Whether its lines say only that a peer could not be reached.
    on_a_path: bool = False
    why_open: str | None = None


def hosts_of(faults: Iterable[Fault]) -> list[str]:
    return list(dict.fromkeys(fault.host for fault in faults))


def _quoted(faults: Sequence[Fault]) -> list[Evidence]:
    return [Evidence(f"{host} now", 0, f"{it['id']}: {it['summary']}") for host, it in faults[:QUOTED_FINDINGS]]


def as_causes(faults: Sequence[Fault], confidence: str, lead_in: str) -> Iterable[Judged]:
    """For faults that no line of a log names, one cause for each area."""
    for area in dict.fromkeys(fault.finding["area"] for fault in faults):
        own = [fault for fault in faults if fault.finding["area"] == area]
        first = own[0].finding
        cause = Cause(
            area=area,
            confidence=confidence,
            summary=f"{lead_in}: {first['summary']}",
            hosts=hosts_of(own),
            evidence=_quoted(own),
            next="",
            then=None,
            advice=first["remedy"]["text"] if first["remedy"] else "",
            in_job=False,
            signatures=[],
            live="confirmed",
        )
        yield Judged(cause, cause.hosts, own)


class Live:
    def __init__(self, case: Case, suspects: Sequence[Suspect], signatures: Sequence[Signature]) -> None:
        self._case, self._names, self._suspects, self._signatures = case, case.names, suspects, signatures

    def _findings(self, host: str) -> dict[str, fit.Finding]:
        """Those that could bear on this job, by id."""
        in_container, lost_a_node = self._case.own.seen.container, self._case.job.state in LOST_A_NODE
        findings = self._case.checked[host]["findings"] if host in self._case.checked else []
        return {each["id"]: each for each in findings if fit.can_end_a_job(each, in_container, lost_a_node)}

    def faults(self, hosts: Iterable[str], fits: Callable[[fit.Finding], bool]) -> list[Fault]:
        found = (Fault(host, each) for host in hosts for each in self._findings(host).values())
        return [fault for fault in found if fit.is_broken(fault.finding) and fits(fault.finding)]

    def _concerned(self, cause: Cause) -> list[str]:
        """The nodes that complained, and the suspects. A name that is no node's, such as a container's, may be any."""
        named = [self._names.find(host) for host in cause.hosts]
        if not named or None in named:
            return self._names.all
        concerned = {*named, *(each.host for each in self._suspects if cause.area in each.areas)}
        return [host for host in self._names.all if host in concerned]

    def _is_on_a_path(self, cause: Cause) -> bool:
        meanings = [(each.verdict, *each.cases) for each in self._signatures if each.id in cause.signatures]
        of_a_peer = (any(it.blames_peer or it.secondary for it in each) for each in meanings)
        return cause.area in ("rdma", "network") and bool(meanings) and all(of_a_peer)

    def _submitting_login(self, cause: Cause, nodes: Sequence[str]) -> Fault | None:
        """The finding about the submit host's logins, if Slurm hands their locked-memory limit on to the job."""
        propagation = (self._findings(host).get(fit.PROPAGATION) for host in nodes)
        if cause.area != "memlock" or not any(each and each["status"] not in ("ok", "skipped") for each in propagation):
            return None
        findings = self._case.submit_host["findings"] if self._case.submit_host else []
        login = next((each for each in findings if each["id"] == fit.LOGINS), {"status": "unknown"})
        return Fault(self._names.submit_host or "", login)

    def _spares_most_jobs(self, fault: Fault) -> bool:
        return fault.finding["id"] in self._case.sparing.get(fault.host, ())

    def _is_at_fault(self, fault: Fault, cause: Cause) -> bool:
        finding = fault.finding
        if finding["id"] == fit.SLURMDS_LIMIT and self._spares_most_jobs(fault):
            return False
        is_lacking = finding["id"] in fit.WARNS_OF_A_LACK and finding["status"] == "warn"
        return fit.is_broken(finding) or (is_lacking and cause.firm)

    def _confirming(self, cause: Cause, nodes: list[str], on_a_path: bool) -> list[Fault]:
        if cause.in_job:
            return []
        if on_a_path:
            return self.faults(self._names.all, lambda it: it["area"] == cause.area and it["id"] in fit.CUTS_A_PATH)
        fitting = (Fault(host, it) for host in nodes for it in self._findings(host).values() if fit.can_give(it, cause))
        faults = [each for each in fitting if self._is_at_fault(each, cause)]
        login = self._submitting_login(cause, nodes)
        if not login or login in faults:
            return faults
        # A compute node's low logins are only a warning, because few jobs are submitted there. This one was.
        is_low = login.finding["status"] == "warn" and cause.firm and not self._spares_most_jobs(login)
        return [*faults, login] if is_low or fit.is_broken(login.finding) else faults

    def _unseen(self, cause: Cause, host: str) -> str | None:
        """A check that would have had to look, and did not find all well."""
        findings = {name: each for name, each in self._findings(host).items() if each["area"] == cause.area}
        blind = [name for name, each in findings.items() if fit.is_blind(each)]
        blind += [name for name in fit.deciding(cause) if findings.get(name, _NOT_SELECTED)["status"] != "ok"]
        named = fit.ONLY_BY.get(next(iter(cause.signatures), ""), ())
        blind += [name for name, each in findings.items() if name in named and each["status"] == "warn"]
        if not blind:
            return None
        finding = findings.get(blind[0], _NOT_SELECTED)
        return f"on {host}, {blind[0]} is {finding['status']} ({finding['summary']})"

    def _why_open(self, cause: Cause, nodes: list[str], on_a_path: bool) -> str | None:
        """Why finding no fault does not refute the cause."""
        if cause.in_job or (self._case.own.seen.container and cause.area in JOB_VIEW):
            return "it may be in the job's image or environment, which a check of the host does not see"
        if not nodes:
            return "Slurm no longer knows the job's nodes"
        if unasked := [it for it in (self._names.all if on_a_path else nodes) if it not in self._case.checked]:
            return f"{first_few(unasked, 4)} could not be asked"
        if on_a_path or not fit.deciding(cause):
            return "the nodes show no such fault, but their checks do not see every fault of this kind"
        if ending.NODE_FAILURE in cause.signatures or any(it.file.endswith(":kernel log") for it in cause.evidence):
            return "no check finds the fault now, but it was recorded while the job ran"
        login = self._submitting_login(cause, nodes)
        if login and login.finding["status"] != "ok":
            seen = login.finding.get("summary")
            rest = f"and on {login.host}: {seen}" if seen else "which could not be checked"
            return f"Slurm gave the job the limit of its submit host ({fit.PROPAGATION}), {rest}"
        return next(filter(None, (self._unseen(cause, host) for host in nodes)), None)

    def untried(self, cause: Cause) -> Judged:
        return Judged(cause, self._concerned(cause), on_a_path=self._is_on_a_path(cause))

    def tried(self, cause: Cause) -> Judged:
        judged = self.untried(cause)
        if faults := self._confirming(cause, judged.nodes, judged.on_a_path):
            evidence = [*cause.evidence, *_quoted(faults)]
            confirmed = replace(cause, live="confirmed", hosts=hosts_of(faults), evidence=evidence)
            return replace(judged, cause=confirmed, faults=faults)
        if why := self._why_open(cause, judged.nodes, judged.on_a_path):
            return replace(judged, why_open=why)
        return replace(judged, cause=replace(cause, live="refuted"))
