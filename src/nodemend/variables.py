"""Read `-e` as Ansible does, early enough to reject a wrong variable before anything runs."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence

from ansible_collections.nodemend.gpu.plugins.module_utils import catalogue
from ansible_collections.nodemend.gpu.plugins.module_utils.formats import values
from ansible_collections.nodemend.gpu.plugins.module_utils.policy import VARIABLES, Policy, PolicyError
from nodemend.errors import BadInput, warn
from nodemend.run import project

#: A value that only Ansible can read.
VAULTED = "{{ vault }}"


class _Unsafe(str):
    """Text that is tagged `!unsafe`, and so is no template whatever braces it holds."""


def _yaml(source: str, data: bytes) -> Mapping[str, object]:
    from nodemend import yaml_input  # Most runs pass no file.

    class Loader(yaml_input.Loader):
        pass

    Loader.add_constructor("!vault", lambda _, node: VAULTED)
    Loader.add_constructor("!unsafe", lambda _, node: _Unsafe(node.value) if node.id == "scalar" else node.value)
    document = yaml_input.load(source, data, Loader)
    if document is not None and not isinstance(document, dict):
        raise BadInput(f"{source}: expected variables, written as `name: value`")
    return {str(name): value for name, value in (document or {}).items()}


def _file(path: str, through_ansible: bool) -> Mapping[str, object]:
    from nodemend import yaml_input

    expanded = os.path.expanduser(path)
    if through_ansible and os.path.exists(expanded) and not os.path.isfile(expanded):
        raise BadInput(f"-e @{path} is not a regular file, and Ansible has to read it again")
    data = yaml_input.read(path)
    return {f"@{path}": VAULTED} if data.startswith(b"$ANSIBLE_VAULT") else _yaml(path, data)


def _one(argument: str, through_ansible: bool) -> Mapping[str, object]:
    if argument.startswith("@"):
        return _file(argument[1:], through_ansible)
    if argument.startswith(("{", "[")):
        return _yaml("-e", argument.encode(errors="surrogateescape"))
    try:
        return values.assignments(argument)
    except ValueError as error:
        raise BadInput(str(error)) from None


def _needs_ansible(value: object) -> bool:
    if isinstance(value, (list, dict)):
        return any(map(_needs_ansible, [*value, *value.values()] if isinstance(value, dict) else value))
    return not isinstance(value, _Unsafe) and ("{{" in str(value) or "{%" in str(value))


def _read_by_templates(variables: Mapping[str, object], inventory: Sequence[str]) -> set[str]:
    """The variables, other than ours and Ansible's, that a template in the user's project or in another `-e` names."""
    others = {name for name in variables if name not in VARIABLES and not name.startswith(("ansible_", "@"))}
    if not others:
        return others
    texts = [*map(str, variables.values()), *project.variable_files(inventory)]
    if "nodemend_site_checks" in variables or any("nodemend_site_checks" in text for text in texts):
        texts += project.role_files(inventory)
    # Each match stops at the next opening, so that many unclosed templates do not take quadratic time.
    templates = (found for text in texts for found in re.findall(r"(?s)\{[{%](?:(?!\{[{%]|[}%]\}).)*", text))
    return others & {word for template in templates for word in re.findall(r"\w+", template)}


def _warn_of_misspelt_site_checks(policy: Policy, inventory: Sequence[str]) -> None:
    """Not an error: a vault or a plugin may define a check where we cannot see."""
    named = catalogue.undefined_site_checks(policy)
    texts = list(project.variable_files(inventory)) if named else []
    for name, where in named.items():
        word = name.partition(".")[2] or "nodemend_site_checks"
        if not any(re.search(rf"(?<![\w.]){word}\b", text) for text in texts):
            warn(f"{where}: no file of the inventory or the project defines {name}")


def read_policy(
    arguments: Iterable[str], flags: Mapping[str, object], through_ansible: bool, inventory: Sequence[str] = ()
) -> Policy:
    """The policy that `-e` and the flags give. Templates and vaults are left to Ansible, if it is to run."""
    variables = {name: value for argument in arguments for name, value in _one(argument, through_ansible).items()}
    deferred = [name for name, value in variables.items() if _needs_ansible(value)]
    if not through_ansible:
        for name in deferred:
            if name in VARIABLES or name.startswith("@"):
                raise BadInput(f"{name} is a template or in a vault, which needs Ansible: add -i with an inventory")
    used_by_templates = _read_by_templates(variables, inventory) if through_ansible else set()
    meant_for_us = [name for name in variables if name not in used_by_templates and not name.startswith("@")]
    try:
        catalogue.reject_misspelt(meant_for_us, strict=True)
        plain = {name: variables[name] for name in variables.keys() - deferred}
        policy = catalogue.policy_from({**plain, **flags})
        # What `-e` sets outranks the inventory, so then no host has other site checks.
        if not through_ansible or "nodemend_site_checks" in plain:
            catalogue.require_site_checks(policy)
    except PolicyError as error:
        raise BadInput(str(error)) from None
    # Not an error: a vault or a plugin may read it where we cannot see.
    for warning in catalogue.unread(meant_for_us):
        warn(warning)
    if "nodemend_site_checks" not in variables:
        _warn_of_misspelt_site_checks(policy, inventory)
    return policy
