"""Fabric Manager and IMEX are released with each driver, and work with no other."""

from __future__ import annotations

from typing import Callable

from ...finding import Check, Finding
from ...node import CannotLook, Node
from ...system import nvidia


def differs(node: Node, installed: str | None) -> bool:
    return installed not in (None, nvidia.driver_version(node))


def is_known_to_differ(node: Node, read_version: Callable[[Node], str | None]) -> bool:
    """A version that cannot be read must not hide that the daemon is down."""
    try:
        return differs(node, read_version(node))
    except CannotLook:
        return False


def without_mismatch(node: Node, check: Check, name: str, program: str, installed: str | None) -> Finding:
    """The finding for a version that does not differ from the driver's, which may be because there is none."""
    if installed:
        return check.ok(f"{name} and the driver are both {installed}")
    if node.which(program):
        return check.unknown(f"`{program} --version` gives no version")
    return check.skipped(f"{program} is not installed")
