"""apt and dnf behind one interface. The rules for using them are in packages.py."""

from __future__ import annotations

import abc
import contextlib
import fcntl
import os
import struct
import time
from collections.abc import Iterable, Mapping, Sequence

from ..formats import transaction
from ..formats.transaction import Plan
from ..node import Node, Result
from ..system import host, packages, systemd
from . import service_policy
from .error import RepairError

#: Generous, because CUDA packages are large and a package manager that is killed leaves a mess.
_TIMEOUT = 3600
#: The wait for a package lock is this many times the timeout of a command.
_LOCK_TIMEOUT_FACTOR = 4
_UNATTENDED = {
    "DEBIAN_FRONTEND": "noninteractive",
    "APT_LISTCHANGES_FRONTEND": "none",
    "UCF_FORCE_CONFFOLD": "1",
    "NEEDRESTART_SUSPEND": "1",
    "NEEDRESTART_MODE": "l",
}
# Package scripts can then enable a unit, but not start, stop or reload one. Unlike a policy-rc.d this
# also binds rpm and scripts that call systemctl themselves, and a killed run leaves nothing behind.
_NO_RESTARTS = {"SYSTEMD_OFFLINE": "1"}
_FLOCK = struct.Struct("hhqqi4x")


class Unresolvable(RepairError):
    """The package manager finds no way to do what was asked."""


class Manager(abc.ABC):
    """In `wanted`, an empty version stands for the one that the package manager prefers."""

    name: str
    lock_files: Sequence[str]
    pid_files: Sequence[str] = ()

    def __init__(self, node: Node) -> None:
        self.node = node

    @abc.abstractmethod
    def refresh(self) -> Result:
        """Fetch the package lists. One broken repository fails this, though the others were read."""

    @abc.abstractmethod
    def plan(self, wanted: Mapping[str, str]) -> Plan: ...

    @abc.abstractmethod
    def install(self, wanted: Mapping[str, str]) -> None: ...

    @abc.abstractmethod
    def plan_purge(self, names: Sequence[str]) -> Plan: ...

    @abc.abstractmethod
    def purge(self, names: Sequence[str]) -> None: ...

    @abc.abstractmethod
    def mark(self, holds: Mapping[str, bool]) -> None:
        """Set the holds that the package database keeps."""

    @abc.abstractmethod
    def resume(self, moves: Mapping[str, tuple[str, str]]) -> None:
        """Take an interrupted transaction as far as it goes without fetching. `moves` has its old and new versions."""

    def wait(self) -> None:
        """Wait until no other program is changing packages, so that what we read next stays true."""
        seconds = _LOCK_TIMEOUT_FACTOR * self.node.timeout
        deadline = time.monotonic() + seconds
        while holder := self._holder():
            if time.monotonic() >= deadline:
                raise RepairError(f"{holder}, and did not let go within {seconds:g} s; try again when it has finished")
            time.sleep(0.5)
        self.node.forget()

    def _holder(self) -> str | None:
        pids, machine = {path: self._locker(path) for path in self.lock_files}, self.node.machine
        for path in self.pid_files:
            text = self.node.value(path)
            pids[path] = int(text) if text.isdigit() and self._is_alive(text) else None
        for path, pid in pids.items():
            if pid is not None:
                return f"{machine.value(f'/proc/{pid}/comm') or 'a process'} (pid {pid}) holds the package lock {path}"
        return None

    def _is_alive(self, pid: str) -> bool:
        """A program in an image has process ids of its own, so on the host the number may be anyone's."""
        machine = self.node.machine
        if self.node.image:
            return any(name in machine.value(f"/proc/{pid}/cmdline") for name in ("dnf", "yum"))
        return machine.exists(f"/proc/{pid}")

    def _locker(self, path: str) -> int | None:
        file = self.node.stream(path)
        if file is None:
            return None
        with file:
            answer = fcntl.fcntl(file, fcntl.F_GETLK, _FLOCK.pack(fcntl.F_WRLCK, os.SEEK_SET, 0, 0, 0))
        kind, *_, pid = _FLOCK.unpack(answer)
        return None if kind == fcntl.F_UNLCK else int(pid)

    def _run(self, argv: Sequence[str], env: Mapping[str, str] = _NO_RESTARTS) -> Result:
        try:
            return self.node.execute(argv, _TIMEOUT, {**_UNATTENDED, **env})
        finally:
            self.node.forget()

    def _must(self, doing: str, argv: Sequence[str], env: Mapping[str, str] = _NO_RESTARTS) -> None:
        result = self._run(argv, env)
        if not result.ok:
            raise RepairError(f"{self.name} could not {doing}: {_reason(result)}")


