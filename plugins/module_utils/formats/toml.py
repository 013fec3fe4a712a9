"""A TOML 1.0 reader that remembers where things are. Python has none before 3.11."""

from __future__ import annotations

import re
from typing import Any, NamedTuple, NoReturn, Tuple

from . import regex
from .syntax import ParseError, line_at

Keys = Tuple[str, ...]

_CONTROL = r"\x00-\x08\x0a-\x1f\x7f"
_COMMENT = rf"(?:#[^{_CONTROL}]*)?"
_BASIC = rf'"((?:[^"\\{_CONTROL}]|\\.)*)"'
_LITERAL = rf"'([^'{_CONTROL}]*)'"
_LONG_BASIC = r'"""(?:\r?\n)?((?:[^"\\]|\\[\s\S]|"(?!""))*"{0,2})"""'
_LONG_LITERAL = r"'''(?:\r?\n)?((?:[^']|'(?!''))*'{0,2})'''"
_TIME = r"\d\d:\d\d:\d\d(?:\.\d+)?"
_MOMENT = rf"\d{{4}}-\d\d-\d\d(?:[Tt ]{_TIME}(?:[Zz]|[+-]\d\d:\d\d)?)?|{_TIME}"
_DIGITS, _DECIMAL = r"\d(?:_?\d)*", r"[+-]?(?:0|[1-9](?:_?\d)*)"
_EXPONENT = rf"[eE][+-]?{_DIGITS}"
_FLOAT = rf"[+-]?(?:inf|nan)|{_DECIMAL}(?:\.{_DIGITS}(?:{_EXPONENT})?|{_EXPONENT})"
_INTEGER = rf"0x[0-9a-fA-F](?:_?[0-9a-fA-F])*|0o[0-7](?:_?[0-7])*|0b[01](?:_?[01])*|{_DECIMAL}"
_ESCAPE = regex.lazy(r"\\(?:u([0-9a-fA-F]{4})|U(000[0-9a-fA-F]{5}|0010[0-9a-fA-F]{4})|[ \t]*\r?\n[ \t\r\n]*|([\s\S]))")
_ESCAPES = {"b": "\b", "t": "\t", "n": "\n", "f": "\f", "r": "\r", '"': '"', "\\": "\\"}
BARE_KEY = r"[A-Za-z0-9_-]+"


class Moment(str):
    """A date or a time, as written."""


class Span(NamedTuple):
    start: int
    end: int


class _Table(dict):  # type: ignore[type-arg]
    """A table and how it was defined (header, implied, dotted or inline), which decides what may still add to it."""

    def __init__(self, origin: str) -> None:
        self.origin = origin


class _Tables(list):  # type: ignore[type-arg]
    """An array made of `[[headers]]`."""


