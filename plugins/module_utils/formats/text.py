"""Text for people: without control characters or secrets, and with lists and counts in one format."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from . import regex
from .redaction import without_secrets

# Controls but tab and newline, bidirectional overrides, undecodable bytes, and what XML forbids.
_UNPRINTABLE = regex.lazy("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def _escape(match: re.Match[str]) -> str:
    code = ord(match.group())
    if 0xDC80 <= code <= 0xDCFF:
        code -= 0xDC00
    if code == 0x0D:
        return "\\r"
    return f"\\x{code:02x}" if code <= 0xFF else f"\\u{code:04x}"


def printable(text: str) -> str:
    """Spell out what a terminal would act on, or JSON could not carry."""
    return _UNPRINTABLE.sub(_escape, text)


def redacted(text: str) -> str:
    """`printable`, with passwords and tokens masked. All text that leaves the node passes through here."""
    return printable(without_secrets(text))


def error_line(text: str, width: int = 1000) -> str:
    """A message about bad input may repeat that input, which can be of any length and hold anything."""
    line = printable(without_secrets(text)).replace("\n", "\\n")
    return line if len(line) <= width else f"{line[: width // 2]} ... {line[-width // 2 :]}"


def distinct(things: Iterable[object]) -> str:
    """Each once, with commas between."""
    return ", ".join(dict.fromkeys(map(str, things)))


def first_few(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