def _reason(result: Result) -> str:
    """apt and dnf print the cause well before their last line, and apt prints it on standard output."""
    marks = ("Depends:", "Conflicts:", "Breaks:", "dpkg: error", "returned error", "No space left")
    lines = [line.strip() for line in result.out.splitlines() if any(mark in line for mark in marks)]
    lines += [line.strip() for line in result.err.splitlines() if line.strip() and not line.startswith(("W:", "N:"))]
    return "; ".join(lines[:8]) or result.complaint


class Apt(Manager):
    name = "apt"
    lock_files = (
        "/var/lib/dpkg/lock-frontend",
        "/var/lib/dpkg/lock",
        "/var/lib/apt/lists/lock",
        "/var/cache/apt/archives/lock",
    )
    _KEEP_CONFIGURATION = ("--force-confdef", "--force-confold")

    def _run(self, argv: Sequence[str], env: Mapping[str, str] = _NO_RESTARTS) -> Result:
        node = self.node
        runs_scripts = bool({"install", "purge", "--configure"} & set(argv[:2])) and "--simulate" not in argv
        has_no_init = not node.has_booted and bool(node.image or not systemd.booted(node.machine))
        with service_policy.denying_starts(node) if runs_scripts and has_no_init else contextlib.nullcontext():
            return super()._run(argv, env)

    def _apt(self, *words: str) -> list[str]:
        options = (
            f"DPkg::Lock::Timeout={_LOCK_TIMEOUT_FACTOR * self.node.timeout:.0f}",
            "APT::Get::AutomaticRemove=false",
            "APT::Cmd::Pattern-Only=true",
            *(f"Dpkg::Options::={option}" for option in self._KEEP_CONFIGURATION),
        )
        return ["apt-get", *words, "--yes", "--quiet", *(f"-o{option}" for option in options)]

    def _install(self, wanted: Mapping[str, str], *options: str) -> list[str]:
        specs = (f"{name}={version}" if version else name for name, version in wanted.items())
        fix_broken = (
            ["--fix-broken"] if any(not each.complete for each in packages.inventory(self.node).values()) else []
        )
        allow = ("--no-install-recommends", "--allow-downgrades", "--allow-change-held-packages")
        return self._apt("install", *options, *specs, *allow, *fix_broken)

    def _simulate(self, argv: Sequence[str]) -> Plan:
        result = self._run(argv)
        if not result.ok:
            raise Unresolvable(f"apt says: {_reason(result)}")
        return transaction.of_apt(result.out)

    def refresh(self) -> Result:
        return self._run(self._apt("update"))

    def plan(self, wanted: Mapping[str, str]) -> Plan:
        return self._simulate(self._install(wanted, "--simulate"))

    def install(self, wanted: Mapping[str, str]) -> None:
        self._must(f"install {', '.join(wanted)}", self._install(wanted, "--no-remove"))

    def plan_purge(self, names: Sequence[str]) -> Plan:
        return self._simulate(self._apt("purge", "--simulate", *names, "--allow-change-held-packages"))

    def purge(self, names: Sequence[str]) -> None:
        # Run without _NO_RESTARTS, because a package that is removed must be able to stop its own service.
        self._must(f"remove {', '.join(names)}", self._apt("purge", *names, "--allow-change-held-packages"), {})

    def mark(self, holds: Mapping[str, bool]) -> None:
        now = packages.inventory(self.node)
        for verb, held in (("hold", True), ("unhold", False)):
            names = [name for name in holds if name in now and holds[name] == held != now[name].held]
            if names:
                self._must(f"{verb} {', '.join(names)}", ["apt-mark", verb, *names])

    def resume(self, moves: Mapping[str, tuple[str, str]]) -> None:
        # This fails while a dependency is still to be unpacked. The transaction that follows brings it.
        self._run(["dpkg", "--configure", "--pending", *self._KEEP_CONFIGURATION])


