"""The part that each variable plays in a saved plan, and how the plan keeps its value."""

from __future__ import annotations

import json
from collections.abc import Container, Mapping
from typing import Any

from ...module_utils.formats.fingerprint import fingerprint
from ...module_utils.formats.text import redacted
from ...module_utils.policy import PRIVATE, Policy

PLAN_FILES = ("nodemend_plan", "nodemend_save_plan")
#: What is repaired: the running host, its next boot, or an image on it. A plan holds only for the same.
SUBJECT = ("nodemend_root", "nodemend_like", "nodemend_provisioning")
#: These may hold a password under any name, so a task's result lacks them, or has them only in part.
SECRET = (*PRIVATE, "nodemend_site_checks")
#: By the time that a host is checked, nodemend_like holds a whole capture's hardware.
_NEVER_SHOWN = (*SECRET, "nodemend_like")
#: These choose among the work, so a change in them shows in the work itself if it matters.
_CHOICE = ("nodemend_only", "nodemend_skip", "nodemend_ignore", "nodemend_prove", "nodemend_allow")
#: These say how fast and why, and not what is done.
_PACE = (
    *("nodemend_batch", "nodemend_max_failures", "nodemend_reason", "nodemend_command_timeout"),
    *("nodemend_drain_timeout", "nodemend_reboot_timeout", "nodemend_settle_timeout", "nodemend_bundle"),
)
_OF_OTHER_COMMANDS = ("nodemend_undo_", "nodemend_fabric_", "nodemend_capture_dir", "nodemend_anonymise")
#: What Ansible would evaluate or decrypt in the value of `-e`.
_ACTIVE_MARKS = ("{{", "{%", "{#", "#jinja2", "__ansible")


def is_inert(value: object) -> bool:
    return not any(mark in json.dumps(value) for mark in _ACTIVE_MARKS)


def _has_no_secret(value: object) -> bool:
    text = json.dumps(value)
    return redacted(text) == text


def kept(value: object, salt: str, may_show: bool = True) -> object:
    """The value itself, or its fingerprint if it may hold a secret."""
    return value if may_show and _has_no_secret(value) else fingerprint(value, salt)


def _set_for_repair(policy: Policy, also: Container[str] = ()) -> dict[str, Any]:
    """Without the defaults, so that a plan stays short, and outlives a release that adds a variable."""
    defaults = Policy().to_json()
    return {
        name: value
        for name, value in policy.to_json().items()
        if (value != defaults[name] or name in also) and not name.startswith((*PLAN_FILES, *_OF_OTHER_COMMANDS))
    }


def binding(policy: Policy, salt: str) -> dict[str, object]:
    """The variables that must be the same when the plan is applied."""
    return {
        name: kept(value, salt, may_show=name not in _NEVER_SHOWN)
        for name, value in _set_for_repair(policy).items()
        if name not in (*_CHOICE, *_PACE)
    }


def options(policy: Policy) -> dict[str, Any]:
    """Those of a command line's variables that the plan may give again, so that the user need not.

    The subject is not among them: like the hosts, it is for the user to name. One that is given its default is, since
    it outranks the inventory.
    """
    return {
        name: value
        for name, value in _set_for_repair(policy, policy.given).items()
        if name not in (*_NEVER_SHOWN, *SUBJECT) and _has_no_secret(value) and is_inert(value)
    }


def unset_since(planned: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
    """The variables of a `binding` that the policy `now`, as a task's result has it, leaves at their defaults."""
    defaults = Policy().public()
    return [name for name in planned if name in defaults and now[name] == defaults[name]]


def subject(variables: Mapping[str, Any]) -> str:
    if variables.get("nodemend_root"):
        return f"the image in {variables['nodemend_root']}"
    return "a node being provisioned" if variables.get("nodemend_provisioning") else "the running host"
