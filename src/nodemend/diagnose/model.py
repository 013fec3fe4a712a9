"""The result of a diagnosis. Its fields are the JSON document's keys."""

from dataclasses import asdict, dataclass, field
from typing import Any

CONFIDENCES = ("certain", "likely", "possible")


@dataclass(frozen=True)
class Evidence:
    """`line` is 0 for what comes from no file: a live finding, or Slurm's record."""

    file: str
    line: int
    text: str


@dataclass(frozen=True)
class RunnerUp:
    """The next most usual reason for a cause's message. `area` may be `application`."""

    area: str
    why: str


@dataclass(frozen=True)
class Cause:
    """One area at fault. `in_job` says that the fault lives in the job's image or environment."""

    area: str
    confidence: str
    summary: str
    hosts: list[str]
    evidence: list[Evidence]
    next: str
    then: str | None
    advice: str
    in_job: bool
    signatures: list[str]
    runner_up: RunnerUp | None = None
    #: `confirmed` or `refuted`, once the nodes have been asked.
    live: str | None = None

    @property
    def firm(self) -> bool:
        return self.confidence != "possible"

    @property
    def stands(self) -> bool:
        """Whether the nodes have the fault, or the log is firm and they do not deny it."""
        return self.live == "confirmed" or (self.firm and self.live != "refuted")


@dataclass(frozen=True)
class Suspect:
    """Who the other ranks' complaints point at. The JSON has only the first four fields."""

    host: str | None
    rank: int | None
    device: str | None
    why: str
    #: What to check there.
    areas: tuple[str, ...] = ()
    #: What the log calls a host whose name it does not show.
    address: str | None = None


@dataclass(frozen=True)
class Note:
    """Lines that are explained but are not a fault of the node."""

    signature: str
    summary: str
    advice: str
    hosts: list[str]
    evidence: list[Evidence]


@dataclass(frozen=True)
class Host:
    name: str
    ranks: int | None
    gpus: int | None


@dataclass(frozen=True)
class Seen:
    """What the logs say about the job, whatever went wrong."""

    files: int
    lines: int
    nccl_versions: list[str]
    transports: list[str]
    ranks: int | None
    hosts: list[Host]
    initialised: bool
    container: bool


@dataclass(frozen=True)
class Skipped:
    """A file that gave no text, or not all of it. `lost` is false when it held no log to lose."""

    file: str
    reason: str
    lost: bool


@dataclass(frozen=True)
class JobReport:
    """What `--job` adds. Times are in ISO 8601, and `nodes` has Slurm's names."""

    id: str
    name: str
    user: str
    state: str
    exit: str
    start: str | None
    end: str | None
    nodes: list[str]
    #: The output that was read.
    files: list[str]
    notes: list[str]
    #: Faults that the nodes have now, and that explain nothing in this job.
    other_faults: list[str]
    #: The commands to go on with.
    next: list[str]


@dataclass(frozen=True)
class Diagnosis:
    causes: list[Cause]
    application: list[Note]
    harmless: list[Note]
    fallout: list[Note]
    unexplained: Evidence | None
    collect: list[str]
    seen: Seen
    skipped: list[Skipped]
    suspects: list[Suspect] = field(default_factory=list)
    #: Whether the logs show a job that worked to their end. Finding nothing wrong does not show that.
    healthy: bool = False
    job: JobReport | None = None

    @property
    def incomplete(self) -> bool:
        return any(item.lost for item in self.skipped)

    @property
    def exit_code(self) -> int:
        if any(cause.stands for cause in self.causes):
            return 1
        return 3 if self.incomplete else 0

    def document(self) -> dict[str, Any]:
        document: dict[str, Any] = {"schema": 1, **asdict(self)}
        for suspect in document["suspects"]:
            del suspect["areas"], suspect["address"]
        if self.job is None:
            del document["job"]
        return document
