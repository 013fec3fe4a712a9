"""What has changed on each node between an older report and this one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ansible_collections.nodemend.gpu.plugins.module_utils import catalogue
from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance.unfinished import UNFINISHED
from nodemend.report import Node
from nodemend.report.drift import with_drift

#: The id of a change in the node as a whole: it is new, or one of the two results has no findings.
WHOLE_NODE = "node"
Change = dict[str, Any]

_COMPARISONS = catalogue.comparisons()
_DRIFT = frozenset(comparison.id for comparison in _COMPARISONS)
#: The area that gathers each fact. The other facts are gathered whatever is selected.
_AREA_OF_FACT = {comparison.fact: comparison.check.area for comparison in _COMPARISONS}
_QUIET = ("ok", "skipped", None)


@dataclass(frozen=True)
class Baseline:
    """The older report."""

    nodes: Mapping[str, Node]

    def vanished(self, nodes: Sequence[Node]) -> list[Node]:
        present = {node["name"] for node in nodes}
        return [node for name, node in self.nodes.items() if name not in present]


def _change(name: str, before: object, after: object) -> Change:
    return {"id": name, "before": before, "after": after}


def _status_without_finding(node: Node, finding_id: str) -> str | None:
    """None for a check that was not run. A few checks give a finding only when something is wrong."""
    was_compared = finding_id in _DRIFT and bool(node.get("facts")) and finding_id not in node.get("uncompared", {})
    return "ok" if was_compared or finding_id == UNFINISHED.id else None


def _in_findings(old: Node, new: Node) -> Iterator[Change]:
    before, after = ({finding["id"]: finding for finding in node["findings"]} for node in (old, new))
    for name in {**after, **before}:
        was = before[name]["status"] if name in before else _status_without_finding(old, name)
        now = after[name]["status"] if name in after else _status_without_finding(new, name)
        if was != now:
            # A check that passes in one report and was not run in the other says nothing about the node.
            if None not in (was, now) or was not in _QUIET or now not in _QUIET:
                yield _change(name, was, now)
        # The summary of a drift counts the other nodes, and this node's part in it is a fact.
        elif now not in _QUIET and name not in _DRIFT and before[name]["summary"] != after[name]["summary"]:
            yield _change(name, f"{was}: {before[name]['summary']}", f"{now}: {after[name]['summary']}")


def _has_looked_for(node: Node, fact: str) -> bool:
    """A result without a time is from an earlier release, which may not have known the fact."""
    is_selected = any(finding["area"] == _AREA_OF_FACT.get(fact) for finding in node["findings"])
    return is_selected and bool(node.get("facts")) and "checked_at" in node


def _in_facts(old: Node, new: Node) -> Iterator[Change]:
    before, after = old.get("facts", {}), new.get("facts", {})
    for name in {**before, **after}:
        if before.get(name, "") == after.get(name, ""):
            continue
        if all(name in node.get("facts", {}) or _has_looked_for(node, name) for node in (old, new)):
            yield _change(name, before.get(name), after.get(name))


def changes(old: Node | None, new: Node) -> list[Change]:
    if old is None:
        return [_change(WHOLE_NODE, None, new["status"])]
    if not (old["findings"] and new["findings"]) and old["status"] != new["status"]:
        return [_change(WHOLE_NODE, old["status"], new["status"])]
    return [*_in_facts(old, new), *_in_findings(old, new)]


def with_since(nodes: Sequence[Node], baseline: Baseline) -> list[Node]:
    """A drift depends on the company that a node keeps, so both sides are compared among the nodes that both have."""
    shared = [node for node in nodes if node["name"] in baseline.nodes]
    pairs = zip(with_drift([baseline.nodes[node["name"]] for node in shared]), with_drift(shared), strict=True)
    found = {new["name"]: changes(old, new) for old, new in pairs}
    return [{**node, "since": found[node["name"]] if node["name"] in found else changes(None, node)} for node in nodes]
