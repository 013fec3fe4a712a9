"""What like nodes should share of their fabric."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable

from ...finding import Comparison
from ...node import CannotLook, Node
from ...policy import Policy
from ...system import rdma, verbs
from . import fabric

COMPARISONS = [
    Comparison(
        "rdma.adapter_drift",
        "adapters",
        "an RDMA adapter count of {}",
        "the number of RDMA adapters",
        counts_parts=True,
    ),
    Comparison("rdma.drift", "rdma_core", "rdma-core {}", "the rdma-core release"),
    # Not a count of parts: the many nodes below a switch that has failed were not built that way.
    Comparison("rdma.port_drift", "fabric_ports", "an active port count of {}", "the number of active fabric ports"),
    Comparison("rdma.rate_drift", "fabric_rates", "fabric ports at {}", "the rates of the fabric's ports"),
    Comparison("rdma.mtu_drift", "roce_mtu", "a RoCE MTU of {}", "the MTU of the RoCE ports"),
    Comparison(
        "rdma.firmware_drift", "adapter_firmware", "adapter firmware {}", "each adapter model's firmware", by_model=True
    ),
]


def _each_once(numbers: Iterable[float]) -> str:
    """Without counts, so that a port that is down is one difference and not three."""
    return " and ".join(f"{number:g}" for number in sorted(set(numbers), reverse=True))


def _release(node: Node, policy: Policy) -> str:
    return verbs.library(node).release or ""


def _active_ports(node: Node, policy: Policy) -> str:
    return str(sum(len(card.active) for card in fabric.cards(node, policy)))


def _rates(node: Node, policy: Policy) -> str:
    rates = _each_once(port.gbps for card in fabric.cards(node, policy) for port in card.active if port.gbps)
    return rates and f"{rates} Gb/s"


def _mtus(node: Node, policy: Policy) -> str:
    cards = fabric.cards(node, policy)
    interfaces = (fabric.interface(node, card.owner(port), port) for card in cards for port in card.active)
    values = (rdma.attribute(node, f"{interface}/mtu") for interface in interfaces if interface)
    return _each_once(int(value) for value in values if value.isdecimal())


def _firmware(node: Node, policy: Policy) -> str:
    boards = fabric.firmware_by_board(node, policy)
    return ", ".join(f"{board}: {' and '.join(sorted(boards[board]))}" for board in sorted(boards))


_READERS = {
    "rdma_core": _release,
    "fabric_ports": _active_ports,
    "fabric_rates": _rates,
    "roce_mtu": _mtus,
    "adapter_firmware": _firmware,
}


def facts(node: Node, policy: Policy) -> dict[str, str]:
    found = {}
    for name, read in _READERS.items():
        with contextlib.suppress(CannotLook):
            found[name] = read(node, policy)
    return {name: value for name, value in found.items() if value}
