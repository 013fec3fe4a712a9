"""Fabric Manager and IMEX are released with each driver, and work with no other."""

from __future__ import annotations

from ...finding import Check, Finding
from ...node import Node
from ...system import nvidia


def differs(node: Node, installed: str | None) -> bool:
    return installed not in (None, nvidia.driver_version(node))


def without_mismatch(node: Node, check: Check, name: str, program: str, installed: str | None) -> Finding:
    """The finding for a version that does not differ from the driver's, which may be because there is none."""
    if installed:
        return check.ok(f"{name} and the driver are both {installed}")
    if node.which(program):
        return check.unknown(f"`{program} --version` gives no version")
    return check.skipped(f"{program} is not installed")
