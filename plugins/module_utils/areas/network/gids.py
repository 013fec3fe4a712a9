"""A RoCE port's table of GIDs: a slot for each address of its network interfaces and each version of RoCE."""

from __future__ import annotations

import ipaddress
import os
from collections.abc import Iterator
from typing import NamedTuple

from ...node import Node, keep, remembered, unless_refused
from ...system import hardware, nccl_env, rdma

#: A queue pair holds its index in one byte.
_SLOTS = 256
_UNSET = (ipaddress.IPv6Address("::"), ipaddress.IPv6Address("fe80::"))


class Gid(NamedTuple):
    slot: int
    address: ipaddress.IPv4Address | ipaddress.IPv6Address
    #: RoCE v1 has no IP header, so no router passes it on.
    roce_version: int
    interface: str

    @property
    def routable(self) -> bool:
        return self.roce_version == 2 and not self.address.is_link_local

    @property
    def kind(self) -> str:
        """Two ports can talk only through GIDs of one kind."""
        scope = "link-local" if self.address.is_link_local else f"IPv{self.address.version}"
        return f"{scope} RoCE v{self.roce_version}"

    def __str__(self) -> str:
        return f"GID {self.slot} is {self.address}, {self.kind}" + (f", on {self.interface}" if self.interface else "")


def has_table(node: Node, port: rdma.Port) -> bool:
    """An iWARP port is Ethernet too, but its one GID is a MAC address that nobody chooses."""
    is_iwarp = node.value(f"{hardware.INFINIBAND}/{port.adapter}/node_type").endswith("RNIC")
    return node.exists(f"{port.path}/gids") and not is_iwarp


@remembered
def at(node: Node, port: rdma.Port, slot: int) -> Gid | None:
    """None for an empty slot. It reads as zeros, and the kernel refuses its attributes."""
    with unless_refused():
        address = ipaddress.IPv6Address(node.value(f"{port.path}/gids/{slot}") or "::")
        if address not in _UNSET:
            version = 1 if node.value(f"{port.path}/gid_attrs/types/{slot}").endswith("v1") else 2
            return Gid(slot, address.ipv4_mapped or address, version, node.value(f"{port.path}/gid_attrs/ndevs/{slot}"))
    return None


def routable(node: Node, port: rdma.Port) -> Iterator[Gid]:
    """Slot by slot, so that a caller who needs only the first reads few."""
    return (gid for gid in (at(node, port, slot) for slot in range(_SLOTS)) if gid and gid.routable)


def candidates(node: Node, port: rdma.Port) -> Iterator[Gid]:
    """Left alone, NCCL from 2.21 takes the first of these, and slot 0 if there is none."""
    family = nccl_env.setting(node, "NCCL_IB_ADDR_FAMILY")
    version = 6 if family and family.value == "AF_INET6" else 4
    return (gid for gid in routable(node, port) if gid.address.version == version)


def fixed_slot(node: Node) -> int | None:
    """What NCCL makes of NCCL_IB_GID_INDEX. Text that is no number, such as a quoted one, counts as 0."""
    index = nccl_env.setting(node, "NCCL_IB_GID_INDEX")
    if not index or not index.value or (index.number or 0) < 0:
        return None
    return index.number or 0


def interface(node: Node, port: rdma.Port) -> str | None:
    """The network interface whose address the port would use. That may be a bond or a VLAN above the card's own."""
    if has_table(node, port):
        slot = fixed_slot(node)
        fixed = None if slot is None else at(node, port, slot)
        gid = fixed or next(candidates(node, port), None) or at(node, port, 0)
        if gid and gid.interface:
            return gid.interface
    own = node.glob(f"{hardware.INFINIBAND}/{keep.literal(port.adapter)}/device/net/*")
    return os.path.basename(own[0]) if len(own) == 1 else None
