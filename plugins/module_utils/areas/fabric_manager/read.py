"""NVIDIA Fabric Manager: whether it runs, will run at boot, at which version and in which mode."""

from __future__ import annotations

import re

from ...node import Node, recorded, remembered
from ...system import host, nvidia, systemd

UNIT = "nvidia-fabricmanager"
PROGRAM = "nv-fabricmanager"
BOOT_LINK = f"/etc/systemd/system/multi-user.target.wants/{UNIT}.service"
_CONFIG = "/usr/share/nvidia/nvswitch/fabricmanager.cfg"
#: Seconds in which a service that has just started may still be bringing its links up.
_SETTLING = 120


def has_process(node: Node, program: str) -> bool:
    # The kernel keeps 15 characters of a name. A command line would be whole, but reading one can hang on a sick GPU.
    return any(node.value(f"/proc/{pid}/comm") == program[:15] for pid in host.processes(node))


def has_just_started(node: Node, unit: systemd.Service) -> bool:
    return unit.running and bool(unit.started) and node.clock().monotonic - unit.started < _SETTLING


def settings(node: Node, path: str) -> dict[str, str]:
    """Of a file in the format that Fabric Manager and IMEX share."""
    return dict(re.findall(r"^[ \t]*(\w+)[ \t]*=[ \t]*([^#\s]*)", node.read(path) or "", re.MULTILINE))


@remembered
def running(node: Node) -> bool:
    """Under the GPU Operator it is a process in the driver's container, and there is no unit."""
    return systemd.service(node, UNIT).running or has_process(node, PROGRAM)


@recorded("fabric_manager_config")
def config_file(node: Node) -> str:
    """A capture holds this answer, because it leaves out the arguments of a unit's command."""
    if nvidia.from_operator(node):
        return f"{nvidia.OPERATOR_ROOT}{_CONFIG}"
    named = re.search(r" (?:-c|--config|--fm-config-file)[ =](/\S+)", systemd.service(node, UNIT)["ExecStart"])
    return named[1] if named else _CONFIG


def partitioned(node: Node) -> str | None:
    """The setting that leaves it to a hypervisor or a scheduler which GPUs join: 1 for shared switches, 2 for vGPU."""
    path = config_file(node)
    for name in ("FABRIC_MODE", "SHARED_FABRIC_MODE"):
        mode = settings(node, path).get(name)
        if mode in ("1", "2"):
            return f"{path} {name}={mode}"
    return None


def starts_at_boot(node: Node) -> bool:
    """systemd remembers `disabled` until its next daemon-reload, so a link on disk overrules it."""
    return systemd.service(node, UNIT)["UnitFileState"] != "disabled" or node.readlink(BOOT_LINK) is not None


def version(node: Node) -> str | None:
    """The version on disk, or None if the host has no such program."""
    match = re.search(nvidia.VERSION, node.run(PROGRAM, "--version").out)
    return match[0] if match else None
