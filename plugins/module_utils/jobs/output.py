"""Read a job's output. Its path is the user's text, so it is opened only with that user's rights."""

from __future__ import annotations

import contextlib
import json
import os
import stat
from collections.abc import Generator, Iterator, Sequence
from typing import NamedTuple

from ..node import CannotLook
from . import as_user
from .model import Job, Owner, Text

_PIECE = 1 << 20
#: The clocks of the controller and of a file server differ, and a job's last lines are written as it is ended.
_CLOCK_SLACK = 300
#: How much of one job's output a node sends through Ansible. A failure shows at the start or at the end.
SENT_MIB = 32


class Opened(NamedTuple):
    path: str
    size: int
    changed: float
    pieces: Generator[bytes, None, None]


def _require_a_log(status: os.stat_result, owner: Owner) -> None:
    if not stat.S_ISREG(status.st_mode):
        raise CannotLook("not a regular file")
    for folder in ("/proc", "/sys"):
        if os.path.ismount(folder) and os.stat(folder).st_dev == status.st_dev:
            raise CannotLook("not a regular file")
    # Someone who cannot take the owner's rights must not be led to quote a file of their own.
    if os.geteuid() != owner.uid and status.st_uid != owner.uid:
        raise CannotLook(f"the file does not belong to {owner.name}")


def _read(path: str, owner: Owner, most: int | None) -> Iterator[bytes]:
    """The size and time, and then the bytes. An empty piece stands for the middle of a file larger than `most`."""
    # Opening a device can act on it, and opening a FIFO waits. The file may be swapped in between, so look twice.
    _require_a_log(os.stat(path), owner)
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY), "rb", buffering=0) as file:
        status = os.fstat(file.fileno())
        _require_a_log(status, owner)
        size = status.st_size
        yield json.dumps([size, status.st_mtime]).encode()
        parts = [(0, size)] if most is None or size <= most else [(0, most // 4), (size - most * 3 // 4, size)]
        for number, (start, end) in enumerate(parts):
            if number:
                yield b""
            pieces = (os.pread(file.fileno(), min(_PIECE, end - at), at) for at in range(start, end, _PIECE))
            yield from filter(None, pieces)


def open_as(owner: Owner, path: str, patience: float, most: int | None = None) -> Opened:
    pieces = as_user.stream(owner, lambda: _read(path, owner, most), patience)
    size, changed = json.loads(next(pieces))
    return Opened(path, size, changed, pieces)


def find(job: Job, paths: Sequence[str], patience: float, most: int | None = None) -> Opened:
    """The first of `paths` that the job can have written. `CannotLook` says what is wrong with the first."""
    problems = []
    for path in paths:
        try:
            opened = open_as(job.owner, path, patience, most)
        except CannotLook as error:
            problems.append(str(error) if path == paths[0] else "")
            continue
        if opened.changed >= (job.start or 0) - _CLOCK_SLACK:
            return opened
        opened.pieces.close()
        problems.append("last changed before the job started, so it holds nothing of this job")
    raise CannotLook(problems[0])


def reader(owner: Owner) -> str:
    """Whose rights `find` has."""
    return owner.name if os.geteuid() in (0, owner.uid) else "you"


def remarks(job: Job, opened: Opened) -> list[Text]:
    is_newer = job.end is not None and opened.changed > job.end + _CLOCK_SLACK
    problem = "changed after the job ended, so it may hold another job's lines" if is_newer else ""
    return [Text(opened.path, problem=problem, lost=False, changed=max(0, int(opened.changed)))]


def to_send(job: Job, paths: Sequence[str], patience: float, most: int) -> list[Text]:
    """The file whole, or its two ends."""
    parts = [bytearray()]
    try:
        opened = find(job, paths, patience, most)
        with contextlib.closing(opened.pieces):
            for piece in opened.pieces:
                if piece:
                    parts[-1] += piece
                else:
                    parts.append(bytearray())
    except CannotLook as error:
        return [Text(paths[0], problem=str(error))]
    texts = [Text(opened.path, parts[0].decode("latin-1"))]
    for end in parts[1:]:
        left_out = (
            f"{opened.size - most:,} bytes in the middle were left out; run nodemend where the file is to read all"
        )
        texts += [Text(f"{opened.path} (its end)", end.decode("latin-1")), Text(opened.path, problem=left_out)]
    return [*texts, *remarks(job, opened)]
