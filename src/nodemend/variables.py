"""Read `-e` as Ansible does, early enough to reject a wrong variable before anything runs."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from ansible_collections.nodemend.gpu.plugins.module_utils import catalogue
from ansible_collections.nodemend.gpu.plugins.module_utils.formats import values
from ansible_collections.nodemend.gpu.plugins.module_utils.policy import VARIABLES, Policy, PolicyError
from nodemend.errors import BadInput

#: A value that only Ansible can read.
VAULTED = "{{ vault }}"


def _yaml(source: str, data: bytes) -> Mapping[str, object]:
    import yaml  # Most runs pass no file.

    class Loader(yaml.SafeLoader):
        pass

    for tag in ("!vault", "!unsafe"):
        Loader.add_constructor(tag, lambda _, node: VAULTED if node.tag == "!vault" else node.value)
    try:
        document = yaml.load(data, Loader)
    except yaml.MarkedYAMLError as error:
        # Not the error's own text, which quotes the line and so perhaps a password.
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise BadInput(f"{source}{line}: {error.problem}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise BadInput(f"{source}: not YAML in UTF-8 ({str(error).splitlines()[0]})") from None
    if document is not None and not isinstance(document, dict):
        raise BadInput(f"{source}: expected variables, written as `name: value`")
    return {str(name): value for name, value in (document or {}).items()}


def _one(argument: str) -> Mapping[str, object]:
    if argument.startswith("@"):
        try:
            data = Path(argument[1:]).expanduser().read_bytes()
        except OSError as error:
            raise BadInput(f"cannot read {argument[1:]}: {error.strerror}") from None
        return {argument: VAULTED} if data.startswith(b"$ANSIBLE_VAULT") else _yaml(argument[1:], data)
    if argument.startswith(("{", "[")):
        return _yaml("-e", argument.encode(errors="surrogateescape"))
    try:
        return values.assignments(argument)
    except ValueError as error:
        raise BadInput(str(error)) from None


def _needs_ansible(value: object) -> bool:
    return "{{" in str(value) or "{%" in str(value)


def read_policy(arguments: Iterable[str], flags: Mapping[str, object], through_ansible: bool) -> Policy:
    """The policy that `-e` and the flags give. Templates and vaults are left to Ansible, if it is to run."""
    variables = {name: value for argument in arguments for name, value in _one(argument).items()}
    deferred = [name for name, value in variables.items() if _needs_ansible(value)]
    for name in () if through_ansible else deferred:
        if name in VARIABLES or name.startswith("@"):
            raise BadInput(f"{name} is a template or in a vault, which needs Ansible: add -i with an inventory")
    try:
        catalogue.reject_misspelt(variables, strict=True)
        return catalogue.policy_from({**{k: v for k, v in variables.items() if k not in deferred}, **flags})
    except PolicyError as error:
        raise BadInput(str(error)) from None
