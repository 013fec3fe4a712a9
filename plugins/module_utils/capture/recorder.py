"""A node that passes each question on to another, and notes the answer. Nothing is filtered here."""

from __future__ import annotations

import fnmatch
import functools
import io
import os
import re
import stat
from collections.abc import Mapping, Sequence
from typing import IO, Any, Callable, TypeVar

from ..node import MAX_LINKS, CannotLook, Clock, Node, Result, captured_commands, encode

T = TypeVar("T")

#: The programs whose processes a capture shows, as the kernel cuts their names. The rest are users' business.
_DAEMONS = re.compile(
    r"slurm(d|ctld|stepd)|munged|dockerd|containerd|kubelet|k3s.*|rke2.*|nv-(fabricmanage|hostengine)"
    r"|nvidia-(persiste|imex)"
)


class Recorder(Node):
    """Each question is asked once, so that all checks see one state."""

    def __init__(self, source: Node) -> None:
        self._prepare(source.root, source.timeout)
        self.source = source
        self.environ, self.is_root = source.environ, source.is_root
        self.hostname, self.arch, self.kernel = source.hostname, source.arch, source.kernel
        self.python, self.python_prefix = source.python, source.python_prefix
        self._now = source.clock()
        #: What is at each path that has no link above it. None if there is nothing.
        self.entries: dict[str, os.stat_result | None] = {}
        self.links: dict[str, str] = {}
        #: By the path that was asked for: where it leads, and the bytes there.
        self.contents: dict[str, tuple[str, bytes]] = {}
        self.slices: dict[tuple[str, int], tuple[str, bytes]] = {}
        #: Each directory with a pattern that it was searched for.
        self.listings: set[tuple[str, str]] = set()
        self.filesystems: dict[str, os.statvfs_result] = {}
        self.results: dict[tuple[str, ...], Result] = {}
        self.answers: dict[tuple[str, str], Any] = {}
        self.failures: dict[tuple[str, str], CannotLook] = {}

    def _ask(self, question: str, subject: str, ask: Callable[[], T], *details: object) -> T:
        try:
            return self.remember((question, subject, *details), ask)
        except CannotLook as error:
            self.failures[question, subject] = error
            raise

    def _look(self, path: str) -> None:
        status = self.source.lstat(path)
        target = self.source.readlink(path) if status and stat.S_ISLNK(status.st_mode) else ""
        if target:
            self.links[path] = target
        # A link that was removed between the two questions has no target.
        self.entries[path] = None if target is None else status

    def _trace(self, path: str, follow: bool = True) -> str | None:
        """Note each directory and link on the way. Returns where the path leads, or None if to nothing in sight."""
        here, parts, links = "/", path.split("/")[::-1], 0
        while parts and links <= MAX_LINKS:
            step = os.path.normpath(os.path.join(here, parts.pop()))
            try:
                if step not in self.entries:
                    self._ask("look", step, functools.partial(self._look, step))
            except CannotLook:
                return None
            if self.entries[step] is None:
                return None
            if step in self.links and (parts or follow):
                target, links = self.links[step], links + 1
                here, parts = "/" if target.startswith("/") else here, parts + target.split("/")[::-1]
            else:
                here = step
        return here if links <= MAX_LINKS else None

    def locate(self, path: str, follow: bool = True) -> str:
        return self.source.locate(path, follow)

    def realpath(self, path: str) -> str:
        self._trace(path)
        return self.source.realpath(path)

    def read_bytes(self, path: str) -> bytes | None:
        real = self._trace(path)
        data = self._ask("read", path, lambda: self.source.read_bytes(path))
        if real and data is not None:
            self.contents[path] = (real, data)
        return data

    def read_at(self, path: str, offset: int, size: int) -> bytes | None:
        real = self._trace(path)
        data = self._ask("read", path, lambda: self.source.read_at(path, offset, size), offset, size)
        if real and data is not None:
            self.slices[path, offset] = (real, data)
        return data

    def stream(self, path: str) -> IO[bytes] | None:
        data = self.read_bytes(path)
        return None if data is None else io.BytesIO(data)

    def stat(self, path: str) -> os.stat_result | None:
        self._trace(path)
        return self._ask("stat", path, lambda: self.source.stat(path))

    def lstat(self, path: str) -> os.stat_result | None:
        self._trace(path, follow=False)
        return self.source.lstat(path)

    def statvfs(self, path: str) -> os.statvfs_result | None:
        real = self._trace(path)
        found = self._ask("measure", path, lambda: self.source.statvfs(path))
        if real and found:
            self.filesystems[real] = found
        return found

    def readlink(self, path: str) -> str | None:
        self._trace(path, follow=False)
        return self._ask("readlink", path, lambda: self.source.readlink(path))

    def _is_shown(self, pid: str) -> bool:
        try:
            return f"/proc/{pid}" in self.entries or bool(_DAEMONS.fullmatch(self.source.value(f"/proc/{pid}/comm")))
        except CannotLook:
            return False

    def names_like(self, directory: str, pattern: str) -> list[str]:
        real = self._trace(directory)
        listed = self._ask("list", directory, lambda: self.source.listdir(directory))
        names = [name for name in listed if fnmatch.fnmatchcase(name, pattern)]
        if real == "/proc":
            names = [name for name in names if not name.isdigit() or self._is_shown(name)]
        if real:
            for name in names:
                self._trace(os.path.join(real, name), follow=False)
            self.listings.add((real, pattern))
        return sorted(names, key=encode)

    def listdir(self, path: str) -> list[str]:
        return self.names_like(path, "*")

    def is_program(self, path: str) -> bool:
        # The source comes first: it gives up on a hung directory once, and not for each name in it.
        found = self.source.is_program(path)
        self._trace(path)
        return found

    def may_access(self, path: str, rights: str) -> bool:
        return self.recall("access", f"{path} {rights}", lambda source: source.may_access(path, rights))

    def clock(self) -> Clock:
        return self._now

    def exchange(self, path: str, request: bytes, read_reply: Callable[[IO[bytes]], T]) -> T | None:
        return self.source.exchange(path, request, read_reply)

    def recall(self, topic: str, subject: str, ask: Callable[[Node], T]) -> T:
        answer = self.answers[topic, subject] = self._ask(topic, subject, lambda: ask(self.source))
        return answer

    def execute(
        self, argv: Sequence[str], timeout: float | None = None, env: Mapping[str, str] | None = None
    ) -> Result:
        words = captured_commands.question(argv)

        def run() -> Result:
            self.which(argv[0])
            # `run` shares its answer with the live checks, so that a hung nvidia-smi is started only once.
            return self.source.execute(argv, timeout, env) if env else self.source.run(*argv, timeout=timeout)

        result = self.results[tuple(words)] = self._ask("run", " ".join(words), run)
        return result
