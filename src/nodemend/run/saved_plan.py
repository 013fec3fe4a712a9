"""What `--save-plan` and `--plan` add to a repair. The playbook saves and compares; this prepares its variables."""

import json
import os
import re
from collections.abc import Iterator

from ansible_collections.nodemend.gpu.plugins.module_utils.policy import Policy
from ansible_collections.nodemend.gpu.plugins.plugin_utils.plans import file, variables
from ansible_collections.nodemend.gpu.plugins.plugin_utils.plans.file import BadPlan, SavedPlan
from nodemend.errors import BadInput

_WORD = re.compile(r"[\w.,%+-]+", re.ASCII)


def _absolute(path: str) -> str:
    return os.path.abspath(os.path.expanduser(path))


def to_save(path: str, command_line: Policy) -> dict[str, object]:
    """The variables for a dry run that saves its plan. A wrong destination is refused now, and not after the run."""
    try:
        file.destination(path)
    except BadPlan as error:
        raise BadInput(str(error)) from None
    return {"nodemend_save_plan": _absolute(path), "__nodemend_options": variables.options(command_line)}


def read(path: str) -> SavedPlan:
    try:
        return file.read(path)
    except BadPlan as error:
        raise BadInput(str(error)) from None


def extra_vars(plan: SavedPlan) -> Iterator[str]:
    """The dry run's options as arguments of `-e`, in a form that a suggested command may repeat where possible."""
    for name, value in plan.options.items():
        text = ",".join(value) if name in ("nodemend_only", "nodemend_skip") and isinstance(value, list) else str(value)
        yield f"{name}={text}" if _WORD.fullmatch(text) else json.dumps({name: value})


def to_apply(path: str, plan: SavedPlan) -> dict[str, object]:
    """The variables for applying a plan. After `--from-log`, each host has areas of its own."""
    areas = {host: work.get("only", []) for host, work in plan.work.items()}
    narrower = {host: only for host, only in areas.items() if only != plan.options.get("nodemend_only", [])}
    if not variables.is_inert(narrower):
        raise BadInput(f"the plan {path} is damaged: a host or an area in it is a template")
    return {"nodemend_plan": _absolute(path), "__nodemend_areas": narrower}
