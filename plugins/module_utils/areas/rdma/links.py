"""Whether each of the fabric's ports is up, at its rate, and has a PCIe link that can feed it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...finding import Check, Finding, Judge, Remedy
from ...formats.text import distinct
from ...node import Node
from ...policy import Policy
from ...system import hardware, pcie, rdma
from ..hardware.expected import has_its_stated_ports
from . import counters, fabric
from .checks import broken

LINK = Check(
    "rdma.link",
    "The fabric's ports are active",
    "NCCL uses only active ports, and none is a fault. A port that is down warns if like cards have theirs up, or if "
    "it had a link since boot; otherwise it is a spare. One that has a link but stays in INIT has no subnet manager.",
)
RATE = Check(
    "rdma.rate",
    "Like ports run at the same rate",
    "A collective is as slow as its slowest rail. Compares the active ports of cards of one model, and also warns of "
    "an InfiniBand link that has fallen back to the lowest rates.",
)
PCIE = Check(
    "rdma.pcie",
    "Each fabric adapter has its full PCIe link",
    "Warns of a link, up to the root port, that has fewer lanes than both ends allow, and of one that is below the "
    "card's ability and too slow for its port. An older slot that all like cards share is the machine's design.",
)
FIRMWARE = Check(
    "rdma.firmware",
    "Like adapters run the same firmware",
    "Compares the fabric's cards that have the same board_id. A replaced card often keeps the firmware it came with.",
)

#: One lane of EDR. A ConnectX-4 or later gets no more only when its link has trained badly.
_FALLBACK_GBPS = 25
_IF_MEANT = "If the node is built this way, state its ports in hardware_expected"


def _link_advice(ports: Sequence[rdma.Port]) -> str:
    unmanaged = [port for port in ports if port.physical == "LinkUp" and port.layer == "InfiniBand"]
    manager = "The link is up but not configured: check that a subnet manager runs on the fabric"
    also = ", and that the network interface is up" if any(port.layer == "Ethernet" for port in ports) else ""
    cable = f"Check the cable and the switch port{also}"
    return ". ".join(text for text, fits in ((manager, unmanaged), (cable, len(unmanaged) < len(ports))) if fits)


def _lost(node: Node, cards: Sequence[fabric.Card]) -> Iterator[rdma.Port]:
    for card in cards:
        yield from (port for port in card.idle if counters.has_lost_its_link(node, card.owner(port), port))


def _missed(node: Node, policy: Policy) -> list[rdma.Port]:
    """The ports that are down and do not look like spares."""
    if has_its_stated_ports(node, policy):
        return []  # The site has said which ports count, so no guess is needed.
    cards = fabric.cards(node, policy)
    if rdma.demand(node, policy).certain:
        return [*fabric.down_beside_their_like(node, cards), *_lost(node, cards)]
    # One of two RoCE rails is no longer enough to be taken for a fabric.
    fast = {card.kind for card in cards for port in card.active if port.gbps >= rdma.FABRIC_GBPS}
    return list(_lost(node, [card for card in cards if card.kind in fast])) if hardware.gpus(node) else []


def link(node: Node, policy: Policy) -> Finding:
    demand = rdma.demand(node, policy)
    ports = [port for each in demand.adapters for port in each.ports]
    if not ports:
        return LINK.skipped("the kernel shows no RDMA port")
    idle = [port for port in ports if not port.active]
    if len(idle) == len(ports):
        if not demand.certain:
            return LINK.skipped("no port is active, but these may be spare Ethernet ports")
        advice = _link_advice([port for port in idle if port.cabled] or idle)
        if not any(port.cabled for port in idle):
            advice += ". If this node has no fabric, set rdma_required=false"
        return broken(LINK, demand, "no RDMA port is active", map(str, idle), Remedy(advice))
    stuck = [port for port in idle if port.cabled]
    down = [port for port in dict.fromkeys(_missed(node, policy)) if port not in stuck]
    if not stuck and not down:
        return LINK.ok(f"{len(ports) - len(idle)} of {len(ports)} ports active", map(str, idle))
    problems = [f"the link of {distinct(port.adapter for port in down)} is down"] if down else []
    if stuck:
        problems.append(f"{distinct(port.adapter for port in stuck)} has a cable but is not active")
    advice = _link_advice(down + stuck) + (f". {_IF_MEANT}" if down else "")
    return LINK.warn(f"{' and '.join(problems)}, so jobs go without it", map(str, down + stuck), Remedy(advice))


def _has_fallen_back(card: fabric.Card, port: rdma.Port) -> bool:
    return port.layer == "InfiniBand" and card.owner(port).provider == "mlx5" and 0 < port.gbps <= _FALLBACK_GBPS


def rate(node: Node, policy: Policy) -> Finding:
    cards = [card for card in fabric.cards(node, policy) if card.kind.chip and card.active]
    if not cards or not rdma.demand(node, policy).certain:
        return RATE.skipped("no fabric adapter has an active port")
    if has_its_stated_ports(node, policy):
        return RATE.ok("the ports have the rates that hardware_expected states")
    slow = {port: "a rate to fall back on" for card in cards for port in card.active if _has_fallen_back(card, port)}
    for port, usual in fabric.slower_than_their_like(node, fabric.cards(node, policy)):
        slow[port] = f"where like ports have {usual:g} Gb/s"
    if not slow:
        return RATE.ok(
            f"the active ports run at {distinct(f'{it.gbps:g}' for card in cards for it in card.active)} Gb/s"
        )
    evidence = [f"{port.adapter} port {port.number}: {port.gbps:g} Gb/s, {why}" for port, why in slow.items()]
    what = f"{distinct(port.adapter for port in slow)} runs below its rate, and collectives wait for the slowest rail"
    advice = f"Reseat or replace the cable, and check the speed and width set on the switch port. {_IF_MEANT}"
    return RATE.warn(what, evidence, Remedy(advice))


def _function(node: Node, card: fabric.Card) -> hardware.Device | None:
    """The functions of a card share its link. A virtual function has none."""
    device = card.adapters[0].pci
    return device if device and pcie.link(node, device.address).gbps else None


def _shortfall(node: Node, device: hardware.Device, needed: float, best_of_like: float) -> Iterator[str]:
    """Why the card's PCIe link holds it back."""
    yield from (str(narrow) for narrow in pcie.narrow_links(node, device) if narrow.certain)
    own, slot = pcie.links(node, device)[0]
    # A hypervisor's emulated port says nothing of the real slot.
    is_real_slot = slot is not None and (slot.width, slot.speed) == (own.width, own.speed)
    possible_speed = min(own.max_speed, slot.max_speed) if slot and is_real_slot else own.max_speed
    # Each half of a Socket Direct card is slower than the port, and has all the lanes that it can have.
    could_do_better = own.width < own.max_width or own.speed < possible_speed or own.gbps < best_of_like
    if could_do_better and own.gbps < needed:
        yield (
            f"{device.path}: x{own.width} at {own.speed:g} GT/s carries {own.gbps:.0f} Gb/s, and the port "
            f"{needed:g}; the card can do x{own.max_width} at {own.max_speed:g} GT/s"
        )


