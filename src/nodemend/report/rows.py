"""What needs attention, with the hosts that share a finding in one row."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Disruption, Status, is_worth_showing
from nodemend.report import Node, Report

#: The subject of a row about a node that gave no findings.
WHOLE_NODE = "-"


@dataclass
class Row:
    subject: str
    status: str
    summary: str
    evidence: list[str]
    remedy: Node | None
    hosts: list[str] = field(default_factory=list)
    evidence_differs: bool = False

    @property
    def proof(self) -> list[str]:
        """The first host's evidence, under its name if the others have their own."""
        return [f"{self.hosts[0]}: {line}" if self.evidence_differs else line for line in self.evidence]


def rows_of(report: Report) -> list[Row]:
    rows: dict[tuple[str, ...], Row] = {}
    for node in report.nodes:
        found = list(filter(is_worth_showing, node["findings"]))
        if node["status"] == "skipped" and not found:
            # Nothing applied here, and without the reasons that would look like a clean bill of health.
            found = list({each["area"]: {**each, "id": each["area"]} for each in reversed(node["findings"])}.values())
        if "error" in node and node.get("outcome") != "failed":
            error = {"id": WHOLE_NODE, "status": node["status"], "summary": node["error"]}
            found.append({**error, "evidence": [], "remedy": None})
        for each in found:
            key = (each["id"], each["status"], each["summary"], str(each["remedy"]))
            row = rows.setdefault(key, Row(*key[:3], each["evidence"], each["remedy"]))
            row.hosts.append(node["name"])
            row.evidence_differs |= each["evidence"] != row.evidence
    # Faults come before unreachable hosts: they are what the reader can act on.
    return sorted(rows.values(), key=lambda row: (row.status != "fault", -Status.named(row.status)))


def tally(report: Report) -> list[tuple[str, int]]:
    """How many nodes have each status, the worst first."""
    counts = Counter(node["status"] for node in report.nodes)
    return sorted(counts.items(), key=lambda pair: -Status.named(pair[0]))


def allowing(disruptions: Iterable[str]) -> list[str]:
    level = max(map(Disruption.named, disruptions))
    return ["--allow", str(level)] if level >= Disruption.DRAIN else []


def permission(rows: list[Row]) -> list[str]:
    return allowing(row.remedy["disruption"] for row in rows if row.remedy)


def _finishing_undo(report: Report, suggest: Callable[..., str]) -> str | None:
    waiting = {node["name"]: held for node in report.nodes for held in node.get("deferred", ())}
    if not waiting:
        return None
    run = next(iter(waiting.values()))["id"]
    return suggest("undo", list(waiting), "--run", run, *allowing(held["disruption"] for held in waiting.values()))


def next_command(rows: list[Row], report: Report) -> str | None:
    if report.suggest is None:
        return None
    if report.task == "undo":
        return _finishing_undo(report, report.suggest)
    repairable = [row for row in rows if Status.named(row.status).broken and row.remedy and row.remedy["role"]]
    hosts = {host for row in repairable for host in row.hosts}
    in_order = [node["name"] for node in report.nodes if node["name"] in hosts]
    return report.suggest("repair", in_order, *permission(repairable)) if repairable else None
