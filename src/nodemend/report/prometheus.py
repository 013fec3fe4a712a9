"""Prometheus text, for node_exporter's textfile collector or a Pushgateway."""

from ansible_collections.nodemend.gpu.plugins.module_utils.formats.prometheus import exposition
from nodemend.report import Report


def render(report: Report) -> str:
    return exposition(report.nodes, report.exit_code)
