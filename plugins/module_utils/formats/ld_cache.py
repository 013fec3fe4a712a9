"""/etc/ld.so.cache, as glibc's loader reads it."""

from __future__ import annotations

import struct
from typing import NamedTuple

MAGIC, _OLD_MAGIC = b"glibc-ld.so.cache1.1", b"ld.so-1.7.0"
HEADER = struct.Struct("=20sII20x")
ENTRY = struct.Struct("=iIIIQ")


class Entry(NamedTuple):
    #: The ABI, such as 0x0303 for x86-64.
    flags: int
    path: str


def lookup(cache: bytes, soname: str) -> list[Entry]:
    """The entries for `soname`, best first. Like the loader, this takes a damaged cache for an empty one."""

    def text(offset: int) -> str:
        return cache[offset : cache.index(b"\0", offset)].decode("utf-8", "surrogateescape")

    wanted = soname.encode("utf-8", "surrogateescape") + b"\0"
    try:
        if cache.startswith(_OLD_MAGIC):
            # Before 2.32, glibc put a table in its first format ahead of the real one.
            cache = cache[(16 + 12 * struct.unpack_from("=I", cache, 12)[0] + 7) & ~7 :]
        magic, count, _ = HEADER.unpack_from(cache)
        if magic != MAGIC:
            return []
        rows = ENTRY.iter_unpack(cache[HEADER.size : HEADER.size + count * ENTRY.size])
        return [Entry(flags, text(path)) for flags, name, path, _, _ in rows if cache.startswith(wanted, name)]
    except (struct.error, ValueError):
        return []
