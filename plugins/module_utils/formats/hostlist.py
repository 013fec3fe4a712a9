"""Slurm's lists with ranges, which name nodes and device files alike: `gpu[01-03,07],/dev/nvidia[0-3]`."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator

from . import regex

#: No cluster has more nodes. A slip of the keyboard must not hang a check.
_MOST = 1 << 18
_RANGES = regex.lazy(r"\[([0-9]{1,18}(?:-[0-9]{1,18})?(?:,[0-9]{1,18}(?:-[0-9]{1,18})?)*)\]")


def _terms(text: str) -> list[str]:
    return re.findall(r"(?:\[[^\[\]]*\]|[^,\s])+", text)


def _names(term: str) -> Iterator[str]:
    found = _RANGES.search(term)
    if found is None:
        yield term
        return
    for part in found[1].split(","):
        first, _, last = part.partition("-")
        for number in range(int(first), int(last or first) + 1)[:_MOST]:
            for rest in _names(term[found.end() :]):
                yield f"{term[: found.start()]}{number:0{len(first)}}{rest}"


def expand(text: str) -> list[str]:
    return list(itertools.islice((name for term in _terms(text) for name in _names(term)), _MOST))


def contains(text: str, name: str) -> bool:
    """Only the ranges that start like the name are written out."""
    return any(name in expand(term) for term in _terms(text) if name.startswith(term.partition("[")[0]))
