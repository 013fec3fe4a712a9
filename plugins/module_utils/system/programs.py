"""The release of a program that need not have come from a package."""

from __future__ import annotations

import contextlib
import re

from ..node import Node, NotRecorded


def release(node: Node, program: str) -> tuple[int, ...]:
    """The first number that `--version` prints, such as (1, 1, 5). () if the program is missing or does not tell."""
    with contextlib.suppress(NotRecorded):
        found = re.search(r"\sv?(\d+(?:\.\d+)*)", node.run(program, "--version").out)
        return tuple(map(int, found[1].split("."))) if found else ()
    return ()
