"""Run the checks. This is the only judge: it decides what is repaired, and afterwards whether that worked."""

from __future__ import annotations

import contextlib
import functools
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Callable

from . import catalogue, disruption, waiting
from .areas import site
from .areas.site import checks as site_checks
from .areas.site import command as site_command
from .finding import Area, Check, Disruption, Finding, Judge, Remedy, Scope, Status, worst
from .formats.text import redacted
from .maintenance import unfinished as maintenance
from .node import CannotLook, Node, NotRecorded
from .policy import Policy
from .system import hardware, host, intended, ownership, rdma

#: An area may wait for this many commands before it counts as hung, say on a dead NFS mount.
AREA_TIMEOUT_FACTOR = 6
#: A proof may run two trials, and each of those has the time of nine commands.
PROOF_TIMEOUT_FACTOR = 24


@dataclass(frozen=True)
class Survey:
    findings: list[Finding]
    facts: dict[str, Any]
    #: Comparisons with other nodes that the policy leaves out, or waives with a reason.
    uncompared: dict[str, str | None] = field(default_factory=dict)
    #: By the node's clock, in ISO 8601. A capture may lack it.
    checked_at: str | None = None

    @property
    def status(self) -> Status:
        return worst(finding.status for finding in self.findings)

    def to_json(self) -> dict[str, Any]:
        """A node of the public document, less its name."""
        facts = {name: redacted(value) if isinstance(value, str) else value for name, value in self.facts.items()}
        document = {"status": str(self.status), "findings": [each.to_json() for each in self.findings], "facts": facts}
        optional = {"uncompared": self.uncompared, "checked_at": self.checked_at}
        return {**document, **{key: value for key, value in optional.items() if value}}


def with_disruption(node: Node, policy: Policy, finding: Finding) -> Finding:
    """Fit the remedy to this node: what it would disrupt, and whether its files are ours to write."""
    remedy = finding.remedy
    if remedy is None or remedy.role is None:
        return finding
    for path in remedy.paths:
        # The finding stands, even if a capture cannot say whose file its remedy would write.
        with contextlib.suppress(NotRecorded):
            objection = ownership.objection(node, policy, path)
            if objection:
                return replace(finding, remedy=Remedy(f"{objection}, so make the change at its source. {remedy.text}"))
    if not node.has_booted:
        steps = disruption.possible(node, remedy.activation)
        remedy = replace(remedy, activation=steps, applying=Disruption.NONE, disruption=Disruption.NONE)
    whole = disruption.cost(node, remedy.activation)
    installing = disruption.cost(node, {disruption.INSTALL} & set(remedy.activation))
    applying = max(remedy.applying, installing.level)
    return replace(
        finding,
        evidence=(*finding.evidence, *(f"needs an empty node: {reason}" for reason in whole.reasons)),
        remedy=replace(remedy, applying=applying, disruption=max(remedy.disruption, applying, whole.level)),
    )


def _why_not_here(node: Node, policy: Policy, check: Check, area: Area) -> str | None:
    if policy.for_next_boot and check not in area.next_boot:
        return "only the running node can answer this"
    if check.scope is Scope.PROOF:
        return None if policy.nodemend_prove else "it runs only with --prove"
    if check.scope is Scope.JOB:
        return None if host.in_job(node) else "only a container or a job step can answer this"
    if not check.in_job and host.in_job(node):
        return "only the host can answer this, and this is a container or a job step"
    return area.skip(node, policy) if area.skip and not check.overrides_skip else None


def judged(
    node: Node, policy: Policy, check: Check, judge: Judge, area: Area | None = None, verdicts_only: bool = False
) -> Finding:
    """One finding, whatever happens inside the check."""
    if check.scope is Scope.PROOF and not node.is_live:
        return check.unknown("a proof needs the node itself, and this is a capture")
    try:
        skip = area and _why_not_here(node, policy, check, area)
        finding = check.skipped(skip) if skip else judge(node, policy)
        finding = finding if verdicts_only else with_disruption(node, policy, finding)
    except CannotLook as error:
        finding = check.unknown(str(error))
    except Exception as error:
        cause = "a bug in nodemend" if node.is_live else "a damaged capture or a bug in nodemend"
        finding = check.unknown(f"the check crashed, which is {cause}: {error!r}")
    return finding.under(policy.nodemend_ignore)


def _machine_facts(node: Node) -> list[Callable[[], dict[str, Any]]]:
    """One reader for each subsystem, so that a wedged adapter does not cost the facts about the GPUs."""

    def of_gpus() -> dict[str, Any]:
        gpus = hardware.gpus(node)
        return {
            "gpu_model": ",".join(sorted({f"{gpu.vendor:04x}:{gpu.device:04x}" for gpu in gpus})),
            "gpus": len(gpus),
            "gpus_with_driver": sum(gpu.driver == "nvidia" for gpu in gpus),
            "adapters": len(hardware.adapters(node)),
        }

    return [
        lambda: {"arch": node.arch, "model": node.value("/sys/class/dmi/id/product_name"), "kernel": node.kernel},
        of_gpus,
        lambda: {"active_ports": sum(port.active for port in rdma.ports(node))},
    ]


def _in_job(node: Node) -> bool:
    try:
        return host.in_job(node)
    except Exception:
        return False  # Each check of the host asks again, and reports why there is no answer.


def _time_of(node: Node) -> str | None:
    try:
        return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(node.clock().wall))
    except NotRecorded:
        return None


