"""How the node boots: its loader, the loader's entries, and which of them comes next."""

from __future__ import annotations

import fnmatch
import os
import re
import struct
from collections.abc import Sequence
from typing import NamedTuple

from ..formats import boot_entry, cmdline, dropin, grub, regex
from ..formats.boot_entry import Entry
from ..node import Node, decode, recorded, remembered
from . import host

GRUB, GRUBBY, SYSTEMD_BOOT, KERNELSTUB = "GRUB", "grubby", "systemd-boot", "kernelstub"
GRUB_DEFAULTS = "/etc/default/grub"
KERNEL_CMDLINE = "/etc/kernel/cmdline"
KERNELSTUB_CONFIG = "/etc/kernelstub/configuration"

_PARTITIONS = ("/boot", "/efi", "/boot/efi")
#: The last is where EL8 keeps it under UEFI. On EL9 that file only points to the second.
_GRUB_CONFIGS = ("/boot/grub/grub.cfg", "/boot/grub2/grub.cfg", "/boot/efi/EFI/*/grub.cfg")
_LOADER_VARIABLE = "/sys/firmware/efi/efivars/{}-4a67b082-0a4c-41cf-b6c7-440b29bb8c4f"
_FROM_NETWORK = regex.lazy(r"BOOTIF=|wwid=|nfsroot=|root=(/dev/nfs|nfs4?:|live:\w+://)|BOOT_IMAGE=\(?(tftp|https?)\b")


class Loader(NamedTuple):
    #: Which of the four ways sets its arguments. None if nodemend can read this loader but not configure it.
    kind: str | None
    #: This system's Linux entries.
    entries: Sequence[Entry]
    #: What boots next, which may be a custom entry or no Linux at all.
    default: Entry | None
    #: grub.cfg, and grubenv beside it.
    config: str = ""
    environment: str = ""


def running_arguments(node: Node) -> list[str]:
    return cmdline.split(node.read("/proc/cmdline") or "")


@recorded("loader_variable")
def _efi_variable(node: Node, name: str) -> str:
    return (node.read_bytes(_LOADER_VARIABLE.format(name)) or b"")[4:].decode("utf-16-le", "replace").rstrip("\0")


def _entry_files(node: Node, partitions: Sequence[str]) -> list[str]:
    """Newest first, as both loaders sort them."""
    paths = {node.realpath(path) for top in partitions for path in node.glob(f"{top}/loader/entries/*.conf")}
    return sorted(paths, key=lambda path: boot_entry.version_key(os.path.basename(path)[:-5]), reverse=True)


def _grub(node: Node) -> Loader | None:
    for path in (path for pattern in _GRUB_CONFIGS for path in node.glob(pattern)):
        text, saved = node.read(path) or "", node.realpath(f"{os.path.dirname(path)}/grubenv")
        known = grub.variables(text, grub.environment(node.read(saved) or ""))
        files = _entry_files(node, ["/boot"]) if "blscfg" in text else []
        config = grub.parse(path, text, known, [boot_entry.parse(each, node.read(each) or "", known) for each in files])
        if config.own:
            # Only Debian's grub-mkconfig reads grub.d.
            drop_ins = GRUB if host.family(node) == host.DEBIAN else None
            kind = (GRUBBY if node.which("grubby") else None) if config.uses_bls else drop_ins
            return Loader(kind, config.own, grub.chosen(config.menu, known["default"]), path, saved)
    return None


def _systemd_boot(node: Node) -> Loader | None:
    entries = [boot_entry.parse(path, node.read(path) or "") for path in _entry_files(node, _PARTITIONS)]
    # A unified kernel image carries its arguments inside, often under a signature.
    if not entries or _efi_variable(node, "LoaderEntrySelected").endswith(".efi"):
        return None
    root = cmdline.value_of(running_arguments(node), "root")
    linux = [entry for entry in entries if entry.image]
    own = [entry for entry in linux if cmdline.value_of(entry.arguments, "root") == root] or linux
    settings = "\n".join(node.read(f"{top}/loader/loader.conf") or "" for top in _PARTITIONS)
    patterns = [
        _efi_variable(node, "LoaderEntryLastBooted") if pattern == "@saved" else pattern
        for pattern in (
            _efi_variable(node, "LoaderEntryOneShot"),
            _efi_variable(node, "LoaderEntryDefault"),
            boot_entry.fields(settings).get("default", ""),
        )
    ]
    named = (
        entry
        for pattern in patterns
        for entry in entries
        if any(fnmatch.fnmatchcase(name.lower(), pattern.lower()) for name in (entry.id, f"{entry.id}.conf"))
    )
    kind = KERNELSTUB if node.exists(KERNELSTUB_CONFIG) and node.which("kernelstub") else SYSTEMD_BOOT
    return Loader(kind, own, next(named, (own or entries)[0]))


