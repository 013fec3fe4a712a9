"""One plan for a whole rollout: which hosts get what, and how disruptive it is."""

from collections.abc import Mapping
from typing import Any

from ansible_collections.nodemend.gpu.plugins.module_utils.formats.text import count, printable
from nodemend.report.words import DISRUPTIONS, fold


def _lines(plan: Mapping[str, Any]) -> tuple[str, ...]:
    lines = ["finish an earlier run, and give the node back"] if plan["unfinished"] else []
    for item in plan["items"]:
        lines.append(f"{item['id']}: {item['text']}")
        if item["held"]:
            lines.append(f"  {'written, but not made live' if item['writes'] else 'not now'}: {item['held']}")
    return (DISRUPTIONS[plan["disruption"]], *lines, *plan["notes"])


def plan_text(plans: Mapping[str, Mapping[str, Any]]) -> str:
    groups: dict[tuple[str, ...], list[str]] = {}
    for name, plan in plans.items():
        groups.setdefault(_lines(plan), []).append(name)
    text = [f"Plan for {count(len(plans), 'host')}:"]
    for (cost, *lines), hosts in groups.items():
        text += [f"  {fold(hosts)} ({cost})", *(f"    {line}" for line in lines)]
    busy = [name for name, plan in plans.items() if plan["queue"] == "busy"]
    if busy and len(plans) > 1:
        text.append(f"  One canary goes first. Jobs are running on {fold(busy)}, so idle hosts go before.")
    return printable("\n".join(text))
