"""What a node has, under the keys of `hardware_expected`. The check and `nodemend baseline` both read it here."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ...node import CannotLook, Node, recorded
from ...policy import Policy
from ...system import hardware, nvidia, rdma
from . import nvlink, read


def gpus(node: Node) -> list[hardware.Device]:
    """Those for jobs; or on a host that keeps them all for its guests, those."""
    return read.compute_gpus(node) or [
        gpu for gpu in hardware.gpus(node) if not hardware.is_virtual_function(node, gpu)
    ]


def _of_each_gpu(node: Node, attribute: str, in_proc: str) -> dict[str, str]:
    """By address. /proc also tells where there is no nvidia-smi."""
    told = {gpu.address: getattr(gpu, attribute) for gpu in nvidia.answering_gpus(node)}
    found = {}
    for gpu in gpus(node):
        value = told.get(gpu.address, "")
        if not value or value.startswith("["):
            information = node.value(f"/proc/driver/nvidia/gpus/{gpu.address}/information")
            line = re.search(rf"^{in_proc}:[ \t]*(?!Unknown)(\w.*)$", information, re.MULTILINE)
            value = line[1].strip() if line else ""
        if value:
            found[gpu.address] = value
    if gpus(node) and not found:
        raise CannotLook(f"the driver does not give the GPUs' {in_proc.lower()}")
    return found


def models(node: Node) -> dict[str, str]:
    return _of_each_gpu(node, "name", "Model")


def vbios(node: Node) -> dict[str, str]:
    return {address: version.upper() for address, version in _of_each_gpu(node, "vbios", "Video BIOS").items()}


def nvlinks(node: Node) -> list[nvlink.Links]:
    """Empty without a GPU, and where all are in MIG mode."""
    if not gpus(node):
        return []
    no_rows = read.why_no_rows(node)
    if no_rows:
        raise CannotLook(no_rows)
    found = nvlink.links(node)
    if not found and any(gpu.mig != "Enabled" for gpu in nvidia.answering_gpus(node)):
        if not nvlink.status(node).ok:
            raise CannotLook(f"nvidia-smi does not list the NVLinks: {nvlink.status(node).complaint}")
        # A driver lists no heading for a GPU that has no NVLink at all.
        return [nvlink.Links(gpu.address, gpu.name, {}, []) for gpu in nvidia.answering_gpus(node)]
    return found


def ports(node: Node) -> list[rdma.Port]:
    return [port for adapter in rdma.adapters(node) for port in adapter.ports]


def adapter_firmware(node: Node, policy: Policy) -> dict[str, str]:
    """Of the fabric's adapters, by name. A storage card of another model counts its releases differently."""
    adapters: Iterable[rdma.Adapter] = rdma.demand(node, policy).adapters or rdma.adapters(node)
    # Some drivers add the board's id.
    return {str(adapter): adapter.firmware.split()[0] for adapter in adapters if adapter.firmware}


@recorded("cpus")
def cpus(node: Node) -> int:
    """Those that are online, with each hardware thread as one."""
    online = re.findall(r"([0-9]+)(?:-([0-9]+))?", node.value("/sys/devices/system/cpu/online"))
    if online:
        return sum(int(last or first) - int(first) + 1 for first, last in online)
    listed = re.findall(r"^processor\s*:", node.value("/proc/cpuinfo"), re.MULTILINE)
    if not listed:
        raise CannotLook("neither sysfs nor /proc/cpuinfo lists the CPUs")
    return len(listed)
