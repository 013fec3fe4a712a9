"""How far each of the site's roles has got on this node. A check that passes does not show that its role is through."""

from __future__ import annotations

import json
from typing import NamedTuple

from ...node import CannotLook, Node
from ...system import host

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
    text = node.read(PATH)
    if text is None:
        return {}
    try:
        document = json.loads(text)
        if document["format"] > FORMAT:
            raise CannotLook(f"{PATH} is from a newer nodemend")
        return {name: Progress(*(it[key] for key in Progress._fields)) for name, it in document["roles"].items()}
    except (ValueError, KeyError, TypeError, AttributeError):
        raise CannotLook(f"{PATH} is damaged; mend it or move it away") from None
