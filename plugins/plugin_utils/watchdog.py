"""Break off a call to a host when its time is up or its connection has frozen. Ansible has no limit of its own."""

from __future__ import annotations

import contextlib
import os
import signal
import threading
from collections.abc import Iterator
from pathlib import Path

from ansible.errors import AnsibleConnectionFailure

from . import ssh

#: Ansible uses SIGALRM for a task's `timeout`.
_SIGNAL = signal.SIGUSR2


class _Interrupt(BaseException):
    """Not an Exception, which the connection plugins would catch and retry."""


def _end_clients() -> None:
    """End the ssh or the shell that this worker was waiting for."""
    with contextlib.suppress(OSError):
        for child in Path(f"/proc/self/task/{os.getpid()}/children").read_text().split():
            os.kill(int(child), signal.SIGTERM)


class _Watchdog:
    def __init__(self, seconds: float, link: ssh.Link | None) -> None:
        self.seconds, self.link = seconds, link
        self.over = threading.Event()
        self.reason = ""

    def _trigger(self, reason: str) -> None:
        if not self.over.is_set() and not self.reason:
            self.reason = reason
            os.kill(os.getpid(), _SIGNAL)

    def watch_clock(self) -> None:
        if not self.over.wait(min(self.seconds, threading.TIMEOUT_MAX)):
            self._trigger(f"the node did not answer within {self.seconds:g} s")

    def watch_link(self) -> None:
        while self.link and not self.over.wait(ssh.KEEPALIVE):
            if self.link.is_frozen():
                self._trigger(f"the SSH connection was silent for {self.link.patience} s")

    def interrupt(self, *_: object) -> None:
        if self.reason and not self.over.is_set():
            self.over.set()
            raise _Interrupt


@contextlib.contextmanager
def watching(seconds: float, link: ssh.Link | None) -> Iterator[None]:
    """Raise `AnsibleConnectionFailure` out of the block, if it lasts longer than `seconds` or `link` freezes."""
    watchdog = _Watchdog(seconds, link)
    # The handler stays, because a signal may be on its way as the block ends. The worker ends with the task.
    signal.signal(_SIGNAL, watchdog.interrupt)
    try:
        try:
            for watch in (watchdog.watch_clock, watchdog.watch_link):
                threading.Thread(target=watch, daemon=True).start()
            yield
        finally:
            watchdog.over.set()
    except _Interrupt:
        _end_clients()
        if link:
            link.hang_up()
        raise AnsibleConnectionFailure(watchdog.reason) from None
