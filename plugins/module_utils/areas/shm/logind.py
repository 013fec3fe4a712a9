"""systemd-logind's RemoveIPC: what the daemon does, and what its files say."""

from __future__ import annotations

import re

from ...formats import dropin, unit
from ...node import CannotLook, Node
from ...system import systemd

UNIT = "systemd-logind"
KEEP_IPC = "RemoveIPC=no"
_BUS = ("org.freedesktop.login1", "/org/freedesktop/login1", "org.freedesktop.login1.Manager")
_YES, _NO = ("1", "yes", "y", "true", "t", "on"), ("0", "no", "n", "false", "f", "off")


def removes_ipc(node: Node) -> bool:
    """The default is chosen when systemd is built, so only the daemon knows."""
    result = node.run("busctl", "get-property", *_BUS, "RemoveIPC")
    if result.out.split() not in (["b", "true"], ["b", "false"]):
        raise CannotLook(f"systemd-logind does not answer: {result.complaint}")
    return "true" in result.out


def setting(node: Node) -> unit.Assignment | None:
    """The line that wins. logind passes over one that it cannot read."""
    lines = systemd.assignments(node, systemd.daemon_files(node, "logind.conf"), "Login", "RemoveIPC")
    return next((line for line in reversed(lines) if line.value.lower() in _YES + _NO), None)


def is_off(line: unit.Assignment | None) -> bool:
    return line is not None and line.value.lower() in _NO


def drop_in(node: Node) -> str:
    """Where our setting goes, to come after all others."""
    others = [path for path in systemd.daemon_files(node, "logind.conf") if ".conf.d/" in path]
    return f"/etc/systemd/logind.conf.d/{dropin.last_name(others, 'shm')}"


def activation(node: Node) -> str:
    return f"{'reload' if systemd.service(node, UNIT)['CanReload'] == 'yes' else 'restart'}:{UNIT}"


def _any_holds(node: Node, pattern: str, line: str) -> bool:
    return any(re.search(line, node.read(path) or "", re.MULTILINE) for path in node.glob(pattern))


def sees_logins(node: Node) -> bool:
    """Without pam_systemd no login reaches logind, and so no logout."""
    stacks = ("sshd", "common-session", "password-auth", "system-auth")
    return any(_any_holds(node, f"/etc/pam.d/{stack}", r"^[ \t]*-?session[^#\n]*\bpam_systemd\.so") for stack in stacks)


def has_desktop(node: Node) -> bool:
    # Beside each session's file is a pipe, NAME.ref, which would block its reader.
    names = [name for name in node.listdir("/run/systemd/sessions") if "." not in name]
    return any(_any_holds(node, f"/run/systemd/sessions/{name}", r"^TYPE=(x11|wayland)$") for name in names)
