"""The rules by which an area says what a capture may keep. A file or a command that no rule names is left out."""

from __future__ import annotations

import re
import typing
from collections.abc import Mapping
from typing import Any, Callable, NamedTuple, Union

from ..formats.excerpt import Filter, safe
from .live import Node


class File(NamedTuple):
    #: A glob. Of a file that several rules name, the capture has the lines that any of them keeps.
    pattern: str
    keep: Filter
    #: Whether to record it even if no check has read it.
    always: bool = True


class Command(NamedTuple):
    """What a command prints, if a check or a `Finder` runs it."""

    #: A glob for its words.
    pattern: str
    keep: Filter
    errors: Filter = safe


class Variable(NamedTuple):
    """Variables in the environment of the capture itself, which in a job is the job's."""

    pattern: str


class Answer(NamedTuple):
    """For a `recorded` reader whose answer may hold more than its checks need."""

    topic: str
    keep: Callable[[Any], Any]


class Under(NamedTuple):
    """Also record what the area's checks read under these variables, so that a capture can be judged by them."""

    variables: Mapping[str, object]


Rule = Union[File, Command, Variable, Answer, Under]
#: Asks the node what else should be on record, and may give rules that depend on it, as for a file that a unit names.
Finder = Callable[[Node], typing.Optional[typing.Iterable[Rule]]]
Rules = typing.Sequence[Union[Rule, Finder]]


def literal(path: str) -> str:
    """The glob that matches only this path."""
    return re.sub(r"([*?[])", r"[\1]", path)
