"""Run the checks. This is the only judge: it decides what is repaired, and afterwards whether that worked."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from . import catalogue, disruption
from .checks import drift, maintenance
from .finding import Area, Check, Finding, Judge, Remedy, Status, worst
from .formats.text import shown
from .node import CannotLook, Node
from .policy import Policy
from .system import hardware, host, ownership, rdma

#: An area may wait for this many commands before it counts as hung, say on a dead NFS mount.
_PATIENCE = 6


@dataclass(frozen=True)
class Survey:
    findings: list[Finding]
    facts: dict[str, Any]
    #: Comparisons with other nodes that the policy leaves out, or waives with a reason.
    uncompared: dict[str, str | None] = field(default_factory=dict)

    @property
    def status(self) -> Status:
        return worst(finding.status for finding in self.findings)

    def to_json(self) -> dict[str, Any]:
        """A node of the public document, less its name."""
        facts = {name: shown(value) if isinstance(value, str) else value for name, value in self.facts.items()}
        document = {"status": str(self.status), "findings": [each.to_json() for each in self.findings], "facts": facts}
        return {**document, **({"uncompared": self.uncompared} if self.uncompared else {})}


def _priced(node: Node, policy: Policy, finding: Finding) -> Finding:
    """Fit the remedy to this node: what it would disrupt, and whether its files are ours to write."""
    remedy = finding.remedy
    if remedy is None or remedy.role is None:
        return finding
    for path in remedy.paths:
        objection = ownership.objection(node, policy, path)
        if objection:
            return replace(finding, remedy=Remedy(f"{objection}, so make the change at its source. {remedy.text}"))
    whole = disruption.cost(node, remedy.activation)
    installing = disruption.cost(node, {disruption.INSTALL} & set(remedy.activation))
    applying = max(remedy.applying, installing.level)
    return replace(
        finding,
        evidence=(*finding.evidence, *(f"needs an empty node: {reason}" for reason in whole.reasons)),
        remedy=replace(remedy, applying=applying, disruption=max(remedy.disruption, applying, whole.level)),
    )


def judged(node: Node, policy: Policy, check: Check, judge: Judge, area: Area | None = None) -> Finding:
    """One finding, whatever happens inside the check."""
    try:
        if area and not check.in_job and host.in_job(node):
            return check.skipped("only the host can answer this, and this is a container or a job step")
        skip = area and area.skip and area.skip(node, policy)
        finding = check.skipped(skip) if skip else _priced(node, policy, judge(node, policy))
    except CannotLook as error:
        finding = check.unknown(str(error))
    except Exception as error:
        finding = check.unknown(f"the check crashed, which is a bug in nodemend: {error!r}")
    reason = policy.nodemend_ignore.get(check.id)
    return finding.waive(reason) if reason and finding.status > Status.OK else finding


def _machine_facts(node: Node) -> dict[str, Any]:
    gpus = hardware.gpus(node)
    return {
        "arch": node.arch,
        "model": node.value("/sys/class/dmi/id/product_name"),
        "kernel": node.kernel,
        "gpu_model": ",".join(sorted({f"{gpu.vendor:04x}:{gpu.device:04x}" for gpu in gpus})),
        "gpus": len(gpus),
        "gpus_with_driver": sum(gpu.driver == "nvidia" for gpu in gpus),
        "adapters": len(hardware.adapters(node)),
        "active_ports": sum(port.active for port in rdma.ports(node)),
    }


def survey(node: Node, policy: Policy, everything: bool = False, prove: bool = True) -> Survey:
    """Run the checks that the policy selects, or with `everything` all of them.

    Areas run side by side, so one that hangs holds up no other.
    """
    policy.configure(node)
    found: dict[str, Finding] = {}
    facts: dict[str, Any] = {}

    def chosen(checks: Mapping[Check, Judge]) -> dict[Check, Judge]:
        return {check: judge for check, judge in checks.items() if everything or catalogue.selects(policy, check.id)}

    def work(checks: Mapping[Check, Judge], area: Area | None) -> None:
        for check, judge in checks.items():
            found[check.id] = judged(node, policy, check, judge, area)
        # Facts only serve comparison, and the checks have already reported whatever stands in their way.
        with contextlib.suppress(Exception):
            if area and area.facts and not (area.skip and area.skip(node, policy)):
                facts.update(area.facts(node, policy))

    compared = [check for check in drift.CHECKS if catalogue.selects(policy, check.id)]
    groups: list[tuple[dict[Check, Judge], Area | None]] = [
        (chosen(area.checks), area)
        for area in catalogue.AREAS.values()
        if chosen(area.checks) or any(check.area == area.name for check in compared)
    ]
    if host.in_job(node):
        from .checks import job  # Only where it is needed: a node compiles what it imports, each time.

        groups.append((chosen(job.CHECKS), None))
    _side_by_side(
        (threading.Thread(target=work, args=group, daemon=True) for group in groups),
        _PATIENCE * node.timeout,
    )
    hung = f"no answer within {_PATIENCE * node.timeout:g} s; a file system or a driver may be hung"
    findings = [found.get(check.id) or check.unknown(hung) for checks, _ in groups for check in checks]
    if prove and policy.nodemend_prove:
        from .checks import proof

        findings += [judged(node, policy, check, judge) for check, judge in chosen(proof.CHECKS).items()]
    unfinished = judged(node, policy, maintenance.UNFINISHED, maintenance.unfinished)
    if unfinished.status > Status.OK and not host.in_job(node):
        findings.append(unfinished)
    with contextlib.suppress(CannotLook):
        facts.update(_machine_facts(node))
    uncompared: dict[str, str | None] = {check.id: None for check in drift.CHECKS if check not in compared}
    uncompared.update(
        {it.id: shown(policy.nodemend_ignore[it.id]) for it in compared if it.id in policy.nodemend_ignore}
    )
    return Survey(findings, dict(sorted(facts.items())), uncompared)


def _side_by_side(threads: Iterable[threading.Thread], seconds: float) -> None:
    started, deadline = list(threads), time.monotonic() + seconds
    for thread in started:
        thread.start()
    for thread in started:
        thread.join(max(0, deadline - time.monotonic()))
