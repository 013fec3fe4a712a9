"""The result of a command, and its formats. Each is the `render` of the module with its name."""

import importlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Status, exit_code
from ansible_collections.nodemend.gpu.plugins.plugin_utils.shape import STATUSES

if TYPE_CHECKING:
    from nodemend.report.since import Baseline

FORMATS = ("table", "json", "markdown", "junit", "prometheus", "html")
Node = dict[str, Any]


def worst_of(statuses: Iterable[str]) -> str:
    return max(set(statuses), key=STATUSES.index, default="skipped")


@dataclass(frozen=True)
class Report:
    nodes: list[Node]
    #: `check`, `repair`, `undo` or `fabric`.
    task: str = "check"
    dry_run: bool = False
    #: Spells a nodemend command for the same target, from its name, the hosts it is for, and further options.
    suggest: Callable[..., str] | None = None
    #: With `--since`, the older report. Each node then has the key `since`.
    baseline: "Baseline | None" = None

    @property
    def judges_findings(self) -> bool:
        """An undo brings faults back on purpose, so only its own completion counts."""
        return self.task != "undo" or self.dry_run

    def verdict_on(self, node: Node) -> int:
        if node.get("outcome") == "failed":
            return 1
        if self.judges_findings or (not node["findings"] and "error" in node):
            return exit_code([Status.named(node["status"])])
        return int(node.get("outcome") in ("deferred", "not_reached"))

    @property
    def exit_code(self) -> int:
        verdicts = set(map(self.verdict_on, self.nodes))
        return 1 if 1 in verdicts else max(verdicts, default=0)

    def render(self, name: str) -> str:
        text: str = importlib.import_module(f"{__name__}.{name}").render(self)
        return text
