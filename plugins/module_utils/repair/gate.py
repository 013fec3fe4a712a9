"""Whether the work succeeded, and whether a node may return to service."""

from __future__ import annotations

from collections.abc import Collection

from .. import catalogue
from ..finding import Finding, Status, worst
from ..survey import Survey
from .plan import REPAIR, UNDO, Plan

COUNTS = {"gpus": "GPUs on the bus", "gpus_with_driver": "GPUs with a driver", "active_ports": "active RDMA ports"}


def _got_worse(finding: Finding, before: dict[str, Status], drained: bool) -> bool:
    if finding.status.broken and Status.OK <= before.get(finding.id, Status.SKIPPED) <= Status.WARN:
        return True
    area = worst(status for name, status in before.items() if name.partition(".")[0] == finding.area)
    return drained and not area.broken and finding.status > max(area, Status.OK)


def problems(plan: Plan, now: Survey, promised: Collection[str], drained: bool) -> list[str]:
    """What stands against the node. The findings in `promised` must be mended, and nothing may be worse than before."""
    before = {name: Status.named(status) for name, status in plan.baseline["statuses"].items()}
    owed = {step for item in plan.held for step in item.steps}
    found = []
    # An undo brings the faults of its run's areas back on purpose, and with them warnings elsewhere.
    undone = {area for item in plan.items if plan.task == UNDO for area in item.params["areas"]}
    serious = [each for each in now.findings if drained and each.status >= Status.UNKNOWN and each.area not in undone]
    for finding in serious if plan.task == UNDO else now.findings:
        waiting = finding.id in {item.id for item in plan.held} or (
            finding.status == Status.PENDING and finding.remedy and owed & set(finding.remedy.activation)
        )
        if finding.id in promised and plan.task == REPAIR:
            if finding.status > Status.WARN:
                found.append(f"{finding.id}: {finding.summary}")
        elif finding.area in catalogue.AREAS and not waiting and _got_worse(finding, before, drained):
            found.append(f"{finding.id} is worse than before: {finding.summary}")
    for name, what in COUNTS.items() if drained or plan.task == REPAIR else ():
        was, count = plan.baseline["facts"].get(name, 0), now.facts.get(name, 0)
        if count < was:
            found.append(f"{count} {what}, where there were {was}")
    return found
