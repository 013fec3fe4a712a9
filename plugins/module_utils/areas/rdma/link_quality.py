"""Links that are up but failing: flaps, errors on the wire, and heat."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping

from ...finding import Check, Finding, Judge, Remedy
from ...formats.text import distinct
from ...node import Node
from ...policy import Policy
from ...system import kernel_log, rdma
from . import counters, fabric

FLAPS = Check(
    "rdma.flaps",
    "No fabric link keeps going down",
    "A link that drops ends the jobs that use it. Warns of three drops that the kernel logged in the last day, or, "
    "where it logs none, of five a day since boot more than like ports have counted. A full counter is ignored.",
)
ERRORS = Check(
    "rdma.errors",
    "No fabric link is collecting errors",
    "Reads InfiniBand's symbol, receive and recovery errors, and Ethernet's CRC errors. A total well above that of "
    "like ports warns on the day of a boot. Later it warns only if it still grows, which takes two seconds to see.",
)
HEAT = Check(
    "rdma.heat",
    "No fabric adapter has overheated in the last day",
    "Looks for mlx5's 'High Temperature' in the kernel log. The firmware turns off a transceiver that is too hot.",
)

_LOGGED_FLAPS = 3
#: Higher, because a counter includes the drops of a boot.
_COUNTED_FLAPS_A_DAY = 5
#: Interfaces go down and up while the network is being configured.
_BOOT_SECONDS = 300
_ERRORS_A_DAY = {"symbol_error": 1000, "port_rcv_errors": 100, "link_error_recovery": 10, "rx_crc_errors": 100}
_NO_FABRIC = "no port is known to belong to a fabric"
_NO_COUNTERS = "the fabric's ports show no such counter"
_MEND_THE_LINK = Remedy(
    "Reseat or replace the cable and its transceivers, or try another switch port. "
    "On a ConnectX, `mlxlink -d ADAPTER -c` shows the bit error rate"
)


def _like_ports(node: Node, policy: Policy) -> list[Mapping[rdma.Port, rdma.Adapter]]:
    """The fabric's ports that have a link. Those of other adapters are left in peace."""
    found = fabric.cards(node, policy) if rdma.demand(node, policy).certain else []
    groups = (
        {port: card.owner(port) for card in group for port in card.ports if port.cabled}
        for group in fabric.alike(found)
    )
    return [ports for ports in groups if ports]


def _any_counted(node: Node, files: Iterable[str | None]) -> bool:
    return any(counters.total(node, path) is not None for path in files if path)


def _standing_out(node: Node, files: Mapping[rdma.Port, str], limit: int) -> Iterator[tuple[rdma.Port, str]]:
    """The ports whose counter exceeds a daily `limit`, less what all share, as from a restart of the switch."""
    totals = {
        port: value for port, path in files.items() for value in [counters.total(node, path)] if value is not None
    }
    shared = min(totals.values()) if len(totals) > 1 else 0
    for port, value in totals.items():
        excess = value - shared
        if excess >= limit and excess >= limit * counters.days_up(node) and not counters.is_full(files[port], value):
            yield port, files[port]


def _flapping(node: Node, ports: Mapping[rdma.Port, rdma.Adapter]) -> Iterator[tuple[rdma.Port, str]]:
    """The log has times, so where it knows a port, the counter's old total is not held against it."""
    logged = {port: counters.logged(node, adapter, "link_down") for port, adapter in ports.items()}
    for port, times in logged.items():
        recent = counters.in_the_last_day(node, (at for at in times if at > _BOOT_SECONDS))
        if len(recent) >= _LOGGED_FLAPS:
            yield port, f"kernel: {port.adapter} logged 'Link down' {len(recent)} times within the last day"
    files = {port: path for port in ports for path in [counters.of_link_downs(node, ports[port], port)] if path}
    for port, path in _standing_out(node, files, _COUNTED_FLAPS_A_DAY):
        if not logged[port]:
            yield port, f"{path}: {counters.total(node, path)}"


def flaps(node: Node, policy: Policy) -> Finding:
    groups = _like_ports(node, policy)
    if not groups:
        return FLAPS.skipped(_NO_FABRIC)
    flapping = dict(each for ports in groups for each in _flapping(node, ports))
    if not flapping:
        files = (counters.of_link_downs(node, ports[port], port) for ports in groups for port in ports)
        if not _any_counted(node, files):
            return FLAPS.skipped(_NO_COUNTERS)
        return FLAPS.ok("no fabric link keeps going down")
    what = f"the link of {distinct(port.adapter for port in flapping)} keeps going down, which ends the jobs on it"
    return FLAPS.warn(what, flapping.values(), _MEND_THE_LINK)


def _high_totals(node: Node, ports: Mapping[rdma.Port, rdma.Adapter]) -> Iterator[tuple[rdma.Port, str]]:
    by_counter: dict[str, dict[rdma.Port, str]] = {}
    for port, adapter in ports.items():
        for path in counters.of_errors(node, adapter, port):
            by_counter.setdefault(os.path.basename(path), {})[port] = path
    for name, files in by_counter.items():
        yield from _standing_out(node, files, _ERRORS_A_DAY[name])


def errors(node: Node, policy: Policy) -> Finding:
    groups = _like_ports(node, policy)
    if not groups:
        return ERRORS.skipped(_NO_FABRIC)
    high = {path: port for ports in groups for port, path in _high_totals(node, ports)}
    if not high:
        files = (path for ports in groups for port in ports for path in counters.of_errors(node, ports[port], port))
        if not _any_counted(node, files):
            return ERRORS.skipped(_NO_COUNTERS)
        return ERRORS.ok("no fabric link has many errors")
    evidence = {path: f"{path}: {counters.total(node, path)}" for path in high}
    if counters.days_up(node) > 1:
        grown = {path: more for path, more in zip(high, counters.growth(node, *high)) if more > 0}
        if not grown:
            return ERRORS.ok("a fabric link has had many errors, but they are not growing", evidence.values())
        evidence = {path: f"{evidence[path]}, and {more} more while this was checked" for path, more in grown.items()}
    what = f"the link of {distinct(high[path].adapter for path in evidence)} damages packets, so jobs slow down or fail"
    return ERRORS.warn(what, evidence.values(), _MEND_THE_LINK)


def heat(node: Node, policy: Policy) -> Finding:
    adapters = [each for each in rdma.demand(node, policy).adapters if each.connectx and each.pci]
    if not adapters:
        return HEAT.skipped("only ConnectX adapters log their heat")
    hot = [each for each in adapters if counters.in_the_last_day(node, counters.logged(node, each, "heat"))]
    if not hot:
        if not kernel_log.is_dated(node):
            return HEAT.skipped("dmesg shows no lines with times")
        return HEAT.ok("the kernel log shows no adapter that overheated in the last day")
    evidence = [f"kernel: {each.pci.address} ({each}) logged 'High Temperature'" for each in hot if each.pci]
    remedy = Remedy("Check the fans and the airflow over the card and its transceivers")
    return HEAT.warn(f"{distinct(hot)} has overheated, which can take its link down", evidence, remedy)


CHECKS: dict[Check, Judge] = {FLAPS: flaps, ERRORS: errors, HEAT: heat}
