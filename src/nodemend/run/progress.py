"""Show on standard error how a run is going: a bar on a terminal, and a line for each change, wait and outcome."""

import time
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bar

from ansible_collections.nodemend.gpu.plugins.module_utils.formats.text import printable
from ansible_collections.nodemend.gpu.plugins.plugin_utils.plans.difference import OUTDATED
from nodemend.report.words import outcome_text
from nodemend.run.ansible import Event

#: Seconds between two lines about the checks, where there is no terminal for a bar.
_INTERVAL = 10


class Progress:
    def __init__(self, playbook: str, quiet: bool = False) -> None:
        self.playbook, self.quiet = playbook, quiet
        self.console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
        columns = (SpinnerColumn(), TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn())
        self.bar = Bar(
            *columns, TimeElapsedColumn(), console=self.console, transient=True, disable=not self.console.is_terminal
        )
        self.task = self.bar.add_task("Checking", total=None)
        self.checked = 0
        #: A host may have a second turn.
        self.finished: set[str] = set()
        self.waiting: dict[str, list[str]] = {}
        self.last_line = time.monotonic()

    def __enter__(self) -> Self:
        self.bar.start()
        return self

    def __exit__(self, *error: object) -> None:
        if not self.bar.disable:
            self.bar.stop()

    def say(self, text: str) -> None:
        self.console.print(printable(text))

    def _note(self, host: str, text: str) -> None:
        if not self.quiet:
            self.say(f"{time.strftime('%H:%M:%S')} {host}: {text}")

    def take(self, event: Event, hosts: int, planned: int) -> None:
        host = event.get("host", "")
        # Ansible puts a task of its own before each role, with a name that fills the line.
        ours = event["event"] == "task" and not event["task"].startswith("Validating arguments")
        if ours and planned and self.checked >= hosts:
            self.bar.update(self.task, description=event["task"], total=planned, completed=len(self.finished))
        for change in event.get("changes", ()):
            self._note(host, change["summary"])
        if event.get("occupants") and event["occupants"] != self.waiting.get(host):
            self.waiting[host] = event["occupants"]
            self._note(host, f"waiting for {'; '.join(event['occupants'][:3])}")
        if "node" not in event:
            return
        if event["step"] is None:
            self.checked += 1
            self.bar.update(self.task, total=hosts, completed=self.checked)
            if self.bar.disable and time.monotonic() - self.last_line > _INTERVAL:
                self.last_line = time.monotonic()
                self.say(f"Checked {self.checked} of {hosts} hosts")
        elif event["node"].get("error", "").startswith(OUTDATED):
            self._note(host, event["node"]["error"])  # Its outcome follows, once it has been given back.
        elif event["step"] in ("activate", "release") or not event["plan"]["work"]:
            self.finished.add(host)
            outcome = outcome_text(event["node"]["outcome"], self.playbook)
            self._note(host, f"{outcome} ({len(self.finished)} of {planned})")
