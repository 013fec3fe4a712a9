"""Waits that end. A system call on a hung mount or a wedged driver has no time-out, and no signal breaks it off."""

from __future__ import annotations

import contextlib
import os
import queue
import selectors
import subprocess
import threading
import time
from collections.abc import Iterator
from typing import Any, Callable, Generic, TypeVar

T = TypeVar("T")

#: Seconds between two heartbeats of a process that is waiting within its rights.
HEARTBEAT = 1.0
#: How long a command's children may go on writing to its pipes after it has exited.
LINGER = 0.5
_EXIT_POLL = 0.1
CHUNK = 1 << 16


class _Heart:
    def __init__(self) -> None:
        #: The pipe to the supervisor, in a process that has one.
        self.pipe: int | None = None
        self._last = 0.0

    def beat(self) -> None:
        """Tell the supervisor that this process is not stuck. A long loop that does not use `Node` must call this."""
        now = time.monotonic()
        if self.pipe is not None and now - self._last >= HEARTBEAT / 2:
            self._last = now
            # A step is finished even if its supervisor was killed.
            with contextlib.suppress(OSError):
                os.write(self.pipe, b".")


heart = _Heart()


def slices(seconds: float, longest: float = HEARTBEAT) -> Iterator[float]:
    """A wait of `seconds`, cut into shorter ones with a heartbeat before each."""
    deadline, left = time.monotonic() + seconds, seconds
    while left > 0:
        heart.beat()
        yield min(left, longest)
        left = deadline - time.monotonic()


class Call(Generic[T]):
    """A function that runs in another thread, so that the caller can walk away from it."""

    #: The inboxes of threads that have nothing to do. A survey makes thousands of calls, so threads are used again.
    _idle: list[queue.SimpleQueue[Call[Any]]] = []  # noqa: RUF012

    def __init__(self, function: Callable[[], T]) -> None:
        self._function = function
        self._error: BaseException | None = None
        self._running = threading.Lock()
        self._running.acquire()
        self.done = False
        try:
            inbox = self._idle.pop()
        except IndexError:
            inbox = queue.SimpleQueue()
            threading.Thread(target=self._serve, args=(inbox,), daemon=True).start()
        inbox.put(self)

    @classmethod
    def _serve(cls, inbox: queue.SimpleQueue[Call[Any]]) -> None:
        while True:
            call = inbox.get()
            try:
                call._value = call._function()
            except BaseException as error:
                call._error = error
            cls._idle.append(inbox)
            call.done = True
            call._running.release()
            del call

    def wait(self, seconds: float) -> bool:
        """Whether it has ended within so many seconds."""
        for moment in slices(seconds):
            if self.done or self._running.acquire(timeout=moment):
                break
        return self.done

    def result(self) -> T:
        """What it returned or raised, once it is done."""
        if self._error:
            raise self._error
        value: T = self._value
        return value

    _value: Any


# Threads do not survive a fork.
os.register_at_fork(after_in_child=Call._idle.clear)


def output(process: subprocess.Popen[bytes], seconds: float) -> tuple[bytes, bytes] | None:
    """What a command printed, or None if it still runs after `seconds`.

    `communicate` would wait for the end of the pipes, which a child that was left in the background keeps open.
    """
    printed = {pipe: bytearray() for pipe in (process.stdout, process.stderr) if pipe}
    with contextlib.ExitStack() as stack:
        selector = stack.enter_context(selectors.PollSelector())
        for pipe, data in printed.items():
            selector.register(stack.enter_context(pipe), selectors.EVENT_READ, data)

        def collect(moment: float) -> None:
            for key, _ in selector.select(moment):
                chunk = os.read(key.fd, CHUNK)
                key.data.extend(chunk)
                if not chunk:
                    selector.unregister(key.fileobj)

        for moment in slices(seconds, _EXIT_POLL):
            if process.poll() is not None:
                break
            if selector.get_map():
                collect(moment)
            else:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(moment)
        if process.poll() is None:
            return None
        for moment in slices(LINGER):
            if not selector.get_map():
                break
            collect(moment)
    out, err = printed.values()
    return bytes(out), bytes(err)
