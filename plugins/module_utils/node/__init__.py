"""The one read-only way to a machine. `Node` is the live one, and the other kinds derive from it."""

from __future__ import annotations

from .answers import (
    MAX_LINKS,
    NOT_FOUND,
    CannotLook,
    Clock,
    Forbidden,
    LinkLoop,
    NotRecorded,
    Result,
    decode,
    encode,
    unless_refused,
)
from .live import Node, recorded, remembered

__all__ = [
    "MAX_LINKS",
    "NOT_FOUND",
    "CannotLook",
    "Clock",
    "Forbidden",
    "LinkLoop",
    "Node",
    "NotRecorded",
    "Result",
    "decode",
    "encode",
    "recorded",
    "remembered",
    "unless_refused",
]
