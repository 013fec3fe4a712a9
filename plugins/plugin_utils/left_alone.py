"""What a role has left alone, and the variable that would have it act. A role that did nothing must say so."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ..module_utils import catalogue
from ..module_utils.policy import Policy

Finding = Mapping[str, Any]


def _setting(finding: Finding) -> str | None:
    area = catalogue.AREAS.get(finding["area"])
    settings = area.acts_with if area else {}
    return settings.get(finding["summary"]) or settings.get(finding["id"])


def _is_set_already(setting: str, policy: Policy) -> bool:
    variable = setting.partition(":")[0]
    return bool(policy.to_json().get(variable) != Policy().to_json().get(variable))


def _how_to_act(finding: Finding, policy: Policy) -> str | None:
    """None for a finding that is fine, or that applies to no node like this one."""
    remedy, setting = finding["remedy"], _setting(finding)
    if "waived" in finding:
        return "nodemend_ignore waives it"
    if finding["status"] == "warn" and remedy and remedy["role"]:
        selection = f"nodemend_only: [{finding['area']}, {finding['id']}]"
        return f"it is only a warning, which is repaired with {selection} in the vars of this role"
    if finding["status"] == "warn":
        return f"by hand: {remedy['text']}" if remedy else "it is a warning that no role repairs"
    if finding["status"] == "skipped" and setting:
        return "no variable changes that" if _is_set_already(setting, policy) else f"it acts with {setting}"
    return None


def lines(node: Mapping[str, Any], policy: Policy) -> Iterator[str]:
    if not node["findings"] and "error" not in node:
        yield "left alone: nodemend_only or nodemend_skip leaves out every check of this role"
    for finding in node["findings"]:
        how = _how_to_act(finding, policy)
        if how:
            yield f"left alone: {finding['id']}: {finding['summary']}; {how}"
