"""GPUs and RDMA adapters, from sysfs. No vendor tool is needed, so none can hang."""

from __future__ import annotations

import os
from typing import NamedTuple

from ..node import Node, remembered

PCI = "/sys/bus/pci/devices"
INFINIBAND = "/sys/class/infiniband"
NVIDIA, MELLANOX, AMAZON = 0x10DE, 0x15B3, 0x1D0F
_DISPLAY, _NETWORK, _INFINIBAND_CONTROLLER = 0x03, 0x02, 0x0C06


class Device(NamedTuple):
    address: str
    vendor: int
    device: int
    #: Class and subclass, such as 0x0302.
    kind: int
    driver: str | None

    @property
    def path(self) -> str:
        return f"{PCI}/{self.address}"


@remembered
def pci_devices(node: Node) -> list[Device]:
    def number(address: str, name: str) -> int:
        return int(node.value(f"{PCI}/{address}/{name}") or "0", 16)

    return [
        Device(
            address,
            number(address, "vendor"),
            number(address, "device"),
            number(address, "class") >> 8,
            os.path.basename(node.readlink(f"{PCI}/{address}/driver") or "") or None,
        )
        for address in node.listdir(PCI)
    ]


def gpus(node: Node) -> list[Device]:
    """NVIDIA GPUs on the bus, whichever driver has them."""
    return [device for device in pci_devices(node) if device.vendor == NVIDIA and device.kind >> 8 == _DISPLAY]


def is_efa(device: Device) -> bool:
    return device.vendor == AMAZON and device.device >> 4 == 0xEFA


@remembered
def adapters(node: Node) -> list[Device]:
    """PCI devices that are made for RDMA, or that the kernel has registered for it."""
    registered = {os.path.basename(node.realpath(f"{INFINIBAND}/{name}/device")) for name in node.listdir(INFINIBAND)}
    return [
        device
        for device in pci_devices(node)
        if device.address in registered
        or is_efa(device)
        or (device.vendor == MELLANOX and (device.kind >> 8 == _NETWORK or device.kind == _INFINIBAND_CONTROLLER))
    ]


def has_rdma(node: Node) -> bool:
    """Soft-RoCE counts, though it is on no bus."""
    return bool(node.listdir(INFINIBAND) or adapters(node))
