"""Install and hold packages so that it can be undone, and undo it.

A journal entry maps each package that the transaction touches to its state, a version (None if absent) and a hold,
`before` and `after`. `finished` is false until the package manager is through.
"""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Callable, TypeVar

from ..disruption import INSTALL
from ..formats import versionlock
from ..formats.transaction import Plan
from ..node import CannotLook, Node
from ..system import ownership, packages
from . import journal, package_manager
from .atomic import RepairError
from .journal import Entry, Journal
from .package_manager import Dnf, Manager, Unresolvable
from .writer import Writer

T = TypeVar("T")
VERSIONLOCK_PACKAGE = "python3-dnf-plugin-versionlock"
_DEFAULT_LOCK_LIST = "/etc/dnf/plugins/versionlock.list"
_SPEC = re.compile(r"([A-Za-z0-9](?:[\w.+-]*[\w+])?)(?:=([0-9][\w.+~:^-]*))?", re.ASCII)


def _parse(names: Iterable[str]) -> dict[str, str]:
    wanted = {}
    for spec in names:
        match = _SPEC.fullmatch(spec)
        if not match:
            raise RepairError(f"{spec!r} is not a package; give NAME or NAME=VERSION")
        wanted[match[1]] = match[2] or ""
    return wanted


def _state(node: Node, name: str) -> dict[str, Any]:
    package = packages.inventory(node).get(name)
    return {"version": package and package.version, "held": bool(package and package.held)}


def _lacking(node: Node, wanted: Mapping[str, str]) -> list[str]:
    have = packages.installed(node, *wanted)
    return [name for name, version in wanted.items() if name not in have or version not in ("", have[name].version)]


def _listed(versions: Mapping[str, str | None]) -> str:
    return ", ".join(f"{name} {version}" if version else name for name, version in versions.items())


def with_fresh_lists(node: Node, attempt: Callable[[], T]) -> T:
    """The result of `attempt`. Only if it raises `Unresolvable` are the package lists fetched, for a second try."""
    with contextlib.suppress(Unresolvable):
        return attempt()
    manager = package_manager.of(node)
    manager.wait()
    refreshed = manager.refresh()
    try:
        return attempt()
    except Unresolvable as error:
        if refreshed.ok:
            raise
        raise Unresolvable(f"{error}. Fetching the package lists failed: {refreshed.complaint}") from None


def foresee(writer: Writer, why: str, obstacle: Unresolvable) -> None:
    """Check mode fetches no lists and adds no repository, so what it cannot find may well be there in a real run."""
    writer.record("packages", f"{why}, if fresh package lists allow it (so far, {obstacle})")


def _plan(manager: Manager, wanted: Mapping[str, str]) -> Plan:
    """What installing `wanted` would change, provided that it takes nothing away and breaks nobody's hold."""
    node = manager.node
    try:
        plan = manager.plan(wanted)
    except Unresolvable as error:
        for name in _lacking(node, wanted):
            offered = packages.available(node, name)
            if not offered:
                raise Unresolvable(f"no configured repository has {name}") from None
            if wanted[name] not in ("", *offered):
                raise Unresolvable(f"{name} {wanted[name]} is not available, only {', '.join(offered)}") from None
        raise Unresolvable(f"cannot install {_listed(wanted)}; {error}") from None
    virtual = [name for name in wanted if name not in plan and name not in packages.inventory(node)]
    if virtual:
        raise RepairError(f"{', '.join(virtual)} is only provided by another package; give that package's name")
    removed = [name for name, version in plan.items() if version is None]
    if removed:
        raise RepairError(f"installing {_listed(wanted)} would remove {', '.join(removed)}, so it was not done")
    held = [name for name in plan if name not in wanted and _state(node, name)["held"]]
    if held:
        raise RepairError(f"installing {_listed(wanted)} would change {', '.join(held)}, which someone has held")
    return plan


def _interrupted(node: Node, wanted: Mapping[str, str]) -> list[tuple[Journal, Entry]]:
    """Earlier transactions on these packages that did not get to their end."""
    return [
        (each, entry)
        for each in journal.readable(node)
        for entry in each.entries
        if entry.get("finished") is False and not entry.get("undone") and entry["before"].keys() & wanted.keys()
    ]


