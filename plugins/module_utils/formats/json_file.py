"""Read a JSON object as dockerd does, and set one value in it without moving any other byte."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from . import regex
from .syntax import ParseError, line_at, newline_of

_SPACE = regex.lazy(r"[ \t\r\n]*")
_NOT_A_NUMBER = regex.lazy(r'"(?:[^"\\]|\\.)*"|(NaN|-?Infinity)')
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    key: str
    key_start: int
    start: int
    end: int


def _skip(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def _root(text: str) -> int:
    return _skip(text, int(text.startswith("\ufeff")))


def parse(text: str) -> dict[str, Any]:
    """An empty file is an empty object."""
    start = _root(text)
    if start == len(text):
        return {}
    try:
        data, end = _DECODER.raw_decode(text, start)
    except json.JSONDecodeError as error:
        problem = re.sub(r"( starting)? at$", "", error.msg)
        raise ParseError(text, error.pos, problem[0].lower() + problem[1:]) from None
    if _skip(text, end) < len(text):
        raise ParseError(text, _skip(text, end), "text follows the closing brace")
    if not isinstance(data, dict):
        raise ParseError(text, start, "expecting an object in braces")
    for token in _NOT_A_NUMBER.finditer(text):
        if token[1]:
            raise ParseError(text, token.start(), "expecting value")
    return data


def _members(text: str, brace: int) -> Iterator[_Member]:
    position = _skip(text, brace + 1)
    while text[position] == '"':
        key, after_key = _DECODER.raw_decode(text, position)
        start = _skip(text, _skip(text, after_key) + 1)
        end = _DECODER.raw_decode(text, start)[1]
        yield _Member(key, position, start, end)
        position = _skip(text, end)
        if text[position] == ",":
            position = _skip(text, position + 1)


def _follow(text: str, keys: Sequence[str]) -> list[_Member]:
    """The members along `keys`, as far as they exist. If a key is repeated, the last counts."""
    found: list[_Member] = []
    brace = _root(text)
    for key in keys:
        matches = [each for each in _members(text, brace) if each.key == key] if text.startswith("{", brace) else []
        if not matches:
            break
        found.append(matches[-1])
        brace = matches[-1].start
    return found


def line_of(text: str, keys: Sequence[str]) -> int | None:
    """Where a text that parses sets `keys`."""
    found = _follow(text, keys)
    return line_at(text, found[-1].key_start) if len(found) == len(keys) else None


def _margin(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _nested(keys: Sequence[str], value: object) -> object:
    return {keys[0]: _nested(keys[1:], value)} if keys else value


def with_value(text: str, keys: Sequence[str], value: object) -> str:
    """`text` with the value at `keys` set, in the file's own indentation. Missing objects on the way are made."""
    parse(text)
    newline = newline_of(text)
    if _root(text) == len(text):
        text = "{}" + newline
    first = next(_members(text, _root(text)), None)
    one_line = first is not None and "\n" not in text[_root(text) : first.key_start]
    step = (first and _margin(text, first.key_start)) or "    "

    def rendered(data: object, margin: str) -> str:
        return json.dumps(data, indent=None if one_line else step).replace("\n", newline + margin)

    found = _follow(text, keys)
    missing = keys[len(found) :]
    start = found[-1].start if found else _root(text)
    old, end = _DECODER.raw_decode(text, start)
    if not missing and json.dumps(old, sort_keys=True) == json.dumps(value, sort_keys=True):
        return text
    if not missing or not old or not isinstance(old, dict):
        return text[:start] + rendered(_nested(missing, value), _margin(text, start)) + text[end:]
    *_, last = _members(text, start)
    margin = _margin(text, last.key_start)
    gap = newline + margin if "\n" in text[start : last.key_start] else " "
    member = f"{json.dumps(missing[0])}: {rendered(_nested(missing[1:], value), margin)}"
    return f"{text[: last.end]},{gap}{member}{text[last.end :]}"
