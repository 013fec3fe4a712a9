"""What Fabric Manager needs on a B200 or B300, whose NVSwitches it reaches as an InfiniBand subnet."""

from __future__ import annotations

import contextlib

from ...node import Node, NotRecorded
from ...system import host, kmod, packages, rdma, systemd
from . import board
from .read import UNIT

UMAD = "ib_umad"
#: The bridge's driver, and the interface for management datagrams.
MODULES = ("mlx5_ib", UMAD)
TOPIC = "fabric-manager"
BOOT_FILE = kmod.boot_file(TOPIC)
#: Its start script refuses to go on without these programs, which are here by package.
_PROGRAMS = {"nvlsm": ("/opt/nvidia/nvlsm/sbin/nvlsm", "nvlsm"), "infiniband-diags": ("ibstat",)}
_LOG_LINES = 200


def missing_modules(node: Node) -> list[str]:
    return [name for name in MODULES if board.is_bridged(node) and name not in host.loaded_modules(node)]


def missing_packages(node: Node) -> list[str]:
    if not board.is_bridged(node):
        return []
    unseen = [package for package, programs in _PROGRAMS.items() if not any(map(node.which, programs))]
    return [package for package in unseen if not packages.installed(node, package)]


def why_not_ours_to_load(node: Node, names: list[str]) -> str | None:
    """What a person must do first, or None if modprobe is all that it takes."""
    listed = " and ".join(names)
    if rdma.vendor_stack(node) == rdma.OPERATOR:
        return f"Read the log of the Network Operator's driver pod on this node, which must load {listed}"
    for name in names:
        ban = kmod.ban(node, name)
        if ban:
            return f"Find out why {name} is switched off by {ban}. Then remove that, and load {listed}"
        # The finding stands, even if a capture cannot say whether the module is on disk.
        with contextlib.suppress(NotRecorded):
            obstacle = kmod.loading(node, name).obstacle
            if obstacle:
                return f"Install {_module_package(node)}, because {obstacle}. Then load {listed}, now and at boot"
    return None


def _module_package(node: Node) -> str:
    if not node.which("modprobe"):
        return "kmod"
    if host.os_release(node).get("ID") == "ubuntu":
        return f"linux-modules-extra-{node.kernel}, or DOCA-OFED's modules for that kernel"
    return f"the InfiniBand modules for Linux {node.kernel}"


def loaded_too_late(node: Node) -> list[str]:
    """The unit's complaints since boot about a module that someone has then loaded by hand.

    That no file lists it proves nothing: rdma-core and DOCA-OFED each load it in a way of their own.
    """
    if kmod.at_boot(node, UMAD):
        return []
    return [line for line in systemd.last_words(node, UNIT, _LOG_LINES) if UMAD in line and " not " in line][:1]
