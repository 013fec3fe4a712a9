"""Whether a daemon's next start would run the program, libraries and plugins that it runs now."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from ..formats.text import first_few
from ..node import Node
from . import daemon_options, edits, file_changes, systemd

_DELETED = " (deleted)"
_PRELOAD = "/etc/ld.so.preload"
_NAMED = 3


def mapped(node: Node, pid: int) -> list[str]:
    """The files whose code the process has in memory. One that has lost its name ends in ` (deleted)`."""
    rows = (line.split(None, 5) for line in (node.read(f"/proc/{pid}/maps") or "").splitlines())
    files = (row[5] for row in rows if len(row) == 6 and "x" in row[1] and row[5].startswith("/"))
    return [path for path in dict.fromkeys(files) if not path.startswith(("/memfd:", "/dev/", "/SYSV"))]


def _needed(node: Node, pid: int, files: Sequence[str]) -> dict[str, str | None]:
    """Each library that these files need, by soname, and where the loader would find it now."""
    live = daemon_options.live_environment(node, pid) or {}
    variables = {"LD_LIBRARY_PATH": live.get("LD_LIBRARY_PATH", "")}
    argv = ("ldd", *files)
    listing = node.remember((argv, pid), lambda: node.execute(argv, env=variables)).out
    pairs = re.findall(r"^\s+(\S+) => (?:not found|(/.*) \(0x\w+\))$", listing, re.MULTILINE)
    return {soname: path or None for soname, path in pairs}


def _soname_links(node: Node, libraries: Sequence[str]) -> list[str]:
    """A library that was opened as libx.so.1 is mapped as libx.so.1.2.3, and the link may lead elsewhere by now."""
    links = (re.sub(r"(\.so\.[0-9]+)\..*", r"\1", path) for path in libraries)
    return [link for link in links if node.lstat(link)]


def differences(node: Node, unit: str, plugins: Sequence[str] = ()) -> list[str]:
    """`plugins` are libraries that the daemon opens at its start, and may have closed again."""
    service = systemd.service(node, unit)
    running = node.readlink(f"/proc/{service.pid}/exe") or ""
    # Behind a start script, only the daemon's own first argument tells by which name it was started.
    names = [systemd.program_of(service), *daemon_options.live(node, unit)[:1]]
    launched = [name for name in names if name.startswith("/") and os.path.basename(name) in os.path.basename(running)]
    if running.endswith(_DELETED) or any(node.realpath(name) != running for name in launched):
        return [f"the {unit} program on disk is not the one that is running"]

    in_memory = mapped(node, service.pid)
    replaced = [path[: -len(_DELETED)] for path in in_memory if path.endswith(_DELETED)]
    if replaced:
        return [f"{first_few(replaced, _NAMED)} was replaced or removed after {unit} loaded it"]

    of_program = _needed(node, service.pid, [running]) if in_memory else {}
    others = [soname for soname, path in of_program.items() if path is None or node.realpath(path) not in in_memory]
    if others:
        return [f"the loader would not give {unit} the {first_few(others, _NAMED)} that it runs with"]

    opened = [path for path in (*in_memory, *plugins) if path != running and file_changes.is_file(node, path)]
    of_plugins = _needed(node, service.pid, opened) if opened else {}
    libraries = [path for path in {**of_plugins, **of_program}.values() if path]
    watched = [running, *launched, *in_memory, *plugins, *libraries, *_soname_links(node, in_memory)]
    watched += [_PRELOAD] if node.exists(_PRELOAD) else []
    return file_changes.since(node, filter(None, watched), edits.started(node, service.pid), unit)
