"""The failures for which Slurm takes a node out of service, from slurmd's log.

slurmctld records none of them on a node that is draining already, so the log is the only witness.
"""

from __future__ import annotations

import bz2
import gzip
import lzma
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Callable

from .. import waiting
from ..node import CannotLook, Node, decode
from . import slurm

#: Not `TaskProlog` or `TaskEpilog`, which fail only the job.
_FAILURE = re.compile(rb"error: (\[job [0-9]+\] |((JobId|SLUID)=\S+ )+)?(prolog|epilog) failed\b")
#: The log and those that logrotate has made of it most recently: a drain can last for days.
_NEWEST_FILES = 4
_JOURNAL_LINES = 50000
_UNPACK: dict[str, Callable[[IO[bytes]], Iterable[bytes]]] = {"gz": gzip.open, "bz2": bz2.open, "xz": lzma.open}


def _last_failure(lines: Iterable[bytes]) -> str:
    last = b""
    for line in lines:
        if b" failed" in line and _FAILURE.search(line):
            last = line
    return decode(last).strip()


def lines_of(node: Node, path: str) -> Iterator[bytes]:
    file = node.stream(path)
    if file is None:
        return
    unpack = _UNPACK.get(path.rpartition(".")[2], iter)
    try:
        with file:
            for line in unpack(file):
                waiting.heart.beat()
                yield line
    except (OSError, EOFError, lzma.LZMAError) as error:
        raise CannotLook(f"cannot read {path}: {error}") from None


def files(node: Node, names: Sequence[str]) -> dict[str, float]:
    """The log and its rotations, newest first, each with the time of its last change."""
    config = slurm.config(node)
    pattern = config.get("slurmdlogfile").replace("%h", node.hostname.partition(".")[0]) if config else ""
    logs = {pattern.replace("%n", name) for name in names} if pattern else set()
    paths = [path for log in logs for rotated in ("", "[.-]*") for path in node.glob(log + rotated)]
    changed = {path: status.st_mtime for path, status in zip(paths, map(node.stat, paths)) if status}
    return dict(sorted(changed.items(), key=lambda each: each[1], reverse=True))


def last_failure(node: Node, names: Sequence[str]) -> str:
    """The newest line about a failed prolog or epilog, or nothing.

    It holds a time and a job's id, so a line that differs from an earlier answer is a new failure.
    """
    newest = list(files(node, names))[:_NEWEST_FILES]
    if newest:
        return next(filter(None, (_last_failure(lines_of(node, path)) for path in newest)), "")
    programs = ("--identifier=slurmd", "--identifier=slurmstepd")
    journal = node.execute(["journalctl", "--quiet", "--output=short-unix", f"--lines={_JOURNAL_LINES}", *programs])
    return _last_failure(journal.out.encode(errors="replace").splitlines())


def failure_since(node: Node, names: Sequence[str], earlier: str) -> str | None:
    """The reason that Slurm would have given, if a prolog or epilog has failed since the line `earlier`."""
    line = last_failure(node, names)
    if line in ("", earlier):
        return None
    script = "Prolog" if "prolog failed" in line else "Epilog"
    return f"{script} error: {line.partition('error: ')[2]}"
