"""The versioned JSON documents under /var/lib/nodemend."""

from __future__ import annotations

import json
import os
from typing import Any

from ..node import Node
from . import atomic
from .error import RepairError

DIRECTORY = "/var/lib/nodemend"
FORMAT = 1


def load(node: Node, path: str, **required: type) -> dict[str, Any] | None:
    """The document, or None if there is none. One that cannot be understood is an error, and is kept."""
    data = node.read_bytes(path)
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


def save(node: Node, path: str, document: dict[str, Any], mode: int = 0o600) -> None:
    # Anyone may see that a node is in maintenance. Only root may enter the journal.
    for directory, access in ((DIRECTORY, 0o755), (os.path.dirname(path), 0o700)):
        if not node.exists(directory):
            os.makedirs(node.locate(directory), access)
            os.chmod(node.locate(directory), access)
    atomic.replace(node.locate(path), json.dumps({**document, "format": FORMAT}, indent=1).encode(), mode)
