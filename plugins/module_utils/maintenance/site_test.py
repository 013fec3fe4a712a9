"""The site's own tests of a drained node: nodemend_site_command, and the expensive site checks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Callable

from ..areas.site import checks
from ..changes.error import RepairError
from ..finding import Status
from ..formats.text import redacted
from ..node import CannotLook, Node
from ..policy import Policy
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


def expensive_checks(node: Node, policy: Policy, marker: Marker, occupants: Callable[[], list[str]]) -> Iterator[str]:
    """Run each once, and yield a note on how it went. One whose severity is `fault` must pass."""
    for name, entry in policy.site_checks.items():
        if not entry.expensive or name in policy.nodemend_ignore or policy.for_next_boot:
            continue
        # In the marker, it also holds up a later run that does not define it.
        marker.ids = sorted({*marker.ids, name})
        marker.save(node)
        in_use = occupants()
        if in_use:
            raise RepairError(f"{name} needs an empty node: {'; '.join(in_use)}")
        finding = checks.judge(entry, node, policy)
        verdict = redacted(f"{name} on the drained node: {finding.summary}")
        yield "\n".join([verdict, *finding.evidence]) if finding.status > Status.OK else verdict
        if finding.status > Status.OK and entry.severity == "fault":
            raise RepairError(f"{name}: {finding.summary}")


def require_none_owed(marker: Marker) -> None:
    """Fail if an earlier run's test has not passed. The command may hold a secret, so it is not stored for a retry."""
    if marker.site_test_owed:
        raise RepairError(
            "nodemend_site_command failed in an earlier run, and this run has none; set it again, or resume the node"
        )
