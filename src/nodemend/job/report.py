"""Put the verdicts on a job, or on an array's tasks, as one diagnosis that ends with what to run next."""

import datetime
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ansible_collections.nodemend.gpu.plugins.module_utils.formats.redaction import without_secrets
from ansible_collections.nodemend.gpu.plugins.module_utils.formats.text import first_few
from nodemend.diagnose.commands import PLAIN
from nodemend.diagnose.lines import printable
from nodemend.diagnose.model import Cause, Diagnosis, Host, JobReport, Seen, Suspect
from nodemend.job import fit
from nodemend.job.evidence import Case
from nodemend.job.live import Fault, Judged
from nodemend.job.verdict import Verdict
from nodemend.report.rows import allowing
from nodemend.target import Target


def _plain(text: str) -> str:
    return printable(without_secrets(text))


def _when(seconds: int | None) -> str | None:
    return None if seconds is None else datetime.datetime.fromtimestamp(seconds).astimezone().isoformat()


def _command(target: Target, name: str, hosts: Sequence[str], *more: str) -> str:
    """Always for these hosts alone, however many they are."""
    names = ",".join(host for host in dict.fromkeys(hosts) if PLAIN.fullmatch(host))
    narrowed = replace(target, inventory=[f"{names},"]) if target.is_local else replace(target, limit=names or "NODES")
    return narrowed.command(name, (), *more)


def _repair(target: Target, faults: Sequence[Fault]) -> str | None:
    mendable = [fault for fault in faults if fault.finding["remedy"] and fault.finding["remedy"]["role"]]
    if not mendable:
        return None
    # A repair passes over a warning unless it is named.
    warnings = [fault.finding["id"] for fault in mendable if not fit.is_broken(fault.finding)]
    areas = ",".join(dict.fromkeys([*(fault.finding["area"] for fault in mendable), *warnings]))
    allow = allowing(fault.finding["remedy"]["disruption"] for fault in mendable)
    return _command(target, "repair", [fault.host for fault in mendable], "--only", areas, *allow)


def _finished(judged: Judged, target: Target, in_target: Sequence[str]) -> Cause:
    """With a command for the user's own target, and with a node's text made safe to print."""
    cause = judged.cause
    hosts = cause.hosts if judged.faults else [host for host in judged.nodes if host in in_target]
    check = _command(target, "check", hosts, "--only", cause.area) if hosts else None
    if judged.faults:
        cause = replace(cause, next=_repair(target, judged.faults) or check or cause.next, then=None)
    elif check and cause.next.startswith("nodemend check"):
        cause = replace(cause, next=check)
    elif check and cause.then and cause.then.startswith("nodemend check"):
        cause = replace(cause, then=check)
    evidence = [replace(each, file=printable(each.file), text=printable(each.text)) for each in cause.evidence]
    return replace(cause, summary=printable(cause.summary), advice=printable(cause.advice), evidence=evidence)


def _weight(cause: Cause) -> tuple[bool, bool]:
    """The lowest is the firmest."""
    return not cause.stands, cause.live != "confirmed"


def _joined(first: Judged, other: Judged) -> Judged:
    hosts = list(dict.fromkeys([*first.cause.hosts, *other.cause.hosts]))
    nodes = list(dict.fromkeys([*first.nodes, *other.nodes]))
    return replace(first, cause=replace(first.cause, hosts=hosts), nodes=nodes, faults=first.faults + other.faults)


def _merged(verdicts: Sequence[Verdict]) -> list[Judged]:
    """One cause for each area, with the nodes of all the tasks in which it is as firm."""
    by_area: dict[str, Judged] = {}
    for judged in (each for verdict in verdicts for each in verdict.causes):
        first = by_area.get(judged.cause.area)
        if first is None or _weight(judged.cause) < _weight(first.cause):
            by_area[judged.cause.area] = judged
        elif _weight(judged.cause) == _weight(first.cause):
            by_area[judged.cause.area] = _joined(first, judged)
    return sorted(by_area.values(), key=lambda each: not each.cause.stands)


def _outcome(verdict: Verdict) -> str:
    job = verdict.case.job
    cause = verdict.causes[0].cause if verdict.causes else None
    found = "an application error" if verdict.application else "no cause found"
    if cause and (cause.stands or not verdict.application):
        found = f"{cause.area} ({cause.live or cause.confidence})"
    return f"{job.id} on {first_few(job.nodes, 3)} is {job.state}: {found}."


