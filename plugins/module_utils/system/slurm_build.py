"""The path of slurm.conf that was compiled into Slurm. No command prints it without asking a daemon."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator

from ..node import CannotLook, Node, decode, recorded, unless_refused
from . import daemon_code

_LIBRARY = "libslurmfull.so"
_ENDING = b"/slurm.conf\0"
#: The only other such path in Slurm's code.
_CONFIGLESS = "/run/slurm/conf/slurm.conf"


def _binaries(node: Node, program: str, pid: int) -> Iterator[str]:
    """Those that may hold the path: the library that the daemon has loaded, that of its prefix, a static program."""
    with contextlib.suppress(CannotLook):  # Only root may read what a daemon has loaded.
        loaded = daemon_code.mapped(node, pid) if pid else []
        yield from (path for path in loaded if os.path.basename(path) == _LIBRARY)
    prefix = os.path.dirname(os.path.dirname(node.realpath(program)))
    for directory in ("lib/slurm*", "lib64/slurm*", f"lib/{node.arch}-linux-gnu/slurm*"):
        yield from node.glob(f"{prefix}/{directory}/{_LIBRARY}")
    yield program


def _compiled_in(binary: bytes) -> str | None:
    end = binary.find(_ENDING)
    while end >= 0:
        directory = decode(binary[binary.rfind(b"\0", 0, end) + 1 : end])
        path = f"{directory}/slurm.conf"
        if directory.startswith("/") and directory.isprintable() and "%" not in path and path != _CONFIGLESS:
            return os.path.normpath(path)
        end = binary.find(_ENDING, end + 1)
    return None


@recorded("built_in_slurm_conf")
def default_conf(node: Node, program: str, pid: int) -> str | None:
    """`program` is any of this install's, and `pid` its running daemon, if there is one."""
    for path in _binaries(node, program, pid):
        with unless_refused():
            found = _compiled_in(node.read_bytes(path) or b"")
            if found:
                return found
    return None