def side_by_side(node: Node, jobs: Iterable[Callable[[], None]], factor: int, longest: float = 0) -> str:
    """Run the jobs for the time of `factor` commands at most. Returns what to say of those that did not finish.

    `longest` is the limit of a command among them that has its own.
    """
    seconds = max(factor * node.timeout, longest + node.timeout)
    hung = f"no answer within {seconds:g} s; a file system or a driver may be hung"
    calls, deadline = [waiting.Call(job) for job in jobs], time.monotonic() + seconds
    for call in calls:
        call.wait(deadline - time.monotonic())
    if not all(call.done for call in calls):
        node.give_up(hung)
    return hung


def longest_site_check(policy: Policy) -> float:
    """Seconds, of those that run in every survey."""
    ordinary = (check for check in policy.site_checks.values() if not check.expensive)
    return max((site_command.seconds(check, policy.nodemend_command_timeout) for check in ordinary), default=0)


def survey(
    node: Node,
    policy: Policy,
    everything: bool = False,
    prove: bool = True,
    earlier: Survey | None = None,
    verdicts_only: bool = False,
) -> Survey:
    """Run the checks that the policy selects, or with `everything` all of them.

    Areas run side by side, so one that hangs holds up no other. The proofs of an `earlier` survey are not run again.
    `verdicts_only` leaves out what serves a repair or a comparison: the facts, and what each remedy would disrupt.
    """
    node = intended.node_for(node, policy)
    policy.configure(node)
    found: dict[str, Finding] = {}
    facts: dict[str, Any] = {"image": node.image} if node.image else {}
    wants_facts = not (policy.for_next_boot or verdicts_only)

    def chosen(scope: Scope, *areas: Area) -> dict[Check, Judge]:
        there = ((check, judge) for area in areas for check, judge in area.checks.items() if check.scope is scope)
        wanted = {check: judge for check, judge in there if everything or catalogue.selects(policy, check.id)}
        from_files = {check: judge for area in areas for check, judge in area.next_boot.items() if check in wanted}
        return {**wanted, **from_files} if policy.for_next_boot else wanted

    def work(checks: Mapping[Check, Judge], area: Area | None) -> None:
        for check, judge in checks.items():
            found[check.id] = judged(node, policy, check, judge, area, verdicts_only)
        # Facts only serve comparison, and the checks have already reported whatever stands in their way.
        with contextlib.suppress(Exception):
            if wants_facts and area and area.facts and not (area.skip and area.skip(node, policy)):
                facts.update(area.facts(node, policy))

    def gather(read: Callable[[], dict[str, Any]]) -> None:
        with contextlib.suppress(CannotLook):
            facts.update(read())

    areas = catalogue.AREAS.values()
    compared = [each.check for each in catalogue.comparisons() if catalogue.selects(policy, each.id)]
    groups: list[tuple[dict[Check, Judge], Area | None]] = [
        (chosen(Scope.HOST, area), area)
        for area in areas
        if chosen(Scope.HOST, area) or any(check.area == area.name for check in compared)
    ]
    # Each of the site's checks is a group of its own, so that one that hangs holds up no other.
    of_the_site = [each for name, each in policy.site_checks.items() if everything or catalogue.selects(policy, name)]
    groups += [(site_checks.judges(each), site.AREA) for each in of_the_site if not each.expensive]
    # A build container is the node to be, not a job.
    in_job = not policy.for_next_boot and _in_job(node)
    if in_job:
        groups.append((chosen(Scope.JOB, *areas), None))
    jobs: list[Callable[[], None]] = [functools.partial(work, *group) for group in groups]
    jobs.append(functools.partial(work, {maintenance.UNFINISHED: maintenance.unfinished}, None))
    if wants_facts:
        jobs += [functools.partial(gather, read) for read in _machine_facts(node)]
    hung = side_by_side(node, jobs, AREA_TIMEOUT_FACTOR, longest_site_check(policy))
    findings = [found.get(check.id) or check.unknown(hung) for checks, _ in groups for check in checks]
    unfinished = found.get(maintenance.UNFINISHED.id) or maintenance.UNFINISHED.unknown(hung)
    if prove and policy.nodemend_prove and not policy.for_next_boot:
        proved = {finding.id: finding for finding in earlier.findings} if earlier else {}
        # One at a time, because they share the GPUs.
        for check, judge in chosen(Scope.PROOF, *areas).items():
            if check.id not in proved:
                hung = side_by_side(node, [functools.partial(work, {check: judge}, None)], PROOF_TIMEOUT_FACTOR)
            findings.append(proved.get(check.id) or found.get(check.id) or check.unknown(hung))
    # A repair surveys `everything` many times, and its gate runs the expensive checks once.
    asked_for = prove and policy.nodemend_prove and not everything
    for entry in (each for each in of_the_site if each.expensive):
        job = functools.partial(work, site_checks.judges(entry, asked_for), site.AREA)
        hung = side_by_side(node, [job], AREA_TIMEOUT_FACTOR, site_command.seconds(entry, node.timeout))
        findings.append(found.get(entry.finding) or site_checks.check_of(entry).unknown(hung))
    if unfinished.status > Status.OK and not in_job:
        findings.append(unfinished)
    uncompared: dict[str, str | None] = {it.id: None for it in catalogue.comparisons() if it.check not in compared}
    uncompared.update(
        {it.id: redacted(policy.nodemend_ignore[it.id]) for it in compared if it.id in policy.nodemend_ignore}
    )
    return Survey(findings, dict(sorted(facts.items())), uncompared, _time_of(node))
