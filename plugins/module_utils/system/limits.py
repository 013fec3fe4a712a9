"""Resource limits: what a process has, what its unit configures, and how high this node can go."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from ..formats import dropin, rlimit
from ..formats.rlimit import MEMLOCK, Limit
from ..formats.size import KIB, UNLIMITED, Size
from ..node import CannotLook, Node, decode, recorded
from . import host, systemd

#: What the kernel and systemd give a process when nothing says otherwise.
DEFAULT = Limit(Size(8 * KIB * KIB), Size(8 * KIB * KIB))
_CAP_SYS_RESOURCE = 24


class Configured(NamedTuple):
    """What the files on disk will give a unit at its next start."""

    #: None if no line sets it.
    limit: Limit | None
    #: The line that decides, and any later ones that systemd ignores.
    evidence: list[str]


def of_process(node: Node, pid: int | str = "self", resource: str = MEMLOCK) -> Limit:
    """The live limit of a process. `resource` is a key of `rlimit.ROWS`."""
    limit = rlimit.from_proc(node.read(f"/proc/{pid}/limits") or "", resource)
    if limit is None:
        raise CannotLook(f"cannot read /proc/{pid}/limits: the process has ended, or /proc hides it from this user")
    return limit


def may_raise(node: Node) -> bool:
    """Whether root can raise a hard limit. That takes CAP_SYS_RESOURCE on the host, which most containers lack."""
    return host.has_capability(node, 1, _CAP_SYS_RESOURCE) is not False and host.has_all_users(node, 1)


def ceiling(node: Node, resource: str = MEMLOCK) -> Size:
    """The most that anything on this node can be given. systemd silently cuts `infinity` down to it."""
    if not may_raise(node):
        return of_process(node, 1, resource).hard
    most_files = node.value("/proc/sys/fs/nr_open") if resource == "NOFILE" else ""
    return Size(int(most_files)) if most_files else UNLIMITED


def on_disk(node: Node, unit: str, resource: str = MEMLOCK) -> Configured:
    lines = systemd.assignments(node, systemd.daemon_files(node, "system.conf"), "Manager", f"DefaultLimit{resource}")
    lines += systemd.unit_settings(node, unit, f"Limit{resource}")
    ignored: list[str] = []
    for line in reversed(lines):
        limit = rlimit.from_unit(line.value, resource)
        if limit:
            return Configured(limit, [str(line), *ignored])
        ignored.append(f"{line} (systemd ignores this value; no limit is spelt `infinity`)")
    return Configured(None, ignored)


def loaded(service: systemd.Service) -> Limit | None:
    """The memlock limit that the running manager would give the unit, until it reloads."""
    return rlimit.from_unit(f"{service['LimitMEMLOCKSoft']}:{service['LimitMEMLOCK']}")


def at_next_start(node: Node, service: systemd.Service) -> Limit:
    """The memlock limit that the unit asks for once systemd has reloaded."""
    current = service["NeedDaemonReload"] != "yes"
    return on_disk(node, service.name).limit or (loaded(service) if current else None) or DEFAULT


def drop_in(node: Node, unit: str) -> str:
    """The place for a limit that must beat every other drop-in of the unit, `override.conf` included."""
    name = dropin.last_name(systemd.unit_drop_ins(node, unit), "memlock")
    return f"/etc/systemd/system/{systemd.unit_name(unit)}.d/{name}"


@recorded("ulimit_in_start_script")
def wrapper_line(node: Node, unit: str) -> str | None:
    """A `ulimit` or `prlimit` in the unit's start command or start script, which no `Limit*=` can beat."""
    pattern = re.compile(r"^[^#]*\b(?:ulimit\b[^;&|#]*\s-[SH]*l[SH]*\s+[^\s;&|>]|prlimit\b.*--memlock=)")
    for start in systemd.unit_settings(node, unit, "ExecStart")[-1:]:
        if pattern.search(start.value):
            return str(start)
        program = next(iter(start.value.lstrip("@-:+!").split()), "")
        file = node.stream(program) if os.path.isabs(program) else None
        if file:
            with file:
                script = decode(file.read(64 * KIB)) if file.read(2) == b"#!" else ""
            for number, line in enumerate(script.split("\n"), 1):
                if pattern.search(line):
                    return f"{program}:{number} {line.strip()}"
    return None
