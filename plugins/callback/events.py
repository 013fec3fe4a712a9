# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: events
type: stdout
short_description: Print nodemend's results as JSON lines
version_added: 0.1.0
author: The nodemend maintainers (!UNKNOWN)
description:
  - This is how the C(nodemend) command follows a playbook. Each host's result is printed as soon as it changes,
    so it is not lost if the run is cut short.
  - Only results are printed, never variables or module arguments.
"""

import json
import sys
from typing import Any

from ansible.plugins.callback import CallbackBase

_PUBLIC = ("node", "plan", "queue", "changes", "occupants", "bad_input")


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "stdout"
    CALLBACK_NAME = "nodemend.gpu.events"

    def _emit(self, event: str, **data: Any) -> None:
        sys.stdout.write(json.dumps({"event": event, **data}, default=str) + "\n")
        sys.stdout.flush()

    def _result(self, event: str, result: Any) -> None:
        # The public names exist from ansible-core 2.19.
        new = hasattr(result, "host")
        host, task, data = (
            (result.host, result.task, result.result) if new else (result._host, result._task, result._result)
        )
        ours = task.action.startswith("nodemend.gpu.")
        public = {key: data[key] for key in _PUBLIC if ours and key in data}
        if event == "failed":
            public["msg"] = data.get("msg", "")
        if public:
            self._emit(event, host=host.get_name(), task=task.name, step=task.args.get("step"), **public)

    def v2_playbook_on_play_start(self, play: Any) -> None:
        inventory = play.get_variable_manager()._inventory
        self._emit(
            "play", hosts=[host.get_name() for host in inventory.get_hosts(play.hosts, ignore_restrictions=True)]
        )

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool) -> None:
        self._emit("task", task=task.name)

    def v2_runner_on_ok(self, result: Any) -> None:
        self._result("ok", result)

    def v2_runner_retry(self, result: Any) -> None:
        self._result("retry", result)

    def v2_runner_item_on_ok(self, result: Any) -> None:
        self._result("ok", result)

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        self._result("failed", result)
