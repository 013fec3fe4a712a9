"""GPUs and RDMA adapters, from sysfs. No vendor tool is needed, so none can hang."""

from __future__ import annotations

import os
from typing import NamedTuple

from ..node import CannotLook, Node, recorded, remembered

PCI = "/sys/bus/pci/devices"
INFINIBAND = "/sys/class/infiniband"
NVIDIA, MELLANOX, AMAZON = 0x10DE, 0x15B3, 0x1D0F
_DISPLAY, _NETWORK, _INFINIBAND_CONTROLLER = 0x03, 0x02, 0x0C06
INFINIBAND_CLASSES = (0x0207, _INFINIBAND_CONTROLLER)
NVSWITCH_CLASS = 0x0680
#: The device id and class of a GPU that is only promised. The id is above that of every generation.
_ANY_MODEL, _COMPUTE = 0xFFFF, 0x0302
_CONNECTX_7 = 0x1021
#: The functions of an NVSwitch bridge. No adapter that is sold has as many InfiniBand ports.
_BRIDGE_FUNCTIONS = 4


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

    @property
    def card(self) -> str:
        """The same for the functions of one card."""
        return self.address.partition(".")[0]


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
    found = [device for device in pci_devices(node) if device.vendor == NVIDIA and device.kind >> 8 == _DISPLAY]
    return found or [
        Device(f"gpu{index}", NVIDIA, _ANY_MODEL, _COMPUTE, "nvidia") for index in range(node.promised_gpus)
    ]


def is_efa(device: Device) -> bool:
    return device.vendor == AMAZON and device.device >> 4 == 0xEFA


@remembered
def is_virtual_function(node: Node, device: Device) -> bool:
    """As its host sees it. In a guest it looks like a whole device."""
    return node.readlink(f"{device.path}/physfn") is not None


def rdma_device_address(node: Node, name: str) -> str:
    """The PCI address of what the RDMA device `name` belongs to."""
    return os.path.basename(node.realpath(f"{INFINIBAND}/{name}/device"))


@recorded("manages_nvswitches")
def _has_switch_marker(node: Node, address: str) -> bool | None:
    """None without product data. A capture holds only this answer, because that data has serial numbers."""
    data = node.read_bytes(f"{PCI}/{address}/vpd")
    return b"SW_MNG" in data if data else None


def _is_bridge(node: Node, functions: list[Device]) -> bool:
    """NVIDIA's marker decides. Only root may read it, so for others the card's shape does."""
    try:
        markers = {_has_switch_marker(node, function.address) for function in functions}
    except CannotLook:
        markers = {None}
    if markers != {None}:
        return True in markers
    return [function.device for function in functions] == [_CONNECTX_7] * _BRIDGE_FUNCTIONS


@remembered
def nvswitch_bridges(node: Node) -> list[Device]:
    """The ConnectX functions through which a B200 or B300 board manages its NVSwitches. They lead to no other node."""
    # Product data is slow to read, and a board whose switches are on the bus has no bridge.
    if any((each.vendor, each.kind) == (NVIDIA, NVSWITCH_CLASS) for each in pci_devices(node)):
        return []
    cards: dict[str, list[Device]] = {}
    for device in pci_devices(node):
        if device.vendor == MELLANOX and device.kind in INFINIBAND_CLASSES and not is_virtual_function(node, device):
            cards.setdefault(device.card, []).append(device)
    bridges = {card for card, functions in cards.items() if _is_bridge(node, functions)}
    return [device for device in pci_devices(node) if device.card in bridges]


def nvswitch_bridge_names(node: Node) -> list[str]:
    """The RDMA devices of `nvswitch_bridges`, such as mlx5_0."""
    addresses = {device.address for device in nvswitch_bridges(node)}
    return [name for name in node.listdir(INFINIBAND) if addresses and rdma_device_address(node, name) in addresses]


def rdma_devices(node: Node) -> list[str]:
    """The names of the kernel's RDMA devices, without those of NVSwitch bridges."""
    of_bridges = nvswitch_bridge_names(node)
    return [name for name in node.listdir(INFINIBAND) if name not in of_bridges]


@remembered
def adapters(node: Node) -> list[Device]:
    """PCI devices that are made for RDMA, or that the kernel has registered for it. NVSwitch bridges are neither."""
    registered = {rdma_device_address(node, name) for name in node.listdir(INFINIBAND)}

    def does_rdma(device: Device) -> bool:
        is_network = device.kind >> 8 == _NETWORK or device.kind == _INFINIBAND_CONTROLLER
        return device.address in registered or is_efa(device) or (device.vendor == MELLANOX and is_network)

    return [device for device in pci_devices(node) if does_rdma(device) and device not in nvswitch_bridges(node)]


def has_rdma(node: Node) -> bool:
    """Soft-RoCE counts, though it is on no bus."""
    return bool(rdma_devices(node) or adapters(node))
