"""The runs that `undo --list` shows: the newest first, each with the hosts that have it."""

from collections.abc import Iterator, Sequence

from ansible_collections.nodemend.gpu.plugins.module_utils.formats.text import printable
from ansible_collections.nodemend.gpu.plugins.plugin_utils import run_order
from ansible_collections.nodemend.gpu.plugins.plugin_utils.result import who_and_why
from nodemend.report import Node
from nodemend.report.words import fold


def _run(records: Sequence[tuple[str, Node]]) -> Iterator[str]:
    groups: dict[tuple[str, ...], list[str]] = {}
    for host, run in records:
        undone = [" ".join(["undone", *who_and_why(run, "undo_")])] if who_and_why(run, "undo_") else []
        groups.setdefault((run["state"], *dict.fromkeys(run["changes"]), *undone), []).append(host)
    first, started = records[0][1], min(run["started"] for _, run in records)
    yield "  ".join([first["run"], started, *who_and_why(first)])
    for (state, *changes), hosts in groups.items():
        yield f"  {fold(hosts)}  {state}"
        yield from (f"      {change}" for change in changes)


def history_text(nodes: Sequence[Node]) -> str:
    runs: dict[str, list[tuple[str, Node]]] = {}
    without_history: dict[str, list[str]] = {}
    for node in nodes:
        for run in reversed(node.get("history", ())):
            runs.setdefault(run["run"], []).append((node["name"], run))
        if not node.get("history"):
            without_history.setdefault(node.get("error", "no runs"), []).append(node["name"])
    # In the order in which a plain `undo` takes them.
    newest_first = run_order.newest_first(node.get("history", ()) for node in nodes)
    lines = [line for run in newest_first for line in _run(runs[run])]
    return printable("\n".join([*lines, *(f"{fold(hosts)}: {why}" for why, hosts in without_history.items())]))
