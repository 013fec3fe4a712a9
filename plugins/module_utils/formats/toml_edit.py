"""Set values in a TOML text, and keep its comments, order and layout."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from .syntax import ParseError, newline_of
from .toml import BARE_KEY, Document, Keys, Moment


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def dotted(keys: Keys) -> str:
    return ".".join(key if re.fullmatch(BARE_KEY, key) else _quoted(key) for key in keys)


def rendered(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{dotted((key,))} = {rendered(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(rendered, value)) + "]"
    if isinstance(value, str):
        return value if isinstance(value, Moment) else _quoted(value)
    return str(value).lower()


def _updated(data: Any, keys: Keys, value: object) -> Any:
    if not keys:
        return value
    table = data if isinstance(data, dict) else {}
    return {**table, keys[0]: _updated(table.get(keys[0]), keys[1:], value)}


def _ended(text: str, newline: str) -> str:
    return text + newline if text.lstrip("\ufeff") and not text.endswith("\n") else text


def _in_section(document: Document, keys: Keys, depth: int, value: object) -> str:
    text, newline, (start, end) = document.text, newline_of(document.text), document.sections[keys[:depth]]
    last = max((span.start for span in document.values.values() if start <= span.start < end), default=start)
    line = text[text.rfind("\n", 0, last) + 1 : last]
    margin = line[: len(line) - len(line.lstrip(" \t"))]
    return f"{_ended(text[:end], newline)}{margin}{dotted(keys[depth:])} = {rendered(value)}{newline}{text[end:]}"


def _attempts(document: Document, keys: Keys, value: object) -> Iterator[str]:
    """Ways to write the value, neatest first. Which is legal depends on how its parents were written."""
    text, newline = document.text, newline_of(document.text)
    for depth in range(len(keys), 0, -1):
        if keys[:depth] in document.values:
            start, end = document.values[keys[:depth]]
            yield text[:start] + rendered(_updated(document.get(*keys[:depth]), keys[depth:], value)) + text[end:]
    if keys[:-1] not in document.sections:
        gap = newline if text.strip() else ""
        lines = (f"[{dotted(keys[:-1])}]", f"{dotted(keys[-1:])} = {rendered(value)}")
        yield _ended(text, newline) + gap + newline.join(lines) + newline
    for depth in range(len(keys) - 1, -1, -1):
        if keys[:depth] in document.sections:
            yield _in_section(document, keys, depth, value)


def _same(one: object, other: object) -> bool:
    """Unlike `==`, this tells true from 1, and finds nan equal to itself."""
    return json.dumps(one, sort_keys=True) == json.dumps(other, sort_keys=True)


def with_values(text: str, values: Mapping[Keys, object]) -> str:
    """`text` with each value set. Every step is read back, so nothing else can change its meaning."""
    document = Document(text)
    for keys, value in values.items():
        wanted = _updated(document.data, keys, value)
        if _same(document.data, wanted):
            continue
        for attempt in _attempts(document, keys, value):
            with contextlib.suppress(ParseError):
                candidate = Document(attempt)
                if _same(candidate.data, wanted):
                    document = candidate
                    break
        else:
            raise ValueError(f"{dotted(keys)} cannot be set without losing a table")
    return document.text
