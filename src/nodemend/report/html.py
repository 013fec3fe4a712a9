"""One self-contained page. Text from nodes travels as JSON, and page.js only ever sets it as text."""

import base64
import hashlib
import json
from pathlib import Path

import jinja2

from ansible_collections.nodemend.gpu.plugins.module_utils.formats import rates
from ansible_collections.nodemend.gpu.plugins.module_utils.formats.text import count, printable
from nodemend.report import Node, Report, since_words
from nodemend.report.rows import next_command, rows_of, tally
from nodemend.report.words import VERDICTS, outcome_text, remedy_text

_PAGE = Path(__file__).with_name("page")


def _csp_hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _data(report: Report) -> dict[str, object]:
    """Each distinct finding once; a node lists the numbers of its own."""
    numbers: dict[tuple[object, ...], int] = {}
    by_identity: dict[int, int] = {}

    def number(finding: Node) -> int:
        if id(finding) not in by_identity:
            remedy = remedy_text(finding["remedy"]) if finding["remedy"] else ""
            words = (*(finding[key] for key in ("id", "area", "status", "summary")), remedy, *finding["evidence"])
            by_identity[id(finding)] = numbers.setdefault(tuple(map(printable, words)), len(numbers))
        return by_identity[id(finding)]

    def notes(node: Node) -> list[str]:
        outcome = [f"Outcome: {outcome_text(node['outcome'], report.task)}"] if "outcome" in node else []
        lines = (*outcome, node.get("error", ""), *node.get("notes", ()), *since_words.of_node(node, report))
        return [printable(line) for line in lines if line]

    def ports(node: Node) -> list[list[str]]:
        return [
            [printable(port["rail"]), port["status"], rates.both_ways(port), printable(rates.of_port(port))]
            for port in node.get("fabric", ())
        ]

    nodes = [
        [printable(node["name"]), node["status"], notes(node), list(map(number, node["findings"])), *ports(node)]
        for node in report.nodes
    ]
    return {"findings": list(numbers), "nodes": nodes}


def render(report: Report) -> str:
    script, style = ((_PAGE / name).read_text(encoding="utf-8") for name in ("page.js", "page.css"))
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    return environment.from_string((_PAGE / "page.html").read_text(encoding="utf-8")).render(
        title=f"nodemend {report.task}",
        verdict=VERDICTS[report.exit_code],
        code=report.exit_code,
        nodes=count(len(report.nodes), "node"),
        tally=tally(report),
        command=next_command(rows_of(report), report),
        since=since_words.heading(report),
        changes=since_words.of_fleet(report) if report.baseline else [],
        # Without a `<`, nothing in the data can end its element.
        data=json.dumps(_data(report), separators=(",", ":")).replace("<", "\\u003c"),
        policy=f"default-src 'none'; script-src {_csp_hash(script)}; style-src {_csp_hash(style)}",
        script=script,
        style=style,
    )
