"""The lists in NCCL_SOCKET_IFNAME and NCCL_IB_HCA, matched as NCCL matches them."""

from __future__ import annotations

import re
from typing import NamedTuple

#: NCCL ignores the entries after this many.
MAX_INTERFACES, MAX_ADAPTERS = 16, 32
ANY_PORT = -1


class Entry(NamedTuple):
    name: str
    port: int

    def __str__(self) -> str:
        return self.name if self.port == ANY_PORT else f"{self.name}:{self.port}"


class Filter(NamedTuple):
    entries: list[Entry]
    #: A leading `^`: choose what the entries do not match.
    excludes: bool
    #: A leading `=`, after any `^`. Without it each name is a prefix.
    exact: bool

    def matches(self, entry: Entry, name: str, port: int = ANY_PORT) -> bool:
        named = name == entry.name if self.exact else name.startswith(entry.name)
        return named and (port == entry.port or ANY_PORT in (port, entry.port))

    def admits(self, name: str, port: int = ANY_PORT) -> bool:
        """An empty list matches everything, so `^` alone admits nothing."""
        listed = not self.entries or any(self.matches(entry, name, port) for entry in self.entries)
        return listed != self.excludes


def _port(text: str) -> int:
    """C's atoi, for a field that is not empty."""
    digits = re.match(r"\s*[-+]?[0-9]{1,9}", text, re.ASCII)
    return int(digits[0]) if digits else 0 if text else ANY_PORT


def parse(value: str, limit: int) -> Filter:
    """Nothing is trimmed or unquoted: a space or a quote is part of the name."""
    excludes = value.startswith("^")
    exact = value[excludes:].startswith("=")
    fields = (f"{item}:".split(":") for item in value[excludes + exact :].split(","))
    return Filter([Entry(name, _port(port)) for name, port, *_ in fields if name][:limit], excludes, exact)
