"""Applies a function to the chunks of a long log on several cores, and gives the results in order."""

import contextlib
import gc
import itertools
import mmap
import os
import signal
from collections import deque
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

from nodemend.diagnose.archives import Unreadable

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

# A shorter log is done before workers would have started.
CHUNKS_ALONE = 8
# Logs are read on shared login nodes, and each worker takes some 25 MB.
MAX_WORKERS = 2
CHUNKS_AHEAD = 8
SLOT_BYTES = 1 << 22

Argument = TypeVar("Argument")
Result = TypeVar("Result")


def mapped(
    function: Callable[[bytes, Argument], Result], tasks: Iterator[tuple[bytes, Argument]]
) -> Iterator[tuple[bytes, Argument, Result]]:
    """Each chunk and its argument, with what the function makes of them."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1
    for chunk, argument in itertools.islice(tasks, CHUNKS_ALONE if cores > 1 else None):
        yield chunk, argument, function(chunk, argument)
    if following := next(tasks, None):
        yield from _in_parallel(function, itertools.chain([following], tasks), min(cores, MAX_WORKERS))


def _in_parallel(
    function: Callable[[bytes, Argument], Result], tasks: Iterator[tuple[bytes, Argument]], count: int
) -> Iterator[tuple[bytes, Argument, Result]]:
    """A chunk reaches its worker through shared memory, because a pipe would cost as much as the worker saves."""
    pending: deque[tuple[bytes, Argument, Connection | None]] = deque()

    def oldest() -> tuple[bytes, Argument, Result]:
        chunk, argument, pipe = pending.popleft()
        if pipe:
            # A limit on memory or CPU time may have ended the worker.
            with contextlib.suppress(EOFError, OSError):
                return chunk, argument, pipe.recv()
        return chunk, argument, function(chunk, argument)

    with mmap.mmap(-1, CHUNKS_AHEAD * SLOT_BYTES) as shared, _started(function, shared, count) as pipes:
        try:
            for number, (chunk, argument) in enumerate(tasks):
                if len(pending) == CHUNKS_AHEAD:
                    yield oldest()
                pipe = pipes[number % len(pipes)] if pipes and len(chunk) <= SLOT_BYTES else None
                if pipe:
                    start = number % CHUNKS_AHEAD * SLOT_BYTES
                    shared[start : start + len(chunk)] = chunk
                    with contextlib.suppress(OSError):
                        pipe.send((start, start + len(chunk), argument))
                pending.append((chunk, argument, pipe))
        except Unreadable:
            # What precedes the damage still counts.
            while pending:
                yield oldest()
            raise
        while pending:
            yield oldest()


@contextlib.contextmanager
def _started(function: Callable[[bytes, Any], object], shared: mmap.mmap, count: int) -> Iterator[list["Connection"]]:
    """A pipe to each worker. There are fewer, or none, where this process may not start more."""
    import multiprocessing  # Imported late, so that a short log does not wait for it.

    forking = multiprocessing.get_context("fork")
    pipes: list[Connection] = []
    with contextlib.ExitStack() as stack:
        for _ in range(0 if multiprocessing.current_process().daemon else count):
            ours, theirs = forking.Pipe()
            stack.enter_context(ours)
            worker = forking.Process(target=_work, args=(function, shared, theirs, [*pipes, ours]), daemon=True)
            with theirs, contextlib.suppress(OSError):
                worker.start()
                stack.callback(worker.join)
                stack.callback(worker.kill)
                pipes.append(ours)
        yield pipes


def _work(
    function: Callable[[bytes, Any], object], shared: mmap.mmap, pipe: "Connection", inherited: list["Connection"]
) -> None:
    # Ctrl-C is the parent's to handle. Once only the parent holds its ends of the pipes, its death ends the worker.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.disable()  # It makes no cycles, and a collection would copy every page that it shares with the parent.
    for end in inherited:
        end.close()
    with contextlib.suppress(EOFError, OSError):
        while True:
            start, stop, argument = pipe.recv()
            pipe.send(function(shared[start:stop], argument))
