"""What a capture keeps of Fabric Manager and IMEX."""

from __future__ import annotations

from collections.abc import Iterator

from ...formats.excerpt import WITHHELD, lines, safe, whole
from ...formats.excerpt_settings import json_output
from ...node import Node, keep
from ...node.keep import Command, File
from . import read as fabric_manager
from . import read_imex as imex

_SETTINGS = lines(r"^[ \t]*(?:(?:SHARED_)?FABRIC_MODE|IMEX_NODE_CONFIG_FILE|IMEX_CMD_ENABLED)[ \t]*=[^#]*")
#: Nothing is below a peer's `host`, so the key stays and its value is withheld.
_DOMAIN = json_output(("status",), ("nodes", "*", "status"), ("nodes", "*", "version"), ("nodes", "*", "host", "-"))


def _domain(text: str) -> str:
    return _DOMAIN(text) if text.lstrip().startswith("{") else lines(imex.STATE_LINE)(text)


def _files(node: Node) -> Iterator[keep.Rule]:
    yield File(keep.literal(fabric_manager.config_file(node)), _SETTINGS, always=False)
    yield File(keep.literal(imex.peers_file(node)), lines(imex.PEER_LINE, lambda peer: WITHHELD), always=False)


RULES: keep.Rules = (
    *(Command(f"{program} --version", whole) for program in (fabric_manager.PROGRAM, imex.PROGRAM)),
    *(Command(f"journalctl * -u {unit}.service", safe) for unit in (fabric_manager.UNIT, imex.UNIT)),
    Command(" ".join(imex.STATUS), _domain),
    File(imex.CONFIG, _SETTINGS),
    _files,
)
