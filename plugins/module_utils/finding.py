"""What a check says about a node, and how an area lists its checks."""

from __future__ import annotations

import enum
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Callable

from .formats.text import redacted

if TYPE_CHECKING:
    from .node import Node, keep
    from .policy import Policy


#: The version of the public JSON document.
SCHEMA = 1


class _Named(enum.IntEnum):
    """Ordered in code, a lower-case word everywhere else."""

    def __str__(self) -> str:
        return self.name.lower()

    def __format__(self, spec: str) -> str:
        return format(str(self), spec)


class Status(_Named):
    """From best to worst."""

    SKIPPED = 0
    OK = 1
    WARN = 2
    UNKNOWN = 3
    PENDING = 4
    FAULT = 5
    UNREACHABLE = 6

    @classmethod
    def named(cls, name: str) -> Status:
        return cls[name.upper()]

    @property
    def broken(self) -> bool:
        return self in (Status.FAULT, Status.PENDING)


class Disruption(_Named):
    NONE = 0
    RESTART = 1
    DRAIN = 2
    REBOOT = 3

    @classmethod
    def named(cls, name: str) -> Disruption:
        return cls[name.upper()]


@dataclass(frozen=True)
class Remedy:
    """What to do about a finding. `text` states the exact change, so that a person could make it."""

    text: str
    role: str | None = None
    #: What makes the change live; see `disruption.py`. While `pending`, only the steps still owed.
    activation: Sequence[str] = ()
    #: The files that the role would write. If another tool owns one, the remedy becomes advice.
    paths: Sequence[str] = ()
    #: Handed to the role as `maintenance_todo[ID]`.
    params: Mapping[str, Any] = field(default_factory=dict)
    #: What the role's own step costs, before any activation. Without that permission it does not run.
    applying: Disruption = Disruption.NONE
    #: The whole cost on this node. The survey raises it to that of `applying` and `activation`.
    disruption: Disruption = Disruption.NONE

    def to_json(self) -> dict[str, Any]:
        return {
            "role": self.role,
            "disruption": str(self.disruption),
            "text": redacted(self.text),
            "activation": list(self.activation),
        }


@dataclass(frozen=True)
class Finding:
    id: str
    status: Status
    summary: str
    evidence: Sequence[str] = ()
    remedy: Remedy | None = None
    #: The reason given in `nodemend_ignore`.
    waived: str | None = None
    #: The fault hurts only some users, or only after a restart, so the health check does not drain for it.
    spares_most_jobs: bool = False

    @property
    def area(self) -> str:
        return self.id.partition(".")[0]

    def waive(self, reason: str) -> Finding:
        return Finding(self.id, Status.SKIPPED, f"waived ({reason}): {self.summary}", self.evidence, waived=reason)

    def under(self, waivers: Mapping[str, str]) -> Finding:
        """Waived, if `nodemend_ignore` names it and it needs attention."""
        reason = waivers.get(self.id)
        return self.waive(reason) if reason and self.status > Status.OK else self

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "area": self.area,
            "status": str(self.status),
            "summary": redacted(self.summary),
            "evidence": [redacted(line) for line in self.evidence],
            "remedy": self.remedy.to_json() if self.remedy else None,
            **({"waived": redacted(self.waived)} if self.waived else {}),
        }


class Scope(enum.Enum):
    """Where a check runs. The value is how the manual says so."""

    HOST = ""
    JOB = "in a container or a job step"
    PROOF = "with `--prove`"
    FLEET = "with several nodes in one report"
    TRAFFIC = "with `nodemend fabric`"


