"""Take a node out of Slurm and give it back. A node has one reason and no owner, so it is read before each change."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable

from .. import disruption
from ..formats.slurm_node import SlurmNode
from ..node import Node
from ..policy import Policy
from ..system import scheduler, slurm
from . import writer

_REASON_LENGTH = 200


def slurm_states(node: Node, policy: Policy) -> list[SlurmNode]:
    """Empty if Slurm does not run this node."""
    return scheduler.slurm_nodes(node, policy) if scheduler.SLURM in scheduler.schedulers(node, policy) else []


def _update(node: Node, state: SlurmNode, *settings: str) -> None:
    writer.must(
        node, [slurm.scontrol(node), "update", f"NodeName={state.name}", *settings], 60, slurm.environment(node)
    )


def _reason(state: SlurmNode, text: str) -> str:
    # scontrol strips quotes, and sinfo's parsable output splits at bars.
    return "Reason=" + state.tag + re.sub(r"[\s\"|]+", " ", text)[:_REASON_LENGTH].strip()


def take(node: Node, states: Iterable[SlurmNode], why: str) -> list[str]:
    """Drain each that nobody holds yet, and say what was done."""
    free = [state for state in states if not state.ours and not state.theirs]
    for state in free:
        _update(node, state, "State=DRAIN", _reason(state, why))
    return [f"drain {state.name} in Slurm" for state in free]


def keep(node: Node, states: Iterable[SlurmNode], why: str) -> list[str]:
    """Hold the node, with what went wrong as its reason. Someone else's hold may have ended meanwhile."""
    ours = [state for state in states if not state.theirs]
    for state in ours:
        _update(node, state, "State=DRAIN", _reason(state, why))
    return [f"{state.name} stays drained. Mend it and run nodemend again, or: {_resume(state)}" for state in ours]


def give_back(node: Node, states: Iterable[SlurmNode]) -> list[str]:
    """RESUME, not UNDRAIN: up to 23.02 a reboot marks even a drained node down."""
    ours = [state for state in states if state.ours]
    for state in ours:
        _update(node, state, "State=RESUME")
    return [f"resume {state.name} in Slurm" for state in ours]


def _resume(state: SlurmNode) -> str:
    return f"scontrol update NodeName={state.name} State=RESUME"


def foreign_holds(states: Iterable[SlurmNode]) -> list[str]:
    return [
        f"{state.name} is still out of service for a reason that is not ours ({state.reason}). "
        f"To lift it: {_resume(state)}"
        for state in states
        if state.held and not state.ours
    ]


def occupants(node: Node, policy: Policy, states: list[SlurmNode], steps: Collection[str]) -> list[str]:
    """Why the node is not yet safe for these steps: jobs, other users of the GPUs, containers that would suffer."""
    found = [f"Slurm may still start jobs on {state.name}" for state in states if not state.held]
    found += scheduler.slurm_jobs(node, states) if states else []
    found += [f"Slurm is about to reboot {state.name}" for state in states if state.rebooting]
    found += scheduler.job_steps(node) + scheduler.gpu_users(node)
    # What is left on a drained Kubernetes node are daemon sets, which never leave.
    if scheduler.KUBERNETES not in scheduler.schedulers(node, policy):
        about_containers = [step for step in steps if step != disruption.REBOOT and "slurm" not in step]
        found += disruption.cost(node, about_containers).reasons
        found += scheduler.one_off_containers(node) if disruption.REBOOT in steps else []
    return list(dict.fromkeys(found))
