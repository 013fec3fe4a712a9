"""The session lines of a file in /etc/pam.d."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

#: `optional` sets the same limits as `required`, but cannot lock anyone out.
LIMITS_LINE = "session optional pam_limits.so"


class Line(NamedTuple):
    path: str
    line: int
    #: Such as `required` or `[success=1 default=ignore]`. Debian's `@include` reads as `include`.
    control: str
    #: The module, or the file to include.
    target: str
    arguments: tuple[str, ...] = ()

    @property
    def includes(self) -> bool:
        return self.control in ("include", "substack")

    @property
    def sets_limits(self) -> bool:
        return os.path.basename(self.target) == "pam_limits.so"

    @property
    def may_end_the_stack(self) -> bool:
        return self.control == "sufficient" or "=done" in self.control

    def __str__(self) -> str:
        return f"{self.path}:{self.line} {' '.join(('session', self.control, self.target, *self.arguments))}"


def _logical_lines(text: str) -> Iterator[tuple[int, str]]:
    start, begun = 0, ""
    for number, raw in enumerate(text.split("\n"), 1):
        line, comment, _ = raw.partition("#")
        if not line.strip(" \t"):
            continue
        start = start if begun else number
        if not comment and line.rstrip(" \t").endswith("\\"):
            begun += line.rstrip(" \t")[:-1] + " "
        else:
            yield start, begun + line
            begun = ""


def sessions(path: str, text: str) -> list[Line]:
    """As in libpam, a carriage return is part of a word, so `pam_limits.so\\r` names no module."""
    found = []
    for number, line in _logical_lines(text):
        words = re.findall(r"\[[^\]]*\]|[^ \t]+", line)
        if len(words) >= 2 and words[0] == "@include":
            found.append(Line(path, number, "include", words[1]))
        elif len(words) >= 3 and words[0].lower().lstrip("-") == "session":
            found.append(Line(path, number, words[1].lower(), words[2], tuple(words[3:])))
    return found


def with_limits(text: str, first: bool = False) -> str:
    """`text` with pam_limits last in its stack, or `first` where an earlier line could end the stack."""
    if any(line.sets_limits for line in sessions("", text)):
        return text
    if first:
        at = min((line.line for line in sessions("", text)), default=1) - 1
        lines = text.split("\n")
        return "\n".join((*lines[:at], LIMITS_LINE, *lines[at:]))
    return text + ("\n" if text and not text.endswith("\n") else "") + LIMITS_LINE + "\n"
