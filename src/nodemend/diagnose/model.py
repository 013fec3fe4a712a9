"""The result of a diagnosis. Its fields are the JSON document's keys."""

from dataclasses import asdict, dataclass, field
from typing import Any

CONFIDENCES = ("certain", "likely", "possible")


@dataclass(frozen=True)
class Evidence:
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


@dataclass(frozen=True)
class Suspect:
    """Who the other ranks' complaints point at. `areas` says what to check there, and is not in the JSON."""

    host: str | None
    rank: int | None
    device: str | None
    why: str
    areas: tuple[str, ...] = ()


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

    @property
    def incomplete(self) -> bool:
        return any(item.lost for item in self.skipped)

    @property
    def exit_code(self) -> int:
        if any(cause.firm for cause in self.causes):
            return 1
        return 3 if self.incomplete else 0

    def document(self) -> dict[str, Any]:
        document: dict[str, Any] = {"schema": 1, **asdict(self)}
        for suspect in document["suspects"]:
            del suspect["areas"]
        return document
