"""What the probe prints after a fabric test. It is for someone who wants to know which nodes to leave out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..finding import Status, is_worth_showing
from ..formats import rates
from ..formats.text import count, first_few, printable

_MOST_NAMES = 8


class Report(NamedTuple):
    nodes: list[dict[str, Any]]
    exclude: list[str]


def rows(report: Report) -> list[dict[str, Any]]:
    """Each finding that needs attention once, with its nodes before its id."""
    groups: dict[tuple[str, str], tuple[dict[str, Any], list[str]]] = {}
    for node in report.nodes:
        for each in node["findings"]:
            if is_worth_showing(each) or each["status"] == "skipped":
                groups.setdefault((each["id"], each["summary"]), (each, []))[1].append(printable(node["name"]))
    return [{**each, "id": f"{first_few(names, _MOST_NAMES)}  {each['id']}"} for each, names in groups.values()]


def advice(report: Report) -> str:
    if report.exclude:
        return printable(f"Give srun or sbatch: --exclude={','.join(report.exclude)}")
    statuses = {Status.named(node["status"]) for node in report.nodes}
    if Status.FAULT in statuses:
        return "No node stands out, so leaving some out would not help"
    return "No node to exclude" + (", but not every node could be judged" if Status.UNKNOWN in statuses else "")


def summary(report: Report) -> Iterator[str]:
    tally = Counter(node["status"] for node in report.nodes)
    statuses = (f"{tally[status]} {status}" for status in sorted(tally, key=Status.named, reverse=True))
    yield from [""] * bool(rows(report))
    yield from rates.by_rail(report.nodes)
    yield f"{count(len(report.nodes), 'node')}: {', '.join(statuses)}"
    yield advice(report)
