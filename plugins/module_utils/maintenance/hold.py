"""Our hold on a node in Slurm, from the drain to the resume, and the marker that records it."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..changes.error import RepairError
from ..finding import Disruption
from ..formats.slurm_node import SlurmNode
from ..formats.text import redacted
from ..node import CannotLook, Node
from ..system import host, power, scheduler, slurmd_log
from . import drain, gate
from . import marker as marker_file
from .budget import Budget
from .lease import Run
from .marker import Marker
from .plan import Plan


class Hold:
    def __init__(self, node: Node, run: Run) -> None:
        self.node, self.run = node, run

    @property
    def marker(self) -> Marker | None:
        return marker_file.read(self.node)

    def states(self) -> list[SlurmNode]:
        """The current Slurm state of the NodeNames in the marker, or without any, of this host's NodeNames.

        A drain counts as ours only if its reason has our tag and the marker exists.
        """
        marker = self.marker
        states = drain.slurm_states(self.node, self.run.policy, marker.slurm if marker else ())
        if marker:
            return [state._replace(disowned=marker.disowned) for state in states]
        return [state._replace(disowned=state.reason) if state.ours else state for state in states]

    def mark(self, plan: Plan, states: Sequence[SlurmNode] = (), kubernetes: str | None = None) -> Marker:
        """Record in the marker that this run has the node out of service, and keep what earlier runs recorded."""
        marker = self.marker
        if marker is None:
            marker = Marker("", host.boot_id(self.node), plan.task, [], plan.baseline)
            marker.disruption, marker.disrupted = "none", False
            marker.disowned = next((state.reason for state in states if state.drained_by(state.tag)), None)
        if marker.run != self.run.id:
            marker.run, marker.since = self.run.id, time.time()
        # Keep the highest disruption of any run, because the budget counts the node by it.
        marker.task, marker.disruption = plan.task, str(max(plan.level, Disruption.named(marker.disruption)))
        restarted = plan.registration["started"] if plan.registration else ()
        marker.ids = sorted({*marker.ids, *(item.id for item in plan.permitted if item.role)})
        marker.slurm = marker.slurm or [state.name for state in states] or list(restarted)
        marker.kubernetes = kubernetes or marker.kubernetes
        marker.kubelets = sorted({*marker.kubelets, *scheduler.running_kubelets(self.node)})
        if marker != self.marker:
            marker.save(self.node)
        return marker

    def mark_disrupted(self, plan: Plan, **facts: Any) -> None:
        """Record that the node was disrupted. It then returns to service only if it is no worse than its baseline."""
        if plan.registration:
            facts["registration"] = plan.registration
        replace(self.mark(plan), disrupted=True, baseline=plan.baseline, **facts).save(self.node)

    def clear_stale_marker(self) -> None:
        """Remove the marker if the node is back in service. Clear its failure if the node was never disrupted."""
        marker = self.marker
        if marker is None:
            return
        with contextlib.suppress(CannotLook):
            states = self.states()
            if states and not any(state.held for state in states) and not marker.kubernetes:
                marker_file.clear(self.node)
                return
        if marker.failure and not marker.disrupted:
            replace(marker, failure=None).save(self.node)

    def cordoned_as(self) -> str | None:
        """The name for the controller to uncordon. None if the policy excludes Kubernetes, whatever the marker says."""
        marker = self.marker
        may_ask_kubernetes = self.run.policy.nodemend_scheduler in ("auto", scheduler.KUBERNETES)
        return marker.kubernetes if marker and may_ask_kubernetes else None

    def left_out(self, states: Sequence[SlurmNode] = ()) -> dict[str, str]:
        """This node as an entry of `Budget.known_out`, if a run has it out."""
        marker = self.marker
        if marker is None or (states and not any(state.held for state in states)):
            return {}
        return {marker.slurm[0] if marker.slurm else marker.kubernetes or self.run.host: marker.disruption}

    def others_out(self, budget: Budget) -> list[str]:
        states = self.states()
        return budget.others_out(scheduler.slurm_cluster(self.node) if states else [], states)

    def take(self, plan: Plan, why: str, budget: Budget, kubernetes: str | None, cordoned: bool) -> list[str]:
        """Drain the node unless it is out already. Raises `drain.Withheld` if it must stay in service."""
        states = self.states()
        if not states:
            is_out = cordoned if kubernetes else self.marker is not None
            self._require_room(budget.objection([] if is_out else budget.others_out([], [])))
            self.mark(plan, kubernetes=kubernetes)
            return []
        if not any(state.free for state in states):
            self.mark(plan, states, kubernetes)
            return []

        def objection(cluster: list[SlurmNode]) -> str | None:
            return budget.objection(budget.others_out(cluster, states))

        self._require_room(objection(scheduler.slurm_cluster(self.node)))
        hazard = power.drain_hazard(self.node, states)
        if hazard:
            raise drain.Withheld(hazard)
        marker = self.mark(plan, states, kubernetes)
        self._record_log_position(marker, states)
        # Reading the log takes time, in which Slurm or an admin may have drained the node.
        return drain.take_within_limit(self.node, self.states(), why, objection)

    @staticmethod
    def _require_room(objection: str | None) -> None:
        if objection:
            raise drain.OverBudget(objection)

    def _record_log_position(self, marker: Marker, states: Sequence[SlurmNode]) -> None:
        """Slurm does not record a failed prolog or epilog on a draining node, so we look in the log from here on."""
        if not any(state.ours for state in states):
            marker.logged_before, marker.condemned = slurmd_log.last_failure(self.node, marker.slurm), None
            marker.save(self.node)

    def record_script_failure(self) -> Marker | None:
        """Copy a prolog or epilog failure from slurmd's log to the marker: a reboot or logrotate may remove the log."""
        marker = self.marker
        if marker and marker.logged_before is not None and not marker.condemned:
            failure = slurmd_log.failure_since(self.node, marker.slurm, marker.logged_before)
            if failure:
                marker.condemned = redacted(failure)
                marker.save(self.node)
        return marker

    def objections(self, plan: Plan) -> list[gate.Objection]:
        """The schedulers' reasons to keep the node out. They are asked only if it has a marker or slurmd restarted."""
        marker = self.record_script_failure()
        if marker is None and plan.registration is None:
            return []
        if marker and marker.kubernetes and not self.cordoned_as():
            return [gate.Objection("it was cordoned in Kubernetes, which nodemend_scheduler now rules out")]
        try:
            states = self.states()
        except CannotLook as error:
            return [gate.Objection(str(error), transient=True)]
        return list(gate.schedulers_objections(self.node, plan, marker, states))

    def give_back(self, plan: Plan) -> list[str]:
        """Resume the node, after asking Slurm again: since `verify`, an epilog may have failed or slurmd died."""
        if self.marker is None:
            return []
        marker, states = self.record_script_failure(), self.states()
        refusals = [objection.text for objection in gate.schedulers_objections(self.node, plan, marker, states)]
        if refusals:
            raise RepairError("; ".join(refusals))
        done = drain.give_back(self.node, states)
        marker_file.clear(self.node)
        return done

    def keep(self, failure: str) -> tuple[list[str], list[str]]:
        """Leave the node out after a failure. Returns what was changed, and what the user should know."""
        # Whatever else is broken, the run must still unlock the node and report.
        with contextlib.suppress(CannotLook, RepairError, OSError):
            self.record_script_failure()
        marker = self.marker
        if marker is None:
            return [], []
        with contextlib.suppress(OSError):
            marker.failure = redacted(failure)
            marker.save(self.node)
        with contextlib.suppress(CannotLook, RepairError, OSError):
            states = self.states()
            if marker.condemned and any(state.ours for state in states):
                return drain.hand_over_to_admin(self.node, states, marker.condemned), []
            # Sites match on the cause, so it stands alone unless they have asked for a reason.
            why = self.run.signed(failure, drain.REASON_LENGTH) if self.run.policy.nodemend_reason else failure
            return [], drain.keep(self.node, self._to_keep(marker, states), why)
        return [], []

    def _to_keep(self, marker: Marker, states: list[SlurmNode]) -> list[SlurmNode]:
        """A node that is back in service is drained again only if our work may have broken it."""
        if any(state.free for state in states) and marker.disrupted and not power.drain_hazard(self.node, states):
            self._record_log_position(marker, states)
            return states
        return [state for state in states if state.ours]
