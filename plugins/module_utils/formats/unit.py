"""systemd's configuration syntax, as in unit files and logind.conf."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple


class Assignment(NamedTuple):
    path: str
    line: int
    section: str
    key: str
    value: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line} {self.key}={self.value}"


def _logical_lines(text: str) -> Iterator[tuple[int, str]]:
    """A final backslash continues a line, also across comments."""
    start, begun = 0, ""
    for number, raw in enumerate(re.split(r"\r\n|\n|\r", text.lstrip("\ufeff")), 1):
        if raw.lstrip().startswith(("#", ";")):
            continue
        start = start if begun else number
        if (len(raw) - len(raw.rstrip("\\"))) % 2:
            begun += raw[:-1] + " "
        else:
            yield start, (begun + raw).strip()
            begun = ""
    if begun:
        yield start, begun.strip()


def parse(path: str, text: str) -> list[Assignment]:
    """Assignments in order. Like systemd, this ignores those that come before any section."""
    section, found = "", []
    for number, line in _logical_lines(text):
        if line.startswith("[") and line.endswith("]"):
            section = line[1:-1]
        elif section and "=" in line:
            key, _, value = line.partition("=")
            found.append(Assignment(path, number, section, key.strip(), value.strip()))
    return found
