"""Have interfaces in one subnet answer ARP only for their own addresses, now and at every boot."""

from __future__ import annotations

from collections.abc import Sequence

from ...changes.error import RepairError
from ...changes.writer import Writer
from ...formats.dropin import HEADER
from ...node import Node
from . import arp, read_arp


def _key(name: str, setting: str) -> str:
    """With slashes, because the name of a VLAN has a dot."""
    return f"net/ipv4/conf/{name}/{setting}"


def _members(node: Node, names: Sequence[str]) -> list[read_arp.Member]:
    addresses = {name: address for subnet in read_arp.shared_subnets(node) for name, address in subnet.items()}
    strangers = [name for name in names if name not in addresses]
    if strangers or not names:
        raise RepairError(f"no subnet is shared by {', '.join(strangers) or 'an empty list of interfaces'}")
    return [read_arp.member(node, name, addresses[name]) for name in names]


def separate_arp(writer: Writer, interfaces: Sequence[str]) -> None:
    node = writer.node
    members = _members(node, interfaces)
    in_the_way = "; ".join(arp.obstacles(node, members))
    if in_the_way:
        raise RepairError(in_the_way)
    wanted = [(each.name, setting, value) for each in members for setting, value in arp.wanted(node, each).items()]
    lines = {_key(name, setting): f"{_key(name, setting)} = {value}" for name, setting, value in wanted}
    # An earlier repair may have been for another subnet.
    earlier = {line.partition("=")[0].strip(): line for line in (node.read(arp.SYSCTL_FILE) or HEADER).splitlines()}
    text = "".join(f"{line}\n" for line in {**earlier, **lines}.values())
    writer.write(arp.SYSCTL_FILE, text, f"set ARP on {', '.join(interfaces)} at every boot")
    # Once one interface stops answering for the others, each of them must already accept its own requests.
    for name, setting, value in sorted(wanted, key=lambda each: each[1] == "arp_ignore"):
        key, old = _key(name, setting), read_arp.value(node, name, setting)
        if old != value:
            # By the time of an undo the interface may be gone, which -e allows.
            undo = ["sysctl", "-e", "-w", f"{key}={old}"]
            writer.run(["sysctl", "-w", f"{key}={value}"], f"set {setting}={value} on {name}", undo=undo)
