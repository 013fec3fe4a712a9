"""What the next boot will load: NVIDIA's module on disk, the blacklist of its rivals, and the initramfs."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from ..formats import regex
from ..node import Node, remembered
from . import host, kmod

#: The kernel's own drivers for these GPUs: the name on the bus, and the module's.
RIVALS = {"nouveau": "nouveau", "NovaCore": "nova_core", "nova_core": "nova_core", "nova-core": "nova_core"}
#: With nouveau out of the way nova would take its place, and nova_drm pulls in nova_core despite a blacklist.
BANNED = (*dict.fromkeys(RIVALS.values()), "nova_drm")
BLACKLIST = "/etc/modprobe.d/nodemend-nouveau.conf"
BLACKLIST_LINES = (*(f"blacklist {name}" for name in BANNED), "options nouveau modeset=0")
# Debian renames the module after its package, so that several can be installed.
_MODULE = regex.lazy(r"^((?:[^:\n]*/)?nvidia(?:-current|-tesla(?:-[0-9]+)?)?(?:-open)?\.ko[.a-z]*):", re.MULTILINE)
_UVM = regex.lazy(r"^(?:[^:\n]*/)?nvidia[\w-]*[-_]uvm\.ko[.a-z]*:", re.MULTILINE)


def _index(kernel: str) -> str:
    return f"/lib/modules/{kernel}/modules.dep"


@remembered
def module(node: Node, kernel: str) -> str | None:
    """The file of NVIDIA's module for this kernel."""
    match = _MODULE.search(node.read(_index(kernel)) or "")
    return os.path.join(f"/lib/modules/{kernel}", match[1]) if match else None


def has_modules(node: Node, kernel: str) -> bool:
    return node.exists(_index(kernel))


def has_uvm(node: Node) -> bool:
    """Whether the running kernel has nvidia_uvm to load."""
    return bool(_UVM.search(node.read(_index(node.kernel)) or ""))


def module_version(node: Node, kernel: str | None = None) -> str | None:
    """By default, that of the running kernel's module."""
    path = module(node, kernel or node.kernel)
    return (node.run("modinfo", "-F", "version", path).out.strip() or None) if path else None


def kernels_with_module(node: Node) -> list[str]:
    return [kernel for kernel in node.listdir("/lib/modules") if module(node, kernel)]


def modified(node: Node, paths: Iterable[str]) -> float:
    """When the newest of these files was written."""
    return max((found.st_mtime for found in map(node.stat, paths) if found), default=0.0)


def changed_since_boot(node: Node, paths: Iterable[str]) -> bool:
    """If not, a reboot has been tried already, and another would end the same way."""
    booted = host.booted_at(node)
    return booted is None or modified(node, paths) > booted


def modules_changed_since_boot(node: Node) -> bool:
    # A packaged module keeps the time of its build, but its index is written on installation.
    return changed_since_boot(node, [_index(node.kernel), *initramfs(node)])


def blacklist_files(node: Node) -> list[str]:
    """The files that switch a rival off, whoever wrote them."""
    bans = (kmod.ban(node, name) for name in BANNED)
    return [ban.partition(":")[0] for ban in bans if ban and not ban.startswith("/proc/")]


def initramfs(node: Node) -> list[str]:
    """The running kernel's image, if it has one."""
    return list(filter(node.exists, (f"/boot/initrd.img-{node.kernel}", f"/boot/initramfs-{node.kernel}.img")))


def initramfs_is_stale(node: Node) -> bool:
    """The initramfs has its own copy of modprobe.d, and loads display drivers early."""
    images = initramfs(node)
    return bool(images) and modified(node, images) < modified(node, blacklist_files(node))


def rebuild_initramfs(node: Node) -> list[str] | None:
    """The command for every installed kernel, since the next boot may not take the running one."""
    if node.image:
        return None  # Its provisioner makes the ramdisk. One made here would be fitted to the build host.
    if initramfs(node) and node.which("update-initramfs"):
        return ["update-initramfs", "-u", "-k", "all"]
    if initramfs(node) and node.which("dracut"):
        return ["dracut", "--force", "--regenerate-all"]
    return None