def _resume(manager: Manager, ours: Iterable[str], interrupted: Sequence[Entry], check_mode: bool = False) -> None:
    """Finish our own interrupted transaction. Someone else's may be a driver upgrade, and is theirs to finish."""
    node = manager.node
    broken = sorted(name for name, package in packages.inventory(node).items() if not package.complete)
    if not (interrupted or broken or (packages.uses_dpkg(node) and packages.dpkg_updates(node))):
        return
    if not interrupted and not (broken and set(broken) <= set(ours)):
        what = f" on {', '.join(broken)}" if broken else ""
        raise RepairError(f"dpkg has unfinished work{what} that is not nodemend's; run `dpkg --configure -a` first")
    moves = {
        name: (old["version"], entry["after"][name]["version"])
        for entry in interrupted
        for name, old in entry["before"].items()
        if old["version"] not in (None, entry["after"][name]["version"])
    }
    if not check_mode:
        manager.resume(moves)


def _lock(writer: Writer, versions: Mapping[str, str], hold: bool) -> None:
    """On dnf, lock the versions if asked to, and move the locks that exist already."""
    node = writer.node
    versions = {name: version for name, version in versions.items() if hold or name in packages.locks(node)}
    if not versions:
        return
    if not node.exists(packages.VERSIONLOCK):
        _refuse_foreign(writer, _DEFAULT_LOCK_LIST, versions)
        install(writer, [VERSIONLOCK_PACKAGE])
    elif not packages.lock_list(node):
        raise RepairError(f"dnf cannot hold packages, because {packages.VERSIONLOCK} disables its versionlock plugin")
    path = packages.lock_list(node) or _DEFAULT_LOCK_LIST
    writer.write(path, versionlock.lock(node.read(path) or "", versions), f"lock {_listed(versions)}")


def _refuse_foreign(writer: Writer, path: str, versions: Mapping[str, str]) -> None:
    objection = ownership.objection(writer.node, writer.policy, path)
    if objection:
        raise RepairError(f"{objection}. Lock {_listed(versions)} where it is managed")


def _transact(manager: Manager, wanted: Mapping[str, str]) -> None:
    try:
        manager.install(wanted)
    except RepairError as error:
        # Lists that are stale name files which the mirror has since dropped.
        if not re.search("Failed to fetch|Error downloading packages|from local repository", str(error)):
            raise
        plan = manager.plan(wanted)
        manager.refresh()
        if manager.plan(wanted) != plan:
            raise _Stale(str(error)) from None
        manager.install(wanted)
    lacking = _lacking(manager.node, wanted)
    if lacking:
        raise RepairError(f"{manager.name} reported success, but did not install {', '.join(lacking)}")


class _Stale(RepairError):
    """Fresh package lists call for another transaction than the one that was journalled."""


def install(writer: Writer, names: Sequence[str], hold: bool = False) -> bool:
    """Install each NAME or NAME=VERSION in one transaction, and say whether that is a change.

    A bare name that is installed stays at its version. A version is reached up or down, through a hold, which stays.
    Package scripts start and restart nothing: that is for the activation steps of the finding.
    """
    changes = len(writer.changes)
    try:
        _install(writer, _parse(names), hold)
    except _Stale:
        _install(writer, _parse(names), hold)
    return len(writer.changes) > changes


def _install(writer: Writer, asked: Mapping[str, str], hold: bool) -> None:
    node, manager = writer.node, package_manager.of(writer.node)
    interrupted = _interrupted(node, asked)
    if not interrupted and not _lacking(node, asked) and all(_state(node, name)["held"] >= hold for name in asked):
        return
    if not writer.check_mode:
        manager.wait()
    _resume(manager, asked, [entry for _, entry in interrupted], writer.check_mode)
    wanted = {name: version or _state(node, name)["version"] or "" for name, version in asked.items()}
    plan: Plan = {}
    if _lacking(node, wanted) and writer.check_mode:
        try:
            plan = _plan(manager, wanted)
        except Unresolvable as error:
            foresee(writer, f"install {_listed(wanted)}", error)
            return
    elif _lacking(node, wanted):
        plan = with_fresh_lists(node, lambda: _plan(manager, wanted))

    on_dnf = isinstance(manager, Dnf)
    versions = {name: plan.get(name) or version for name, version in wanted.items()}
    before = {name: _state(node, name) for name in (*wanted, *plan)}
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
            now = _state(node, name)
            if now["version"] in (old["version"], earlier["after"][name]["version"]):
                before[name] = old
                after.setdefault(name, now)
                after[name]["held"] = after[name]["held"] or old["held"]
    if _lacking(node, wanted) or interrupted or (before != after and not on_dnf):
        _carry_out(writer, manager, wanted, _why(plan, wanted, hold), before, after)
    if not writer.check_mode:
        _close(writer, interrupted)


