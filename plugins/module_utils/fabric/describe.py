"""What this node has to test: the RDMA ports and the interface that NCCL would take."""

from __future__ import annotations

import os
from collections.abc import Iterator

from ..areas.network import gids, interfaces, nccl_filter, read_arp, selection
from ..areas.rdma import fabric
from ..areas.rdma.perftest import PACKAGES, PERFTEST, WRITE_BW
from ..node import Node
from ..policy import Policy
from ..system import nccl_env, pcie, rdma
from . import far_end
from .member import RDMA, TCP, Link, Member

#: One TCP stream may stop at about this rate, however fast the link is.
TCP_CEILING_GBPS = 10.0
#: What is asked of an interface whose rate is not known.
_TCP_FLOOR_GBPS = 0.3
#: What is left of a PCIe link after its packet headers.
_PCIE_PAYLOAD = 0.85
#: Up to QDR, InfiniBand's rate includes an 8b/10b line code.
_QDR_GBPS, _QDR_PAYLOAD = 40, 0.8


def name_of(port: rdma.Port) -> str:
    """As NCCL_IB_HCA spells it."""
    return port.adapter if port.number == 1 else f"{port.adapter}:{port.number}"


def _can_be_driven(node: Node, port: rdma.Port) -> bool:
    """EFA and iWARP need other transports than the one that perftest is given."""
    return port.layer == selection.INFINIBAND or (port.layer == selection.ETHERNET and gids.has_table(node, port))


def _rdma_ports(node: Node, policy: Policy, cards: list[fabric.Card]) -> list[rdma.Port]:
    """Those for jobs, with a link or without."""
    present = [port for each in rdma.adapters(node) for port in each.ports if _can_be_driven(node, port)]
    if policy.nodemend_fabric_adapters:
        wanted = nccl_filter.parse(policy.nodemend_fabric_adapters, nccl_filter.MAX_ADAPTERS)
        return [port for port in present if wanted.admits(port.adapter, port.number)]
    on_cards = {port for card in cards for port in card.ports}
    meant = [port for port in present if port in on_cards] or selection.admitted(node, present)
    has_infiniband = any(port.layer == selection.INFINIBAND and port.cabled for port in meant)
    is_beside_the_fabric = {port for port in meant if has_infiniband and port.layer == selection.ETHERNET}
    return [port for port in meant if port not in is_beside_the_fabric or selection.is_named(node, port)]


def _usable_gbps(node: Node, adapter: rdma.Adapter, port: rdma.Port) -> float:
    """Soft-RoCE makes its rate up. A card in a slower slot is for `rdma.pcie` to judge."""
    if adapter.software:
        return 0
    has_line_code = port.layer == selection.INFINIBAND and port.gbps <= _QDR_GBPS
    slots = [lower.gbps * _PCIE_PAYLOAD for lower, _ in pcie.links(node, adapter.pci)] if adapter.pci else []
    return min([port.gbps * (_QDR_PAYLOAD if has_line_code else 1), *filter(None, slots)])


def _segment(node: Node, port: rdma.Port) -> str:
    interface = gids.interface(node, port) if port.layer == selection.ETHERNET else None
    return next((f"subnet of {min(each)}" for each in read_arp.shared_subnets(node) if interface in each), "")


def _rdma_links(node: Node, policy: Policy) -> Iterator[Link]:
    cards = fabric.cards(node, policy)
    missed = set(fabric.down_beside_their_like(node, cards))
    for port in _rdma_ports(node, policy, cards):
        adapter = next(each for each in rdma.adapters(node) if port in each.ports)
        link = Link(name_of(port), RDMA, port.layer, software=adapter.software, segment=_segment(node, port))
        if adapter.pci:
            link.slot, link.model = f"{adapter.pci.address}:{port.number}", f"{adapter.pci.device:04x} {adapter.board}"
        link.link_gbps = 0 if adapter.software else port.gbps
        link.gbps = policy.nodemend_fabric_gbps or _usable_gbps(node, adapter, port)
        link.down, link.is_missed = "" if port.active else f"{port.state}, {port.physical}", port in missed
        if port.layer == selection.INFINIBAND:
            link.switch, link.far_end = far_end.of(node, port)
        yield link


