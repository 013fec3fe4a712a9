"""Slurm replaces a job's limit with that of the shell that submitted it, so a correct compute node proves nothing."""

from __future__ import annotations

from ...disruption import SLURM_RECONFIGURE
from ...finding import Check, Finding, Remedy
from ...formats import slurm_conf
from ...node import Node
from ...policy import Policy
from ...system import edits, slurm, systemd
from . import common

PROPAGATION = Check(
    "memlock.propagation",
    "Slurm keeps the submit host's limit out of jobs",
    "By default a job's soft limit becomes that of the shell that ran srun or sbatch, however high slurmd's is. "
    "PropagateResourceLimitsExcept=MEMLOCK stops that. One node cannot see the other hosts that people submit from, "
    "so this is a warning unless memlock_manage_slurm_conf is set; memlock.pam finds a submit host that is too low.",
)
_SETTLE = "To settle it, run `srun bash -c 'ulimit -l'` as an ordinary user on each host that people submit from"


def _steps(node: Node) -> list[str]:
    """A reconfigure reaches the whole cluster, so only the controller asks for one. srun reads the file each time."""
    if slurm.is_controller(node):
        return [SLURM_RECONFIGURE]
    return ["restart:slurmd"] if systemd.service(node, "slurmd").running else []


def _is_unread(node: Node, line: slurm_conf.Setting) -> bool:
    if slurm.is_controller(node):
        return slurm_conf.propagates_memlock(slurm.controller_settings(node))
    slurmd = systemd.service(node, "slurmd")
    return slurmd.running and edits.unread(node, line.path, slurmd.pid, PROPAGATION.id)


def propagation(node: Node, policy: Policy) -> Finding:
    config, managed = slurm.config(node), policy.memlock_manage_slurm_conf
    if config is None and slurm.slurmd_pid(node):
        return PROPAGATION.unknown("slurmd runs, but its slurm.conf was not found; name it in nodemend_slurm_conf")
    if config is None:
        return PROPAGATION.skipped("there is no slurm.conf")
    line = slurm_conf.deciding(config.settings)
    evidence = [str(line) if line else f"{config.path} sets neither PropagateResourceLimitsExcept nor its opposite"]
    if line and not slurm_conf.propagates_memlock(config.settings):
        if managed and not config.cached and _is_unread(node, line):
            words = "Run `scontrol reconfigure`" if slurm.is_controller(node) else "Restart slurmd"
            remedy = Remedy(words, common.ROLE, _steps(node))
            return PROPAGATION.pending("slurm.conf is right, but Slurm has not read it yet", evidence, remedy)
        return PROPAGATION.ok("jobs keep slurmd's limit, whatever the submit host has", evidence)
    summary = "Slurm gives each job the limit of the shell that submitted it, however high this node's is"
    path = line.path if line else config.path
    where = "the controller's slurm.conf" if config.cached or not path else path
    edit = f"Set {slurm_conf.corrected(line)} in {where}"
    change = f"{edit} and run `scontrol reconfigure`"
    if not managed:
        offer = "" if config.cached else ", or let the repair do it with `-e memlock_manage_slurm_conf=true`"
        return PROPAGATION.warn(summary, evidence, Remedy(f"{change}{offer}. {_SETTLE}"))
    if config.cached or not path:
        return PROPAGATION.fault(summary, evidence, Remedy(f"{change}. This node is configless: repair the controller"))
    steps = _steps(node)
    if SLURM_RECONFIGURE not in steps:
        change = f"{edit}, as on the controller{', and restart slurmd' if steps else ''}"
    return PROPAGATION.fault(summary, evidence, Remedy(change, common.ROLE, steps, [path], {"activation": steps}))
