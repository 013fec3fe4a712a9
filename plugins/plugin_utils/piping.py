"""Run one of our modules from a bundle, and give the result that Ansible's own way of running it would give."""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import importlib
import json
import re
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Callable

from ansible import constants
from ansible.executor.interpreter_discovery import discover_interpreter
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.plugins.action import ActionBase
from ansible.release import __version__ as ansible_version

from ..module_utils import entry
from ..module_utils.policy import VARIABLES
from . import bundle, imports

COLLECTION = "nodemend.gpu."
DISCOVERED = "discovered_interpreter_python"
#: Keys with which a node could set facts or change the inventory. None of our modules returns one.
_STEERS_ANSIBLE = re.compile(r"_?ansible_|add_(host|group)$")
_NEEDS_TERMINAL = re.compile(r"(?m)^sudo: .*(tty|terminal)")
_ANSIBLE = tuple(map(int, ansible_version.split(".")[:2]))
_BUNDLE = VARIABLES["nodemend_bundle"]


def _of_this_run(name: str) -> Path:
    """Each task has a worker of its own, so they share what they learn in files that Ansible removes as it ends."""
    return Path(constants.DEFAULT_LOCAL_TMP, f"nodemend-{name}")


def _once_a_run(name: str, build: Callable[[], bytes]) -> bytes:
    path, part = _of_this_run(name), _of_this_run(f"{name}.part")
    with _of_this_run(f"{name}.lock").open("wb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            part.write_bytes(build())
            part.rename(path)
    return path.read_bytes()


def argument_spec(module: str) -> dict[str, Any]:
    loaded = importlib.import_module(f"{imports.PACKAGE}.modules.{module}")
    return {**loaded.SPEC, **(entry.RUN if hasattr(loaded, "serve_writer") else {})}


def _masked(result: dict[str, Any], secrets: set[str]) -> dict[str, Any]:
    """From ansible-core 2.22, validating an argument with `no_log` is enough to have it masked."""
    if not secrets or _ANSIBLE >= (2, 22):
        return result
    from ansible.module_utils.common.parameters import remove_values

    return dict(remove_values(result, secrets))


def _untrusted(result: dict[str, Any]) -> dict[str, Any]:
    """Before ansible-core 2.19, text that is not marked is taken for a template."""
    if _ANSIBLE >= (2, 19):
        return result
    from ansible.utils.unsafe_proxy import wrap_var

    return dict(wrap_var(result))


def _is_pipelining_configured(connection: Any, variables: Mapping[str, Any]) -> bool:
    """Ansible puts its own default among a task's variables, so this asks those of the host."""
    of_host = variables["hostvars"][variables["inventory_hostname"]]
    _, origin = constants.config.get_config_value_and_origin(
        "pipelining", plugin_type="connection", plugin_name=connection.transport, variables=of_host
    )
    return bool(origin != "default")


class PipingAction(ActionBase):  # type: ignore[misc]
    def has_terminal(self) -> bool:
        """Whether the connection forces a terminal, which would garble a bundle."""
        return False

    def run_module(
        self, name: str, args: Mapping[str, Any], variables: Mapping[str, Any], **more: Any
    ) -> dict[str, Any]:
        is_plain_call = name.startswith(COLLECTION) and not (self._task.async_val or self._task.delegate_to)
        is_wanted = is_plain_call and _BUNDLE.parse(self._templar.template(variables.get(_BUNDLE.name)))
        result = self._from_bundle(name[len(COLLECTION) :], args, variables) if is_wanted else None
        if result is None:
            return dict(super()._execute_module(name, dict(args), task_vars=variables, **more))
        return result

    def _from_bundle(self, module: str, args: Mapping[str, Any], variables: Mapping[str, Any]) -> dict[str, Any] | None:
        """None if nothing has run, and Ansible is to run the module in its own way."""
        with self._pipelining_unless_refused(variables):
            if not self._is_pipelining_enabled("new") or self.has_terminal():
                return None
            spec = json.loads(_once_a_run(f"{module}.spec", lambda: json.dumps(argument_spec(module)).encode()))
            validated = ArgumentSpecValidator(spec).validate(dict(args))
            if validated.error_messages:
                return None  # The module has Ansible's usual message for that.
            python, is_discovered = self._python(variables)
            result = self._pipe(module, validated.validated_parameters, python, variables["inventory_hostname"])
        if result is None:
            return None
        result = _masked(result, validated._no_log_values)
        result = {key: value for key, value in result.items() if not _STEERS_ANSIBLE.match(key)}
        return _untrusted({**result, **({"ansible_facts": {DISCOVERED: python}} if is_discovered else {})})

    @contextlib.contextmanager
    def _pipelining_unless_refused(self, variables: Mapping[str, Any]) -> Iterator[None]:
        """Ansible's default is off only for the sake of sudo's `requiretty`, and that shows before anything runs."""
        connection, become = self._connection, self._connection.become
        is_known_to_work = connection.transport in ("ssh", "local") and (not become or become.name == "sudo")
        is_off = is_known_to_work and not connection.get_option("pipelining")
        if not is_off or _is_pipelining_configured(connection, variables) or _of_this_run("requiretty").exists():
            yield
            return
        connection.set_option("pipelining", True)
        try:
            yield
        finally:
            connection.set_option("pipelining", False)

    def _python(self, variables: Mapping[str, Any]) -> tuple[str, bool]:
        """The node's interpreter, as Ansible chooses it, and whether it had to be discovered."""
        chosen = self._templar.template(constants.config.get_config_value("INTERPRETER_PYTHON", variables=variables))
        if chosen and not chosen.startswith("auto"):
            return chosen, False
        known = variables.get("ansible_facts", {}).get(DISCOVERED)
        return known or discover_interpreter(self, "python", chosen or "auto", variables), not known

    def _pipe(self, module: str, params: Mapping[str, Any], python: str, host: str) -> dict[str, Any] | None:
        start = self._connection._shell.build_module_command(self._compute_environment_string(), f"#!{python}", "")
        command = f"{start.strip()} {shlex.join(bundle.ARGUMENTS)}"
        modes = bool(self._task.check_mode), bool(self._task.diff)

        def send(form: str) -> dict[str, Any]:
            code = _once_a_run(f"{module}.{form}", lambda: bundle.FORMS[form](module))
            packed = bundle.build(module, params, {form: code}, *modes)
            return dict(self._low_level_execute_command(command, in_data=packed))

        # Bytecode comes only from the controller: what one node has compiled is not to be run on another.
        # Until a host has said which Python it has, it is taken for one like the others.
        digest = hashlib.sha256(f"{host} {python}".encode()).hexdigest()
        same_here, other_somewhere = _of_this_run(f"same-python-{digest}"), _of_this_run("other-python")
        form = "bytecode" if same_here.exists() or not other_somewhere.exists() else "sources"
        done = send(form)
        if _NEEDS_TERMINAL.search(done["stderr"]) and not bundle.has_started(done["stdout"]):
            _of_this_run("requiretty").touch()
            return None
        if bundle.SAME_PYTHON in done["stdout"]:
            same_here.touch()
        elif bundle.OTHER_PYTHON in done["stdout"] and form == "bytecode":
            other_somewhere.touch()
            done = send("sources")
        return bundle.answer(done["stdout"]) or {
            "failed": True,
            "msg": "the module gave no result",
            "module_stdout": bundle.other_output(done["stdout"]),
            "module_stderr": done["stderr"],
            "rc": done["rc"],
        }
