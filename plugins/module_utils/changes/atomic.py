"""Replace a file so that a crash or a full disk leaves the old one or the new one, never a part."""

from __future__ import annotations

import contextlib
import errno
import os
import stat
from collections.abc import Mapping
from typing import Callable

from ..node import Node
from ..system import file_kind

#: The temporary file that is renamed into place. No program reads such a name from a drop-in directory.
_DRAFT = ".{}.nodemend-draft"


def draft_of(path: str) -> str:
    return os.path.join(os.path.dirname(path), _DRAFT.format(os.path.basename(path)))


def attributes(path: str) -> dict[str, bytes]:
    """Extended attributes, which hold the SELinux label and any ACL."""
    try:
        names = [name for name in os.listxattr(path) if name not in ("security.ima", "security.evm")]
        return {name: os.getxattr(path, name) for name in names}
    except OSError as error:
        if error.errno in (errno.ENOTSUP, errno.ENOSYS):
            return {}
        raise


def _set_attributes(draft: str, wanted: Mapping[str, bytes]) -> None:
    """Give the draft these attributes and no others: it has inherited an ACL if its directory has a default one."""
    present = attributes(draft)
    for name in present.keys() - wanted.keys():
        if not name.startswith("security."):  # The kernel labels every new file, and lets nobody remove the label.
            os.removexattr(draft, name)
    for name, value in wanted.items():
        if present.get(name) != value:
            os.setxattr(draft, name, value)


def _refuse_special(path: str, follow: bool) -> None:
    """The last guard, for callers that have not asked `file_kind`, and for a file that was swapped since."""
    with contextlib.suppress(FileNotFoundError):
        kind = file_kind.special(os.stat(path, follow_symlinks=follow))
        if kind:
            raise OSError(errno.EINVAL, f"{path} is {kind}, not a regular file")


def _sync_directory(path: str) -> None:
    descriptor = os.open(os.path.dirname(path), os.O_RDONLY)
    try:
        with contextlib.suppress(OSError):  # Some file systems cannot sync a directory.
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
    """Write `path`. `ready` gets the finished draft just before the rename, and may raise to prevent it.

    Without `xattrs` the file has those that its directory gives to any new one.
    """
    draft = draft_of(path)
    remove(draft)
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(data)
            file.flush()
            now = os.fstat(file.fileno())
            if owner and owner != (now.st_uid, now.st_gid):
                os.fchown(file.fileno(), *owner)
            # In this order: chown clears capabilities and setuid, and chmod would open an inherited ACL's mask.
            if xattrs is not None:
                _set_attributes(draft, xattrs)
            with contextlib.suppress(PermissionError):  # An EFI partition has no modes.
                os.fchmod(file.fileno(), mode)
            os.fsync(file.fileno())
        if ready:
            ready(draft)
        _refuse_special(path, follow=True)
        os.replace(draft, path)
        _sync_directory(path)
    finally:
        remove(draft)


def overwrite(node: Node, path: str, data: bytes, mode: int) -> None:
    """Write a file that needs no journal. One that exists keeps its links, mode, owner and attributes."""
    obstacle = file_kind.obstacle(node, path)
    if obstacle:
        raise OSError(errno.EINVAL, obstacle)
    real, old = node.locate(node.realpath(path)), node.stat(path)
    if old is None:
        replace(real, data, mode)
    else:
        replace(real, data, stat.S_IMODE(old.st_mode), (old.st_uid, old.st_gid), attributes(real))


def remove(path: str) -> None:
    if os.path.lexists(path):
        _refuse_special(path, follow=False)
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
    # Keep a setgid bit that was inherited from the parent, so that new files still get the parent's group.
    os.chmod(path, mode | os.stat(path).st_mode & stat.S_ISGID)
