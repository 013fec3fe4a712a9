"""The environment for Ansible: the user's own configuration, with our defaults only where that is silent."""

import locale
import os
from pathlib import Path

import nodemend
from nodemend.run import project

#: The directory that holds `ansible_collections`, in a wheel and in a checkout alike.
COLLECTIONS = Path(nodemend.__file__).parent.parent
_USUAL_COLLECTIONS = "~/.ansible/collections:/usr/share/ansible/collections"
#: Ansible's defaults are slow: 5 forks, and several SSH round trips for each task.
_SPEED_DEFAULTS = {"forks": ("ANSIBLE_FORKS", "32"), "pipelining": ("ANSIBLE_PIPELINING", "true")}
#: What Ansible would ask for on each run, as a key of ansible.cfg and as a variable. The command asks once instead.
PROMPTS = {
    "ask_pass": "ANSIBLE_ASK_PASS",
    "become_ask_pass": "ANSIBLE_BECOME_ASK_PASS",
    "ask_vault_pass": "ANSIBLE_ASK_VAULT_PASS",
}


def environment(folder: Path | None = None) -> dict[str, str]:
    """`folder` is the user's project."""
    configured = project.configuration()
    listed = configured.get("collections_path") or configured.get("collections_paths")
    user_paths = os.environ.get("ANSIBLE_COLLECTIONS_PATH") or listed or _USUAL_COLLECTIONS
    if folder and (folder / "collections").is_dir():
        user_paths = f"{folder / 'collections'}:{user_paths}"
    return {
        **{name: value for key, (name, value) in _SPEED_DEFAULTS.items() if key not in configured},
        **os.environ,
        **({} if locale.getencoding().lower() in ("utf-8", "utf8") else {"LC_ALL": "C.UTF-8"}),
        # Ours first, or an older copy from Galaxy would win.
        "ANSIBLE_COLLECTIONS_PATH": f"{COLLECTIONS}:{user_paths}",
        "ANSIBLE_STDOUT_CALLBACK": "nodemend.gpu.events",
        **dict.fromkeys(PROMPTS.values(), "false"),
        # The other choices look for group_vars beside each task's file, which is in the collection.
        "ANSIBLE_PLAYBOOK_VARS_ROOT": "top",
        "ANSIBLE_NOCOLOR": "true",
        "ANSIBLE_FORCE_COLOR": "false",
        "ANSIBLE_RETRY_FILES_ENABLED": "false",
        # A misspelt host or a broken inventory must not quietly shrink the target.
        "ANSIBLE_HOST_PATTERN_MISMATCH": "error",
        "ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED": "true",
    }
