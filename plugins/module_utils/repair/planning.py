"""Make the plan for a node from its live state. Nothing here writes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..finding import Disruption, Status
from ..node import CannotLook, Node
from ..policy import Policy
from ..survey import Survey
from ..system import host, reboot
from . import marker, undo
from .error import RepairError
from .plan import UNDO, Plan, repairs


def refusal(node: Node) -> str | None:
    """Why nothing at all may be changed on this node."""
    root = host.mount_of(node, "/etc")
    if host.in_job(node):
        return "this is a container or a job step, not the node; change its image or the way it is started"
    if host.family(node) is None:
        name = host.os_release(node).get("PRETTY_NAME", "this system")
        return f"the roles know Debian, Ubuntu and the RHEL family, but not {name}"
    if root and "ro" in root.options:
        return "/etc is read-only; make the change in the node's image"
    if root and root.shared:
        return f"/etc is on a shared file system ({root.type}); make the change in the node's image"
    return None


def reboot_obstacles(node: Node, controller_boot: str) -> list[str]:
    try:
        obstacles = reboot.obstacles(node)
    except CannotLook as error:
        obstacles = [str(error)]
    if not obstacles and host.boot_id(node) == controller_boot:
        return ["it is the machine that runs the playbook; reboot it yourself"]
    return obstacles


def make(
    node: Node,
    policy: Policy,
    task: str,
    found: Survey,
    controller_boot: str,
    approved: Mapping[str, Any] | None = None,
) -> Plan:
    note = marker.load(node)
    items = undo.items(node, policy) if task == UNDO else repairs(found.findings, policy, note["ids"] if note else ())
    # With nothing to take back, an undo has no say over a node that a repair is holding.
    plan = Plan(task, items, unfinished=note is not None and bool(items or task != UNDO or note["task"] == UNDO))
    if not items:
        return plan
    refused = refusal(node)
    if refused:
        raise RepairError(f"nothing was changed: {refused}")
    plan.limit_to(policy, approved)
    if plan.level == Disruption.REBOOT:
        obstacles = reboot_obstacles(node, controller_boot)
        if obstacles:
            plan.withhold(Disruption.DRAIN, f"the node is not rebooted: {'; '.join(obstacles)}")
    if host.is_diskless(node):
        plan.notes.append("This node is diskless: the change is lost at reboot, so make it in the image too")
    return plan


def baseline(found: Survey) -> dict[str, Any]:
    return {
        "statuses": {finding.id: str(finding.status) for finding in found.findings if finding.status != Status.SKIPPED},
        "facts": {name: value for name, value in found.facts.items() if isinstance(value, int)},
    }
