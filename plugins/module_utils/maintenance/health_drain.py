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

#: Holds the last prolog or epilog failure that slurmd had logged when the node was drained.
PATH = f"{store.DIRECTORY}/health.json"
DEFAULT_LIMIT = "10%"
#: Slurm starts every node's check at the same moment, so their drains are staggered: by at most this many seconds
#: from one node to the next, and over at most this many for the whole cluster.
_STAGGER, _STAGGER_SPAN = 0.5, 5
_TRIES = 2


def _job_breaking(found: Survey) -> list[Finding]:
    listed = (each for each in found.findings if catalogue.breaks_most_jobs(each.id))
    return [finding for finding in listed if not finding.spares_most_jobs]


def fault(found: Survey) -> str | None:
    """The worst fault that the node should be drained for."""
    worst = max(_job_breaking(found), key=lambda finding: finding.status, default=None)
    return redacted(f"{worst.id}: {worst.summary}") if worst and worst.status.broken else None


def cause(state: SlurmNode) -> str | None:
    """The id of the finding that the health check has drained the node for."""
    return state.reason[len(HEALTH_TAG) :].partition(":")[0] if state.drained_by(HEALTH_TAG) else None


def is_well(found: Survey) -> bool:
    """Whether the node may be resumed: no job-breaking check fails or is unknown, and no repair is unfinished."""
    in_maintenance = any(finding.id == UNFINISHED.id for finding in found.findings)
    return not in_maintenance and all(finding.status <= Status.WARN for finding in _job_breaking(found))


def _groups(limit: int | str, cluster: Sequence[SlurmNode], own: SlurmNode) -> list[tuple[str, list[SlurmNode], int]]:
    """Each group of nodes that the limit holds for, and how many of it may be drained.

    A percentage also applies to each of the node's partitions, or a large cluster's few GPU nodes could all be drained.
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
    """Wait for a time that depends on the node's rank by name. Raises `drain.Withheld` if it may not be drained."""
    cluster = scheduler.slurm_cluster(node)
    objection = _over_limit(limit, cluster, states[0]) or power.drain_hazard(node, states)
    ahead = sum(each.name < states[0].name for each in cluster)
    if not objection and ahead:
        time.sleep(ahead * min(_STAGGER, _STAGGER_SPAN / len(cluster)))
        objection = _over_limit(limit, scheduler.slurm_cluster(node), states[0])
    if objection:
        raise drain.Withheld(objection)


def require_place_under_nhc(node: Node, states: Sequence[SlurmNode], limit: int | str) -> None:
    """Raise `drain.Withheld` if NHC must not drain this node, or keep it drained.

    NHC drains only after our check has exited, so we cannot recount. If several nodes exceed the limit together, those
    whose names sort last return to service at their next check.
    """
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
        # Two nodes that drain at the same moment may both resume. The stagger separates them on the next try.
        with contextlib.suppress(drain.OverBudget):
            return drain.take_within_limit(
                node, _states(node, names), why, lambda now: _over_limit(limit, now, states[0])
            )
    raise drain.Withheld("other nodes took the places at the same time (healthcheck_max_drained)")


def give_back(node: Node, states: Sequence[SlurmNode]) -> list[str]:
    """Lift the health check's drain, unless it has hidden a failed prolog or epilog from Slurm."""
    ours = [state._replace(tag=HEALTH_TAG) for state in states if state.drained_by(HEALTH_TAG)]
    if not ours or any(state.rejected or state.rebooting for state in ours):
        return []
    record = store.load(node, PATH, logged_before=str)
    script_failure = record and slurmd_log.failure_since(node, [state.name for state in ours], record["logged_before"])
    done = (
        drain.hand_over_to_admin(node, ours, redacted(script_failure))
        if script_failure
        else drain.give_back(node, ours)
    )
    atomic.remove(node.locate(PATH))
    return done
