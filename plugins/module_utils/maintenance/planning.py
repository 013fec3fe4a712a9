"""Make the plan for a node from its live state. Nothing here writes."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Mapping
from typing import Any

from .. import disruption
from ..changes import journal
from ..changes.error import RepairError
from ..finding import Disruption, Finding, Status
from ..formats.slurm_node import SlurmNode
from ..node import CannotLook, Node
from ..policy import Policy
from ..survey import Survey
from ..system import boot, host, power, provisioner, reboot, scheduler
from . import marker, site_roles, undo
from .plan import UNDO, Item, Plan, repairs

#: Base Command Manager's daemon, and the images that only its head node has.
_BCM_DAEMON, _BCM_IMAGES = "/cm/local/apps/cmd", "/cm/images"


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
    if provisioner.is_locked(node):
        return "Warewulf keeps this image read-only; change a copy from `wwctl image copy`"
    return None


def reboot_obstacles(node: Node, controller_boot: str) -> list[str]:
    try:
        obstacles = reboot.obstacles(node)
    except CannotLook as error:
        obstacles = [str(error)]
    if not obstacles and host.boot_id(node) == controller_boot:
        return ["it is the machine that runs the playbook; reboot it yourself"]
    return obstacles


def change_awaits_reboot(node: Node) -> bool:
    """Whether something that needs a reboot has been written, or taken back, since the node last booted."""
    boot_id = host.boot_id(node)
    return site_roles.awaits_reboot(node) or any(
        disruption.REBOOT in entry["activation"]
        and boot_id in (entry["boot_id"], record.document.get("undoing", {}).get("boot_id"))
        for record in journal.readable(node)
        for entry in record.entries
    )


def cached_slurm_states(node: Node, policy: Policy) -> list[SlurmNode]:
    """The Slurm state that the checks saw, or [] if Slurm did not answer. A drain asks Slurm again instead."""
    with contextlib.suppress(CannotLook):
        if scheduler.SLURM in scheduler.schedulers(node, policy):
            return scheduler.slurm_verdict(node, policy)
    return []


def persistence_warning(node: Node, states: list[SlurmNode]) -> str | None:
    if node.image:
        return provisioner.publishing(node)
    if not node.has_booted:
        return None  # It is being built, and may well become an image.
    if host.is_diskless(node):
        return "This node is diskless: the change is lost at reboot, so make it in the image too"
    if node.exists(_BCM_DAEMON) and not node.listdir(_BCM_IMAGES):
        return (
            "Base Command Manager resets this node to its image: the change is lost at reboot or `imageupdate`, "
            f"so make it in the image too, under {_BCM_IMAGES} on the head node"
        )
    if any("CLOUD" in state.flags for state in states):
        return "This is a cloud node: the change is lost when its instance is replaced, so make it in the image too"
    with contextlib.suppress(CannotLook):
        if boot.from_network(node):
            return (
                "This node boots from the network: the change may be lost at reboot, so make it in the image too "
                f"(with Base Command Manager, under {_BCM_IMAGES})"
            )
    return None


def _fit_to_platform(node: Node, policy: Policy, plan: Plan, controller_boot: str) -> None:
    states = cached_slurm_states(node, policy)
    if not node.has_booted:
        plan.leave_alone(Disruption.DRAIN, "the node is in use; repair it without nodemend_provisioning")
    if any(state.powering_down for state in states):
        plan.leave_alone(Disruption.NONE, "Slurm is powering the node down")
    if plan.level == Disruption.REBOOT:
        obstacles = reboot_obstacles(node, controller_boot)
        if obstacles:
            plan.withhold(Disruption.DRAIN, f"the node is not rebooted: {'; '.join(obstacles)}")
    if plan.level >= Disruption.DRAIN and scheduler.SLURM in scheduler.schedulers(node, policy):
        hazard = power.drain_hazard(node, states)
        if hazard:
            plan.withhold(Disruption.RESTART, f"the node is not drained: {hazard}")
    caveat = persistence_warning(node, states)
    if caveat:
        plan.notes.append(caveat)


def make(
    node: Node,
    policy: Policy,
    task: str,
    found: Survey,
    controller_boot: str,
    approved: Mapping[str, Any] | None = None,
) -> Plan:
    saved_marker = marker.load(node)
    if saved_marker and not node.has_booted:
        raise RepairError("nothing was changed: a run has the node out of service; finish it without provisioning")
    if task == UNDO:
        items = undo.items(node, policy)
        # An undo with nothing to take back must not release a node that a repair has left out of service.
        unfinished = saved_marker is not None and (bool(items) or saved_marker["task"] == UNDO)
    else:
        items = repairs(found.findings, policy, saved_marker["ids"] if saved_marker else ())
        if policy.site_checks:
            site_roles.fit(node, policy, items, marker.read(node))
        unfinished = saved_marker is not None
    plan = Plan(task, items, unfinished=unfinished)
    if not items:
        return plan
    refused = refusal(node)
    if refused:
        raise RepairError(f"nothing was changed: {refused}")
    plan.limit_to(policy, approved)
    _fit_to_platform(node, policy, plan, controller_boot)
    return plan


def baseline(found: Survey) -> dict[str, Any]:
    return {
        "statuses": {finding.id: str(finding.status) for finding in found.findings if finding.status != Status.SKIPPED},
        "facts": {name: value for name, value in found.facts.items() if isinstance(value, int)},
    }


def _outstanding(plan: Plan, policy: Policy, findings: Iterable[Finding]) -> list[Item]:
    """The plan's items after the writing, with the steps that the checks now ask for."""
    planned = {item.id: item for item in plan.items}
    outstanding = []
    for item in repairs(findings, policy, planned):
        if item.id not in planned:
            made_pending_by_us = item.applied and plan.baseline["statuses"].get(item.id) != "pending"
            if made_pending_by_us:
                plan.items.append(item)
                outstanding.append(item)
        elif planned[item.id].writes:
            planned[item.id].steps, planned[item.id].disruption = item.steps, item.disruption
            # If the write did not happen, say because the connection dropped, a reboot now would have to be repeated.
            if item.applied or disruption.REBOOT not in item.steps:
                outstanding.append(planned[item.id])
    return outstanding


def steps_now(node: Node, policy: Policy, plan: Plan, findings: Iterable[Finding]) -> list[str]:
    """The activation steps that are outstanding and permitted, from the node's current state and not from the plan."""
    granted = max(plan.level if plan.empty else Disruption.NONE, Disruption.RESTART)
    if not node.has_booted:
        return disruption.possible(node, plan.steps)
    if plan.task == UNDO:
        outstanding = plan.permitted
        for item in outstanding:
            item.disruption = str(disruption.cost(node, set(item.steps) - {disruption.INSTALL}).level)
    else:
        outstanding = _outstanding(plan, policy, findings)
    for item in outstanding:
        item.withhold(policy.allowed, f"it needs --allow {item.disruption} (nodemend_allow)")
        item.withhold(granted, "it has become more disruptive than planned; run again")
    return [step for item in outstanding if not item.held for step in item.steps]
