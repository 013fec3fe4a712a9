"""Whether NCCL would put a job's traffic on the server's ordinary Ethernet, beside its fabric."""

from __future__ import annotations

from ...finding import Check, Finding, Judge, Remedy
from ...formats.text import distinct
from ...node import Node
from ...policy import Policy
from ...system import hardware, nccl_env, rdma
from . import selection

SLOW_PORT = Check(
    "network.slow_port",
    "NCCL would use no slow Ethernet port beside the fabric",
    "NCCL takes every active port that NCCL_IB_HCA lets through, and tries them by their distance from the GPUs. A "
    "management port that is as near as the fabric slows the whole job, or fails it if the peer's end is InfiniBand.",
    in_job=True,
)
_VIRTUAL_TOPOLOGY = "/var/run/nvidia-topologyd/virtualTopology.xml"
_SAME_SWITCH, _SAME_CPU, _OTHER_CPU = range(3)


def _distance(node: Node, gpu: hardware.Device, port: rdma.Port) -> int:
    ends = [node.realpath(path) for path in (gpu.path, f"{hardware.INFINIBAND}/{port.adapter}/device")]
    # Below the host bridge, pci0000:00, each directory is named by a PCI address.
    bridges = [{name for name in end.split("/") if name.count(":") == 2} for end in ends]
    if bridges[0] & bridges[1]:
        return _SAME_SWITCH
    return _SAME_CPU if len({node.value(f"{end}/numa_node") for end in ends}) == 1 else _OTHER_CPU


def _is_tried(node: Node, slow: rdma.Port, fabric: list[rdma.Port]) -> bool:
    """Whether some GPU has no port of the fabric nearer than this one."""
    return not fabric or any(
        _distance(node, gpu, slow) <= min(_distance(node, gpu, port) for port in fabric) for gpu in hardware.gpus(node)
    )


def _is_ordinary(port: rdma.Port) -> bool:
    return port.layer == selection.ETHERNET and port.gbps < rdma.FABRIC_GBPS


def slow_port(node: Node, policy: Policy) -> Finding:
    active = selection.usable(rdma.ports(node))
    fabric = [port for port in active if not _is_ordinary(port)]
    selected = selection.selected(node, active)
    if not (fabric and selected and hardware.gpus(node)) or policy.rdma_required is False:
        return SLOW_PORT.skipped("NCCL would use no RDMA fabric here")
    fastest = max(port.gbps for port in fabric)
    slow = [port for port in selected if _is_ordinary(port) and port.gbps < fastest]
    if not slow:
        return SLOW_PORT.ok("NCCL would use no slow Ethernet port")
    if nccl_env.setting(node, "NCCL_TOPO_FILE") or node.exists(_VIRTUAL_TOPOLOGY):
        return SLOW_PORT.skipped("a topology file tells NCCL which ports are near the GPUs")
    rivals = [port for port in fabric if port in selected]
    tried = [port for port in slow if _is_tried(node, port, rivals)]
    if not tried:
        return SLOW_PORT.ok(f"every GPU has a port of the fabric nearer than {selection.names(slow)}")
    rates = distinct(f"{port.gbps:g}" for port in tried)
    evidence = [str(nccl_env.setting(node, "NCCL_IB_HCA") or "NCCL_IB_HCA is not set")]
    evidence += [f"{port}, {port.gbps:g} Gb/s" for port in active]
    return SLOW_PORT.warn(
        f"NCCL may send over {selection.names(tried)}, Ethernet at {rates} Gb/s, beside a fabric of {fastest:g} Gb/s",
        evidence,
        Remedy(f"Name only the fabric's adapters: {selection.only(selection.fabric(node, rivals or fabric), active)}"),
    )


CHECKS: dict[Check, Judge] = {SLOW_PORT: slow_port}
