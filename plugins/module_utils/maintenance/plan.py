"""What a run will do on one node, and what it will hold back."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from .. import catalogue
from ..finding import Disruption, Finding, Status
from ..formats import site_checks
from ..formats.text import redacted
from ..policy import Policy

REPAIR, UNDO = "repair", "undo"


@dataclass
class Item:
    """A finding to repair, or a run to undo."""

    id: str
    text: str
    disruption: str
    steps: list[str]
    role: str | None = None
    params: dict[str, Any] = field(default_factory=dict)
    #: The disruption of the writing alone, without its activation, and whether it has been done.
    applying: str = "none"
    applied: bool = False
    #: Why it is deferred, or None if it goes ahead.
    held: str | None = None
    #: Whether its files are written. A deferred item may be written and only not activated.
    writes: bool = True

    @property
    def level(self) -> Disruption:
        return Disruption.named(self.disruption)

    @property
    def writing_disrupts(self) -> bool:
        return Disruption.named(self.applying) >= Disruption.DRAIN

    def withhold(self, above: Disruption, reason: str) -> None:
        if self.level > above:
            self.held = self.held or redacted(reason)
            self.writes = self.writes and not self.applied and Disruption.named(self.applying) <= above


@dataclass
class Plan:
    task: str
    items: list[Item] = field(default_factory=list)
    #: Whether an earlier run left the node out of service.
    unfinished: bool = False
    #: Whether the node has been seen drained and empty.
    empty: bool = False
    #: Statuses and counts from before the work.
    baseline: dict[str, Any] = field(default_factory=dict)
    #: Further remarks for the user.
    notes: list[str] = field(default_factory=list)
    #: What Slurm knew of slurmd just before this run restarted it; see `registration.py`.
    registration: dict[str, Any] | None = None
    #: Whether the reboot that is now due would be the first thing to disrupt the node.
    only_reboot_disrupts: bool = False

    @property
    def permitted(self) -> list[Item]:
        return [item for item in self.items if not item.held]

    @property
    def held(self) -> list[Item]:
        return [item for item in self.items if item.held]

    @property
    def level(self) -> Disruption:
        return max((item.level for item in self.permitted), default=Disruption.NONE)

    @property
    def steps(self) -> list[str]:
        return list(dict.fromkeys(step for item in self.permitted for step in item.steps))

    @property
    def work(self) -> bool:
        return self.unfinished or any(item.writes for item in self.items)

    def withhold(self, above: Disruption, reason: str) -> None:
        """Defer each item that disrupts more than `above`. Its files are still written, if that alone does not."""
        for item in self.items:
            item.withhold(above, reason)

    def leave_alone(self, from_level: Disruption, reason: str) -> None:
        """Defer each item at `from_level` or above. Unlike `withhold`, this also stops its files being written."""
        for item in self.items:
            if item.level >= from_level:
                item.held, item.writes = item.held or redacted(reason), False

    def limit_to(self, policy: Policy, approved: Mapping[str, Any] | None) -> None:
        """Hold back what the policy does not allow, and what goes beyond a plan that the user has approved."""
        for item in self.items:
            item.withhold(policy.allowed, f"it needs --allow {item.disruption} (nodemend_allow)")
            if approved is not None and item.id not in approved["ids"]:
                why = approved.get("why") or "it was not in the plan that you approved"
                item.held, item.writes = item.held or redacted(why), False
        if approved is not None:
            level = max(Disruption.named(approved["disruption"]), Disruption.RESTART)
            self.withhold(level, "it is now more disruptive than the plan that you approved")

    def to_json(self) -> dict[str, Any]:
        """With the derived keys that the roles read."""
        writing = [item for item in self.items if item.writes and item.role]
        return {
            **asdict(self),
            "work": self.work,
            "disruption": str(self.level),
            "drain": self.level >= Disruption.DRAIN,
            "roles": list(dict.fromkeys(item.role for item in writing if item.role != site_checks.AREA)),
            "todo": {item.id: item.params for item in writing},
        }

    @classmethod
    def from_json(cls, plan: Mapping[str, Any]) -> Plan:
        items = [Item(**item) for item in plan["items"]]
        given = {each.name: plan[each.name] for each in fields(cls) if each.name in plan}
        return cls(**{**given, "items": items})


def repairs(findings: Iterable[Finding], policy: Policy, begun: Collection[str] = ()) -> list[Item]:
    """An item for each finding that a role should mend. What an earlier run has `begun` counts as asked for."""
    return [
        Item(
            finding.id,
            redacted(finding.remedy.text),
            str(finding.remedy.disruption),
            list(finding.remedy.activation),
            finding.remedy.role,
            dict(finding.remedy.params),
            str(finding.remedy.applying),
            finding.status == Status.PENDING,
        )
        for finding in findings
        if finding.remedy and finding.remedy.role in catalogue.AREAS
        if finding.id in begun or catalogue.selects(policy, finding.id)
        if finding.status.broken or (finding.status == Status.WARN and finding.id in (*policy.nodemend_only, *begun))
    ]
