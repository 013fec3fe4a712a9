"""What a role has left alone, and the variable that would have it act. A role that did nothing must say so."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ..module_utils import catalogue

Finding = Mapping[str, Any]


def _settings() -> dict[str, str]:
    return {check.id: setting for area in catalogue.AREAS.values() for check, setting in area.acts_with.items()}


def _how_to_act(finding: Finding) -> str | None:
    """None for a finding that is fine, or that applies to no node like this one."""
    remedy, setting = finding["remedy"], _settings().get(finding["id"])
    if "waived" in finding:
        return "nodemend_ignore waives it"
    if finding["status"] == "warn" and remedy and remedy["role"]:
        return f"it is only a warning, which the role repairs with nodemend_only: [{finding['area']}, {finding['id']}]"
    if finding["status"] == "warn":
        return f"it acts with {setting}" if setting else "it is a warning that no role repairs"
    return f"it acts with {setting}" if finding["status"] == "skipped" and setting else None


def lines(node: Mapping[str, Any]) -> Iterator[str]:
    for finding in node["findings"]:
        how = _how_to_act(finding)
        if how:
            yield f"left alone: {finding['id']}: {finding['summary']}; {how}"
