"""Run a role's apply.yml on a fake node: Ansible evaluates the tasks, and each module's own function does the work."""

import functools
import importlib
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.parsing.dataloader import DataLoader
from ansible.template import Templar

from ansible_collections.nodemend.gpu.plugins.module_utils import entry
from ansible_collections.nodemend.gpu.plugins.module_utils.changes.writer import Writer
from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance import lease

ROLES = Path(__file__).parents[2] / "roles"
COLLECTION = "nodemend.gpu."
#: What `calls` evaluates as Ansible would. Any other keyword would be passed over in silence.
KEYWORDS = {"name", "when", "loop", "vars"}


class Call(NamedTuple):
    task: str
    item: object
    module: str
    arguments: dict


@functools.cache
def tasks(role):
    return DataLoader().load_from_file(str(ROLES / role / "tasks/apply.yml"), trusted_as_template=True)


def module_of(task):
    (module,) = task.keys() - KEYWORDS
    return module


def calls(role, variables):
    """What Ansible would run, with the arguments that it would pass."""
    found = []
    for task in tasks(role):
        for item in task.get("loop", [None]):
            templar = Templar(variables={**variables, **task.get("vars", {}), "item": item})
            if templar.evaluate_conditional(task.get("when", True)):
                found.append(Call(task["name"], item, module_of(task), templar.template(task[module_of(task)])))
    return found


def run_module(node, call):
    """As `entry.serve_writer` does, less the process and the lease. Returns the changes."""
    module = importlib.import_module(
        f"ansible_collections.{COLLECTION}plugins.modules.{call.module.removeprefix(COLLECTION)}"
    )
    with mock.patch.object(module, "serve_writer") as serve:
        module.main()
    spec, apply = serve.call_args.args
    result = ArgumentSpecValidator({**spec, **entry.RUN}).validate(call.arguments)
    assert result.error_messages == [], call
    params = result.validated_parameters
    run = lease.Run.from_json(params["run"], params["private"])
    node.forget()
    with Writer(node, run.policy, run.id) as writer:
        apply(writer, **{name: params[name] for name in spec})
    return writer.changes
