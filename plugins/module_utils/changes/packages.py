"""Install and hold packages so that `package_undo.py` can take it back.

A journal entry maps each package that the transaction touches to its state, a version (None if absent) and a hold,
`before` and `after`. `finished` is false until the package manager is through. If it fails part-way, `after` is
corrected to what it left.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence

from ..disruption import INSTALL
from ..formats import versionlock
from ..formats.transaction import Plan
from ..node import CannotLook, Node
from ..system import ownership, packages
from ..system.packages import Package
from . import journal, package_manager
from .error import RepairError
from .journal import Entry, Journal
from .package_manager import Dnf, Manager, Unresolvable
from .package_steps import (
    StalePlan,
    lacking,
    listed,
    restore_holds,
    resume,
    safe_plan,
    state_of,
    transact,
    with_fresh_lists,
)
from .writer import Writer

VERSIONLOCK_PACKAGE = "python3-dnf-plugin-versionlock"
_SPEC = re.compile(r"([A-Za-z0-9](?:[\w.+-]*[\w+])?)(?:=([0-9][\w.+~:^-]*))?", re.ASCII)


def _parse(names: Iterable[str]) -> dict[str, str]:
    wanted = {}
    for spec in names:
        match = _SPEC.fullmatch(spec)
        if not match:
            raise RepairError(f"{spec!r} is not a package; give NAME or NAME=VERSION")
        wanted[match[1]] = match[2] or ""
    return wanted


def foresee(writer: Writer, why: str, obstacle: Unresolvable) -> None:
    """Report as conditional an install that check mode cannot resolve: it fetches no lists and adds no repository."""
    writer.record("packages", f"{why}, if fresh package lists allow it (so far, {obstacle})")


def _interrupted(node: Node, wanted: Mapping[str, str]) -> list[tuple[Journal, Entry]]:
    """Earlier transactions on these packages that did not get to their end."""
    return [
        (each, entry)
        for each in journal.readable(node)
        for entry in each.entries
        if entry.get("finished") is False and not entry.get("undone") and entry["before"].keys() & wanted.keys()
    ]


def _lock(writer: Writer, versions: Mapping[str, str], hold: bool) -> None:
    """On dnf, lock the versions if asked to, and move the locks that exist already."""
    node = writer.node
    versions = {name: version for name, version in versions.items() if hold or name in packages.locks(node)}
    if not versions:
        return
    if not node.exists(packages.VERSIONLOCK):
        _refuse_foreign(writer, packages.DEFAULT_LOCK_LIST, versions)
        install(writer, [VERSIONLOCK_PACKAGE])
    elif not packages.lock_list(node):
        raise RepairError(f"dnf cannot hold packages, because {packages.VERSIONLOCK} disables its versionlock plugin")
    path = packages.lock_list(node) or packages.DEFAULT_LOCK_LIST
    writer.write(path, versionlock.lock(node.read(path) or "", versions), f"lock {listed(versions)}")


def _refuse_foreign(writer: Writer, path: str, versions: Mapping[str, str]) -> None:
    objection = ownership.objection(writer.node, writer.policy, path)
    if objection:
        raise RepairError(f"{objection}. Lock {listed(versions)} where it is managed")


def install(writer: Writer, names: Sequence[str], hold: bool = False) -> bool:
    """Install each NAME or NAME=VERSION in one transaction, and say whether that is a change.

    A bare name that is installed stays at its version. NAME=VERSION upgrades or downgrades, even a held package, which
    then stays held. Package scripts start and restart nothing: that is for the activation steps of the finding.
    """
    changes = len(writer.changes)
    try:
        _install(writer, _parse(names), hold)
    except StalePlan:
        _install(writer, _parse(names), hold)
    return len(writer.changes) > changes


def _install(writer: Writer, asked: Mapping[str, str], hold: bool) -> None:
    node, manager = writer.node, package_manager.of(writer.node)
    interrupted = _interrupted(node, asked)
    if not interrupted and not lacking(node, asked) and all(state_of(node, name)["held"] >= hold for name in asked):
        return
    if not writer.check_mode:
        manager.wait()
    resume(manager, asked, [entry for _, entry in interrupted], writer.check_mode)
    wanted = {name: version or state_of(node, name)["version"] or "" for name, version in asked.items()}
    plan: Plan = {}
    if lacking(node, wanted) and writer.check_mode:
        try:
            plan = safe_plan(manager, wanted)
        except Unresolvable as error:
            foresee(writer, f"install {listed(wanted)}", error)
            return
    elif lacking(node, wanted):
        plan = with_fresh_lists(node, lambda: safe_plan(manager, wanted))

    on_dnf = isinstance(manager, Dnf)
    versions = {name: plan.get(name) or version for name, version in wanted.items()}
    before = {name: state_of(node, name) for name in (*wanted, *plan)}
    after = {
        name: {"version": plan.get(name, old["version"]), "held": old["held"] or (hold and name in wanted)}
        for name, old in before.items()
    }
    if on_dnf:
        _lock(writer, {name: version for name, version in versions.items() if version and (hold or wanted[name])}, hold)
        for name in plan.keys() & packages.locks(node).keys():
            after[name]["held"] = True
    # Undoing this run must lead to where the interrupted one began, not to where it stopped.
    for _, earlier in reversed(interrupted):
        for name, old in earlier["before"].items():
            now = state_of(node, name)
            if now["version"] in (old["version"], earlier["after"][name]["version"]):
                before[name] = old
                after.setdefault(name, now)
                after[name]["held"] = after[name]["held"] or old["held"]
    if lacking(node, wanted) or interrupted or (before != after and not on_dnf):
        _carry_out(writer, manager, wanted, _summary(plan, wanted, hold), before, after)
    if not writer.check_mode:
        _mark_finished(writer, interrupted)


def _summary(plan: Plan, wanted: Mapping[str, str], hold: bool) -> str:
    if not plan:
        return f"{'hold' if hold else 'finish installing'} {listed(wanted)}"
    main = {name: version for name, version in plan.items() if name in wanted} or plan
    others = {name: version for name, version in plan.items() if name not in main}
    return f"install {'and hold ' if hold else ''}{listed(main)}{f', with {listed(others)}' if others else ''}"


def _carry_out(
    writer: Writer, manager: Manager, wanted: Mapping[str, str], why: str, before: Entry, after: Entry
) -> None:
    node, start = writer.node, packages.inventory(writer.node)
    moves = any(before[name]["version"] != after[name]["version"] for name in before)
    entry = writer.record("packages", why, [INSTALL] if moves else [], before=before, after=after, finished=False)
    if writer.check_mode:
        return
    try:
        if lacking(node, wanted):
            transact(manager, wanted)
        manager.mark({name: state["held"] for name, state in after.items()})
    except (RepairError, CannotLook) as error:
        held = {name for name in start if start[name].held} | {name for name in before if before[name]["held"]}
        problems = restore_holds(manager, held)
        if packages.inventory(node) == start:
            writer.retract(entry)
        else:
            _record_what_is_left(writer, manager, entry, start)
        if problems:
            raise RepairError("; ".join([str(error), *problems])) from error
        raise
    entry["finished"] = True
    writer.journal.save()


def _record_what_is_left(writer: Writer, manager: Manager, entry: Entry, start: Mapping[str, Package]) -> None:
    """Correct the entry after a failure. Undo skips a package that matches neither `before` nor `after`."""
    now = packages.inventory(writer.node)
    before, after = entry["before"], entry["after"]
    moves = []
    for name in sorted({*start, *now}):
        old, new = (each[name].version if name in each else None for each in (start, now))
        if old == new:
            continue
        moves.append(f"{name} from {old or 'absent'} to {new or 'absent'}")
        before.setdefault(name, {"version": old, "held": name in start and start[name].held})
        after[name] = {**after.get(name, before[name]), "version": new}
    # The hold that this run was to place is not there, so one that appears later is an admin's.
    if not isinstance(manager, Dnf):
        for name in after:
            after[name] = {**after[name], "held": state_of(writer.node, name)["held"]}
    moved = f", and moved {', '.join(moves)}" if moves else ""
    writer.amend(entry, f"{entry['summary']} (it failed part-way{moved})")


def _mark_finished(writer: Writer, interrupted: Iterable[tuple[Journal, Entry]]) -> None:
    for each, entry in interrupted:
        # The copy of this run's journal that the writer holds is the newer one.
        record = writer.journal if each.path == writer.journal.path else each
        record.entries[record.entries.index(entry)]["finished"] = True
        record.save()
