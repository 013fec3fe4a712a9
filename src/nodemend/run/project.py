"""The user's Ansible project: its ansible.cfg, and the folder whose variables and plugins a playbook there sees."""

import configparser
import contextlib
import os
import shlex
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path

from ansible_collections.nodemend.gpu.plugins.module_utils.formats import bounds
from nodemend.errors import BadInput, warn

VARIABLE_FOLDERS = ("group_vars", "host_vars")
#: Keys of ansible.cfg whose relative paths start at that file, and what separates the paths.
_PATH_LISTS = {"collections_path": ":", "collections_paths": ":", "inventory": ",", "playbook_dir": "\0"}


def _here() -> Path | None:
    """The working directory, or None if it is deleted or inaccessible, as a home on NFS often is to root."""
    try:
        os.stat(".")
        return Path.cwd()
    except OSError:
        return None


def _anyone_can_write_here() -> bool:
    return _here() is not None and bool(os.stat(".").st_mode & stat.S_IWOTH)


def _keys(path: Path) -> dict[str, str]:
    parser = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes=";")
    try:
        parser.read(path, encoding="utf-8-sig")
    except (configparser.Error, UnicodeError):
        return {}  # Ansible will say what is wrong with it.
    keys = {key: value for section in parser.values() for key, value in section.items()}
    for key, separator in _PATH_LISTS.items():
        if keys.get(key):
            entries = (os.path.expandvars(os.path.expanduser(entry.strip())) for entry in keys[key].split(separator))
            keys[key] = separator.join(str(path.absolute().parent / entry) for entry in entries if entry)
    return keys


def configuration() -> dict[str, str]:
    """The keys of the ansible.cfg that Ansible will use. Asking Ansible would cost half a second."""
    here = [] if _anyone_can_write_here() else ["ansible.cfg"]
    given = os.environ.get("ANSIBLE_CONFIG", "")
    for name in (given, given and f"{given}/ansible.cfg", *here, "~/.ansible.cfg", "/etc/ansible/ansible.cfg"):
        if os.path.isfile(os.path.expanduser(name)):
            return _keys(Path(name).expanduser())
    return {}


def setting(key: str, variable: str) -> str:
    """A key of ansible.cfg, or the environment variable that outranks it."""
    return os.environ.get(variable) or configuration().get(key, "")


def has_variables(path: Path | None) -> bool:
    return path is not None and any(os.path.isdir(path / name) for name in VARIABLE_FOLDERS)


def folder() -> Path | None:
    """The working directory, or Ansible's `playbook_dir` if the working directory has no variables of its own."""
    here, named = _here(), setting("playbook_dir", "ANSIBLE_PLAYBOOK_DIR")
    if has_variables(here) and not _anyone_can_write_here():
        return here
    if named:
        return Path(named).expanduser().resolve()
    if has_variables(here):
        # Variables can run commands, so do not read what anyone could have written. Ignoring them is not safe either.
        raise BadInput(
            f"any user can write to {here}, so its group_vars and host_vars are not trusted: "
            "run `chmod o-w .`, or set ANSIBLE_PLAYBOOK_DIR=. to use them anyway"
        )
    return None if _anyone_can_write_here() else here


def applies_to_this_machine() -> bool:
    """Whether a check without an inventory takes its policy from the project.

    An admin may well run that check as root in a user's job folder, and variables can run commands.
    """
    here = _here()
    named = setting("playbook_dir", "ANSIBLE_PLAYBOOK_DIR")
    if here and (has_variables(here) or named) and not os.environ.get("ANSIBLE_PLAYBOOK_DIR"):
        trusted_owners = (0, os.geteuid(), int(os.environ.get("SUDO_UID", 0)))
        if _anyone_can_write_here() or here.stat().st_uid not in trusted_owners:
            warn(f"the variables in {here} are not yours alone, and are not read; ANSIBLE_PLAYBOOK_DIR=. reads them")
            return False
    return has_variables(folder())


def _sources(inventory: Sequence[str]) -> list[Path]:
    return [Path(os.path.expanduser(source)) for source in inventory if os.path.exists(os.path.expanduser(source))]


def _homes(inventory: Sequence[str]) -> list[Path]:
    return list(filter(None, [folder(), *(source.parent for source in _sources(inventory))]))


def variable_files(inventory: Sequence[str]) -> Iterator[str]:
    """The text of the inventory, and of the variables beside it and in the project."""
    return _texts({*_sources(inventory), *(home / name for home in _homes(inventory) for name in VARIABLE_FOLDERS)})


def role_files(inventory: Sequence[str]) -> Iterator[str]:
    """The text of the roles beside the inventory and in the project, which a site's check may name."""
    parts = ("tasks", "handlers", "templates", "defaults", "vars")
    return _texts({top for home in _homes(inventory) for part in parts for top in home.glob(f"roles/*/{part}")})


def _texts(tops: set[Path]) -> Iterator[str]:
    for top in tops:
        for path in filter(os.path.isfile, [top, *top.rglob("*")]):
            # Ansible will say what is wrong with a file that it needs.
            with contextlib.suppress(OSError, bounds.OverLimit):
                yield bounds.read(str(path)).decode(errors="replace")


def unused_inventory() -> str | None:
    """What to tell a user who has a default inventory, and gave no `-i`."""
    sources = [source for source in setting("inventory", "ANSIBLE_INVENTORY").split(",") if os.path.exists(source)]
    if not sources:
        return None
    flags = shlex.join(word for source in sources for word in ("-i", os.path.relpath(source)))
    return f"without -i the target is this machine alone; for the inventory in your Ansible configuration, add {flags}"
