"""Boot entries, and the files of the Boot Loader Specification (loader/entries/*.conf) that describe them."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from . import cmdline, regex

_LINE = regex.lazy(r"^[ \t]*([^#\s]\S*)[ \t]*([^\n]*?)[ \t\r]*$", re.MULTILINE)
_VARIABLE = regex.lazy(r"\$(?:\{(\w+)\}|(\w+))")


class Entry(NamedTuple):
    id: str
    title: str
    #: The kernel's path as the boot loader sees it. Empty if the entry starts something else.
    image: str
    arguments: Sequence[str]
    #: The file that holds the entry, and the line with its arguments.
    path: str
    line: int = 1
    version: str = ""
    #: The GRUB variables that its arguments came from.
    variables: Sequence[str] = ()

    def __str__(self) -> str:
        return f"{self.path}:{self.line} {' '.join(self.arguments)}"


def variables_in(text: str) -> list[str]:
    return [braced or bare for braced, bare in _VARIABLE.findall(text)]


def expand(text: str, variables: Mapping[str, str]) -> str:
    return _VARIABLE.sub(lambda match: variables.get(match[1] or match[2], ""), text)


def version_key(text: str) -> list[tuple[int, int, str]]:
    """Sorts 5.14.0-70 before 5.14.0-427."""
    return [(1, int(part), "") if part.isdigit() else (0, 0, part) for part in re.findall(r"[0-9]+|[a-zA-Z]+", text)]


def fields(text: str) -> dict[str, str]:
    """The keys of an entry or of loader.conf. `options` lines are joined; for any other key the last line wins."""
    found: dict[str, str] = {}
    for key, value in _LINE.findall(text):
        found[key] = f"{found[key]} {value}" if key == "options" and key in found else value
    return found


def _options(text: str) -> list[re.Match[str]]:
    return [line for line in _LINE.finditer(text) if line[1] == "options"]


def parse(path: str, text: str, variables: Mapping[str, str] | None = None) -> Entry:
    """`variables` are GRUB's; systemd-boot has none."""
    keys = fields(text)
    options = keys.get("options", "")
    return Entry(
        id=os.path.basename(path)[: -len(".conf")],
        title=keys.get("title", ""),
        image=keys.get("linux", ""),
        arguments=cmdline.split(options if variables is None else expand(options, variables)),
        path=path,
        line=next((text.count("\n", 0, line.start(1)) + 1 for line in _options(text)), 1),
        version=keys.get("version", ""),
        variables=[name for name in variables_in(options) if (variables or {}).get(name)],
    )


def edit(text: str, change: cmdline.Change) -> str:
    """The entry with `change` made to its options."""
    lines = _options(text)
    if not lines:
        ending = "\n" if text and not text.endswith("\n") else ""
        return f"{text}{ending}options {change.edit('')}\n" if change.present else text
    have = cmdline.settings(cmdline.split(fields(text)["options"]))
    add = not set(change.wanted) <= set(have)
    for line in reversed(lines):
        value = change.edit(line[2], add=add and line is lines[0])
        gap = " " if value and line.start(2) == line.end(1) else ""
        text = text[: line.start(2)] + gap + value + text[line.end(2) :]
    return text
