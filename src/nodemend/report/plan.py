"""One plan for a whole rollout: which hosts get what, and how disruptive it is."""

from collections.abc import Iterator, Mapping
from typing import Any

from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Disruption
from ansible_collections.nodemend.gpu.plugins.module_utils.formats.text import count, printable
from nodemend.report.words import DISRUPTIONS, fold

#: In the order of the rollout.
_QUEUES = {
    "unfinished": "Before the canary, since a run left them unfinished",
    "failed": "Before the canary, since they failed before",
    "idle": "",
    "busy": "Later, since they may be running jobs",
}


def _lines(plan: Mapping[str, Any]) -> tuple[str, ...]:
    lines = ["finish an earlier run, and give the node back"] if plan["unfinished"] else []
    for item in plan["items"]:
        lines.append(f"{item['id']}: {item['text']}")
        if item["held"]:
            lines.append(f"  {'will be written, but not made live' if item['writes'] else 'not now'}: {item['held']}")
    return (DISRUPTIONS[plan["disruption"]], *lines, *plan["notes"])


def _order(plans: Mapping[str, Mapping[str, Any]]) -> Iterator[str]:
    queues = {queue: [name for name, plan in plans.items() if plan["queue"] == queue] for queue in _QUEUES}
    in_service = queues["idle"] or queues["busy"]
    for queue, names in queues.items():
        if names is in_service and names:
            canary = max(names, key=lambda name: Disruption.named(plans[name]["disruption"]))
            yield f"  {canary} goes first and alone, as the canary."
        elif names:
            yield f"  {_QUEUES[queue]}: {fold(names)}."


def plan_text(plans: Mapping[str, Mapping[str, Any]]) -> str:
    """`plans` is in the order of the inventory."""
    groups: dict[tuple[str, ...], list[str]] = {}
    for name, plan in plans.items():
        groups.setdefault(_lines(plan), []).append(name)
    text = [f"Plan for {count(len(plans), 'host')}:"]
    for (cost, *lines), hosts in groups.items():
        text += [f"  {fold(hosts)} ({cost})", *(f"    {line}" for line in lines)]
    if len(plans) > 1:
        text += _order(plans)
    return printable("\n".join(text))
