"""Validate the host's policy on the controller, then put one question about a job to the host."""

from __future__ import annotations

from typing import Any

from ..module_utils.policy import PolicyError
from ..plugin_utils import result
from ..plugin_utils.action import NodemendAction


class ActionModule(NodemendAction):
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        task_vars = task_vars or {}
        args = self.validate_argument_spec({"question": {"type": "str", "required": True}})[1]
        try:
            policy = self.host_policy(task_vars).public()
        except PolicyError as error:
            return {"failed": True, "bad_input": True, "msg": str(error)}
        answer, _ = self.call_as_root("job", {**args, "policy": policy}, task_vars)
        told = {"job": str(answer["job"])} if "job" in answer else {}
        return {"changed": False, "node": result.node_of(task_vars["inventory_hostname"], answer), **told}
