"""Counts the task boundaries of a run, and runs a shell command at one of them."""

import os
import subprocess

from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "notification"
    CALLBACK_NAME = "saboteur"
    boundaries = 0

    def v2_playbook_on_task_start(self, task, is_conditional):
        self.boundaries += 1
        with open(os.environ["SABOTEUR_LOG"], "a") as log:
            print(task.name, file=log)
        if os.environ.get("SABOTEUR_AT") in (str(self.boundaries), task.name):
            subprocess.run(os.environ["SABOTEUR_COMMAND"], shell=True, check=True)
