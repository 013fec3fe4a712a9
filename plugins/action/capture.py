"""Take a capture on the node in one module call, and save it on the controller."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..module_utils.capture import document, saving
from ..module_utils.capture.pseudonyms import Pseudonyms
from ..module_utils.policy import Policy, PolicyError
from ..plugin_utils import controller
from ..plugin_utils.action import NodemendAction


class ActionModule(NodemendAction):
    def _capture(self, policy: Policy, task_vars: Mapping[str, Any]) -> dict[str, Any]:
        key = controller.secret(b"nodemend") if policy.nodemend_anonymise else None
        args = {"policy": policy.public(), **({"key": key.hex()} if key else {})}
        answer, _ = self.call_as_root("capture", args, task_vars)
        if "error" in answer:
            return {"error": answer["error"]}
        # The file's name comes from the inventory, so that no node can overwrite another's capture.
        name = str(task_vars["inventory_hostname"])
        try:
            captured = document.load(str(answer.get("document", "")).encode())
            captured["label"] = Pseudonyms(key).host(name) if key else name
            path = None if self._task.check_mode else saving.save(captured, policy.nodemend_capture_dir)
        except document.BadCapture as error:
            return {"error": f"its answer cannot be used: {error}"}
        except OSError as error:
            return {"error": str(error)}
        return {"path": path, "caveats": saving.caveats(captured)}

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        self.validate_argument_spec({})
        try:
            policy = self.host_policy(task_vars or {})
        except PolicyError as error:
            return {"failed": True, "bad_input": True, "msg": str(error)}
        outcome = self._capture(policy, task_vars or {})
        if "error" in outcome:
            return {"failed": True, "msg": outcome["error"], "capture": outcome}
        return {"changed": False, "capture": outcome, "warnings": outcome["caveats"]}
