"""How large and how deep a file of settings may be. docs/commands.md states every limit on input."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable

MAX_BYTES = 1 << 20
MAX_DEPTH = 32
TOO_LARGE = f"it is larger than the limit of {MAX_BYTES >> 20} MiB"
TOO_DEEP = f"it is nested deeper than the limit of {MAX_DEPTH} levels"


class OverLimit(ValueError):
    """The message says which limit, and leaves the input's name to the caller."""


def read(path: str) -> bytes:
    """The file may be a pipe or a device, so its size is known only by reading."""
    with open(os.path.expanduser(path), "rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise OverLimit(TOO_LARGE)
    return data


def _children(value: object) -> Iterable[object]:
    return value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()


def require_shallow(value: object) -> None:
    level = [value]
    for _ in range(MAX_DEPTH):
        level = [child for parent in level for child in _children(parent) if isinstance(child, (dict, list))]
        if not level:
            return
    raise OverLimit(TOO_DEEP)


def from_json(text: str | bytes) -> object:
    try:
        value = json.loads(text)
    except RecursionError:
        raise OverLimit(TOO_DEEP) from None
    require_shallow(value)
    return value
