"""Filters for JSON and TOML, which keep the values under the given keys. `*` in a key is a glob."""

from __future__ import annotations

import contextlib
import fnmatch
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from . import json_file, regex
from .excerpt import WITHHELD, Filter, on_their_lines, safe
from .syntax import ParseError
from .toml import Document, Keys
from .toml_edit import dotted, rendered

_JSON_TOKEN = regex.lazy(r'(?P<string>"(?:[^"\\\n]|\\.)*")(?P<colon>\s*:)?|"[^\n]*|[{}]|[^\s"{}\[\],:\ufeff]+')
#: One text for each way in which a TOML file can be broken.
_BROKEN_TOML = (
    "a = 1 x", "= 1", "[a", "a = {b = 1, b.c = 1}", "[a]\n[a]", "a", "a = {b = 1, b = 1}", 'a = "\\q"', "a = x",
    "a = [1 x", "a = {b = 1 x",
)  # fmt: skip


def _below(allowed: Sequence[Keys], *keys: str) -> list[Keys]:
    """What is left of the allowed paths that these keys lead into. An empty path allows all that is there."""
    return [path[len(keys) :] for path in allowed if all(map(fnmatch.fnmatchcase, keys, path))]


def safe_values(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: safe_values(each) for key, each in value.items()}
    if isinstance(value, (list, tuple)):
        return [safe_values(each) for each in value]
    return safe(value) if isinstance(value, str) else value


def pruned(value: Any, allowed: Sequence[Keys]) -> Any:
    """The tables on the way to an allowed key stay, even if that leaves them empty."""
    if () in allowed or value is None:
        return safe_values(value)
    if not isinstance(value, dict):
        return WITHHELD
    return {key: pruned(each, _below(allowed, key)) for key, each in value.items() if _below(allowed, key)}


def json_output(*allowed: Keys) -> Filter:
    """For JSON that a program has written."""

    def keep(text: str) -> str:
        try:
            return json.dumps(pruned(json.loads(text), allowed))
        except ValueError:
            return WITHHELD if text.strip() else ""

    return keep


def _broken_json(token: re.Match[str]) -> str:
    """No key or value can be told from the next in a broken file. Only its shape, and so its error, is kept."""
    if not token["string"]:
        is_syntax = token[0] in ("{", "}", "true", "false", "null", "NaN")
        return token[0] if is_syntax else '"' if token[0].startswith('"') else "0" if _is_json(token[0]) else "x"
    return (f'"{WITHHELD}"' if _is_json(token["string"]) else '"\\q"') + (token["colon"] or "")


def _is_json(text: str) -> bool:
    with contextlib.suppress(ValueError):
        json.loads(text)
        return True
    return False


def json_settings(*allowed: Keys) -> Filter:
    """For a JSON file that people edit. It keeps its layout and the names of its top-level settings."""

    def keep(text: str) -> str:
        keys: list[str] = []

        def token(match: re.Match[str]) -> str:
            if match[0] in ("{", "}"):
                keys[:] = [*keys, ""] if match[0] == "{" else keys[:-1]
                return match[0]
            if match["colon"]:
                keys[-1] = json.loads(match["string"])
                return match[0] if len(keys) == 1 or _below(allowed, *keys) else f'"{WITHHELD}"{match["colon"]}'
            if () in _below([path for path in allowed if len(path) <= len(keys)], *keys):
                return json.dumps(safe_values(json.loads(match[0])))
            return match[0] if match[0] in ("true", "false", "null") else f'"{WITHHELD}"'

        try:
            json_file.parse(text)
        except ParseError:
            return _JSON_TOKEN.sub(_broken_json, text)
        return _JSON_TOKEN.sub(token, text)

    return keep


def _leaves(table: dict[str, Any], above: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    for key, value in table.items():
        if isinstance(value, dict) and value:
            yield from _leaves(value, (*above, key))
        else:
            yield (*above, key), value


def _broken_like(error: ParseError) -> str:
    """A text that has the same error on the same line, and nothing else of the file."""
    for text in _BROKEN_TOML:
        try:
            Document(text)
        except ParseError as other:
            if other.problem == error.problem:
                break
    return "\n" * (error.line - 1 - text.count("\n")) + f"{text}\n"


def toml_settings(*allowed: Keys) -> Filter:
    def keep(text: str) -> str:
        try:
            document = Document(text)
        except ParseError as error:
            return _broken_like(error)
        # Programs tell an empty file from one that sets something.
        kept = pruned(document.data, allowed) or ({WITHHELD: True} if document.data else {})
        return on_their_lines(
            (document.line_of(*keys) or 1, f"{dotted(keys)} = {rendered(value)}") for keys, value in _leaves(kept)
        )

    return keep
