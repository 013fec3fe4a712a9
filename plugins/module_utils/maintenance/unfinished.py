"""A node that nodemend took out of service stays `pending` until nodemend has given it back."""

from __future__ import annotations

from ..changes.error import RepairError
from ..finding import Check, Disruption, Finding, Remedy
from ..node import Node
from ..policy import Policy
from . import marker

UNFINISHED = Check(
    "maintenance.unfinished",
    "No run has left the node out of service",
    f"Before nodemend drains a node it writes {marker.PATH}, and it removes the file when the node is back in "
    "service. While the file exists, a run is at work, was interrupted, or failed and left the node drained. The next "
    "run finishes the work and releases the drain, whatever --only says.",
)


def unfinished(node: Node, policy: Policy) -> Finding:
    try:
        saved_marker = marker.load(node)
    except RepairError as error:
        return UNFINISHED.unknown(str(error))
    if saved_marker is None:
        return UNFINISHED.ok("not in maintenance")
    task, failure = saved_marker["task"], saved_marker.get("failure")
    return UNFINISHED.pending(
        f"a nodemend {task} {'failed' if failure else 'has not finished'}, so the node may still be drained",
        [f"{marker.PATH}: run {saved_marker['run']}", *([failure] if failure else [])],
        Remedy(
            f"Run `nodemend {task}` again to finish the work and give the node back",
            role="maintenance",
            disruption=Disruption.named(saved_marker.get("disruption", "drain")),
        ),
    )
