"""What our action plugins share: the host's policy, and a module call that tells unreachable from failed."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from ansible.errors import AnsibleConnectionFailure, AnsibleError

from ..module_utils import catalogue
from ..module_utils.formats.text import redacted
from ..module_utils.policy import VARIABLES, Policy, PolicyError
from . import controller, interpreter, like, unlogged
from .piping import DISCOVERED
from .remote import RemoteAction

_NO_SUDO = re.compile(r"sudo: (command )?not found|root is not in the sudoers")
_SPECIAL_TAGS = ("all", "always", "never", "tagged", "untagged")


def _one_line(text: object) -> str:
    return redacted(" ".join(str(text).split()))


class NodemendAction(RemoteAction):
    #: Whether it also works on an image, or for the next boot. The other actions ask the running node in any case.
    knows_next_boot = False

    def host_policy(self, task_vars: Mapping[str, Any], use_tags: bool = False) -> Policy:
        """Read the policy from the raw variables: an argument spec would turn 2.20 into "2.2" before we saw it."""
        catalogue.reject_misspelt(name for name in task_vars if name.lower().startswith((*catalogue.AREAS, "nodemend")))
        variables = {}
        for name in VARIABLES.keys() & task_vars.keys():
            if name in task_vars.get("ansible_facts", {}):
                # Facts outrank the inventory, so a node could otherwise choose a command that the controller runs.
                raise PolicyError(
                    f"{name} is set by a fact, which a node can forge; set it in the inventory or the play"
                )
            try:
                variables[name] = self._templar.template(task_vars[name])
            except AnsibleError as error:
                raise PolicyError(f"{name}: {_one_line(error)}") from None
        policy = catalogue.policy_from(variables)
        if use_tags:
            only, skip = (
                [tag for tag in task_vars.get(key, ()) if tag not in _SPECIAL_TAGS]
                for key in ("ansible_run_tags", "ansible_skip_tags")
            )
            for tag in only + skip:
                catalogue.require_known(tag, "--tags" if tag in only else "--skip-tags")
            policy = catalogue.narrowed(policy, only, skip)
        return like.resolved(policy if self.knows_next_boot else policy.once_booted())

    def limited_to_areas(self, policy: Policy) -> Policy:
        areas = Policy({"nodemend_only": self._task.args.get("areas")}).nodemend_only
        for area in areas:
            catalogue.require_known(area, "areas")
        return catalogue.narrowed(policy, areas)

    def call(self, module: str, args: Mapping[str, Any], task_vars: Mapping[str, Any]) -> dict[str, Any]:
        """The module's result. If there is none, `error` says why, and `lost` whether the host is unreachable."""
        try:
            result: dict[str, Any] = self._execute_module(
                module_name=f"nodemend.gpu.{module}",
                module_args={**args, "controller_boot": controller.boot_id()},
                task_vars=unlogged.variables(task_vars),
            )
        except AnsibleConnectionFailure as error:
            return {"error": _one_line(error), "lost": True}
        except AnsibleError as error:
            return {"error": _one_line(error)}
        finally:
            self._remove_temporary_files()
        if result.get("failed"):
            output = f"{result.get('module_stdout', '')} {result.get('module_stderr', '')}".strip()
            # From ansible-core 2.19, a module that crashes has no `msg` yet.
            crash = getattr(result.get("exception"), "event", None)
            return {
                "error": _one_line(output[-300:] or result.get("msg") or getattr(crash, "msg", "the module failed"))
            }
        # Keep only the facts that name the Python interpreter, so that later tasks need not search for it.
        pythons = {DISCOVERED: result.pop("ansible_facts", {}).get(DISCOVERED), interpreter.FACT: self.found_python}
        facts = {name: path for name, path in pythons.items() if path}
        return {**result, **({"ansible_facts": facts} if facts else {})}

    def call_as_root(
        self, module: str, args: Mapping[str, Any], task_vars: Mapping[str, Any]
    ) -> tuple[dict[str, Any], bool]:
        """Like `call`, and whether later tasks should use become.

        Ansible cannot know that a login from the SSH configuration is root already, and so needs no sudo.
        """
        answer = self.call(module, args, task_vars)
        if self._connection.become and _NO_SUDO.search(answer.get("error", "")):
            self._connection.set_become_plugin(None)
            direct = self.call(module, args, task_vars)
            if direct.get("is_root"):
                return direct, False
        return answer, True

    def _remove_temporary_files(self) -> None:
        try:
            self._remove_tmp_path(self._connection._shell.tmpdir)
        except AnsibleConnectionFailure:
            self._connection._shell.tmpdir = None
