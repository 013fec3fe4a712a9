"""Replace a file so that a crash or a full disk leaves the old one or the new one, never a part."""

from __future__ import annotations

import contextlib
import os
import stat
from collections.abc import Mapping
from typing import Callable

#: No program reads a hidden name with this ending from a drop-in directory.
_DRAFT = ".{}.nodemend-draft"


def draft_of(path: str) -> str:
    return os.path.join(os.path.dirname(path), _DRAFT.format(os.path.basename(path)))


def attributes(path: str) -> dict[str, bytes]:
    """Extended attributes, which hold the SELinux label and any ACL."""
    try:
        names = [name for name in os.listxattr(path) if name not in ("security.ima", "security.evm")]
        return {name: os.getxattr(path, name) for name in names}
    except OSError:
        return {}


def _sync_directory(path: str) -> None:
    descriptor = os.open(os.path.dirname(path), os.O_RDONLY)
    try:
        with contextlib.suppress(OSError):  # Some file systems cannot.
            os.fsync(descriptor)
    finally:
        os.close(descriptor)


def replace(
    path: str,
    data: bytes,
    mode: int,
    owner: tuple[int, int] | None = None,
    xattrs: Mapping[str, bytes] | None = None,
    ready: Callable[[str], None] | None = None,
) -> None:
    """Write `path`. `ready` gets the finished draft just before the rename, and may raise to prevent it."""
    draft = draft_of(path)
    remove(draft)
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(data)
            file.flush()
            now = os.fstat(file.fileno())
            if owner and owner != (now.st_uid, now.st_gid):
                os.fchown(file.fileno(), *owner)
            with contextlib.suppress(PermissionError):  # An EFI partition has no modes.
                os.fchmod(file.fileno(), mode)
            for name, value in (xattrs or {}).items():
                if attributes(draft).get(name) != value:
                    os.setxattr(draft, name, value)
            os.fsync(file.fileno())
        if ready:
            ready(draft)
        os.replace(draft, path)
        _sync_directory(path)
    finally:
        remove(draft)


def remove(path: str) -> None:
    if os.path.lexists(path):
        os.unlink(path)
        _sync_directory(path)


def make_directories(path: str, mode: int = 0o755) -> None:
    """Make `path` and its missing parents with this mode, whatever the umask."""
    if os.path.isdir(path):
        return
    make_directories(os.path.dirname(path))
    try:
        os.mkdir(path, mode)
    except FileExistsError:
        if os.path.isdir(path):  # Another run was quicker.
            return
        raise
    # The setgid bit comes from the parent, whose owner wants its group on everything below.
    os.chmod(path, mode | os.stat(path).st_mode & stat.S_ISGID)
