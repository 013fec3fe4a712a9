"""Keep jobs off an idle node during the test, with the lease, the marker and the budget of a repair."""

from __future__ import annotations

from collections.abc import Sequence

from ..changes.error import RepairError
from ..finding import Disruption
from ..maintenance import drain, lease, marker
from ..maintenance.budget import Budget
from ..maintenance.hold import Hold
from ..maintenance.plan import Item, Plan
from ..node import CannotLook, Node

TASK = "fabric"


def _plan() -> Plan:
    return Plan(
        TASK, [Item(TASK, "test the fabric", str(Disruption.DRAIN), [])], baseline={"statuses": {}, "facts": {}}
    )


def is_held(node: Node) -> bool:
    """Whether a fabric test, this one or one that died, has the node out. A repair's marker is not ours to touch."""
    saved = marker.read(node)
    return saved is not None and saved.task == TASK and not saved.disrupted


def take(node: Node, run: lease.Run, budget: Budget, dead: Sequence[str]) -> list[str]:
    """Returns what was done. Raises `drain.Withheld` if the node stays in service."""
    hold = Hold(node, run)
    if hold.marker and not is_held(node):
        return []
    states = hold.states()
    if not any(state.free for state in states):
        return []
    lease.acquire(node, run, dead)
    try:
        with lease.held(node, run):
            why = run.signed(f"fabric test (run {run.id})", drain.REASON_LENGTH)
            return hold.take(_plan(), why, budget, None, False)
    except drain.Withheld:
        give_back(node, run)
        raise
    finally:
        # The end of the test unlocks only a node that it gives back.
        if not is_held(node):
            lease.release(node, run)


def give_back(node: Node, run: lease.Run, dead: Sequence[str] = ()) -> list[str]:
    if not is_held(node):
        return []
    hold = Hold(node, run)
    lease.acquire(node, run, dead)
    try:
        with lease.held(node, run):
            return hold.give_back(_plan()) if is_held(node) else []
    except (RepairError, CannotLook) as error:
        hold.keep(str(error))
        raise RepairError(f"it was drained for the test, and stays so: {error}") from None
    finally:
        lease.release(node, run)
