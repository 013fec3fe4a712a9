"""One file per run that changed something, holding the state from before each change."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterable
from typing import Any, Dict

from ..node import Node
from ..system import host
from . import atomic, snapshot, store
from .error import RepairError

DIRECTORY = f"{store.DIRECTORY}/journal"
KEEP = 20
TIME_FORMAT = "%Y-%m-%dT%H:%M:%SZ"
Entry = Dict[str, Any]

_COMMON = ("summary", "activation", "boot_id", "monotonic")
_KEYS = {
    "file": ("path", "before", "after", "directories", "refresh"),
    "packages": ("before", "after", "finished"),
    "command": ("undo",),
}


class Journal:
    """The record of one run. Its file is written only once it has an entry."""

    def __init__(self, node: Node, path: str, document: dict[str, Any]) -> None:
        self.node, self.path, self.document = node, path, document
        self.run: str = document["run"]
        self.entries: list[Entry] = document["entries"]

    @classmethod
    def load(cls, node: Node, path: str) -> Journal:
        document = store.load(node, path, run=str, started=str, entries=list)
        if document is None:
            raise RepairError(f"{path} has gone")
        try:
            for entry in document["entries"]:
                for key in (*_COMMON, *_KEYS[entry["kind"]]):
                    entry[key]
                if entry["kind"] == "file":
                    snapshot.content(entry["before"])
        except (KeyError, TypeError, ValueError) as error:
            raise store.damaged(path, f"an entry is incomplete: {error}") from None
        return cls(node, path, document)

    @classmethod
    def of_run(cls, node: Node, run: str) -> Journal:
        if not re.fullmatch(r"\w+", run, re.ASCII):
            raise RepairError(f"{run!r} is not a run id")
        known = paths(node)
        for path in known:
            if run_of(path) == run:
                return cls.load(node, path)
        # Numbered, because a clock that is set back must not change which run is the last.
        number = int(os.path.basename(known[-1]).partition("-")[0]) + 1 if known else 1
        path, started = store.place(node, f"{DIRECTORY}/{number:06}-{run}.json"), timestamp(time.time())
        return cls(node, path, {"run": run, "started": started, "entries": []})

    @property
    def areas(self) -> list[str]:
        return list(self.document.get("areas", ()))

    def note(self, areas: Iterable[str]) -> None:
        self.document["areas"] = sorted({*self.areas, *areas})

    def date(self, run_started: str) -> None:
        """Note when the run began by its controller's clock. `started` is by this node's."""
        if run_started:
            self.document.setdefault("run_started", run_started)

    def add(self, entry: Entry) -> None:
        entry.update(boot_id=host.boot_id(self.node), monotonic=time.monotonic())
        self.entries.append(entry)
        try:
            self.save()
        except OSError:
            self.entries.pop()
            raise

    def save(self) -> None:
        if self.entries:
            store.save(self.node, self.path, self.document)
        else:
            atomic.remove(store.locate(self.node, self.path))


def timestamp(seconds: float) -> str:
    return time.strftime(TIME_FORMAT, time.gmtime(seconds))


def paths(node: Node) -> list[str]:
    """Oldest first."""
    directory = store.place(node, DIRECTORY)
    names = node.machine.listdir(directory)
    return [f"{directory}/{name}" for name in names if re.fullmatch(r"[0-9]+-\w+\.json", name)]


def run_of(path: str) -> str:
    return os.path.basename(path).partition("-")[2][: -len(".json")]


def readable(node: Node) -> list[Journal]:
    """The journals that this release can read, oldest first. The others are skipped here, and `undo` reports them."""
    found = []
    for path in paths(node):
        try:
            found.append(Journal.load(node, path))
        except RepairError:
            continue
    return found


def prune(node: Node) -> None:
    for journal in readable(node)[:-KEEP]:
        atomic.remove(store.locate(node, journal.path))
