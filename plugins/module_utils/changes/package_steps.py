"""The steps that installing packages and taking them back have in common."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Callable, TypeVar

from ..formats.transaction import Plan
from ..node import CannotLook, Node
from ..system import packages
from . import package_manager
from .error import RepairError
from .journal import Entry
from .package_manager import Manager, Unresolvable

T = TypeVar("T")


def state_of(node: Node, name: str) -> dict[str, Any]:
    package = packages.inventory(node).get(name)
    return {"version": package and package.version, "held": bool(package and package.held)}


def lacking(node: Node, wanted: Mapping[str, str]) -> list[str]:
    have = packages.installed(node, *wanted)
    return [name for name, version in wanted.items() if name not in have or version not in ("", have[name].version)]


def listed(versions: Mapping[str, str | None]) -> str:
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


def safe_plan(manager: Manager, wanted: Mapping[str, str]) -> Plan:
    """What installing `wanted` would change, provided that it takes nothing away and breaks nobody's hold."""
    node = manager.node
    try:
        plan = manager.plan(wanted)
    except Unresolvable as error:
        for name in lacking(node, wanted):
            offered = packages.available(node, name)
            if not offered:
                raise Unresolvable(f"no configured repository has {name}") from None
            if wanted[name] not in ("", *offered):
                raise Unresolvable(f"{name} {wanted[name]} is not available, only {', '.join(offered)}") from None
        raise Unresolvable(f"cannot install {listed(wanted)}; {error}") from None
    virtual = [name for name in wanted if name not in plan and name not in packages.inventory(node)]
    if virtual:
        raise RepairError(f"{', '.join(virtual)} is only provided by another package; give that package's name")
    removed = [name for name, version in plan.items() if version is None]
    if removed:
        raise RepairError(f"installing {listed(wanted)} would remove {', '.join(removed)}, so it was not done")
    held = [name for name in plan if name not in wanted and state_of(node, name)["held"]]
    if held:
        raise RepairError(f"installing {listed(wanted)} would change {', '.join(held)}, which someone has held")
    return plan


def resume(manager: Manager, ours: Iterable[str], interrupted: Sequence[Entry], check_mode: bool = False) -> None:
    """Finish our own interrupted transaction. Refuse to finish anyone else's, which may be a driver upgrade."""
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


def restore_holds(manager: Manager, held: Iterable[str]) -> list[str]:
    """After a failure, hold these again: apt drops the hold of each package that it moves. Returns what went wrong."""
    try:
        manager.mark(dict.fromkeys(sorted(held), True))
    except (RepairError, CannotLook) as error:
        return [f"the holds that were there could not be put back: {error}"]
    return []


def transact(manager: Manager, wanted: Mapping[str, str]) -> None:
    try:
        manager.install(wanted)
    except RepairError as error:
        # Stale package lists name files that the mirror has since dropped, so refresh them and try again.
        if not re.search("Failed to fetch|Error downloading packages|from local repository", str(error)):
            raise
        plan = manager.plan(wanted)
        manager.refresh()
        if manager.plan(wanted) != plan:
            raise StalePlan(str(error)) from None
        manager.install(wanted)
    left = lacking(manager.node, wanted)
    if left:
        raise RepairError(f"{manager.name} reported success, but did not install {', '.join(left)}")


class StalePlan(RepairError):
    """Fresh package lists call for another transaction than the one that was journalled."""
