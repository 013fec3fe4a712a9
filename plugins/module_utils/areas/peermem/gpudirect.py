"""The two ways for an adapter to reach GPU memory: DMA-BUF and a peer-memory module."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ...node import Node, recorded
from ...system import kmod, nccl_env, nvidia, rdma, verbs

MODULE = "nvidia_peermem"
#: Where NCCL looks. The first two are the older nv_peer_mem's too.
_PEER_MEMORY = (
    "/sys/kernel/mm/memory_peers/nv_mem/version",
    "/sys/kernel/mm/memory_peers/nv_mem_nc/version",
    f"/sys/module/{MODULE}/version",
)
_DMABUF_KERNEL = (5, 12)
_WITHOUT_DMABUF = ("mlx4", "qedr", "cxgb4", "hfi1verbs")


def consumer_gpus_only(node: Node) -> bool:
    """GeForce cards have no GPUDirect RDMA by either way."""
    cards = [node.value(path) for path in node.glob("/proc/driver/nvidia/gpus/*/information")]
    return bool(cards) and all(re.search(r"^Model:.*\b(GeForce|TITAN)\b", card, re.MULTILINE) for card in cards)


def peer_memory(node: Node) -> str | None:
    """The file by which NCCL knows that a peer-memory module is loaded."""
    return next(filter(node.exists, _PEER_MEMORY), None)


def dmabuf_obstacles(node: Node, adapters: Sequence[rdma.Adapter]) -> list[str]:
    """Why DMA-BUF cannot serve. A libibverbs that is missing is not held against it: that is a finding of its own."""
    found = []
    if not nvidia.is_open_module(node):
        found.append("the NVIDIA kernel modules are the proprietary ones, not the open ones")
    if tuple(map(int, re.findall("[0-9]+", node.kernel)[:2])) < _DMABUF_KERNEL:
        found.append("the kernel is older than 5.12")
    found += [f"{name} lacks it" for name in _WITHOUT_DMABUF if any(each.provider == name for each in adapters)]
    disabled = nccl_env.setting(node, "NCCL_DMABUF_ENABLE")
    if disabled and disabled.number == 0:
        found.append(f"it is turned off by {disabled}")
    if not found and verbs.library(node).path and not verbs.library(node).dmabuf:
        found.append("libibverbs is older than rdma-core 34")
    return found


def module_obstacle(node: Node) -> str | None:
    """Why nvidia-peermem cannot be loaded, or None."""
    loading = kmod.loading(node, MODULE)
    if loading.obstacle:
        return loading.obstacle
    # Built where the RDMA stack has no peer-memory interface, it is an empty shell that calls no RDMA module.
    if loading.modules and not {"ib_core", "ib_uverbs"} & set(loading.modules):
        return f"{MODULE} was built without MLNX_OFED or DOCA, and would refuse to load with 'Invalid argument'"
    return None


@recorded("peermem_loaded_by")
def loader_at_boot(node: Node) -> str | None:
    """What will load a peer-memory module after a reboot, as far as files show."""
    for name in (MODULE, "nv_peer_mem"):
        listed = kmod.at_boot(node, name)
        if listed:
            return listed
    places = ["/etc/systemd/system/*.wants/*.service", "/etc/init.d/nv*", "/etc/rc.local", "/etc/modprobe.d/*.conf"]
    places += [f"{top}/udev/rules.d/*nvidia*.rules" for top in ("/etc", "/usr/lib", "/lib")]
    mention = re.compile(r"^[^#\n]*(?:nvidia[-_]peermem|nv_peer_mem)", re.MULTILINE)
    return next((path for place in places for path in node.glob(place) if mention.search(node.read(path) or "")), None)
