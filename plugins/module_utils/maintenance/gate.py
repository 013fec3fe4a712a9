"""Whether the work succeeded, and whether a node may return to service. Each function yields its objections."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from .. import catalogue
from ..areas.slurmd.state import STATE
from ..finding import Finding, Status, worst
from ..formats import site_checks
from ..formats.slurm_node import SlurmNode
from ..node import Node
from ..survey import Survey
from ..system import scheduler, slurm
from . import registration
from .marker import Marker
from .plan import REPAIR, UNDO, Plan

COUNTS = {"gpus": "GPUs on the bus", "gpus_with_driver": "GPUs with a driver", "active_ports": "active RDMA ports"}


class Objection(NamedTuple):
    """A scheduler's reason to keep the node out of service."""

    text: str
    #: Whether waiting for slurmctld may still remove it.
    transient: bool = False
    #: Whether Slurm has rejected slurmd, or has not heard from it.
    is_about_slurmd: bool = False


def must_be_repaired(plan: Plan, marker: Marker | None) -> set[str]:
    """The ids of the findings that must be gone: those of this run, and those in an earlier run's marker.

    One that this run has deferred is excused, unless the earlier run failed.
    """
    ids = {item.id for item in plan.permitted}
    if marker is None:
        return ids
    excused = set() if marker.failure else {item.id for item in plan.held}
    return ids | (set(marker.ids) - excused)


def _unrepaired(findings: Iterable[Finding], required: Collection[str]) -> Iterator[str]:
    for finding in findings:
        if finding.id in required and finding.status > Status.WARN:
            yield f"{finding.id}: {finding.summary}"


def _is_deferred(plan: Plan, finding: Finding) -> bool:
    """Whether its remedy was deferred, or it is pending on a reload, restart or reboot that was."""
    withheld_steps = {step for item in plan.held for step in item.steps}
    shares_a_step = finding.remedy is not None and bool(withheld_steps & set(finding.remedy.activation))
    return any(item.id == finding.id for item in plan.held) or (finding.status == Status.PENDING and shares_a_step)


def _is_expected_of_an_undo(plan: Plan, finding: Finding, drained: bool) -> bool:
    """An undo brings faults back on purpose. Only on a drained node must the other areas be no worse than `warn`."""
    undone_areas = {area for item in plan.items for area in item.params["areas"]}
    return not drained or finding.area in undone_areas or finding.status <= Status.WARN


def _may_predate_the_work(baseline: Mapping[str, Any], finding: Finding) -> bool:
    """Whether it is only a warning, from a check that the release which took the baseline may not have had."""
    taken_by_0_1 = "rejected" not in baseline  # Every later release records this key.
    return taken_by_0_1 and finding.status == Status.WARN and finding.id not in baseline["statuses"]


def _subject(finding_id: str) -> str:
    """Its area. The site's checks have nothing in common, so each stands alone."""
    return finding_id if site_checks.is_finding(finding_id) else finding_id.partition(".")[0]


def _got_worse(finding: Finding, before: Mapping[str, Status], drained: bool) -> bool:
    was_healthy = before.get(finding.id) in (Status.OK, Status.WARN)
    if was_healthy and finding.status.broken:
        return True
    # The rule for a drained node is stricter: no new warning or `unknown` in an area that had no fault.
    area_before = worst(status for name, status in before.items() if _subject(name) == _subject(finding.id))
    return drained and not area_before.broken and finding.status > max(area_before, Status.OK)


def _worse_than_before(plan: Plan, findings: Iterable[Finding], drained: bool) -> Iterator[str]:
    # The check of Slurm's state would report our own drain, so `schedulers_objections` judges that state instead.
    before = {name: Status.named(status) for name, status in plan.baseline["statuses"].items() if name != STATE.id}
    for finding in findings:
        if finding.area not in catalogue.AREAS or finding.id == STATE.id or _is_deferred(plan, finding):
            continue
        if plan.task == UNDO and _is_expected_of_an_undo(plan, finding, drained):
            continue
        if _got_worse(finding, before, drained) and not _may_predate_the_work(plan.baseline, finding):
            yield f"{finding.id} is worse than before: {finding.summary}"


def _lost_hardware(before: Mapping[str, Any], now: Mapping[str, Any]) -> Iterator[str]:
    for name, what in COUNTS.items():
        if now.get(name, 0) < before.get(name, 0):
            yield f"{now.get(name, 0)} {what}, where there were {before[name]}"


def problems(plan: Plan, now: Survey, required: Collection[str], drained: bool) -> list[str]:
    """Why the node fails its checks: a finding in `required` remains, or something is worse than before."""
    repaired = required if plan.task == REPAIR else ()
    found = list(_unrepaired(now.findings, repaired))
    found += _worse_than_before(plan, (each for each in now.findings if each.id not in repaired), drained)
    if drained or plan.task == REPAIR:
        found += _lost_hardware(plan.baseline["facts"], now.facts)
    return found


def _refusals(plan: Plan, marker: Marker | None, states: Iterable[SlurmNode]) -> Iterator[Objection]:
    """The objections that apply even to a node that we never disrupted."""
    for state in states:
        # A node that Slurm had rejected before the work is not our failure, unless we would have to resume it.
        if state.rejected and (state.ours or not plan.baseline.get("rejected")):
            yield Objection(f"Slurm rejects {state.name}: {_why_rejected(state)}", is_about_slurmd=True)
        if state.ours and marker and marker.condemned:
            yield Objection(f"Slurm would have taken {state.name} out while it was draining: {marker.condemned}")
        if state.ours and state.rebooting:
            yield Objection(f"resuming {state.name} would cancel its `scontrol reboot`; run nodemend again after that")


def _why_rejected(state: SlurmNode) -> str:
    # Up to 22.05 a drained node keeps its reason.
    return "INVALID_REG; slurmctld's log says what it lacks" if state.ours else f"{state.reason} (INVALID_REG)"


def _unregistered(node: Node, states: Iterable[SlurmNode], before: Mapping[str, Any] | None) -> Iterator[Objection]:
    for state in states:
        if not slurm.slurmd_pid(node):
            yield Objection(f"{state.name} has not registered with Slurm: slurmd is not running", is_about_slurmd=True)
        elif registration.is_missing(node, state, before):
            text = f"{state.name} has not registered with Slurm (State={state.state})"
            yield Objection(text, transient=True, is_about_slurmd=True)


def _missing_kubelets(node: Node, marker: Marker) -> Iterator[Objection]:
    running = scheduler.running_kubelets(node)
    for name in marker.kubelets:
        if name not in running:
            yield Objection(f"{name} ran before, and is not running now")


def schedulers_objections(
    node: Node, plan: Plan, marker: Marker | None, states: Sequence[SlurmNode]
) -> Iterator[Objection]:
    """The schedulers must accept the node. After a restart or a reboot, slurmd must also have registered again."""
    yield from _refusals(plan, marker, states)
    disrupted = marker if marker and marker.disrupted else None
    down_all_along = plan.baseline.get("slurmd_down") and not slurm.slurmd_pid(node)
    if (disrupted or plan.registration) and not down_all_along:
        yield from _unregistered(node, states, plan.registration or (disrupted.registration if disrupted else None))
    if disrupted:
        yield from _missing_kubelets(node, disrupted)