class Document:
    """A parsed text. What lies in an array of tables is in `data`, but has no position."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.data: dict[str, Any] = _Table("header")
        #: Where each value is written, those in inline tables too.
        self.values: dict[Keys, Span] = {}
        #: Each `[header]`, from its start to the end of its last statement's line. The root is ().
        self.sections: dict[Keys, Span] = {}
        self._at = int(text.startswith("\ufeff"))
        self._statements()

    def get(self, *keys: str) -> Any:
        value: Any = self.data
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def line_of(self, *keys: str) -> int | None:
        span = self.values.get(keys) or self.sections.get(keys)
        return line_at(self.text, span.start) if span else None

    def _fail(self, problem: str) -> NoReturn:
        raise ParseError(self.text, self._at, problem)

    def _take(self, pattern: str) -> re.Match[str] | None:
        match = re.compile(pattern, re.ASCII).match(self.text, self._at)
        if match:
            self._at = match.end()
        return match

    def _expect(self, pattern: str, what: str) -> re.Match[str]:
        return self._take(pattern) or self._fail(f"expecting {what}")

    def _blank(self) -> None:
        self._take(rf"(?:[ \t]*{_COMMENT}\r?\n)*[ \t]*(?:{_COMMENT}\Z)?")

    def _statements(self) -> None:
        table, start = self.data, self._at
        name: Keys | None = ()
        self.sections[()] = Span(start, start)
        self._blank()
        while self._at < len(self.text):
            header = self._take(r"\[\[?")
            if header:
                start = header.start()
                table, name = self._header(header[0] == "[[")
            else:
                self._assignment(table, name)
            self._expect(rf"[ \t]*{_COMMENT}(?:\r?\n|\Z)", "the end of the line")
            if name is not None:
                self.sections[name] = Span(start, self._at)
            self._blank()

    def _keys(self) -> Keys:
        keys: list[str] = []
        while not keys or self._take(r"\."):
            match = self._expect(rf"[ \t]*(?:({BARE_KEY})|{_BASIC}|{_LITERAL})[ \t]*", "a key")
            keys.append(match[1] or (match[3] if match[2] is None else self._unescaped(match[2])))
        return tuple(keys)

    def _header(self, array: bool) -> tuple[dict[str, Any], Keys | None]:
        keys, in_array = self._keys(), array
        self._expect(r"\]\]" if array else r"\]", "a closing bracket")
        table: Any = self.data
        for depth, key in enumerate(keys, 1):
            last = array and depth == len(keys)
            table = table.setdefault(key, _Tables() if last else _Table("implied"))
            if isinstance(table, _Tables):
                if last:
                    table.append(_Table("implied"))
                table, in_array = table[-1], True
            elif last or not isinstance(table, _Table) or table.origin == "inline":
                self._fail("this key already has a value")
        if table.origin != "implied":
            self._fail("this table is defined twice")
        table.origin = "header"
        return table, None if in_array else keys

    def _assignment(self, table: Any, name: Keys | None) -> None:
        keys = self._keys()
        self._expect(r"=[ \t]*", "'=' after a key")
        for key in keys[:-1]:
            table = table.setdefault(key, _Table("dotted"))
            if not isinstance(table, _Table) or table.origin not in ("dotted", "implied"):
                self._fail("this key already has a value")
            table.origin = "dotted"
        if keys[-1] in table:
            self._fail("this key is set twice")
        start, path = self._at, None if name is None else name + keys
        table[keys[-1]] = self._value(path)
        if path:
            self.values[path] = Span(start, self._at)

    def _unescaped(self, text: str) -> str:
        def character(match: re.Match[str]) -> str:
            if match[1] or match[2]:
                return chr(int(match[1] or match[2], 16))
            return "" if match[3] is None else _ESCAPES.get(match[3]) or self._fail("invalid escape in a string")

        return _ESCAPE.sub(character, text)

    def _value(self, path: Keys | None) -> Any:
        if match := self._take(_LONG_BASIC) or self._take(_BASIC):
            return self._unescaped(match[1].replace("\r\n", "\n"))
        if match := self._take(_LONG_LITERAL) or self._take(_LITERAL):
            return match[1].replace("\r\n", "\n")
        if match := self._take("true|false"):
            return match[0] == "true"
        if match := self._take(_MOMENT):
            return Moment(match[0])
        if match := self._take(_FLOAT):
            return float(match[0])
        if match := self._take(_INTEGER):
            return int(match[0], 0)
        return self._array() if self._expect(r"[\[{]", "a value")[0] == "[" else self._inline_table(path)

    def _array(self) -> list[Any]:
        items: list[Any] = []
        self._blank()
        while not self._take(r"\]"):
            items.append(self._value(None))
            self._blank()
            self._expect(r",|(?=\])", "',' or ']'")
            self._blank()
        return items

    def _inline_table(self, path: Keys | None) -> dict[str, Any]:
        table = _Table("inline")
        if not self._take(r"[ \t]*\}"):
            self._assignment(table, path)
            while self._expect(r"[ \t]*([,}])", "',' or '}'")[1] == ",":
                self._assignment(table, path)
        return table
