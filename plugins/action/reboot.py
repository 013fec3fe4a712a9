"""Ansible's reboot, which looks at the clock only between two questions to the node, with a limit on each of them."""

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
        """Minutes may have passed since the node was last seen empty, while other hosts had the forks."""
        after = self._task.args.get("after")
        if after and not self._task.check_mode:
            step = {"step": "confirm", "after": {"run": after["run"], "plan": after["plan"]}}
            answer = self.call("maintenance", step, task_vars or {})
            if "error" in answer:
                return {"failed": True, "rebooted": False, "msg": answer["error"]}
        result: dict[str, Any] = super().run(tmp, task_vars)
        return result

    def module_deadline(self, name: str, args: Mapping[str, Any]) -> float:
        """Its modules only look at the node's jobs, its distribution and its shutdown program."""
        return deadlines.ROUND_TRIP

    def do_until_success_or_timeout(self, action: Callable[..., None], **how: Any) -> None:
        """The time may have gone on one question that froze, while the node came back. So ask once more."""
        try:
            super().do_until_success_or_timeout(action=action, **how)
        except reboot.TimedOutException:
            with contextlib.suppress(Exception):
                action(distribution=how["distribution"], **(how.get("action_kwargs") or {}))
                return
            raise
