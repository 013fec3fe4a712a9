"""The CUDA toolkit's stub libcuda, which is for linking only, and what puts it on the loader's path."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..node import Node, recorded

LD_SO_CONF = "/etc/ld.so.conf"
#: The stub is some tens of KiB, and the driver tens of MiB.
_LARGEST_STUB = 1 << 20


class Line(NamedTuple):
    path: str
    number: int
    text: str

    def __str__(self) -> str:
        return f"{self.path}:{self.number} {self.text}"


@recorded("cuda_stub")
def is_stub(node: Node, path: str) -> bool:
    status = node.stat(path)
    if status is None:
        return False
    if "/stubs/" in node.realpath(path):
        return True
    return status.st_size < _LARGEST_STUB and b"stub library" in (node.read_bytes(path) or b"")


def _lines(node: Node, path: str) -> Iterator[Line]:
    for number, line in enumerate((node.read(path) or "").split("\n"), 1):
        text = line.partition("#")[0].strip()
        if text:
            yield Line(path, number, text)


def _directories(node: Node, path: str, seen: set[str]) -> Iterator[Line]:
    seen.add(path)
    for line in _lines(node, path):
        word, *patterns = line.text.split()
        if word != "include":
            yield line
            continue
        for pattern in patterns:
            for included in node.glob(os.path.join(os.path.dirname(path), pattern)):
                yield from () if included in seen else _directories(node, included, seen)


def loader_files(node: Node) -> set[str]:
    """ld.so.conf and the files that it includes."""
    seen: set[str] = set()
    list(_directories(node, LD_SO_CONF, seen))
    return seen


def configuring(node: Node) -> list[Line]:
    """The lines of ld.so.conf and its includes that name a directory of stubs."""
    return [
        line
        for line in _directories(node, LD_SO_CONF, set())
        if os.path.basename(node.realpath(line.text)) == "stubs" and node.glob(f"{line.text}/libcuda.so*")
    ]


def exporting(node: Node) -> list[Line]:
    """The lines that put a stub libcuda.so.1 on the LD_LIBRARY_PATH of logins, which jobs inherit."""
    lines = (line for path in ("/etc/environment", *node.glob("/etc/profile.d/*.sh")) for line in _lines(node, path))
    return [
        line
        for line in lines
        if re.search(r"\bLD_LIBRARY_PATH=", line.text)
        and any(is_stub(node, f"{top}/libcuda.so.1") for top in re.findall(r"""(?<=[=:"'])/[^\s:"'$}]+""", line.text))
    ]
