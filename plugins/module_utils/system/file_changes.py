"""Whether a path still leads to what it did at some moment.

No copy from that moment exists, so this goes by ctime, which the kernel sets at every write, rename, link and chmod,
and which no program can set back. A file that was removed shows only in the ctime of its directory.
"""

from __future__ import annotations

import functools
import os
import re
import stat
from collections.abc import Iterable, Iterator
from typing import Callable, Optional

from ..formats.text import first_few
from ..node import MAX_LINKS, Node
from . import edits, host

#: What is below these changes by itself, and is no configuration.
_VOLATILE = ("/proc/", "/sys/", "/dev/", "/run/", "/var/run/", "/var/lock/", "/var/log/")
_NAMED = 3
_Lstat = Callable[[str], Optional[os.stat_result]]


def is_file(node: Node, path: str) -> bool:
    status = node.stat(path)
    return status is not None and stat.S_ISREG(status.st_mode)


def is_directory(node: Node, path: str) -> bool:
    status = node.stat(path)
    return status is not None and stat.S_ISDIR(status.st_mode)


def paths_in(text: str) -> list[str]:
    """The absolute paths that a command line or a script mentions, but for volatile ones."""
    found = re.findall(r"(?:^|(?<=[\s\"'=:,;(<`@!+-]))/[\w.+@-][\w./+@-]*", text)
    return [path for path in found if not path.startswith(_VOLATILE)]


def matches(node: Node, pattern: str) -> list[str]:
    """The files that an include names. For a glob also the directories, which show a match that has gone."""
    if not re.search(r"[*?\[]", pattern):
        return [pattern]
    return [*node.glob(pattern), *node.glob(os.path.dirname(pattern))]


def _route(node: Node, path: str, lstat: _Lstat) -> Iterator[tuple[str, os.stat_result]]:
    """Each directory and link that the kernel passes on its way to `path`, as far as they exist."""
    here, parts, links = "/", path.split("/"), 0
    while parts and links < MAX_LINKS:
        step = os.path.normpath(os.path.join(here, parts.pop(0)))
        status = lstat(step)
        if status is None:
            return
        yield step, status
        if stat.S_ISLNK(status.st_mode):
            target, links = node.readlink(step) or "", links + 1
            here, parts = "/" if target.startswith("/") else here, target.split("/") + parts
        else:
            here = step


def _was_moved_here(node: Node, directory: str, status: os.stat_result, moment: float) -> bool:
    """A rename sets the directory's ctime alone, and its parent's mtime. New entries set both of its own times."""
    if directory == "/" or status.st_ctime <= moment or status.st_ctime_ns == status.st_mtime_ns:
        return False
    parent, mount = node.stat(os.path.dirname(directory)), host.mount_of(node, directory)
    # The first write below a directory of an overlay's image leaves the same traces.
    is_overlay = mount is not None and "overlay" in mount.type
    return parent is not None and parent.st_mtime > moment and not is_overlay


def _change(node: Node, path: str, moment: float, lstat: _Lstat) -> tuple[str, str] | None:
    """What happened after `moment`, as a sentence with a gap, and the path that goes in the gap."""
    real, last = node.realpath(path), "/"
    for step, status in _route(node, path, lstat):
        if stat.S_ISLNK(status.st_mode):
            if status.st_ctime > moment:
                return "the link {} was made or retargeted", step
        else:
            last = step
            if step != real and _was_moved_here(node, step, status, moment):
                return "the directory {} was replaced", step
    if last != real:
        return ("{} may have been removed", path) if edits.by_others(node, last) > moment else None
    if is_file(node, real):
        return ("{} changed", path) if edits.by_others(node, real) > moment else None
    if is_directory(node, real) and edits.by_others(node, real) > moment:
        return "a file was added, replaced or removed in {}", path
    return None


def has_changed(node: Node, path: str, moment: float) -> bool:
    return _change(node, path, moment, node.lstat) is not None


def since(node: Node, paths: Iterable[str], moment: float, daemon: str) -> list[str]:
    """What others have done to these files and directories since `daemon` started at `moment`, a line for each kind."""
    found: dict[str, list[str]] = {}
    explained = set()
    # A daemon's hundreds of libraries lie in a few directories.
    lstat = functools.lru_cache(maxsize=None)(node.lstat)
    # Files first: one that is named says more than the change of its directory.
    for path in sorted(dict.fromkeys(paths), key=lambda path: not is_file(node, path)):
        change = None if path in explained else _change(node, path, moment, lstat)
        if change:
            sentence, subject = change
            explained.add(os.path.dirname(subject))
            found.setdefault(sentence, []).append(subject)
    return [
        f"{sentence.format(first_few(list(dict.fromkeys(subjects)), _NAMED))} after {daemon} started"
        for sentence, subjects in found.items()
    ]
