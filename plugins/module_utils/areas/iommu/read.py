"""The IOMMU as the running kernel has set it up, and what depends on it."""

from __future__ import annotations

import os
import re

from ...node import Node
from ...policy import Policy
from ...system import hardware, rdma
from ...system.hardware import Device
from . import virtualization
from .iommu_arguments import AMD, INTEL

IDENTITY = "identity"
TRANSLATING = ("DMA", "DMA-FQ")
#: Without interrupt remapping there is no x2APIC, and an APIC id has eight bits.
_LAST_APIC_ID = 255
_ADDRESS = re.compile(r"[0-9a-f]{4,}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]")


def lineage(node: Node, path: str) -> list[str]:
    """The PCI addresses on the way from the root complex down to the sysfs object `path`."""
    return [part for part in node.realpath(path).split("/") if _ADDRESS.fullmatch(part)]


def _under_software_rdma(node: Node) -> list[Device]:
    """The network cards that carry soft-RoCE."""
    parents = [node.value(path) for path in node.glob(f"{hardware.INFINIBAND}/*/parent")]
    addresses = [each for name in parents for each in lineage(node, f"/sys/class/net/{name}")[-1:]]
    return [device for device in hardware.pci_devices(node) if device.address in addresses]


def endpoints(node: Node) -> list[Device]:
    """The devices that move a job's data: GPUs, and adapters or else the cards that stand in for them."""
    return hardware.gpus(node) + (hardware.adapters(node) or _under_software_rdma(node))


def domain(node: Node, device: Device) -> str | None:
    """The type of the device's IOMMU group, or None if no IOMMU serves it."""
    if not node.exists(f"{device.path}/iommu_group"):
        return None
    return node.value(f"{device.path}/iommu_group/type") or "unknown"


def driver(node: Node) -> str:
    """`INTEL` or `AMD`. The IOMMU itself comes first, because a guest's need not match its CPU."""
    units = node.listdir("/sys/class/iommu")
    if any(unit.startswith(("dmar", "ivhd")) for unit in units):
        return INTEL if any(unit.startswith("dmar") for unit in units) else AMD
    return AMD if virtualization.first_cpu(node).get("vendor_id") in ("AuthenticAMD", "HygonGenuine") else INTEL


def vfio_devices(node: Node) -> list[str]:
    """Devices that are set aside for guests or user-space drivers, whole or as mediated slices."""
    whole = [device.address for device in hardware.pci_devices(node) if "vfio" in (device.driver or "")]
    return whole + node.listdir("/sys/bus/mdev/devices")


def why_not_advised(node: Node, policy: Policy) -> str | None:
    """Why NVIDIA's advice for x86 bare metal with peer traffic does not cover this x86 node."""
    gpus = hardware.gpus(node)
    if not gpus:
        return "no NVIDIA GPU"
    if virtualization.guest(node):
        return f"a virtual machine ({virtualization.guest(node)}), which needs the IOMMU and ACS as its host set them"
    if vfio_devices(node):
        return "a VFIO host, whose guests need the IOMMU and ACS"
    if len(gpus) == 1 and not rdma.demand(node, policy).adapters:
        return "one GPU and no RDMA adapter, so there is no peer traffic"
    return None


def lost_when_off(node: Node) -> list[str]:
    """What would stop working without the IOMMU."""
    lost = []
    if driver(node) == AMD:  # intel_iommu=off leaves interrupt remapping on.
        ids = re.findall(r"^apicid\s*:\s*(\d+)", node.read("/proc/cpuinfo") or "", re.MULTILINE)
        beyond = sum(int(each) >= _LAST_APIC_ID for each in ids)
        if beyond:
            lost.append(f"{beyond} of {len(ids)} CPUs, whose APIC ids need interrupt remapping")
    if vfio_devices(node):
        lost.append(f"VFIO, which has {', '.join(vfio_devices(node))}")
    split = [path for path in node.glob(f"{hardware.PCI}/*/sriov_numvfs") if node.value(path) not in ("", "0")]
    if split:
        owners = ", ".join(os.path.basename(os.path.dirname(path)) for path in split)
        lost.append(f"VFIO for the SR-IOV functions of {owners}")
    return lost
