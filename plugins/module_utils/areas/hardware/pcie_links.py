"""Each GPU's PCIe link, against what its slot allows and what its like have."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ...finding import Check, Finding, Judge, Remedy
from ...formats.text import count
from ...node import Node
from ...policy import Policy
from ...system import hardware, nvidia, pcie
from ..iommu import virtualization
from . import read

PCIE = Check(
    "hardware.pcie",
    "Every GPU's PCIe link has its full width",
    "A link that trains to fewer lanes halves copies and GPUDirect RDMA. Each link from the GPU to its root port is "
    "compared with the most that its two ends allow. An idle GPU may narrow or slow its link, so a fault needs a GPU "
    "at full power beside a like one that is wider.",
)
_DESKTOP_HALF = 8
_ADVICE = Remedy(
    "If it is the same under load, drain the node and reseat the GPU and its riser or cable, and check the slot's "
    "bifurcation in the BIOS"
)


class Slot(NamedTuple):
    device: hardware.Device
    row: nvidia.Gpu
    link: pcie.Link
    narrow: list[pcie.Narrow]

    @property
    def width(self) -> int:
        return min([self.link.width, *(each.link.width for each in self.narrow)])

    @property
    def at_full_power(self) -> bool:
        """A graphics card changes its state within a second, so a sample of it proves nothing."""
        return self.row.power_state == "P0" and self.device.kind != nvidia.VGA


def _slot(node: Node, device: hardware.Device) -> Slot:
    rows = (gpu for gpu in nvidia.answering_gpus(node) if gpu.address == device.address)
    row, link = next(rows, nvidia.Gpu(device.address)), pcie.link(node, device.address)
    if link.width:
        return Slot(device, row, link, pcie.narrow_links(node, device))
    # Some hypervisors hide the link from sysfs, but not from the driver.
    link = link._replace(width=read.number(row.pcie_width), max_width=read.number(row.pcie_max_width))
    narrow = [pcie.Narrow(link, link.max_width, certain=False)] if 0 < link.width < link.max_width else []
    return Slot(device, row, link, narrow)


def _hangs_on_c2c(node: Node, slot: Slot) -> bool:
    """Grace has NVIDIA's own root ports, and gives its GPUs a narrow PCIe link by design."""
    has_grace = node.arch == "aarch64" and any(
        (each.vendor, each.kind) == (hardware.NVIDIA, 0x0604) for each in hardware.pci_devices(node)
    )
    return slot.row.c2c == "Enabled" or (has_grace and not slot.row.c2c)


def _like(slot: Slot, slots: list[Slot]) -> list[Slot]:
    return [peer for peer in slots if peer.device.device == slot.device.device]


def _has_wider_like(slot: Slot, slots: list[Slot]) -> bool:
    return any(peer.width > slot.width for peer in _like(slot, slots))


def _may_be_its_slot(node: Node, slot: Slot) -> bool:
    """A guest cannot see the slot, and clouds put some models in narrow ones. A desktop halves its lanes for two."""
    is_half_of_a_desktops = slot.device.kind == nvidia.VGA and slot.width == _DESKTOP_HALF
    is_slot_known = any(link.certain for link in slot.narrow)
    return bool(virtualization.guest(node)) or (is_half_of_a_desktops and not is_slot_known)


def _slow(node: Node, slots: list[Slot]) -> Iterator[str]:
    for slot in (each for each in slots if each.at_full_power):
        ends = [end for end in pcie.links(node, slot.device)[0] if end and end.max_speed]
        best = min([max(peer.link.speed for peer in _like(slot, slots)), *(end.max_speed for end in ends)])
        if 0 < slot.link.speed < best:
            yield f"{slot.device.path}: the link runs at {slot.link.speed:g} GT/s, and its like at {best:g}"


def widths(node: Node, policy: Policy) -> Finding:
    every = (_slot(node, gpu) for gpu in read.compute_gpus(node) if gpu.driver == "nvidia")
    slots = [slot for slot in every if slot.link.width and not _hangs_on_c2c(node, slot)]
    if not slots:
        return PCIE.skipped("no GPU shows a PCIe link that carries its traffic")
    narrow = [it for it in slots if it.narrow and (_has_wider_like(it, slots) or not _may_be_its_slot(node, it))]
    if narrow:
        seen = f"{count(len(narrow), 'GPU')} with a PCIe link of less than its full width"
        evidence = list(dict.fromkeys(str(link) for slot in narrow for link in slot.narrow))
        is_degraded = any(
            slot.at_full_power and _has_wider_like(slot, slots) and any(link.certain for link in slot.narrow)
            for slot in narrow
        )
        if is_degraded:
            return PCIE.fault(f"the node has {seen}; copies and GPUDirect RDMA are slow", evidence, _ADVICE)
        return PCIE.warn(f"the node has {seen}; the GPU may only be idle, or its slot narrow", evidence, _ADVICE)
    slow = list(_slow(node, slots))
    if slow:
        return PCIE.warn("a GPU at full power has a slower PCIe link than its like", slow, _ADVICE)
    return PCIE.ok("every GPU's PCIe link is as wide as its slot allows")


CHECKS: dict[Check, Judge] = {PCIE: widths}
