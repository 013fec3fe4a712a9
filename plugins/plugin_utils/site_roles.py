"""Find the site's roles on the controller. Their names come from its own policy, never from a node."""

from __future__ import annotations

import contextlib
import os
import stat
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.errors import AnsibleError
from ansible.playbook.role import Role
from ansible.playbook.role.include import RoleInclude
from ansible.utils.collection_loader import AnsibleCollectionRef

from ..module_utils import catalogue
from ..module_utils.finding import Disruption
from ..module_utils.formats.text import error_line
from ..module_utils.policy import Policy, PolicyError

_OUR_ROLES = Path(__file__).resolve().parents[2] / "roles"
INCLUDES_OURS = "it uses a role of nodemend.gpu, which cannot run inside a repair; name a role of your own by its path"


def _folders(task_vars: Mapping[str, Any]) -> list[Path]:
    """The playbook is ours and lies in the collection, so Ansible alone would not look in the user's project."""
    homes = [Path(task_vars["playbook_dir"])]
    with contextlib.suppress(OSError):
        # A role runs as root on the nodes, so take none from where anyone could have put it.
        if not os.stat(".").st_mode & stat.S_IWOTH:
            homes.append(Path.cwd())
    sources = [Path(source) for source in task_vars.get("ansible_inventory_sources", ()) if os.path.exists(source)]
    homes += [home for source in sources for home in (source, source.parent) if home.is_dir()]
    folders = [*(home.absolute() / "roles" for home in homes), *map(Path, constants.DEFAULT_ROLES_PATH)]
    return [folder for folder in dict.fromkeys(folders) if folder.resolve() != _OUR_ROLES]


def _locate(name: str, task_vars: Mapping[str, Any]) -> str:
    """A path, or a name in a collection. By a short name, a site's `driver` would be taken for nodemend.gpu.driver."""
    folders = _folders(task_vars)
    for folder in folders:
        if os.path.isdir(folder / name):
            return str(folder / name)
    if AnsibleCollectionRef.is_valid_fqcr(name, "role"):
        return name
    raise PolicyError(f"it is in none of {', '.join(map(str, folders))}")


def _tags(document: object) -> Iterator[str]:
    for task in document if isinstance(document, list) else ():
        if isinstance(task, Mapping):
            tags = task.get("tags") or []
            yield from (str(tag).strip() for tag in (tags if isinstance(tags, list) else str(tags).split(",")))
            for part in ("block", "rescue", "always"):
                yield from _tags(task.get(part))


def _require_runnable(task: Any, located: str) -> None:
    """Load the role as Ansible will, which finds a missing dependency, bad YAML and an unknown module."""
    play, loader = task.play, task.get_loader()
    role = Role.load(RoleInclude.load(located, play, None, None, task.get_variable_manager(), loader), play)
    if not role.get_task_blocks() and not role.get_direct_dependencies():
        raise PolicyError("it has no tasks in tasks/main.yml")
    if any(Path(each._role_path).resolve().parent == _OUR_ROLES for each in role.get_all_dependencies()):
        raise PolicyError(INCLUDES_OURS)
    # Our playbooks' plays are tagged `always`. Every task inherits that, and it outranks `never`.
    for each in (role, *role.get_all_dependencies()) if "always" in task.tags else ():
        for path in sorted(Path(each._role_path, "tasks").rglob("*.y*ml")):
            if "never" in _tags(loader.load_from_file(str(path))):
                raise PolicyError(f"{path} has a task tagged `never`, which a rollout would run; guard it with `when`")


def permitted(
    task: Any, policy: Policy, task_vars: Mapping[str, Any], approved: Mapping[str, Any] | None = None
) -> list[dict[str, Any]]:
    """Each `role` that this run may apply on the host, with the `ids` that it repairs.

    Raises `PolicyError` if the role of any selected check cannot be run, whether or not this host needs it.
    """
    if policy.for_next_boot or not policy.site_checks:
        return []
    allowed = policy.allowed
    if approved:
        allowed = min(allowed, max(Disruption.named(approved["disruption"]), Disruption.RESTART))
    located: dict[str, str] = {}
    ids: dict[str, list[str]] = {}
    for name, check in policy.site_checks.items():
        if not check.role or not catalogue.selects(policy, name) or name in policy.nodemend_ignore:
            continue
        try:
            if check.role not in located:
                located[check.role] = _locate(check.role, task_vars)
                _require_runnable(task, located[check.role])
        except (AnsibleError, PolicyError) as error:
            why = error_line(" ".join(str(error).split()))
            raise PolicyError(f"nodemend_site_checks: the role {check.role} of {name} cannot be run: {why}") from None
        if Disruption.named(check.disruption) <= allowed and (not approved or name in approved["ids"]):
            ids.setdefault(located[check.role], []).append(name)
    return [{"role": role, "ids": names} for role, names in ids.items()]
