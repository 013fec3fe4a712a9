"""The node that a policy means: the running machine, its next boot, or an image on it."""

from __future__ import annotations

import base64
import json
import os
import re
import zlib
from collections.abc import Mapping
from typing import Any

from ..formats.boot_entry import version_key
from ..node import CannotLook, Node
from ..node.captured import CapturedNode
from ..node.image import ImageNode
from ..node.next_boot import HARDWARE, HARDWARE_TOPICS, NextBootNode, blank, is_within
from ..policy import Policy
from . import boot, driver_files, hardware, host, loader

#: `nodemend_like` names a file on the controller. On its way to a host it holds this mark and the file's hardware.
PACKED = "hardware:"
_BY_PATH = ("files", "binary", "links", "modes", "directories", "unread")
#: Where Warewulf and xCAT keep the tree, below the image's own directory.
_TREES_BELOW = ("rootfs", "rootimg")


class NotAnImage(CannotLook):
    """`nodemend_root` is not the root of a system."""


def packed(capture: Mapping[str, Any]) -> str:
    """What a capture says of the hardware, as one short word that no template will touch."""

    def wanted(path: str) -> bool:
        return is_within(path, (*HARDWARE, "/proc/cmdline"))

    document = {key: capture[key] for key in ("name", "arch", "kernel", "interfaces") if key in capture}
    for key in _BY_PATH:
        part = capture.get(key, {})
        paths = sorted(filter(wanted, part))
        document[key] = {path: part[path] for path in paths} if isinstance(part, dict) else paths
    document["answers"] = {topic: it for topic, it in capture.get("answers", {}).items() if topic in HARDWARE_TOPICS}
    return PACKED + base64.b64encode(zlib.compress(json.dumps({**document, "complete": True}).encode(), 9)).decode()


def _like(policy: Policy) -> CapturedNode | None:
    if policy.nodemend_like is None:
        return None
    if not policy.nodemend_like.startswith(PACKED):
        raise CannotLook("nodemend_like is read on the controller: use the nodemend command, a playbook or a role")
    return CapturedNode(json.loads(zlib.decompress(base64.b64decode(policy.nodemend_like[len(PACKED) :]))))


def _is_system(machine: Node, directory: str) -> bool:
    tree = Node(machine.locate(directory), machine.timeout)
    return bool(tree.listdir("/etc")) and any(map(tree.exists, ("/etc/os-release", "/usr/lib/os-release")))


def require_image(machine: Node, directory: str) -> str:
    """The real path of a system's tree."""
    real, found, own = machine.realpath(directory), machine.stat(directory), machine.stat("/")
    where = f"--root (nodemend_root): {directory}"
    if found is None:
        raise NotAnImage(f"{where} does not exist")
    if own and os.path.samestat(found, own):
        raise NotAnImage(f"{where} is the running system; for its next boot, set nodemend_provisioning")
    # A container's /proc/PID/root opens its tree, but reads as a link to `/`.
    by_real_path = machine.stat(real)
    if not (by_real_path and os.path.samestat(found, by_real_path)):
        raise NotAnImage(f"{where} is in another mount namespace; give the tree's own path on this host")
    if not _is_system(machine, real):
        below = [path for path in (os.path.join(real, name) for name in _TREES_BELOW) if _is_system(machine, path)]
        hint = f"; did you mean {below[0]}?" if below else ""
        raise NotAnImage(f"{where} is not the root of a system: it has no etc/os-release of its own{hint}")
    return real


def _mounts_within(machine: Node, image: str) -> str:
    """The image's own file system may be shared, since that is how its nodes get it. One mounted below it may not."""
    holder = host.mount_of(machine, image)
    lines = [f"image / image {'ro' if holder and 'ro' in holder.options else 'rw'}"]
    for mount in host.mounts(machine):
        if mount.point.startswith(f"{image}/"):
            point = re.sub(r"[\s\\]", lambda space: f"\\{ord(space[0]):03o}", mount.point[len(image) :])
            lines.append(f"mount {point} {mount.type} {','.join(mount.options)}")
    return "\n".join(lines)


def _architecture(node: Node) -> str | None:
    """That of the image's shell. The build host may be another kind of machine."""
    header = node.read_at("/bin/sh", 0, 20) or b""
    number = int.from_bytes(header[18:], "little") if header.startswith(b"\x7fELF") else None
    return next((arch for arch, (_, machine) in loader.ABIS.items() if machine == number), None)


def _next_kernel(node: Node) -> str:
    """The one that the boot loader starts, or else the newest. Empty where the provisioner brings its own."""
    installed = [each for each in node.listdir("/lib/modules") if driver_files.has_modules(node, each)]
    try:
        found = boot.loader(node)
        chosen = boot.release_of(node, found.default) if found and found.default and found.default.image else None
    except CannotLook:
        chosen = None
    return chosen if chosen and chosen in installed else max(installed, key=version_key, default="")


def _promised_gpus(node: Node, policy: Policy) -> int:
    """Provisioning is for GPU nodes unless something says otherwise. An image must show it, by having the driver."""
    if "gpus" in policy.hardware_expected:
        return int(policy.hardware_expected["gpus"])
    if policy.nodemend_like:
        return 0
    is_stated = any(key in policy.hardware_expected for key in ("gpu_model", "nvlinks", "vbios", "driver"))
    return int(is_stated or node.image is None or bool(driver_files.kernels_with_module(node)))


def node_for(machine: Node, policy: Policy, writable: bool = False) -> Node:
    """`machine` itself, unless the policy is for a next boot. Only in a `writable` image may a program leave files."""
    if not (policy.for_next_boot and machine.has_booted):
        return machine
    policy.configure(machine)
    like = _like(policy)
    node: NextBootNode
    if policy.nodemend_root is None:
        node = NextBootNode(machine, like or machine)
    else:
        image = require_image(machine, policy.nodemend_root)
        node = ImageNode(machine, like or blank(), image, _mounts_within(machine, image), writable)
        node.arch = _architecture(node) or (like.arch if like else machine.arch)
    if like and like.arch != node.arch:
        raise CannotLook(f"--like (nodemend_like) is a capture of an {like.arch} node, but this system is {node.arch}")
    policy.configure(node)
    node.kernel = _next_kernel(node)
    node.promised_gpus = _promised_gpus(node, policy)
    return node


def is_hardware_unstated(node: Node, policy: Policy) -> bool:
    is_stated = policy.nodemend_like or policy.hardware_expected or policy.rdma_required != "auto"
    return not (is_stated or hardware.gpus(node))
