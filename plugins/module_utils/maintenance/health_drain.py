"""The health check's drain: for which faults, how many nodes at once, and when it is lifted."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Sequence

from .. import catalogue
from ..changes import atomic, store
from ..finding import Finding, Status
from ..formats.slurm_node import HEALTH_TAG, SlurmNode
from ..formats.text import count, redacted
from ..node import Node
from ..survey import Survey
from ..system import power, scheduler, slurmd_log
from . import drain
from .unfinished import UNFINISHED

#: What slurmd had logged when the node was drained.
PATH = f"{store.DIRECTORY}/health.json"
DEFAULT_LIMIT = "10%"
#: Slurm starts every node's check at the same moment, so they take turns: this many seconds each, within the span.
_TURN, _ALL_TURNS = 0.5, 5
_TRIES = 2


def _decisive(found: Survey) -> list[Finding]:
    listed = (each for each in found.findings if catalogue.breaks_most_jobs(each.id))
    return [finding for finding in listed if not finding.spares_most_jobs]


def fault(found: Survey) -> str | None:
    """The worst fault that the node should be drained for."""
    worst = max(_decisive(found), key=lambda finding: finding.status, default=None)
    return redacted(f"{worst.id}: {worst.summary}") if worst and worst.status.broken else None


def cause(state: SlurmNode) -> str | None:
    """The id of the finding that the health check has drained the node for."""
    return state.reason[len(HEALTH_TAG) :].partition(":")[0] if state.drained_by(HEALTH_TAG) else None


def is_well(found: Survey) -> bool:
    """What is unknown is not well, and neither is a node that a repair has not finished with."""
    in_maintenance = any(finding.id == UNFINISHED.id for finding in found.findings)
    return not in_maintenance and all(finding.status <= Status.WARN for finding in _decisive(found))


def _groups(limit: int | str, cluster: Sequence[SlurmNode], own: SlurmNode) -> list[tuple[str, list[SlurmNode], int]]:
    """Each group of nodes that the limit holds for, and how many of it may be drained.

    A percentage holds for each of the node's partitions too, or a cluster's few GPU nodes could all go.
    """
    if isinstance(limit, int):
        return [("the cluster", list(cluster), limit)]
    up = [state for state in cluster if "POWERED_DOWN" not in state.flags]
    groups = {f"partition {name}": [each for each in up if name in each.partitions] for name in sorted(own.partitions)}
    return [
        (name, members, max(1, len({each.host for each in members}) * int(limit.rstrip("%")) // 100))
        for name, members in {"the cluster": up, **groups}.items()
    ]


def _over_limit(limit: int | str, cluster: Sequence[SlurmNode], own: SlurmNode, by_rank: bool = False) -> str | None:
    """Why this node may not be drained. `by_rank` counts only the nodes whose names come before its own."""
    for name, members, most in _groups(limit, cluster, own):
        drained = {each.host for each in members if each.held_by_health_check} - {own.host}
        if by_rank:
            drained = {host for host in drained if host < own.host}
        if len(drained) >= most:
            return f"{name} has {count(len(drained), 'node')} drained already (healthcheck_max_drained)"
    return None


def _wait_for_room(node: Node, states: Sequence[SlurmNode], limit: int | str) -> None:
    """Return at this node's turn. Raises `drain.Withheld` if it may not be drained."""
    cluster = scheduler.slurm_cluster(node)
    objection = _over_limit(limit, cluster, states[0]) or power.drain_hazard(node, states)
    ahead = sum(each.name < states[0].name for each in cluster)
    if not objection and ahead:
        time.sleep(ahead * min(_TURN, _ALL_TURNS / len(cluster)))
        objection = _over_limit(limit, scheduler.slurm_cluster(node), states[0])
    if objection:
        raise drain.Withheld(objection)


def require_place_under_nhc(node: Node, states: Sequence[SlurmNode], limit: int | str) -> None:
    """NHC drains after we have ended, so nodes that went over the limit together step back at their next check."""
    if any(state.free for state in states):
        _wait_for_room(node, states, limit)
    elif any(state.held_by_health_check for state in states):
        objection = _over_limit(limit, scheduler.slurm_cluster(node), states[0], by_rank=True)
        if objection:
            raise drain.Withheld(objection)


def _states(node: Node, names: Sequence[str]) -> list[SlurmNode]:
    return [state._replace(tag=HEALTH_TAG) for state in scheduler.slurm_nodes_named(node, names)]


def take(node: Node, states: Sequence[SlurmNode], why: str, limit: int | str) -> list[str]:
    if not any(state.free for state in states):
        return []
    names = [state.name for state in states]
    for _ in range(_TRIES):
        _wait_for_room(node, states, limit)
        # A full disk is no reason to leave a broken node in service.
        with contextlib.suppress(OSError):
            store.save(node, PATH, {"logged_before": slurmd_log.last_failure(node, names)})
        # Two nodes that drained together have both stepped back, and their turns now set them apart.
        with contextlib.suppress(drain.OverBudget):
            return drain.take_unless(node, _states(node, names), why, lambda now: _over_limit(limit, now, states[0]))
    raise drain.Withheld("other nodes took the places at the same time (healthcheck_max_drained)")


def give_back(node: Node, states: Sequence[SlurmNode]) -> list[str]:
    """Lift the health check's drain, unless it has hidden a failed prolog or epilog from Slurm."""
    ours = [state._replace(tag=HEALTH_TAG) for state in states if state.drained_by(HEALTH_TAG)]
    if not ours or any(state.rejected or state.rebooting for state in ours):
        return []
    record = store.load(node, PATH, logged_before=str)
    condemned = record and slurmd_log.failure_since(node, [state.name for state in ours], record["logged_before"])
    done = drain.hand_over(node, ours, redacted(condemned)) if condemned else drain.give_back(node, ours)
    atomic.remove(node.locate(PATH))
    return done
