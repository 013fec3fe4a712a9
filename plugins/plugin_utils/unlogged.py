"""Keep the commands of the site's checks out of a node's log."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any


def variables(task_vars: Mapping[str, Any]) -> dict[str, Any]:
    """The variables for a module call. A module logs its arguments on the node, and a command may hold a password.

    `no_log` on the argument would do too much: it masks each of the policy's values wherever the answer has it.
    """
    return {**task_vars, **({"ansible_no_target_syslog": True} if task_vars.get("nodemend_site_checks") else {})}
