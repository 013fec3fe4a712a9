"""The state of one file as the journal keeps it, and the way back to that state."""

from __future__ import annotations

import base64
import contextlib
import hashlib
import os
import stat
from typing import Any

from ..node import Node
from ..system import file_kind
from . import atomic, edits

_LABEL = "security.selinux"


def take(node: Node, path: str) -> dict[str, Any] | None:
    """Content, mode, owner and attributes; or a link's target; or what else it is; or None for no file."""
    target = node.readlink(path)
    if target is not None:
        link = os.lstat(node.locate(path, follow=False))
        return {"link": target, "owner": [link.st_uid, link.st_gid]}
    status = node.stat(path)
    if status is None:
        return None
    kind = file_kind.special(status)
    if kind:
        return {"special": kind}
    data = node.read_bytes(path)
    return None if data is None else {"content": base64.b64encode(data).decode(), **access(node.locate(path))}


def access(file: str) -> dict[str, Any]:
    """The mode, owner and attributes of a regular file."""
    status = os.stat(file)
    return {
        "mode": stat.S_IMODE(status.st_mode),
        "owner": [status.st_uid, status.st_gid],
        "xattrs": {name: value.hex() for name, value in atomic.attributes(file).items()},
    }


def content(state: dict[str, Any] | None) -> bytes | None:
    if state is None:
        return None
    if "special" in state:
        return f"{state['special']}\n".encode()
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
    # A daemon that is restarted for this must not take it for someone else's change.
    with edits.noting(node, entry["path"]) if entry.get("activation") else contextlib.nullcontext():
        _restore(node, entry)


def _restore(node: Node, entry: dict[str, Any]) -> None:
    path, state = node.locate(entry["path"], follow=False), entry["before"]
    atomic.remove(atomic.draft_of(path))
    if state is None:
        atomic.remove(path)
    else:
        atomic.make_directories(os.path.dirname(path))
        if "link" in state:
            os.symlink(state["link"], atomic.draft_of(path))
            if "owner" in state:
                os.lchown(atomic.draft_of(path), *state["owner"])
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
    if now is None or "content" not in now:
        return False
    before = entry["before"]
    if before and "content" in before:
        if not entry.get("keeps_attributes"):
            # An earlier release wrote this entry, and let the file inherit a default ACL. So ignore the attributes.
            return metadata(now)[:2] != metadata(before)[:2]
        return metadata(now) != metadata(before)
    # Journals from before `created` was recorded do not say how a new file was left.
    return "created" in entry and _unlabelled(now) != _unlabelled(entry["created"])


def _unlabelled(state: dict[str, Any]) -> object:
    """The metadata without the SELinux label. A relabelling may correct a new file's, and that is not an edit."""
    mode, owner, xattrs = metadata(state)
    return mode, owner, {name: value for name, value in xattrs.items() if name != _LABEL}
