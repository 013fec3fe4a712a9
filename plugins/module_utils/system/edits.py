"""When a daemon started and when its files changed, and whether nodemend made the change.

A daemon does not say which version of a file it has read, so the times must tell. `changes/edits.py` writes the notes.
"""

from __future__ import annotations

import hashlib
import json
import stat
from typing import Any

from ..node import CannotLook, Node, encode, recorded

#: In /run, because the daemons that it is about do not outlive a boot either.
NOTES = "/run/nodemend/edits.json"


def started(node: Node, pid: int) -> float:
    """When a process started, on the wall clock."""
    fields = node.value(f"/proc/{pid}/stat").rpartition(")")[2].split()
    if len(fields) < 20:
        raise CannotLook(f"cannot read /proc/{pid}/stat: the process has ended")
    clock = node.clock()
    # The kernel rounds a start time down to its tick.
    return clock.wall - clock.since_boot + (int(fields[19]) + 1) * clock.tick


def digest(node: Node, path: str) -> str:
    """Of a file's content, or of the names in a directory."""
    status = node.stat(path)
    is_file = status is not None and stat.S_ISREG(status.st_mode)
    content = node.read_bytes(path) if is_file else encode("\0".join(node.listdir(path)))
    return hashlib.sha256(content or b"").hexdigest()


def notes(node: Node) -> dict[str, dict[str, Any]]:
    try:
        found = json.loads(node.read(NOTES) or "{}")
    except ValueError:
        return {}
    return found if isinstance(found, dict) else {}


def _note(node: Node, path: str) -> dict[str, Any] | None:
    known = notes(node)
    return known.get(node.realpath(path)) or known.get(path)


def is_ours(node: Node, path: str) -> bool:
    """Whether the last change to the file or directory was nodemend's."""
    note, status = _note(node, path), node.stat(path)
    if note is None or status is None:
        return False
    if "ctime" not in note:  # An earlier release wrote it.
        return digest(node, path) in (note["before"], note["after"])
    return bool(status.st_ctime_ns == note["ctime"] and digest(node, path) == note["after"])


def removed_by_us(node: Node, path: str) -> bool:
    note = _note(node, path)
    return note is not None and note.get("ctime", 0) is None


def by_others(node: Node, path: str) -> float:
    """When someone else last changed the file, or the list of names in the directory.

    This is its ctime, since `cp -p` and rsync bring an old mtime along.
    """
    note, status = _note(node, path), node.stat(path)
    if note and is_ours(node, path):
        return float(note["by_others"])
    return status.st_ctime if status else 0


@recorded("edited_since_start")
def unread(node: Node, path: str, pid: int, finding_id: str) -> bool:
    """Whether nodemend edited the file for this finding after the process started."""
    note = _note(node, path)
    return bool(note and note["for"] == finding_id and note["by_us"] > started(node, pid))
