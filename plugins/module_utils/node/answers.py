"""What a question to a machine can give, and the ways in which it can fail."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

#: The exit code for a program that is not installed.
NOT_FOUND = 127
MAX_LINKS = 40


class CannotLook(Exception):
    """The answer is out of reach, so the finding is `unknown`. The message says why."""


class Forbidden(CannotLook):
    """This user may not read the file."""


class LinkLoop(CannotLook):
    """The path's symbolic links lead in a circle."""


class NotRecorded(CannotLook):
    """A capture lacks the answer. Unlike a driver's refusal, this says nothing about the machine."""


@contextlib.contextmanager
def unless_refused() -> Iterator[None]:
    """Go on without what the machine will not show. What a capture lacks is no such refusal, and still raises."""
    try:
        yield
    except NotRecorded:
        raise
    except CannotLook:
        pass


class Clock(NamedTuple):
    """One moment on each of the machine's clocks, in seconds."""

    wall: float
    #: systemd's, which stops while the machine is suspended.
    monotonic: float
    #: That of a process's start time.
    since_boot: float
    #: The unit in which /proc gives that start time.
    tick: float


class Result(NamedTuple):
    rc: int
    out: str = ""
    err: str = ""

    @property
    def ok(self) -> bool:
        return self.rc == 0

    @property
    def complaint(self) -> str:
        """What a failed command had to say, on one line."""
        lines = (self.err.strip() or self.out.strip()).splitlines()
        return "; ".join(line.strip() for line in lines[-3:] if line.strip()) or f"exit code {self.rc}"


def in_short(argv: Sequence[str]) -> str:
    """A command, for a message: without its values, which can be long."""
    return " ".join(word.partition("=")[0] for word in argv[:2])


def decode(data: bytes) -> str:
    """Text that `encode` turns back into the same bytes, whatever they were."""
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")
