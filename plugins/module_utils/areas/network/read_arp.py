"""Interfaces that share an IPv4 subnet, and how the kernel answers ARP on them."""

from __future__ import annotations

import ipaddress
import json
import struct
from typing import NamedTuple

from ...node import CannotLook, Node, recorded, remembered
from . import interfaces

CONF = "/proc/sys/net/ipv4/conf"
SETTINGS = ("arp_ignore", "arp_announce", "arp_filter", "rp_filter")
STRICT, LOOSE = 1, 2
#: The values of arp_ignore with which an interface answers for no other's address.
ONLY_ITS_OWN = (1, 2, 8)
ANNOUNCES_ITS_OWN = 2


class Member(NamedTuple):
    """An interface in a shared subnet, with the values that are in force on it."""

    name: str
    address: str
    running: bool
    arp_ignore: int
    arp_announce: int
    arp_filter: int
    rp_filter: int

    @property
    def checks_the_way_back(self) -> bool:
        """Whether it drops a request that the routing table would answer through another interface."""
        return self.rp_filter == STRICT or bool(self.arp_filter)

    def __str__(self) -> str:
        return f"{self.name} {self.address}: " + ", ".join(f"{name}={getattr(self, name)}" for name in SETTINGS)


class Route(NamedTuple):
    interface: str
    destination: ipaddress.IPv4Address
    gateway: ipaddress.IPv4Address
    mask: ipaddress.IPv4Address


def routes(node: Node) -> list[Route]:
    """The main IPv4 table."""
    rows = map(str.split, (node.read("/proc/net/route") or "").splitlines()[1:])
    return [Route(row[0], *(_address(row[column]) for column in (1, 2, 7))) for row in rows]


@recorded("shared_subnets")
def _shared(node: Node) -> list[list[list[str]]]:
    """The name and address of each member. A capture holds only this, since the routes spell addresses in hex."""
    subnets: dict[ipaddress.IPv4Network, dict[str, str]] = {}
    own = [each for each in interfaces.addresses(node) if each.family == "AF_INET"]
    for name, destination, gateway, mask in routes(node):
        if not gateway.is_unspecified or mask.is_unspecified:
            continue
        subnet = ipaddress.IPv4Network(f"{destination}/{mask}")
        for each in own:
            if each.name.partition(":")[0] == name and ipaddress.IPv4Address(each.address) in subnet:
                subnets.setdefault(subnet, {}).setdefault(name, each.address)
    return [[list(member) for member in members.items()] for members in subnets.values() if len(members) > 1]


def _address(hexadecimal: str) -> ipaddress.IPv4Address:
    return ipaddress.IPv4Address(struct.pack("<I", int(hexadecimal, 16)))


def shared_subnets(node: Node) -> list[dict[str, str]]:
    """Addresses by interface, the preferred route's first. This is the main table, so a VRF shares with nobody."""
    return [{row[0]: row[1] for row in members} for members in _shared(node)]


def value(node: Node, name: str, setting: str) -> int:
    """What is set for one interface, or for `all`."""
    return int(node.value(f"{CONF}/{name}/{setting}") or 0)


def member(node: Node, name: str, address: str) -> Member:
    """The greater of an interface's value and that for `all` is in force."""
    if not node.exists(CONF):
        raise CannotLook(f"there is no {CONF}")
    running = any(each.running for each in interfaces.addresses(node) if each.address == address)
    values = (max(value(node, "all", setting), value(node, name, setting)) for setting in SETTINGS)
    return Member(name, address, running, *values)


@recorded("source_rules")
def _sources(node: Node) -> list[str]:
    result = node.run("ip", "-j", "rule")
    try:
        rules = json.loads(result.out)
    except ValueError:
        raise CannotLook(f"cannot list the routing rules: {result.complaint}") from None
    return [rule["src"] for rule in rules if "table" in rule and "not" not in rule and rule.get("srclen", 32) == 32]


@remembered
def has_source_rule(node: Node, address: str) -> bool:
    """Whether packets from this address have a routing table of their own."""
    return address in _sources(node)
