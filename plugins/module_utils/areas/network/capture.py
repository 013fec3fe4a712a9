"""What a capture keeps of the network interfaces, and of how the node finds its own name."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ...formats.excerpt import lines, whole
from ...node import Node, keep
from ...node.keep import File, Variable
from . import hostname, interfaces, read_arp

_ATTRIBUTES = ("mtu", "operstate", "speed", "type", "uevent")


def _interfaces(node: Node) -> Iterator[keep.Rule]:
    """Those of containers are left out: there can be hundreds."""
    cards = [path.split("/")[-2] for path in node.glob(f"{interfaces.SYSFS}/*/device")]
    addressed = [each for each in interfaces.addresses(node) if not interfaces.dead_end(node, each)]
    for name in dict.fromkeys(map(keep.literal, (*cards, *(each.name for each in addressed)))):
        yield from (File(f"{interfaces.SYSFS}/{name}/{attribute}", whole) for attribute in _ATTRIBUTES)
    for name in dict.fromkeys(("all", *(keep.literal(each.name) for each in addressed))):
        yield from (File(f"{read_arp.CONF}/{name}/{setting}", whole) for setting in read_arp.SETTINGS)


def _own_name(node: Node) -> Iterator[keep.Rule]:
    name = re.escape(node.hostname.partition(".")[0])
    yield File("/etc/hosts", lines(rf"(?i)^[^#]*\s(?:localhost|{name})(?![\w-])[^#]*"))


RULES: keep.Rules = (
    _interfaces,
    _own_name,
    File("/etc/nsswitch.conf", lines(r"^hosts:[^#]*")),
    File("/etc/environment", lines(hostname.GLOO_ASSIGNMENT)),
    Variable(hostname.GLOO_VARIABLE),
)
