"""Take a node out of Slurm and give it back. A node has one reason and no owner, so it is read before each change."""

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

_REASON_LENGTH = 200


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
    text = re.sub(r"[\s\"|]+", " ", why)[:_REASON_LENGTH].strip()
    _update(node, state, "State=DRAIN", f"Reason={tag}{text}")


def take(node: Node, states: Iterable[SlurmNode], why: str) -> list[str]:
    """Drain each that nobody holds yet, and say what was done."""
    free = [state for state in states if state.free]
    for state in free:
        _drain(node, state, state.tag, why)
    return [f"drain {state.name} in Slurm" for state in free]


def take_unless(
    node: Node, states: Sequence[SlurmNode], why: str, objection: Callable[[list[SlurmNode]], str | None]
) -> list[str]:
    """Drain, count again, and step back if there is now an `objection` to the cluster's state.

    Slurm has no lock, so two nodes can find the same last place free. The later of the two then sees the other.
    """
    done = take(node, states, why)
    cluster = scheduler.slurm_cluster(node)
    crowded = objection(cluster)
    if crowded:
        tags = {state.name: state.tag for state in states if state.free}
        give_back(node, [state._replace(tag=tags[state.name]) for state in cluster if state.name in tags])
        raise OverBudget(crowded)
    return done


def keep(node: Node, states: Iterable[SlurmNode], why: str) -> list[str]:
    """Hold the node, with what went wrong as its reason. Someone else's hold may have ended meanwhile."""
    ours = [state for state in states if not state.theirs]
    for state in ours:
        _drain(node, state, state.tag, why)
    return [
        f"{state.name} stays drained. Mend it and run nodemend again"
        + ("" if state.rejected else f", or: {state.resume_command}")
        for state in ours
    ]


def hand_over(node: Node, states: Iterable[SlurmNode], reason: str) -> list[str]:
    """Turn our drain into the one that Slurm would have set. Without our tag, only an admin lifts it."""
    ours = [state for state in states if state.ours]
    for state in ours:
        _drain(node, state, "", reason)
    return [f"leave {state.name} drained: {reason}" for state in ours]


def give_back(node: Node, states: Iterable[SlurmNode]) -> list[str]:
    """RESUME, not UNDRAIN: up to 23.02 a reboot marks even a drained node down."""
    ours = [state for state in states if state.ours]
    for state in ours:
        # Slurm would take the new reason even from a resume that it refuses.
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
    found += scheduler.slurm_jobs(node, states) if states else []
    found += [f"Slurm is about to reboot {state.name}" for state in states if state.rebooting]
    found += [f"Slurm is powering {state.name} down" for state in states if state.powering_down]
    found += scheduler.job_steps(node) + scheduler.gpu_users(node, policy.nodemend_gpu_agents)
    # What is left on a drained Kubernetes node are daemon sets, which never leave.
    if scheduler.KUBERNETES not in scheduler.schedulers(node, policy):
        about_containers = [step for step in steps if step != disruption.REBOOT and "slurm" not in step]
        found += disruption.cost(node, about_containers).reasons
        found += scheduler.one_off_containers(node) if disruption.REBOOT in steps else []
    return list(dict.fromkeys(found))
