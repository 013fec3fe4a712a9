"""Markdown, for a ticket."""

import re
from collections.abc import Iterator

from ansible_collections.nodemend.gpu.plugins.module_utils.formats import rates
from ansible_collections.nodemend.gpu.plugins.module_utils.formats.text import count, printable
from nodemend.report import Report, since_words
from nodemend.report.rows import Row, next_command, rows_of, tally
from nodemend.report.words import VERDICTS, fold, outcome_text, remedy_text


def _code(text: str) -> str:
    """Only a code span keeps a tracker from seeing links, mentions and markup in text from a node."""
    line = printable(" ".join(text.split("\n")))
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{fence} {line} {fence}" if "`" in line or not line else f"`{line}`"


def _item(row: Row) -> Iterator[str]:
    yield f"- **{row.status}** on {_code(fold(row.hosts))}, {_code(row.subject)}: {_code(row.summary)}"
    yield from (f"  - {_code(line)}" for line in row.proof)
    if row.remedy:
        label, _, text = remedy_text(row.remedy).partition(": ")
        yield f"  - {label.capitalize()}: {_code(text)}"


def _outcomes(report: Report) -> Iterator[str]:
    groups: dict[tuple[str, str], list[str]] = {}
    for node in report.nodes:
        if node.get("outcome", "untouched") != "untouched":
            groups.setdefault((node["outcome"], node.get("error", "")), []).append(node["name"])
    for (outcome, error), hosts in groups.items():
        cause = f", {_code(error)}" if error else ""
        yield f"- **{outcome_text(outcome, report.task)}**: {_code(fold(hosts))}{cause}"


def render(report: Report) -> str:
    rows = rows_of(report)
    statuses = ", ".join(f"{number} {status}" for status, number in tally(report))
    command, outcomes = next_command(rows, report), "\n".join(_outcomes(report))
    parts = [
        f"## nodemend {report.task}: {VERDICTS[report.exit_code]}",
        f"{count(len(report.nodes), 'node')}: {statuses or 'nothing checked'}.",
    ]
    if report.baseline:
        changes = "\n".join(f"- {_code(line)}" for line in since_words.of_fleet(report))
        parts.append(f"### {since_words.heading(report)}\n\n{changes}")
    if outcomes:
        parts.append(f"### Outcomes\n\n{outcomes}")
    if rows:
        parts.append("### Findings\n\n" + "\n".join(line for row in rows for line in _item(row)))
    if rails := rates.by_rail(report.nodes):
        parts.append("### Rates\n\n" + "\n".join(f"- {_code(line)}" for line in rails))
    if command:
        parts.append(f"Next: {_code(command)}")
    return "\n\n".join(parts)
