"""Where this node's NVSwitches are, and so who must manage them."""

from __future__ import annotations

from ...node import Node, remembered
from ...system import hardware, nvidia, systemd
from ..iommu import virtualization
from . import read as fabric_manager

NO_SWITCH = "this node has no NVSwitch of its own"
NO_DOMAIN = "this node's NVLinks lead to no other node"
#: PCI device ids. B200 and B300 come only on boards with NVSwitches; GB200 and GB300 have theirs elsewhere in the rack.
_HGX_BLACKWELL = (0x2901, 0x3182)
_GRACE_BLACKWELL = (0x2941, 0x31C2)


def fabric_gpus(node: Node) -> list[nvidia.Gpu]:
    """From Hopper on, a GPU that is wired to NVSwitches reports a fabric state."""
    return [gpu for gpu in nvidia.answering_gpus(node) if gpu.fabric_state]


def has_joined(gpu: nvidia.Gpu) -> bool:
    return gpu.fabric_state == "Completed" and gpu.fabric_status in ("Success", "")


def _has_gpu(node: Node, models: tuple[int, ...]) -> bool:
    return any(gpu.device in models for gpu in nvidia.host_gpus(node))


def _waits_on_bare_metal(node: Node) -> bool:
    """On x86 a fabric ends at the board, so nobody else can bring it up, unless this is a guest."""
    is_waiting = node.arch == "x86_64" and not all(map(has_joined, fabric_gpus(node)))
    return is_waiting and not virtualization.guest(node)


def _has_unmarked_bridge(node: Node) -> bool:
    """An HGX Blackwell board whose bridge was not recognised, for want of its product data.

    The GPUs alone do not settle it: a guest may have them while its host keeps the switches.
    """
    if node.arch != "x86_64" or not _has_gpu(node, _HGX_BLACKWELL) or not fabric_gpus(node):
        return False
    is_meant_to_run = systemd.service(node, fabric_manager.UNIT).enabled and not virtualization.guest(node)
    return is_meant_to_run or fabric_manager.running(node) or _waits_on_bare_metal(node)


@remembered
def is_bridged(node: Node) -> bool:
    """Whether this system manages NVSwitches that are hidden behind a ConnectX bridge, as on B200 and B300."""
    if nvidia.switches(node):
        return False
    bridges = hardware.nvswitch_bridges(node)
    if bridges:
        # A bridge that is kept for a service VM leaves the switches to that VM.
        return any("vfio" not in (bridge.driver or "") for bridge in bridges)
    return _has_unmarked_bridge(node)


def needs_manager(node: Node) -> bool:
    """The hardware decides. Shared images carry the unit also where it must fail."""
    if nvidia.switches(node) or is_bridged(node):
        return True
    # A board that is newer than this code may hide its switches in another way.
    has_unit = systemd.service(node, fabric_manager.UNIT).installed
    return has_unit and not hardware.nvswitch_bridges(node) and _waits_on_bare_metal(node)


def describe(node: Node) -> str:
    on_the_bus = ", ".join(each.address for each in nvidia.switches(node))
    bridge = ", ".join(each.address for each in hardware.nvswitch_bridges(node))
    return f"NVSwitches: {on_the_bus or (f'behind the bridge {bridge}' if bridge else 'hidden from the bus')}"


def in_domain(node: Node) -> bool:
    """Whether the NVLink fabric spans nodes. NCCL goes by the cluster UUID, which a GPU lacks until it has joined."""
    if needs_manager(node) or not fabric_gpus(node):
        return False
    return _has_gpu(node, _GRACE_BLACKWELL) or any(gpu.fabric_cluster.strip("0-") for gpu in fabric_gpus(node))
