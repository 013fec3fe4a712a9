"""The site's own test of a drained node, nodemend_site_command."""

from __future__ import annotations

from collections.abc import Sequence

from ..changes.error import RepairError
from ..node import CannotLook, Node
from .marker import Marker

TIMEOUT = 1800


def run(node: Node, marker: Marker, command: str, occupants: Sequence[str]) -> None:
    """The marker records the test as owed before it starts, so an interrupted test does not count as passed."""
    if occupants:
        raise RepairError(f"nodemend_site_command needs an empty node: {'; '.join(occupants)}")
    marker.site_test_owed = True
    marker.save(node)
    try:
        result = node.execute(["sh", "-c", command], TIMEOUT)
    except CannotLook as error:
        raise RepairError(f"nodemend_site_command failed: {error}") from None
    if not result.ok:
        raise RepairError(f"nodemend_site_command failed: {result.complaint}")
    marker.site_test_owed = False
    marker.save(node)


def require_none_owed(marker: Marker) -> None:
    """Fail if an earlier run's test has not passed. The command may hold a secret, so it is not stored for a retry."""
    if marker.site_test_owed:
        raise RepairError(
            "nodemend_site_command failed in an earlier run, and this run has none; set it again, or resume the node"
        )