def _cards_below(node: Node, name: str) -> list[str]:
    """The directories of the real interfaces that carry this one. A veth has none, and makes its speed up."""
    path = f"{interfaces.SYSFS}/{name}"
    if node.exists(f"{path}/device"):
        return [path]
    return [card for each in interfaces.lower(node, name) for card in _cards_below(node, each)]


def _tcp_link(node: Node, policy: Policy, interface: interfaces.Interface) -> Link:
    link = Link(interface.name, TCP, software=True, address=interface.address)
    speeds = {
        card: rdma.attribute(node, f"{card}/speed") for card in _cards_below(node, interface.name.partition(":")[0])
    }
    # One stream takes one member of a bond.
    card = min((each for each in speeds if speeds[each].isdigit()), key=lambda each: int(speeds[each]), default=None)
    if card:
        driver = os.path.basename(node.readlink(f"{card}/device/driver") or "")
        link.link_gbps, link.model = (
            int(speeds[card]) / 1000,
            f"{driver} {rdma.attribute(node, f'{card}/device/device')}",
        )
    link.gbps = policy.nodemend_fabric_gbps or min(link.link_gbps, TCP_CEILING_GBPS) or _TCP_FLOOR_GBPS
    link.down = "" if interface.running else "down"
    return link


def _addresses(node: Node, for_nccl: list[interfaces.Interface]) -> list[str]:
    """The management network comes first, so that a node whose fabric is dead can still be told what to do."""
    by_default = [route.interface for route in read_arp.routes(node) if route.mask.is_unspecified]
    usable = [each for each in interfaces.addresses(node) if not interfaces.dead_end(node, each)]
    usable.sort(key=lambda each: (each.name not in by_default, each.name.startswith("ib")))
    return list(dict.fromkeys(each.address for each in [*usable[:1], *for_nccl[:1]] if each in usable))


def _why_no_rdma(node: Node, links: list[Link]) -> str:
    if not links:
        return "it has no InfiniBand or RoCE port to test; `--transport tcp` needs none"
    if node.which(WRITE_BW):
        return ""
    return (
        f"{WRITE_BW} is missing: install the package {PACKAGES[WRITE_BW]}, as "
        f"`nodemend repair --only {PERFTEST.id} -e rdma_install_perftest=true` does, or use `--transport tcp`"
    )


def describe(node: Node, policy: Policy) -> Member:
    member, transport = Member(node.hostname), policy.nodemend_fabric_transport
    member.links = [] if transport == TCP else list(_rdma_links(node, policy))
    member.no_rdma = _why_no_rdma(node, member.links)
    is_meant = bool(policy.nodemend_fabric_adapters) or rdma.demand(node, policy).certain
    member.prefers = RDMA if member.links and is_meant and not nccl_env.verbs_turned_off(node) else TCP

    for_nccl = interfaces.for_nccl(node, policy.nodemend_fabric_interface)
    member.addresses = _addresses(node, for_nccl)
    dead_end = interfaces.dead_end(node, for_nccl[0]) if for_nccl else None
    if_it_had_a_link = interfaces.for_nccl(node, policy.nodemend_fabric_interface, before_2_28=True)[:1]
    lost = [each for each in if_it_had_a_link if not each.running]
    usable = [] if dead_end else for_nccl[:1]
    member.links += [_tcp_link(node, policy, each) for each in (*usable, *lost)]
    if dead_end:
        member.no_tcp = f"NCCL would choose {for_nccl[0].name}, which {dead_end}; set NCCL_SOCKET_IFNAME"
    elif not (usable or lost):
        member.no_tcp = "NCCL_SOCKET_IFNAME, or nodemend_fabric_interface, matches no interface"
    if not member.addresses:
        member.no_rdma = "it has no IP address at which other nodes could reach it"
    return member
