"""What drivers have told the kernel log since boot."""

from __future__ import annotations

from ..formats import regex
from ..node import CannotLook, Node, recorded, remembered
from . import systemd

_JOURNAL = ("journalctl", "--dmesg", "--boot", "--quiet", "--output=cat", "--lines=500000")

_DATED = regex.lazy(r"\[ *([0-9]+\.[0-9]+)\](.*)")


def _output(node: Node, *argv: str) -> str:
    try:
        result = node.run(*argv)
    except CannotLook:
        return ""
    return result.out if result.ok else ""


@remembered
def _since_boot(node: Node) -> list[str]:
    """dmesg is quick, but its buffer wraps: the journal is asked only when the boot's first lines are gone."""
    text = _output(node, "dmesg")
    if "Linux version" not in text and systemd.booted(node):
        text = f"{_output(node, *_JOURNAL)}\n{text}"
    if not text.strip():
        raise CannotLook(f"neither dmesg nor journalctl shows the kernel log{'' if node.is_root else '; run as root'}")
    return text.split("\n")


def _from(node: Node, prefix: str) -> list[str]:
    return [line[line.index(prefix) :].rstrip() for line in _since_boot(node) if prefix in line]


@remembered
def driver_lines(node: Node) -> list[str]:
    return _from(node, "NVRM:")


def switch_lines(node: Node) -> list[str]:
    """The errors of NVSwitches."""
    return _from(node, "SXid (")


def last_words(node: Node, about: str = "") -> list[str]:
    """The driver's last lines. They are only evidence, so a log that cannot be read is an empty one."""
    try:
        lines = [line for line in driver_lines(node) if about in line]
    except CannotLook:
        return []
    return [f"kernel: {line}" for line in list(dict.fromkeys(lines))[-5:]]


@remembered
def _buffer(node: Node) -> list[str]:
    return _output(node, "dmesg").split("\n")


@recorded("kernel_log_is_dated")
def is_dated(node: Node) -> bool:
    """Whether `dated_lines` has anything to go by."""
    return any(map(_DATED.match, _buffer(node)))


def dated_lines(node: Node, about: str) -> list[tuple[float, str]]:
    """The lines in the kernel's buffer that mention `about`, with seconds since boot."""
    matches = (_DATED.match(line) for line in _buffer(node) if about in line)
    return [(float(match[1]), match[2].strip()) for match in matches if match]
