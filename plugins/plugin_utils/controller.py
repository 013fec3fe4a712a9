"""The identity of this Ansible run, as recorded in the leases on the nodes."""

from __future__ import annotations

import getpass
import hashlib
import multiprocessing
import os
import time
from collections.abc import Mapping
from typing import Any

from ..module_utils.node import CannotLook, Node
from ..module_utils.system import host

#: Ansible loads an action plugin in its main process before it forks the workers, so they all see one time.
_STARTED = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:7]


def main_pid() -> int:
    """Action plugins run in workers, forked from the one process that lasts for the whole run."""
    parent = multiprocessing.parent_process()
    return parent.pid if parent and parent.pid else os.getpid()


def is_orphan() -> bool:
    return main_pid() not in (os.getpid(), os.getppid())


def boot_id() -> str:
    return host.boot_id(Node())


def _name() -> str:
    """A pid means something only on one machine, and there only in one pid namespace."""
    here = Node()
    place = f"{here.value('/etc/machine-id')} {here.readlink('/proc/self/ns/pid')}"
    return f"{here.hostname}/{_digest(place.encode())}"


def _user() -> str:
    """The person, also behind sudo. It is a record of who, and no proof."""
    try:
        name = os.environ.get("SUDO_USER") or getpass.getuser()
    except (KeyError, OSError):  # A container's uid need not have a name.
        name = str(os.getuid())
    return f"{name}@{Node().hostname.partition('.')[0]}"


def run() -> dict[str, Any]:
    # The key is random for each main process, and its workers inherit it. The letter keeps YAML from reading a number.
    key = multiprocessing.current_process().authkey
    run_id = f"r{_digest(bytes(key))}"
    return {"id": run_id, "controller": _name(), "pid": main_pid(), "started": _STARTED, "by": _user()}


def secret(purpose: bytes) -> bytes:
    """Python makes its key at random when Ansible starts, and each host's worker inherits it."""
    return hashlib.sha256(purpose + multiprocessing.current_process().authkey).digest()


def has_died(holder: Mapping[str, Any]) -> bool:
    """Whether the run that holds a lock was started here, and is over."""
    if holder["controller"] != _name():
        return False
    try:
        os.kill(int(holder["pid"]), 0)
        # A zombie has no command line, and the pid may since have gone to another program.
        command = Node().read(f"/proc/{int(holder['pid'])}/cmdline")
    except ProcessLookupError:
        return True
    except (PermissionError, CannotLook):
        return False
    return command is not None and "ansible" not in command
