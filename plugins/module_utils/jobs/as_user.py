"""Work with the rights of a job's owner, in a child process.

Looking at a path first and opening it as root would leave a race, and would miss ACLs and a file server's own rules.
"""

from __future__ import annotations

import contextlib
import os
import pwd
import select
import signal
import struct
import time
from collections.abc import Generator, Iterable
from typing import Callable, NoReturn

from .. import waiting
from ..node import CannotLook, decode, encode
from .model import Owner

Work = Callable[[], "Iterable[bytes]"]  # Python 3.8 cannot subscript the one from collections.abc.

_FRAME = struct.Struct("!cI")
_DATA, _FAILURE, _END = b"d", b"f", b"e"
#: Slurm's words for a uid that the machine it was asked on does not know.
_UNNAMED = ("", "nobody")
_REAP_WAIT = 0.5


def _groups(owner: Owner) -> list[int]:
    """The primary one first."""
    try:
        account = pwd.getpwuid(owner.uid)
    except (KeyError, OverflowError):
        raise CannotLook(f"this machine has no user {owner.name} (uid {owner.uid}), whose rights it takes") from None
    if owner.name not in (*_UNNAMED, str(owner.uid), account.pw_name):
        raise CannotLook(f"uid {owner.uid} is another user on this machine than {owner.name}, whose rights it takes")
    groups = os.getgrouplist(account.pw_name, account.pw_gid)
    return [owner.gid if owner.gid in groups else account.pw_gid, *groups]


def _serve(work: Work, pipe: int, uid: int, groups: list[int] | None) -> NoReturn:
    try:
        # /proc/self/fd and /proc/self/cwd would lead past directories that the user may not enter.
        os.closerange(0, pipe)
        os.closerange(pipe + 1, max(map(int, os.listdir("/proc/self/fd"))) + 1)
        os.chdir("/")
        waiting.heart.pipe = None
        with open(pipe, "wb") as parent:

            def send(kind: bytes, data: bytes = b"") -> None:
                parent.writelines([_FRAME.pack(kind, len(data)), data])
                parent.flush()

            try:
                if groups is not None:
                    os.setgroups(groups)
                    os.setgid(groups[0])
                    os.setuid(uid)
                for data in work():
                    send(_DATA, data)
                send(_END)
            except (CannotLook, OSError, ValueError) as error:
                send(_FAILURE, encode(getattr(error, "strerror", None) or str(error)))
    finally:
        os._exit(0)


def _receive(pipe: int, size: int, patience: float) -> bytes:
    received, poller = bytearray(), select.poll()
    poller.register(pipe, select.POLLIN)
    while len(received) < size:
        if not any(poller.poll(1000 * moment) for moment in waiting.slices(patience)):
            raise CannotLook(f"no answer within {patience:g} s; a file system may be hung")
        piece = os.read(pipe, size - len(received))
        if not piece:
            raise CannotLook("the process that was reading it ended early")
        received += piece
    return bytes(received)


def _end(child: int) -> None:
    """One that is stuck in a file system ignores even SIGKILL, so the wait is short."""
    with contextlib.suppress(OSError):
        os.kill(child, signal.SIGKILL)
        deadline = time.monotonic() + _REAP_WAIT
        while not os.waitpid(child, os.WNOHANG)[0] and time.monotonic() < deadline:
            time.sleep(0.001)


def stream(owner: Owner, work: Work, patience: float) -> Generator[bytes, None, None]:
    """What `work` yields, each piece within `patience` seconds. Anyone but root keeps their own rights.

    Raises `CannotLook` with the reason why the work failed.
    """
    groups = _groups(owner) if os.geteuid() == 0 else None
    reading, writing = os.pipe()
    with open(reading, "rb"):
        with open(writing, "wb"):
            child = os.fork()
            if not child:
                _serve(work, writing, owner.uid, groups)
        try:
            while True:
                kind, size = _FRAME.unpack(_receive(reading, _FRAME.size, patience))
                data = _receive(reading, size, patience)
                if kind == _END:
                    return
                if kind == _FAILURE:
                    raise CannotLook(decode(data))
                yield data
        finally:
            _end(child)