class Dnf(Manager):
    name = "dnf"
    lock_files = ("/var/lib/rpm/.rpm.lock",)
    pid_files = ("/var/lib/dnf/rpmdb_lock.pid", "/var/cache/dnf/metadata_lock.pid", "/var/cache/dnf/download_lock.pid")

    def _dnf(self, verb: str, answer: str, specs: Iterable[str], names: Iterable[str]) -> list[str]:
        options = ("exit_on_lock=1", "install_weak_deps=0", "clean_requirements_on_remove=0", "strict=1")
        # The plugin hides every other version of a locked package.
        unlock = ["--disableplugin=versionlock"] if packages.locks(self.node).keys() & set(names) else []
        return ["dnf", verb, answer, *specs, *unlock, "--color=never", *(f"--setopt={option}" for option in options)]

    def _install(self, wanted: Mapping[str, str], answer: str) -> list[str]:
        specs = (f"{name}-{version}" if version else name for name, version in wanted.items())
        return self._dnf("install", answer, specs, filter(wanted.get, wanted))

    def _simulate(self, argv: Sequence[str]) -> Plan:
        result = self._run(argv)
        if not result.ok and "Transaction Summary" not in result.out:
            raise Unresolvable(f"dnf says: {_reason(result)}")
        return transaction.of_dnf(result.out)

    def refresh(self) -> Result:
        return self._run(self._dnf("makecache", "--assumeyes", ["--refresh"], ()))

    def plan(self, wanted: Mapping[str, str]) -> Plan:
        return self._simulate(self._install(wanted, "--assumeno"))

    def install(self, wanted: Mapping[str, str]) -> None:
        self._must(f"install {', '.join(wanted)}", self._install(wanted, "--assumeyes"))

    def plan_purge(self, names: Sequence[str]) -> Plan:
        return self._simulate(self._dnf("remove", "--assumeno", names, names))

    def purge(self, names: Sequence[str]) -> None:
        self._must(f"remove {', '.join(names)}", self._dnf("remove", "--assumeyes", names, names), {})

    def mark(self, holds: Mapping[str, bool]) -> None:
        """dnf's holds are lines in a file, which is journalled and restored like any other."""

    def resume(self, moves: Mapping[str, tuple[str, str]]) -> None:
        # rpm installs the new version before it erases the old one. If both are left, dnf sees nothing to finish.
        for name, (old, new) in moves.items():
            if not name.startswith("kernel") and self._run(["rpm", "-q", f"{name}-{old}", f"{name}-{new}"]).ok:
                self._must(f"erase the old {name}", ["rpm", "--erase", "--nodeps", f"{name}-{old}"])


def of(node: Node) -> Manager:
    family = host.family(node)
    if family is None:
        system = host.os_release(node).get("ID", "this system")
        raise RepairError(f"nodemend installs packages on Debian, Ubuntu and the RHEL family, but not on {system}")
    if family == host.REDHAT and node.realpath(node.which("dnf") or "/").endswith("dnf5"):
        raise RepairError("nodemend installs packages with dnf 4, as RHEL 8 to 10 ship it, but this node has dnf 5")
    return Apt(node) if family == host.DEBIAN else Dnf(node)