@dataclass(frozen=True)
class Check:
    """One question about a node. It has one id, and gives one finding."""

    id: str
    #: What holds on a healthy node, in one line.
    title: str
    #: Why it matters and what is read, for `nodemend explain`.
    explanation: str
    #: A host check that means the same inside a container or a job step. The others are skipped there.
    in_job: bool = False
    scope: Scope = Scope.HOST
    #: Whether its fault breaks most multi-GPU jobs on the node, so that the health check drains for it.
    breaks_most_jobs: bool = False
    #: Whether it also runs on a node that its area's `skip` rules out.
    overrides_skip: bool = False

    @property
    def area(self) -> str:
        return self.id.partition(".")[0]

    def ok(self, summary: str, evidence: Iterable[str] = ()) -> Finding:
        return Finding(self.id, Status.OK, summary, tuple(evidence))

    def skipped(self, why: str) -> Finding:
        return Finding(self.id, Status.SKIPPED, why)

    def unknown(self, why: str, evidence: Iterable[str] = ()) -> Finding:
        return Finding(self.id, Status.UNKNOWN, why, tuple(evidence))

    def warn(self, summary: str, evidence: Iterable[str] = (), remedy: Remedy | None = None) -> Finding:
        return Finding(self.id, Status.WARN, summary, tuple(evidence), remedy)

    def pending(self, summary: str, evidence: Iterable[str] = (), remedy: Remedy | None = None) -> Finding:
        return Finding(self.id, Status.PENDING, summary, tuple(evidence), remedy)

    def fault(self, summary: str, evidence: Iterable[str] = (), remedy: Remedy | None = None) -> Finding:
        return Finding(self.id, Status.FAULT, summary, tuple(evidence), remedy)


Judge = Callable[["Node", "Policy"], Finding]


@dataclass(frozen=True)
class Comparison:
    """A fact that like nodes should share. One node cannot judge that: the controller compares the facts of many."""

    id: str
    fact: str
    #: How a value is put in a sentence.
    wording: str
    what: str
    #: A count of parts. Several nodes that share another count were built that way.
    counts_parts: bool = False
    #: The fact is a list such as `MODEL: VALUE, MODEL: VALUE`. Each model is compared among the nodes that have it.
    by_model: bool = False

    @property
    def check(self) -> Check:
        explanation = (
            f"Compares {self.what} among nodes with the same architecture, machine model and GPU model, and warns "
            "about the minority. Ranks that differ can hang or run slowly together. It needs several nodes in one "
            "report, and never triggers a repair."
        )
        return Check(self.id, f"Like nodes agree on {self.what}", explanation, scope=Scope.FLEET)


@dataclass(frozen=True)
class Area:
    name: str
    #: The symptom and its cause, for `nodemend explain`.
    about: str
    checks: Mapping[Check, Judge]
    #: The reason why none of the checks of the host applies to a node, or None if they do.
    skip: Callable[[Node, Policy], str | None] | None = None
    #: Values that like nodes should share, such as a version, for comparison across a fleet.
    facts: Callable[[Node, Policy], Mapping[str, str]] | None = None
    comparisons: Sequence[Comparison] = ()
    #: What the role of the same name does, in one line. None if the area only gives advice.
    role: str | None = None
    #: `Check.breaks_most_jobs`, for all of its checks.
    breaks_most_jobs: bool = False
    #: What a capture keeps of the area's own files and commands.
    capture: keep.Rules = ()
    #: Checks that no node can answer alone, because they take traffic between nodes.
    under_traffic: Sequence[Check] = ()
    #: How those of its checks that files can answer judge an image, or a node that is being provisioned.
    next_boot: Mapping[Check, Judge] = field(default_factory=dict)
    #: The setting that would have the role act where a check is skipped: by the check's id, or by its summary if that
    #: holds for only one of its reasons.
    acts_with: Mapping[str, str] = field(default_factory=dict)


def worst(statuses: Iterable[Status]) -> Status:
    return max(statuses, default=Status.SKIPPED)


def exit_code(statuses: Iterable[Status]) -> int:
    """The verdict on the statuses of nodes, the same for the command and the probe."""
    seen = set(statuses)
    if any(status.broken for status in seen):
        return 1
    return 3 if seen & {Status.UNKNOWN, Status.UNREACHABLE} else 0


def is_worth_showing(finding: Mapping[str, Any]) -> bool:
    """Of a finding in JSON. A waiver is shown, so that it is not forgotten."""
    return finding["status"] not in ("ok", "skipped") or "waived" in finding
