"""The commands of the site's checks, for the health program. Anyone may read that program, and only root this file."""

from __future__ import annotations

import base64
import contextlib
import json
from collections.abc import Mapping

from ..node import CannotLook, Node

PATH = "/usr/local/lib/nodemend/site-commands.json"
#: Diffs mask the value of a key with this name. Encoded, it has no quote at which the mask could end early.
_KEY = "secret_commands"


def dump(commands: Mapping[str, str]) -> str:
    return json.dumps({"format": 1, _KEY: base64.b64encode(json.dumps(commands).encode()).decode()}) + "\n"


def load(node: Node) -> dict[str, str]:
    """By the checks' ids. Empty if they cannot be read, and each check is then `unknown`."""
    with contextlib.suppress(CannotLook, ValueError, KeyError, TypeError):
        return dict(json.loads(base64.b64decode(json.loads(node.read(PATH) or "")[_KEY])))
    return {}
