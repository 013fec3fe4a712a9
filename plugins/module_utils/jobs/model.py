"""A job as Slurm knows it, and what a node has to say about it. All of it travels as JSON."""

from __future__ import annotations

import base64
import json
import re
import zlib
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

_ID = re.compile(r"([1-9][0-9]{0,9})(?:_([0-9]{1,10})|\+([0-9]{1,3}))?(?:\.([0-9]{1,10}|batch|extern|interactive))?")
ACTIVE = ("RUNNING", "SUSPENDED", "STOPPED", "CONFIGURING", "SIGNALING", "RESIZING")
LOST_A_NODE = ("NODE_FAIL", "BOOT_FAIL")
#: The most that an answer may unpack to. A node is not trusted.
_LARGEST_ANSWER = 256 << 20


class JobId(NamedTuple):
    number: str
    task: str | None = None
    component: str | None = None
    step: str | None = None

    @classmethod
    def parse(cls, text: str) -> JobId:
        found = _ID.fullmatch(text)
        if not found:
            raise ValueError(f"{text!r} is not a Slurm job's id, such as 4711, 4711_3, 4711+1 or 4711.0")
        return cls(*(part and re.sub("^0+(?=.)", "", part) for part in found.groups()))


@dataclass
class Owner:
    name: str
    uid: int
    gid: int


@dataclass
class Job:
    """One run of a job, of an array's task, or of all parts of a heterogeneous job. Times are seconds since 1970."""

    id: str
    #: The ids that slurmd and the job's environment use.
    numbers: list[str]
    name: str
    owner: Owner
    state: str
    #: As `STATUS:SIGNAL`.
    exit: str
    start: int | None
    #: None while it runs.
    end: int | None
    #: Slurm's names. The batch script runs on the first.
    nodes: list[str]
    #: For each file that it wrote, the paths that the file may have, the most probable first.
    outputs: list[list[str]] = field(default_factory=list)
    #: Why there is none.
    no_output: str = ""
    #: Accounting does not keep it.
    submit_host: str = ""
    failed_nodes: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass
class Found:
    """Several jobs only for an array."""

    jobs: list[Job]
    #: The host name and address of each of their nodes.
    aliases: dict[str, list[str]]
    notes: list[str]


@dataclass
class Lookup:
    """What came of asking one machine's Slurm."""

    found: Found | None = None
    problem: str = ""
    has_slurm: bool = True
    #: Whether Slurm has answered, so that no other machine need be asked.
    answered: bool = True


@dataclass
class Text:
    """A log, or a remark on one."""

    name: str
    #: Its bytes, as Latin-1.
    text: str | None = None
    #: Why some or all of it was not read, and whether that may have hidden something.
    problem: str = ""
    lost: bool = True
    #: When it was last written to.
    changed: int | None = None


@dataclass
class Laggard:
    """A rank that the others wait for. `rank` is None if it is known only within a part of the job."""

    address: str
    rank: int | None
    gpu: int | None
    why: str


@dataclass
class Ras:
    """What NCCL says of a running job."""

    #: `stuck`, `moving`, `level` if no rank is behind and none is seen to move, or `silent` if it could not be asked.
    state: str
    summary: str
    laggards: list[Laggard] = field(default_factory=list)
    #: How many ranks did not answer.
    missing: int = 0


@dataclass
class Witness:
    """One node's answer about one job."""

    #: By the file's place in `Job.outputs`.
    outputs: dict[str, list[Text]] = field(default_factory=dict)
    logs: list[Text] = field(default_factory=list)
    ras: Ras | None = None
    #: RAS and many errors name a host only by an address.
    addresses: list[str] = field(default_factory=list)


@dataclass
class Statement:
    """One node's answer."""

    #: By the job's id.
    seen: dict[str, Witness]
    #: The ids of its findings with `spares_most_jobs`, which a check's report leaves out.
    sparing: list[str] = field(default_factory=list)


def packed(data: object) -> str:
    """Plain letters, because Ansible would evaluate a `{{` in a user's text, and refuses bytes that are not UTF-8."""
    return base64.b64encode(zlib.compress(json.dumps(data, default=asdict).encode(), 1)).decode()


def unpacked(text: str) -> Any:
    """Raises ValueError."""
    try:
        return json.loads(zlib.decompressobj().decompress(base64.b64decode(text), _LARGEST_ANSWER))
    except (zlib.error, TypeError, RecursionError) as error:
        raise ValueError(str(error)) from None
