"""Put back what programs need to reach an RDMA adapter."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from ...changes import packages as package_repair
from ...changes.error import RepairError
from ...changes.writer import Writer
from ...formats.dropin import HEADER
from ...system import rdma, verbs
from ...system.packages import inventory
from .common import DEVICE_MODE, declaring

_KEEP_NAMES = HEADER + "# It hides rdma-core's rule of the same name, so that adapters stay mlx5_0, mlx5_1 and so on.\n"


def supply_libraries(writer: Writer, packages: Sequence[str], providers: Sequence[str]) -> None:
    node = writer.node
    for name in providers:
        if not re.fullmatch(r"\w+", name, re.ASCII):
            raise RepairError(f"{name!r} is not the name of a provider, such as mlx5")
    stack = rdma.vendor_stack(node)
    if stack:
        raise RepairError(f"the RDMA libraries here belong to {stack}; the distribution's must not go on top")
    if packages:
        masks = rdma.naming_masks(node)
        for mask in masks:
            writer.write(mask, _KEEP_NAMES, "keep the adapters' names")
        before = inventory(node)
        try:
            if package_repair.install(writer, packages) and writer.check_mode:
                return
        finally:
            # Even part of the transaction may have brought the udev rule that renames adapters at the next boot.
            if inventory(node) != before:
                writer.keep(masks)
    # dpkg does not bring back a configuration file that someone has deleted.
    for name in providers:
        if not verbs.is_declared(node, name) and verbs.provider_file(node, name):
            writer.write(verbs.declaration(name), f"{declaring(name)}\n", f"declare the {name} provider")


def restore_device_files(writer: Writer, adapters: Sequence[str]) -> None:
    node = writer.node
    files = {file.adapter: file for file in verbs.device_files(node)}
    for name in adapters:
        if name not in files:
            raise RepairError(f"the kernel offers no RDMA device {name!r} to programs")
    for file in (files[name] for name in adapters if files[name].problem):
        target = node.readlink(file.path)
        if target is not None:
            # chmod would follow it, and open some other file to all users.
            raise RepairError(f"{file.path} is a link to {target}, not the device file that the kernel makes")
        if file.mode is not None:
            undo = ["chmod", f"{file.mode:04o}", file.path]
            writer.run(["chmod", DEVICE_MODE, file.path], f"open {file.path} to all users", undo=undo)
            continue
        directory = os.path.dirname(file.path)
        if not node.exists(directory):
            writer.run(["mkdir", "-m", "0755", directory], f"create {directory}", undo=[])
        mknod = ["mknod", "-m", DEVICE_MODE, file.path, "c", *file.number.split(":")]
        # Undo leaves it: by then it may be the kernel's own, from a later boot.
        writer.run(mknod, f"create {file.path}", undo=[])
