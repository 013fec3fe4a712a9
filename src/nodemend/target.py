"""The hosts that a command works on, and how Ansible reaches them."""

import codecs
import os
import re
import shlex
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ansible_collections.nodemend.gpu.plugins.module_utils.formats.text import redacted
from ansible_collections.nodemend.gpu.plugins.module_utils.policy import PRIVATE, VARIABLES
from nodemend import ranges
from nodemend.errors import BadInput

#: Beyond this, `-l` is left out of a suggested command: a repair leaves healthy hosts alone anyway.
_LONGEST_LIMIT = 8


def this_host() -> str:
    return os.uname().nodename.partition(".")[0]


def _fit_to_show(argument: str) -> str:
    """A suggested command ends up in tickets, so it repeats only the `-e` that cannot hold a password."""
    names = {word.partition("=")[0] for word in argument.split()}
    harmless = (VARIABLES.keys() - set(PRIVATE)) | {"ansible_user", "ansible_port", "ansible_connection"}
    return argument if argument.startswith("@") or names <= harmless else "..."


def _reject_byte_order_mark(path: str) -> None:
    """Ansible takes it for a part of the first name in an INI file."""
    if os.path.isfile(path) and not path.endswith((".yml", ".yaml", ".json")) and os.access(path, os.R_OK):
        with open(path, "rb") as file:
            if file.read(3).startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                raise BadInput(f"{path} starts with a byte order mark, which Ansible misreads; save it as plain UTF-8")


def _source(inventory: str) -> str:
    """A file or directory as it is, or a list with its ranges written out."""
    if os.path.exists(os.path.expanduser(inventory)):
        _reject_byte_order_mark(os.path.expanduser(inventory))
        return inventory
    if not ranges.is_list(inventory):
        raise BadInput(f"no inventory at {inventory}; for a list of hosts, end it with a comma: -i '{inventory},'")
    return ranges.host_list(inventory)


@dataclass(frozen=True)
class Target:
    inventory: Sequence[str] = ()
    limit: str | None = None
    user: str | None = None
    forks: int | None = None
    private_key: str | None = None
    become: bool = True
    ask_pass: bool = False
    ask_become_pass: bool = False
    ask_vault_pass: bool = False
    vault_password_file: Sequence[str] = ()
    vault_id: Sequence[str] = ()
    extra_vars: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.limit is not None and self.is_local:
            raise BadInput("-l needs -i: without an inventory the target is this machine")
        if self.limit is not None and not self.limit.strip(" ,:"):
            raise BadInput("-l is empty, which to Ansible would mean every host")

    @property
    def is_local(self) -> bool:
        return not self.inventory

    def _options(self, extra_vars: Iterable[str]) -> list[str]:
        pairs = [
            ("-u", self.user),
            ("-f", self.forks and str(self.forks)),
            ("--private-key", self.private_key),
            *(("--vault-password-file", path) for path in self.vault_password_file),
            *(("--vault-id", name) for name in self.vault_id),
            *(("-e", argument) for argument in extra_vars),
        ]
        return [word for flag, value in pairs if value for word in (flag, value)]

    def ansible_arguments(self) -> list[str]:
        """All but the limit and the passwords."""
        sources = [f"{this_host()},"] if self.is_local else map(_source, self.inventory)
        return [*(f"--inventory={source}" for source in sources), *self._options(self.extra_vars)]

    def connection_variables(self) -> dict[str, object]:
        local = {"ansible_connection": "local", "ansible_python_interpreter": sys.executable} if self.is_local else {}
        return {**local, **({} if self.become else {"ansible_become": False})}

    def command(self, name: str, hosts: Sequence[str] = (), *more: str) -> str:
        """A nodemend command for the same target, to show to the user."""
        narrow = 0 < len(hosts) <= _LONGEST_LIMIT and all(re.fullmatch(r"[\w.-]+", host) for host in hosts)
        limit = ",".join(hosts) if narrow and not self.is_local else self.limit
        switches = {
            "--no-become": not self.become,
            "-k": self.ask_pass,
            "-K": self.ask_become_pass,
            "-J": self.ask_vault_pass,
        }
        words = [
            *("nodemend", name),
            *(word for inventory in self.inventory for word in ("-i", inventory)),
            *(("-l", limit) if limit else ()),
            *self._options(map(_fit_to_show, self.extra_vars)),
            *(switch for switch, on in switches.items() if on),
            *more,
        ]
        return shlex.join(redacted(word) for word in words)
