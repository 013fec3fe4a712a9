"""The capture module's one call."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from ..node import Node
from ..policy import Policy
from .take import take


def answer(node: Node, variables: Mapping[str, Any] | None, key: str | None) -> dict[str, Any]:
    """As text, which Ansible passes on without looking into it."""
    captured = take(node, Policy(variables), bytes.fromhex(key) if key else None)
    return {"document": json.dumps(captured), "is_root": node.is_root}