def pcie_link(node: Node, policy: Policy) -> Finding:
    judged, evidence = [], {}
    for group in fabric.alike(card for card in fabric.cards(node, policy) if any(it.cabled for it in card.ports)):
        functions = [(card, device) for card in group for device in [_function(node, card)] if device]
        best = max((pcie.link(node, device.address).gbps for _, device in functions), default=0)
        for card, device in functions:
            judged.append(card)
            # A card with two ports is sold for a slot that fills one.
            needed = max(port.gbps for port in card.ports if port.cabled)
            evidence[str(card)] = list(_shortfall(node, device, needed, best))
    if not judged:
        return PCIE.skipped("the kernel shows the PCIe link of no cabled adapter")
    poor = [name for name, lines in evidence.items() if lines]
    if not poor:
        return PCIE.ok(f"PCIe does not hold back {distinct(judged)}")
    what = f"the PCIe link of {distinct(poor)} is below its full width or speed, which limits its bandwidth"
    advice = "Power the node off and reseat the card and its riser. Check the slot's lanes and generation in the BIOS"
    return PCIE.warn(what, dict.fromkeys(line for lines in evidence.values() for line in lines), Remedy(advice))


def firmware(node: Node, policy: Policy) -> Finding:
    boards = fabric.firmware_by_board(node, policy)
    if not boards or not rdma.demand(node, policy).certain:
        return FIRMWARE.skipped("no fabric adapter gives its board and firmware")
    if policy.hardware_expected.get("adapter_firmware"):
        return FIRMWARE.skipped("hardware_expected states the firmware")
    mixed = {board: versions for board, versions in boards.items() if len(versions) > 1}
    if not mixed:
        return FIRMWARE.ok("like adapters run the same firmware")
    evidence = [f"{board} {version}: {distinct(names)}" for board in mixed for version, names in mixed[board].items()]
    remedy = Remedy("Bring them to one release with the vendor's tool, such as mlxfwmanager, and restart the node")
    return FIRMWARE.warn("adapters of one model run different firmware, and may behave differently", evidence, remedy)


CHECKS: dict[Check, Judge] = {LINK: link, RATE: rate, PCIE: pcie_link, FIRMWARE: firmware}
