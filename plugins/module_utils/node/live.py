"""The machine that this runs on: its files and commands, each with a time-out."""

from __future__ import annotations

import contextlib
import errno
import fnmatch
import functools
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import IO, Any, Callable, TypeVar, cast

from .. import waiting
from .answers import MAX_LINKS, NOT_FOUND, CannotLook, Clock, Forbidden, LinkLoop, Result, decode, encode, in_short

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])

# sudo, cron and Slurm's health check each hand over a short PATH, or none.
SYSTEM_PATH = ("/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin")
#: A link to a device such as /dev/zero reads without end.
MAX_FILE_MIB = 256


def _contents(located: str) -> bytes:
    chunks, size = [], 0
    with open(located, "rb", buffering=0) as file:
        for chunk in iter(lambda: file.read(waiting.CHUNK), b""):
            chunks.append(chunk)
            size += len(chunk)
            if size > MAX_FILE_MIB << 20:
                raise OSError(errno.EFBIG, f"it is larger than {MAX_FILE_MIB} MiB")
    return b"".join(chunks)


def _slice(located: str, offset: int, size: int) -> bytes:
    with open(located, "rb", buffering=0) as file:
        return os.pread(file.fileno(), size, offset)


def remembered(function: F) -> F:
    """Answer `function(node, *hashable)` once per node, until `Node.forget`."""

    @functools.wraps(function)
    def wrapper(node: Node, *args: Any) -> Any:
        return node.remember((function, args), lambda: function(node, *args))

    return cast(F, wrapper)


def recorded(topic: str) -> Callable[[F], F]:
    """Have captures hold the answer of `function(node, *words)`, in place of what it reads.

    This is for a reader whose sources are too large or too private for a capture. The answer must be plain JSON, and
    `topic` is part of the format.
    """

    def decorate(function: F) -> F:
        @functools.wraps(function)
        def wrapper(node: Node, *words: object) -> Any:
            return node.recall(topic, " ".join(map(str, words)), lambda source: function(source, *words))

        return cast(F, wrapper)

    return decorate


