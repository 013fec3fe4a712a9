"""Read the values of variables as people write them. Each reader also accepts its own output."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, Callable

from . import bounds
from .size import Size

_TRUE = ("true", "yes", "on", "y", "1")
_FALSE = ("false", "no", "off", "n", "0")
MAX_NUMBER = 10**9


def _word(value: object) -> str:
    return str(value).strip().lower()


def _structure(value: object) -> object:
    """`-e name=[...]` and INI inventories hand over lists and mappings as text."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        try:
            return bounds.from_json(value)
        except bounds.OverLimit:
            raise
        except ValueError:
            raise ValueError("it is not valid JSON; put structured values in a file and pass -e @FILE") from None
    return value


def assignments(text: str) -> dict[str, str]:
    """`a=1 b='x y'`, as Ansible's `-e` reads it: only the quotes around a whole value are removed."""
    word = r"""(?:"[^"]*"|'[^']*'|\{\{(?:(?!\{\{).)*?\}\}|[^\s"'])+"""
    pairs = [each.partition("=") for each in re.findall(word, text)]
    if not pairs or re.sub(word, "", text).strip() or not all(name and equals for name, equals, _ in pairs):
        raise ValueError("-e takes VAR=VALUE, a JSON object or @FILE; put quotes around a value with spaces")
    return {name: re.sub(r"""\A(["'])(.*)\1\Z""", r"\2", value, flags=re.DOTALL) for name, _, value in pairs}


def boolean(value: object) -> bool:
    if _word(value) not in _TRUE + _FALSE:
        raise ValueError("give true or false")
    return _word(value) in _TRUE


def auto_or_boolean(value: object) -> str | bool:
    if _word(value) not in ("auto", *_TRUE, *_FALSE):
        raise ValueError("give auto, true or false")
    return "auto" if _word(value) == "auto" else boolean(value)


def one_of(*choices: str) -> Callable[[object], str]:
    def read(value: object) -> str:
        # YAML reads a bare `off` as false.
        word = "off" if value is False else _word(value)
        if word not in choices:
            raise ValueError(f"give one of {', '.join(choices)}")
        return word

    return read


def at_least(least: int, most: int = MAX_NUMBER) -> Callable[[object], int]:
    def read(value: object) -> int:
        # Some writers of JSON give every number a fraction.
        match = re.fullmatch(r"([0-9]{1,30})(?:\.0)?", _word(value))
        if not match or not least <= int(match[1]) <= most:
            raise ValueError(f"give a whole number, {least} or more and at most {most}")
        return int(match[1])

    return read


def rate(value: object) -> float:
    match = re.fullmatch(r"([0-9]{1,5}(?:\.[0-9]{1,6})?) ?(?:g|gb/s|gbps|gbit/s)?", _word(value))
    if not match or not float(match[1]):
        raise ValueError("give a rate in Gb/s, such as 200 or 2.5")
    return float(match[1])


def batch(value: object) -> int | str:
    match = re.fullmatch(r"([0-9]{1,10}) ?(%?)", _word(value))
    if not match or int(match[1]) < 1 or int(match[1]) > (100 if match[2] else MAX_NUMBER):
        raise ValueError("give a number of hosts, or a percentage from 1% to 100%")
    return f"{int(match[1])}%" if match[2] else int(match[1])


def size(value: object) -> Size:
    amount = Size.parse(str(value))
    if not amount.bytes:
        raise ValueError("give more than zero")
    return amount


def finite_size(value: object) -> Size:
    if size(value).unlimited:
        raise ValueError("give a size such as 16G")
    return size(value)


def line(value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, (str, int)) or re.search(r"[\x00-\x1f]", str(value).strip()):
        raise ValueError("give one line of text")
    return str(value).strip()


def script(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("give a command, as text")
    return str(value)


def location(value: object) -> str:
    if not re.fullmatch(r"(https?://|file:/|/)[^\s\"'#]+", line(value)):
        raise ValueError("give an http, https or file URL, or an absolute path")
    return line(value).rstrip("/")


def node_name(value: object) -> str:
    if not re.fullmatch(r"\w[\w.-]*", line(value), re.ASCII):
        raise ValueError("give the name of one node")
    return line(value)


def run_id(value: object) -> str:
    if not re.fullmatch(r"\w+", line(value), re.ASCII):
        raise ValueError("give a run id, as `nodemend undo --list` shows them")
    return line(value)


def words(value: object) -> list[str]:
    """A list, or text with commas."""
    items = _structure(value)
    if isinstance(items, str):
        items = items.split(",")
    if not isinstance(items, (list, tuple)):
        raise ValueError("give a list")
    return [line(item) for item in items if line(item)]


def path(value: object) -> str:
    if not line(value).startswith("/"):
        raise ValueError("give an absolute path")
    return line(value)


def paths(value: object) -> list[str]:
    if not all(each.startswith("/") for each in words(value)):
        raise ValueError("give absolute paths")
    return words(value)


def auto_or_some_of(*choices: str) -> Callable[[object], str | list[str]]:
    def read(value: object) -> str | list[str]:
        chosen = [word.lower() for word in words(value)]
        if chosen != ["auto"] and not set(chosen) <= set(choices):
            raise ValueError(f"give auto, or a list of {', '.join(choices)}")
        return "auto" if chosen == ["auto"] else chosen

    return read


def nccl_version(value: object) -> str:
    """`2.21.5`, `2.21.5-1` or `2.21.5-1+cuda12.4`."""
    if isinstance(value, float):
        raise ValueError('YAML read it as a number, and so drops a final 0; give three parts, such as "2.20.5"')
    match = re.fullmatch(r"v?([0-9]+\.[0-9]+\.[0-9]+(?:-[0-9]+)?(?:\+cuda[0-9]+\.[0-9]+)?)", _word(value))
    if not match:
        raise ValueError("give a release such as 2.21.5, v2.21.5-1 or 2.21.5-1+cuda12.4")
    return match[1]


def mapping(value: object, example: str) -> Mapping[Any, Any]:
    given = _structure(value)
    if not isinstance(given, Mapping):
        raise ValueError(f"give a mapping such as {example}")
    return given


def nccl_settings(value: object) -> dict[str, str | None]:
    settings = mapping(value, "{NCCL_DEBUG: WARN}")
    for name, setting in settings.items():
        if not re.fullmatch(r"[A-Z][A-Z0-9_]*", str(name)):
            raise ValueError(f"{name!r} is not the name of a setting")
        if isinstance(setting, (bool, float)):
            raise ValueError(f"YAML read {name} as {setting!r}; put the value in quotes")
    return {str(name): None if setting is None else line(setting) for name, setting in settings.items()}


def waivers(value: object) -> dict[str, str]:
    """`{ID: REASON}`, or a list of `{id: ID, reason: REASON}` or of `{ID: REASON}`."""
    given = _structure(value)
    reasons: dict[Any, Any] = {}
    for item in given if isinstance(given, (list, tuple)) else [given]:
        if not isinstance(item, Mapping):
            raise ValueError("give each finding id with its reason, such as {rdma.ports: not cabled}")
        reasons.update({item["id"]: item.get("reason")} if "id" in item else item)
    for name, reason in reasons.items():
        if not isinstance(reason, str) or not reason.strip():
            raise ValueError(f"{name} needs a reason")
    return {line(name): " ".join(reason.split()) for name, reason in reasons.items()}
