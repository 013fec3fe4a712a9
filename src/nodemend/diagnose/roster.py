"""Who is who in a job, and what each one said of the others: the raw material for `suspects`."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from nodemend.diagnose import clock
from nodemend.diagnose.catalogue import Signature
from nodemend.diagnose.model import Evidence

#: The most entries in any one table. A roster that reaches it is `overflowed`, and nobody is suspected for silence.
MAX_ENTRIES = 50_000
MAX_EXAMPLES = 64
ADAPTER = re.compile(r"\[\d+\]([\w.+-]+):\d")
RANK = re.compile(r"\d{1,7}")
LINK_LAYER = re.compile(r":\d/(IB|RoCE)")
#: A process that has died cannot say so; these speak of it, or only open a report.
ABOUT_ANOTHER = re.compile(r"srun: |slurmstepd|mpirun |elastic/multiprocessing|ChildFailedError")

Key = TypeVar("Key")
Value = TypeVar("Value")


class Writer(NamedTuple):
    """All that a line shows of who wrote it."""

    host: str
    pid: str
    file: int
    label: str
    rank: str


class Complaint(NamedTuple):
    writer: Writer
    peer: str
    #: The writer's own adapter.
    adapter: str


class Collective(NamedTuple):
    """A rank's last word on a process group. `stuck_at` is the collective that it gave up on, if it did."""

    stuck_at: int | None
    enqueued: int | None


class Failure(NamedTuple):
    signature: Signature
    time: float | None


@dataclass(slots=True)
class Equipment:
    """What NCCL runs with on one host."""

    network: str = ""
    version: str = ""
    adapters: tuple[str, ...] = ()
    #: `IB` or `RoCE`, that of its first adapter.
    link_layer: str = ""
    #: The most that one process uses. Some jobs give each process its own.
    adapter_count: int = 0


