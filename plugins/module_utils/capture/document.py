"""Read and write a capture's file. It may come from a stranger, so nothing in it is trusted."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from typing import Any

from ..formats import bounds
from ..node.captured import FORMAT

MAX_BYTES = 16 << 20
TOO_LARGE = f"it is larger than the limit of {MAX_BYTES >> 20} MiB"
_LONGEST_PATH, _DEEPEST_PATH = 4096, 40
_BASE64 = re.compile(r"[A-Za-z0-9+/]*={0,2}")


class BadCapture(ValueError):
    """The message gives the cause, and leaves the file's name to the caller."""


class _Path:
    """Stands for an absolute path in `_SHAPE`."""


_NUMBER = (int, float)
_STATUS = {"uid": int, "gid": int, "size": int, "links": int, "mtime": _NUMBER, "ctime": _NUMBER, "type": str}
#: A list holds any number of its one item. A table names its keys, or has one type for all of them.
_SHAPE: dict[str, Any] = {
    **dict.fromkeys(("name", "label", "arch", "kernel", "python_prefix"), str),
    **dict.fromkeys(("complete", "root", "anonymised"), bool),
    **dict.fromkeys(("files", "binary", "links", "modes"), {_Path: str}),  # noqa: RUF024
    **dict.fromkeys(("directories", "absent", "unread"), [_Path]),  # noqa: RUF024
    "listed": {_Path: [str]},
    "status": {_Path: _STATUS},
    "filesystems": {_Path: dict.fromkeys(("size", "free", "inodes", "free_inodes"), int)},
    "commands": [{"argv": [str], "rc": int, "out": str, "err": str}],
    "gpus": [{str: (str, int, float)}],
    "units": {str: {str: (str, int)}},
    "verbs": {"path": (str, type(None)), "devices": [str], "dmabuf": bool, "error": str, "warnings": [str]},
    "interfaces": [list],
    "cri": (dict, type(None)),
    "environment": {str: str},
    "clock": dict.fromkeys(("wall", "monotonic", "since_boot", "tick"), _NUMBER),
    "answers": {str: dict},
    "failures": {str: {str: {"kind": str, "message": str}}},
    "differs": [str],
}


def _is_path(value: object) -> bool:
    is_bounded = isinstance(value, str) and len(value) <= _LONGEST_PATH and value.count("/") <= _DEEPEST_PATH
    return is_bounded and re.match("/(?!/)", str(value)) is not None and os.path.normpath(str(value)) == value


def _fits(value: Any, shape: Any) -> bool:
    if shape is _Path:
        return _is_path(value)
    if isinstance(shape, list):
        return isinstance(value, list) and all(_fits(each, shape[0]) for each in value)
    if not isinstance(shape, dict):
        return isinstance(value, shape)
    if not isinstance(value, dict):
        return False
    key = next(iter(shape))
    if isinstance(key, type):
        return all(_fits(name, key) and _fits(each, shape[key]) for name, each in value.items())
    return all(_fits(value[name], shape[name]) for name in shape.keys() & value.keys())


def _is_whole(key: str, value: Any) -> bool:
    """What `_SHAPE` cannot say: the keys that must be there, and what a string must look like."""
    if key == "binary":
        return all(len(each) % 4 == 0 and _BASE64.fullmatch(each) for each in value.values())
    if key == "modes":
        return all(re.fullmatch(r"(0o?)?[0-7]{1,4}", each) for each in value.values())
    if key == "commands":
        return all(each.get("argv") and "rc" in each for each in value)
    if key == "filesystems":
        return all({"size", "free"} <= each.keys() for each in value.values())
    if key == "interfaces":
        return all(list(map(type, row)) == [str, str, int] for row in value)
    if key == "failures":
        return all({"kind", "message"} <= each.keys() for subjects in value.values() for each in subjects.values())
    if key in ("files", "links"):
        return "/" not in value
    return value.keys() >= _SHAPE[key].keys() if key == "clock" else True


def _parsed(data: bytes) -> Any:
    if len(data) > MAX_BYTES:
        raise BadCapture(TOO_LARGE)
    if not data.strip():
        raise BadCapture("it is empty")
    try:
        return bounds.from_json(data)
    except bounds.OverLimit as error:
        raise BadCapture(str(error)) from None
    except json.JSONDecodeError as error:
        raise BadCapture(f"it is damaged, or not JSON: {error.msg}, line {error.lineno}") from None
    except ValueError:
        raise BadCapture("it is not JSON text; if it is compressed, unpack it first") from None


def load(data: bytes) -> dict[str, Any]:
    """Keys that this release does not know are passed over."""
    document = _parsed(data)
    if not isinstance(document, dict) or type(document.get("capture")) is not int or document["capture"] < 1:
        is_result = isinstance(document, dict) and "schema" in document
        raise BadCapture("it is a result, which `nodemend report` reads" if is_result else "it is not a capture")
    if document["capture"] > FORMAT:
        raise BadCapture(f"it has format {document['capture']}, from a newer nodemend; upgrade to read it")
    for key in ("name", "arch", "kernel"):
        if not document.get(key):
            raise BadCapture(f"it is damaged: `{key}` is missing")
    for key, shape in _SHAPE.items():
        if key in document and not (_fits(document[key], shape) and _is_whole(key, document[key])):
            raise BadCapture(f"it is damaged: `{key}` does not follow the format")
    return document


def dump(document: Mapping[str, Any]) -> str:
    """A line for each file, command and unit, so that a person can read what they are about to publish."""

    def entries(value: Any) -> str:
        if isinstance(value, dict) and value:
            return "{\n" + ",\n".join(f" {json.dumps(key)}: {json.dumps(value[key])}" for key in sorted(value)) + "\n}"
        if isinstance(value, list) and value:
            return "[\n" + ",\n".join(f" {json.dumps(each)}" for each in value) + "\n]"
        return json.dumps(value)

    return "{" + ",\n".join(f"{json.dumps(key)}: {entries(value)}" for key, value in document.items()) + "}\n"


def name_of(document: Mapping[str, Any]) -> str:
    """The node's name in reports: its inventory's, or else its own."""
    return str(document.get("label") or document["name"].partition(".")[0])
