"""The rates of a fabric test in words, from the `fabric` key of a report's nodes."""

from __future__ import annotations

import statistics
from collections.abc import Iterable, Mapping
from typing import Any

from .text import count, printable

_WAYS = ("sent_gbps", "received_gbps")
_MOST_GBPS = 1e6


def is_rate(value: object) -> bool:
    """For a value from a node or a file."""
    return isinstance(value, (int, float)) and not isinstance(value, bool) and 0 <= value < _MOST_GBPS


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def rate_text(gbps: float) -> str:
    return f"{_figure(gbps)} Gb/s" if gbps >= 1 or not gbps else f"{_figure(gbps * 1000)} Mb/s"


def both_ways(port: Mapping[str, Any]) -> str:
    return " / ".join(_figure(port[way]) for way in _WAYS)


def of_port(port: Mapping[str, Any]) -> str:
    sent, received = ("not measured" if port[way] is None else rate_text(port[way]) for way in _WAYS)
    return f"{port['port']}: out {sent}, in {received}"


def by_rail(nodes: Iterable[Mapping[str, Any]]) -> list[str]:
    """A line for each rail. A port counts with the slower of its directions."""
    rails: dict[str, list[tuple[float, str]]] = {}
    for node in nodes:
        for port in node.get("fabric", ()):
            measured = [port[way] for way in _WAYS if port[way] is not None]
            if measured:
                rails.setdefault(port["rail"], []).append((min(measured), node["name"]))
    lines = []
    for rail, ports in rails.items():
        median, (least, slowest) = statistics.median_high(rate for rate, _ in ports), min(ports)
        figures = f"median {rate_text(median)}, slowest {rate_text(least)} on {slowest}"
        lines.append(printable(f"Rail {rail}: {count(len(ports), 'port')}, {figures}"))
    return lines
