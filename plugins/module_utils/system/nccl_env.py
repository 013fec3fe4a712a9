"""The value that NCCL would get for a setting: from the environment, the user's file or /etc/nccl.conf."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..formats import nccl_conf
from ..node import Forbidden, Node, remembered
from . import host


class Setting(NamedTuple):
    name: str
    value: str
    #: `FILE:LINE`, or None for the environment.
    place: str | None = None

    @property
    def number(self) -> int | None:
        """As C's strtoll reads it in base 0."""
        found = re.match(r"\s*([-+]?)(?:0[xX]([0-9a-fA-F]{1,15})|(0[0-7]{0,18})|([0-9]{1,18}))", self.value, re.ASCII)
        if not found:
            return None
        sign, hexadecimal, octal, decimal = found.groups()
        return int(sign + (hexadecimal or octal or decimal), 16 if hexadecimal else 8 if octal else 10)

    @property
    def path(self) -> str | None:
        return self.place and self.place.rpartition(":")[0]

    def __str__(self) -> str:
        return (
            f"{self.place} {self.name}={self.value}" if self.place else f"{self.name}={self.value} in the environment"
        )


def files(node: Node) -> list[str]:
    """Strongest first. Jobs on a host do not run as root, so root's own file says nothing about them."""
    home = node.environ.get("HOME") if host.in_job(node) or not node.is_root else None
    own = node.environ.get("NCCL_CONF_FILE") or (home and f"{home}/.nccl.conf")
    return [own, nccl_conf.PATH] if own else [nccl_conf.PATH]


def _text(node: Node, path: str) -> str:
    """NCCL passes over a file that it may not open. Seen from a host, other users may be able to open the system's."""
    try:
        return node.read(path) or ""
    except Forbidden:
        if path != nccl_conf.PATH or host.in_job(node):
            return ""
        raise


@remembered
def _from_files(node: Node) -> dict[str, Setting]:
    return {
        name: Setting(name, each.value, f"{path}:{each.line}")
        for path in reversed(files(node))
        for name, each in nccl_conf.effective(_text(node, path)).items()
    }


def setting(node: Node, name: str) -> Setting | None:
    return Setting(name, node.environ[name]) if name in node.environ else _from_files(node).get(name)


def verbs_turned_off(node: Node) -> Setting | None:
    """The setting with which someone has chosen TCP."""
    disable, net = setting(node, "NCCL_IB_DISABLE"), setting(node, "NCCL_NET")
    if disable and disable.number:
        return disable
    return net if net and net.value.lower() == "socket" else None


def asks_for_verbs(node: Node) -> bool:
    """Whether the settings only make sense with RDMA. A list of adapters to leave out does not say so."""
    adapters, net = setting(node, "NCCL_IB_HCA"), setting(node, "NCCL_NET")
    named = adapters is not None and adapters.value[:1] not in ("", "^")
    return (named or (net is not None and net.value.lower() == "ib")) and not verbs_turned_off(node)
