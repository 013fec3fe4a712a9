"""NVIDIA Fabric Manager: whether it runs, will run at boot, and at which version."""

from __future__ import annotations

import re

from ...node import Node, remembered
from ...system import host, nvidia, systemd

UNIT = "nvidia-fabricmanager"
PROGRAM = "nv-fabricmanager"
BOOT_LINK = f"/etc/systemd/system/multi-user.target.wants/{UNIT}.service"


@remembered
def running(node: Node) -> bool:
    """Under the GPU Operator it is a process in the driver's container, and there is no unit."""
    if systemd.service(node, UNIT).running:
        return True
    # The kernel keeps 15 characters of a name. A command line would be whole, but reading one can hang on a sick GPU.
    return any(node.value(f"/proc/{pid}/comm") == PROGRAM[:15] for pid in host.processes(node))


def starts_at_boot(node: Node) -> bool:
    """systemd remembers `disabled` until its next daemon-reload, so a link on disk overrules it."""
    return systemd.service(node, UNIT)["UnitFileState"] != "disabled" or node.readlink(BOOT_LINK) is not None


def version(node: Node) -> str | None:
    """The version on disk, or None if the host has no such program."""
    match = re.search(nvidia.VERSION, node.run(PROGRAM, "--version").out)
    return match[0] if match else None
