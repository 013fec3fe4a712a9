"""A machine as its next boot will have it: the files on its disk, the hardware that it is for, and nothing running."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import IO, Any, Callable, TypeVar, cast

from .answers import CannotLook, Result
from .captured import CapturedNode
from .live import Node

T = TypeVar("T")

#: A boot makes these anew, so what they hold now says nothing about it.
VOLATILE = ("/dev", "/proc", "/run", "/sys")
#: The parts of them that describe the hardware, and the topics of `recorded` that do.
HARDWARE = (
    "/proc/cpuinfo", "/proc/driver/nvidia", "/proc/meminfo", "/proc/sys/net",
    "/sys/bus", "/sys/class", "/sys/devices", "/sys/hypervisor", "/sys/kernel/iommu_groups", "/sys/kernel/security",
)  # fmt: skip
HARDWARE_TOPICS = ("interfaces", "manages_nvswitches", "shared_subnets", "source_rules")
#: How a machine boots and what it mounts, which its next boot repeats.
_HABITS = ("/proc/cmdline", "/proc/mounts", "/sys/firmware")


def is_within(path: str, trees: Sequence[str]) -> bool:
    return any(path == tree or path.startswith(f"{tree}/") for tree in trees)


def blank(files: Mapping[str, str] | None = None) -> CapturedNode:
    """A machine without hardware or processes. It has /dev/null, to which a masked unit is linked."""
    document: dict[str, Any] = {
        **dict.fromkeys(("name", "arch", "kernel"), ""),
        "complete": True,
        "directories": [*VOLATILE, "/proc/driver", "/proc/sys", "/sys/kernel"],
        "files": {"/dev/null": "", **(files or {})},
        "status": {"/dev/null": {"type": "character"}},
        "interfaces": [],
    }
    return CapturedNode(document)


class NextBootNode(Node):
    """The next boot of `machine`, on `hardware`."""

    has_booted = False

    def __init__(self, machine: Node, hardware: Node) -> None:
        self._prepare(machine.root, machine.timeout)
        self._machine, self.hardware = machine, hardware
        self.environ = {"PATH": machine.environ.get("PATH", "")}
        self.is_root, self.hostname = machine.is_root, machine.hostname
        self.arch, self.kernel = machine.arch, machine.kernel
        self.python, self.python_prefix = machine.python, "/usr"
        self._sources: list[tuple[Sequence[str], Node]] = [
            (HARDWARE, hardware),
            (_HABITS, machine),
            (VOLATILE, blank()),
        ]

    @property
    def machine(self) -> Node:
        return self._machine

    def forget(self) -> None:
        super().forget()
        self._machine.forget()

    def _source(self, path: str) -> Node | None:
        return next((source for trees, source in self._sources if is_within(os.path.normpath(path), trees)), None)

    def _holder(self, path: str, follow: bool = True) -> tuple[Node, str]:
        """Who stands in for the place that the path leads to, and its name there. For a file on the disk, the disk."""
        real = path
        if self._source(path) is None:
            directory, name = (path, "") if follow else os.path.split(path)
            real = os.path.normpath(os.path.join(super().realpath(directory), name))
        source = self._source(real)
        return (source, real) if source else (cast(Node, super()), path)

    def realpath(self, path: str) -> str:
        source = self._source(path)
        return source.realpath(path) if source else super().realpath(path)

    def locate(self, path: str, follow: bool = True) -> str:
        located = super().locate(path, follow)
        if self._source(located[len(self.root) :]):
            raise CannotLook(f"{path} does not outlast a boot")
        return located

    def stream(self, path: str) -> IO[bytes] | None:
        holder, path = self._holder(path)
        return holder.stream(path)

    def read_bytes(self, path: str) -> bytes | None:
        holder, path = self._holder(path)
        return holder.read_bytes(path)

    def read_at(self, path: str, offset: int, size: int) -> bytes | None:
        holder, path = self._holder(path)
        return holder.read_at(path, offset, size)

    def stat(self, path: str) -> os.stat_result | None:
        holder, path = self._holder(path)
        return holder.stat(path)

    def lstat(self, path: str) -> os.stat_result | None:
        holder, path = self._holder(path, follow=False)
        return holder.lstat(path)

    def readlink(self, path: str) -> str | None:
        holder, path = self._holder(path, follow=False)
        return holder.readlink(path)

    def listdir(self, path: str) -> list[str]:
        holder, path = self._holder(path)
        return holder.listdir(path)

    def is_program(self, path: str) -> bool:
        holder, path = self._holder(path)
        return holder.is_program(path)

    def recall(self, topic: str, subject: str, ask: Callable[[Node], T]) -> T:
        return self.hardware.recall(topic, subject, ask) if topic in HARDWARE_TOPICS else ask(self)

    def exchange(self, path: str, request: bytes, read_reply: Callable[[IO[bytes]], T]) -> T | None:
        return None

    def execute(
        self, argv: Sequence[str], timeout: float | None = None, env: Mapping[str, str] | None = None
    ) -> Result:
        return self._machine.execute(argv, timeout or self.timeout, env)
