"""JUnit XML, for CI: a suite for each node and a case for each area. It fails exactly when the exit code does."""

from collections.abc import Iterator
from html import escape

from ansible_collections.nodemend.gpu.plugins.module_utils.finding import is_worth_showing
from ansible_collections.nodemend.gpu.plugins.module_utils.formats import rates
from ansible_collections.nodemend.gpu.plugins.module_utils.formats.text import printable
from nodemend.report import Node, Report, since_words, worst_of
from nodemend.report.words import remedy_text

_ELEMENTS = {"fault": "failure", "pending": "failure", "unknown": "error", "unreachable": "error", "skipped": "skipped"}
_COUNTS = {"failures": "failure", "errors": "error", "skipped": "skipped"}
#: A test case: its name, the XML element for its result (None if it passed), and its text.
Case = tuple[str, str | None, str]


def _text(value: str) -> str:
    return escape(printable(value))


def _details(findings: list[Node]) -> Iterator[str]:
    for finding in findings:
        if is_worth_showing(finding):
            yield f"{finding['status']} {finding['id']}: {finding['summary']}"
            yield from (f"  {line}" for line in finding["evidence"])
            if finding["remedy"]:
                yield f"  {remedy_text(finding['remedy'])}"


def _cases(node: Node, report: Report) -> Iterator[Case]:
    areas: dict[str, list[Node]] = {}
    if report.judges_findings:
        for finding in node["findings"]:
            areas.setdefault(finding["area"], []).append(finding)
    for area, findings in areas.items():
        measured = map(rates.of_port, node.get("fabric", ()) if area == "fabric" else ())
        text = "\n".join([*_details(findings), *measured])
        yield area, _ELEMENTS.get(worst_of(each["status"] for each in findings)), text
    if "error" in node or not areas:
        element = {1: "failure", 3: "error"}.get(report.verdict_on(node))
        yield report.task, element, str(node.get("error") or node.get("outcome", node["status"]))
    if changes := since_words.of_node(node, report):
        yield "since", None, "\n".join(changes)


def _case(node: str, name: str, element: str | None, text: str) -> str:
    head = f'    <testcase classname="{node}" name="{_text(name)}"'
    if element:
        message = f' message="{_text(text.splitlines()[0])}"' if text else ""
        return f"{head}><{element}{message}>{_text(text)}</{element}></testcase>"
    return f"{head}><system-out>{_text(text)}</system-out></testcase>" if text else f"{head}/>"


def _counts(elements: list[str | None]) -> str:
    return f'tests="{len(elements)}" ' + " ".join(f'{name}="{elements.count(it)}"' for name, it in _COUNTS.items())


def _suites(report: Report) -> Iterator[tuple[str, list[Case]]]:
    for node in report.nodes:
        yield _text(node["name"]), list(_cases(node, report))
    for node in report.baseline.vanished(report.nodes) if report.baseline else ():
        yield _text(node["name"]), [("since", "skipped", since_words.VANISHED.about([node["name"]]))]


def render(report: Report) -> str:
    lines, everything = [], []
    for name, cases in _suites(report):
        elements = [element for _, element, _ in cases]
        everything += elements
        lines += [
            f'  <testsuite name="{name}" {_counts(elements)}>',
            *(_case(name, *case) for case in cases),
            "  </testsuite>",
        ]
    head = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        f'<testsuites name="nodemend {report.task}" {_counts(everything)}>',
    ]
    return "\n".join([*head, *lines, "</testsuites>"])
