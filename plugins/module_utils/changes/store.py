"""The versioned JSON documents under /var/lib/nodemend."""

from __future__ import annotations

import hashlib
import json
import os
import re
import stat
from typing import Any

from ..node import Node, encode
from ..system import file_kind
from . import atomic
from .error import RepairError

DIRECTORY = "/var/lib/nodemend"
IMAGES = f"{DIRECTORY}/images"
FORMAT = 1


def place(node: Node, path: str) -> str:
    """Where `node.machine` keeps `path` for the node. An image's state stays outside it, or every node would get it."""
    if node.image is None or path.startswith(f"{IMAGES}/"):
        return path
    readable = re.sub(r"[^A-Za-z0-9.]+", "-", node.image)[-60:].strip("-")
    digest = hashlib.sha256(encode(node.image)).hexdigest()[:8]
    return path.replace(DIRECTORY, f"{IMAGES}/{readable}-{digest}", 1)


def load(node: Node, path: str, **required: type) -> dict[str, Any] | None:
    """The document, or None if there is none. One that cannot be understood is an error, and is kept."""
    path = place(node, path)
    data = node.machine.read_bytes(path)
    if data is None:
        return None
    try:
        document = json.loads(data)
    except ValueError as error:
        raise damaged(path, str(error)) from None
    if not isinstance(document, dict) or not isinstance(document.get("format"), int):
        raise damaged(path, "it has no format version")
    if document["format"] > FORMAT:
        raise RepairError(f"{path} has format {document['format']}, from a newer nodemend; upgrade to read it")
    for key, kind in required.items():
        if not isinstance(document.get(key), kind):
            raise damaged(path, f"`{key}` is missing or wrong")
    return document


def damaged(path: str, how: str) -> RepairError:
    return RepairError(f"{path} is damaged ({how}); it is kept: mend it or move it away")


def locate(node: Node, path: str) -> str:
    return node.machine.locate(place(node, path))


def make_directory(node: Node) -> None:
    """Anyone may enter it, because a check without root must see that the node is in maintenance."""
    # State that is written under an empty mount point would be hidden once the file system is back.
    unreachable = file_kind.out_of_reach(node.machine, place(node, f"{DIRECTORY}/journal"))
    if unreachable:
        raise RepairError(f"nodemend cannot keep its state: {unreachable}")
    directory = locate(node, DIRECTORY)
    atomic.make_directories(directory)
    # An earlier release let the umask decide.
    if stat.S_IMODE(os.stat(directory).st_mode) & 0o755 != 0o755:
        os.chmod(directory, 0o755)


def save(node: Node, path: str, document: dict[str, Any], mode: int = 0o600) -> None:
    make_directory(node)
    # Only root may enter the journal.
    atomic.make_directories(locate(node, os.path.dirname(path)), 0o700)
    atomic.replace(locate(node, path), json.dumps({**document, "format": FORMAT}, indent=1).encode(), mode)
