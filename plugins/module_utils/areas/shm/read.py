"""/dev/shm: its size now and after the next boot, and what fills it."""

from __future__ import annotations

import re
import stat
from typing import NamedTuple

from ...formats import fstab
from ...formats.size import UNLIMITED, Size
from ...node import CannotLook, Node, recorded, remembered
from ...system import docker, host

PATH = "/dev/shm"
FSTAB = "/etc/fstab"
#: As the kernel mounts it when nobody says otherwise.
DEFAULT_SIZE = "50%"
MODE = 0o1777
#: How many of the largest files a finding names.
NAMED_FILES = 5
DOCKER_KEY = "default-shm-size"
_CAP_SYS_ADMIN = 21


class Usage(NamedTuple):
    size: Size
    free: Size
    out_of_inodes: bool


@remembered
def usage(node: Node) -> Usage | None:
    found = node.statvfs(PATH)
    if found is None:
        return None
    out_of_inodes = found.f_files > 0 and found.f_favail == 0
    if not found.f_blocks:
        return Usage(UNLIMITED, UNLIMITED, out_of_inodes)
    return Usage(Size(found.f_blocks * found.f_frsize), Size(found.f_bavail * found.f_frsize), out_of_inodes)


def own_tmpfs(node: Node) -> host.Mount | None:
    """The mount, unless /dev/shm is only a directory in another file system."""
    mount = host.mount_of(node, PATH)
    return mount if mount and (mount.type, mount.point) == ("tmpfs", node.realpath(PATH)) else None


def may_remount(node: Node) -> bool:
    """Whether root may. Of a node that is itself a container, usually only its runtime can."""
    return not host.is_container(node) or bool(host.has_capability(node, 1, _CAP_SYS_ADMIN, "CapBnd"))


def fstab_entry(node: Node) -> fstab.Entry | None:
    return fstab.entry(node.read(FSTAB) or "", node.realpath(PATH))


def size_of(node: Node, option: str) -> Size | None:
    """The size that `size=OPTION` gives on this node, or None if tmpfs would refuse it."""
    size = fstab.tmpfs_bytes(option, host.memory(node) if option.endswith("%") else 0)
    return None if size is None else Size(size) if size else UNLIMITED


def size_in_fstab(node: Node) -> Size | None:
    entry = fstab_entry(node)
    option = entry and entry.option("size")
    return size_of(node, option) if option else None


def mode_in_fstab_is_wrong(node: Node) -> bool:
    entry = fstab_entry(node)
    option = entry and entry.option("mode")
    return bool(option and option.lstrip("0") != f"{MODE:o}")


def is_writable(node: Node) -> bool:
    """For the user who asks."""
    return node.may_access(PATH, "wx")


@recorded("shm_files")
def largest_files(node: Node) -> list[tuple[str, int, int]]:
    """Name, bytes in use and owner's uid of the files at the top, which is where segments are, largest first."""
    files = []
    for name in node.listdir(PATH):
        found = None if node.readlink(f"{PATH}/{name}") else node.stat(f"{PATH}/{name}")
        if found and stat.S_ISREG(found.st_mode):
            files.append((name, found.st_blocks * 512, found.st_uid))
    return sorted(files, key=lambda file: -file[1])


def docker_default(node: Node) -> Size:
    """What a container gets without `--shm-size`. Docker's units are binary, and a bare number is bytes."""
    config = docker.config(node)
    value = str([config.get(DOCKER_KEY) or "64M", *config.flag(DOCKER_KEY)][-1])
    match = re.fullmatch(r"([0-9]+(?:\.[0-9]+)?) ?([kmgtp]?)(?:i?b)?", value.lower())
    if not match:
        raise CannotLook(f"Docker's {DOCKER_KEY} is {value!r}, which is not a size")
    return Size(int(float(match[1]) * 1024 ** " kmgtp".index(match[2] or " ")))
