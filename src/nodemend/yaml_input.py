"""Read a user's YAML within the limits of size and nesting, with every failure as one line that quotes no value."""

import re
from dataclasses import dataclass
from typing import Any

import yaml

from ansible_collections.nodemend.gpu.plugins.module_utils.formats import bounds
from nodemend.errors import BadInput

#: Python converts longer numbers in quadratic time.
MAX_DIGITS = 100
_NUMBERS = ("tag:yaml.org,2002:int", "tag:yaml.org,2002:float")
_SafeLoader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class Loader(_SafeLoader):  # type: ignore[misc]
    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        if node.tag in _NUMBERS and len(node.value) > MAX_DIGITS:
            problem = f"a number is longer than the limit of {MAX_DIGITS} digits; put it in quotes"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)
        try:
            return super().construct_object(node, deep)
        except (ValueError, LookupError, AttributeError, OverflowError):
            # PyYAML lets these through for a value such as 2026-13-45.
            problem = f"YAML takes this value for a {node.tag.rpartition(':')[2]}, which it is not; put it in quotes"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark) from None


@dataclass
class _Extent:
    """A value's size and depth with its aliases written out."""

    size: int = 0
    depth: int = 0
    anchor: str | None = None


def _require_within_limits(data: bytes) -> None:
    """Measure size and depth from the parser's events, which needs no recursion and expands no alias."""
    anchors: dict[str | None, _Extent] = {}
    unclosed = [_Extent()]
    for event in yaml.parse(data, Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            unclosed.append(_Extent(1, 1, event.anchor))
            # Until it is closed, an alias to it would nest without end.
            anchors[event.anchor] = _Extent(depth=bounds.MAX_DEPTH + 1)
            value = _Extent()
        elif isinstance(event, yaml.CollectionEndEvent):
            value = unclosed.pop()
            anchors[value.anchor] = value
        elif isinstance(event, yaml.ScalarEvent):
            value = anchors[event.anchor] = _Extent(len(event.value) + 1)
        elif isinstance(event, yaml.AliasEvent):
            value = anchors.get(event.anchor, _Extent())
        else:
            continue
        parent = unclosed[-1]
        parent.size += value.size
        parent.depth = max(parent.depth, value.depth + 1)
        if len(unclosed) - 1 + value.depth > bounds.MAX_DEPTH:
            raise bounds.OverLimit(bounds.TOO_DEEP)
        if parent.size > bounds.MAX_BYTES:
            raise bounds.OverLimit(f"with its aliases written out, {bounds.TOO_LARGE}")


def read(path: str) -> bytes:
    try:
        return bounds.read(path)
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None
    except bounds.OverLimit as error:
        raise BadInput(f"{path}: {error}") from None


def _likely_cause(data: bytes) -> str:
    """What pasting from a web page or a chat leaves behind, and the parser's message does not name."""
    causes = {rb":\xc2\xa0": "a non-breaking space after a colon", rb"(?m)^```": "a ``` line", rb"(?m)^ *\t": "a tab"}
    return next((f"; the file has {cause}" for pattern, cause in causes.items() if re.search(pattern, data)), "")


def load(source: str, data: bytes, loader: type[Loader] = Loader) -> object:
    try:
        _require_within_limits(data)
        return yaml.load(data, loader)
    except bounds.OverLimit as error:
        raise BadInput(f"{source}: {error}") from None
    except yaml.MarkedYAMLError as error:
        if "nesting depth" in str(error.problem):  # libyaml reads ahead, and may meet a limit of its own first.
            raise BadInput(f"{source}: {bounds.TOO_DEEP}") from None
        # Not the error's own text, which quotes the line and so perhaps a password.
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise BadInput(f"{source}{line}: not valid YAML: {error.problem}{_likely_cause(data)}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise BadInput(f"{source}: not YAML in UTF-8 ({str(error).splitlines()[0]})") from None
