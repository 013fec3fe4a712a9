"""Validate the host's policy on the controller, then check the node in one module call."""

from __future__ import annotations

import json
from typing import Any

from ..module_utils.policy import PolicyError
from ..plugin_utils import result, run_order
from ..plugin_utils.action import NodemendAction

SPEC = {
    "areas": {"type": "list", "elements": "str"},
    "use_tags": {"type": "bool", "default": False},
    "plan": {"type": "str", "choices": ["repair", "undo", "history"]},
    "undo_run": {"type": "str"},
}


class ActionModule(NodemendAction):
    knows_next_boot = True

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        task_vars = task_vars or {}
        args = self.validate_argument_spec(SPEC)[1]
        try:
            policy = self.limited_to_areas(self.host_policy(task_vars, args["use_tags"])).public()
        except PolicyError as error:
            return {"failed": True, "bad_input": True, "msg": str(error)}

        policy["nodemend_undo_run"] = policy["nodemend_undo_run"] or args["undo_run"] or None
        module_args = {"policy": policy, **({"plan": args["plan"]} if args["plan"] else {})}
        answer, become = self.call_as_root("check", module_args, task_vars)

        if "history" in answer:
            answer["history"] = run_order.dated(answer["history"])
        if args["plan"] == "history":
            runs = [run for run in answer.get("history", ()) if run["state"] != "undone" and run["run"].isidentifier()]
            told: dict[str, Any] = {key: answer[key] for key in ("history", "error") if key in answer}
            return {"changed": False, **told, **({"last_run": runs[-1]} if runs else {})}

        node = result.node_of(task_vars["inventory_hostname"], answer)
        if args["plan"]:
            node = result.with_outcome(node, result.resting_outcome(node, answer.get("plan")), answer.get("plan"))
        if "history" in answer:
            node["history"] = answer["history"]
        # `ansible_facts` holds the interpreter that was discovered, which spares later tasks the search.
        kept: dict[str, Any] = {
            key: answer[key] for key in ("plan", "queue", "ansible_facts", "warnings") if key in answer
        }
        if "queue" in answer:
            work = ", ".join(item["id"] for item in answer["plan"]["items"] if item["writes"])
            kept["planned"] = f"{node['name']} ({answer['queue']}): {work or 'finish'} [{answer['plan']['disruption']}]"
        published = result.published(node, args["plan"])
        if "__nodemend_reported" in task_vars:
            # Ansible goes through a result several times, and most of one is findings that only the command reads.
            brief = {**node, "findings": []}
            published.update(node=brief, whole_node=json.dumps(node))
        return {**kept, **published, "policy": policy, "become": become, "changed": False}
