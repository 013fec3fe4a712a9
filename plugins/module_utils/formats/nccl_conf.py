"""nccl.conf, which looks like a shell file and is not one.

NCCL splits each line at its first `=` and takes both sides as they are. The first line for a name wins.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from . import regex

PATH = "/etc/nccl.conf"
_LONGEST = 1023
_INTENDED_ASSIGNMENT = regex.lazy(r"[\ufeff\s]*(export\s+)?([A-Za-z_]\w*)\s*=(.*)", re.ASCII)


class Setting(NamedTuple):
    line: int
    name: str
    value: str

    def __str__(self) -> str:
        return f"{PATH}:{self.line} {self.name}={self.value}"


class Misreading(NamedTuple):
    line: int
    text: str
    why: str


def effective(text: str) -> dict[str, Setting]:
    """What NCCL takes from the file. Releases before 2.30 keep a carriage return in the value, and so does this."""
    settings: dict[str, Setting] = {}
    for number, line in enumerate(text.split("\n"), 1):
        name, equals, value = line.partition("=")
        if equals and name and not name.startswith("#"):
            settings.setdefault(name, Setting(number, name, value))
    return settings


def _problems(line: str, settings: Mapping[str, Setting]) -> Iterator[str]:
    intended = _INTENDED_ASSIGNMENT.fullmatch(line)
    if not intended:
        if re.match(r"\s*(export\s+)?NCCL_", line):
            yield "it is not NAME=VALUE, so it sets nothing"
        return
    export, name, value = intended.groups()
    if not line.startswith(f"{name}="):
        extra = "`export`" if export else "a byte order mark" if line.startswith("\ufeff") else "white space"
        yield f"{extra} becomes part of the name, so it sets nothing"
        return
    if settings[name].value != value:
        yield f"line {settings[name].line} sets it first, and the first wins"
        return
    parts = (
        (r"^\s*[\"']", "the quotes become"),
        (r"\s#", "the comment becomes"),
        (r"\r$", "before NCCL 2.30 the carriage return becomes"),
        (r"^[ \t]|[ \t]\r?$", "the white space becomes"),
    )
    yield from (f"{what} part of the value" for pattern, what in parts if re.search(pattern, value))
    if re.search(r"\$[A-Za-z_{(]|^~/", value):
        yield "nothing is expanded"
    if len(value) > _LONGEST:
        yield f"the value is cut after {_LONGEST} bytes"


def misreadings(text: str) -> list[Misreading]:
    """The lines that do not do what they seem to."""
    settings = effective(text)
    found = ((number, line, "; ".join(_problems(line, settings))) for number, line in enumerate(text.split("\n"), 1))
    return [Misreading(*each) for each in found if each[2]]


def unmet(text: str, wanted: Mapping[str, str | None]) -> dict[str, str | None]:
    """Those of the `wanted` values that NCCL does not get. None stands for a name that must not be set."""
    values = {name: setting.value for name, setting in effective(text).items()}
    return {name: value for name, value in wanted.items() if values.get(name) != value}


def edit(text: str, wanted: Mapping[str, str | None]) -> str:
    """Set each unmet name on one line, which replaces the first line that tried to set it."""
    changing, kept = unmet(text, wanted), []
    missing = {name: value for name, value in changing.items() if value is not None}
    for line in re.findall(r"[^\n]*\n|[^\n]+", text):
        intended = _INTENDED_ASSIGNMENT.match(line)
        if not intended or intended[2] not in changing:
            kept.append(line)
        elif intended[2] in missing:
            kept.append(f"{intended[2]}={missing.pop(intended[2])}\n")
    if missing and kept and not kept[-1].endswith("\n"):
        kept.append("\n")
    return "".join(kept) + "".join(f"{name}={value}\n" for name, value in missing.items())
