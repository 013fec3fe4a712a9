"""The peermem area's checks of the host."""

from __future__ import annotations

from ...finding import Check, Finding, Judge, Remedy
from ...node import Node
from ...policy import Policy
from ...system import kmod, nccl_env, nvidia, rdma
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


def _loading(text: str) -> Remedy:
    return Remedy(text, "peermem", paths=[_BOOT_FILE], params={"names": [gpudirect.MODULE], "topic": _TOPIC})


def _adapters(node: Node, policy: Policy) -> list[rdma.Adapter]:
    demand = rdma.demand(node, policy)
    return [each for each in demand.adapters if demand.certain and not each.software]


def skip(node: Node, policy: Policy) -> str | None:
    if nvidia.driver_version(node) is None:
        return "no NVIDIA driver is loaded"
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
    loaded = gpudirect.peer_memory(node)
    if loaded:
        return GPUDIRECT.ok("a peer-memory module serves GPUDirect RDMA", [loaded])
    obstacles = gpudirect.dmabuf_obstacles(node, _adapters(node, policy))
    if not obstacles:
        return GPUDIRECT.ok("DMA-BUF serves GPUDirect RDMA, so nvidia-peermem is not needed")
    what = "neither DMA-BUF nor nvidia-peermem serves GPUDirect RDMA, so traffic between nodes goes through host memory"
    evidence = [f"no DMA-BUF: {each}" for each in obstacles]
    if nvidia.from_operator(node):
        advice = "Have the GPU Operator use the open kernel modules, or set driver.rdma.enabled=true"
        return GPUDIRECT.warn(what, evidence, Remedy(advice))
    obstacle = gpudirect.module_obstacle(node)
    if obstacle:
        advice = (
            "Use NVIDIA's open kernel modules with Linux 5.12 and rdma-core 34 or later; "
            "or install DOCA-OFED, then rebuild the NVIDIA driver and load nvidia-peermem"
        )
        return GPUDIRECT.warn(what, [*evidence, f"no nvidia-peermem: {obstacle}"], Remedy(advice))
    remedy = _loading(f"Load {gpudirect.MODULE}, and list it in {_BOOT_FILE}")
    return GPUDIRECT.fault(what, [*evidence, f"{gpudirect.MODULE} is installed but not loaded"], remedy)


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
    obstacle = gpudirect.module_obstacle(node)
    remedy = _loading(f"List {gpudirect.MODULE} in {_BOOT_FILE}")
    return BOOT.warn(
        "nothing was found that loads the peer-memory module at boot, so a reboot may end GPUDirect RDMA",
        [obstacle] if obstacle else [],
        Remedy("List the module in /etc/modules-load.d") if obstacle else remedy,
    )


CHECKS: dict[Check, Judge] = {GPUDIRECT: served, BOOT: boot}
