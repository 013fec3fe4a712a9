"""The options of one mount point in /etc/fstab."""

from __future__ import annotations

import posixpath
import re
from typing import NamedTuple

from . import regex

_ENTRY = regex.lazy(
    r"[ \t]*[^#\s]\S*[ \t]+(?P<point>\S+)[ \t]+(?P<type>\S+)(?:[ \t]+(?P<options>\S+))?",
    re.ASCII,
)


class Entry(NamedTuple):
    line: int
    text: str
    options: list[str]

    def option(self, name: str) -> str | None:
        """The option's value. If it is given more than once, the last counts."""
        values = [option[len(name) + 1 :] for option in self.options if option.startswith(f"{name}=")]
        return values[-1] if values else None


def _match(line: str, point: str) -> re.Match[str] | None:
    match = _ENTRY.match(line)
    return match if match and posixpath.normpath(match["point"]) == point else None


def entry(text: str, point: str) -> Entry | None:
    """The first line for `point`, which is the one that mount reads."""
    for number, line in enumerate(text.split("\n"), 1):
        match = _match(line, point)
        if match:
            return Entry(number, " ".join(line.split()), (match["options"] or "defaults").split(","))
    return None


def with_option(text: str, point: str, name: str, value: str, rivals: tuple[str, ...] = ()) -> str:
    """Set `name=value`, in place of that option and its `rivals`, on every line for `point`."""

    def edited(line: str) -> str:
        match = _match(line, point)
        if not match:
            return line
        if not match["options"]:
            return f"{match[0]} {name}={value}{line[match.end() :]}"
        options = [
            f"{name}={value}" if option.partition("=")[0] in (name, *rivals) else option
            for option in match["options"].split(",")
        ]
        wanted = dict.fromkeys([*options, f"{name}={value}"])
        return line[: match.start("options")] + ",".join(wanted) + line[match.end() :]

    return "\n".join(map(edited, text.split("\n")))


def with_tmpfs(text: str, point: str, options: list[str]) -> str:
    """Add a line for `point`, unless there is one."""
    if entry(text, point):
        return text
    gap = "\n" if text and not text.endswith("\n") else ""
    return f"{text}{gap}tmpfs {point} tmpfs {','.join(options)} 0 0\n"


def tmpfs_bytes(size: str, memory: int) -> int | None:
    """What tmpfs makes of `size=` on a node with this much memory. 0 is no limit, and None an error."""
    match = re.fullmatch(r"([0-9]+)([kmgtpe%]?)", size.lower())
    if not match:
        return None
    if match[2] == "%":
        return memory * int(match[1]) // 100
    return int(match[1]) << 10 * " kmgtpe".index(match[2] or " ")
