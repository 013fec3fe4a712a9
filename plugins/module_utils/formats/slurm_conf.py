"""slurm.conf: its settings, and the edit that keeps the submit host's memlock limit out of jobs."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from . import regex

#: Keys are compared in lower case.
INCLUDE, PROPAGATE, EXCEPT = "include", "propagateresourcelimits", "propagateresourcelimitsexcept"
EXCEPT_MEMLOCK = "PropagateResourceLimitsExcept=MEMLOCK"
_PAIR = regex.lazy(r'\s*(([\w.]+)\s*[-*+/]?=\s*(?:"([^"]*)"|(\S+)))(?=\s|$)', re.ASCII)
_INCLUDE = regex.lazy(r"(include)\s+(\S+)", re.ASCII | re.IGNORECASE)
#: The rest of such a line describes a node or a partition, not the cluster.
_RECORDS = ("nodename", "partitionname", "downnodes", "nodeset", "frontendname")


class Setting(NamedTuple):
    path: str
    line: int
    #: As it is spelt in the file.
    name: str
    value: str
    #: Where `name=value` begins and ends in the file's text.
    start: int = 0
    end: int = 0

    @property
    def key(self) -> str:
        return self.name.lower()

    def __str__(self) -> str:
        return f"{self.path}{f':{self.line}' if self.line else ''} {self.name}={self.value}"


class Record(NamedTuple):
    """A line that describes one thing, such as a node or a device. gres.conf has the same syntax."""

    path: str
    line: int
    #: By key in lower case, in the line's order.
    fields: dict[str, str]
    #: Its `Name=value` words as they are spelt, by the same keys.
    words: dict[str, str]

    def get(self, key: str) -> str:
        return self.fields.get(key, "")

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}"


def _logical_lines(text: str) -> Iterator[tuple[str, list[tuple[int, int]]]]:
    """Each line without comments and continuations, with the offset in the text at which each piece begins."""
    begun, offset = "", 0
    pieces: list[tuple[int, int]] = []
    for raw in text.split("\n"):
        uncommented = re.match(r"(?:[^\\#]+|\\.?)*", raw) if "#" in raw else None
        line = uncommented[0] if uncommented else raw
        pieces.append((len(begun), offset))
        offset += len(raw) + 1
        trimmed = line.rstrip(" \t\r\v\f")
        if (len(trimmed) - len(trimmed.rstrip("\\"))) % 2:
            begun += trimmed[:-1]
        else:
            yield begun + line, pieces
            begun, pieces = "", []
    if begun:
        yield begun, pieces


def parse(path: str, text: str) -> list[Setting]:
    """Cluster-wide settings and `Include` lines, in order. Of several with one key, Slurm takes the last."""

    def setting(name: str, value: str, first: int, last: int) -> Setting:
        start, end = (max(at + index - began for began, at in pieces if began <= index) for index in (first, last))
        return Setting(path, text.count("\n", 0, start) + 1, name, re.sub(r"\\(.)", r"\1", value), start, end + 1)

    found = []
    for line, pieces in _logical_lines(text):  # noqa: B007
        include = _INCLUDE.match(line)
        if include:
            found.append(setting(include[1], include[2], 0, include.end() - 1))
        pair = _PAIR.match(line)
        while pair and pair[2].lower() not in _RECORDS:
            found.append(setting(pair[2], pair[4] or pair[3], pair.start(1), pair.end(1) - 1))
            pair = _PAIR.match(line, pair.end())
    return found


def records(path: str, text: str) -> Iterator[Record]:
    """Each line that sets something. An `Include` line has that one field."""
    number = 1
    for line, pieces in _logical_lines(text):
        record, include, pair = Record(path, number, {}, {}), _INCLUDE.match(line), _PAIR.match(line)
        number += len(pieces)
        if include:
            record.fields[INCLUDE], record.words[INCLUDE] = include[2], include[0]
        while pair:
            record.fields[pair[2].lower()], record.words[pair[2].lower()] = pair[4] or pair[3], pair[1]
            pair = _PAIR.match(line, pair.end())
        if record.fields:
            yield record


def shown_by_scontrol(text: str) -> dict[str, Setting]:
    """The settings in the output of `scontrol show config`."""
    pairs = re.findall(r"^(\w+) *= (.*?) *$", text, re.MULTILINE)
    return {name.lower(): Setting("scontrol show config:", 0, name, it) for name, it in pairs if it != "(null)"}


def _names(value: str) -> list[str]:
    return re.findall(r"[^, \t]+", value)


def _is_memlock(name: str) -> bool:
    return name in ("MEMLOCK", "RLIMIT_MEMLOCK")


def deciding(settings: Mapping[str, Setting]) -> Setting | None:
    """The line that says which limits are propagated. If both keys are set, the exceptions win."""
    return settings.get(EXCEPT) or settings.get(PROPAGATE)


def propagates_memlock(settings: Mapping[str, Setting]) -> bool:
    line = deciding(settings)
    if line is None:
        return True
    listed = line.value == "ALL" or any(map(_is_memlock, _names(line.value)))
    return listed != (line.key == EXCEPT)


def corrected(line: Setting | None) -> str:
    """What `line` must become so that MEMLOCK alone stops being propagated."""
    if line is None or line.value in ("ALL", "NONE"):
        return EXCEPT_MEMLOCK
    names = _names(line.value)
    names = [*names, "MEMLOCK"] if line.key == EXCEPT else [name for name in names if not _is_memlock(name)]
    return f"{line.name}={','.join(names) or 'NONE'}"


def without_memlock(text: str, line: Setting | None) -> str:
    """`text` with `line` corrected, or with a new line if there is none."""
    if line:
        return text[: line.start] + corrected(line) + text[line.end :]
    return appended(text, EXCEPT_MEMLOCK)


def appended(text: str, line: str) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    if text and not text.endswith("\n"):
        text += newline
    # An empty line ends a continuation that the file left open.
    continued = "\\" in text[:-1].rpartition("\n")[2]
    return text + (newline if continued else "") + line + newline
