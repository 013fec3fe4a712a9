"""A machine as a capture has it. Nothing here touches the machine that it runs on: paths and links are only names.

docs/captures.md has the format.
"""

from __future__ import annotations

import base64
import fnmatch
import io
import os
import stat
from collections.abc import Mapping, Sequence
from typing import IO, Any, Callable, TypeVar, cast

from . import captured_commands
from .answers import MAX_LINKS, CannotLook, Clock, Forbidden, LinkLoop, NotRecorded, Result, encode
from .live import Node

T = TypeVar("T")

FORMAT = 1
#: Topics of `recorded` that have a key of their own in the format. The others are under `answers`.
OWN_KEYS = ("verbs", "interfaces", "cri", "gpus")
FAILURES = {"forbidden": Forbidden, "loop": LinkLoop, "failed": CannotLook}
SPECIAL_FILES = {"character": stat.S_IFCHR, "block": stat.S_IFBLK, "fifo": stat.S_IFIFO, "socket": stat.S_IFSOCK}


def usual_mode(kind: int) -> int:
    return {stat.S_IFDIR: 0o755, stat.S_IFLNK: 0o777}.get(kind, 0o644)


class CapturedNode(Node):
    """What the capture does not hold raises `NotRecorded`. The document must have passed `capture.document.load`."""

    is_live = False

    def __init__(self, document: Mapping[str, Any]) -> None:
        self._prepare("/", 15)
        self.document = document
        self.hostname, self.arch, self.kernel = document["name"], document["arch"], document["kernel"]
        self.environ, self.is_root = self._part("environment"), document.get("root", True)
        self.python, self.python_prefix = "python3", document.get("python_prefix", "/usr")
        self._absent, self._unread = set(self._part("absent")), set(self._part("unread"))
        self._kinds = {"/": stat.S_IFDIR}
        self._children: dict[str, set[str]] = {}
        kinds = {"directories": stat.S_IFDIR, "files": stat.S_IFREG, "binary": stat.S_IFREG, "links": stat.S_IFLNK}
        for key, kind in kinds.items():
            for path in self._part(key):
                self._add(path, kind)

    def _part(self, key: str) -> Any:
        return self.document.get(key, {})

    def _add(self, path: str, kind: int) -> None:
        """Parent directories are implied."""
        self._kinds[path] = kind
        while path != "/":
            parent, name = os.path.split(path)
            self._children.setdefault(parent, set()).add(name)
            if parent in self._kinds:
                return
            self._kinds[parent], path = stat.S_IFDIR, parent

    def _fail_as_recorded(self, question: str, subject: str) -> None:
        failure = self._part("failures").get(question, {}).get(subject)
        if failure:
            raise FAILURES.get(failure["kind"], CannotLook)(failure["message"])

    def _is_known_absent(self, path: str) -> bool:
        parent, name = os.path.split(path)
        if self.document.get("complete") or path in self._absent or self._kinds[parent] != stat.S_IFDIR:
            return True
        return any(fnmatch.fnmatchcase(name, pattern) for pattern in self._part("listed").get(parent, ()))

    def _find(self, path: str, follow: bool = True) -> tuple[str, int | None]:
        """Where the path leads, and the kind of file there; None if there is none."""
        here, parts, links = "/", path.split("/")[::-1], 0
        while parts:
            step = os.path.normpath(os.path.join(here, parts.pop()))
            kind = self._kinds.get(step)
            if kind is None and self._is_known_absent(step):
                return os.path.normpath("/".join([step, *reversed(parts)])), None
            if kind is None:
                self._fail_as_recorded("look", step)
                raise NotRecorded(f"the capture does not record {path}")
            if kind != stat.S_IFLNK or not (parts or follow):
                here = step
                continue
            target, links = self._part("links")[step], links + 1
            if links > MAX_LINKS:
                raise LinkLoop(f"cannot read {path}: Too many levels of symbolic links")
            here, parts = "/" if target.startswith("/") else here, parts + target.split("/")[::-1]
        return here, self._kinds[here]

    def locate(self, path: str, follow: bool = True) -> str:
        raise NotRecorded(f"{path} is only a name in a capture")

    def realpath(self, path: str) -> str:
        try:
            return self._find(path)[0]
        except NotRecorded:
            raise
        except CannotLook:
            return os.path.normpath(path)  # As `os.path.realpath` does with a loop, or with what it may not see.

    def _content(self, real: str) -> bytes:
        if real in self._part("binary"):
            return base64.b64decode(self._part("binary")[real])
        return encode(self._part("files").get(real, ""))

    def read_bytes(self, path: str) -> bytes | None:
        self._fail_as_recorded("read", path)
        real, kind = self._find(path)
        if kind != stat.S_IFREG:
            return None
        if real in self._unread:
            raise NotRecorded(f"the capture does not hold what is in {path}")
        return self._content(real)

    def read_at(self, path: str, offset: int, size: int) -> bytes | None:
        data = self.read_bytes(path)
        return None if data is None else data[offset : offset + size]

    def stream(self, path: str) -> IO[bytes] | None:
        data = self.read_bytes(path)
        return None if data is None else io.BytesIO(data)

    def _status(self, path: str, follow: bool) -> os.stat_result | None:
        self._fail_as_recorded("stat", path)
        real, kind = self._find(path, follow)
        if kind is None:
            return None
        known = self._part("status").get(real, {})
        mode = int(self._part("modes")[real], 8) if real in self._part("modes") else usual_mode(kind)
        size = known["size"] if "size" in known else len(self._content(real))
        owner, times = (known.get("uid", 0), known.get("gid", 0)), (0, known.get("mtime", 0), known.get("ctime", 0))
        more = {f"st_{name}time": time for name, time in zip("amc", times)}
        more.update({f"{name}_ns": int(time * 1e9) for name, time in more.items()}, st_blocks=-(-size // 512))
        fields = (SPECIAL_FILES.get(known.get("type"), kind) | mode, 0, 0, known.get("links", 1), *owner, size)
        return os.stat_result((*fields, *map(int, times)), more)

    def stat(self, path: str) -> os.stat_result | None:
        return self._status(path, follow=True)

    def lstat(self, path: str) -> os.stat_result | None:
        return self._status(path, follow=False)

    def statvfs(self, path: str) -> os.statvfs_result | None:
        self._fail_as_recorded("measure", path)
        real, kind = self._find(path)
        if kind is None:
            return None
        known = self._part("filesystems").get(real)
        if known is None:
            raise NotRecorded(f"the capture does not record the size of {path}")
        free, inodes, free_inodes = known["free"], known.get("inodes", 0), known.get("free_inodes", 0)
        return os.statvfs_result((1, 1, known["size"], free, free, inodes, free_inodes, free_inodes, 0, 255))

    def readlink(self, path: str) -> str | None:
        self._fail_as_recorded("readlink", path)
        real, kind = self._find(path, follow=False)
        return self._part("links")[real] if kind == stat.S_IFLNK else None

    def names_like(self, directory: str, pattern: str) -> list[str]:
        self._fail_as_recorded("list", directory)
        real, kind = self._find(directory)
        if kind != stat.S_IFDIR:
            return []
        if not (self.document.get("complete") or {"*", pattern} & set(self._part("listed").get(real, ()))):
            raise NotRecorded(f"the capture does not list {os.path.join(directory, pattern)}")
        return sorted((name for name in self._children.get(real, ()) if fnmatch.fnmatchcase(name, pattern)), key=encode)

    def listdir(self, path: str) -> list[str]:
        return self.names_like(path, "*")

    def is_program(self, path: str) -> bool:
        try:
            status = self.stat(path)
        except (Forbidden, LinkLoop):
            return False
        return status is not None and stat.S_ISREG(status.st_mode) and bool(status.st_mode & 0o111)

    def may_access(self, path: str, rights: str) -> bool:
        def as_root(_: Node) -> bool:
            if not self.is_root:
                raise NotRecorded(f"the capture does not record who may open {path}")
            return self.exists(path)

        return self.recall("access", f"{path} {rights}", as_root)

    def clock(self) -> Clock:
        if "clock" not in self.document:
            raise NotRecorded("the capture does not record the time")
        return Clock(*(self.document["clock"][name] for name in Clock._fields))

    def exchange(self, path: str, request: bytes, read_reply: Callable[[IO[bytes]], T]) -> T | None:
        raise NotRecorded(f"the capture does not record what {path} answers")

    def recall(self, topic: str, subject: str, ask: Callable[[Node], T]) -> T:
        """Without a recorded answer, the reader tries the recorded state."""
        self._fail_as_recorded(topic, subject)
        if topic in OWN_KEYS and topic in self.document:
            return cast(T, self.document[topic])
        answers = self._part("answers").get(topic, {})
        return cast(T, answers[subject]) if subject in answers else ask(self)

    def execute(
        self, argv: Sequence[str], timeout: float | None = None, env: Mapping[str, str] | None = None
    ) -> Result:
        self._fail_as_recorded("run", " ".join(captured_commands.question(argv)))
        return captured_commands.answer(self.document, argv) or captured_commands.unanswered(self, argv)
