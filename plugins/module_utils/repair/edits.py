"""Note our own edit of a daemon's file, so that `system/edits.py` can tell it from someone else's."""

from __future__ import annotations

import contextlib
import json
import os
import time
from collections.abc import Iterator

from ..system import edits
from . import atomic
from .writer import Writer


@contextlib.contextmanager
def noted(writer: Writer, path: str, finding_id: str) -> Iterator[None]:
    node = writer.node
    note = {"for": finding_id, "by_others": edits.by_others(node, path), "before": edits.digest(node, path)}
    yield
    if edits.digest(node, path) != note["before"]:
        notes = {**edits.notes(node), path: {**note, "by_us": time.time(), "after": edits.digest(node, path)}}
        os.makedirs(node.locate(os.path.dirname(edits.NOTES)), 0o755, exist_ok=True)
        atomic.replace(node.locate(edits.NOTES), json.dumps(notes).encode(), 0o644)
