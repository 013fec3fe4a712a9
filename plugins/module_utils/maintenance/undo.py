"""Take a run back from its journal."""

from __future__ import annotations

import calendar
import os
import time
from collections.abc import Mapping
from typing import Any

from .. import disruption
from ..changes import journal, package_undo, snapshot, writer
from ..changes.error import RepairError
from ..changes.journal import Entry, Journal
from ..formats.text import redacted
from ..node import CannotLook, Node
from ..policy import Policy
from ..system import file_kind, host, ownership, systemd
from .plan import Item


def _state(record: Journal) -> str:
    if record.document.get("undone"):
        return "undone"
    return "partly undone" if "undoing" in record.document else "applied"


def _started(record: Journal) -> str:
    return str(record.document.get("run_started") or record.document["started"])


def _age(node: Node, record: Journal) -> dict[str, Any]:
    """The run's `age` in seconds, and in `dated_by` the clock used. The controller orders the fleet's runs by them."""
    first = record.entries[0] if record.entries else {}
    if first.get("boot_id") == host.boot_id(node) and isinstance(first["monotonic"], (int, float)):
        # Uptime is the best source, because a wrong wall clock on the node or a controller cannot affect it.
        return {"dated_by": "uptime", "age": time.monotonic() - first["monotonic"]}
    if record.document.get("run_started"):
        return {"dated_by": "controller"}
    try:
        started = calendar.timegm(time.strptime(record.document["started"], journal.TIME_FORMAT))
    except ValueError:
        return {}
    # Both ends are by this node's clock, so a constant error in it cancels out.
    return {"dated_by": "node", "age": time.time() - started}


def _signatures(record: Journal) -> dict[str, str]:
    """Who ran it and why, and the same of its undo. Older journals have neither."""
    keys: tuple[str, ...] = ("by", "reason", "undo_by", "undo_reason")
    return {key: redacted(str(record.document[key])) for key in keys if record.document.get(key)}


def history(node: Node) -> list[dict[str, Any]]:
    """Every run that the node remembers, oldest first."""
    runs: list[dict[str, Any]] = []
    for path in journal.paths(node):
        try:
            record = Journal.load(node, path)
        except RepairError as error:
            status = node.machine.stat(path)
            written = status.st_mtime if status else 0
            summary = {"run": journal.run_of(path), "started": journal.timestamp(written), "state": "unreadable"}
            runs.append(
                {**summary, "changes": [redacted(str(error))], "dated_by": "node", "age": time.time() - written}
            )
        else:
            changes = [redacted(entry["summary"]) for entry in record.entries]
            summary = {"run": record.run, "started": _started(record), "state": _state(record)}
            runs.append({**summary, **_signatures(record), "changes": changes, **_age(node, record)})
    return runs


def _journal_to_undo(node: Node, run: str | None) -> Journal | None:
    """The named run, or the last that is not undone. One that cannot be read is an error, never passed over."""
    for path in reversed(journal.paths(node)):
        if run in (None, journal.run_of(path)):
            record = Journal.load(node, path)
            if _state(record) != "undone":
                return record
    return None


def _needed(node: Node, step: str, entry: Entry) -> bool:
    """Whether taking the entry back needs this step: not if the change never went live, or the service is off."""
    verb, _, unit = step.partition(":")
    this_boot = entry["boot_id"] == host.boot_id(node)
    if step == disruption.REBOOT:
        return not this_boot
    if not unit:
        return True
    service = systemd.service(node, unit)
    never_live = verb == "restart" and this_boot and service.started < entry["monotonic"]
    return verb != "start" and service.running and not never_live


def _activation_steps(node: Node, policy: Policy, record: Journal) -> list[str]:
    """The steps that will make the old state live. A file that will be left alone needs none."""
    dry_run = Restorer(node, policy, record.run, check_mode=True)
    dry_run.restore()
    undoing = record.document.get("undoing")
    steps = list(undoing["steps"]) if undoing and undoing["boot_id"] == host.boot_id(node) else []
    for entry, simulated in zip(record.entries, dry_run.record.entries):
        if simulated.get("undone") and not entry.get("undone"):
            steps += [step for step in entry["activation"] if _needed(node, step, entry)]
    return disruption.possible(node, dict.fromkeys(steps))


