"""The one read-only way to a machine."""

from __future__ import annotations

from .live import MAX_LINKS, NOT_FOUND, CannotLook, Clock, Forbidden, LinkLoop, Node, Result, decode, encode, remembered

__all__ = [
    "MAX_LINKS",
    "NOT_FOUND",
    "CannotLook",
    "Clock",
    "Forbidden",
    "LinkLoop",
    "Node",
    "Result",
    "decode",
    "encode",
    "remembered",
]
