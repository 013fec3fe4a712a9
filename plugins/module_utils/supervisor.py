"""Do the work in a child process, so that there is an answer and an exit whatever it gets stuck in.

A thread is not enough. One that is stuck in a driver keeps its process from ending and its pipes from closing, and
sshd, sudo and srun wait for both.
"""

from __future__ import annotations

import contextlib
import gc
import io
import os
import pickle
import select
import signal
import sys
import threading
import time
from collections.abc import Iterator
from typing import Callable, NoReturn, TypeVar, cast

from . import waiting
from .node import CannotLook

T = TypeVar("T")

#: Seconds without a heartbeat after which the work is stuck. A write to a busy disk may take a minute.
STALL = 120
#: The child's pipe carries heartbeats, this byte, and the answer.
_ANSWER = b"="
_REAP_WAIT = 0.5
_YOUNG_OBJECTS = 100_000


def _work_and_exit(work: Callable[[], object], pipe: int) -> NoReturn:
    try:
        nowhere = os.open(os.devnull, os.O_RDWR)
        for standard in {0, 1, 2} - {pipe}:
            os.dup2(nowhere, standard)
        # Importing the checks makes many objects and no garbage. Looking for it took a twentieth of a check.
        gc.set_threshold(_YOUNG_OBJECTS)
        waiting.heart.pipe = pipe
        try:
            answer = pickle.dumps((work(), None))
        except Exception as error:
            answer = pickle.dumps((None, f"nodemend crashed, which is a bug in it: {error!r}"))
        waiting.heart.pipe = None
        with open(pipe, "wb") as file:
            file.write(_ANSWER + answer)
    finally:
        os._exit(0)


def _listen(pipe: int, stall: float) -> bytes:
    received, poller = bytearray(), select.poll()
    poller.register(pipe, select.POLLIN)
    # Counted in short waits, so that time which both processes spend suspended is not held against the child.
    silent = 0.0
    while silent < stall:
        if not poller.poll(1000 * waiting.HEARTBEAT):
            silent += waiting.HEARTBEAT
            continue
        chunk, silent = os.read(pipe, waiting.CHUNK), 0
        if not chunk:
            return bytes(received).partition(_ANSWER)[2]
        received += chunk
    raise CannotLook(
        f"nodemend made no progress for {stall:g} s and was stopped; a file system or a driver may be hung"
    )


@contextlib.contextmanager
def _ending(child: int) -> Iterator[None]:
    """The child ends with this block, or a write that was given up on could still happen later."""

    def terminate(number: int, _frame: object) -> None:
        os.kill(child, signal.SIGKILL)
        signal.signal(number, signal.SIG_DFL)
        os.kill(os.getpid(), number)

    takes_signals = threading.current_thread() is threading.main_thread()
    before = signal.signal(signal.SIGTERM, terminate) if takes_signals else None
    try:
        yield
    finally:
        if takes_signals:
            signal.signal(signal.SIGTERM, before)
        # These fail if the caller ignores SIGCHLD, and then the kernel has reaped it.
        with contextlib.suppress(ProcessLookupError, ChildProcessError):
            os.kill(child, signal.SIGKILL)
            deadline = time.monotonic() + _REAP_WAIT
            while not os.waitpid(child, os.WNOHANG)[0] and time.monotonic() < deadline:
                time.sleep(0.001)


def call(work: Callable[[], T], stall: float = STALL) -> T:
    """What `work` returns. Raises `CannotLook` if it stalls, crashes or is killed."""
    reading, writing = os.pipe()
    with open(reading, "rb"):
        try:
            child = os.fork()
        except OSError as error:
            os.close(writing)
            raise CannotLook(f"cannot start a process: {error.strerror}") from error
        if not child:
            os.close(reading)
            _work_and_exit(work, writing)
        os.close(writing)
        with _ending(child):
            answer = _listen(reading, stall)
    try:
        value, crash = pickle.loads(answer)
    except (EOFError, pickle.UnpicklingError):
        raise CannotLook("nodemend was killed before it could answer; the node may be out of memory") from None
    if crash:
        raise CannotLook(crash)
    return cast(T, value)


def run(main: Callable[[], int | None], stall: float = STALL) -> int:
    """Like `call`, for a whole program: print what it printed, and return its exit code."""

    def recorded() -> tuple[int, str, str]:
        with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(io.StringIO()) as err:
            try:
                code = main()
            except SystemExit as ending:
                code = cast(int, ending.code)
        return code or 0, out.getvalue(), err.getvalue()

    code, out, err = call(recorded, stall)
    print(out, end="")
    print(err, end="", file=sys.stderr)
    return code
