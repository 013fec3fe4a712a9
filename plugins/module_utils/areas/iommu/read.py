"""The IOMMU as the running kernel has set it up, and what depends on it."""

from __future__ import annotations

import re

from ...formats import regex
from ...node import Node
from ...policy import Policy
from ...system import hardware, host, nvidia, rdma
from ...system.hardware import Device
from . import virtualization
from .iommu_arguments import AMD, INTEL

IDENTITY = "identity"
TRANSLATING = ("DMA", "DMA-FQ")
#: Without interrupt remapping there is no x2APIC, and an APIC id has eight bits.
_LAST_APIC_ID = 255
_ADDRESS = regex.lazy(r"[0-9a-f]{4,}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]")


def lineage(node: Node, path: str) -> list[str]:
    """The PCI addresses on the way from the root complex down to the sysfs object `path`."""
    return [part for part in node.realpath(path).split("/") if _ADDRESS.fullmatch(part)]


def _under_software_rdma(node: Node) -> list[Device]:
    """The network cards that carry soft-RoCE."""
    parents = [node.value(path) for path in node.glob(f"{hardware.INFINIBAND}/*/parent")]
    addresses = [each for name in parents for each in lineage(node, f"/sys/class/net/{name}")[-1:]]
    return [device for device in hardware.pci_devices(node) if device.address in addresses]


def job_gpus(node: Node) -> list[Device]:
    """The GPUs that NVIDIA's driver has. Until it has any, the compute GPUs, which are good for nothing else."""
    gpus = hardware.gpus(node)
    return [gpu for gpu in gpus if gpu.driver == "nvidia"] or [gpu for gpu in gpus if gpu.kind != nvidia.VGA]


def endpoints(node: Node) -> list[Device]:
    """The devices that move a job's data: GPUs, and adapters or else the cards that stand in for them."""
    gpus = [gpu for gpu in hardware.gpus(node) if not nvidia.only_for_display(node, gpu)]
    return gpus + (hardware.adapters(node) or _under_software_rdma(node))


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


def _split_for_guests(node: Node) -> list[str]:
    """vGPU leaves a GPU and its virtual functions with the driver `nvidia`, and need not make mediated devices."""
    gpus = hardware.gpus(node)
    if "nvidia_vgpu_vfio" in host.loaded_modules(node):
        return [gpu.address for gpu in gpus]
    return [gpu.address for gpu in gpus if hardware.is_virtual_function(node, gpu) or _has_functions(node, gpu)]


def _has_functions(node: Node, device: Device) -> bool:
    return node.value(f"{device.path}/sriov_numvfs") not in ("", "0")


def vfio_devices(node: Node) -> list[str]:
    """Devices that are set aside for guests or user-space drivers, whole or in slices."""
    whole = [device.address for device in hardware.pci_devices(node) if "vfio" in (device.driver or "")]
    return list(dict.fromkeys([*whole, *_split_for_guests(node), *node.listdir("/sys/bus/mdev/devices")]))


def why_not_advised(node: Node, policy: Policy) -> str | None:
    """Why NVIDIA's advice for x86 bare metal with peer traffic does not cover this x86 node."""
    if not hardware.gpus(node):
        return "no NVIDIA GPU"
    if virtualization.guest(node):
        return f"a virtual machine ({virtualization.guest(node)}), which needs the IOMMU and ACS as its host set them"
    if vfio_devices(node):
        return "a VFIO host, whose guests need the IOMMU and ACS"
    gpus = job_gpus(node)
    if not gpus:
        return "NVIDIA's driver has none of the graphics cards, so there is no peer traffic"
    if len(gpus) == 1 and not rdma.demand(node, policy).adapters:
        if gpus[0] in hardware.pci_devices(node) or "gpus" in policy.hardware_expected:
            return "one GPU and no RDMA adapter, so there is no peer traffic"
        # The GPU is only assumed. That is enough for advice on an image, and too little to edit a boot loader.
        return None if node.image else "nothing says that it will have several GPUs or an RDMA adapter"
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
    split = [device.address for device in hardware.pci_devices(node) if _has_functions(node, device)]
    if split:
        lost.append(f"VFIO for the SR-IOV functions of {', '.join(split)}")
    return lost
