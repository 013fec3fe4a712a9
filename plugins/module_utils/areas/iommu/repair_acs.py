"""Clear ACS on PCIe bridges, now and at every boot."""

from __future__ import annotations

from collections.abc import Sequence

from ...changes import packages
from ...changes.error import RepairError
from ...changes.writer import Writer
from ...formats.dropin import HEADER
from . import read_acs as acs
from .acs import SETPCI_PACKAGE

_UNIT = """\
[Unit]
Description=Clear ACS on the PCIe bridges between GPUs and adapters
Before=slurmd.service kubelet.service docker.service containerd.service nvidia-fabricmanager.service

[Service]
Type=oneshot
RemainAfterExit=yes
{commands}
[Install]
WantedBy=multi-user.target
"""


def apply(writer: Writer, bridges: Sequence[str]) -> None:
    node = writer.node
    found = acs.bridges(node, bridges)
    strangers = sorted(set(bridges) - {bridge.device.address for bridge in found})
    if strangers or not found:
        raise RepairError(f"no PCI device with ACS at {', '.join(strangers) or 'an empty list of addresses'}")
    if not node.which("setpci"):
        packages.install(writer, [SETPCI_PACKAGE])
    # The unit matters only at boot, when systemd reads it anyway. So no daemon-reload, which GPU containers may mind.
    commands = "".join(f"ExecStart={' '.join(bridge.setpci(0))}\n" for bridge in found)
    writer.write(acs.UNIT, HEADER + _UNIT.format(commands=commands), "clear ACS at every boot")
    writer.link(acs.UNIT_LINK, acs.UNIT, "enable the unit that clears ACS")
    for bridge in found:
        if bridge.control:
            writer.run(bridge.setpci(0), f"clear ACS on {bridge.device.address}", undo=bridge.setpci(bridge.control))
    # setpci exits 0 when the write is refused.
    has_run = node.has_booted and not writer.check_mode
    stuck = [bridge for bridge in acs.bridges(node, bridges) if bridge.redirects] if has_run else []
    if stuck:
        raise RepairError(f"ACS stays on after setpci, so the firmware or the kernel holds it: {stuck[0]}")
