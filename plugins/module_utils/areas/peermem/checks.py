"""The peermem area's checks of the host."""

from __future__ import annotations

from collections.abc import Sequence

from ...finding import Check, Finding, Judge, Remedy
from ...node import Node
from ...policy import Policy
from ...system import driver_files, kmod, nccl_env, nvidia, rdma
from . import gpudirect

GPUDIRECT = Check(
    "peermem.gpudirect",
    "DMA-BUF or nvidia-peermem serves GPUDirect RDMA",
    "DMA-BUF needs NVIDIA's open kernel modules, Linux 5.12 and rdma-core 34; with it no module is needed. Otherwise "
    "nvidia-peermem must be loaded. It is a fault if that module is ready and not loaded, and a warning if the node "
    "was never set up for either.",
    breaks_most_jobs=True,
)
BOOT = Check(
    "peermem.boot",
    "nvidia-peermem is loaded at boot where it is needed",
    "The driver does not load it. One that was loaded by hand is gone after the next reboot, and jobs just get slower. "
    "Looks in modules-load.d, enabled units, rc.local, modprobe.d and NVIDIA's udev rules.",
)
_TOPIC = "peermem"
_BOOT_FILE = kmod.boot_file(_TOPIC)


def _loading(text: str, module: str) -> Remedy:
    return Remedy(text, "peermem", paths=[_BOOT_FILE], params={"names": [module], "topic": _TOPIC})


def _either_way(for_dmabuf: Sequence[gpudirect.Obstacle], for_module: str | None) -> Remedy:
    """Only what this node lacks, and no way that its hardware rules out."""
    cures = [each.cure for each in for_dmabuf if each.cure]
    ways = [f"For DMA-BUF, {' and '.join(cures)}"] if len(cures) == len(for_dmabuf) else []
    return Remedy(". ".join([*ways, f"For a peer-memory module{' instead' if ways else ''}, {for_module}"]))


def _adapters(node: Node, policy: Policy) -> list[rdma.Adapter]:
    demand = rdma.demand(node, policy)
    return [each for each in demand.adapters if demand.certain and not each.software]


def skip(node: Node, policy: Policy) -> str | None:
    if nvidia.driver_version(node) is None:
        return "no NVIDIA driver is loaded"
    if not (node.has_booted or driver_files.module(node, node.kernel)):
        return "the kernel of the next boot has no NVIDIA driver"
    adapters = _adapters(node, policy)
    if not adapters:
        return "no RDMA adapter that jobs are meant to use"
    if all(each.provider == "efa" for each in adapters):
        return "EFA reaches GPU memory through its own driver"
    if gpudirect.consumer_gpus_only(node):
        return "GeForce cards have no GPUDirect RDMA"
    level = nccl_env.setting(node, "NCCL_NET_GDR_LEVEL")
    off = nccl_env.verbs_turned_off(node) or (level if level and level.value in ("0", "LOC") else None)
    return f"GPUDirect RDMA is turned off by {off}" if off else None


def served(node: Node, policy: Policy) -> Finding:
    loaded = gpudirect.peer_memory(node) if node.has_booted else gpudirect.loader_at_boot(node)
    if loaded:
        return GPUDIRECT.ok(f"{gpudirect.loaded_module(node)} serves GPUDirect RDMA", [loaded])
    obstacles = gpudirect.dmabuf_obstacles(node, _adapters(node, policy))
    if not obstacles:
        return GPUDIRECT.ok("DMA-BUF serves GPUDirect RDMA, so nvidia-peermem is not needed")
    what = "neither DMA-BUF nor nvidia-peermem serves GPUDirect RDMA, so traffic between nodes goes through host memory"
    evidence = [f"no DMA-BUF: {each.what}" for each in obstacles]
    if nvidia.from_operator(node):
        on_host = " and driver.rdma.useHostMofed=true" if rdma.vendor_stack(node) == rdma.OFED else ""
        cure = f"set the GPU Operator's driver.rdma.enabled=true{on_host}"
        return GPUDIRECT.warn(what, evidence, _either_way(obstacles, cure))
    obstacle = gpudirect.module_obstacle(node, gpudirect.MODULE)
    if obstacle and not gpudirect.legacy_module_is_ready(node):
        evidence.append(f"no nvidia-peermem: {obstacle.what}")
        return GPUDIRECT.warn(what, evidence, _either_way(obstacles, obstacle.cure))
    module = gpudirect.LEGACY_MODULE if obstacle else gpudirect.MODULE
    when = "" if node.has_booted else " at boot"
    remedy = _loading(f"Load {module}, and list it in {_BOOT_FILE}", module)
    return GPUDIRECT.fault(what, [*evidence, f"{module} is installed but not loaded{when}"], remedy)


def boot(node: Node, policy: Policy) -> Finding:
    if not gpudirect.peer_memory(node):
        return BOOT.skipped("no peer-memory module is loaded")
    if nvidia.from_operator(node):
        return BOOT.skipped("the GPU Operator loads the module")
    if not gpudirect.dmabuf_obstacles(node, _adapters(node, policy)):
        return BOOT.skipped("DMA-BUF would serve without the module")
    loader = gpudirect.loader_at_boot(node)
    if loader:
        return BOOT.ok("the peer-memory module is loaded at boot", [loader])
    module = gpudirect.loaded_module(node)
    what = f"nothing was found that loads {module} at boot, so a reboot may end GPUDirect RDMA"
    obstacle = gpudirect.module_obstacle(node, module)
    if obstacle:
        return BOOT.warn(
            what, [obstacle.what], Remedy(f"Once modprobe can load {module}, list it in /etc/modules-load.d")
        )
    return BOOT.warn(what, remedy=_loading(f"List {module} in {_BOOT_FILE}", module))


CHECKS: dict[Check, Judge] = {GPUDIRECT: served, BOOT: boot}
