"""The public JSON document, as schema.json describes it. Each finding is one line, which suits grep and diff."""

import json

from ansible_collections.nodemend.gpu.plugins.module_utils.finding import SCHEMA
from nodemend.report import Node, Report


def _lines(items: list[str], indent: str) -> str:
    return f"[\n{indent}  " + f",\n{indent}  ".join(items) + f"\n{indent}]" if items else "[]"


def render(report: Report) -> str:
    # A merged report shares one object among all the nodes that have the same finding.
    encoded: dict[int, str] = {}

    def node_text(node: Node) -> str:
        for finding in node["findings"]:
            if id(finding) not in encoded:
                encoded[id(finding)] = json.dumps(finding)
        rest = json.dumps({key: value for key, value in node.items() if key != "findings"})
        return f'{rest[:-1]}, "findings": {_lines([encoded[id(finding)] for finding in node["findings"]], "  ")}}}'

    about: dict[str, object] = {"schema": SCHEMA, **({"dry_run": True} if report.dry_run else {})}
    if report.baseline:
        about["vanished"] = [node["name"] for node in report.baseline.vanished(report.nodes)]
    head = json.dumps(about)
    return f'{head[:-1]}, "nodes": {_lines([node_text(node) for node in report.nodes], "")}}}'
