"""Build a node's entry in the JSON report, and the lines that a playbook prints about it."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from typing import Any

from ..module_utils.finding import Status, is_worth_showing
from . import shape


def now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def node_of(name: str, answer: Mapping[str, Any]) -> dict[str, Any]:
    """From a module's answer, which may be only an error.

    The time is the controller's. A node whose clock runs ahead would outrank the later news that it is unreachable.
    """
    if "node" in answer and not shape.is_node(answer["node"]):
        answer = {"error": "its answer does not follow the schema"}
    unseen: dict[str, Any] = {"status": "unreachable" if answer.get("lost") else "unknown", "findings": []}
    error = {"error": str(answer["error"])} if "error" in answer else {}
    told = {key: it for key, it in answer.get("node", unseen).items() if key != "name"}
    return {"name": name, **told, **error, "checked_at": now()}


def with_outcome(
    node: Mapping[str, Any], outcome: str, plan: Mapping[str, Any] | None, changes: Sequence[Mapping[str, str]] = ()
) -> dict[str, Any]:
    items = plan["items"] if plan else ()
    return {
        **node,
        "outcome": outcome,
        "changed": bool(changes),
        "changes": list(changes),
        "deferred": [
            {"id": item["id"], "reason": item["held"], "disruption": item["disruption"]}
            for item in items
            if item["held"]
        ],
        "notes": list(plan["notes"]) if plan else [],
    }


def resting_outcome(node: Mapping[str, Any], plan: Mapping[str, Any] | None) -> str:
    """The outcome if nothing more is done on the node."""
    if "error" in node:
        return "failed" if node["findings"] else "not_reached"
    if plan is None:
        return "untouched"
    if plan["work"]:
        return "not_reached"
    return "deferred" if plan["items"] else "untouched"


def report(node: Mapping[str, Any]) -> list[str]:
    lines = [f"{node.get('outcome', node['status'])}: {node['error']}"] if "error" in node else []
    if node.get("outcome") == "not_reached" and not lines:
        lines.append("not reached: the rollout stopped before this host")
    for finding in sorted(node["findings"], key=lambda finding: -Status.named(finding["status"])):
        if is_worth_showing(finding):
            lines.append(f"{finding['status']} {finding['id']}: {finding['summary']}")
            lines += [f"    {line}" for line in finding["evidence"]]
            if finding["remedy"]:
                lines.append(f"    fix: {finding['remedy']['text']}")
    lines += [f"deferred {held['id']}: {held['reason']}" for held in node.get("deferred", ())]
    for run in node.get("history", ()):
        heading = " ".join([run["run"], run["started"], *who_and_why(run), run["state"], *who_and_why(run, "undo_")])
        lines.append(f"{heading}: {'; '.join(run['changes'])}")
    return lines + list(node.get("notes", ())) or [node["status"]]


def who_and_why(run: Mapping[str, Any], prefix: str = "") -> list[str]:
    """For a run of a node's history, or with the `prefix` undo_ for its undo."""
    by, reason = run.get(f"{prefix}by"), run.get(f"{prefix}reason")
    return [text for text in (by and f"by {by}", reason and f"({reason})") if text]


def published(node: Mapping[str, Any], task: str | None = None) -> dict[str, Any]:
    """The keys of a task's result that the playbooks, the command and AWX read."""
    unfinished = node.get("outcome") in ("failed", "deferred", "not_reached")
    faulty = unfinished if task == "undo" else Status.named(node["status"]).broken
    brief = {key: node[key] for key in ("status", "outcome", "changed", "error") if key in node}
    brief["findings"] = [finding for finding in node["findings"] if Status.named(finding["status"]) > Status.OK]
    return {
        "node": node,
        "report": report(node),
        "passed": not faulty and "error" not in node,
        # As set_stats would, without the cost of one more task for each host.
        "ansible_stats": {"data": {"nodemend": {node["name"]: brief}}, "per_host": False, "aggregate": True},
    }
