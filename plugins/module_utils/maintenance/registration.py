"""Whether slurmctld has heard from the slurmd that we started.

Until it has, it shows the state from before the restart, and that says nothing about the node as it is now.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from .. import disruption
from ..formats.slurm_node import SlurmNode
from ..node import Node
from ..system import host, slurm

_NEW_SLURMD = {"start:slurmd", "restart:slurmd", disruption.REBOOT}


def starts_new_slurmd(steps: Collection[str]) -> bool:
    return bool(_NEW_SLURMD & set(steps))


def _slurmd(node: Node) -> str:
    return f"{host.boot_id(node)} {slurm.slurmd_pid(node)}"


def before_restart(node: Node, states: Iterable[SlurmNode]) -> dict[str, Any]:
    """Start times are only ever compared for equality, so no clock needs to be right."""
    return {"slurmd": _slurmd(node), "started": {state.name: state.slurmd_started for state in states}}


def is_missing(node: Node, state: SlurmNode, before: Mapping[str, Any] | None) -> bool:
    if state.silent or state.slurmd_started == "None":
        return True
    if before is None or before["slurmd"] == _slurmd(node):
        return False
    return bool(state.slurmd_started) and state.slurmd_started == before["started"].get(state.name)
