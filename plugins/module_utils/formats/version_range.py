"""A wanted version, as people write it: `550.127.05`, the series `550`, `>=550.90` or `>=550, <570`."""

from __future__ import annotations

import operator
import re

from . import regex
from .boot_entry import version_key

_OPERATORS = {">=": operator.ge, "<=": operator.le, "!=": operator.ne, ">": operator.gt, "<": operator.lt}
_CLAUSE = regex.lazy(r"(>=|<=|!=|==?|>|<)?\s*v?([0-9A-Za-z][\w.+~-]{0,99}?)(?:\.[*x])?", re.ASCII)
_VBIOS = regex.lazy(r"[0-9A-F]{2}(?:\.[0-9A-F]{2}){0,4}", re.IGNORECASE)


def _clauses(text: str) -> list[tuple[str, str]]:
    matches = [_CLAUSE.fullmatch(clause.strip()) for clause in text.split(",")]
    if not all(match and re.search("[0-9]", match[2]) for match in matches):
        raise ValueError('give a version, such as "550.127.05", ">=550.90" or ">=550, <570"')
    return [((match[1] or "").lstrip("="), match[2]) for match in matches if match]


def normalised(text: str) -> str:
    return ", ".join(f"{comparison}{version}" for comparison, version in _clauses(text))


def _key(version: str, hexadecimal: bool) -> list[tuple[int, int, str]]:
    if hexadecimal and _VBIOS.fullmatch(version):
        version = ".".join(str(int(part, 16)) for part in version.split("."))
    return version_key(version)


def admits(text: str, version: str, hexadecimal: bool = False) -> bool:
    """Only as many parts are compared as the range gives, so 550.127.05 is `550` and is not `>550`."""

    def holds(comparison: str, bound: str) -> bool:
        wanted = _key(bound, hexadecimal)
        return bool(_OPERATORS.get(comparison, operator.eq)(_key(version, hexadecimal)[: len(wanted)], wanted))

    return all(holds(*clause) for clause in _clauses(text))
