"""Read each host's policy and SSH settings, for a check that ClusterShell carries."""

from __future__ import annotations

import json
import os
import shlex
from collections import UserDict
from collections.abc import Mapping
from typing import Any

from ansible import constants, context
from ansible.errors import AnsibleError
from ansible.module_utils.parsing.convert_bool import boolean

from ..module_utils.policy import PolicyError
from ..plugin_utils.action import NodemendAction

#: With any of these, sudo needs more than `sudo -n`.
_SUDO_OPTIONS = ("become_pass", "become_exe", "become_flags")


class _Rendered(UserDict):  # type: ignore[type-arg]
    """Only what is read is rendered: a host's other variables may need facts."""

    def __init__(self, variables: Mapping[str, Any], templar: Any) -> None:
        super().__init__(variables)
        self._templar = templar

    def __getitem__(self, name: str) -> Any:
        return self._templar.template(self.data[name])


class _Host:
    """A host's settings as Ansible ranks them: its variables, the command line, the environment and ansible.cfg."""

    def __init__(self, variables: Mapping[str, Any]) -> None:
        self.variables = variables
        self.becomes = boolean(variables.get("ansible_become", True))

    def _chosen(self, kind: str, plugin: str, option: str) -> Any:
        """None in place of a default. The command line's options have the same names as the plugins'."""
        value, origin = constants.config.get_config_value_and_origin(
            option, plugin_type=kind, plugin_name=plugin, variables=self.variables
        )
        if not origin.startswith("var") and context.CLIARGS.get(option):
            return context.CLIARGS[option]
        return None if origin == "default" else value

    def _ssh(self, option: str) -> Any:
        return self._chosen("connection", "ssh", option)

    def obstacle(self) -> str | None:
        """Why only Ansible can reach it."""
        connection = self.variables.get("ansible_connection") or constants.DEFAULT_TRANSPORT
        if connection.rpartition(".")[2] not in ("ssh", "smart"):
            return f"the connection is {connection}"
        if self._ssh("password"):
            return "the login needs a password"
        method = self.variables.get("ansible_become_method") or constants.DEFAULT_BECOME_METHOD
        is_plain_sudo = (
            method.rpartition(".")[2] == "sudo"
            and self._chosen("become", "sudo", "become_user") in (None, "root")
            and not any(self._chosen("become", "sudo", option) for option in _SUDO_OPTIONS)
        )
        return None if is_plain_sudo or not self.becomes else "becoming root takes more than `sudo -n`"

    def _ssh_options(self) -> list[str]:
        """In Ansible's order, since ssh keeps the first value that it gets."""
        port, key = self._ssh("port"), self._ssh("private_key_file")
        return [
            *shlex.split(self._ssh("ssh_args") or ""),
            *(["-oStrictHostKeyChecking=no"] if self._ssh("host_key_checking") is False else []),
            *([f"-oPort={port}"] if port else []),
            *(["-i", os.path.expanduser(key)] if key else []),
            *shlex.split(self._ssh("ssh_common_args") or ""),
            *shlex.split(self._ssh("ssh_extra_args") or ""),
        ]

    def login(self) -> dict[str, Any]:
        python = constants.config.get_config_value("INTERPRETER_PYTHON", variables=self.variables)
        return {
            "address": self._ssh("host") or self.variables["inventory_hostname"],
            "user": self._ssh("remote_user"),
            "port": self._ssh("port"),
            "program": self._ssh("ssh_executable"),
            "options": self._ssh_options(),
            "python": None if not python or python.startswith("auto") else python,
            "becomes": self.becomes,
            "obstacle": self.obstacle(),
        }


class ActionModule(NodemendAction):
    knows_next_boot = True

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        hostvars, names = (task_vars or {})["hostvars"], (task_vars or {})["ansible_play_hosts_all"]
        # Loading a plugin makes its options known.
        self._shared_loader_obj.connection_loader.get("ssh", class_only=True)
        self._shared_loader_obj.become_loader.get("sudo", class_only=True)
        gateways = [name for name in self._task.args.get("gateways", ()) if name in hostvars]
        logins, is_checked = {}, set(names)
        by_policy: dict[str, list[str]] = {}
        for name in dict.fromkeys([*names, *gateways]):
            try:
                # As a task of that host would see them. `hostvars[name]` cannot render what refers to other hosts.
                variables = {**hostvars.raw_get(name), "hostvars": hostvars}
                self._templar.available_variables = variables
                logins[name] = _Host(_Rendered(variables, self._templar)).login()
                if name in is_checked:
                    by_policy.setdefault(json.dumps(self.host_policy(variables).public()), []).append(name)
            except (PolicyError, AnsibleError, TypeError, ValueError) as error:
                return {"failed": True, "bad_input": True, "msg": f"{name}: {error}"}
        policies = [{"policy": json.loads(policy), "hosts": hosts} for policy, hosts in by_policy.items()]
        # As text, which Ansible passes on without going through it.
        found = {"names": list(names), "policies": policies, "logins": logins}
        return {"changed": False, "logins": json.dumps(found, default=str)}
