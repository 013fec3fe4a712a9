"""The ports that carry jobs' traffic, sorted into like parts so that each can be judged by the others."""

from __future__ import annotations

import statistics
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ...node import Node
from ...policy import Policy
from ...system import hardware, rdma
from ..network import selection

#: Of two cards that differ, either may be the one that is as meant.
_ENOUGH_TO_COMPARE = 3
_FEWEST_RAILS, _USUAL_RAILS = 4, 8


class Kind(NamedTuple):
    """What like cards share. Storage and management cards differ from the rails in at least one of these, as a rule."""

    chip: tuple[int, int] | None
    driver: rdma.Driver | None
    board: str
    functions: int
    infiniband: bool
    bonded: bool


class Card(NamedTuple):
    kind: Kind
    adapters: list[rdma.Adapter]
    #: Without those that NCCL_IB_HCA leaves out.
    ports: list[rdma.Port]

    def __str__(self) -> str:
        return ",".join(map(str, self.adapters))

    @property
    def active(self) -> list[rdma.Port]:
        return [port for port in self.ports if port.active]

    @property
    def idle(self) -> list[rdma.Port]:
        return [port for port in self.ports if not port.active]

    def owner(self, port: rdma.Port) -> rdma.Adapter:
        return next(each for each in self.adapters if port in each.ports)


def _for_nccl(node: Node) -> list[rdma.Port]:
    """A list that selects no active port is stale, and says nothing about which ports are meant."""
    admitted = selection.admitted(node, rdma.ports(node))
    return admitted if any(port.active for port in admitted) else rdma.ports(node)


def _all_cards(node: Node) -> Iterator[Card]:
    """The InfiniBand and the Ethernet side of one card are two."""
    present, selected = rdma.adapters(node), _for_nccl(node)
    sides: dict[tuple[str, bool], list[rdma.Adapter]] = {}
    for each in present:
        if each.ports:
            sides.setdefault((each.card, each.infiniband), []).append(each)
    for (card, infiniband), adapters in sides.items():
        first = adapters[0]
        chip = (first.pci.vendor, first.pci.device) if first.pci else None
        functions = sum(each.card == card for each in present)
        kind = Kind(chip, first.driver, first.board, functions, infiniband, bonded="bond" in str(first))
        yield Card(kind, adapters, [port for each in adapters for port in each.ports if port in selected])


def cards(node: Node, policy: Policy) -> list[Card]:
    """Those that jobs are meant to use, and their twins: a rail that has become slow looks like ordinary Ethernet."""
    meant = rdma.demand(node, policy).adapters
    present = [card for card in _all_cards(node) if card.ports]
    used = [card for card in present if any(each in meant for each in card.adapters)]
    boards = {card.kind for card in used if card.kind.board}
    return [card for card in present if card in used or card.kind in boards]


def alike(found: Iterable[Card]) -> list[list[Card]]:
    groups: dict[Kind, list[Card]] = {}
    for card in found:
        groups.setdefault(card.kind, []).append(card)
    return list(groups.values())


def _is_a_full_set(node: Node, count: int) -> bool:
    """Eight rails, or one for each GPU, are what machines are built with."""
    return count == _USUAL_RAILS or count == len(hardware.gpus(node)) >= _FEWEST_RAILS


def _without_extras(node: Node, group: list[Card]) -> list[Card]:
    """A few more cards of the same model beside a full set at one rate are for storage, or spare."""
    rates = [max((port.gbps for port in card.active), default=None) for card in group]
    usual = statistics.mode(rate for rate in rates if rate is not None)
    rails = [card for card, rate in zip(group, rates) if rate == usual]
    return rails if _is_a_full_set(node, len(rails)) and 2 * len(rails) > len(group) else group


def down_beside_their_like(node: Node, found: Sequence[Card]) -> Iterator[rdma.Port]:
    """The idle ports of cards that have fewer active ones than their like."""
    working = sum(bool(card.active) for card in found)
    for group in alike(found):
        live = [card for card in group if card.active]
        if not live:
            # Storage ports that are up must not hide that all rails are down.
            short = group if len(group) >= _FEWEST_RAILS and len(group) > working else []
        elif len(group) >= _ENOUGH_TO_COMPARE:
            usual = statistics.median_high(len(card.active) for card in live)
            short = [card for card in _without_extras(node, group) if len(card.active) < usual]
        else:
            short = []
        yield from (port for card in short for port in card.idle)


def slower_than_their_like(node: Node, found: Sequence[Card]) -> Iterator[tuple[rdma.Port, float]]:
    """Each with the rate of its like. First and second ports may lead to different fabrics, and are compared apart."""
    for group in alike(card for card in found if card.kind.chip):
        places: dict[int, list[rdma.Port]] = {}
        for card in group:
            for place, port in enumerate(port for each in card.adapters for port in each.ports):
                if port in card.active and port.gbps:
                    places.setdefault(place, []).append(port)
        for ports in places.values():
            best = max(port.gbps for port in ports)
            slow = [port for port in ports if port.gbps < best]
            fast = len(ports) - len(slow)
            two_fabrics = _is_a_full_set(node, len(slow)) or (_is_a_full_set(node, fast) and len(slow) <= fast)
            comparable = len(group) >= _ENOUGH_TO_COMPARE or group[0].kind.infiniband
            if comparable and not two_fabrics and (fast >= len(slow) or _is_a_full_set(node, len(ports))):
                yield from ((port, best) for port in slow)


def interface(node: Node, adapter: rdma.Adapter, port: rdma.Port) -> str | None:
    """The directory of the network interface that an Ethernet port shares its link with."""
    if port.layer != "Ethernet":
        return None
    top = f"{hardware.INFINIBAND}/{port.adapter}"
    name = rdma.attribute(node, f"{top}/ports/{port.number}/gid_attrs/ndevs/0") or node.value(f"{top}/parent")
    if name:
        return f"/sys/class/net/{name}"
    # A port without a link may have no GID to name its interface by.
    own = node.glob(f"{adapter.pci.path}/net/*") if adapter.pci else []
    return own[0] if len(own) == 1 else None


def firmware_by_board(node: Node, policy: Policy) -> dict[str, dict[str, list[rdma.Adapter]]]:
    """For each model of card in the fabric, the adapters that run each release."""
    boards: dict[str, dict[str, list[rdma.Adapter]]] = {}
    for each in (adapter for card in cards(node, policy) for adapter in card.adapters):
        if each.board and each.firmware:
            boards.setdefault(each.board, {}).setdefault(each.firmware, []).append(each)
    return boards
