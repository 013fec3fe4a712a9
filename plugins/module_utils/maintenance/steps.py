"""The steps of the maintenance role. Each starts from the node's live state, so a run can be interrupted anywhere."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from .. import catalogue, disruption
from ..changes import journal
from ..changes.error import RepairError
from ..finding import Disruption, Finding
from ..formats.text import redacted
from ..node import CannotLook, Node
from ..survey import Survey, survey
from ..system import host, intended, scheduler, slurm
from . import activation, drain, gate, health_drain, lease, planning, registration, site_roles, site_test, undo
from .budget import Budget
from .hold import Hold
from .marker import Marker
from .plan import REPAIR, UNDO, Plan

#: Seconds. One call waits this long for jobs and then reports; the role calls again.
DRAIN_SLICE = 20
POLL = 2
#: How long the checks may keep failing after a restart. After a reboot, nodemend_settle_timeout applies instead.
SETTLE_TIMEOUT = 4
#: How long slurmctld may take to hear from a slurmd that was just restarted.
REGISTRATION_TIMEOUT = 60
SITE_COMMAND_TIMEOUT = site_test.TIMEOUT


class Maintenance:
    """Each public method is one step. Their order is: begin, drain, restore, activate, confirm, verify, release."""

    def __init__(self, node: Node, run: lease.Run, plan: Plan, controller_boot: str, check_mode: bool = False) -> None:
        self.node, self.run, self.plan, self.policy = node, run, plan, run.policy
        self.controller_boot, self.check_mode = controller_boot, check_mode
        self.changes: list[dict[str, str]] = []
        self.hold = Hold(node, run)
        #: The controller sets these two. `cordon` says who has cordoned the node in Kubernetes: `ours` or `theirs`.
        self.budget = Budget.standalone(self.policy)
        self.cordon: str | None = None
        #: The survey that `verify` has accepted in this call.
        self._verified: Survey | None = None
        self.policy.configure(node)

    def _record_changes(self, *summaries: str) -> None:
        self.changes += [{"summary": redacted(summary)} for summary in summaries]

    def _survey(self, everything: bool = False, prove: bool = True, earlier: Survey | None = None) -> Survey:
        self.node.forget()
        return survey(self.node, self.policy, everything, prove, earlier)

    def begin(self, approved: Mapping[str, Any] | None, dead: list[str]) -> dict[str, Any]:
        """Check and plan. Only a node with work is locked, so a healthy one is not written to at all."""
        last_use = lease.last_use(self.node) if self.node.is_root else None
        found = self._survey()
        self._make_plan(found, approved)
        if self.plan.work and not self.check_mode:
            if not self.node.is_root:
                raise RepairError(f"a {self.plan.task} needs root; set `become: true`")
            is_as_surveyed = last_use is not None and last_use == lease.last_use(self.node) and not self.hold.marker
            try:
                lease.acquire(self.node, self.run, dead)
            except lease.Locked as locked:
                return {"node": found.to_json(), "error": redacted(str(locked)), "holder": locked.holder}
            except lease.DuplicateHost as other:
                self.plan.unfinished = False
                self.plan.leave_alone(Disruption.NONE, str(other))
                return {"node": found.to_json(), "try_later": True}
            self.hold.clear_stale_marker()
            # If another run may have changed the node before we got the lease, look and plan again.
            whole = self._completed(found) if is_as_surveyed else self._survey(everything=True)
            self._make_plan(whole, approved)
            self.plan.baseline = self._baseline(whole)
            if not self.plan.work:
                lease.release(self.node, self.run)
                found = self._survey()
        kubernetes = self._kubernetes_name() if self.plan.level >= Disruption.DRAIN else self.hold.cordoned_as()
        scheduled = self.plan.work and bool(scheduler.schedulers(self.node, self.policy))
        return {
            "node": found.to_json(),
            "kubernetes": kubernetes,
            "scheduled": scheduled,
            "left_out": self.hold.left_out(),
        }

    def _completed(self, found: Survey) -> Survey:
        """With the areas that the policy leaves out, because `verify` compares all of them with this baseline."""
        if not (self.policy.nodemend_only or self.policy.nodemend_skip or self.policy.nodemend_prove):
            return found
        return survey(self.node, self.policy, everything=True, earlier=found)

    def _make_plan(self, found: Survey, approved: Mapping[str, Any] | None) -> None:
        self.plan = planning.make(self.node, self.policy, self.plan.task, found, self.controller_boot, approved)
        if not self.plan.unfinished:
            states = planning.cached_slurm_states(self.node, self.policy) if self.budget.known_out else []
            self.budget.limit(self.plan, is_out=bool(states) and not any(state.free for state in states))

    def _baseline(self, found: Survey) -> dict[str, Any]:
        """The state that `verify` compares with. If an earlier run disrupted the node, that run's baseline is kept."""
        marker = self.hold.marker
        if marker and marker.disrupted:
            return marker.baseline
        rejected = any(state.rejected for state in planning.cached_slurm_states(self.node, self.policy))
        return {**planning.baseline(found), "rejected": rejected, "slurmd_down": not slurm.slurmd_pid(self.node)}

    def _kubernetes_name(self) -> str | None:
        if scheduler.KUBERNETES not in scheduler.schedulers(self.node, self.policy):
            return None
        return self.policy.nodemend_node_name or self.node.hostname.lower()

    def drain(self, wait: bool = True) -> dict[str, Any]:
        """Stop new jobs, and wait a while for the running ones. `remaining` is the time that is left to wait."""
        if self.check_mode:
            self._record_changes("drain the node and wait until it is empty")
            return {"occupants": [], "remaining": 0}
        kubernetes = self._kubernetes_name()
        why = f"{self.plan.task} {', '.join(item.id for item in self.plan.permitted)} (run {self.run.id})"
        why = self.run.signed(why, drain.REASON_LENGTH)
        errors = []
        try:
            self._record_changes(*self.hold.take(self.plan, why, self.budget, kubernetes, self.cordon is not None))
        except drain.Withheld as reason:
            self.plan.leave_alone(Disruption.DRAIN, f"the node is not drained: {reason}")
            return {
                "occupants": [redacted(str(reason))],
                "remaining": 0,
                "try_later": isinstance(reason, drain.OverBudget),
            }
        except CannotLook as error:
            # If we have drained the node already, keep waiting: slurmctld may be down only briefly.
            errors = [redacted(str(error))]
            if self.hold.marker is None:
                return {"occupants": errors, "remaining": 0}
        deadline = self.hold.mark(self.plan).since + self.policy.nodemend_drain_timeout
        # Return at once in Kubernetes and after a new drain: the controller has yet to cordon, or to tell the user.
        should_wait = wait and not kubernetes and not self.changes
        occupants = self._wait_until_empty(min(deadline, time.time() + DRAIN_SLICE) if should_wait else 0)
        if not occupants and any(item.writing_disrupts for item in self.plan.permitted):
            self.hold.mark_disrupted(self.plan)
        remaining = max(0, deadline - time.time())
        reasons = list(dict.fromkeys([*errors, *map(redacted, occupants)])) if occupants else []
        answer = {"occupants": reasons, "remaining": remaining, "why": why}
        if not (occupants and remaining):
            # The wait is over. The controller subtracts this count from the budget to size the next batches.
            with contextlib.suppress(CannotLook):
                answer["others_out"] = len(self.hold.others_out(self.budget))
        return {**answer, "left_out": self.hold.left_out()}

    def _occupants(self) -> list[str]:
        self.node.forget()
        try:
            return drain.occupants(self.node, self.policy, self.hold.states(), self.plan.steps)
        except CannotLook as error:
            return [str(error)]

    def _wait_until_empty(self, until: float) -> list[str]:
        occupants = self._occupants()
        while occupants and time.time() < until:
            time.sleep(POLL)
            occupants = self._occupants()
        return occupants

    def _require_empty(self) -> None:
        occupants = self._occupants()
        if occupants:
            raise RepairError(f"the node was empty, but is in use again: {'; '.join(occupants)}")

    def restore(self) -> dict[str, Any]:
        for item in self.plan.items:
            if item.writes:
                restorer = undo.Restorer(self.node, self.policy, item.id, self.check_mode)
                restorer.sign(self.run.signature)
                try:
                    restorer.restore()
                finally:
                    self.changes += restorer.changes
                self.plan.notes += restorer.notes + (restorer.problems if self.check_mode else [])
        return {}

    def start_role(self, ids: list[str]) -> dict[str, Any]:
        """Say whether the site's role for these findings is `due`. Ansible then runs it, and `finish_role` follows."""
        items = site_roles.due(self.plan, ids)
        if any(item.writing_disrupts for item in items) and not self.check_mode:
            self._require_empty()
        if items:
            self._record_changes(site_roles.start(self.node, self.run, items, self.check_mode))
        return {"due": bool(items)}

    def finish_role(self, ids: list[str]) -> dict[str, Any]:
        if not self.check_mode:
            site_roles.finish(self.node, site_roles.due(self.plan, ids))
        return {}

    def activate(self) -> dict[str, Any]:
        """Run each outstanding reload and restart once, and say whether the node is now to be rebooted."""
        if self.check_mode:
            self._record_changes(*map(activation.describe, activation.ordered(self.plan.steps)))
            if disruption.REBOOT in self.plan.steps:
                self._record_changes("reboot")
            return {"reboot": False}
        findings = self._survey(everything=True, prove=False).findings if self.plan.task == REPAIR else []
        steps = planning.steps_now(self.node, self.policy, self.plan, findings)
        if registration.starts_new_slurmd(steps):
            states = planning.cached_slurm_states(self.node, self.policy)
            self.plan.registration = registration.before_restart(self.node, states) if states else None
        if self.plan.empty:
            marker = self.hold.record_script_failure()
            if steps:
                self._require_empty()
            self.plan.only_reboot_disrupts = set(steps) == {disruption.REBOOT} and not (marker and marker.disrupted)
            self.hold.mark_disrupted(self.plan)
        for step in activation.ordered(steps):
            self._perform(step)
        reboot = disruption.REBOOT in steps and self._may_reboot()
        if reboot:
            self._record_changes("reboot")
        return {"reboot": reboot}

    def _perform(self, step: str) -> None:
        try:
            activation.perform(self.node.machine, self.run.id, step)
        except (RepairError, CannotLook):
            self.node.forget()
            lost_slurmd = not self.plan.baseline.get("slurmd_down") and not slurm.slurmd_pid(self.node)
            if self.plan.registration and lost_slurmd:
                # Without slurmd the node is out of service, even if the restart needed no drain. Tell later runs.
                self.hold.mark_disrupted(self.plan)
            raise
        self._record_changes(activation.describe(step))

    def _may_reboot(self) -> bool:
        """Refuse a second reboot for the same change, and a reboot that `reboot_obstacles` finds unsafe."""
        marker, boot = self.hold.marker, host.boot_id(self.node)
        rebooted_already = marker is not None and marker.rebooted_from not in (None, boot)
        if rebooted_already and not planning.change_awaits_reboot(self.node):
            return False
        obstacles = planning.reboot_obstacles(self.node, self.controller_boot)
        if obstacles:
            self.plan.withhold(Disruption.DRAIN, f"the node is not rebooted: {'; '.join(obstacles)}")
            return False
        self.confirm()
        self.hold.mark_disrupted(self.plan, rebooted_from=boot)
        return True

    def confirm(self) -> dict[str, Any]:
        """Fail unless the node is still empty just before its reboot: an admin may have resumed it meanwhile."""
        try:
            self._require_empty()
        except RepairError:
            marker = self.hold.marker
            if marker and self.plan.only_reboot_disrupts:
                replace(marker, disrupted=False, rebooted_from=None).save(self.node)
            raise
        return {}

    def verify(self) -> dict[str, Any]:
        """Fail unless the faults are gone, nothing is worse, the scheduler agrees and the site's test passes."""
        if self.check_mode:
            return {}
        marker = self.hold.marker
        rebooted = marker is not None and marker.boot_id != host.boot_id(self.node)
        problems, objections = self._settle(marker, rebooted)
        if self.plan.registration and any(objection.is_about_slurmd for objection in objections):
            # Our restart of slurmd has put the node out of service, even if it needed no drain. Tell later runs.
            self.hold.mark_disrupted(self.plan)
        problems += [objection.text for objection in objections]
        if problems and rebooted and marker and marker.rebooted_from:
            problems.append("it was rebooted for this, and is not rebooted again")
        if problems:
            raise RepairError("; ".join(problems))
        if marker and marker.disrupted:
            self._pass_site_test(marker)
        return {"kubernetes": self.hold.cordoned_as(), "disrupted": bool(marker and marker.disrupted)}

    def _settle(self, marker: Marker | None, rebooted: bool) -> tuple[list[str], list[gate.Objection]]:
        """Poll until the checks and the scheduler accept the node, or time is up. Returns what each still reports."""
        started, settle_timeout = time.monotonic(), self.policy.nodemend_settle_timeout
        disrupted = marker if marker and marker.disrupted else None
        required = gate.must_be_repaired(self.plan, disrupted)
        while True:
            now = self._verified = self._survey(everything=True)
            problems = gate.problems(self.plan, now, required, disrupted is not None)
            problems += [it for it in site_roles.problems(self.node, self.plan, now, disrupted) if it not in problems]
            objections = self.hold.objections(self.plan)
            timeout = settle_timeout if rebooted else SETTLE_TIMEOUT
            if any(objection.transient for objection in objections):
                timeout = max(timeout, min(settle_timeout, REGISTRATION_TIMEOUT))
            if not (problems or objections) or time.monotonic() - started >= timeout:
                return problems, objections
            time.sleep(POLL)

    def _pass_site_test(self, marker: Marker) -> None:
        for note in site_test.expensive_checks(self.node, self.policy, marker, self._occupants):
            self.plan.notes.append(note)
        if self.policy.nodemend_site_command:
            site_test.run(self.node, marker, self.policy.nodemend_site_command, self._occupants())
        elif self._is_ours_to_give_back(marker):
            site_test.require_none_owed(marker)

    def _is_ours_to_give_back(self, marker: Marker) -> bool:
        states = self.hold.states()
        if not states and not marker.kubernetes:
            return True
        return self.cordon == "ours" or any(state.ours or state.held_by_health_check for state in states)

    def release(self, failure: str | None) -> dict[str, Any]:
        """Give the node back, or after a `failure` leave it drained and say why. Either way, unlock and report."""
        if self.check_mode:
            if self.plan.empty or self.plan.unfinished:
                self._record_changes("give the node back")
            return {
                "node": self._survey().to_json(),
                "kubernetes": None,
                "journalled": [],
                "left_alone": [],
                "left_out": {},
            }
        kubernetes, left_alone = self.hold.cordoned_as(), []
        repaired = gate.must_be_repaired(self.plan, self.hold.marker)
        if failure:
            done, notes = self.hold.keep(failure)
            self._record_changes(*done)
            self.plan.notes += notes
            found = self._survey(everything=True)
        else:
            # `give_back` must see a slurmd that has died since `verify`.
            self.node.forget()
            # Giving a node back changes what the checks see only if it was held, or if an undo is concluded.
            still_true = self._verified if self.hold.marker is None and self.plan.task == REPAIR else None
            self._record_changes(*self.hold.give_back(self.plan))
            left_alone = self._conclude_undo()
            found = still_true or self._survey(everything=True, earlier=self._verified)
            found = self._lift_health_drain(repaired, found)
        states = planning.cached_slurm_states(self.node, self.policy)
        self.plan.notes += map(redacted, drain.foreign_holds(states))
        journal.prune(self.node)
        lease.release(self.node, self.run)
        return {
            "node": replace(found, findings=list(filter(self._is_reported, found.findings))).to_json(),
            "kubernetes": kubernetes,
            "journalled": self._journalled(),
            "left_alone": left_alone,
            "left_out": self.hold.left_out(states),
        }

    def _lift_health_drain(self, repaired: set[str], found: Survey) -> Survey:
        """Lift the health check's drain if this run repaired its cause, and return the final survey.

        A drain for any other finding stays, because the health check may have a stricter policy than this run.
        """
        drained_for = {health_drain.cause(state) for state in planning.cached_slurm_states(self.node, self.policy)}
        if not drained_for & repaired or not health_drain.is_well(found):
            return found
        with contextlib.suppress(CannotLook):
            self._record_changes(*health_drain.give_back(self.node, self.hold.states()))
        return self._survey(everything=True, earlier=found)

    def _conclude_undo(self) -> list[str]:
        """Mark the run as undone, and return what could not be restored.

        This waits until the release, so that repeating an interrupted undo finishes it instead of undoing an older run.
        """
        if self.plan.task != UNDO:
            return []
        for item in self.plan.permitted:
            undo.conclude(self.node, item.id)
        return [problem for item in self.plan.items for problem in undo.problems(self.node, item.id)]

    def _is_reported(self, finding: Finding) -> bool:
        """What was selected, and whatever else is now broken that was not before."""
        was_healthy = self.plan.baseline["statuses"].get(finding.id) in ("ok", "warn")
        return catalogue.selects(self.policy, finding.id) or (was_healthy and finding.status.broken)

    def _journalled(self) -> list[str]:
        ours = (record for record in journal.readable(self.node) if record.run == self.run.id)
        return [redacted(entry["summary"]) for record in ours for entry in record.entries]


