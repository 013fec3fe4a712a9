"""Whether a node's jobs use RoCE at all, and with what MTU."""

from __future__ import annotations

from ...finding import Check, Finding, Judge, Remedy
from ...node import Node
from ...policy import Policy
from ...system import rdma
from . import gids, interfaces, selection

MTU = Check(
    "network.roce_mtu",
    "The RoCE ports' MTU allows large RDMA packets",
    "RDMA takes the largest power of two up to 4096 that fits in the interface's MTU, so the default of 1500 gives "
    "1024 and costs bandwidth. NCCL uses the lesser MTU of two ports, so one small port slows all of its peers.",
    in_job=True,
)
NOT_IN_USE = "nothing shows that jobs use RoCE here"
_RDMA_MTUS = (4096, 2048, 1024, 512, 256)
#: What the kernel allows for the headers of a RoCE packet.
_HEADERS = 96
_SMALL = 1024


def _is_second_network(node: Node, ports: list[rdma.Port]) -> bool:
    """Whether a fast port has an address of its own, beside the interface by which the node is reached."""
    fast = {gids.interface(node, port) for port in ports if port.gbps >= rdma.FABRIC_GBPS}
    addressed = {each.name for each in interfaces.addresses(node) if not interfaces.dead_end(node, each)}
    return bool(fast & addressed) and len(addressed) > 1


def in_use(node: Node, policy: Policy) -> list[rdma.Port]:
    """Most Ethernet cards offer RoCE, and on a server's only uplink nobody has set it up or wants to."""
    ports = selection.roce(node)
    if not ports or policy.rdma_required is False:
        return []
    meant = rdma.demand(node, policy).certain or gids.fixed_slot(node) is not None or _is_second_network(node, ports)
    return ports if meant else []


def _rdma_mtu(link_mtu: int) -> int:
    return next((size for size in _RDMA_MTUS if size + _HEADERS <= link_mtu), 0)


def mtu(node: Node, policy: Policy) -> Finding:
    ports = in_use(node, policy)
    if not ports:
        return MTU.skipped(NOT_IN_USE)
    names = filter(None, (gids.interface(node, port) for port in ports))
    values = {name: node.value(f"{interfaces.SYSFS}/{name}/mtu") for name in names}
    links = {name: int(value) for name, value in values.items() if value}
    if not links:
        return MTU.skipped("the RoCE ports have no network interface here")
    sizes = {name: _rdma_mtu(link) for name, link in links.items()}
    evidence = [f"{name} has MTU {link}, which gives RDMA {sizes[name]}" for name, link in links.items()]
    least, most = min(sizes.values()), max(sizes.values())
    small = [name for name, size in sizes.items() if size <= _SMALL or size < most]
    if not small:
        return MTU.ok(f"RoCE packets carry {least} bytes", evidence)
    # Only advice: an MTU above the switch's makes large transfers hang, and the switch cannot be seen from here.
    advice = f"Raise the MTU of {', '.join(small)} to 4200 or more in the network's configuration, after the switch's"
    what = (
        f"the MTU of {', '.join(small)} limits RoCE packets to {least} bytes of {_RDMA_MTUS[0]}, which costs bandwidth"
    )
    return MTU.warn(what, evidence, Remedy(advice))


CHECKS: dict[Check, Judge] = {MTU: mtu}
