"""Puts the weighed findings and the suspects together as a diagnosis."""

import re

from nodemend.diagnose import suspects
from nodemend.diagnose.catalogue import AREAS
from nodemend.diagnose.commands import check_of, fabric_test, next_steps
from nodemend.diagnose.context import Context, natural
from nodemend.diagnose.model import CONFIDENCES, Cause, Diagnosis, Evidence, Note, RunnerUp, Skipped, Suspect
from nodemend.diagnose.suspects import areas, peers
from nodemend.diagnose.suspects.equipment import Oddity, oddities
from nodemend.diagnose.tally import Tally
from nodemend.diagnose.weighing import Finding, ranked, weighed

QUOTED_LINES = 6
IN_JOB = "No host repair can fix this: it is in the job's image or environment."
PLACEHOLDER = re.compile(r"\{(\w+)\}")


def conclude(tally: Tally, skipped: list[Skipped]) -> Diagnosis:
    context, job = Context(tally), suspects.Job(tally)
    if peers.is_silent(job):
        context.facts.add("silent_peer")
    findings = weighed(tally.sightings.values(), context)

    by_area: dict[str, list[Finding]] = {}
    for finding in ranked([finding for finding in findings if finding.verdict.kind in AREAS]):
        by_area.setdefault(finding.verdict.kind, []).append(finding)
    odd = list(oddities(job))
    # A connection that was retried, in a job that then went on, is held against nobody.
    untroubled = tally.ends_well and all(finding.verdict.kind in ("context", "harmless") for finding in findings)
    suspected = _suspects(job, context, findings, odd) if odd or job.roster.lost or not untroubled else []
    causes = [_cause(group, context, suspected) for group in by_area.values()]
    if "rdma" not in by_area:
        causes += _lost_adapters(odd, context)

    settled = any(finding.ends_jobs for finding in findings)
    unexplained = None if settled else _first_error(findings)
    healthy = tally.ends_well and not (settled or unexplained or causes or suspected)
    in_doubt = not (settled or healthy or any(cause.firm for cause in causes))
    return Diagnosis(
        causes=causes,
        application=_notes("application", findings, context),
        harmless=_notes("harmless", findings, context),
        fallout=_notes("fallout", findings, context),
        unexplained=unexplained,
        collect=_to_collect(context, suspected) if in_doubt else [],
        seen=context.seen(),
        skipped=skipped,
        suspects=suspected,
        healthy=healthy and not any(item.lost for item in skipped),
    )


def _suspects(job: suspects.Job, context: Context, findings: list[Finding], odd: list[Oddity]) -> list[Suspect]:
    own_faults = [each for each in findings if each.ends_jobs and not each.verdict.secondary]
    of_nodes = [each for each in own_faults if each.verdict.kind in AREAS and not each.verdict.blames_peer]
    # A lost peer that is still a cause came before the program's errors, which are then its victims'.
    peer_is_cause = any(each.verdict.blames_peer and each.ends_jobs for each in findings)
    of_program = [] if peer_is_cause else [each for each in own_faults if each.verdict.kind == "application"]
    faults = {each.sighting.signature.id: each.verdict.kind for each in of_nodes or of_program}
    harmless = {
        each.sighting.signature.id for each in findings if each.verdict.kind == "harmless" or not each.verdict.fatal
    }
    return suspects.find(job, context, faults, harmless, (each.suspect for each in odd))


def _lost_adapters(odd: list[Oddity], context: Context) -> list[Cause]:
    """No message says that a host has fewer adapters than its peers. Only the comparison does."""
    losses = [each for each in odd if each.loss]
    if not losses:
        return []
    hosts = sorted({each.suspect.host or "" for each in losses}, key=natural)
    first, then = next_steps("rdma", hosts, False, context)
    summary = "A host uses fewer RDMA adapters than its peers, or none, which slows the whole job and can hang it"
    advice = "NCCL leaves out a port that is not active. Compare the ports' states with those of a peer."
    return [Cause("rdma", "possible", summary, hosts, losses[0].loss, first, then, advice, False, [])]


