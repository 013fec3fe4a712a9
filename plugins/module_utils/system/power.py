"""Clusters that switch a drained node off, or delete it."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Mapping, Sequence

from ..formats.slurm_node import SlurmNode
from ..node import CannotLook, Node
from . import slurm

_PARALLELCLUSTER = "/opt/parallelcluster/"
PARALLELCLUSTER_HAZARD = (
    "AWS ParallelCluster terminates a drained instance; make the change in the AMI or in a custom action"
)


def _local_settings(node: Node) -> dict[str, str]:
    config = slurm.config(node)
    return {key: setting.value for key, setting in config.settings.items()} if config else {}


def _live_settings(node: Node) -> dict[str, str]:
    """The exceptions can be changed with scontrol, so the controller knows best."""
    with contextlib.suppress(CannotLook):
        return {key: setting.value for key, setting in slurm.controller_settings(node).items()}
    return _local_settings(node)


def _names_parallelcluster(settings: Mapping[str, str]) -> bool:
    return any(_PARALLELCLUSTER in settings.get(key, "") for key in ("suspendprogram", "resumeprogram"))


def is_parallelcluster(node: Node) -> bool:
    return _names_parallelcluster(_local_settings(node))


def _words(value: str) -> set[str]:
    return set(re.findall(r"[^,\s]+", value))


def _is_never(suspend_time: str) -> bool:
    return not suspend_time[:1].isdigit()


def _has_suspend_time(node: Node, settings: Mapping[str, str], state: SlurmNode) -> bool:
    """The longest time of the node's partitions counts. The global one does where they set none."""
    partitions = slurm.ask(node, "--all", "--oneliner", "show", "partition")
    if not partitions.ok:
        return True
    times = re.findall(r"^PartitionName=(\S+).* SuspendTime=(?!GLOBAL)(\S+)", partitions.out, re.MULTILINE)
    own = [time for name, time in times if name in state.partitions]
    return not any(map(_is_never, own or [settings.get("suspendtime", "")]))


def _is_excepted(node: Node, settings: Mapping[str, str], state: SlurmNode) -> bool:
    states = _words(settings.get("suspendexcstates", "").upper())
    if states & {"DRAIN", *state.flags} or state.partitions & _words(settings.get("suspendexcparts", "")):
        return True
    # `nodes:count` keeps only so many of them up, and not necessarily this one.
    groups = re.findall(r"(?:[^,\[]|\[[^\]]*\])+", settings.get("suspendexcnodes", ""))
    always_up = ",".join(group for group in groups if ":" not in group)
    return bool(always_up) and state.name in slurm.ask(node, "show", "hostnames", always_up).out.split()


def drain_hazard(node: Node, states: Sequence[SlurmNode]) -> str | None:
    """Why a drain would cost this node its power or its life, if it would."""
    settings = _live_settings(node)
    # Its static nodes are excepted from power saving, and are replaced all the same.
    if is_parallelcluster(node) or _names_parallelcluster(settings):
        return PARALLELCLUSTER_HAZARD
    if not settings.get("suspendprogram"):
        return None
    for state in states:
        if not _is_excepted(node, settings, state) and _has_suspend_time(node, settings, state):
            return (
                f"Slurm's power saving would switch {state.name} off once it is drained; "
                "add the node to SuspendExcNodes, or from Slurm 23.02 DRAIN to SuspendExcStates"
            )
    return None
