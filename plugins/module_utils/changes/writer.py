"""The one write path: refuse what is not ours, validate, journal the old state, rename."""

from __future__ import annotations

import contextlib
import difflib
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Callable

from ..formats.engine_secrets import masked
from ..formats.text import redacted
from ..node import CannotLook, Node, Result, decode, encode
from ..policy import Policy
from ..system import file_kind, ownership
from . import atomic, snapshot
from .error import RepairError
from .journal import Entry, Journal

COMMAND_TIMEOUT = 600
DIFF_LINES = 300
#: In place of a digest, while another program is writing the file.
UNFINISHED = "unfinished"


def unified_diff(path: str, old: bytes | None, new: bytes | None) -> str:
    def lines(data: bytes | None) -> list[str]:
        text = redacted(masked(path, decode(data or b"")))
        return text[: -1 if text.endswith("\n") else None].split("\n") if text else []

    before, after = ("/dev/null" if data is None else redacted(path) for data in (old, new))
    diff = list(difflib.unified_diff(lines(old), lines(new), before, after, n=0, lineterm=""))
    rest = [f"... and {len(diff) - DIFF_LINES} more lines"] if len(diff) > DIFF_LINES else []
    return "".join(f"{line}\n" for line in (*diff[:DIFF_LINES], *rest))


def must(
    node: Node, argv: Sequence[str], timeout: float = COMMAND_TIMEOUT, env: Mapping[str, str] | None = None
) -> Result:
    """Run a command that changes the node. Raises `RepairError` if it fails."""
    try:
        result = node.execute(argv, timeout, env)
    finally:
        node.forget()
    if not result.ok:
        raise RepairError(f"`{' '.join(argv)}` failed: {result.complaint}")
    return result


def regenerate(node: Node, entries: Iterable[Entry]) -> None:
    """Run each command that derives something from the entries' files, once."""
    for argv in dict.fromkeys(tuple(argv) for entry in entries for argv in entry.get("refresh", ())):
        must(node, argv)


