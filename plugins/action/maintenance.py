"""The controller's side of each maintenance step: the lock's owner, the budget, Kubernetes and the outcome."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import Any, Dict

from ..module_utils.changes.error import RepairError
from ..module_utils.finding import Disruption, Status
from ..module_utils.formats import site_checks
from ..module_utils.maintenance.budget import Budget
from ..module_utils.maintenance.plan import Plan
from ..module_utils.maintenance.unfinished import UNFINISHED
from ..module_utils.node import CannotLook
from ..module_utils.policy import Policy, PolicyError
from ..plugin_utils import budget, controller, kubernetes, left_alone, result, site_roles
from ..plugin_utils.action import NodemendAction

Result = Dict[str, Any]
#: What one step hands to the next.
_CARRIED = ("run", "plan", "so_far", "kubernetes", "scheduled", "left_out", "others_out", "try_later", "site_roles")
#: The keys of `_CARRIED` that are copied from the node's answer.
_FROM_NODE = ("scheduled", "left_out", "others_out", "try_later")


class ActionModule(NodemendAction):
    knows_next_boot = True

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> Result:
        super().run(tmp, task_vars)
        if controller.is_orphan():
            # A worker outlives a controller that was killed, and would go on draining for it.
            raise SystemExit(1)
        return self.take_step(self._task.args, task_vars or {})

    def take_step(self, args: Result, task_vars: dict[str, Any]) -> Result:
        self.vars, self.args = task_vars, args
        step = self.args["step"]
        if step == "begin":
            return self._begin()
        self.state: Result = {key: self.args["after"].get(key) for key in _CARRIED}
        self.policy = Policy(self.state["run"]["policy"])
        self.changes: list[dict[str, str]] = []
        try:
            own = {"drain": self._drain, "activate": self._activate, "verify": self._verify, "release": self._release}
            answer = {**own, "start_role": self._role_step, "finish_role": self._role_step}.get(step, self._step)()
        except (RepairError, CannotLook, PolicyError) as error:
            answer = {"failed": True, "msg": str(error)}
        so_far = [*self.state["so_far"], *self.changes]
        return {**answer, **self.state, "so_far": so_far, "changes": self.changes, "changed": bool(self.changes)}

    def _policy_of_a_role(self) -> Policy:
        """Whoever puts a role in a play wants its software configured, whether or not that has been started."""
        policy = self.host_policy(self.vars)
        is_open = policy.nodemend_configure_installed == "auto"
        return Policy({**policy.to_json(), "nodemend_configure_installed": True}) if is_open else policy

    def _begin(self) -> Result:
        if "__maintenance_site" in self.vars:
            # A turn inside a turn would give the node back under the site's role. This result is registered in place
            # of the outer turn's, which its rescue still needs.
            return {**self.vars["__maintenance_begin"], "failed": True, "msg": site_roles.INCLUDES_OURS}
        task, approved = self.args.get("task", "repair"), self.args.get("approved")
        try:
            given = self.args.get("policy")
            policy = self.limited_to_areas(Policy(given) if given else self._policy_of_a_role())
            roles = site_roles.permitted(self._task, policy, self.vars, approved) if task == "repair" else []
            run = {**controller.run(), "policy": policy.public(), "host": self.vars["inventory_hostname"]}
            args = {"step": "begin", "task": task, "approved": approved, "after": {"run": self._with_commands(run)}}
        except PolicyError as error:
            return {"failed": True, "bad_input": True, "msg": str(error)}
        self.policy = policy
        args["budget"] = budget.known(policy, self.vars)._asdict()
        answer = self.call("maintenance", args, self.vars)
        if "holder" in answer and controller.has_died(answer["holder"]):
            answer = self.call("maintenance", {**args, "dead": [answer["holder"]["run"]]}, self.vars)
        node = result.node_of(self.vars["inventory_hostname"], answer)
        plan = Plan(task).to_json() if "error" in answer else answer["plan"]
        node = result.with_outcome(node, "failed" if "error" in answer else result.resting_outcome(node, plan), plan)
        facts = {"ansible_facts": answer["ansible_facts"]} if "ansible_facts" in answer else {}
        run = {**run, "areas": plan["roles"], "policy": site_checks.without_commands(policy.public())}
        self.state = {key: answer.get(key) for key in _FROM_NODE}
        self.state.update(run=run, plan=plan, so_far=[], kubernetes=answer.get("kubernetes"), site_roles=roles)
        return {**facts, **self._published(node, task), **self.state, "changed": False}

    def _with_commands(self, run: Result) -> Result:
        """Results never hold the commands of the site's checks, so each call takes them from the host's variables."""
        if site_checks.WITHHELD not in site_checks.commands(run["policy"]).values():
            return run
        known = site_checks.commands(self.host_policy(self.vars).to_json())
        return {**run, "policy": site_checks.with_commands(run["policy"], known)}

    def _role_step(self) -> Result:
        """A role that disrupts is due only once the drain has ended with an empty node."""
        checks, is_empty = self.policy.site_checks, self.state["plan"]["empty"]
        ids = [it for it in self.args["ids"] if is_empty or Disruption.named(checks[it].disruption) < Disruption.DRAIN]
        is_due = bool(ids and self._step(ids=ids).get("due"))
        # Never in a dry run, where a task with `check_mode: false` would change a node that is not drained.
        return {"due": is_due and not self._task.check_mode}

    def _ask(self, **args: Any) -> Result:
        after = {"run": self._with_commands(self.state["run"]), "plan": self.state["plan"]}
        answer = self.call("maintenance", {"step": self.args["step"], "after": after, **args}, self.vars)
        self.changes += answer.get("changes", ())
        self.state.update({key: answer[key] for key in ("plan", "kubernetes") if answer.get(key)})
        self.state.update({key: answer[key] for key in _FROM_NODE if key in answer})
        return answer

    def _step(self, **args: Any) -> Result:
        return self._accepted(self._ask(**args))

    def _accepted(self, answer: Result) -> Result:
        if "error" in answer:
            raise RepairError(answer["error"])
        kept = ("reboot", "occupants", "remaining", "why", "disrupted", "due")
        return {key: answer[key] for key in kept if key in answer}

    def _activate(self) -> Result:
        """The site's test has a call of its own, because Ansible masks its command wherever the answer has it."""
        needs_controller = self.state["kubernetes"] or self.host_policy(self.vars).nodemend_site_command
        answer = self._ask(finish=bool(self.args.get("finish") and not needs_controller))
        return self._concluded(answer) if "node" in answer else self._accepted(answer)

    def _verify(self) -> Result:
        private = {"nodemend_site_command": self.host_policy(self.vars).nodemend_site_command}
        # Ask Kubernetes only about a node that we took out. Otherwise its name is unconfirmed and the API may be down.
        cluster = self._cluster() if self.state["left_out"] else None
        answer = self._step(private=private, cordon=cluster.cordon() if cluster else None)
        if cluster and answer["disrupted"]:
            cluster.require_ready(self.policy.nodemend_settle_timeout)
        return {}

    def _cluster(self) -> kubernetes.KubernetesNode | None:
        """A compromised node could name another node, so confirm the name against the inventory."""
        if not self.state["kubernetes"] or self._task.check_mode:
            return None
        policy = self.host_policy(self.vars)
        cluster = kubernetes.of_node(policy.nodemend_kubectl, policy.nodemend_node_name or self.state["kubernetes"])
        known_as = (policy.nodemend_node_name, self.vars["inventory_hostname"], self._play_context.remote_addr)
        cluster.confirm([name for name in known_as if name])
        return cluster

    def _record_changes(self, summaries: list[str]) -> None:
        self.changes += [{"summary": summary} for summary in summaries]

    def _refuse_large_batch(self, limit: int) -> None:
        """A play without `serial` would take the whole fleet out at once."""
        hosts = self.vars["ansible_play_batch"]
        if len(hosts) > limit and self._task.play.strategy.endswith("linear"):
            hosts = budget.draining_in_batch(self.vars)
        if len(hosts) > limit:
            raise RepairError(
                f"{len(hosts)} hosts would be drained at once, but nodemend_batch allows {limit}; "
                f"give the play `serial: {limit}`, or use the playbook nodemend.gpu.repair"
            )

    def _drain_outside_kubernetes(self, room: Budget, first_try: bool) -> Result:
        if room.known_out and not self.state["scheduled"]:
            room = budget.with_hosts_ahead(room, self.vars)
        if not first_try:
            return self._step(budget=room._asdict())
        with budget.one_at_a_time():
            return self._step(budget=room._asdict(), wait=False)

    def _drain_in_kubernetes(self, cluster: kubernetes.KubernetesNode, room: Budget) -> Result:
        def with_cordons() -> Budget:
            return room._replace(known_out={**room.known_out, **dict.fromkeys(cluster.others_out(), "drain")})

        with budget.one_at_a_time():
            answer = self._step(budget=with_cordons()._asdict(), cordon=cluster.cordon())
            if "why" not in answer:
                return answer
            taken = cluster.take(answer["why"])
            # Count again: a run on another controller may have used up the budget at the same moment.
            over_budget = taken and room.objection(with_cordons().others_out([], []))
            if over_budget:
                cluster.give_back()
                return {"occupants": [over_budget], "remaining": 0}
            self._record_changes(taken)
        pods = cluster.occupants(answer["remaining"])
        return {**answer, "occupants": pods or self._step(budget=room._asdict(), cordon=cluster.cordon())["occupants"]}

    def _try_to_drain(self, first_try: bool) -> Result:
        if self._task.check_mode:
            return self._step()
        room = budget.known(self.policy, self.vars)
        self._refuse_large_batch(room.size)
        try:
            cluster = self._cluster()
        except (CannotLook, RepairError) as error:
            # Drain nothing, and drop the name. If an earlier try did cordon the node, its marker still has the name.
            self.state["kubernetes"] = None
            return {"occupants": [str(error)], "remaining": 0}
        if cluster is None:
            return self._drain_outside_kubernetes(room, first_try)
        try:
            return self._drain_in_kubernetes(cluster, room)
        except CannotLook as error:
            return {"occupants": [str(error)], "remaining": 0}

    def _drain(self) -> Result:
        # `until` passes the same `after` to every try, so take the changes so far from the last try's result.
        before = self.vars.get("__maintenance_drain", {})
        first_try = before.get("done") is not False
        if not first_try:
            self.state["so_far"] = before["so_far"]
        answer = self._try_to_drain(first_try)
        occupants = answer["occupants"]
        plan, done = Plan.from_json(self.state["plan"]), not occupants or answer["remaining"] <= 0
        plan.empty = not occupants
        if done and occupants:
            # Only a node that was drained has a `why`. Otherwise the scheduler could not be asked.
            late = f"the node was not empty after {self.policy.nodemend_drain_timeout} s (nodemend_drain_timeout)"
            reason = late if "why" in answer else "the node is not known to be empty"
            plan.withhold(Disruption.RESTART, f"{reason}: {'; '.join(occupants[:5])}")
        self.state["plan"] = plan.to_json()
        return {"done": done, "occupants": occupants}

    def _release(self) -> Result:
        """After a failure this step does not fail, so that every host ends with a result."""
        failure = self.args.get("failure")
        notes: list[str] = []
        if not failure:
            cluster = self._cluster()
            # Uncordon before the marker is removed, so that if this run dies in between, the next one finishes it.
            done, notes = cluster.give_back() if cluster else ([], [])
            self._record_changes(done)
        answer = self._ask(failure=failure)
        if "error" in answer and not failure:
            raise RepairError(answer["error"])
        if failure:
            with contextlib.suppress(RepairError, CannotLook, PolicyError):
                cluster = self._cluster()
                notes = cluster.keep(failure) if cluster else []
            if "error" in answer:
                notes.append(f"It could not be released, and may still be locked and drained: {answer['error']}")
        return self._concluded(answer, failure, notes)

    def _concluded(self, answer: Result, failure: str | None = None, notes: Sequence[str] = ()) -> Result:
        """The result for a node that has been released."""
        if failure or answer["left_alone"]:
            answer["error"] = failure or "; ".join(answer["left_alone"])

        plan = {**self.state["plan"], "notes": [*self.state["plan"]["notes"], *notes]}
        changes = [*({"summary": each} for each in answer.get("journalled", ())), *self.state["so_far"], *self.changes]
        node = result.node_of(self.vars["inventory_hostname"], answer)
        node = result.with_outcome(node, self._outcome(node, Plan.from_json(plan)), plan, changes)
        node.update(run=self.state["run"]["id"], changed=node["changed"] and not self._task.check_mode)
        return self._published(node, plan["task"])

    def _published(self, node: Result, task: str) -> Result:
        """The task's result. Its `pending` also keeps the findings that earlier roles of the play left pending."""
        seen = {finding["id"] for finding in node["findings"]} | {UNFINISHED.id}
        waiting = {held["id"] for held in node["deferred"]}
        earlier = [finding for finding in self.vars.get("nodemend_pending", ()) if finding["id"] not in seen]
        now = [
            each
            for each in node["findings"]
            if each["status"] == "pending" or (each["id"] in waiting and each["remedy"])
        ]
        published = result.published(node, task)
        not_done = list(left_alone.lines(node, self.policy)) if task == "repair" else []
        return {**published, "pending": earlier + now, "verdict": self._verdict(node, published), "not_done": not_done}

    def _verdict(self, node: Result, published: Result) -> Result:
        """The summary from which the playbooks choose the next canary, the batch size and the hosts to retry."""
        has_worked = self.args["step"] != "begin" and node["outcome"] != "failed"
        return {
            "passed": published["passed"],
            "report": published["report"],
            "carried_out": self.state["plan"]["disruption"] if has_worked else "",
            "left_out": self.state["left_out"] or {},
            "room": max(1, budget.size(self.policy, self.vars) - int(self.state["others_out"] or 0)),
            "try_later": bool(self.state["try_later"]),
        }

    def _outcome(self, node: Result, plan: Plan) -> str:
        if "error" in node:
            return "failed"
        if self._task.check_mode:
            return "untouched"
        # A deferred finding may be gone anyway, if the restart that it needed was done for another finding.
        mended = {finding["id"] for finding in node["findings"] if Status.named(finding["status"]) <= Status.OK}
        return "deferred" if any(item.id not in mended for item in plan.held) else "repaired"
