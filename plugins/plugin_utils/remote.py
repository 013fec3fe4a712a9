"""The base of every action that reaches a node: no call waits for ever, and modules get a Python that can run them."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator, Mapping
from typing import Any

from ansible.errors import AnsibleConnectionFailure

from . import deadlines, interpreter, ssh, watchdog
from .piping import PipingAction


class RemoteAction(PipingAction):
    _watched = False
    #: The Python that this task found, for the next task to start with.
    found_python: str | None = None

    @functools.cached_property
    def _link(self) -> ssh.Link | None:
        link = ssh.link(self._connection)
        if link:
            link.keep_alive()
        return link

    def has_terminal(self) -> bool:
        return bool(self._link and self._link.forces_terminal)

    @contextlib.contextmanager
    def within(self, seconds: float) -> Iterator[None]:
        """Bound the calls to the node in this block. Where blocks are nested, the outermost sets the limit."""
        if self._watched:
            yield
            return
        self._watched = True
        try:
            with watchdog.watching(seconds, self._link):
                yield
        except AnsibleConnectionFailure:
            self._connection._shell.tmpdir = None  # Otherwise Ansible would hang again while trying to remove it.
            raise
        finally:
            self._watched = False

    def module_deadline(self, name: str, args: Mapping[str, Any]) -> float:
        return deadlines.of_module(name, args)

    def _low_level_execute_command(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        with self.within(deadlines.ROUND_TRIP):
            result: dict[str, Any] = super()._low_level_execute_command(*args, **kwargs)
        return result

    def _execute_module(
        self,
        module_name: str | None = None,
        module_args: Mapping[str, Any] | None = None,
        tmp: None = None,
        task_vars: Mapping[str, Any] | None = None,
        **more: Any,
    ) -> dict[str, Any]:
        variables, name = task_vars or {}, module_name or self._task.resolved_action or self._task.action
        args = self._task.args if module_args is None else module_args
        seconds = self.module_deadline(name, args)

        def attempt(python: str | None) -> dict[str, Any]:
            with self.within(seconds):
                chosen = self._with_python(variables, python) if python else variables
                return self.run_module(name, args, chosen, **more)

        known = self.found_python or self._remembered_python(variables)
        result = attempt(known)
        # If the user named an interpreter and it is missing, report that instead of choosing another.
        is_ours_to_choose = known or str(variables.get("ansible_python_interpreter", "auto")).startswith("auto")
        if interpreter.is_too_old(result) or (is_ours_to_choose and interpreter.is_missing(result)):
            least = interpreter.needed(result)
            search = self._low_level_execute_command(interpreter.search_command(least), sudoable=False)
            self.found_python = interpreter.found(search["stdout"])
            if not self.found_python:
                return {"failed": True, "msg": interpreter.advice(least)}
            result = attempt(self.found_python)
        return result

    def _remembered_python(self, variables: Mapping[str, Any]) -> str | None:
        """The facts are those of the inventory host, so they say nothing of a host that the task is delegated to."""
        fact = variables.get("ansible_facts", {}).get(interpreter.FACT)
        return None if self._task.delegate_to else interpreter.plain_path(fact)

    def _with_python(self, variables: Mapping[str, Any], python: str) -> Mapping[str, Any]:
        choice, delegate = {"ansible_python_interpreter": python}, self._task.delegate_to
        if delegate:
            delegated = {**variables["ansible_delegated_vars"][delegate], **choice}
            return {**variables, "ansible_delegated_vars": {delegate: delegated}}
        return {**variables, **choice}
