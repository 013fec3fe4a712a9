"""ACS on the bridges that peer traffic crosses: now, and at the next boot."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from ...formats import pci_config
from ...node import CannotLook, Node
from ...system import hardware, systemd
from ...system.hardware import Device
from . import read as iommu

UNIT = "/etc/systemd/system/nodemend-acs.service"
UNIT_LINK = "/etc/systemd/system/multi-user.target.wants/nodemend-acs.service"


class Bridge(NamedTuple):
    device: Device
    control: int

    @property
    def redirects(self) -> bool:
        return pci_config.redirects(self.control)

    def setpci(self, control: int) -> list[str]:
        """The command that sets the register. It names the model too, in case the bus is numbered anew."""
        model = f"{self.device.vendor:04x}:{self.device.device:04x}"
        return ["setpci", "-s", self.device.address, "-d", model, f"{pci_config.ACS_CONTROL}={control:04x}"]

    def __str__(self) -> str:
        return f"{self.device.path}/config ACSCtl {pci_config.describe(self.control)}"


def _control(node: Node, device: Device) -> int | None:
    path = f"{device.path}/config"
    # Every device has 256 bytes, of which the kernel shows 64 to the unprivileged.
    last_byte = node.read_at(path, pci_config.EXTENDED - 1, 1)
    if last_byte is None:
        raise CannotLook(f"{path} is missing")
    if not last_byte:
        advice = "CAP_SYS_ADMIN is missing" if node.is_root else "run as root"
        raise CannotLook(f"ACS lies beyond the part of PCI config space that may be read; {advice}")
    return pci_config.acs_control(lambda offset, size: node.read_at(path, offset, size) or b"")


def bridges(node: Node, addresses: Sequence[str]) -> list[Bridge]:
    """Those of the devices that have ACS."""
    controls = [(each, _control(node, each)) for each in hardware.pci_devices(node) if each.address in addresses]
    return [Bridge(device, control) for device, control in controls if control is not None]


def between(node: Node, devices: Sequence[Device]) -> list[Bridge]:
    """The bridges with ACS on the way from one of the devices to another; for a lone device, on its way to the CPU."""
    ways = [set(iommu.lineage(node, device.path)[:-1]) for device in devices]
    above_all = set.intersection(*ways) if len(ways) > 1 else set()
    return bridges(node, sorted(set().union(*ways) - above_all))


def cleared_at_boot(node: Node, bridge: Bridge) -> bool:
    commands = [each.value for each in systemd.assignments(node, [UNIT], "Service", "ExecStart")]
    return node.readlink(UNIT_LINK) is not None and " ".join(bridge.setpci(0)) in commands


def site_units(node: Node) -> list[str]:
    """Enabled units of the site's own that are named after ACS, such as disable-acs.service."""
    enabled = node.glob("/etc/systemd/system/*.wants/*.service")
    return [path for path in enabled if path != UNIT_LINK and re.search(r"[/_-]acs(ctl)?[_.-]", path, re.IGNORECASE)]


def locked_down(node: Node) -> bool:
    """Whether the kernel forbids writes to config space, as it does under Secure Boot."""
    return bool(re.search(r"\[(integrity|confidentiality)\]", node.value("/sys/kernel/security/lockdown")))
