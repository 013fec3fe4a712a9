"""The one call that a healthy host costs: check it, and if asked, plan."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .changes.error import RepairError
from .formats.text import redacted
from .node import CannotLook, Node
from .policy import Policy
from .survey import Survey, survey
from .system import intended


def _planned(node: Node, policy: Policy, task: str, found: Survey, controller_boot: str) -> dict[str, Any]:
    # Imported here because the node compiles whatever it imports, every time, and `check` needs none of it.
    from .maintenance import marker, planning, undo
    from .system import scheduler

    if task == "undo" and policy.nodemend_undo_list:
        return {"history": undo.history(node)}
    plan = planning.make(node, policy, task, found, controller_boot)
    if not plan.work:
        return {"plan": plan.to_json(), **({"history": undo.history(node)} if task == "undo" else {})}
    note = marker.load(node)
    if note:
        queue = "failed" if note.get("failure") else "unfinished"
    else:
        queue = "busy" if scheduler.is_busy(node, policy) else "idle"
    return {"plan": plan.to_json(), "queue": queue}


def inspect(node: Node, variables: Mapping[str, Any] | None, task: str | None, controller_boot: str) -> dict[str, Any]:
    policy = Policy(variables)
    node = intended.node_for(node, policy)
    if task == "history":
        from .maintenance import undo

        return {"history": undo.history(node), "is_root": node.is_root}
    found = survey(node, policy)
    result = {"node": found.to_json(), "is_root": node.is_root}
    try:
        return {**result, **(_planned(node, policy, task, found, controller_boot) if task else {})}
    except (RepairError, CannotLook) as error:
        return {**result, "error": redacted(str(error))}
