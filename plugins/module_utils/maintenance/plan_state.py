"""What a saved plan needs to know of a node besides its dry run. Nothing here writes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from ..changes import journal, snapshot
from ..changes.writer import Writer
from ..formats.fingerprint import fingerprint
from ..formats.text import redacted
from ..node import Node
from . import marker

ABSENT = "absent"


def _file(node: Node, path: str, salt: str) -> str:
    """Its content, mode and owner. A diff shows only the lines that change, and masks some of those."""
    state = snapshot.take(node, path)
    return fingerprint({key: it for key, it in state.items() if key != "xattrs"}, salt) if state else ABSENT


def _changes_in_place(node: Node) -> Iterator[dict[str, str]]:
    """The journalled changes that have been neither undone nor edited since."""
    for record in journal.readable(node):
        for entry in record.entries:
            if entry.get("undone"):
                continue
            if entry["kind"] != "file":
                yield {"summary": redacted(entry["summary"])}
            elif not snapshot.changed_since(snapshot.take(node, entry["path"]), entry):
                yield {"summary": redacted(entry["summary"]), "path": redacted(entry["path"])}


def _unfinished_run(node: Node) -> dict[str, Any] | None:
    left = marker.read(node)
    if left is None:
        return None
    return {"run": left.run, "task": left.task, "ids": left.ids, "failed": left.failure is not None}


def describe(writer: Writer, paths: Sequence[str], salt: str) -> dict[str, Any]:
    """It takes a `Writer` only to see the node as the modules that write do."""
    node = writer.node
    return {
        "files": {path: _file(node, path, salt) for path in paths},
        "in_place": list(_changes_in_place(node)),
        "unfinished": _unfinished_run(node),
    }
