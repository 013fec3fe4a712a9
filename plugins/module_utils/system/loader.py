"""Which file the dynamic loader would give a program for a soname. Nothing is loaded, so no library's code runs."""

from __future__ import annotations

import os
import re
import stat
from typing import NamedTuple

from ..formats import ld_cache
from ..node import CannotLook, Node, NotRecorded, recorded, remembered

CACHE, ENVIRONMENT, DEFAULT = "/etc/ld.so.cache", "LD_LIBRARY_PATH", "a default directory"
#: For each architecture, its flags in the cache and its machine number in an ELF header.
ABIS = {"x86_64": (0x0303, 62), "aarch64": (0x0A03, 183), "ppc64le": (0x0503, 21)}


class Library(NamedTuple):
    #: As the loader opens it, which is often a link.
    path: str
    real: str
    #: How the loader finds it: `ENVIRONMENT`, `CACHE` or `DEFAULT`.
    origin: str


@remembered
def _cache(node: Node) -> bytes:
    return node.read_bytes(CACHE) or b""


@recorded("loader_cache")
def _cached(node: Node, soname: str) -> list[str]:
    entries = ld_cache.lookup(_cache(node), soname)
    return [entry.path for entry in entries if node.arch not in ABIS or entry.flags == ABIS[node.arch][0]]


@recorded("loadable")
def _opens(node: Node, path: str) -> bool:
    """The loader passes over a file that it cannot open, or that was built for another machine."""
    try:
        status = node.stat(path)
        file = node.stream(path) if status and stat.S_ISREG(status.st_mode) else None
    except NotRecorded:
        raise
    except CannotLook:
        return False
    if file is None:
        return False
    with file:
        header = file.read(20)
    if not header.startswith(b"\x7fELF") or len(header) < 20 or node.arch not in ABIS:
        return True
    return (header[4], int.from_bytes(header[18:], "little")) == (2, ABIS[node.arch][1])


@remembered
def candidates(node: Node, soname: str) -> list[Library]:
    """Each distinct copy on the loader's path, in the order that it tries them."""
    variable = node.environ.get(ENVIRONMENT, "")
    # An empty or relative entry means a place that depends on the job's working directory.
    found = [(os.path.join(top, soname), ENVIRONMENT) for top in re.split("[:;]", variable) if top.startswith("/")]
    found += [(path, CACHE) for path in _cached(node, soname)]
    multiarch = f"lib/{node.arch}-linux-gnu"
    defaults = (f"/{multiarch}", f"/usr/{multiarch}", "/lib64", "/usr/lib64", "/lib", "/usr/lib")
    found += [(f"{top}/{soname}", DEFAULT) for top in defaults]
    copies: dict[str, Library] = {}
    for path, origin in found:
        if _opens(node, path):
            real = node.realpath(path)
            copies.setdefault(real, Library(path, real, origin))
    return list(copies.values())


def resolve(node: Node, soname: str) -> Library | None:
    """The copy that a program without a search path of its own gets."""
    return next(iter(candidates(node, soname)), None)
