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
  - What the default callback would print goes to Ansible's C(log_path), with each host's findings and changes.
extends_documentation_fragment:
  - ansible.builtin.default_callback
  - ansible.builtin.result_format_callback
"""

import copy
import json
import os
import sys
from functools import partial
from typing import Any

from ansible.plugins.callback.default import CallbackModule as DefaultCallback

from ..module_utils.formats.text import redacted

_PUBLIC = (
    *("node", "plan", "queue", "changes", "occupants", "bad_input"),
    *("capture", "testing", "job", "saved_plan", "logins"),
)


class CallbackModule(DefaultCallback):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "stdout"
    CALLBACK_NAME = "nodemend.gpu.events"

    def __init__(self) -> None:
        super().__init__()
        # Standard output is for the events. The display is shared with all of Ansible, so a copy is redirected.
        self._display: Any = copy.copy(self._display)
        self._display.display = partial(self._display.display, log_only=True)

    def _log(self, host: str, data: Any) -> None:
        for line in (*data.get("report", ()), *(change["summary"] for change in data.get("changes", ()))):
            self._display.display(redacted(f"{host}: {line}"))

    def _emit(self, event: str, **data: Any) -> None:
        sys.stdout.write(json.dumps({"event": event, **data}, default=str) + "\n")
        sys.stdout.flush()

    def _result(self, event: str, result: Any) -> None:
        # The public names exist from ansible-core 2.19.
        new = hasattr(result, "host")
        host, task, data = (
            (result.host, result.task, result.result) if new else (result._host, result._task, result._result)
        )
        if "__nodemend_rehearsal" in task.vars:
            return  # It only serves the comparison with a saved plan, which reports for itself.
        ours = task.action.startswith("nodemend.gpu.")
        public = {key: data[key] for key in _PUBLIC if ours and key in data}
        if ours and "whole_node" in data:
            public["node"] = json.loads(data["whole_node"])
        if event == "failed":
            public["msg"] = data.get("msg", "")
        if public:
            self._emit(event, host=host.get_name(), task=task.name, step=task.args.get("step"), **public)
        if ours:
            self._log(host.get_name(), data)

    def v2_playbook_on_play_start(self, play: Any) -> None:
        inventory = play.get_variable_manager()._inventory
        hosts = [host.get_name() for host in inventory.get_hosts(play.hosts, ignore_restrictions=True)]
        self._emit("play", hosts=hosts, folder=os.path.abspath(play.get_loader().get_basedir()))
        super().v2_playbook_on_play_start(play)

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool) -> None:
        self._emit("task", task=task.name)
        super().v2_playbook_on_task_start(task, is_conditional)

    def v2_runner_on_ok(self, result: Any) -> None:
        self._result("ok", result)
        super().v2_runner_on_ok(result)

    def v2_runner_retry(self, result: Any) -> None:
        self._result("retry", result)
        super().v2_runner_retry(result)

    def v2_runner_item_on_ok(self, result: Any) -> None:
        self._result("ok", result)
        super().v2_runner_item_on_ok(result)

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        self._result("failed", result)
        super().v2_runner_on_failed(result, ignore_errors)