def _why(plan: Plan, wanted: Mapping[str, str], hold: bool) -> str:
    if not plan:
        return f"{'hold' if hold else 'finish installing'} {_listed(wanted)}"
    main = {name: version for name, version in plan.items() if name in wanted} or plan
    others = {name: version for name, version in plan.items() if name not in main}
    return f"install {'and hold ' if hold else ''}{_listed(main)}{f', with {_listed(others)}' if others else ''}"


def _carry_out(
    writer: Writer, manager: Manager, wanted: Mapping[str, str], why: str, before: Entry, after: Entry
) -> None:
    node, start = writer.node, packages.inventory(writer.node)
    moves = any(before[name]["version"] != after[name]["version"] for name in before)
    entry = writer.record("packages", why, [INSTALL] if moves else [], before=before, after=after, finished=False)
    if writer.check_mode:
        return
    try:
        if _lacking(node, wanted):
            _transact(manager, wanted)
        manager.mark({name: state["held"] for name, state in after.items()})
    except (RepairError, CannotLook):
        if packages.inventory(node) == start:
            writer.retract(entry)
        raise
    entry["finished"] = True
    writer.journal.save()


def _close(writer: Writer, interrupted: Iterable[tuple[Journal, Entry]]) -> None:
    for each, entry in interrupted:
        # The copy of this run's journal that the writer holds is the newer one.
        holder = writer.journal if each.path == writer.journal.path else each
        holder.entries[holder.entries.index(entry)]["finished"] = True
        holder.save()


def restore(node: Node, entry: Entry) -> list[str]:
    """Put the versions and holds of a journal entry back. Returns a sentence for each thing that stays as it is."""
    before, after = entry["before"], entry["after"]
    problems, ours = [], []
    try:
        manager = package_manager.of(node)
        manager.wait()
        _resume(manager, before, [] if entry["finished"] else [entry])
        for name, old in before.items():
            now = _state(node, name)
            if now["version"] not in (old["version"], after[name]["version"]):
                since = f"changed to {now['version']}" if now["version"] else "removed"
                problems.append(f"{name} has since been {since}, so it is left alone")
            elif now["version"] != old["version"] and now["held"] and not after[name]["held"]:
                problems.append(f"{name} has since been held at {now['version']}, so it is left alone")
            else:
                ours.append(name)
        # A hold that the run did not place is someone else's. apt drops holds as it installs, so note them first.
        holds = {name: before[name]["held"] or _state(node, name)["held"] > after[name]["held"] for name in ours}
        if entry["finished"]:
            holds.update({name: _state(node, name)["held"] for name in ours if before[name] == after[name]})
        problems += _move_back(manager, {name: before[name]["version"] for name in ours if before[name]["version"]})
        problems += _purge(manager, [name for name in ours if not before[name]["version"]])
        manager.mark({name: holds[name] for name in ours if _state(node, name)["version"] == before[name]["version"]})
    except (RepairError, CannotLook) as error:
        problems.append(f"{', '.join(before)} could not be restored: {error}")
    return problems


def _move_back(manager: Manager, versions: Mapping[str, str]) -> list[str]:
    node = manager.node
    wanted = {name: versions[name] for name in _lacking(node, versions)}
    if not wanted:
        return []
    try:
        with_fresh_lists(node, lambda: _plan(manager, wanted))
        try:
            _transact(manager, wanted)
        except _Stale:
            return _move_back(manager, versions)
    except RepairError as error:
        gone = [name for name, version in wanted.items() if version not in packages.available(node, name)]
        if not gone:
            return [f"{_listed(wanted)} could not be put back: {error}"]
        problems = [f"{name} cannot go back to {wanted[name]}, which no repository offers now" for name in gone]
        return problems + _move_back(manager, {name: wanted[name] for name in wanted if name not in gone})
    return []


def _purge(manager: Manager, added: Sequence[str]) -> list[str]:
    names = [name for name in added if name in packages.inventory(manager.node)]

    def needing(some: Sequence[str]) -> list[str]:
        return [name for name in manager.plan_purge(some) if name not in names]

    users = {name: needing([name]) for name in names} if names and needing(names) else {}
    free = [name for name in names if not users.get(name)]
    if free:
        manager.purge(free)
    return [f"{name} stays installed, because {', '.join(others)} needs it" for name, others in users.items() if others]
