"""What a node tells about itself before the test. It comes from a node, so its types are checked on arrival."""

from __future__ import annotations

import ipaddress
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any, TypeVar

from ..formats.rates import is_rate

RDMA, TCP = "rdma", "tcp"
T = TypeVar("T", "Link", "Member")


@dataclass
class Link:
    """An RDMA port, or a network interface."""

    name: str = ""
    transport: str = TCP
    #: `InfiniBand` or `Ethernet`.
    layer: str = "Ethernet"
    #: The PCI address. On like machines it marks the same rail, whatever the adapter is called.
    slot: str = ""
    model: str = ""
    link_gbps: float = 0.0
    #: What the test can expect of it, which PCIe or the processor may limit. 0 if that is not known.
    gbps: float = 0.0
    software: bool = False
    #: The port's state, if it cannot carry traffic.
    down: str = ""
    #: Whether the node's other adapters show that it should have a link.
    is_missed: bool = False
    address: str = ""
    #: The same for a node's RoCE ports in one subnet.
    segment: str = ""
    switch: str = ""
    #: The switch port at the other end of the cable, or else how to find it.
    far_end: str = ""


@dataclass
class Member:
    hostname: str = ""
    #: Where other nodes can reach its listener, best first.
    addresses: list[str] = field(default_factory=list)
    tcp_port: int = 0
    #: What NCCL would use here.
    prefers: str = TCP
    links: list[Link] = field(default_factory=list)
    #: Why it cannot be tested over RDMA, or over TCP.
    no_rdma: str = ""
    no_tcp: str = ""

    def obstacle(self, transport: str) -> str:
        return self.no_rdma if transport == RDMA else self.no_tcp

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, document: Any) -> Member:
        """Raises ValueError if it is malformed."""
        member = _typed(cls, document)
        member.links = [_typed(Link, each) for each in member.links]
        # A name in place of an address would send the other nodes wherever it resolves to.
        member.addresses = [str(ipaddress.ip_address(str(each))) for each in member.addresses]
        for link in member.links:
            link.address = link.address and str(ipaddress.ip_address(link.address))
        if not 0 <= member.tcp_port <= 0xFFFF:
            raise ValueError("its TCP port is none")
        return member


def _typed(kind: type[T], document: Any) -> T:
    if not isinstance(document, Mapping):
        raise ValueError("it is no mapping")
    blank = kind()
    for each in fields(kind):
        value, usual = document.get(each.name), getattr(blank, each.name)
        if not (is_rate(value) if isinstance(usual, float) else isinstance(value, type(usual))):
            raise ValueError(f"its {each.name} is of the wrong kind")
    return kind(**{each.name: document[each.name] for each in fields(kind)})
