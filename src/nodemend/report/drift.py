"""The odd node out: compare like nodes, and warn about the minority."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

from ansible_collections.nodemend.gpu.plugins.module_utils import catalogue
from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Comparison, Finding, Status
from nodemend.report import Node, worst_of

_COMPARISONS = catalogue.comparisons()
_COUNTS = [comparison for comparison in _COMPARISONS if comparison.counts_parts]
_IDS = frozenset(comparison.id for comparison in _COMPARISONS)


def _grouped(nodes: Iterable[Node], key: Callable[[Node], Hashable]) -> Iterable[list[Node]]:
    groups = defaultdict(list)
    for node in nodes:
        groups[key(node)].append(node)
    return groups.values()


def _classes(nodes: Iterable[Node]) -> Iterator[list[Node]]:
    """Nodes of one make. Several that share other counts, and are a quarter of their make, were built that way."""
    for make in _grouped(nodes, lambda node: tuple(node["facts"].get(key) for key in ("arch", "model", "gpu_model"))):
        builds = _grouped(make, lambda node: tuple(node["facts"].get(count.fact) for count in _COUNTS))
        usual, *others = sorted(builds, key=len, reverse=True)
        for build in others:
            if len(build) > 1 and 4 * len(build) >= len(make):
                yield build
            else:
                usual += build
        yield usual


def _comparable(nodes: list[Node], comparison: Comparison) -> Iterable[list[tuple[Node, object]]]:
    """The nodes with their values: one list, or one for each model."""
    values = [(node, node["facts"][comparison.fact]) for node in nodes if node["facts"].get(comparison.fact, "") != ""]
    if not comparison.by_model:
        return [values]
    models: dict[str, list[tuple[Node, object]]] = defaultdict(list)
    for node, listed in values:
        for entry in str(listed).split(", "):
            model, _, value = entry.partition(": ")
            models[model].append((node, f"{value} on {model}"))
    return models.values()


def _minority(values: list[tuple[Node, object]], comparison: Comparison) -> Iterator[tuple[Node, str]]:
    tally = Counter(value for _, value in values)
    leaders = tally.most_common(2)
    for node, value in values if len(tally) > 1 else ():
        usual, others = next(leader for leader in leaders if leader[0] != value)
        # In a tie nobody is the norm, so both sides are told.
        if others >= tally[value]:
            rest = f"{others} others have" if others > 1 else "1 other has"
            yield node, f"has {comparison.wording.format(value)}; {rest} {usual}"


def _outliers(nodes: list[Node], comparison: Comparison) -> Iterator[tuple[Node, Finding]]:
    differences: dict[str, list[str]] = defaultdict(list)
    for values in _comparable(nodes, comparison):
        for node, difference in _minority(values, comparison):
            differences[node["name"]].append(difference)
    for node in nodes:
        if node["name"] in differences:
            summary, *others = differences[node["name"]]
            yield node, comparison.check.warn(summary, others)


def with_drift(nodes: Sequence[Node]) -> list[Node]:
    """Drift from an earlier report is dropped first, because the company that a node keeps has changed."""
    found: dict[str, list[Node]] = defaultdict(list)
    for like in _classes(node for node in nodes if node.get("facts")):
        for comparison in _COMPARISONS:
            for node, finding in _outliers(like, comparison):
                uncompared = node.get("uncompared", {})
                if finding.id not in uncompared:
                    found[node["name"]].append(finding.to_json())
                elif uncompared[finding.id]:
                    found[node["name"]].append(finding.waive(uncompared[finding.id]).to_json())

    def updated(node: Node) -> Node:
        findings = [each for each in node["findings"] if each["id"] not in _IDS] + found.get(node["name"], [])
        # A status above `warn` may come from an error, which no finding shows.
        floor = [node["status"]] if Status.named(node["status"]) > Status.WARN or not node["findings"] else []
        return {**node, "status": worst_of([*floor, *(each["status"] for each in findings)]), "findings": findings}

    return [updated(node) for node in nodes]
