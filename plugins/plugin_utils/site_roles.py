"""Find the site's roles on the controller. Their names come from its own policy, never from a node."""

from __future__ import annotations

import contextlib
import os
import stat
from collections.abc import Mapping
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
from . import role_files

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


def _load(task: Any, located: str) -> Any:
    """As Ansible will, which finds a missing dependency, bad YAML and an unknown module."""
    include = RoleInclude.load(located, task.play, None, None, task.get_variable_manager(), task.get_loader())
    return Role.load(include, task.play)


def _with_dependencies(role: Any) -> list[Path]:
    return [Path(each._role_path).resolve() for each in (role, *role.get_all_dependencies())]


def _reached(task: Any, folders: list[Path]) -> list[Path]:
    """These roles, and those of the site's that they include."""
    found = list(folders)
    for folder in found:
        for name in role_files.included_roles(folder, task.get_loader()):
            # One that does not load fails by itself, if the role ever gets to it.
            with contextlib.suppress(AnsibleError):
                beside = folder.parent / name
                more = _with_dependencies(_load(task, str(beside) if beside.is_dir() else name))
                found += [each for each in more if each not in found and each.parent != _OUR_ROLES]
    return found


def _require_runnable(task: Any, located: str, task_vars: Mapping[str, Any]) -> list[Path]:
    """The folders of the role and of those that it uses."""
    role = _load(task, located)
    if not role.get_task_blocks() and not role.get_direct_dependencies():
        raise PolicyError("it has no tasks in tasks/main.yml")
    if any(folder.parent == _OUR_ROLES for folder in _with_dependencies(role)):
        raise PolicyError(INCLUDES_OURS)
    # Our playbooks' plays are tagged `always`. Every task inherits that, and it outranks `never`.
    runs_never = "always" in task.tags and "never" not in task_vars.get("ansible_skip_tags", ())
    folders = _reached(task, _with_dependencies(role))
    for folder in folders:
        for hazard in role_files.hazards(folder, task.get_loader(), runs_never):
            raise PolicyError(hazard)
    return folders


def permitted(
    task: Any, policy: Policy, task_vars: Mapping[str, Any], approved: Mapping[str, Any] | None = None
) -> list[dict[str, Any]]:
    """Each `role` that this run may apply on the host, with the `ids` that it repairs, and for a plan its `digest`.

    Raises `PolicyError` if the role of any selected check cannot be run, whether or not this host needs it.
    """
    if policy.for_next_boot or not policy.site_checks:
        return []
    allowed = policy.allowed
    if approved:
        allowed = min(allowed, max(Disruption.named(approved["disruption"]), Disruption.RESTART))
    has_plan = policy.nodemend_plan or policy.nodemend_save_plan
    found: dict[str, dict[str, str]] = {}
    ids: dict[str, list[str]] = {}
    for name, check in policy.site_checks.items():
        if not check.role or not catalogue.selects(policy, name) or name in policy.nodemend_ignore:
            continue
        try:
            role = _locate(check.role, task_vars)
            if role not in found:
                folders = _require_runnable(task, role, task_vars)
                found[role] = {"digest": role_files.digest(folders)} if has_plan else {}
        except (AnsibleError, PolicyError, OSError) as error:
            why = error_line(" ".join(str(error).split()))
            raise PolicyError(f"nodemend_site_checks: the role {check.role} of {name} cannot be run: {why}") from None
        if Disruption.named(check.disruption) <= allowed and (not approved or name in approved["ids"]):
            ids.setdefault(role, []).append(name)
    return [{"role": role, "ids": names, **found[role]} for role, names in ids.items()]
