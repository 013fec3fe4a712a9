"""Whether a result that came from a node, or from a file, has the shape that the reports rely on."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from ..module_utils.finding import Disruption, Status
from ..module_utils.formats.rates import is_rate

#: From best to worst.
STATUSES = tuple(map(str, Status))
OUTCOMES = ("untouched", "repaired", "deferred", "failed", "not_reached")


def is_list_of(items: object, is_valid: Callable[[Any], bool]) -> bool:
    return isinstance(items, list) and all(map(is_valid, items))


def _values(mapping: object, *kinds: type) -> bool:
    return isinstance(mapping, Mapping) and all(isinstance(value, kinds) for value in mapping.values())


def _is_text(value: object) -> bool:
    return isinstance(value, str)


def is_lines(value: object) -> bool:
    return is_list_of(value, _is_text)


def has_text(mapping: object, *keys: str) -> bool:
    return isinstance(mapping, Mapping) and all(isinstance(mapping.get(key), str) for key in keys)


def is_finding(item: Any) -> bool:
    if not (has_text(item, "id", "area", "status", "summary") and item["status"] in STATUSES):
        return False
    remedy = item.get("remedy", False)
    has_disruption = has_text(remedy, "text", "disruption") and remedy["disruption"] in map(str, Disruption)
    return is_lines(item.get("evidence")) and (remedy is None or (has_disruption and "role" in remedy))


def _is_port(item: Any) -> bool:
    is_named = has_text(item, "port", "rail", "status") and item["status"] in STATUSES
    return is_named and all(
        item.get(key, "") is None or is_rate(item.get(key)) for key in ("sent_gbps", "received_gbps")
    )


def is_node(node: Any, finding: Callable[[Any], bool] = is_finding) -> bool:
    return (
        has_text(node, "status")
        and node["status"] in STATUSES
        and node.get("outcome", "untouched") in OUTCOMES
        and is_list_of(node.get("findings"), finding)
        and _values(node.get("facts", {}), str, int)
        and _values(node.get("uncompared", {}), str, type(None))
        and is_list_of(node.get("changes", []), lambda change: has_text(change, "summary") and _values(change, str))
        and is_list_of(node.get("deferred", []), lambda held: has_text(held, "id", "reason"))
        and is_list_of(node.get("fabric", []), _is_port)
        and is_lines(node.get("notes", []))
        and _is_text(node.get("error", ""))
        and _is_text(node.get("checked_at", ""))
    )