def items(node: Node, policy: Policy) -> list[Item]:
    record = _journal_to_undo(node, policy.nodemend_undo_run)
    if record is None:
        return []
    steps = _activation_steps(node, policy, record)
    summaries = "; ".join(dict.fromkeys(entry["summary"] for entry in record.entries))
    # Without the controller's time each host has its own, and a plan shows like hosts together.
    day = _started(record).partition("T")[0]
    return [
        Item(
            record.run,
            redacted(f"Take back the run of {day}: {summaries}"),
            str(disruption.cost(node, steps).level),
            steps,
            params={"areas": record.areas},
            applying=str(disruption.cost(node, {disruption.INSTALL} & set(steps)).level),
            applied=all(entry.get("undone") for entry in record.entries),
        )
    ]


class Restorer:
    """Restores a journal's entries, last first. One that cannot be restored goes in `problems`, and the rest go on."""

    def __init__(self, node: Node, policy: Policy, run: str, check_mode: bool) -> None:
        self.node, self.policy, self.check_mode = node, policy, check_mode
        self.record = Journal.of_run(node, run)
        self.changes: list[dict[str, str]] = []
        self.notes: list[str] = []
        self.problems: list[str] = []
        #: In check mode, the state that a file would be in by now.
        self._would_be: dict[str, dict[str, Any] | None] = {}

    def sign(self, signature: Mapping[str, str]) -> None:
        self.record.document.update(undo_by=signature.get("by"), undo_reason=signature.get("reason"))

    def restore(self) -> None:
        steps = [] if self.check_mode else _activation_steps(self.node, self.policy, self.record)
        undoing = {"boot_id": host.boot_id(self.node), "steps": steps, "problems": []}
        self.record.document["undoing"] = undoing
        self._save()
        for entry in reversed(self.record.entries):
            if not entry.get("undone"):
                try:
                    {"file": self._file, "packages": self._packages, "command": self._command}[entry["kind"]](entry)
                    entry["undone"] = True
                except (RepairError, CannotLook) as error:
                    self.problems.append(redacted(str(error)))
                except OSError as error:
                    self.problems.append(redacted(f"cannot take back `{entry['summary']}`: {error}"))
                self._save()
        undoing["problems"] = self.problems
        self._save()
        if not self.check_mode:
            writer.regenerate(self.node, self.record.entries)

    def _save(self) -> None:
        if not self.check_mode:
            self.record.save()
            self.node.forget()

    def _file(self, entry: Entry) -> None:
        path = entry["path"]
        # Otherwise a file on a share that is not mounted would pass for one that has been removed.
        unreachable = file_kind.out_of_reach(self.node, path)
        if unreachable:
            raise RepairError(f"{unreachable}, so it is left alone")
        now = self._would_be[path] if path in self._would_be else snapshot.take(self.node, path)
        old, new = snapshot.content(now), snapshot.content(entry["before"])
        if old != new:
            # A removed directory is not made again, because its mode and owner are not known.
            directory_gone = path not in self._would_be and not self.node.exists(os.path.dirname(path))
            if directory_gone or snapshot.changed_since(now, entry):
                raise RepairError(f"{path} has changed since, so it is left alone; {self.record.path} has the old one")
            objection = ownership.objection(self.node, self.policy, path)
            if objection:
                raise RepairError(f"{objection}, so it is left alone")
        if self.check_mode:
            self._would_be[path] = entry["before"]
        elif old != new or new is None:
            snapshot.restore(self.node, entry)
        if old != new:
            summary = redacted(f"{'remove' if new is None else 'restore'} {path}")
            self.changes.append(
                {"summary": summary, "path": redacted(path), "diff": writer.unified_diff(path, old, new)}
            )

    def _packages(self, entry: Entry) -> None:
        self.changes.append({"summary": redacted(f"take back: {entry['summary']}")})
        left = [] if self.check_mode else package_undo.restore(self.node, entry)
        if left:
            raise RepairError("; ".join(left))

    def _command(self, entry: Entry) -> None:
        if entry["undo"] is None:
            self.notes.append(redacted(f"This cannot be taken back: {entry['summary']}"))
        elif entry["undo"] and not self.node.has_booted:
            if entry["boot_id"] == host.boot_id(self.node):
                raise RepairError(f"`{entry['summary']}` changed the running node; undo it without provisioning")
        elif entry["undo"]:
            if not self.check_mode:
                writer.must(self.node, entry["undo"])
            self.changes.append({"summary": redacted(f"take back: {entry['summary']}")})


def conclude(node: Node, run: str) -> None:
    """Record that the old state is live. The run is marked undone only if every entry was restored."""
    record = Journal.of_run(node, run)
    record.document["undoing"]["steps"] = []
    if all(entry.get("undone") for entry in record.entries):
        record.document["undone"] = journal.timestamp(time.time())
    record.save()


def problems(node: Node, run: str) -> list[str]:
    return list(Journal.of_run(node, run).document.get("undoing", {}).get("problems", []))
