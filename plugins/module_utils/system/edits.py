"""When a daemon started and when its files changed, and whether nodemend made the change.

A daemon does not say which version of a file it has read, so the times must tell. `repair/edits.py` writes the notes.
"""

from __future__ import annotations

import hashlib
import json
import os
import time
from typing import Any

from ..node import CannotLook, Node

#: In /run, because the daemons that it is about do not outlive a boot either.
NOTES = "/run/nodemend/edits.json"
#: The kernel rounds a start time down to its tick.
_TICK = 1 / os.sysconf("SC_CLK_TCK")


def started(node: Node, pid: int) -> float:
    """When a process started, on the wall clock."""
    fields = node.value(f"/proc/{pid}/stat").rpartition(")")[2].split()
    if len(fields) < 20:
        raise CannotLook(f"cannot read /proc/{pid}/stat: the process has ended")
    return time.time() - time.clock_gettime(time.CLOCK_BOOTTIME) + (int(fields[19]) + 1) * _TICK


def digest(node: Node, path: str) -> str:
    return hashlib.sha256(node.read_bytes(path) or b"").hexdigest()


def notes(node: Node) -> dict[str, dict[str, Any]]:
    try:
        found = json.loads(node.read(NOTES) or "{}")
    except ValueError:
        return {}
    return found if isinstance(found, dict) else {}


def by_others(node: Node, path: str) -> float:
    """When someone else last changed the file. This is its ctime, since `cp -p` and rsync bring an old mtime along."""
    note = notes(node).get(path)
    if note and digest(node, path) in (note["before"], note["after"]):
        return float(note["by_others"])
    status = node.stat(path)
    return status.st_ctime if status else 0


def unread(node: Node, path: str, pid: int, finding_id: str) -> bool:
    """Whether nodemend edited the file for this finding after the process started."""
    note = notes(node).get(path)
    return bool(note and note["for"] == finding_id and note["by_us"] > started(node, pid))
