"""Run a module that changes a node, and serve a saved plan. meta/runtime.yml sends the roles' modules here."""

from __future__ import annotations

from typing import Any, Dict

from ansible.errors import AnsibleConnectionFailure

from ..module_utils.changes.error import RepairError
from ..plugin_utils.action import NodemendAction
from ..plugin_utils.plans import difference, scratch, variables, work
from . import bounded

Result = Dict[str, Any]


class ActionModule(NodemendAction, bounded.ActionModule):
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> Result:
        self.vars = task_vars or {}
        run = self._task.args.get("run")
        policy = (run.get("policy") if isinstance(run, dict) else None) or {}
        if not any(policy.get(name) for name in variables.PLAN_FILES):
            return self._run_module()
        if not scratch.get(scratch.SALT):
            return {"failed": True, "msg": "a saved plan works only with the playbook nodemend.gpu.repair"}
        self.host = self.vars["inventory_hostname"]
        if policy.get("nodemend_save_plan"):
            return self._recorded(self._run_module())
        if "__nodemend_rehearsal" in self.vars:
            return self._rehearse()
        try:
            self._require_unchanged_by_drain()
        except RepairError as error:
            return {"failed": True, "msg": str(error)}
        return self._run_module()

    def _run_module(self) -> Result:
        result: Result = super().run(None, self.vars)
        return result

    def _recorded(self, result: Result) -> Result:
        scratch.extend(scratch.CHANGES, result.get("changes", ()), self.host)
        return result

    def _rehearse(self) -> Result:
        """A dry run for comparison only, so Ansible is told of no change."""
        # The values of private variables stay off the disk.
        args = {name: value for name, value in self._task.args.items() if name != "private"}
        call = {"module": self._task.action, "args": args, "private": list(self._task.args.get("private") or ())}
        scratch.extend(scratch.CALLS, [call], self.host)
        try:
            result = self._recorded(self._run_module())
        except AnsibleConnectionFailure as error:
            result = {"failed": True, "msg": str(error)}
        return {**{key: value for key, value in result.items() if key not in ("changes", "diff")}, "changed": False}

    def _repeat_in_check_mode(self, call: Result) -> list[dict[str, str]]:
        policy = self.host_policy(self.vars).to_json()
        args = {**call["args"], "private": {name: policy[name] for name in call["private"]}}
        check_mode, self._task.check_mode = self._task.check_mode, True
        try:
            result = self._execute_module(module_name=call["module"], module_args=args, task_vars=self.vars)
        except AnsibleConnectionFailure as error:
            result = {"failed": True, "msg": str(error)}
        finally:
            self._task.check_mode = check_mode
        if result.get("failed"):
            raise RepairError(f"{difference.OUTDATED}: its dry run fails: {result.get('msg')}")
        return list(result.get("changes", ()))

    def _require_unchanged_by_drain(self) -> None:
        """A drain may take hours, so before the first write the whole dry run must give the same once more."""
        before = scratch.get(scratch.BEFORE_DRAIN, self.host)
        if not before:
            return
        changes = [change for call in before["calls"] for change in self._repeat_in_check_mode(call)]
        args = {"run": self._task.args["run"], "paths": work.paths(changes), "salt": scratch.get(scratch.SALT)}
        state = self.call("saved_plan", args, self.vars)
        if "error" in state:
            raise RepairError(f"cannot tell whether the saved plan still holds: {state['error']}")
        differences = list(difference.in_changes(before["work"], work.writes(changes, state)))
        if differences:
            raise RepairError(f"{difference.OUTDATED}: {difference.listed(differences)}")
        scratch.pop(scratch.BEFORE_DRAIN, self.host)
