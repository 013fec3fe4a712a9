"""Put a capture in a directory, as NAME.json."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from typing import Any

from ..changes import atomic
from . import document


def _is_capture(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return b'"capture"' in file.read(100)


def prepare(directory: str) -> str:
    """Make the directory, and return its name. Raises `OSError` with a whole message."""
    directory = os.path.expanduser(directory)
    try:
        os.makedirs(directory, exist_ok=True)
    except OSError as error:
        why = "it is not a directory" if isinstance(error, FileExistsError) else error.strerror
        raise OSError(f"cannot write captures to {directory}: {why}") from None
    if not os.access(directory, os.W_OK | os.X_OK):
        raise OSError(f"cannot write captures to {directory}: Permission denied")
    return directory


def save(captured: Mapping[str, Any], directory: str) -> str:
    """Returns the file's path. An earlier capture of the node is replaced, and no other file is."""
    # An inventory name may hold anything, and a capture's name must not lead out of the directory.
    name = re.sub(r"[^\w.@:+-]|^\.", "_", document.name_of(captured))
    path = os.path.normpath(os.path.join(prepare(directory), f"{name}.json"))
    if os.path.lexists(path) and not _is_capture(path):
        raise OSError(f"{path} is there already and is not a capture, so it is kept; choose another directory")
    try:
        atomic.replace(os.path.abspath(path), document.dump(captured).encode(), 0o644)
    except OSError as error:
        raise OSError(f"cannot write {path}: {error.strerror}") from None
    return path


def caveats(captured: Mapping[str, Any]) -> list[str]:
    """What whoever takes the capture should know about it."""
    notes = [] if captured.get("root", True) else ["it was taken without root, so some checks will be unknown"]
    if captured.get("differs"):
        notes.append(f"checking it will not give the node's own verdict on {', '.join(captured['differs'])}")
    return notes
