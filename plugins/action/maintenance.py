"""The controller's side of each maintenance step: the lock's owner, the batch limit, Kubernetes and the outcome."""

from __future__ import annotations

import contextlib
from typing import Any, Dict

from ansible.utils.helpers import pct_to_int

from ..module_utils.checks.maintenance import UNFINISHED
from ..module_utils.finding import Disruption, Status
from ..module_utils.node import CannotLook
from ..module_utils.policy import Policy, PolicyError
from ..module_utils.repair.error import RepairError
from ..module_utils.repair.plan import Plan
from ..plugin_utils import controller, kubernetes, result
from ..plugin_utils.action import NodemendAction

Result = Dict[str, Any]
#: What one step hands to the next.
_CARRIED = ("run", "plan", "so_far", "kubernetes")


class ActionModule(NodemendAction):
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> Result:
        super().run(tmp, task_vars)
        self.vars, self.args = task_vars or {}, self._task.args
        if controller.is_orphan():
            # A worker outlives a controller that was killed, and would go on draining for it.
            raise SystemExit(1)
        step = self.args["step"]
        if step == "begin":
            return self._begin()
        self.state: Result = {key: self.args["after"].get(key) for key in _CARRIED}
        self.policy = Policy(self.state["run"]["policy"])
        self.changes: list[dict[str, str]] = []
        try:
            answer = {"drain": self._drain, "verify": self._verify, "release": self._release}.get(step, self._step)()
        except (RepairError, CannotLook, PolicyError) as error:
            answer = {"failed": True, "msg": str(error)}
        so_far = [*self.state["so_far"], *self.changes]
        return {**answer, **self.state, "so_far": so_far, "changes": self.changes, "changed": bool(self.changes)}

    def _begin(self) -> Result:
        try:
            given = self.args.get("policy")
            policy = self.limited_to_areas(Policy(given) if given else self.host_policy(self.vars))
        except PolicyError as error:
            return {"failed": True, "bad_input": True, "msg": str(error)}
        run, task = {**controller.run(), "policy": policy.public()}, self.args.get("task", "repair")
        args = {"step": "begin", "task": task, "approved": self.args.get("approved"), "after": {"run": run}}
        answer = self.call("maintenance", args, self.vars)
        if "holder" in answer and controller.has_died(answer["holder"]):
            answer = self.call("maintenance", {**args, "dead": [answer["holder"]["run"]]}, self.vars)
        node = result.node_of(self.vars["inventory_hostname"], answer)
        plan = Plan(task).to_json() if "error" in answer else answer["plan"]
        node = result.with_outcome(node, "failed" if "error" in answer else result.resting_outcome(node, plan), plan)
        facts = {"ansible_facts": answer["ansible_facts"]} if "ansible_facts" in answer else {}
        run["areas"] = plan["roles"]
        state: Result = {"run": run, "plan": plan, "so_far": [], "kubernetes": answer.get("kubernetes")}
        return {**facts, **self._published(node, task), **state, "changed": False}

    def _ask(self, **args: Any) -> Result:
        after = {"run": self.state["run"], "plan": self.state["plan"]}
        answer = self.call("maintenance", {"step": self.args["step"], "after": after, **args}, self.vars)
        self.changes += answer.get("changes", ())
        self.state.update({key: answer[key] for key in ("plan", "kubernetes") if answer.get(key)})
        return answer

    def _step(self, **args: Any) -> Result:
        answer = self._ask(**args)
        if "error" in answer:
            raise RepairError(answer["error"])
        return {key: answer[key] for key in ("reboot", "occupants", "remaining", "why") if key in answer}

    def _verify(self) -> Result:
        return self._step(private={"nodemend_site_command": self.host_policy(self.vars).nodemend_site_command})

    def _cluster(self) -> kubernetes.KubernetesNode | None:
        """Which node is cordoned is not for the node alone to say."""
        if not self.state["kubernetes"] or self._task.check_mode:
            return None
        policy = self.host_policy(self.vars)
        cluster = kubernetes.of_node(policy.nodemend_kubectl, policy.nodemend_node_name or self.state["kubernetes"])
        known_as = (policy.nodemend_node_name, self.vars["inventory_hostname"], self._play_context.remote_addr)
        cluster.confirm([name for name in known_as if name])
        return cluster

    def _did(self, summaries: list[str]) -> None:
        self.changes += [{"summary": summary} for summary in summaries]

    def _refuse_large_batch(self) -> None:
        """A play without `serial` would take the whole fleet out at once."""
        hosts = self.vars["ansible_play_batch"]
        limit = pct_to_int(self.policy.nodemend_batch, len(self.vars["ansible_play_hosts_all"]))
        if len(hosts) > limit and self._task.get_play().strategy.endswith("linear"):
            # In lockstep every host has its plan by now, so those that need no drain do not count.
            plans = (self.vars["hostvars"][name].get("__maintenance_begin", {}).get("plan", {}) for name in hosts)
            hosts = [plan for plan in plans if plan.get("drain")]
        if len(hosts) > limit:
            raise RepairError(
                f"{len(hosts)} hosts would be drained at once, but nodemend_batch allows {limit}; "
                f"give the play `serial: {limit}`, or use the playbook nodemend.gpu.repair"
            )

    def _drain(self) -> Result:
        if not self._task.check_mode:
            self._refuse_large_batch()
        try:
            cluster = self._cluster()
        except (CannotLook, RepairError) as error:
            # Nothing is drained then. If an earlier try did cordon the node, its marker brings the name back.
            self.state["kubernetes"], cluster = None, None
            answer: Result = {"occupants": [str(error)], "remaining": 0}
        else:
            answer = self._step()
        occupants = answer["occupants"]
        if cluster:
            try:
                self._did(cluster.take(answer["why"]))
                occupants = cluster.occupants(answer["remaining"]) or self._step()["occupants"]
            except CannotLook as error:
                occupants, answer = [str(error)], {"remaining": 0}
        plan, done = Plan.from_json(self.state["plan"]), not occupants or answer["remaining"] <= 0
        plan.empty = not occupants
        if done and occupants:
            # Only a node that was drained has a `why`. Otherwise the scheduler could not be asked.
            late = f"the node was not empty after {self.policy.nodemend_drain_timeout} s (nodemend_drain_timeout)"
            reason = late if "why" in answer else "the node is not known to be empty"
            plan.withhold(Disruption.RESTART, f"{reason}: {'; '.join(occupants[:5])}")
        self.state["plan"] = plan.to_json()
        # Each try starts from the same `after`, but Ansible has registered the one before.
        before = self.vars.get("__maintenance_drain", {})
        if before.get("done") is False:
            self.state["so_far"] = before["so_far"]
        return {"done": done, "occupants": occupants}

    def _release(self) -> Result:
        """After a failure this step does not fail, so that every host ends with a result."""
        failure = self.args.get("failure")
        notes: list[str] = []
        if not failure:
            cluster = self._cluster()
            # Before the marker goes, so that a run which dies in between is still finished by the next.
            done, notes = cluster.give_back() if cluster else ([], [])
            self._did(done)
        answer = self._ask(failure=failure)
        if "error" in answer and not failure:
            raise RepairError(answer["error"])
        if failure:
            with contextlib.suppress(RepairError, CannotLook, PolicyError):
                cluster = self._cluster()
                notes = cluster.keep(failure) if cluster else []
            if "error" in answer:
                notes.append(f"It could not be released, and may still be locked and drained: {answer['error']}")
        if failure or answer["left_alone"]:
            answer["error"] = failure or "; ".join(answer["left_alone"])

        plan = {**self.state["plan"], "notes": [*self.state["plan"]["notes"], *notes]}
        changes = [*({"summary": each} for each in answer.get("journalled", ())), *self.state["so_far"], *self.changes]
        node = result.node_of(self.vars["inventory_hostname"], answer)
        node = result.with_outcome(node, self._outcome(node, Plan.from_json(plan)), plan, changes)
        node.update(run=self.state["run"]["id"], changed=node["changed"] and not self._task.check_mode)
        return self._published(node, plan["task"])

    def _published(self, node: Result, task: str) -> Result:
        """With `pending`, which keeps what earlier roles of the play left in other areas."""
        seen = {finding["id"] for finding in node["findings"]} | {UNFINISHED.id}
        waiting = {held["id"] for held in node["deferred"]}
        earlier = [finding for finding in self.vars.get("nodemend_pending", ()) if finding["id"] not in seen]
        now = [
            each
            for each in node["findings"]
            if each["status"] == "pending" or (each["id"] in waiting and each["remedy"])
        ]
        return {**result.published(node, task), "pending": earlier + now}

    def _outcome(self, node: Result, plan: Plan) -> str:
        if "error" in node:
            return "failed"
        if self._task.check_mode:
            return "untouched"
        # A step that was withheld for one finding may have been taken for another.
        mended = {finding["id"] for finding in node["findings"] if Status.named(finding["status"]) <= Status.OK}
        return "deferred" if any(item.id not in mended for item in plan.held) else "repaired"
