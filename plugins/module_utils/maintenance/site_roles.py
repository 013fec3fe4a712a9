"""The node's side of a site's role. Ansible runs the role itself, between `start` and `finish`."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator, Mapping, Sequence

from .. import catalogue
from ..areas.site import progress
from ..areas.site.checks import RUN_ROLE
from ..areas.site.progress import Progress
from ..changes import store
from ..changes.writer import Writer
from ..finding import Disruption, Finding, Status
from ..formats import site_checks
from ..node import CannotLook, Node
from ..policy import Policy
from ..survey import Survey
from ..system import host
from .lease import Run
from .marker import Marker
from .plan import Item, Plan


def fit(node: Node, policy: Policy, items: Iterable[Item], marker: Marker | None) -> None:
    """Keep a run that finishes an earlier one from repeating a role and its reboot, or running one not asked for."""
    rebooted = marker is not None and marker.rebooted_from not in (None, host.boot_id(node))
    for item in (item for item in items if item.params.get(RUN_ROLE)):
        last = progress.read(node).get(item.id)
        is_owed_a_verdict = marker is not None and not marker.failure and item.id in marker.ids
        if rebooted and is_owed_a_verdict and last and last.finished and last.needs_reboot:
            item.text, item.params, item.steps = "Check the node, which has had its role and its reboot", {}, []
            item.disruption = item.applying = str(Disruption.NONE)
        elif not catalogue.selects(policy, item.id):
            item.held, item.writes = "--only or --skip leaves it out, so the site's role is not run", False


def awaits_reboot(node: Node) -> bool:
    with contextlib.suppress(CannotLook):  # The site's checks report a damaged record.
        return any(last.awaits_reboot(node) for last in progress.read(node).values())
    return False


def due(plan: Plan, ids: Sequence[str]) -> list[Item]:
    return [item for item in plan.permitted if item.id in ids and item.params.get(RUN_ROLE)]


def _save(node: Node, items: Iterable[Item], finished: bool) -> None:
    now = {item.id: Progress(host.boot_id(node), finished, item.level == Disruption.REBOOT) for item in items}
    roles = {name: last._asdict() for name, last in {**progress.read(node), **now}.items()}
    store.save(node, progress.PATH, {"roles": roles}, mode=0o644)


def start(node: Node, run: Run, items: Sequence[Item], check_mode: bool) -> str:
    """Journal the role before it runs, so that `undo` knows of one that breaks off. Returns the change in words."""
    role = run.policy.site_checks[items[0].id].role
    summary = f"run the site's role {role}, which undo leaves in place"
    if not check_mode:
        writer = Writer(node, run.policy, run.id)
        run.describe_in(writer.journal)
        writer.record("command", summary, undo=None)
        _save(node, items, finished=False)
    return summary


def finish(node: Node, items: Sequence[Item]) -> None:
    _save(node, items, finished=True)


def problems(node: Node, plan: Plan, now: Survey, disrupted: Marker | None) -> Iterator[str]:
    """The gate's further rules for the site's checks."""
    ours = {finding.id: finding for finding in now.findings if finding.area == site_checks.AREA}
    worked_on = {*(item.id for item in plan.permitted), *(disrupted.ids if disrupted else ())}
    if disrupted:
        yield from _no_longer_defined([*worked_on, *disrupted.baseline.get("statuses", ())], ours)
    # A role that has begun may have left the node half changed. So neither a deferral nor an undo excuses its check.
    for name in sorted(worked_on & ours.keys()):
        if ours[name].status > Status.OK and name in progress.read(node):
            yield f"{name}: {ours[name].summary}"


def _no_longer_defined(names: Iterable[str], findings: Mapping[str, Finding]) -> Iterator[str]:
    """A run that lacks the site's variables must not return a node that their checks would keep out."""
    for name in sorted(set(filter(site_checks.is_finding, names)) - findings.keys()):
        yield f"{name} must pass, and this run does not define it; set nodemend_site_checks again, or resume the node"