def take_step(node: Node, params: dict[str, Any], check_mode: bool) -> dict[str, Any]:
    """Serve the `maintenance` module. A step that fails still reports what it has changed."""
    step, after = params["step"], params["after"]
    run = lease.Run.from_json(after["run"], params["private"])
    plan = Plan(params["task"]) if step == "begin" else Plan.from_json(after["plan"])
    node = intended.node_for(node, run.policy, writable=step == "restore" and not check_mode)
    work = Maintenance(node, run, plan, params["controller_boot"], check_mode)
    work.cordon = params.get("cordon")
    if params.get("budget"):
        work.budget = Budget(**params["budget"])
    arguments = {"drain": (params.get("wait", True),), "release": (params["failure"],)}.get(step, ())
    if step in ("start_role", "finish_role"):
        arguments = (params["ids"],)
    try:
        if step == "begin":
            result = work.begin(params["approved"], params["dead"])
        else:
            with lease.held(node, run, check_mode):
                result = getattr(work, step)(*arguments)
        if step == "activate" and params.get("finish") and not (result["reboot"] or work.hold.cordoned_as()):
            with lease.held(node, run, check_mode):
                work.verify()
            with lease.held(node, run, check_mode):
                result = work.release(None)
    except (RepairError, CannotLook, OSError) as error:
        result = {"error": redacted(str(error))}
        if step == "begin" and not check_mode:
            with contextlib.suppress(RepairError, CannotLook, OSError):
                lease.release(node, run)
    return {**result, "plan": work.plan.to_json(), "changes": work.changes}
