"""Read a record that a repair has left for the checks. `changes/store.py` is above them, and raises other errors."""

from __future__ import annotations

import json
from typing import Any, Callable, TypeVar

from ..node import CannotLook, Node

T = TypeVar("T")


def entries(node: Node, path: str, known_format: int, key: str, parse: Callable[[Any], T]) -> dict[str, T]:
    """The mapping under `key`, with each value parsed. Empty if there is no file."""
    text = node.read(path)
    if text is None:
        return {}
    try:
        document = json.loads(text)
        if document["format"] > known_format:
            raise CannotLook(f"{path} is from a newer nodemend")
        return {name: parse(entry) for name, entry in document[key].items()}
    except (ValueError, KeyError, TypeError, AttributeError):
        raise CannotLook(f"{path} is damaged; mend it or move it away") from None
