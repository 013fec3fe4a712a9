"""Put back the versions and holds that `packages.py` journalled."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..node import CannotLook, Node
from ..system import packages
from . import package_manager
from .error import RepairError
from .journal import Entry
from .package_manager import Manager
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


def restore(node: Node, entry: Entry) -> list[str]:
    """Put the versions and holds of a journal entry back. Returns a sentence for each thing that stays as it is."""
    before, after = entry["before"], entry["after"]
    problems: list[str] = []
    try:
        manager = package_manager.of(node)
        manager.wait()
        held = {name for name, package in packages.inventory(node).items() if package.held}
    except (RepairError, CannotLook) as error:
        return [f"{', '.join(before)} could not be restored: {error}"]
    ours = []
    try:
        resume(manager, before, [] if entry["finished"] else [entry])
        for name, old in before.items():
            now = state_of(node, name)
            if now["version"] not in (old["version"], after[name]["version"]):
                since = f"changed to {now['version']}" if now["version"] else "removed"
                problems.append(f"{name} has since been {since}, so it is left alone")
            elif now["version"] != old["version"] and now["held"] and not after[name]["held"]:
                problems.append(f"{name} has since been held at {now['version']}, so it is left alone")
            else:
                ours.append(name)
        # A hold that the run did not place is someone else's. apt drops holds as it installs, so note them first.
        holds = {name: before[name]["held"] or state_of(node, name)["held"] > after[name]["held"] for name in ours}
        if entry["finished"]:
            holds.update({name: state_of(node, name)["held"] for name in ours if before[name] == after[name]})
        problems += _move_back(manager, {name: before[name]["version"] for name in ours if before[name]["version"]})
        problems += _purge(manager, [name for name in ours if not before[name]["version"]])
        back = [name for name in ours if state_of(node, name)["version"] == before[name]["version"]]
        manager.mark({name: holds[name] for name in back})
        held -= set(back)
    except (RepairError, CannotLook) as error:
        problems.append(f"{', '.join(before)} could not be restored: {error}")
    # A package that was not restored keeps its hold, even if apt dropped the hold before it failed.
    return problems + restore_holds(manager, held)


def _move_back(manager: Manager, versions: Mapping[str, str]) -> list[str]:
    node = manager.node
    wanted = {name: versions[name] for name in lacking(node, versions)}
    if not wanted:
        return []
    try:
        with_fresh_lists(node, lambda: safe_plan(manager, wanted))
        try:
            transact(manager, wanted)
        except StalePlan:
            return _move_back(manager, versions)
    except RepairError as error:
        gone = [name for name, version in wanted.items() if version not in packages.available(node, name)]
        if not gone:
            return [f"{listed(wanted)} could not be put back: {error}"]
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
