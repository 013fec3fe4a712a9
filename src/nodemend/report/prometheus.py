"""Prometheus text, for node_exporter's textfile collector or a Pushgateway."""

from collections.abc import Iterator

from ansible_collections.nodemend.gpu.plugins.module_utils.formats.prometheus import exposition, gauge, sample
from nodemend.report import Report
from nodemend.report.since import WHOLE_NODE


def _changes(report: Report) -> Iterator[str]:
    """The values stay out: text that varies would make a new series each time."""
    if not report.baseline:
        return
    changed = [(node["name"], change["id"]) for node in report.nodes for change in node["since"]]
    changed += [(node["name"], WHOLE_NODE) for node in report.baseline.vanished(report.nodes)]
    yield from gauge("nodemend_changed", "1 for each finding or fact that differs from the older report.")
    yield from dict.fromkeys(sample("nodemend_changed", node=name, id=subject) for name, subject in changed)


def render(report: Report) -> str:
    return "\n".join([exposition(report.nodes, report.exit_code), *_changes(report)])
