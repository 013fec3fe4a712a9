"""The steps of the maintenance role. Each starts from the node's live state, so any may be the last of a run."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from .. import catalogue, disruption
from ..finding import Disruption, Status
from ..formats.text import shown
from ..node import CannotLook, Node
from ..survey import Survey, survey
from ..system import host, scheduler
from . import activation, drain, gate, journal, lease, marker, planning, undo
from .error import RepairError
from .plan import REPAIR, UNDO, Plan, repairs

#: Seconds. One call waits this long for jobs and then reports; the role calls again.
DRAIN_SLICE = 20
POLL = 2
#: How long a service that was just restarted may take to look right. After a reboot the policy decides.
SETTLE = 4
SITE_COMMAND_TIMEOUT = 1800


class Maintenance:
    def __init__(self, node: Node, run: lease.Run, plan: Plan, controller_boot: str, check_mode: bool = False) -> None:
        self.node, self.run, self.plan, self.policy = node, run, plan, run.policy
        self.controller_boot, self.check_mode = controller_boot, check_mode
        self.changes: list[dict[str, str]] = []
        self.policy.configure(node)

    def _did(self, *summaries: str) -> None:
        self.changes += [{"summary": shown(summary)} for summary in summaries]

    def _survey(self, everything: bool = False, prove: bool = True) -> Survey:
        self.node.forget()
        return survey(self.node, self.policy, everything, prove)

    def begin(self, approved: Mapping[str, Any] | None, dead: list[str]) -> dict[str, Any]:
        """Check and plan. Only a node with work is locked, so a healthy one is not written to at all."""
        found = self._survey()
        self.plan = planning.make(self.node, self.policy, self.plan.task, found, self.controller_boot, approved)
        if self.plan.work and not self.check_mode:
            if not self.node.is_root:
                raise RepairError(f"a {self.plan.task} needs root; set `become: true`")
            try:
                lease.acquire(self.node, self.run, dead)
            except lease.Locked as locked:
                return {"node": found.to_json(), "error": shown(str(locked)), "holder": locked.holder}
            # Another run may have ended in between, and the way back into service depends on every area.
            whole = self._survey(everything=True)
            self.plan = planning.make(self.node, self.policy, self.plan.task, whole, self.controller_boot, approved)
            self.plan.baseline = self._earlier_baseline() or planning.baseline(whole)
            if not self.plan.work:
                lease.release(self.node, self.run)
                found = self._survey()
        return {"node": found.to_json(), **(self._in_kubernetes() if self.plan.level >= Disruption.DRAIN else {})}

    def _in_kubernetes(self) -> dict[str, str]:
        if scheduler.KUBERNETES not in scheduler.schedulers(self.node, self.policy):
            return {}
        return {"kubernetes": self.policy.nodemend_node_name or self.node.hostname.lower()}

    def _earlier_baseline(self) -> dict[str, Any] | None:
        """The state before an unfinished run, unless an admin has since put the node back into service."""
        note = marker.load(self.node)
        if note is None:
            return None
        with contextlib.suppress(CannotLook):
            states = drain.slurm_states(self.node, self.policy)
            if states and not any(state.held for state in states) and "kubernetes" not in note:
                marker.clear(self.node)
                return None
        return dict(note["baseline"])

    def _mark(self, **more: Any) -> dict[str, Any]:
        note = marker.load(self.node) or {"boot_id": host.boot_id(self.node), "ids": [], "baseline": self.plan.baseline}
        if note.get("run") != self.run.id:
            note.update(run=self.run.id, since=time.time())
        ids = [item.id for item in self.plan.permitted if item.role]
        note.update(more, task=self.plan.task, disruption=str(self.plan.level), ids=sorted({*note["ids"], *ids}))
        marker.save(self.node, note)
        return note

    def _occupants(self) -> list[str]:
        self.node.forget()
        try:
            return drain.occupants(self.node, self.policy, drain.slurm_states(self.node, self.policy), self.plan.steps)
        except CannotLook as error:
            return [str(error)]

    def drain(self) -> dict[str, Any]:
        """Stop new jobs, and wait a while for the running ones. `remaining` is the time that is left to wait."""
        if self.check_mode:
            self._did("drain the node and wait until it is empty")
            return {"occupants": [], "remaining": 0}
        in_kubernetes = self._in_kubernetes()
        try:
            states = drain.slurm_states(self.node, self.policy)
        except CannotLook as error:
            if marker.load(self.node) is None:
                return {"occupants": [shown(str(error))], "remaining": 0}
            states = []
        deadline = self._mark(**in_kubernetes)["since"] + self.policy.nodemend_drain_timeout
        why = f"{self.plan.task} {', '.join(item.id for item in self.plan.permitted)} (run {self.run.id})"
        self._did(*drain.take(self.node, states, why))
        # The controller cordons, and tells the user of a new drain, only after this call.
        until = min(deadline, time.time() + (0 if in_kubernetes or self.changes else DRAIN_SLICE))
        occupants = self._occupants()
        while occupants and time.time() < until:
            time.sleep(POLL)
            occupants = self._occupants()
        return {
            "occupants": list(map(shown, occupants)),
            "remaining": max(0, deadline - time.time()),
            "why": why,
        }

    def restore(self) -> dict[str, Any]:
        for item in self.plan.items:
            if item.writes:
                restorer = undo.Restorer(self.node, self.policy, item.id, self.check_mode)
                restorer.restore()
                self.changes += restorer.changes
                self.plan.notes += restorer.notes + (restorer.problems if self.check_mode else [])
        return {}

    def _steps_now(self) -> list[str]:
        """The steps that are owed and permitted, going by the node as it is now and not as it was planned."""
        granted = max(self.plan.level if self.plan.empty else Disruption.NONE, Disruption.RESTART)
        now = self.plan.permitted
        if self.plan.task == REPAIR:
            known = {item.id: item for item in self.plan.items}
            now = []
            for item in repairs(self._survey(everything=True, prove=False).findings, self.policy, known):
                if item.id not in known and item.applied and self.plan.baseline["statuses"].get(item.id) != "pending":
                    self.plan.items.append(item)  # Our own writing has made it pending.
                    now.append(item)
                elif item.id in known and known[item.id].writes:
                    planned = known[item.id]
                    planned.steps, planned.disruption = item.steps, item.disruption
                    # If the write was lost, as with the connection, a reboot now would only be followed by another.
                    now += [planned] if item.applied or disruption.REBOOT not in item.steps else []
        for item in now:
            if self.plan.task == UNDO:
                item.disruption = str(disruption.cost(self.node, set(item.steps) - {disruption.INSTALL}).level)
            item.withhold(self.policy.allowed, f"it needs --allow {item.disruption} (nodemend_allow)")
            item.withhold(granted, "it has become more disruptive than planned; run again")
        return [step for item in now if not item.held for step in item.steps]

    def activate(self) -> dict[str, Any]:
        """Run each owed step once, and say whether the node is now to be rebooted."""
        steps = self.plan.steps if self.check_mode else self._steps_now()
        if self.plan.empty and steps and not self.check_mode:
            self._require_empty()
        for step in activation.ordered(steps):
            if not self.check_mode:
                activation.perform(self.node, self.run.id, step)
            self._did(activation.describe(step))
        reboot = disruption.REBOOT in steps and (self.check_mode or self._may_reboot())
        if reboot:
            self._did("reboot")
        return {"reboot": reboot and not self.check_mode}

    def _require_empty(self) -> None:
        occupants = self._occupants()
        if occupants:
            raise RepairError(f"the node was empty, but is in use again: {'; '.join(occupants)}")

    def _may_reboot(self) -> bool:
        """Not twice for one change, and not if the node would come back the worse for it."""
        note, boot = marker.load(self.node) or {}, host.boot_id(self.node)
        records = journal.readable(self.node)
        changed_since = any(
            disruption.REBOOT in entry["activation"]
            and boot in (entry["boot_id"], record.document.get("undoing", {}).get("boot_id"))
            for record in records
            for entry in record.entries
        )
        if note.get("rebooted_from", boot) != boot and not changed_since:
            return False
        obstacles = planning.reboot_obstacles(self.node, self.controller_boot)
        if obstacles:
            self.plan.withhold(Disruption.DRAIN, f"the node is not rebooted: {'; '.join(obstacles)}")
            return False
        self._require_empty()
        self._mark(rebooted_from=boot)
        return True

    def _promised(self, note: Mapping[str, Any]) -> set[str]:
        """What must be mended by now. After a failure, withholding the remedy does not excuse the fault."""
        held = {item.id for item in self.plan.held}
        earlier = set(note.get("ids", ()))
        return {item.id for item in self.plan.permitted} | (earlier if note.get("failure") else earlier - held)

    def verify(self) -> dict[str, Any]:
        """Fail unless the work took, nothing is worse than before, and the site's command passes."""
        if self.check_mode:
            return {}
        note = marker.load(self.node) or {}
        rebooted = bool(note) and note["boot_id"] != host.boot_id(self.node)
        deadline = time.monotonic() + (self.policy.nodemend_settle_timeout if rebooted else SETTLE)
        while True:
            problems = gate.problems(self.plan, self._survey(everything=True), self._promised(note), bool(note))
            if not problems or time.monotonic() >= deadline:
                break
            time.sleep(POLL)
        if problems and rebooted:
            problems.append("it was rebooted for this, and is not rebooted again")
        if problems:
            raise RepairError("; ".join(problems))
        if note and self.policy.nodemend_site_command:
            self._run_site_command(self.policy.nodemend_site_command, note)
        return {"kubernetes": self._cordoned(note)}

    def _run_site_command(self, command: str, note: Mapping[str, Any]) -> None:
        """It may want the whole node. One that never emptied was never disrupted either, and goes back untested."""
        occupants = self._occupants()
        if occupants and (self.plan.empty or note.get("failure") or "rebooted_from" in note):
            raise RepairError(f"nodemend_site_command needs an empty node: {'; '.join(occupants)}")
        if not occupants:
            try:
                result = self.node.execute(["sh", "-c", command], SITE_COMMAND_TIMEOUT)
            except CannotLook as error:
                raise RepairError(f"nodemend_site_command failed: {error}") from None
            if not result.ok:
                raise RepairError(f"nodemend_site_command failed: {result.complaint}")

    def release(self, failure: str | None) -> dict[str, Any]:
        """Give the node back, or after a `failure` leave it drained and say why. Either way, unlock and report."""
        note = None if self.check_mode else marker.load(self.node)
        if self.check_mode:
            self._did(*(["give the node back"] if self.plan.empty or self.plan.unfinished else []))
        elif note and failure:
            with contextlib.suppress(OSError):
                marker.save(self.node, {**note, "failure": shown(failure)})
            with contextlib.suppress(CannotLook, RepairError):
                self.plan.notes += drain.keep(self.node, drain.slurm_states(self.node, self.policy), failure)
        elif note:
            self._did(*drain.give_back(self.node, drain.slurm_states(self.node, self.policy)))
            marker.clear(self.node)
        left_alone = [] if self.check_mode or failure else self._conclude_undo()
        if not self.check_mode:
            with contextlib.suppress(CannotLook):
                self.plan.notes += map(shown, drain.foreign_holds(drain.slurm_states(self.node, self.policy)))
            journal.prune(self.node)
            lease.release(self.node, self.run)
        report = {"node": self._final().to_json(), "kubernetes": self._cordoned(note or {}), **self._written()}
        return {**report, "left_alone": left_alone}

    def _conclude_undo(self) -> list[str]:
        """In the same step as the release, so that a run which dies before that is not followed by an older one."""
        problems = []
        for item in self.plan.items if self.plan.task == UNDO else ():
            if not item.held:
                undo.conclude(self.node, item.id)
            problems += undo.problems(self.node, item.id)
        return problems

    def _cordoned(self, note: Mapping[str, Any]) -> str | None:
        return note.get("kubernetes") if self.policy.nodemend_scheduler in ("auto", scheduler.KUBERNETES) else None

    def _final(self) -> Survey:
        """What was selected, and whatever else is now broken that was not before."""
        if self.check_mode:
            return self._survey()
        now, before = self._survey(everything=True), self.plan.baseline["statuses"]

        def told(name: str, status: Status) -> bool:
            return catalogue.selects(self.policy, name) or (status.broken and before.get(name) in ("ok", "warn"))

        return replace(now, findings=[finding for finding in now.findings if told(finding.id, finding.status)])

    def _written(self) -> dict[str, Any]:
        for record in [] if self.check_mode else journal.readable(self.node):
            if record.run == self.run.id:
                return {"journalled": [shown(entry["summary"]) for entry in record.entries]}
        return {"journalled": []}


def take_step(node: Node, params: dict[str, Any], check_mode: bool) -> dict[str, Any]:
    """Serve the `maintenance` module. A step that fails still reports what it has changed."""
    step, after = params["step"], params["after"]
    run = lease.Run.from_json(after["run"], params["private"])
    plan = Plan(params["task"]) if step == "begin" else Plan.from_json(after["plan"])
    work = Maintenance(node, run, plan, params["controller_boot"], check_mode)
    try:
        if step == "begin":
            result = work.begin(params["approved"], params["dead"])
        else:
            with lease.held(node, run, check_mode):
                result = work.release(params["failure"]) if step == "release" else getattr(work, step)()
    except (RepairError, CannotLook, OSError) as error:
        result = {"error": shown(str(error))}
        if step == "begin" and not check_mode:
            with contextlib.suppress(RepairError, CannotLook, OSError):
                lease.release(node, run)
    return {**result, "plan": work.plan.to_json(), "changes": work.changes}
