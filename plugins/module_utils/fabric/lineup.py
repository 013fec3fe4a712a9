"""Which ports take part, and on which rail. Pure: it depends only on what the nodes have told about themselves."""

from __future__ import annotations

import operator
from collections import Counter
from collections.abc import Mapping, Sequence

from .member import RDMA, TCP, Link, Member
from .model import Port

#: The slot is surer: a missing adapter shifts the others' names.
_SAME_SLOT, _SAME_NAME = operator.attrgetter("layer", "slot"), operator.attrgetter("layer", "name")


def choose_transport(asked: str, members: Mapping[str, Member]) -> str:
    if asked != "auto":
        return asked
    with_rdma = sum(member.prefers == RDMA for member in members.values())
    return RDMA if with_rdma and 2 * with_rdma >= len(members) else TCP


def _layout(links: Sequence[Link]) -> tuple[tuple[str, str, str], ...]:
    return tuple((link.name, link.slot, link.layer) for link in links)


def _match(links: Sequence[Link], usual: Sequence[Link]) -> dict[str, str]:
    """The rail of each link, by name. Rails are called after the usual node's ports."""
    rails: dict[str, str] = {}

    def free() -> list[Link]:
        return [each for each in usual if each.name not in rails.values()]

    slots, usual_slots = ({each.slot for each in found} for found in (links, usual))
    # In another chassis, the same PCI address is a coincidence.
    is_like_chassis = slots <= usual_slots or usual_slots <= slots
    for likeness in (_SAME_SLOT, _SAME_NAME) if is_like_chassis else (_SAME_NAME,):
        for link in links:
            twin = next((each for each in free() if likeness(each) == likeness(link) and all(likeness(link))), None)
            if twin and link.name not in rails and not (twin.down and not link.down and link.name != twin.name):
                rails[link.name] = twin.name
    for link in sorted(links, key=lambda each: bool(each.down)):
        in_order = next((each for each in free() if each.layer == link.layer and not each.down), None)
        is_taken = any(each.name == link.name for each in usual)
        rails.setdefault(link.name, in_order.name if in_order else f"{link.name}'" if is_taken else link.name)
    return rails


def _one_interface_each(links: Mapping[str, list[Link]]) -> dict[str, list[Link]]:
    """NCCL passes over an interface without a link. If most nodes use that one, it is the one to report."""
    used = Counter(link.name for own in links.values() for link in own if not link.down)
    return {node: sorted(own, key=lambda link: -used[link.name])[:1] for node, own in links.items()}


def _rails(links: Mapping[str, list[Link]]) -> dict[str, dict[str, str]]:
    if len(links) == 1:
        # RoCE ports in one subnet are known to share a switch, so those of a single node can stand in for partners.
        return {node: {link.name: link.segment or link.name for link in own} for node, own in links.items()}
    layouts = Counter(map(_layout, links.values()))
    usual = max(links.values(), key=lambda own: (layouts[_layout(own)], sum(not it.down for it in own)), default=[])
    return {node: _match(own, usual) for node, own in links.items()}


def _port(node: str, link: Link, rail: str) -> Port:
    return Port(node, link.name, rail, link.model, link.gbps, link.software, link.switch, link.link_gbps)


class Lineup:
    def __init__(self, members: Mapping[str, Member], asked: str) -> None:
        self.transport = choose_transport(asked, members)
        #: Why a node cannot take part.
        self.obstacles = {
            name: it.obstacle(self.transport) for name, it in members.items() if it.obstacle(self.transport)
        }
        self.members = {name: member for name, member in members.items() if name not in self.obstacles}
        links = {
            name: [it for it in each.links if it.transport == self.transport] for name, each in self.members.items()
        }
        links = _one_interface_each(links) if self.transport == TCP else links
        rails = _rails(links)
        #: The few that lack what all others would use. NCCL would fail with them.
        self.odd_ones_out = [
            name
            for name in self.obstacles
            if len(self.obstacles) < len(self.members)
            and all(it.transport != self.transport for it in members[name].links)
        ]
        #: Every port, with a link or without.
        self.links = {_port(node, link, rails[node][link.name]): link for node, own in links.items() for link in own}
        self.ports = [port for port, link in self.links.items() if not link.down]

    def missing_links(self) -> dict[Port, bool]:
        """The ports that should have a link, each with whether that is certain. The others are taken for spares."""
        up = Counter(port.rail for port in self.ports)
        down = Counter(port.rail for port, link in self.links.items() if link.down)
        connected = {port.node for port in self.ports}
        missing = {}
        for port, link in self.links.items():
            is_certain = link.is_missed or up[port.rail] > down[port.rail] or port.node not in connected
            if link.down and (is_certain or up[port.rail] == down[port.rail]):
                missing[port] = is_certain
        return missing
