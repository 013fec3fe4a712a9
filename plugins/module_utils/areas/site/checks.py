"""Turn the entries of `nodemend_site_checks` into checks."""

from __future__ import annotations

import functools
from dataclasses import replace

from ...disruption import REBOOT
from ...finding import Check, Disruption, Finding, Judge, Remedy, Status
from ...formats.site_checks import AREA, SiteCheck
from ...node import CannotLook, Node
from ...policy import Policy
from ...system import gpu_use, host, scheduler
from . import command, progress

#: In a remedy's `params`: the site's role has yet to run.
RUN_ROLE = "run_role"


def check_of(entry: SiteCheck) -> Check:
    return Check(entry.finding, "The site's command exits with 0", "", in_job=entry.in_job)


def _remedy(entry: SiteCheck) -> Remedy | None:
    if not entry.role:
        return Remedy(entry.advice) if entry.advice else None
    advice = f"{entry.advice.rstrip('.')}. " if entry.advice else ""
    needs = Disruption.named(entry.disruption)
    return Remedy(
        f"{advice}Run the site's role {entry.role}, which undo cannot take back",
        AREA,
        [REBOOT] if needs == Disruption.REBOOT else [],
        params={RUN_ROLE: True},
        # Nothing is known of what the role does, so none of it is done early.
        applying=needs,
    )


def _by_exit_code(node: Node, entry: SiteCheck) -> Finding:
    check, (code, evidence) = check_of(entry), command.run(node, entry)
    if code == 0:
        return check.ok("the site's check passes", evidence)
    if entry.fail_codes and code not in entry.fail_codes:
        return check.unknown(f"its command exits with {code}, which is not among its `fail_codes`", evidence)
    summary = f"{entry.summary or f'the check {entry.id} fails'} (exit code {code})"
    return (check.fault if entry.severity == "fault" else check.warn)(summary, evidence, _remedy(entry))


def _with_progress(node: Node, entry: SiteCheck) -> Finding:
    check, last = check_of(entry), progress.read(node).get(entry.finding)
    if last and last.awaits_reboot(node):
        remedy = Remedy("Drain the node and reboot it", AREA, [REBOOT])
        return check.pending(f"the role {entry.role} has run, and the node has not rebooted since", remedy=remedy)
    finding = _by_exit_code(node, entry)
    if last and not last.finished and finding.status == Status.OK:
        summary = f"the site's check passes, but the role {entry.role} failed or was interrupted"
        return replace(check.fault(summary, finding.evidence, _remedy(entry)), spares_most_jobs=True)
    return finding


def judge(entry: SiteCheck, node: Node, policy: Policy) -> Finding:
    try:
        finding = _with_progress(node, entry) if entry.role else _by_exit_code(node, entry)
    except CannotLook as error:
        finding = check_of(entry).unknown(str(error))
    health_check_drains = entry.drains and entry.severity == "fault"
    return finding if health_check_drains else replace(finding, spares_most_jobs=True)


def _why_jobs_may_suffer(node: Node, policy: Policy) -> str | None:
    """An idle node is not enough, because the scheduler may give it a job while the check runs."""
    if host.in_job(node):
        return "this is a container or a job step"
    schedulers = scheduler.schedulers(node, policy)
    if scheduler.KUBERNETES in schedulers:
        return "Kubernetes may start pods here"
    if scheduler.SLURM in schedulers and not all(state.held for state in scheduler.slurm_nodes(node, policy)):
        return "Slurm may start jobs here"
    return next(iter(gpu_use.signs(node, policy)), None)


def _judge_expensive(entry: SiteCheck, asked_for: bool, node: Node, policy: Policy) -> Finding:
    if not asked_for:
        return check_of(entry).skipped("it is expensive: it runs before a drained node returns, or with --prove")
    if not node.is_live:
        return check_of(entry).unknown("an expensive check needs the node itself, and this is a capture")
    hazard = _why_jobs_may_suffer(node, policy)
    if hazard:
        return check_of(entry).skipped(f"it is expensive, and needs a drained and empty node: {hazard}")
    return judge(entry, node, policy)


def judges(entry: SiteCheck, prove: bool = False) -> dict[Check, Judge]:
    """The entry as an area would list it."""
    if entry.expensive:
        return {check_of(entry): functools.partial(_judge_expensive, entry, prove)}
    return {check_of(entry): functools.partial(judge, entry)}
