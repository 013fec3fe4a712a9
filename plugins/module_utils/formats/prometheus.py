"""The nodes of a JSON report as Prometheus text. The controller's reports and a node's health timer both use it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from .text import printable


def sample(name: str, amount: float = 1, **labels: str) -> str:
    def quoted(value: str) -> str:
        return printable(value).replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")

    return name + "{" + ",".join(f'{label}="{quoted(value)}"' for label, value in labels.items()) + f"}} {amount:g}"


def gauge(name: str, meaning: str) -> list[str]:
    return [f"# HELP {name} {meaning}", f"# TYPE {name} gauge"]


def exposition(nodes: Sequence[Mapping[str, Any]], verdict: int) -> str:
    """Summaries stay out: text that varies would make a new series each time."""
    lines = gauge("nodemend_verdict", "The exit code: 0 nothing is wrong, 1 a fault remains, 3 something is unknown.")
    lines += [f"nodemend_verdict {verdict}", *gauge("nodemend_node_status", "1 for the status that a node has.")]
    lines += [sample("nodemend_node_status", node=node["name"], status=node["status"]) for node in nodes]
    lines += gauge("nodemend_finding", "1 for each finding that is neither ok nor skipped.")
    lines += dict.fromkeys(
        sample("nodemend_finding", node=node["name"], area=each["area"], id=each["id"], status=each["status"])
        for node in nodes
        for each in node["findings"]
        if each["status"] not in ("ok", "skipped")
    )
    rates = {
        (node["name"], port["port"], way): sample(
            "nodemend_fabric_bytes_per_second",
            port[f"{way}_gbps"] * 1e9 / 8,
            node=node["name"],
            port=port["port"],
            rail=port["rail"],
            direction=way,
        )
        for node in nodes
        for port in node.get("fabric", ())
        for way in ("sent", "received")
        if port[f"{way}_gbps"] is not None
    }
    if rates:
        lines += [*gauge("nodemend_fabric_bytes_per_second", "A port's rate in the fabric test."), *rates.values()]
    return "\n".join(lines)
