"""The public JSON document."""

import json

from nodemend.report import SCHEMA, Report


def render(report: Report) -> str:
    dry_run = {"dry_run": True} if report.dry_run else {}
    return json.dumps({"schema": SCHEMA, **dry_run, "nodes": report.nodes}, indent=2)
