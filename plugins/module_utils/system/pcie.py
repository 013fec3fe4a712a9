"""The PCIe links between a device and its root port."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..formats import regex
from ..node import Node, remembered, unless_refused
from . import hardware

_ADDRESS = regex.lazy(r"[0-9a-f]{4,}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]")
_WIDTHS = (1, 2, 4, 8, 12, 16, 32)


class Link(NamedTuple):
    """One end of a link. What sysfs does not tell is 0."""

    address: str
    width: int
    max_width: int
    #: In GT/s.
    speed: float
    max_speed: float

    @property
    def gbps(self) -> float:
        """What it carries each way, after its line code."""
        return self.width * self.speed * (8 / 10 if self.speed < 8 else 128 / 130)


class Narrow(NamedTuple):
    #: The link's end that is further from the processor.
    link: Link
    #: The width that both ends allow.
    possible: int
    #: Whether the other end is known. If not, as in a virtual machine, the slot may have no more lanes.
    certain: bool

    def __str__(self) -> str:
        limit = "both ends allow" if self.certain else "the device allows"
        return f"{hardware.PCI}/{self.link.address}: the link is x{self.link.width}, and {limit} x{self.possible}"


@remembered
def link(node: Node, address: str) -> Link:
    def number(name: str) -> float:
        # A device without a PCIe capability refuses these, and one that is asleep says `Unknown`.
        with unless_refused():
            found = re.match(r"[0-9]+(?:\.[0-9]+)?", node.value(f"{hardware.PCI}/{address}/{name}"))
            return float(found[0]) if found else 0
        return 0

    def width(name: str) -> int:
        # A device that does not answer reads as all ones: x63 or x255.
        lanes = int(number(name))
        return lanes if lanes in _WIDTHS else 0

    widths = width("current_link_width"), width("max_link_width")
    return Link(address, *widths, number("current_link_speed"), number("max_link_speed"))


def links(node: Node, device: hardware.Device) -> list[tuple[Link, Link | None]]:
    """Each link from the device upwards, as its lower and its upper end. The upper one may be hidden.

    A switch is two bridges in a row with no link between them, so every second step of the path is a link.
    """
    upwards = [part for part in reversed(node.realpath(device.path).split("/")) if _ADDRESS.fullmatch(part)]
    ends = [link(node, address) for address in upwards or [device.address]]
    found: list[tuple[Link, Link | None]] = list(zip(ends[::2], ends[1::2]))
    return found or [(ends[0], None)]


def narrow_links(node: Node, device: hardware.Device) -> list[Narrow]:
    """The links above the device that have trained to fewer lanes than they can have."""
    found = []
    for lower, upper in links(node, device):
        # A hypervisor's emulated port reports a width of its own, whatever the real link has.
        far_end = upper.max_width if upper and upper.width == lower.width else 0
        possible = min(lower.max_width, far_end or lower.max_width)
        if 0 < lower.width < possible:
            found.append(Narrow(lower, possible, certain=bool(far_end)))
    return found
