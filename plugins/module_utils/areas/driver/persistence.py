"""Persistence mode, which keeps a GPU initialised while no program has it open."""

from __future__ import annotations

from ...finding import Check, Disruption, Finding, Judge, Remedy
from ...node import Node
from ...policy import Policy
from ...system import daemon_options, nvidia, scheduler, slurm, systemd
from . import libraries

PERSISTENCE = Check(
    "driver.persistence",
    "A server with several GPUs keeps them in persistence mode",
    "Without it the first program on an idle node initialises every GPU anew, which takes seconds for each, and "
    "container hooks, slurmd and health checks can time out. nvidia-smi decides, since a running nvidia-persistenced "
    "may have been told to leave the mode off. One GPU, a desktop, and a machine with neither that daemon, Docker nor "
    "a scheduler get no warning.",
)
DAEMON = "nvidia-persistenced"
DAEMON_LINK = f"/etc/systemd/system/multi-user.target.wants/{DAEMON}.service"
UNIT = "/etc/systemd/system/nodemend-persistence.service"
UNIT_LINK = "/etc/systemd/system/multi-user.target.wants/nodemend-persistence.service"
_LEAVES_IT_OFF = "--no-persistence-mode"


def gpus_without(node: Node) -> list[str]:
    return [gpu.address for gpu in nvidia.answering_gpus(node) if gpu.persistence == "Disabled"]


def daemon_sets_mode(node: Node) -> bool:
    """Whether the daemon's unit is enough. Ubuntu's leaves the mode off, and the .run installer brings none."""
    installed = systemd.service(node, DAEMON).installed
    return installed and _LEAVES_IT_OFF not in daemon_options.configured(node, DAEMON)


def daemon_needs_link(node: Node) -> bool:
    # A `static` unit starts only if something wants it. systemd keeps that word until its next daemon-reload.
    return not systemd.service(node, DAEMON).enabled and node.readlink(DAEMON_LINK) is None


def _why_harmless(node: Node) -> str | None:
    if len(nvidia.answering_gpus(node)) == 1:
        return "one GPU is quick to initialise"
    if slurm.slurmd_pid(node) or scheduler.running_kubelets(node):
        return None
    if libraries.has_consumer_cards(node) or all(gpu.kind == nvidia.VGA for gpu in nvidia.host_gpus(node)):
        return "a desktop saves power by that"
    if not systemd.service(node, DAEMON).installed and not systemd.service(node, "docker").running:
        return "no scheduler or Docker would time out on that"
    return None


def _daemon_state(node: Node) -> list[str]:
    daemon = systemd.service(node, DAEMON)
    if not daemon.installed:
        return [f"there is no {DAEMON}.service"]
    told = "" if daemon_sets_mode(node) else f", and passes {_LEAVES_IT_OFF}"
    return [f"{DAEMON}.service is {daemon['UnitFileState']} and {daemon['ActiveState']}{told}"]


def _remedy(node: Node) -> Remedy:
    daemon = systemd.service(node, DAEMON)
    if daemon.masked:
        return Remedy(f"{DAEMON} is masked. If that is a mistake, unmask, enable and start it")
    if daemon["ActiveState"] == "failed":
        return Remedy(f"Mend what `journalctl -u {DAEMON}` names, and start it again")
    starts = daemon.installed and not daemon.running
    text = f"Start {DAEMON} and run `nvidia-smi -pm 1`" if starts else "Run `nvidia-smi -pm 1`"
    paths = []
    if not daemon_sets_mode(node):
        text, paths = f"{text}, and have {UNIT} do so at every boot", [UNIT, UNIT_LINK]
    elif daemon_needs_link(node):
        text, paths = f"{text}, and enable {DAEMON} for the next boot", [DAEMON_LINK]
    return Remedy(text, "driver", paths=paths, applying=Disruption.RESTART if starts else Disruption.NONE)


def at_boot(node: Node, policy: Policy) -> Finding:
    if not node.which("nvidia-smi"):
        return PERSISTENCE.skipped("nvidia-smi is not installed")
    if node.readlink(UNIT_LINK) or (daemon_sets_mode(node) and not daemon_needs_link(node)):
        return PERSISTENCE.ok("the boot turns persistence mode on")
    seen = "nothing turns persistence mode on at boot, so jobs start slowly and can time out"
    return PERSISTENCE.warn(seen, _daemon_state(node), _remedy(node))


def persistence(node: Node, policy: Policy) -> Finding:
    if nvidia.from_operator(node):
        return PERSISTENCE.skipped("the GPU Operator runs a persistence daemon of its own")
    if nvidia.driver_version(node) is None:
        return PERSISTENCE.skipped(nvidia.NOT_LOADED)
    gpus, without = nvidia.answering_gpus(node), gpus_without(node)
    if not any(gpu.persistence for gpu in gpus):
        return PERSISTENCE.skipped("nvidia-smi does not give the persistence mode")
    if not without:
        return PERSISTENCE.ok("persistence mode is on")
    harmless = _why_harmless(node)
    if harmless:
        return PERSISTENCE.skipped(f"persistence mode is off, but {harmless}")
    seen = f"persistence mode is off on {len(without)} of {len(gpus)} GPUs, so jobs start slowly and can time out"
    return PERSISTENCE.warn(seen, _daemon_state(node), _remedy(node))


CHECKS: dict[Check, Judge] = {PERSISTENCE: persistence}