class Node:
    """A machine. What is absent reads as None or empty; what is forbidden or hangs raises `CannotLook`."""

    #: False for a recording of a machine, on which nothing can be tried out.
    is_live = True
    #: False for an image, or for the next boot of a machine that is being provisioned: nothing runs there yet.
    has_booted = True
    #: The directory of `machine` that holds the node, if it is an image.
    image: str | None = None
    #: The GPUs that a node which has yet to boot will have, where no bus shows them.
    promised_gpus = 0

    def __init__(self, root: str = "/", timeout: float = 15) -> None:
        self._prepare(root, timeout)
        self.environ: Mapping[str, str] = os.environ
        self.is_root = os.geteuid() == 0
        self.arch = os.uname().machine
        self.kernel = os.uname().release
        self.hostname = os.uname().nodename
        #: The Python that runs this, and the environment that it belongs to.
        self.python, self.python_prefix = sys.executable or "python3", sys.prefix

    @property
    def machine(self) -> Node:
        """The running machine: the node itself, unless that has yet to boot."""
        return self

    def _prepare(self, root: str, timeout: float) -> None:
        """What every kind of node starts with."""
        self.root = root.rstrip("/")
        self.timeout = timeout
        #: The slurm.conf that the site has named, if any.
        self.slurm_conf: str | None = None
        self._answers: dict[object, tuple[Any, CannotLook | None]] = {}
        self._asking: dict[object, threading.Lock] = {}
        self._stuck: dict[tuple[str, str], waiting.Call[Any]] = {}

    def remember(self, key: object, ask: Callable[[], T]) -> T:
        """Ask once, also among threads. A time-out is remembered too, so that it is paid once."""
        # An answer that comes after `forget` is about the machine as it was, and goes into the old table.
        answers = self._answers
        if key not in answers:
            with self._asking.setdefault(key, threading.Lock()):
                if key not in answers:
                    try:
                        answers[key] = (ask(), None)
                    except CannotLook as error:
                        answers[key] = (None, error)
        answer, failure = answers[key]
        if failure:
            raise failure
        return cast(T, answer)

    def recall(self, topic: str, subject: str, ask: Callable[[Node], T]) -> T:
        """See `recorded`. A live node has no record, and is asked."""
        return ask(self)

    def give_up(self, why: str) -> None:
        """Fail the questions that hung threads are still asking, so that nobody queues behind them."""
        for key, asking in list(self._asking.items()):
            if asking.locked():
                self._answers.setdefault(key, (None, CannotLook(why)))

    def forget(self) -> None:
        """Drop remembered answers, because the machine has changed."""
        self._answers, self._asking = {}, {}

    def _bounded(self, kind: str, path: str, access: Callable[[], T]) -> T:
        """Give one `kind` of access to `path` the time of a command. While it stays stuck, it is not tried again."""
        earlier = self._stuck.get((kind, path))
        if earlier is None or earlier.done:
            try:
                call = waiting.Call(access)
            except RuntimeError as error:
                raise CannotLook(f"cannot read {path}: {error}") from error
            if call.wait(self.timeout):
                return call.result()
            self._stuck[kind, path] = call
        raise CannotLook(f"{path} did not answer within {self.timeout:g} s; a file system or a driver may be hung")

    def locate(self, path: str, follow: bool = True) -> str:
        """The name under which this process can open the node's `path`."""
        if not self.root:
            return path
        directory, name = (path, "") if follow else os.path.split(path)
        # The kernel would follow what remains of a loop, and an absolute link then leads out of the root.
        real = self._resolve(directory, refuse_loop=True)
        return self.root + os.path.normpath(os.path.join(real, name))

    def name_for_programs(self, located: str) -> str:
        """The name under which the node's programs can open what `locate` has given."""
        return located

    def realpath(self, path: str) -> str:
        return self._bounded("look up", path, lambda: self._resolve(path))

    def _resolve(self, path: str, refuse_loop: bool = False) -> str:
        if not self.root:
            return os.path.realpath(path)
        resolved, parts, links = "/", path.split("/"), 0
        while parts:
            step = os.path.normpath(os.path.join(resolved, parts.pop(0)))
            is_link = os.path.islink(self.root + step)
            if is_link and links >= MAX_LINKS and refuse_loop:
                raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), path)
            if is_link and links < MAX_LINKS:
                target, links = os.readlink(self.root + step), links + 1
                resolved, parts = "/" if target.startswith("/") else resolved, target.split("/") + parts
            else:
                resolved = step
        return resolved

    @contextlib.contextmanager
    def _looking(self, path: str) -> Iterator[None]:
        try:
            yield
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError, ProcessLookupError):
            pass
        except OSError as error:
            hint = "; run as root" if isinstance(error, PermissionError) and not self.is_root else ""
            failure = Forbidden if isinstance(error, PermissionError) else CannotLook
            failure = LinkLoop if error.errno == errno.ELOOP else failure
            raise failure(f"cannot read {path}: {error.strerror}{hint}") from error

    def stream(self, path: str) -> IO[bytes] | None:
        """The open file, for those too large to read at once."""
        with self._looking(path):
            return self._bounded("read", path, lambda: open(self.locate(path), "rb"))
        return None

    def read_bytes(self, path: str) -> bytes | None:
        with self._looking(path):
            return self._bounded("read", path, lambda: _contents(self.locate(path)))
        return None

    def read_at(self, path: str, offset: int, size: int) -> bytes | None:
        """Only these bytes. Reading a device's config space whole is slow, and upsets some devices."""
        with self._looking(path):
            return self._bounded("read", path, lambda: _slice(self.locate(path), offset, size))
        return None

    def read(self, path: str) -> str | None:
        """The text as it is: carriage returns and odd bytes included."""
        data = self.read_bytes(path)
        return None if data is None else decode(data)

    def value(self, path: str) -> str:
        """A one-line attribute from /sys or /proc; empty when absent."""
        return (self.read(path) or "").strip()

    def stat(self, path: str) -> os.stat_result | None:
        with self._looking(path):
            return self._bounded("look up", path, lambda: os.stat(self.locate(path)))
        return None

    def lstat(self, path: str) -> os.stat_result | None:
        """Of a link itself, not of its target."""
        with self._looking(path):
            return self._bounded("look at", path, lambda: os.lstat(self.locate(path, follow=False)))
        return None

    def statvfs(self, path: str) -> os.statvfs_result | None:
        with self._looking(path):
            return self._bounded("measure", path, lambda: os.statvfs(self.locate(path)))
        return None

    def may_access(self, path: str, rights: str) -> bool:
        """Whether this process has `rights`, such as `rw`. The device cgroup counts, and no device is woken."""
        mode = sum({"r": os.R_OK, "w": os.W_OK, "x": os.X_OK}[letter] for letter in rights)
        return self._bounded("look up", path, lambda: os.access(self.locate(path), mode))

    def clock(self) -> Clock:
        since_boot = time.clock_gettime(time.CLOCK_BOOTTIME)
        return Clock(time.time(), time.monotonic(), since_boot, 1 / os.sysconf("SC_CLK_TCK"))

    def pause(self, seconds: float) -> None:
        """Wait between two readings. Only for a `recorded` reader, since a capture holds one reading of each file."""
        time.sleep(seconds)

    def exchange(self, path: str, request: bytes, read_reply: Callable[[IO[bytes]], T]) -> T | None:
        """Send one request to a Unix socket. None if nothing serves there."""
        try:
            with socket.socket(socket.AF_UNIX) as connection:
                connection.settimeout(self.timeout)
                connection.connect(self.locate(path))
                connection.sendall(request)
                with connection.makefile("rb") as stream:
                    return read_reply(stream)
        except socket.timeout:
            raise CannotLook(f"{path} did not answer within {self.timeout:g} s") from None
        except PermissionError:
            raise Forbidden(f"cannot connect to {path}; run as root") from None
        except OSError:
            return None

    def exists(self, path: str) -> bool:
        return self.stat(path) is not None

    def readlink(self, path: str) -> str | None:
        with self._looking(path):
            located = self.locate(path, follow=False)
            return self._bounded("look up", path, lambda: os.readlink(located) if os.path.islink(located) else None)
        return None

    def listdir(self, path: str) -> list[str]:
        """Names in byte order, which is the order that drop-in directories apply in."""
        with self._looking(path):
            return sorted(self._bounded("read", path, lambda: os.listdir(self.locate(path))), key=encode)
        return []

    def names_like(self, directory: str, pattern: str) -> list[str]:
        """Hidden names match too."""
        return [name for name in self.listdir(directory) if fnmatch.fnmatchcase(name, pattern)]

    def glob(self, pattern: str) -> list[str]:
        """Like the shell's, but a directory that cannot be listed is not taken for an empty one."""
        found, parts = ["/"], list(filter(None, pattern.split("/")))
        for depth, part in enumerate(parts, 1):
            if any(magic in part for magic in "*?["):
                found = [
                    os.path.join(parent, name)
                    for parent in found
                    for name in self.names_like(parent, part)
                    if part.startswith(".") or not name.startswith(".")
                ]
            else:
                # Whether a directory on the way exists shows in the next step.
                paths = (os.path.join(parent, part) for parent in found)
                found = [path for path in paths if depth < len(parts) or self.exists(path)]
        return found

    @property
    def search_path(self) -> list[str]:
        return [entry for entry in (*self.environ.get("PATH", "").split(":"), *SYSTEM_PATH) if entry.startswith("/")]

    def is_program(self, path: str) -> bool:
        def look() -> bool:
            try:
                located = self.locate(path)
            except OSError:
                return False
            return os.path.isfile(located) and os.access(located, os.X_OK)

        return self._bounded("search", os.path.dirname(path), look)

    def which(self, name: str) -> str | None:
        """A hung directory on PATH is passed over. A program that is nowhere else may be in it, so that raises."""
        hung = None
        for path in dict.fromkeys(os.path.join(directory, name) for directory in self.search_path):
            try:
                if self.is_program(path):
                    return path
            except CannotLook as error:
                hung = error
        if hung:
            raise hung
        return None

    def run(self, *argv: str, timeout: float | None = None) -> Result:
        """Ask a read-only command, once. A missing program gives exit code 127."""
        return self.remember(argv, lambda: self.execute(argv, timeout))

    def _command(self, program: str, arguments: Sequence[str]) -> list[str]:
        """What this machine runs for the node's `program`."""
        if self.root:
            # The name was found below the root, but would start this machine's program of that name.
            raise CannotLook(f"cannot run {program}: the programs below {self.root} are not run")
        return [program, *arguments]

    def execute(
        self, argv: Sequence[str], timeout: float | None = None, env: Mapping[str, str] | None = None
    ) -> Result:
        """Run a command now, under the C locale and without a shell."""
        program = self.which(argv[0])
        if program is None:
            return Result(NOT_FOUND, err=f"{argv[0]} is not installed")
        seconds = timeout or self.timeout
        try:
            process = subprocess.Popen(
                self._command(program, argv[1:]),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env={**self.environ, "LC_ALL": "C", "PATH": ":".join(self.search_path), **(env or {})},
                start_new_session=True,
            )
        except OSError as error:
            raise CannotLook(f"cannot run {program}: {error.strerror}") from error
        printed = waiting.output(process, seconds)
        if printed is None:
            # No wait follows: a process that is stuck in a driver ignores even SIGKILL.
            with contextlib.suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
            raise CannotLook(f"`{in_short(argv)}` did not answer within {seconds:g} s")
        return Result(process.returncode, *map(decode, printed))