@dataclass
class Roster:
    """`ranks` and the two stages are those of the largest communicator. A name that two hosts claim maps to None."""

    world: int = 0
    ranks: dict[int, str | None] = field(default_factory=dict)
    processes: dict[tuple[str, str], int | None] = field(default_factory=dict)
    labels: dict[tuple[int, str], int | None] = field(default_factory=dict)
    started: set[int] = field(default_factory=set)
    completed: set[int] = field(default_factory=set)
    addresses: dict[str, str | None] = field(default_factory=dict)
    equipment: dict[str, Equipment] = field(default_factory=dict)
    #: The first line with each network and each number of adapters.
    examples: dict[str | int, Evidence] = field(default_factory=dict)
    unreachable: dict[Complaint, None] = field(default_factory=dict)
    departed: dict[Complaint, None] = field(default_factory=dict)
    timed_out: dict[Writer, None] = field(default_factory=dict)
    collectives: dict[tuple[str, Writer], Collective] = field(default_factory=dict)
    failures: dict[tuple[Writer, str], Failure] = field(default_factory=dict)
    absent: dict[int, None] = field(default_factory=dict)
    #: The ranks that PyTorch's desync report blames, as the process group that timed out numbers them.
    lagging: dict[int, None] = field(default_factory=dict)
    lost: dict[str, None] = field(default_factory=dict)
    #: What the launcher says of the tasks on a host: their numbers, and the signal if they crashed.
    tasks: dict[tuple[str, str], str] = field(default_factory=dict)
    #: The tasks that are torchrun's workers, whose numbers are ranks.
    workers: dict[tuple[str, str], None] = field(default_factory=dict)
    overflowed: bool = False
    #: Whether `failures` may lack some ranks' errors, other than the faults of nodes.
    failures_sampled: bool = False

    def describe(self, values: dict[str, str], writer: Writer, quote: Callable[[], Evidence]) -> None:
        """Take the groups of a context signature."""
        if writer.host:
            self._of_host(values, writer, quote)
        if not writer.rank and "waiter" in values:
            writer = writer._replace(rank=values["waiter"])
        for name, complaints in (("unreachable", self.unreachable), ("departed", self.departed)):
            if name in values:
                self._keep(complaints, Complaint(writer, values[name], values.get("hca", "")), None)
        if "timed_out" in values or "stuck_at" in values:
            self._keep(self.timed_out, writer, None)
        if "stuck_at" in values or "enqueued" in values:
            numbers = (int(values[name]) if name in values else None for name in Collective._fields)
            self._keep(self.collectives, (values.get("guid") or values.get("group", ""), writer), Collective(*numbers))
        for name, ranks in (("absent", self.absent), ("lagging", self.lagging)):
            for rank in RANK.findall(values.get(name, "")):
                self._keep(ranks, int(rank), None)
        if "lost" in values:
            self._keep(self.lost, values["lost"].rstrip(",."), None)

    def failed(self, signature: Signature, text: str, writer: Writer) -> None:
        """Keep each writer's first line of each failure."""
        if len(self.failures) >= MAX_ENTRIES:
            self.failures_sampled = True
        elif (writer, signature.id) not in self.failures and not ABOUT_ANOTHER.search(text):
            self.failures[writer, signature.id] = Failure(signature, clock.seconds(text))

    def _of_host(self, values: dict[str, str], writer: Writer, quote: Callable[[], Evidence]) -> None:
        host = writer.host
        if "rank" in values and "world" in values:
            self._place(int(values["rank"]), int(values["world"]), values.get("stage", ""), writer)
        if "address" in values:
            self._claim(self.addresses, values["address"].lower(), host)
        if "tasks" in values:
            self._keep(self.tasks, (host, values["tasks"]), values.get("crash", ""))
        if "worker" in values:
            self._keep(self.tasks, (host, values["worker"]), values["crash"])
            self._keep(self.workers, (host, values["worker"]), None)
        if not values.keys() & {"version", "network", "adapters", "adapter_count"}:
            return
        equipment = self._keep(self.equipment, host, Equipment())
        equipment.version = values.get("version", equipment.version)
        # A host on which any process fell back to sockets holds all the others to that.
        if equipment.network != "Socket":
            equipment.network = values.get("network", equipment.network)
        adapters = ADAPTER.findall(values.get("adapters", ""))
        if layer := LINK_LAYER.search(values.get("adapters", "")):
            equipment.link_layer = layer[1]
        count = len(adapters) or int(values.get("adapter_count", 0))
        equipment.adapters = tuple(dict.fromkeys([*equipment.adapters, *adapters]))[:MAX_EXAMPLES]
        equipment.adapter_count = max(equipment.adapter_count, count)
        trait = values.get("network") or count
        if trait and trait not in self.examples and len(self.examples) < MAX_EXAMPLES:
            self.examples[trait] = quote()

    def _place(self, rank: int, world: int, stage: str, writer: Writer) -> None:
        # A process has a rank in each communicator that it joins. The largest is the job.
        if world > self.world:
            self.world, self.ranks, self.processes, self.labels = world, {}, {}, {}
            self.started, self.completed = set(), set()
        if world < self.world:
            return
        self._claim(self.ranks, rank, writer.host)
        self._claim(self.processes, (writer.host, writer.pid), rank)
        if writer.label:
            self._claim(self.labels, (writer.file, writer.label), rank)
        if stage and rank in self.ranks:
            (self.started if stage.upper() == "START" else self.completed).add(rank)

    def _claim(self, table: dict[Key, Value | None], key: Key, value: Value) -> None:
        if self._keep(table, key, value) != value:
            table[key] = None

    def _keep(self, table: dict[Key, Value], key: Key, value: Value) -> Value:
        """The value that the table has for the key, which is this one unless it had another."""
        if key not in table and len(table) >= MAX_ENTRIES:
            self.overflowed = True
            return value
        return table.setdefault(key, value)
