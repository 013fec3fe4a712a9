"""The state of one file as the journal keeps it, and the way back to that state."""

from __future__ import annotations

import base64
import contextlib
import hashlib
import os
import stat
from typing import Any

from ..node import Node
from . import atomic


def take(node: Node, path: str) -> dict[str, Any] | None:
    """Content, mode, owner and attributes; or a link's target; or None for no file."""
    target = node.readlink(path)
    if target is not None:
        return {"link": target}
    data, status = node.read_bytes(path), node.stat(path)
    if data is None or status is None:
        return None
    return {
        "content": base64.b64encode(data).decode(),
        "mode": stat.S_IMODE(status.st_mode),
        "owner": [status.st_uid, status.st_gid],
        "xattrs": {name: value.hex() for name, value in atomic.attributes(node.locate(path)).items()},
    }


def content(state: dict[str, Any] | None) -> bytes | None:
    if state is None:
        return None
    return (
        f"link to {state['link']}\n".encode() if "link" in state else base64.b64decode(state["content"], validate=True)
    )


def digest(data: bytes | None) -> str | None:
    return None if data is None else hashlib.sha256(data).hexdigest()


def metadata(state: dict[str, Any]) -> tuple[int, tuple[int, int], dict[str, bytes]]:
    """Mode, owner and attributes, as `atomic.replace` takes them."""
    xattrs = {name: bytes.fromhex(value) for name, value in state["xattrs"].items()}
    return state["mode"], (state["owner"][0], state["owner"][1]), xattrs


def restore(node: Node, entry: dict[str, Any]) -> None:
    """Put the file of a journal entry back, and remove the directories made for it if they are empty."""
    path, state = node.locate(entry["path"], follow=False), entry["before"]
    atomic.remove(atomic.draft_of(path))
    if state is None:
        atomic.remove(path)
    else:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        if "link" in state:
            os.symlink(state["link"], atomic.draft_of(path))
            os.replace(atomic.draft_of(path), path)
        else:
            atomic.replace(path, content(state) or b"", *metadata(state))
    for directory in reversed(entry["directories"]):
        with contextlib.suppress(OSError):
            os.rmdir(node.locate(directory))


def changed_since(now: dict[str, Any] | None, entry: dict[str, Any]) -> bool:
    """Whether a file that is `now` in this state differs from what the entry's run left."""
    if digest(content(now)) != entry["after"]:
        return True
    before = entry["before"]
    return bool(now and before and any(now.get(key) != before.get(key) for key in ("mode", "owner")))
