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
from . import drain, gate, marker
from .budget import Budget
from .lease import Run
from .marker import Marker
from .plan import Plan


class Hold:
    def __init__(self, node: Node, run: Run) -> None:
        self.node, self.run = node, run

    @property
    def marker(self) -> Marker | None:
        return marker.read(self.node)

    def states(self) -> list[SlurmNode]:
        """Slurm's state now of the names that were drained, or else of those that the host has.

        A drain is ours only by the marker and the reason together.
        """
        note = self.marker
        states = drain.slurm_states(self.node, self.run.policy, note.slurm if note else ())
        if note:
            return [state._replace(disowned=note.disowned) for state in states]
        return [state._replace(disowned=state.reason) if state.ours else state for state in states]

    def mark(self, plan: Plan, states: Sequence[SlurmNode] = (), kubernetes: str | None = None) -> Marker:
        """Record that this run has the node out for `plan`. What an earlier run has recorded stays."""
        note = self.marker
        if note is None:
            note = Marker("", host.boot_id(self.node), plan.task, [], plan.baseline)
            note.disruption, note.disrupted = "none", False
            note.disowned = next((state.reason for state in states if state.drained_by(state.tag)), None)
        if note.run != self.run.id:
            note.run, note.since = self.run.id, time.time()
        # A later run with less to do does not make the node's absence any cheaper.
        note.task, note.disruption = plan.task, str(max(plan.level, Disruption.named(note.disruption)))
        restarted = plan.registration["started"] if plan.registration else ()
        note.ids = sorted({*note.ids, *(item.id for item in plan.permitted if item.role)})
        note.slurm = note.slurm or [state.name for state in states] or list(restarted)
        note.kubernetes = kubernetes or note.kubernetes
        note.kubelets = sorted({*note.kubelets, *scheduler.running_kubelets(self.node)})
        if note != self.marker:
            note.save(self.node)
        return note

    def mark_disrupted(self, plan: Plan, **facts: Any) -> None:
        """From here on the node returns only if it checks out against the state before."""
        if plan.registration:
            facts["registration"] = plan.registration
        replace(self.mark(plan), disrupted=True, baseline=plan.baseline, **facts).save(self.node)

    def forget_what_is_settled(self) -> None:
        """An earlier run binds this one only if it disrupted the node, and no admin has resumed the node since."""
        note = self.marker
        if note is None:
            return
        with contextlib.suppress(CannotLook):
            states = self.states()
            if states and not any(state.held for state in states) and not note.kubernetes:
                marker.clear(self.node)
                return
        if note.failure and not note.disrupted:
            replace(note, failure=None).save(self.node)

    def cordoned_as(self) -> str | None:
        """The name for the controller to uncordon. The node alone cannot make it run kubectl against the policy."""
        note = self.marker
        may_ask_kubernetes = self.run.policy.nodemend_scheduler in ("auto", scheduler.KUBERNETES)
        return note.kubernetes if note and may_ask_kubernetes else None

    def left_out(self, states: Sequence[SlurmNode] = ()) -> dict[str, str]:
        """This node as an entry of `Budget.known_out`, if a run has it out."""
        note = self.marker
        if note is None or (states and not any(state.held for state in states)):
            return {}
        return {note.slurm[0] if note.slurm else note.kubernetes or self.run.host: note.disruption}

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
        note = self.mark(plan, states, kubernetes)
        self._watch_log(note, states)
        # Reading the log takes time, in which Slurm or an admin may have drained the node.
        return drain.take_unless(self.node, self.states(), why, objection)

    @staticmethod
    def _require_room(objection: str | None) -> None:
        if objection:
            raise drain.OverBudget(objection)

    def _watch_log(self, note: Marker, states: Sequence[SlurmNode]) -> None:
        """From here on, our drain hides a failed prolog or epilog from Slurm."""
        if not any(state.ours for state in states):
            note.logged_before, note.condemned = slurmd_log.last_failure(self.node, note.slurm), None
            note.save(self.node)

    def note_failed_scripts(self) -> Marker | None:
        """Copy such a failure into the marker, since a reboot or logrotate may take the log away."""
        note = self.marker
        if note and note.logged_before is not None and not note.condemned:
            failure = slurmd_log.failure_since(self.node, note.slurm, note.logged_before)
            if failure:
                note.condemned = redacted(failure)
                note.save(self.node)
        return note

    def objections(self, plan: Plan) -> list[gate.Objection]:
        """What the schedulers have against the node. After a repair that touched none, they are not asked."""
        note = self.note_failed_scripts()
        if note is None and plan.registration is None:
            return []
        if note and note.kubernetes and not self.cordoned_as():
            return [gate.Objection("it was cordoned in Kubernetes, which nodemend_scheduler now rules out")]
        try:
            states = self.states()
        except CannotLook as error:
            return [gate.Objection(str(error), may_pass=True)]
        return list(gate.schedulers_objections(self.node, plan, note, states))

    def give_back(self, plan: Plan) -> list[str]:
        """Slurm is asked once more: since the verify step an epilog may have failed, or slurmd may have died."""
        if self.marker is None:
            return []
        note, states = self.note_failed_scripts(), self.states()
        refusals = [objection.text for objection in gate.schedulers_objections(self.node, plan, note, states)]
        if refusals:
            raise RepairError("; ".join(refusals))
        done = drain.give_back(self.node, states)
        marker.clear(self.node)
        return done

    def keep(self, failure: str) -> tuple[list[str], list[str]]:
        """Leave the node out after a failure. Returns what was changed, and what the user should know."""
        # Whatever else is broken, the run must still unlock the node and report.
        with contextlib.suppress(CannotLook, RepairError, OSError):
            self.note_failed_scripts()
        note = self.marker
        if note is None:
            return [], []
        with contextlib.suppress(OSError):
            note.failure = redacted(failure)
            note.save(self.node)
        with contextlib.suppress(CannotLook, RepairError, OSError):
            states = self.states()
            if note.condemned and any(state.ours for state in states):
                return drain.hand_over(self.node, states, note.condemned), []
            return [], drain.keep(self.node, self._to_keep(note, states), failure)
        return [], []

    def _to_keep(self, note: Marker, states: list[SlurmNode]) -> list[SlurmNode]:
        """A node that is back in service is drained again only if our work may have broken it."""
        if any(state.free for state in states) and note.disrupted and not power.drain_hazard(self.node, states):
            self._watch_log(note, states)
            return states
        return [state for state in states if state.ours]
