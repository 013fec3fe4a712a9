"""Signs of a rootless engine, for which NVIDIA's instructions set `no-cgroups` in the system-wide file."""

from __future__ import annotations

import contextlib

from ...node import Forbidden, Node, recorded
from . import read_toolkit as toolkit

_LAUNCHERS = ("dockerd-rootless.sh", "containerd-rootless.sh", "rootlesskit")
_USER_UNITS = ("docker.service", "containerd.service")


def in_use(node: Node) -> bool:
    return bool(node.glob("/run/user/*/docker.sock") or (node.which("podman") and toolkit.oci_hooks(node)))


@recorded("rootless_engine_in_a_home")
def _in_a_home(node: Node) -> bool:
    for name in node.listdir("/home"):
        # Root may not look into a home on NFS.
        with contextlib.suppress(Forbidden):
            if any(node.exists(f"/home/{name}/.config/systemd/user/{unit}") for unit in _USER_UNITS):
                return True
    return False


def installed(node: Node) -> bool:
    """Its daemon is a user's unit, and leaves no socket while that user is logged out."""
    return any(map(node.which, _LAUNCHERS)) or _in_a_home(node)
