"""The output of `scontrol show node`."""

from __future__ import annotations

import re
from typing import NamedTuple

from . import regex

#: Slurm appends to a reason, so ours is known by how it starts.
TAG = "nodemend: "
#: Not the tag of a repair, so that each counts its own drains.
HEALTH_TAG = "nodemend-health: "
#: How NHC starts the reason when our check has failed under it.
NHC_TAG = "NHC: check_nodemend"
#: Without accounting, Slurm 24.11 keeps a reason after a resume, also when it drains the node itself later on.
#: So a resume replaces our tag with this.
RESUMED = "resumed by nodemend"
#: The reasons that Slurm gives when it takes a node out by itself.
_SLURMS_REASONS = regex.lazy(
    r"(Prolog|Epilog|Job env setup) error|Kill task failed|Not responding|Node unexpectedly rebooted|Duplicate jobid"
    r"|batch job complete failure|Low (RealMemory|CPUs|TmpDisk|socket)|gres/|CoreSpec differ|ResumeTimeout reached"
    r"|reboot timed out|SlurmdSpoolDir is full"
)


class SlurmNode(NamedTuple):
    name: str
    base: str
    flags: frozenset[str]
    reason: str
    #: The prefix of the reason that makes a drain `ours`: a repair's, or the health check's.
    tag: str = TAG
    #: One host can have several names.
    host: str = ""
    partitions: frozenset[str] = frozenset()
    #: When the slurmd that last registered was started, as Slurm prints it. "None" if none has.
    slurmd_started: str = ""
    #: A resume, or a restart of slurmctld, makes Slurm forget the node's boot time until it registers again.
    awaits_registration: bool = False
    #: A reason that has our tag but belongs to a drain that we have no record of. Such a drain is not `ours`.
    disowned: str | None = None
    #: Where Slurm reaches it. In a cloud its name may not resolve.
    address: str = ""

    @property
    def state(self) -> str:
        return "+".join([self.base, *sorted(self.flags - {self.base})])

    @property
    def held(self) -> bool:
        """Whether no new job can start here."""
        return self.base == "DOWN" or bool(self.flags & {"DRAIN", "FAIL"})

    def drained_by(self, *tags: str) -> bool:
        """The reason alone is not enough, since it can outlast an admin's resume."""
        return "DRAIN" in self.flags and self.reason.startswith(tags)

    @property
    def ours(self) -> bool:
        return self.drained_by(self.tag) and self.reason != self.disowned

    @property
    def theirs(self) -> bool:
        """Whether someone else holds it. Slurm's automatic "Not responding" does not count as a hold."""
        silent = self.reason == "Not responding" and not self.flags & {"DRAIN", "FAIL"}
        return not self.ours and (self.rebooting or (self.held and not silent))

    @property
    def free(self) -> bool:
        """Whether nobody holds it, so that a drain would take one more node out."""
        return not self.ours and not self.theirs

    @property
    def held_by_health_check(self) -> bool:
        return self.drained_by(HEALTH_TAG, NHC_TAG)

    @property
    def held_by_slurm(self) -> bool:
        down_with_our_old_reason = "DRAIN" not in self.flags and self.reason.startswith((TAG, HEALTH_TAG))
        kept_an_old_reason = down_with_our_old_reason or self.reason.startswith(RESUMED)
        return self.held and (kept_an_old_reason or bool(_SLURMS_REASONS.match(self.reason)))

    @property
    def rejected(self) -> bool:
        """Whether it registered with less than slurm.conf states. Slurm refuses to resume it."""
        return "INVALID_REG" in self.flags or self.base == "INVAL"

    @property
    def lacks_gpus(self) -> bool:
        """Whether Slurm's reason is a registration with too few GPUs. The reason outlasts its cause."""
        return self.reason.startswith("gres/gpu count")

    @property
    def silent(self) -> bool:
        return "NOT_RESPONDING" in self.flags

    @property
    def rebooting(self) -> bool:
        """Whether someone's `scontrol reboot` is queued or under way. Our resume would cancel it."""
        return bool(self.flags & {"REBOOT_REQUESTED", "REBOOT_ISSUED"})

    @property
    def powering_down(self) -> bool:
        return bool(self.flags & {"POWER_DOWN", "POWERING_DOWN"})

    @property
    def busy(self) -> bool:
        """Slurm calls a node drained while jobs are still completing."""
        return self.base in ("ALLOCATED", "MIXED") or "COMPLETING" in self.flags

    @property
    def resume_command(self) -> str:
        return f"scontrol update NodeName={self.name} State=RESUME"


def _field(text: str, key: str) -> str:
    found = re.search(rf"(?<!\S){key}=(\S*)", text)
    return found[1] if found else ""


def parse(name: str, text: str) -> SlurmNode | None:
    if "\n" not in text.strip():  # As `scontrol --oneliner` prints it, which a capture may hold.
        text = re.sub(r" (?=State=|Reason=)", "\n", text, count=2)
    state = re.search(r"^\s*State=(\S+)", text, re.MULTILINE)
    if not state:
        return None
    # Up to 20.11 a part may end in one of sinfo's suffix characters.
    base, *flags = (part.rstrip("*~#!%$@^-") for part in state[1].split("+"))
    if base == "COMPLETING":
        flags.append(base)
    if "*" in state[1]:
        flags.append("NOT_RESPONDING")
    reason = re.search(r"^\s*Reason=(.*?)(?: \[[^\[\]\n]*@[^\[\]\n]*\])?[ \t]*$", text, re.MULTILINE)
    return SlurmNode(
        name,
        base,
        frozenset(flags),
        reason[1] if reason else "",
        host=_field(text, "NodeHostName") or name,
        partitions=frozenset(filter(None, _field(text, "Partitions").split(","))),
        slurmd_started=_field(text, "SlurmdStartTime"),
        awaits_registration=_field(text, "BootTime") == "None",
        address=_field(text, "NodeAddr"),
    )


def parse_all(text: str) -> list[SlurmNode]:
    records = re.split(r"^NodeName=(\S+)", text, flags=re.MULTILINE)
    return list(filter(None, map(parse, records[1::2], records[2::2])))
