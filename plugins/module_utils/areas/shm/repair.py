"""Make /dev/shm large enough, open to all, and safe from logouts."""

from __future__ import annotations

import stat
from collections.abc import Sequence

from ...changes.docker import set_options
from ...changes.error import RepairError
from ...changes.writer import Writer
from ...formats import dropin, fstab
from ...system import docker
from . import logind
from . import read as shm

_FLAGS = ("nosuid", "nodev", "noexec")
_FLAGS_OF_SYSTEMD = ("nosuid", "nodev")


def _remount(size: str) -> list[str]:
    # With the flags that it has now: left to itself, mount would take those of fstab.
    return ["mount", "--options-source=mtab", "-o", f"remount,size={size}", shm.PATH]


def _size_at_boot(writer: Writer, point: str, flags: Sequence[str], size: str) -> None:
    text = fstab.with_tmpfs(writer.node.read(shm.FSTAB) or "", point, ["rw", *flags])
    text = fstab.with_option(text, point, "size", size, rivals=("nr_blocks",))
    writer.write(shm.FSTAB, text, f"give {shm.PATH} size={size} at boot")


def grow(writer: Writer, size: str) -> None:
    """Raise the size in fstab and on the live mount, whichever is less than `size`. Its contents stay."""
    node = writer.node
    if not node.has_booted and fstab.tmpfs_bytes(size, 0) is not None:
        _size_at_boot(writer, shm.PATH, _FLAGS_OF_SYSTEMD, size)
        return
    wanted, mount, usage = shm.size_of(node, size), shm.own_tmpfs(node), shm.usage(node)
    if wanted is None:
        raise RepairError(f"{size!r} is not a size that tmpfs reads; give one such as 64g or 50%")
    if mount is None or usage is None:
        raise RepairError(f"{shm.PATH} is not a tmpfs of its own, so it cannot be resized")
    configured = shm.size_in_fstab(node)
    if configured is None or configured < wanted:
        _size_at_boot(writer, mount.point, [flag for flag in _FLAGS if flag in mount.options], size)
    if usage.size < wanted:
        writer.run(_remount(size), f"remount {shm.PATH} with size={size}", undo=_remount(f"{usage.size.kib}k"))


def open_to_all(writer: Writer) -> None:
    node = writer.node
    found = node.stat(shm.PATH)
    if found is None and node.has_booted:
        raise RepairError(f"{shm.PATH} does not exist")
    wanted = f"{shm.MODE:o}"
    mode = f"{stat.S_IMODE(found.st_mode):04o}" if found else wanted
    if shm.mode_in_fstab_is_wrong(node):
        text = fstab.with_option(node.read(shm.FSTAB) or "", node.realpath(shm.PATH), "mode", wanted)
        writer.write(shm.FSTAB, text, f"give {shm.PATH} mode {wanted} at boot")
    if mode != wanted:
        writer.run(["chmod", wanted, shm.PATH], f"give {shm.PATH} mode {wanted}", undo=["chmod", mode, shm.PATH])


def keep_ipc(writer: Writer) -> None:
    node = writer.node
    if not logind.is_off(logind.setting(node)):
        writer.write(
            logind.drop_in(node),
            f"{dropin.HEADER}[Login]\n{logind.KEEP_IPC}\n",
            "keep shared memory when its owner logs out",
            activation=[logind.activation(node)],
        )


def set_docker_default(writer: Writer, size: str) -> None:
    """dockerd does not report this setting, so no check could see that a reload is owed: it is done here."""
    running = docker.running(writer.node)
    why = f"give new containers {size} of {shm.PATH}"
    if set_options(writer, {(shm.DOCKER_KEY,): size}, why, [f"reload:{docker.UNIT}"] if running else []) and running:
        writer.run(["systemctl", "reload", docker.UNIT], "reload Docker, which its containers survive", undo=[])