class Writer:
    """The changes of one module call. As a context, it puts its files back if the call fails.

    `why` completes "nodemend will ...". `activation` lists the steps (see `disruption.py`) that make a change, or
    its undoing, live. `refresh` lists commands, such as update-grub, that derive other files from this one.
    """

    def __init__(self, node: Node, policy: Policy, run: str, check_mode: bool = False) -> None:
        self.node, self.policy, self.check_mode = node, policy, check_mode
        self.journal = Journal.of_run(node, run)
        #: What was changed, or in check mode would be: `summary`, and for a file `path` and `diff`.
        self.changes: list[dict[str, str]] = []
        self._entries: list[Entry] = []
        self._to_refresh: list[Entry] = []
        self._kept: list[Entry] = []

    def __enter__(self) -> Writer:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is None:
            try:
                return self.refresh()
            except (RepairError, CannotLook) as failure:
                error = failure
        rolled_back = self._roll_back()
        if rolled_back:
            raise RepairError("; ".join([str(error), *rolled_back])) from error
        raise error

    def write(
        self,
        path: str,
        content: str | bytes,
        why: str,
        *,
        mode: int = 0o644,
        validate: Callable[[str], None] | None = None,
        activation: Sequence[str] = (),
        refresh: Sequence[Sequence[str]] = (),
    ) -> bool:
        """Give `path` this content, and say whether that is a change.

        An existing file keeps its mode, owner, ACL and label, and a link stays a link. Only a regular file with one
        name is replaced. `validate` gets the name of the draft, and raises `RepairError` to reject it.
        """
        data = encode(content) if isinstance(content, str) else content
        self._refuse(file_kind.not_regular(self.node, path), why)
        real = self.node.realpath(path)
        entry = self._file_entry(real, why, activation, refresh)
        if not self._prepare_change(path, entry, data):
            return False

        def ready(draft: str) -> None:
            if validate:
                validate(self.node.name_for_programs(draft))
            if entry["before"] is None:
                entry["created"] = snapshot.access(draft)
            self._journal(entry)

        if not self.check_mode:
            mode, owner, xattrs = snapshot.metadata(entry["before"]) if entry["before"] else (mode, None, None)
            try:
                atomic.make_directories(self.node.locate(os.path.dirname(real)))
                atomic.replace(self.node.locate(real), data, mode, owner, xattrs, ready)
            except BaseException as error:
                for directory in reversed(entry["directories"]):
                    with contextlib.suppress(OSError):
                        os.rmdir(self.node.locate(directory))
                if isinstance(error, OSError):
                    raise RepairError(f"cannot write {path} or its journal: {error.strerror}") from error
                raise
        return self._changed(entry, data)

    def remove(
        self, path: str, why: str, *, activation: Sequence[str] = (), refresh: Sequence[Sequence[str]] = ()
    ) -> bool:
        self._refuse(file_kind.not_regular(self.node, path), why)
        entry = self._file_entry(path, why, activation, refresh)
        if not self._prepare_change(path, entry, None):
            return False
        if not self.check_mode:
            self._journal(entry)
            atomic.remove(self.node.locate(path, follow=False))
        return self._changed(entry, None)

    @contextlib.contextmanager
    def tracking(
        self, paths: Iterable[str], why: str, *, activation: Sequence[str] = (), refresh: Sequence[Sequence[str]] = ()
    ) -> Iterator[None]:
        """Journal files or links that another program, such as grubby or systemctl, changes inside the block."""
        entries = [{**self._file_entry(path, why, activation, refresh), "after": UNFINISHED} for path in paths]
        for entry in entries:
            self._refuse_foreign(entry["path"], why)
        if self.check_mode:
            yield
            return
        for entry in entries:
            self._journal(entry)
        try:
            yield
        finally:
            for entry in entries:
                self._finish_tracking(entry)
            self.journal.save()

    def _finish_tracking(self, entry: Entry) -> None:
        """Note what the other program has made of a tracked file."""
        before, now = entry["before"], snapshot.take(self.node, entry["path"])
        data = snapshot.content(now)
        entry["after"] = snapshot.digest(data)
        if now and "content" in now:
            if before is None:
                entry["created"] = snapshot.access(self.node.locate(entry["path"]))
            elif "content" in before and snapshot.metadata(now) != snapshot.metadata(before):
                # `sed -i` and its like make a new file, which lacks the old one's extended attributes.
                atomic.replace(self.node.locate(entry["path"]), data or b"", *snapshot.metadata(before))
        if data == snapshot.content(before):
            self._drop(entry)
        else:
            self._changed(entry, data)

    def link(self, path: str, target: str, why: str, *, activation: Sequence[str] = ()) -> bool:
        """Make a symbolic link. Enabling a unit this way avoids the daemon-reload that `systemctl enable` does."""
        entry = self._file_entry(path, why, activation, ())
        data = snapshot.content({"link": target})
        if not self._prepare_change(path, entry, data):
            return False
        if not self.check_mode:
            self._journal(entry)
            snapshot.restore(self.node, {"path": path, "before": {"link": target}, "directories": []})
        return self._changed(entry, data)

    def run(
        self,
        argv: Sequence[str],
        why: str,
        *,
        undo: Sequence[str] | None,
        activation: Sequence[str] = (),
        timeout: float = COMMAND_TIMEOUT,
        makes_files: bool = False,
    ) -> None:
        """Change live state with a command. `undo` reverses it: [] if that is not needed, None if it is impossible.

        A node that has yet to boot has no live state, so there only a command that `makes_files` runs.
        """
        if not (self.node.has_booted or makes_files):
            return
        entry = self.record("command", why, activation, undo=None if undo is None else list(undo))
        if not self.check_mode:
            try:
                must(self.node, argv, timeout)
            except RepairError:
                self.retract(entry)
                raise

    def record(self, kind: str, why: str, activation: Sequence[str] = (), **state: Any) -> Entry:
        """Journal a change that the caller is about to make, unless this is check mode."""
        entry = {"kind": kind, "summary": why, "activation": list(activation), **state}
        if not self.check_mode:
            self._journal(entry)
        self.changes.append({"summary": redacted(why)})
        return entry

    def retract(self, entry: Entry) -> None:
        """Take back a `record` whose change did not happen."""
        self.changes.remove({"summary": redacted(entry["summary"])})
        if not self.check_mode:
            self._drop(entry)
            self.journal.save()

    def amend(self, entry: Entry, why: str) -> None:
        """Save a `record` whose change turned out otherwise than planned, under a summary that says how."""
        self.changes[self.changes.index({"summary": redacted(entry["summary"])})] = {"summary": redacted(why)}
        entry["summary"] = why
        self.journal.save()

    def keep(self, paths: Iterable[str]) -> None:
        """Leave these files as they were written even if the call fails, because a change that stays needs them."""
        real = set(map(self.node.realpath, paths))
        self._kept += [entry for entry in self._entries if entry.get("path") in real]

    def refresh(self) -> None:
        """Run the `refresh` commands that are due. Leaving the context does so too."""
        due, self._to_refresh = self._to_refresh, []
        if not self.check_mode:
            regenerate(self.node, due)

    def _file_entry(self, path: str, why: str, activation: Sequence[str], refresh: Sequence[Sequence[str]]) -> Entry:
        missing: list[str] = []
        while not self.node.exists(os.path.dirname(missing[0] if missing else path)):
            missing.insert(0, os.path.dirname(missing[0] if missing else path))
        return {
            "kind": "file",
            "summary": why,
            "path": path,
            "before": snapshot.take(self.node, path),
            "directories": missing,
            "keeps_attributes": True,
            "activation": list(activation),
            "refresh": [list(argv) for argv in refresh],
        }

    def _prepare_change(self, path: str, entry: Entry, data: bytes | None) -> bool:
        """Whether `data` is a change. If so, fail unless the file is ours to write, and note the new digest."""
        old = snapshot.content(entry["before"])
        if old == data:
            return False
        self._refuse_foreign(path, "\n" + unified_diff(path, old, data))
        entry["after"] = snapshot.digest(data)
        return True

    def _refuse_foreign(self, path: str, change: str) -> None:
        self._refuse(ownership.objection(self.node, self.policy, path) or file_kind.obstacle(self.node, path), change)

    @staticmethod
    def _refuse(objection: str | None, change: str) -> None:
        if objection:
            raise RepairError(f"{objection}. Make this change where it is managed: {change}")

    def _journal(self, entry: Entry) -> None:
        self.journal.add(entry)
        self._entries.append(entry)

    def _drop(self, entry: Entry) -> None:
        self.journal.entries.remove(entry)
        self._entries.remove(entry)

    def _changed(self, entry: Entry, data: bytes | None) -> bool:
        diff = unified_diff(entry["path"], snapshot.content(entry["before"]), data)
        self.changes.append({"summary": redacted(entry["summary"]), "path": redacted(entry["path"]), "diff": diff})
        self._to_refresh.append(entry)
        self.node.forget()
        return True

    def _roll_back(self) -> list[str]:
        """Put the files back, and say how that went. One that cannot go back stays in the journal and in `changes`."""
        files = [entry for entry in self._entries if entry["kind"] == "file" and entry not in self._kept]
        if not files:
            return []
        stuck: dict[str, str] = {}
        for entry in reversed(files):
            path = entry["path"]
            try:
                if path not in stuck and snapshot.take(self.node, path) != entry["before"]:
                    snapshot.restore(self.node, entry)
            except (OSError, CannotLook) as error:
                stuck[path] = f"{path} could not be put back ({error})"
            if path not in stuck:
                self._drop(entry)
        remaining = {redacted(entry["path"]) for entry in self._entries if entry["kind"] == "file"}
        self.changes = [change for change in self.changes if "path" not in change or change["path"] in remaining]
        # The disk or the generator may be the very thing that failed; the first error is the one to report.
        with contextlib.suppress(OSError):
            self.journal.save()
        with contextlib.suppress(RepairError, CannotLook):
            regenerate(self.node, files)
        return list(stuck.values()) or ["the old files are back"]
