"""Drain and resume a node in Slurm.

Slurm keeps one reason for a node and does not say whose drain it is, so the reason is read before each change.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from typing import Callable

from .. import disruption
from ..changes import writer
from ..formats.slurm_node import RESUMED, SlurmNode
from ..node import Node
from ..policy import Policy
from ..system import scheduler, slurm

REASON_LENGTH = 200


class Withheld(Exception):
    """The node must not be drained now. The message says why."""


class OverBudget(Withheld):
    """Too many other nodes are out."""


def slurm_states(node: Node, policy: Policy, names: Sequence[str] = ()) -> list[SlurmNode]:
    """Empty if Slurm does not run this node. The `names` that were drained count even if slurmd has gone since."""
    if names:
        return scheduler.slurm_nodes_named(node, names)
    return scheduler.slurm_nodes(node, policy) if scheduler.SLURM in scheduler.schedulers(node, policy) else []


def _update(node: Node, state: SlurmNode, *settings: str) -> None:
    writer.must(
        node, [slurm.scontrol(node), "update", f"NodeName={state.name}", *settings], 60, slurm.environment(node)
    )


def _drain(node: Node, state: SlurmNode, tag: str, why: str) -> None:
    # scontrol strips quotes, and sinfo's parsable output splits at bars.
    text = re.sub(r"[\s\"|]+", " ", why)[:REASON_LENGTH].strip()
    _update(node, state, "State=DRAIN", f"Reason={tag}{text}")


def take(node: Node, states: Iterable[SlurmNode], why: str) -> list[str]:
    """Drain each that nobody holds yet, and say what was done."""
    free = [state for state in states if state.free]
    for state in free:
        _drain(node, state, state.tag, why)
    return [f"drain {state.name} in Slurm" for state in free]


def take_within_limit(
    node: Node, states: Sequence[SlurmNode], why: str, objection: Callable[[list[SlurmNode]], str | None]
) -> list[str]:
    """Drain, count the drained nodes again, and resume if `objection` now finds too many.

    Slurm has no lock, so two nodes can both see room for one more drain. The later one sees the other in its recount.
    """
    done = take(node, states, why)
    cluster = scheduler.slurm_cluster(node)
    over_limit = objection(cluster)
    if over_limit:
        tags = {state.name: state.tag for state in states if state.free}
        give_back(node, [state._replace(tag=tags[state.name]) for state in cluster if state.name in tags])
        raise OverBudget(over_limit)
    return done


def keep(node: Node, states: Iterable[SlurmNode], why: str) -> list[str]:
    """Drain with the failure as the reason, unless someone else holds the node. Returns notes for the user."""
    ours = [state for state in states if not state.theirs]
    for state in ours:
        _drain(node, state, state.tag, why)
    return [
        f"{state.name} stays drained. Mend it and run nodemend again"
        + ("" if state.rejected else f", or: {state.resume_command}")
        for state in ours
    ]


def hand_over_to_admin(node: Node, states: Iterable[SlurmNode], reason: str) -> list[str]:
    """Turn our drain into the one that Slurm would have set. Without our tag, only an admin lifts it."""
    ours = [state for state in states if state.ours]
    for state in ours:
        _drain(node, state, "", reason)
    return [f"leave {state.name} drained: {reason}" for state in ours]


def give_back(node: Node, states: Iterable[SlurmNode]) -> list[str]:
    """Lift our drain. This needs RESUME, not UNDRAIN: up to Slurm 23.02 a reboot marks even a drained node down."""
    ours = [state for state in states if state.ours]
    for state in ours:
        # Slurm refuses to resume a rejected node but would still store the new reason, so give none then.
        _update(node, state, "State=RESUME", *([] if state.rejected else [f"Reason={RESUMED}"]))
    return [f"resume {state.name} in Slurm" for state in ours]


def _foreign_hold(state: SlurmNode) -> str:
    if state.rejected:
        return f"{state.name} stays out until it registers with what slurm.conf states ({state.reason})"
    if state.held_by_health_check:
        return f"{state.name} is drained by the health check, which resumes it once it passes ({state.reason})"
    return (
        f"{state.name} is still out of service for a reason that is not ours ({state.reason}). "
        f"To lift it: {state.resume_command}"
    )


def foreign_holds(states: Iterable[SlurmNode]) -> list[str]:
    return [_foreign_hold(state) for state in states if state.held and not state.ours]


def occupants(node: Node, policy: Policy, states: list[SlurmNode], steps: Collection[str]) -> list[str]:
    """Why the node is not yet safe for these steps: jobs, other users of the GPUs, containers that would suffer."""
    found = [f"Slurm may still start jobs on {state.name}" for state in states if not state.held]
    if states:
        found += scheduler.slurm_jobs(node, states)
    found += [f"Slurm is about to reboot {state.name}" for state in states if state.rebooting]
    found += [f"Slurm is powering {state.name} down" for state in states if state.powering_down]
    found += scheduler.job_steps(node) + scheduler.gpu_users(node, policy.nodemend_gpu_agents)
    # What is left on a drained Kubernetes node are daemon sets, which never leave.
    if scheduler.KUBERNETES not in scheduler.schedulers(node, policy):
        about_containers = [step for step in steps if step != disruption.REBOOT and "slurm" not in step]
        found += disruption.cost(node, about_containers).reasons
        if disruption.REBOOT in steps:
            found += scheduler.one_off_containers(node)
    return list(dict.fromkeys(found))
