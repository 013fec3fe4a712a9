"""The steps that make a change live, and what each would cost this node now.

A step is one of the constants below, or `start:UNIT`, `reload:UNIT` or `restart:UNIT`.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from .finding import Disruption
from .node import CannotLook, Node
from .system import containers, slurm_restart, systemd

#: Packages are installed or removed. Their scripts may reload systemd, so this counts towards `Remedy.applying`.
INSTALL = "install"
DAEMON_RELOAD = "daemon-reload"
SLURM_RECONFIGURE = "slurm-reconfigure"
REBOOT = "reboot"


class Cost(NamedTuple):
    level: Disruption
    #: Why a step that is harmless elsewhere needs an empty node here.
    reasons: list[str]


def _hazards(node: Node, step: str) -> list[str]:
    verb, _, unit = step.partition(":")
    if step in (INSTALL, DAEMON_RELOAD):
        return containers.reload_hazards(node)
    if step == SLURM_RECONFIGURE:
        return slurm_restart.reconfigure_hazards(node)
    if verb in ("start", "restart") and unit == "slurmd":
        return slurm_restart.restart_hazards(node)
    if verb == "restart" and unit == "munge":
        return slurm_restart.munge_hazards(node)
    if verb == "restart" and unit in ("docker", "containerd"):
        return containers.restart_hazards(node, unit)
    return []


def possible(node: Node, steps: Iterable[str]) -> list[str]:
    """Those that apply. A boot makes every change live, so before one nothing is started, restarted or rebooted.

    The systemd of a machine that is being provisioned reloads where that is harmless, or a unit that someone starts
    before the boot would get its old settings.
    """
    if node.has_booted:
        return list(steps)
    if node.image or not systemd.booted(node.machine):
        return []
    reloads = cost(node, [DAEMON_RELOAD]).level <= Disruption.RESTART
    return [step for step in steps if step == INSTALL or (step == DAEMON_RELOAD and reloads)]


def cost(node: Node, steps: Iterable[str]) -> Cost:
    steps = list(steps)
    if REBOOT in steps:
        return Cost(Disruption.REBOOT, [])
    reasons: list[str] = []
    for step in steps:
        try:
            reasons += _hazards(node.machine, step)
        except CannotLook as error:
            reasons.append(f"cannot tell whether jobs would survive: {error}")
    level = Disruption.DRAIN if reasons else Disruption.RESTART if steps else Disruption.NONE
    return Cost(level, list(dict.fromkeys(reasons)))
