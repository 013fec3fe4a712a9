"""The environment for Ansible: the user's own configuration, with our defaults only where that is silent."""

import configparser
import locale
import os
from pathlib import Path

import nodemend

#: The directory that holds `ansible_collections`, in a wheel and in a checkout alike.
COLLECTIONS = Path(nodemend.__file__).parent.parent
_USUAL_COLLECTIONS = "~/.ansible/collections:/usr/share/ansible/collections"
#: Ansible's own are 5 forks, and several SSH round trips for each task.
_FASTER = {"forks": ("ANSIBLE_FORKS", "32"), "pipelining": ("ANSIBLE_PIPELINING", "true")}


def _configuration() -> dict[str, str]:
    """The keys of the ansible.cfg that Ansible will use. Asking Ansible would cost half a second."""
    here = [] if os.stat(".").st_mode & 0o002 else ["ansible.cfg"]
    given = os.environ.get("ANSIBLE_CONFIG", "")
    for name in (given, given and f"{given}/ansible.cfg", *here, "~/.ansible.cfg", "/etc/ansible/ansible.cfg"):
        path = Path(name).expanduser()
        if path.is_file():
            parser = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes=";")
            try:
                parser.read(path, encoding="utf-8-sig")
            except (configparser.Error, UnicodeError):
                return {}  # Ansible will say what is wrong with it.
            keys = {key: value for section in parser.values() for key, value in section.items()}
            listed = keys.get("collections_path") or keys.get("collections_paths")
            if listed:
                entries = (os.path.expandvars(os.path.expanduser(entry)) for entry in listed.split(":"))
                keys["collections_path"] = ":".join(str(path.absolute().parent / entry) for entry in entries)
            return keys
    return {}


def environment() -> dict[str, str]:
    configured = _configuration()
    theirs = os.environ.get("ANSIBLE_COLLECTIONS_PATH") or configured.get("collections_path") or _USUAL_COLLECTIONS
    return {
        **{name: value for key, (name, value) in _FASTER.items() if key not in configured},
        **os.environ,
        **({} if locale.getencoding().lower() in ("utf-8", "utf8") else {"LC_ALL": "C.UTF-8"}),
        # Ours first, or an older copy from Galaxy would win.
        "ANSIBLE_COLLECTIONS_PATH": f"{COLLECTIONS}:{theirs}",
        "ANSIBLE_STDOUT_CALLBACK": "nodemend.gpu.events",
        "ANSIBLE_NOCOLOR": "true",
        "ANSIBLE_FORCE_COLOR": "false",
        "ANSIBLE_RETRY_FILES_ENABLED": "false",
        # A misspelt host or a broken inventory must not quietly shrink the target.
        "ANSIBLE_HOST_PATTERN_MISMATCH": "error",
        "ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED": "true",
    }
