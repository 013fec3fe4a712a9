"""One plan for a whole rollout: which hosts get what, and how disruptive it is."""

from collections.abc import Iterator, Mapping
from typing import Any

from ansible_collections.nodemend.gpu.plugins.module_utils.formats.text import count, printable
from nodemend.report.words import DISRUPTIONS, fold

#: In the order of the rollout, with why a queue comes late.
_QUEUES = {
    "unfinished": "",
    "idle": "",
    "busy": "Later, since they may be running jobs",
    "failed": "Last, since they failed before",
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
    first, *later = (queue for queue, names in queues.items() if names)
    yield f"  {queues[first][0]} goes first and alone, as the canary."
    yield from (f"  {_QUEUES[queue]}: {fold(queues[queue])}." for queue in later if _QUEUES[queue])


def plan_text(plans: Mapping[str, Mapping[str, Any]]) -> str:
    """`plans` is in the order of the inventory."""
    groups: dict[tuple[str, ...], list[str]] = {}
    for name, plan in plans.items():
        groups.setdefault(_lines(plan), []).append(name)
    text = [f"Plan for {count(len(plans), 'host')}:"]
    for (cost, *lines), hosts in groups.items():
        text += [f"  {fold(hosts)} ({cost})", *(f"    {line}" for line in lines)]
    return printable("\n".join([*text, *(_order(plans) if len(plans) > 1 else ())]))
