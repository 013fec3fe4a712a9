"""Keep the kernel's own GPU drivers from taking the GPUs at boot."""

from __future__ import annotations

from ...changes.error import RepairError
from ...changes.writer import Writer
from ...disruption import REBOOT
from ...formats import dropin
from ...system import driver_files

_TEXT = dropin.HEADER + "".join(f"{line}\n" for line in driver_files.BLACKLIST_LINES)


def blacklist(writer: Writer) -> None:
    node = writer.node
    if not driver_files.module(node, node.kernel):
        raise RepairError(f"kernel {node.kernel} has no NVIDIA driver to take over from nouveau")
    rebuild = driver_files.rebuild_initramfs(node)
    why = "blacklist nouveau and nova"
    if writer.write(driver_files.BLACKLIST, _TEXT, why, activation=[REBOOT], refresh=[rebuild] if rebuild else []):
        return
    if rebuild and driver_files.initramfs_is_stale(node):
        writer.run(rebuild, "rebuild the initramfs, which predates the blacklist", undo=[], makes_files=True)
