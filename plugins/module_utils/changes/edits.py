"""Note our own edit of a daemon's file, so that `system/edits.py` can tell it from someone else's."""

from __future__ import annotations

import contextlib
import json
import os
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ..node import CannotLook, Node
from ..system import edits
from . import atomic

if TYPE_CHECKING:
    from .writer import Writer


def _ctime(node: Node, path: str) -> int | None:
    status = node.stat(path)
    return status.st_ctime_ns if status else None


def _purpose(node: Node, path: str, finding_id: str) -> dict[str, Any]:
    """The finding that an edit is for, and its time. Without one, keep the last edit's: that may be unread too."""
    earlier = edits.notes(node).get(path)
    if earlier and not finding_id:
        return {"for": earlier["for"], "by_us": earlier["by_us"]}
    return {"for": finding_id, "by_us": time.time()}


def _save(node: Node, changed: dict[str, dict[str, Any]]) -> None:
    atomic.make_directories(node.locate(os.path.dirname(edits.NOTES)))
    atomic.replace(node.locate(edits.NOTES), json.dumps({**edits.notes(node), **changed}).encode(), 0o644)


@contextlib.contextmanager
def noting(node: Node, path: str, finding_id: str = "") -> Iterator[None]:
    """Note what the block does to the file and to its directory, which even a rejected draft changes."""
    if node.image:
        yield  # No daemon has read its files.
        return
    node = node.machine
    file = node.realpath(path)
    directory = os.path.dirname(file)
    by_others = {directory: edits.by_others(node, directory)}
    # Where there is no file, someone may have removed one, and only the directory shows when.
    by_others[file] = edits.by_others(node, file) or by_others[directory]
    before = {each: (_ctime(node, each), edits.digest(node, each)) for each in by_others}
    try:
        yield
    finally:
        # Failing here is safe: an edit without a note counts as someone else's, so the restart needs a drain.
        with contextlib.suppress(OSError, CannotLook):
            changed = {}
            for each, (old_ctime, old_digest) in before.items():
                ctime, digest = _ctime(node, each), edits.digest(node, each)
                if (ctime, digest) != (old_ctime, old_digest):
                    state = {"by_others": by_others[each], "before": old_digest, "after": digest, "ctime": ctime}
                    changed[each] = {**_purpose(node, each, finding_id if digest != old_digest else ""), **state}
            if changed:
                _save(node, changed)


def noted(writer: Writer, path: str, finding_id: str = "") -> contextlib.AbstractContextManager[None]:
    """`finding_id` lets that finding's check know that the daemon has yet to read the edit."""
    return contextlib.nullcontext() if writer.check_mode else noting(writer.node, path, finding_id)
