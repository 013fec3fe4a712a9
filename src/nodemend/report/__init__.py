"""The result of a command, and its formats. Each is the `render` of the module with its name."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Status, exit_code

SCHEMA = 1
FORMATS = ("table", "json")
Node = dict[str, Any]


@dataclass(frozen=True)
class Report:
    nodes: list[Node]
    #: `check`, `repair` or `undo`.
    task: str = "check"
    dry_run: bool = False
    #: Spells a nodemend command for the same target, from its name, the hosts it is for, and further options.
    suggest: Callable[..., str] | None = None

    @property
    def exit_code(self) -> int:
        verdict = exit_code(Status.named(node["status"]) for node in self.nodes)
        outcomes = {node.get("outcome") for node in self.nodes if node["findings"]}
        if self.task == "undo" and not self.dry_run:
            # An undo brings faults back on purpose, so only its own completion counts.
            unseen = any(not node["findings"] and "error" in node for node in self.nodes)
            verdict = 1 if outcomes & {"deferred", "not_reached"} else 3 if unseen else 0
        return 1 if any(node.get("outcome") == "failed" for node in self.nodes) else verdict

    def render(self, name: str) -> str:
        text: str = importlib.import_module(f"{__name__}.{name}").render(self)
        return text
