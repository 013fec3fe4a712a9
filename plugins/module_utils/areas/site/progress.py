"""How far each of the site's roles has got on this node. A check that passes does not show that its role is through."""

from __future__ import annotations

from typing import NamedTuple

from ...node import Node
from ...system import host, own_state

PATH = "/var/lib/nodemend/site-roles.json"
FORMAT = 1


class Progress(NamedTuple):
    """The last run of one finding's role."""

    boot_id: str
    finished: bool
    needs_reboot: bool

    def awaits_reboot(self, node: Node) -> bool:
        return self.finished and self.needs_reboot and self.boot_id == host.boot_id(node)


def read(node: Node) -> dict[str, Progress]:
    """By finding id."""
    return own_state.entries(node, PATH, FORMAT, "roles", lambda it: Progress(*(it[key] for key in Progress._fields)))
