"""The runs that `undo --list` shows."""

from collections.abc import Sequence

from ansible_collections.nodemend.gpu.plugins.module_utils.formats.text import printable
from nodemend.report import Node


def history_text(nodes: Sequence[Node]) -> str:
    lines = []
    for node in nodes:
        lines.append(f"{node['name']}: {node.get('error') or ('' if node.get('history') else 'no runs')}".rstrip())
        for run in reversed(node.get("history", ())):
            lines.append(f"  {run['run']}  {run['started']}  {run['state']}")
            lines += [f"      {change}" for change in dict.fromkeys(run["changes"])]
    return printable("\n".join(lines))
