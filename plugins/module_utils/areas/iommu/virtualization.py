"""Whether this is a guest or bare metal."""

from __future__ import annotations

from ...formats import regex
from ...node import Node, decode, remembered

_DMI = "/sys/class/dmi/id"
#: Names that only virtual firmware gives itself. A cloud's own name proves nothing, since clouds rent bare metal too.
_FIRMWARE = regex.lazy(r"QEMU|KVM|VMware|VirtualBox|Virtual Machine|HVM domU|OpenStack|Cloud Hypervisor|KubeVirt")


@remembered
def first_cpu(node: Node) -> dict[str, str]:
    """The first block of /proc/cpuinfo. The kernel takes long over the whole file on a large machine."""
    stream = node.stream("/proc/cpuinfo")
    if stream is None:
        return {}
    with stream:
        block = decode(stream.read(8192)).partition("\n\n")[0]
    return {key.strip(): value.strip() for key, _, value in (line.partition(":") for line in block.split("\n"))}


def guest(node: Node) -> str | None:
    """What shows that the kernel runs in a virtual machine, or None on bare metal. A container is what its host is."""
    if "hypervisor" in first_cpu(node).get("flags", "").split():
        return "the CPU has the hypervisor flag"
    # Arm has no such flag, and GPU guests often hide it.
    firmware = f"{node.value(f'{_DMI}/sys_vendor')} {node.value(f'{_DMI}/product_name')}".strip()
    if _FIRMWARE.search(firmware):
        return f"the firmware is {firmware}"
    if firmware.startswith("Amazon EC2 ") and ".metal" not in firmware:
        return f"the machine is {firmware}"
    return "it runs under Xen" if node.value("/sys/hypervisor/type") == "xen" else None
