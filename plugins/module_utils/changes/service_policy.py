"""Keep Debian's package scripts from starting services where no systemd runs.

There `invoke-rc.d` falls back on the init scripts, which know nothing of SYSTEMD_OFFLINE.
"""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator

from ..node import Node
from . import atomic

PATH = "/usr/sbin/policy-rc.d"
_DENY_ALL = b"#!/bin/sh\n# nodemend keeps this here only while it installs packages.\nexit 101\n"
_SET_ASIDE = ".nodemend-kept"


def _restore(node: Node) -> None:
    path = node.locate(PATH, follow=False)
    if node.readlink(PATH) is None and node.read_bytes(PATH) == _DENY_ALL:
        atomic.remove(path)
    if os.path.lexists(path + _SET_ASIDE) and not os.path.lexists(path):
        os.rename(path + _SET_ASIDE, path)


@contextlib.contextmanager
def denying_starts(node: Node) -> Iterator[None]:
    """The system's own policy is back afterwards. After a kill, the next installation or purge puts it back."""
    _restore(node)
    path = node.locate(PATH, follow=False)
    try:
        if os.path.lexists(path):
            os.rename(path, path + _SET_ASIDE)
        atomic.replace(path, _DENY_ALL, 0o755)
        yield
    finally:
        _restore(node)
