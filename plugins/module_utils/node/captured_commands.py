"""What a command would print, from a capture: its recorded output, or else the state that it reports."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any

from ..formats import smi
from .answers import NOT_FOUND, NotRecorded, Result, in_short
from .live import Node

_QUERY_GPU = "--query-gpu="
_CHECKS_QUERY = f"{_QUERY_GPU}{smi.FIELDS[0].name},"


def question(argv: Sequence[str]) -> list[str]:
    """The command as captures spell it: by its name alone, without the wrappers that only set the scene for it."""
    words = list(argv)
    if words[0] == "chroot":
        words = words[2:]
    if words[0] == "env":
        words = words[1:]
        while words[0] == "-u":
            words = words[2:]
    program = os.path.basename(words[0])
    # scontrol's --all only widens what the rest asks for.
    return [program, *(word for word in words[1:] if (program, word) != ("scontrol", "--all"))]


def _units(document: Mapping[str, Any], words: list[str]) -> Result | None:
    units, names = document.get("units", {}), words[words.index("--") + 1 :]
    if not document.get("complete") and not all(name in units for name in names):
        return None
    shown = (units.get(name) or {"LoadState": "not-found"} for name in names)
    return Result(0, "\n".join("".join(f"{key}={value}\n" for key, value in unit.items()) for unit in shown))


def _rows(gpus: Sequence[Mapping[str, str]], words: list[str]) -> str:
    def cell(gpu: Mapping[str, str], field: str) -> str:
        value = str(gpu.get(field, gpu.get(smi.OTHER_NAMES.get(field, field), "[N/A]")))
        number, _, unit = value.partition(" ")
        return number if "nounits" in words[-1] and unit in ("MiB", "MHz", "W", "%") else value

    fields = words[1][len(_QUERY_GPU) :].split(",")
    return "".join(", ".join(cell(gpu, field) for field in fields) + "\n" for gpu in gpus)


def _gpus(document: Mapping[str, Any], words: list[str]) -> Result | None:
    """The rows are from `gpus`. The exit code and the complaints are those of the checks' query, whatever it asked."""
    queries = [each for each in document.get("commands", ()) if "".join(each["argv"][1:2]).startswith(_CHECKS_QUERY)]
    outputs = (Result(each["rc"], each.get("out", ""), each.get("err", "")) for each in queries)
    said = next((each for each in outputs if not smi.refused_field(each.out + each.err)), None)
    lines = said.out.splitlines(keepends=True) if said else []
    remarks = [line for line in lines if not smi.row_address(line)]
    if document.get("gpus"):
        return (said or Result(0))._replace(out=_rows(document["gpus"], words) + "".join(remarks))
    if said and remarks == lines:
        return said
    return Result(6, "No devices were found\n") if "gpus" in document else None


def answer(document: Mapping[str, Any], argv: Sequence[str]) -> Result | None:
    """The longest recorded `argv` that begins the question answers it."""
    words = question(argv)
    fitting = [each for each in document.get("commands", ()) if each["argv"] == words[: len(each["argv"])]]
    if fitting:
        best = max(fitting, key=lambda each: len(each["argv"]))
        return Result(best["rc"], best.get("out", ""), best.get("err", ""))
    if words[:2] == ["systemctl", "show"] and "--" in words:
        return _units(document, words)
    if words[0] == "nvidia-smi" and "".join(words[1:2]).startswith(_QUERY_GPU):
        return _gpus(document, words)
    return None


def unanswered(node: Node, argv: Sequence[str]) -> Result:
    # The Python that ran the capture need not have been on the node's PATH.
    if argv[0] != node.python and node.which(argv[0]) is None:
        return Result(NOT_FOUND, err=f"{argv[0]} is not installed")
    raise NotRecorded(f"the capture does not record `{in_short(question(argv))}`")