def _cause(group: list[Finding], context: Context, suspected: list[Suspect]) -> Cause:
    """The most confident finding gives the area's summary. `possible` ones add no hosts to a firm cause."""
    group = sorted(group, key=lambda finding: CONFIDENCES.index(finding.verdict.confidence))
    best = group[0]
    if best.verdict.confidence != "possible":
        group = [finding for finding in group if finding.verdict.confidence != "possible"]
    leading = [finding.sighting for finding in group if finding.verdict.secondary <= best.verdict.secondary]
    hosts = writers = context.hosts(leading)
    other_ends = [suspect.host for suspect in suspected if suspect.host and best.verdict.kind in suspect.areas]
    names_several = best.sighting.signature.names_its_host and not hosts
    if (best.verdict.blames_peer or names_several) and other_ends:
        hosts = sorted(other_ends, key=natural)
    out_of_reach = best.verdict.blames_peer and best.verdict.kind == "network"
    witnesses = filter(None, map(context.witness, best.verdict.conditions))
    evidence = [
        *best.sighting.quotes.values(),
        *(witness.quotes[witness.first] for witness in witnesses),
        *(finding.sighting.quotes[finding.place] for finding in group),
    ]
    from_xid = bool(best.sighting.signature.xid)
    first, then = next_steps(best.verdict.kind, hosts, best.verdict.in_job, context, from_xid)
    if out_of_reach and other_ends:
        first = check_of(hosts, context, areas.UNREACHABLE) or first
    if out_of_reach:
        then = then or fabric_test(sorted({*hosts, *writers}, key=natural), context)
    advice = _advice(best, context)
    other_area, _, why = best.verdict.runner_up.partition(": ")
    return Cause(
        area=best.verdict.kind,
        confidence=best.verdict.confidence,
        summary=_fill(best.verdict.summary, best, context),
        hosts=hosts,
        evidence=list(dict.fromkeys(evidence))[:QUOTED_LINES],
        next=first,
        then=then,
        advice=f"{IN_JOB} {advice}".strip() if best.verdict.in_job else advice,
        in_job=best.verdict.in_job,
        signatures=[finding.sighting.signature.id for finding in group],
        runner_up=RunnerUp(other_area, _fill(why, best, context)) if why else None,
    )


def _advice(finding: Finding, context: Context) -> str:
    verdict = finding.verdict
    fitting = (each.text for each in verdict.fitted_advice if all(map(context.holds, each.conditions)))
    return _fill(next(fitting, verdict.advice), finding, context)


def _notes(kind: str, findings: list[Finding], context: Context) -> list[Note]:
    return [
        Note(
            signature=finding.sighting.signature.id,
            summary=_fill(finding.verdict.summary, finding, context),
            advice=_advice(finding, context) if kind == "application" else "",
            hosts=context.hosts([finding.sighting]),
            evidence=[finding.sighting.quotes[finding.place]],
        )
        for finding in findings
        if finding.verdict.kind == kind
    ]


def _fill(template: str, finding: Finding, context: Context) -> str:
    values = {"nccl": " and ".join(context.versions)} | finding.sighting.values
    return PLACEHOLDER.sub(lambda found: values.get(found[1]) or "?", template).strip()


def _first_error(findings: list[Finding]) -> Evidence | None:
    """An unknown message says more than known fallout, and a generic line such as a traceback's first says least."""
    errors = [finding for finding in findings if finding.verdict.kind in ("error", "fallout")]
    known = (each.verdict for each in findings if not each.sighting.signature.hunch)
    if any(verdict.kind in AREAS and verdict.fatal for verdict in known):
        errors = [each for each in errors if not each.sighting.signature.fallback]
    first = min(errors, key=lambda each: (each.sighting.signature.fallback, each.place), default=None)
    return first.sighting.quotes[first.place] if first else None


def _to_collect(context: Context, suspected: list[Suspect]) -> list[str]:
    wanted = []
    if command := check_of([suspect.host for suspect in suspected if suspect.host], context):
        wanted.append(f"The suspects' state, first: {command}")
    if not context.holds("nccl_info"):
        wanted.append("The job's standard output and error, run again with NCCL_DEBUG=INFO")
    if context.holds("multi_host") or not (context.holds("nccl_info") or context.holds("single_host")):
        wanted.append("The output of every rank: the first failure is often on another host")
    return [*wanted, "Each node's kernel log: journalctl -k", "Each node's state: nodemend check -i INVENTORY"]
