"""What the kernel has counted and logged about a link. Nothing is ever cleared."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ...node import CannotLook, Node, NotRecorded, recorded, remembered, unless_refused
from ...system import kernel_log, rdma
from . import fabric

DAY = 24 * 3600
#: InfiniBand's counters stop when they are full.
_CEILINGS = {"link_downed": 255, "link_error_recovery": 255, "symbol_error": 65535, "port_rcv_errors": 65535}
_INTERFACE_IS_UP = 0x1
#: How the firmware refuses the counters of a function that it keeps for itself.
_RESTRICTED = r"ACCESS_REG.* failed.*0x305684"
_EVENTS = {"link_down": r": Link down$", "heat": r"(?i)high temperature", "restricted": _RESTRICTED}
_MOST_EVENTS = 50
_SECONDS_BETWEEN_SAMPLES = 2


def days_up(node: Node) -> float:
    """At least one. So is that of a capture without a clock, whose totals cannot be shown to be old."""
    try:
        return max(1.0, node.clock().since_boot / DAY)
    except NotRecorded:
        return 1.0


@recorded("adapter_events")
def _events(node: Node, address: str, event: str) -> list[float]:
    """A capture holds these times, because it thins out a log that is full of such lines."""
    times = [at for at, text in kernel_log.dated_lines(node, address) if re.search(_EVENTS[event], text)]
    return times[-_MOST_EVENTS:]


def logged(node: Node, adapter: rdma.Adapter, event: str) -> list[float]:
    """When the driver logged `link_down`, `heat` or `restricted` of the adapter, in seconds since boot."""
    return _events(node, adapter.pci.address, event) if adapter.pci and adapter.connectx else []


def in_the_last_day(node: Node, times: Iterable[float]) -> list[float]:
    times = list(times)
    try:
        now = node.clock().monotonic if times else 0
    except NotRecorded:
        now = max(times)
    return [at for at in times if now - at <= DAY]


def may_be_read(node: Node, adapter: rdma.Adapter) -> bool:
    """Each read of a restricted function's counters puts an error in the kernel log, so one refusal is enough."""
    return not logged(node, adapter, "restricted")


def _number(node: Node, path: str) -> int | None:
    with unless_refused():
        text = node.value(path)
        return int(text) if text.isdecimal() else None
    return None


#: Reading a counter is a command to the firmware, so the checks share one reading.
total = remembered(_number)


def is_full(path: str, value: int) -> bool:
    return value == _CEILINGS.get(path.rpartition("/")[2])


def of_link_downs(node: Node, adapter: rdma.Adapter, port: rdma.Port) -> str | None:
    """The file that counts how often the link has gone down."""
    if port.layer == "InfiniBand":
        return f"{port.path}/counters/link_downed" if may_be_read(node, adapter) else None
    interface = fabric.interface(node, adapter, port)
    return interface and f"{interface}/carrier_down_count"


def of_errors(node: Node, adapter: rdma.Adapter, port: rdma.Port) -> list[str]:
    """The files that count damage on the wire. Waits, discards and retries mean congestion, and are left out."""
    if port.layer == "InfiniBand":
        names = ("symbol_error", "port_rcv_errors", "link_error_recovery") if may_be_read(node, adapter) else ()
        return [f"{port.path}/counters/{name}" for name in names]
    interface = fabric.interface(node, adapter, port)
    return [f"{interface}/statistics/rx_crc_errors"] if interface else []


def has_lost_its_link(node: Node, adapter: rdma.Adapter, port: rdma.Port) -> bool:
    """Of an idle port: whether it once had a link, which a spare one never had."""
    interface = fabric.interface(node, adapter, port)
    if interface:
        is_meant_to_be_up = int(rdma.attribute(node, f"{interface}/flags") or "0", 16) & _INTERFACE_IS_UP
        return bool(is_meant_to_be_up and total(node, f"{interface}/carrier_up_count"))
    path = of_link_downs(node, adapter, port)
    return bool(path and total(node, path))


@recorded("counter_growth")
def growth(node: Node, *paths: str) -> list[int]:
    """By how much each counter grows within a short wait."""
    if not node.is_live:
        raise CannotLook("the capture has only one reading of the error counters")
    before = [_number(node, path) or 0 for path in paths]
    node.pause(_SECONDS_BETWEEN_SAMPLES)
    return [(_number(node, path) or 0) - first for path, first in zip(paths, before)]