@remembered
def loader(node: Node) -> Loader | None:
    """The loader on the node's own disk. One that announced itself at boot counts before another's leftovers."""
    if _efi_variable(node, "LoaderInfo").startswith(SYSTEMD_BOOT):
        return _systemd_boot(node)
    return _grub(node) or _systemd_boot(node)


def from_network(node: Node) -> str | None:
    """What shows that a server hands this node its kernel and arguments, or None."""
    if not node.has_booted:
        return "it is an image" if node.image else from_network(node.machine)
    if host.is_container(node):
        return None
    root = host.mount_of(node, "/")
    if host.is_diskless(node) or (root and root.shared):
        return "its root file system is not on a disk of its own"
    marks = [word for word in running_arguments(node) if _FROM_NETWORK.match(word)]
    local = loader(node) if marks else None
    # An installer may have copied its own BOOTIF= to the disk.
    marks = [word for word in marks if not (local and any(word in entry.arguments for entry in local.entries))]
    return f"its command line has {marks[0].partition('=')[0]}= from a boot server" if marks else None


def why_not_editable(node: Node) -> str | None:
    """Why nodemend cannot set kernel arguments here, and where a person can."""
    network = from_network(node)
    if network:
        return f"The node boots from the network ({network}), so set its arguments on the provisioning server"
    found = loader(node)
    if found is None and host.is_container(node.machine):
        return "The node is a container, so set the arguments on its host"
    if found is None or found.kind is None or not found.entries:
        return (
            "The boot loader is not one that nodemend configures (GRUB with grub.d or grubby, systemd-boot with entry "
            "files, kernelstub), so set the arguments in it yourself"
        )
    return None


def drop_in_path(node: Node, topic: str) -> str:
    directory = f"{GRUB_DEFAULTS}.d"
    return f"{directory}/{dropin.last_name(node.glob(f'{directory}/*.cfg'), topic, '.cfg')}"


def files_to_edit(node: Node, found: Loader, topic: str) -> list[str]:
    """Each file that setting arguments may write, directly or through the loader's own tool."""
    if found.kind == GRUB:
        return [drop_in_path(node, topic), found.config]
    sources = {
        GRUBBY: [GRUB_DEFAULTS, KERNEL_CMDLINE, found.environment],
        SYSTEMD_BOOT: [KERNEL_CMDLINE],
        KERNELSTUB: [KERNELSTUB_CONFIG],
    }
    return [*map(node.realpath, sources[found.kind or ""]), *(entry.path for entry in found.entries)]


def predates_boot(node: Node, found: Loader, entry: Entry) -> bool:
    """Whether the entry already had its arguments when the running kernel started."""
    booted = host.booted_at(node)
    files = [node.stat(path) for path in (entry.path, *([found.environment] if entry.variables else []))]
    return booted is not None and all(status.st_mtime < booted for status in files if status)


def image_of(node: Node, entry: Entry) -> str | None:
    """The entry's kernel file. The loader's path starts at a partition, or above a btrfs or ZFS volume."""
    path = re.sub(r"^\(.*?\)", "", entry.image)
    candidates = [*(top + path for top in ("", *_PARTITIONS)), f"/boot/{os.path.basename(path)}"]
    return next((node.realpath(each) for each in candidates if path and node.exists(each)), None)


@recorded("kernel_release")
def _release_in(node: Node, image: str) -> str | None:
    """An x86 image points to its own version string."""
    stream = node.stream(image)
    if stream is None:
        return None
    with stream:
        header = stream.read(0x10200)
    if header[0x202:0x206] != b"HdrS" or len(header) < 0x210:
        return None
    start = struct.unpack_from("<H", header, 0x20E)[0] + 0x200
    return decode(header[start : start + 256].partition(b"\0")[0]).partition(" ")[0]


def release_of(node: Node, entry: Entry) -> str | None:
    """What `uname -r` would say after booting the entry."""
    image = image_of(node, entry)
    release = _release_in(node, image) if image else None
    if release:
        return release
    named = re.fullmatch(r"vmlinu[xz]-(.+?)(\.efi\.signed)?", os.path.basename(image or entry.image))
    return named[1] if named else entry.version or None
