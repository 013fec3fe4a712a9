"""Ansible's reboot action, with a time limit on each call to the node. Ansible checks its own only between calls."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from typing import Any, Callable

from ansible.plugins.action import reboot

from ..plugin_utils import deadlines
from ..plugin_utils.action import NodemendAction


class ActionModule(NodemendAction, reboot.ActionModule):  # type: ignore[misc]
    _VALID_ARGS = reboot.ActionModule._VALID_ARGS | {"after"}

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        """First confirm that the node is still empty: this host may have waited minutes for a free fork."""
        after = self._task.args.get("after")
        if after and not self._task.check_mode:
            step = {"step": "confirm", "after": {"run": after["run"], "plan": after["plan"]}}
            answer = self.call("maintenance", step, task_vars or {})
            if "error" in answer:
                return {"failed": True, "rebooted": False, "msg": answer["error"]}
        result: dict[str, Any] = super().run(tmp, task_vars)
        return result

    def module_deadline(self, name: str, args: Mapping[str, Any]) -> float:
        """The short limit is enough: these modules only look up the node's jobs, distribution and shutdown program."""
        return deadlines.ROUND_TRIP

    def do_until_success_or_timeout(self, action: Callable[..., None], **how: Any) -> None:
        """Try once more after a timeout: one hung call may have used up the time while the node came back."""
        try:
            super().do_until_success_or_timeout(action=action, **how)
        except reboot.TimedOutException:
            with contextlib.suppress(Exception):
                action(distribution=how["distribution"], **(how.get("action_kwargs") or {}))
                return
            raise