def _other_faults(verdicts: Sequence[Verdict], causes: Sequence[Judged]) -> list[str]:
    used = {(fault.host, fault.finding["id"]) for each in causes for fault in each.faults}
    checked = {host: node for verdict in verdicts for host, node in verdict.case.checked.items()}
    hosts: dict[str, list[str]] = {}
    for host, node in checked.items():
        for finding in node["findings"]:
            if fit.is_broken(finding) and (host, finding["id"]) not in used:
                hosts.setdefault(f"{finding['id']}: {finding['summary']}", []).append(host)
    return [printable(f"{first_few(names, 4)}: {text}") for text, names in hosts.items()]


def _next(lead: Verdict, causes: Sequence[Judged], finished: Sequence[Cause], target: Target) -> Iterator[str]:
    case = lead.case
    is_unexplained = lead.hung or any(each.on_a_path or each.cause.area == "network" for each in causes)
    if not case.has_target:
        if causes or lead.hung or lead.suspects:
            nodes = [node for node in case.job.nodes if PLAIN.fullmatch(node)]
            inventory = f"{','.join(nodes)}," if 0 < len(nodes) <= 8 else "INVENTORY"
            yield shlex.join(["nodemend", "diagnose", "--job", case.job.id, "-i", inventory])
    elif repair := _repair(target, [fault for each in causes for fault in each.faults]):
        yield repair
    elif any(each.faults for each in causes):
        yield from (cause.next for cause in finished if cause.live == "confirmed")
    elif is_unexplained and len(set(case.names.hosts.values())) > 1:
        yield _command(target, "fabric", list(case.names.hosts.values()))


def _suspects(verdicts: Sequence[Verdict]) -> list[Suspect]:
    found: dict[object, Suspect] = {}
    for each in (suspect for verdict in verdicts for suspect in verdict.suspects):
        safe = replace(each, host=each.host and printable(each.host), why=printable(each.why))
        found.setdefault((each.host, each.rank, each.device), safe)
    return list(found.values())


def _seen(case: Case) -> Seen:
    """srun calls a node by Slurm's name and NCCL by the host's, which would make two of one."""
    by_node: dict[str, Host] = {}
    for host in sorted(case.own.seen.hosts, key=lambda host: not host.ranks):
        by_node.setdefault(case.names.find(host.name) or host.name, host)
    kept = set(by_node.values())
    return replace(case.own.seen, hosts=[host for host in case.own.seen.hosts if host in kept])


def _firmest_first(verdicts: Sequence[Verdict]) -> list[Verdict]:
    with_cause = sorted((each for each in verdicts if each.causes), key=lambda each: _weight(each.causes[0].cause))
    return [*with_cause, *(each for each in verdicts if not each.causes)]


def of(verdicts: Sequence[Verdict], notes: Sequence[str], target: Target) -> Diagnosis:
    """Of an array, the task with the firmest cause is told in full."""
    ordered = _firmest_first(verdicts)
    lead, causes = ordered[0], _merged(ordered)
    case, job = lead.case, lead.case.job
    in_target = [host for verdict in verdicts for host in verdict.case.names.hosts.values()]
    finished = [_finished(each, target, in_target) for each in causes]

    went_well = lead.went_well and not causes
    is_explained = any(cause.firm or cause.stands for cause in finished) or bool(lead.application)
    is_open = not is_explained and not went_well
    # What a node could not give matters only while something is left to explain.
    gaps = [replace(gap, lost=is_open) for verdict in ordered for gap in verdict.case.gaps]
    about_tasks = map(_outcome, verdicts) if notes else ()
    left_open = (f"{each.cause.area} stays open: {each.why_open}." for each in causes if each.why_open)
    report = JobReport(
        id=printable(job.id),
        name=_plain(job.name),
        user=printable(job.owner.name),
        state=printable(job.state),
        exit=printable(job.exit),
        start=_when(job.start),
        end=_when(job.end),
        nodes=[printable(node) for node in job.nodes],
        files=case.files,
        notes=[_plain(it) for it in (*notes, *about_tasks, *job.notes, *lead.notes, *left_open)],
        other_faults=_other_faults(verdicts, causes),
        next=[printable(command) for command in _next(lead, causes, finished, target)],
    )
    # The nodes' logs are full of errors that are not this job's, so only its own output is searched for a loose end.
    return replace(
        case.own,
        causes=finished,
        suspects=_suspects(ordered),
        application=lead.application,
        unexplained=None if is_explained else case.own.unexplained,
        collect=[it for it in case.own.collect if is_open and not (case.checked and it.startswith("Each node's"))],
        skipped=list(dict.fromkeys([*(it for verdict in ordered for it in verdict.case.own.skipped), *gaps])),
        seen=_seen(case),
        healthy=case.own.healthy and went_well,
        job=report,
    )
