"""Whether a path leads to a regular file that a rename can replace without harm, or to a place for a new one."""

from __future__ import annotations

import os
import stat
from pathlib import PurePosixPath

from ..formats import fstab
from ..node import CannotLook, Forbidden, LinkLoop, Node
from . import host

_SPECIAL = {
    stat.S_IFDIR: "a directory",
    stat.S_IFCHR: "a character device",
    stat.S_IFBLK: "a block device",
    stat.S_IFIFO: "a FIFO",
    stat.S_IFSOCK: "a socket",
}


def special(status: os.stat_result) -> str | None:
    """What the file is, in words, unless it is a regular file or a symbolic link."""
    return _SPECIAL.get(stat.S_IFMT(status.st_mode))


def _is_dangling(node: Node, path: str) -> bool:
    """A loop of links counts too."""
    if node.readlink(path) is None:
        return False
    try:
        return not node.exists(path)
    except LinkLoop:
        return True
    except Forbidden:
        return False


def _unmounted(node: Node, path: str) -> str | None:
    """The directory above `path` on which fstab mounts something that is not mounted at present."""
    try:
        table = node.read("/etc/fstab") or ""
    except CannotLook:  # A check without root, which writes nothing.
        return None
    mounted = {"/", *(mount.point for mount in host.mounts(node))}
    above = map(str, PurePosixPath(node.realpath(path)).parents)
    return next((each for each in above if each not in mounted and fstab.entry(table, each)), None)


def out_of_reach(node: Node, path: str) -> str | None:
    """Why the directory that should hold `path` is neither there nor ours to make, or None."""
    for directory in map(str, reversed(PurePosixPath(path).parents)):
        if _is_dangling(node, directory):
            return f"{path} is below {directory}, a link to {node.readlink(directory)}, which does not exist"
        status = node.stat(directory)
        if status and not stat.S_ISDIR(status.st_mode):
            return f"{path} is below {directory}, which is not a directory"
    point = _unmounted(node, path)
    return f"{path} lies under {point}, which is in /etc/fstab but is not mounted" if point else None


def not_regular(node: Node, path: str) -> str | None:
    """Why `path` is neither a regular file, a link to one, nor a free name; or None. It opens nothing."""
    unreachable = out_of_reach(node, path)
    if unreachable:
        return unreachable
    target = node.readlink(path)
    if _is_dangling(node, path):
        return f"{path} is a link to {target}, which does not exist"
    status = node.stat(path)
    kind = special(status) if status else None
    if kind:
        return f"{path} is {kind}, not a regular file" if target is None else f"{path} is a link to {target}, {kind}"
    return None


def obstacle(node: Node, path: str) -> str | None:
    """Why `path` can be neither replaced nor removed, or None."""
    # A link that enables a unit is never written through, and dangles until the unit's file is there.
    enables_unit = os.path.dirname(path).endswith(".wants")
    if enables_unit and _is_dangling(node, path):
        return None
    irregular = not_regular(node, path)
    if irregular:
        return irregular
    status = node.stat(path)
    if status and status.st_nlink > 1 and not enables_unit:
        # Writing in place would keep the link, but a crash could then leave half a file under every name.
        return f"{path} has {status.st_nlink} hard links, which a change would split"
    return None
