"""The report for a terminal: one row for the hosts that share a finding, faults first, then the next command."""

import shutil
import sys
import textwrap
from collections import Counter
from collections.abc import Iterator

import click

from ansible_collections.nodemend.gpu.plugins.module_utils.formats import rates
from ansible_collections.nodemend.gpu.plugins.module_utils.formats.text import count, printable
from nodemend.report import Node, Report, since_words
from nodemend.report.rows import WHOLE_NODE, Row, next_command, permission, rows_of, tally
from nodemend.report.words import fold, outcome_text, remedy_text

_COLOURS = {
    "unreachable": "red", "fault": "red", "failed": "red", "pending": "magenta", "unknown": "cyan", "warn": "yellow",
    "deferred": "yellow", "not reached": "yellow", "ok": "green", "repaired": "green", "undone": "green",
    "+": "green", "-": "red",
}  # fmt: skip
_WIDEST_HOSTS = 24


def _painted(word: str, width: int = 0) -> str:
    return click.style(word.ljust(width), fg=_COLOURS.get(word), bold=True)


def _details(row: Row, report: Report) -> Iterator[str]:
    yield from row.proof
    if row.remedy:
        yield remedy_text(row.remedy)
        if row.status == "warn" and row.remedy.get("role") and report.suggest:
            yield f"$ {report.suggest('repair', row.hosts, '--only', row.subject, *permission([row]))}"


def _findings(rows: list[Row], report: Report) -> Iterator[str]:
    names = [fold(row.hosts) for row in rows]
    hosts_width = max((len(name) for name in names if len(name) <= _WIDEST_HOSTS), default=0)
    subject_width = max((len(row.subject) for row in rows), default=0)
    status_width = max((len(row.status) for row in rows), default=0)
    indent = " " * (hosts_width + 2)
    # In a pipe nothing is wrapped, so that grep finds whole sentences.
    columns = max(shutil.get_terminal_size().columns, 60) if sys.stdout.isatty() else sys.maxsize
    wrapper = textwrap.TextWrapper(
        columns, f"{indent}  ", f"{indent}    ", break_long_words=False, break_on_hyphens=False
    )
    for name, row in zip(names, rows, strict=True):
        if len(name) > hosts_width:
            yield name
            name = ""
        head = f"{name:{hosts_width}}  {printable(row.subject):{subject_width}}  "
        summary = printable(row.summary)
        fits = len(head) + status_width + 2 + len(summary) <= columns
        yield f"{head}{_painted(row.status, status_width)}  {summary if fits else ''}".rstrip()
        for line in "\n".join([*([] if fits else [summary]), *_details(row, report)]).splitlines():
            if line.startswith("$ ") or columns == sys.maxsize:
                yield f"{indent}  {printable(line)}"
            else:
                yield wrapper.fill(printable(line))


def _account(node: Node, with_diffs: bool) -> Iterator[str]:
    for change in node.get("changes", ()):
        yield printable(
            change["summary"] + (f" ({change['path']})" if change.get("path", "") not in change["summary"] else "")
        )
        for line in printable(change.get("diff", "")).splitlines() if with_diffs else ():
            yield "  " + click.style(line, fg=_COLOURS.get(line[:1]))
    yield from (printable(f"{held['id']} waits: {held['reason']}") for held in node.get("deferred", ()))
    if node["outcome"] == "failed" and "error" in node:
        yield printable(f"error: {node['error']}")
    yield from map(printable, node.get("notes", ()))


def _outcome(node: Node, report: Report) -> str:
    return "would change" if report.dry_run and node["changes"] else outcome_text(node["outcome"], report.task)


def _outcomes(report: Report) -> Iterator[str]:
    groups: dict[tuple[str, ...], list[str]] = {}
    for node in report.nodes:
        if "outcome" in node:
            groups.setdefault((_outcome(node, report), *_account(node, report.dry_run)), []).append(node["name"])
    for (outcome, *lines), hosts in groups.items():
        if outcome != "untouched" or lines:
            yield from (f"{fold(hosts)}  {_painted(outcome)}", *(f"  {line}" for line in lines), "")


def _changes(report: Report) -> Iterator[str]:
    if report.baseline:
        yield from (f"{since_words.heading(report)}:", *(f"  {line}" for line in since_words.of_fleet(report)), "")


def _tally(report: Report) -> str:
    by_status = (f"{number} {_painted(status)}" for status, number in tally(report))
    checks = Counter(finding["status"] for node in report.nodes for finding in node["findings"])
    quiet = f"{count(checks['ok'], 'check')} passed, {checks['skipped']} did not apply"
    return f"{count(len(report.nodes), 'node')}: {', '.join(by_status) or 'nothing checked'} ({quiet})"


def _outcome_tally(report: Report) -> Iterator[str]:
    """On a fleet, the outcomes themselves have scrolled away by the end."""
    outcomes = Counter(_outcome(node, report) for node in report.nodes if "outcome" in node)
    if len(report.nodes) > 1 and set(outcomes) - {"untouched"}:
        yield "Outcome: " + ", ".join(f"{number} {_painted(outcome)}" for outcome, number in outcomes.most_common())


def _next(rows: list[Row], report: Report) -> Iterator[str]:
    if report.dry_run:
        yield "This was a dry run: nothing was changed."
    if command := next_command(rows, report):
        yield f"Next: {command}"
    elif rows and rows[0].subject != WHOLE_NODE and report.task != "undo":
        yield f"More: nodemend explain {printable(rows[0].subject)}"


def render(report: Report) -> str:
    rows = rows_of(report)
    findings, outcomes = [*_findings(rows, report), *([""] if rows else [])], list(_outcomes(report))
    # What was asked for comes last, where it stays on the screen: in a dry run, that is the diffs.
    body = findings + outcomes if report.dry_run else outcomes + findings
    return "\n".join(
        [
            *body,
            *rates.by_rail(report.nodes),
            *_changes(report),
            _tally(report),
            *_outcome_tally(report),
            *_next(rows, report),
        ]
    )
