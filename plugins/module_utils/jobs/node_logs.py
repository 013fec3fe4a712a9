"""What the kernel and slurmd logged on this node while a job ran, without what was about other jobs."""

from __future__ import annotations

import collections
import datetime
import re
import time
import typing
from collections.abc import Iterator, Sequence
from typing import Callable, Tuple

from ..node import CannotLook, Node, decode, encode
from ..system import kernel_log, slurmd_log, systemd
from .model import Job, Text

Lines = typing.Iterable[Tuple[float, str]]  # Python 3.8 cannot subscript the one from collections.abc.

#: Slurm's times are whole seconds of another clock, and a job's last messages follow its end.
_BEFORE, _AFTER = 1, 5
#: Of each log, this many of the first lines are kept and as many of the last.
KEPT_LINES = 2000
_LONGEST_LINE = 1000
_JOURNAL_LINES = 200000
_JOURNAL_LINE = re.compile(r"([0-9]+\.[0-9]+) \S+ [^:\s]+: (.*)")
_LOG_LINE = re.compile(r"\[([0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:]{8})(?:\.[0-9]+)?([+-][0-9]{2}:[0-9]{2})?\] (.*)")
_JOB_NUMBER = re.compile(
    r"^\[([0-9]+)[.+]|\b(?:job_?id|stepid|job|step)[ =_:]+([0-9]+)|/job0*([0-9]+)\b", re.IGNORECASE
)
#: These lines do not say whose limit was reached. If it was this job's, Slurm says so in its state and its output.
_AT_A_MEMORY_LIMIT = re.compile(r"Memory cgroup out of memory|invoked oom-killer|CONSTRAINT_MEMCG|oom_reaper:")


def _journal(node: Node, span: tuple[int, int], match: str) -> list[tuple[float, str]] | None:
    """From every boot, since the node may have crashed. None if the journal never has such lines."""
    command = ("journalctl", "--quiet", "--output=short-unix", match)
    if not systemd.booted(node) or not node.run(*command, "--lines=1").out.strip():
        return None
    result = node.execute([*command, f"--lines={_JOURNAL_LINES}", f"--since=@{span[0]}", f"--until=@{span[1]}"])
    return sorted(
        ((float(found[1]), found[2]) for found in map(_JOURNAL_LINE.match, result.out.split("\n")) if found),
        key=lambda line: line[0],
    )


def _kernel(node: Node, span: tuple[int, int]) -> Lines:
    clock = node.clock()
    booted = clock.wall - clock.monotonic
    lines = _journal(node, span, "_TRANSPORT=kernel")
    if not lines and booted > span[0]:
        raise CannotLook("the node has booted since the job started, and no journal keeps the kernel's log from then")
    if lines is None and not kernel_log.is_dated(node):
        raise CannotLook(f"neither journalctl nor dmesg shows it with times{'' if node.is_root else '; run as root'}")
    if lines is None:
        lines = [(booted + when, text) for when, text in kernel_log.dated_lines(node, "")]
    return (line for line in lines if not _AT_A_MEMORY_LIMIT.search(line[1]))


def _logged_at(stamp: str, zone: str | None, span: tuple[int, int]) -> float:
    """Without a zone it is the node's local time, in which one hour of the year comes twice."""
    logged = datetime.datetime.fromisoformat(stamp + (zone or ""))
    readings = [logged.replace(fold=fold).timestamp() for fold in (0, 1)]
    return readings[1] if span[0] <= readings[1] <= span[1] else readings[0]


def _in_files(node: Node, paths: Sequence[str], span: tuple[int, int]) -> Iterator[tuple[float, str]]:
    for path in paths:
        is_dated = None
        for line in slurmd_log.lines_of(node, path):
            found = _LOG_LINE.match(decode(line))
            is_dated = is_dated or bool(found)
            if found:
                yield _logged_at(found[1], found[2], span), found[3]
        if is_dated is False:
            raise CannotLook(f"the times in {path} are not in ISO 8601; see LogTimeFormat")


def _slurmd(node: Node, span: tuple[int, int], name: str) -> Lines:
    files = slurmd_log.files(node, [name])
    if files:
        return _in_files(node, [path for path in reversed(files) if files[path] >= span[0]], span)
    # In the journal, slurmstepd's lines do not say which job they are about. They are in the job's own output.
    lines = _journal(node, span, "SYSLOG_IDENTIFIER=slurmd")
    if lines is None:
        raise CannotLook("it is neither at SlurmdLogFile nor in the journal")
    return lines


def _is_anothers(text: str, job: Job) -> bool:
    named = {found[found.lastindex or 0] for found in _JOB_NUMBER.finditer(text)}
    return bool(named) and named.isdisjoint(job.numbers)


def _text(lines: Lines, job: Job, span: tuple[int, int], writer: str) -> tuple[str, int]:
    """As syslog would have it, so that each line names its host; and how many lines were left out."""
    first: list[str] = []
    last: collections.deque[str] = collections.deque(maxlen=KEPT_LINES)
    total = 0
    for when, text in lines:
        if span[0] <= when <= span[1] and not _is_anothers(text, job):
            total += 1
            stamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(when))
            (first if total <= KEPT_LINES else last).append(f"{stamp} {writer}: {text[:_LONGEST_LINE]}\n")
    return "".join([*first, *last]), total - len(first) - len(last)


def during(node: Node, job: Job, name: str) -> Iterator[Text]:
    """`name` is Slurm's for this node."""
    if job.start is None:
        return
    span = (job.start - _BEFORE, (job.end or int(node.clock().wall)) + _AFTER)
    host = node.hostname.partition(".")[0]
    logs: list[tuple[str, str, Callable[[], Lines]]] = [
        ("kernel log", f"{host} kernel", lambda: _kernel(node, span)),
        ("slurmd log", f"{host} slurmd[0]", lambda: _slurmd(node, span, name)),
    ]
    for title, writer, read in logs:
        try:
            text, left_out = _text(read(), job, span, writer)
        except (CannotLook, ValueError) as error:
            yield Text(title, problem=str(error))
            continue
        yield Text(title, encode(text).decode("latin-1"))
        if left_out:
            yield Text(title, problem=f"{left_out:,} lines in the middle were left out")
