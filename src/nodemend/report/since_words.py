"""The changes since an older report as sentences: "gpu03 had 4 GPUs on Tuesday, and has 3"."""

from collections.abc import Iterator
from typing import NamedTuple

from ansible_collections.nodemend.gpu.plugins.module_utils import catalogue
from ansible_collections.nodemend.gpu.plugins.module_utils.formats.text import printable
from nodemend.report import Node, Report, times
from nodemend.report.since import WHOLE_NODE, Change
from nodemend.report.words import fold

#: The facts that count something: the noun, and what follows it.
_COUNTED = {
    "gpus": ("GPU", ""),
    "gpus_with_driver": ("GPU", " with the driver"),
    "adapters": ("RDMA adapter", ""),
    "active_ports": ("active RDMA port", ""),
    "fabric_ports": ("active fabric port", ""),
}
_WORDING = {
    **{comparison.fact: comparison.wording for comparison in catalogue.comparisons()},
    "arch": "architecture {}",
    "model": "machine model {}",
    "gpu_model": "GPU model {}",
}
_STATES = {"fault": "a fault", "warn": "a warning", None: "not checked"}
_NODE_STATES = {"fault": "faulty", "warn": "ok but for a warning"}


class Predicate(NamedTuple):
    """All of a sentence but its hosts."""

    of_one: str
    of_several: str

    def about(self, hosts: list[str]) -> str:
        text = self.of_one if len(hosts) == 1 else self.of_several
        return printable(f"{fold(hosts)}{text}").replace("\n", " ")


VANISHED = Predicate(
    " was in the older report, and is not in this one", " were in the older report, and are not in this one"
)


def _of_fact(change: Change, when: str) -> Predicate:
    name, was, now = change["id"], change["before"], change["after"]
    if was in (None, ""):
        had = f"no {name}"
    elif name in _COUNTED:
        noun, rest = _COUNTED[name]
        had = f"{was} {noun}{'' if str(was) == '1' else 's'}{rest}"
    else:
        had = _WORDING[name].format(was) if name in _WORDING else f"{name} {was}"
    has = "none" if now in (None, "") else now
    return Predicate(f" had {had} {when}, and has {has}", f" had {had} {when}, and have {has}")


def _state(value: str | None) -> str:
    status, _, summary = value.partition(": ") if value else (None, "", "")
    state = _STATES.get(status, str(status))
    return f"{state} ({summary})" if summary else state


def _of_finding(change: Change, node: Node, when: str) -> Predicate:
    text = f": {change['id']} was {_state(change['before'])} {when}, and is {_state(change['after'])}"
    if change["after"] in ("fault", "pending", "unknown", "warn", "skipped"):
        text += next(f": {each['summary']}" for each in node["findings"] if each["id"] == change["id"])
    return Predicate(text, text)


def _of_node(change: Change, when: str) -> Predicate:
    was, now = (_NODE_STATES.get(change[key], change[key]) for key in ("before", "after"))
    if was is None:
        return Predicate(f" is new in this report, and is {now}", f" are new in this report, and are {now}")
    return Predicate(f" was {was} {when}, and is {now}", f" were {was} {when}, and are {now}")


def _predicates(node: Node, report: Report) -> Iterator[Predicate]:
    old = report.baseline.nodes.get(node["name"], {}) if report.baseline else {}
    when = times.in_brief(times.checked_at(old), times.checked_at(node))
    for change in node.get("since", ()):
        if change["id"] in old.get("facts", {}) or change["id"] in node.get("facts", {}):
            yield _of_fact(change, when)
        elif change["id"] == WHOLE_NODE:
            yield _of_node(change, when)
        else:
            yield _of_finding(change, node, when)


def of_node(node: Node, report: Report) -> list[str]:
    return [predicate.about([node["name"]]) for predicate in _predicates(node, report)] if report.baseline else []


def of_fleet(report: Report) -> list[str]:
    """With the hosts that share a change in one sentence."""
    hosts: dict[Predicate, list[str]] = {}
    for node in report.nodes:
        for predicate in _predicates(node, report):
            hosts.setdefault(predicate, []).append(node["name"])
    for node in report.baseline.vanished(report.nodes) if report.baseline else ():
        hosts.setdefault(VANISHED, []).append(node["name"])
    return [predicate.about(names) for predicate, names in hosts.items()] or ["Nothing has changed."]


def heading(report: Report) -> str:
    older = report.baseline.nodes.values() if report.baseline else ()
    known = list(filter(None, map(times.checked_at, older)))
    return f"Changes since {times.in_full(max(known)) if known else 'the older report'}"
