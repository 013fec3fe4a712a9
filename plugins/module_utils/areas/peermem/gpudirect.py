"""The two ways for an adapter to reach GPU memory: DMA-BUF and a peer-memory module."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Sequence
from typing import NamedTuple

from ...formats import regex
from ...node import Node, NotRecorded, recorded
from ...system import host, kmod, nccl_env, nvidia, rdma, verbs

MODULE = "nvidia_peermem"
#: Mellanox's, which the driver's own has replaced.
LEGACY_MODULE = "nv_peer_mem"
_FIRST_DRIVER_WITH_MODULE = 470
#: Where NCCL looks. The first two are the older nv_peer_mem's too.
_PEER_MEMORY = (
    "/sys/kernel/mm/memory_peers/nv_mem/version",
    "/sys/kernel/mm/memory_peers/nv_mem_nc/version",
    f"/sys/module/{MODULE}/version",
)
_DMABUF_KERNEL = (5, 12)
_WITHOUT_DMABUF = ("mlx4", "qedr", "cxgb4", "hfi1verbs")
#: A PCI device id.
_FIRST_TURING = 0x1E00
#: In modprobe.d, a line that only bans the module or gives it options does not load it.
_LOADS_IT = regex.lazy(
    r"^(?![ \t]*(?:blacklist|options|alias|remove|(?:install|softdep)[ \t]+(?:nvidia[-_]peermem|nv_peer_mem))\b)"
    r"[^#\n]*(?:nvidia[-_]peermem|nv_peer_mem)",
    re.MULTILINE,
)


class Obstacle(NamedTuple):
    what: str
    #: What would remove it on this node; None if only other hardware would.
    cure: str | None


def consumer_gpus_only(node: Node) -> bool:
    """GeForce cards have no GPUDirect RDMA by either way."""
    cards = [node.value(path) for path in node.glob("/proc/driver/nvidia/gpus/*/information")]
    return bool(cards) and all(re.search(r"^Model:.*\b(GeForce|TITAN)\b", card, re.MULTILINE) for card in cards)


def peer_memory(node: Node) -> str | None:
    """The file by which NCCL knows that a peer-memory module is loaded."""
    return next(filter(node.exists, _PEER_MEMORY), None)


def loaded_module(node: Node) -> str:
    """Which of the two it is, where `peer_memory` has found one."""
    return LEGACY_MODULE if LEGACY_MODULE in host.loaded_modules(node) else MODULE


def _closed_driver(node: Node) -> Obstacle:
    what = "the NVIDIA kernel modules are the proprietary ones, not the open ones"
    if any(gpu.device < _FIRST_TURING for gpu in nvidia.host_gpus(node) if gpu.driver == "nvidia"):
        return Obstacle(f"{what}, which do not drive GPUs older than Turing", None)
    if nvidia.from_operator(node):
        return Obstacle(what, "have the GPU Operator use the open kernel modules")
    return Obstacle(what, "install NVIDIA's open kernel modules")


def dmabuf_obstacles(node: Node, adapters: Sequence[rdma.Adapter]) -> list[Obstacle]:
    """Why DMA-BUF cannot serve. A libibverbs that is missing is not held against it: that is a finding of its own."""
    found = []
    if not nvidia.is_open_module(node):
        found.append(_closed_driver(node))
    if tuple(map(int, re.findall("[0-9]+", node.kernel)[:2])) < _DMABUF_KERNEL:
        found.append(Obstacle("the kernel is older than 5.12", "boot Linux 5.12 or later"))
    providers = {each.provider for each in adapters}
    found += [Obstacle(f"{name} lacks it", None) for name in _WITHOUT_DMABUF if name in providers]
    disabled = nccl_env.setting(node, "NCCL_DMABUF_ENABLE")
    if disabled and disabled.number == 0:
        found.append(Obstacle(f"it is turned off by {disabled}", f"remove {disabled.name}={disabled.value}"))
    if verbs.library(node).path and not verbs.library(node).dmabuf:
        found.append(Obstacle("libibverbs is older than rdma-core 34", "install rdma-core 34 or later"))
    return found


def _how_to_build(node: Node) -> str:
    is_in_the_driver = int((nvidia.driver_version(node) or "0").partition(".")[0]) >= _FIRST_DRIVER_WITH_MODULE
    build = "rebuild the NVIDIA driver" if is_in_the_driver else "install NVIDIA driver 470 or later"
    if rdma.vendor_stack(node) in (rdma.OFED, rdma.OPERATOR):
        return f"{build} now that MLNX_OFED or DOCA is there, and load {MODULE}"
    return f"install DOCA-OFED, then {build} and load {MODULE}"


def module_obstacle(node: Node, name: str) -> Obstacle | None:
    """Why this peer-memory module cannot be loaded, or None."""
    loading = kmod.loading(node, name)
    if kmod.ban(node, name):
        return Obstacle(str(loading.obstacle), f"remove the line that switches {name} off, and load it")
    if loading.obstacle:
        return Obstacle(loading.obstacle, _how_to_build(node))
    # Built where the RDMA stack has no peer-memory interface, it is an empty shell that calls no RDMA module.
    if name == MODULE and loading.modules and not {"ib_core", "ib_uverbs"} & set(loading.modules):
        what = f"{MODULE} was built without MLNX_OFED or DOCA, and would refuse to load with 'Invalid argument'"
        return Obstacle(what, _how_to_build(node))
    return None


def legacy_module_is_ready(node: Node) -> bool:
    """A ban on the driver's own module is no call for the older one."""
    with contextlib.suppress(NotRecorded):
        return not kmod.ban(node, MODULE) and LEGACY_MODULE in kmod.loading(node, LEGACY_MODULE).modules
    return False


@recorded("peermem_loaded_by")
def loader_at_boot(node: Node) -> str | None:
    """What will load a peer-memory module after a reboot, as far as files show."""
    for name in (MODULE, LEGACY_MODULE):
        listed = kmod.at_boot(node, name)
        if listed:
            return listed
    places = ["/etc/systemd/system/*.wants/*.service", "/etc/init.d/nv*", "/etc/rc.local", "/etc/modprobe.d/*.conf"]
    places += [f"{top}/udev/rules.d/*nvidia*.rules" for top in ("/etc", "/usr/lib", "/lib")]
    return next(
        (path for place in places for path in node.glob(place) if _LOADS_IT.search(node.read(path) or "")), None
    )
