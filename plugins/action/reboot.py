"""Ansible's reboot, which looks at the clock only between two questions to the node, with a limit on each of them."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from typing import Any, Callable

from ansible.plugins.action import reboot

from ..plugin_utils import deadlines
from ..plugin_utils.remote import RemoteAction


class ActionModule(RemoteAction, reboot.ActionModule):  # type: ignore[misc]
    def module_deadline(self, name: str, args: Mapping[str, Any]) -> float:
        """Its modules only look up the distribution and the shutdown program."""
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
