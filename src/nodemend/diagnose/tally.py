"""What was seen and where, in memory that does not grow with the log."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from ansible_collections.nodemend.gpu.plugins.module_utils.formats.redaction import without_secrets
from nodemend.diagnose import lines
from nodemend.diagnose.catalogue import Signature
from nodemend.diagnose.model import Evidence
from nodemend.diagnose.roster import Roster, Writer

MAX_HOSTS = 10_000
MAX_PER_HOST = 64
MAX_HINTS = 20_000
MAX_VALUES = 32
QUOTED_LINES = 3
JOB_VALUES = ("version", "built_for", "transport", "nodes", "world")

T = TypeVar("T")


class Match(NamedTuple):
    signature: Signature
    values: dict[str, str]
    position: int


class Place(NamedTuple):
    file: int
    line: int


class Hint(NamedTuple):
    """All that is known about the writer of a line that names no host."""

    file: int
    label: str
    rank: str
    logged_by: str


@dataclass
class Sighting:
    """One signature's matches. `values` are those of the first."""

    signature: Signature
    values: dict[str, str]
    quotes: dict[Place, Evidence] = field(default_factory=dict)
    hosts: set[str] = field(default_factory=set)
    hints: set[Hint] = field(default_factory=set)
    variants: set[tuple[str, ...]] = field(default_factory=set)

    @property
    def first(self) -> Place:
        return min(self.quotes)


@dataclass(slots=True)
class HostTally:
    """Numbers seen for one host. Tuples, because thousands of small sets would outweigh the rest."""

    name: str
    pids: tuple[str, ...] = ()
    devices: tuple[str, ...] = ()
    gpus: tuple[str, ...] = ()
    ranks: tuple[str, ...] = ()
    world: int = 0

    @property
    def rank_count(self) -> int:
        """Without NCCL's own numbering: a rank for each process, or for each GPU if one process drives several."""
        return len(self.ranks) or max(len(self.pids), len(self.devices))

    def note(self, what: str, value: str) -> None:
        known: tuple[str, ...] = getattr(self, what)
        if value not in known and len(known) < MAX_PER_HOST:
            # Every host has the same few numbers for its GPUs.
            setattr(self, what, (*known, sys.intern(value)))


def _grow(items: set[T], item: T, limit: int) -> bool:
    if item in items or len(items) >= limit:
        return False
    items.add(item)
    return True


class Tally:
    def __init__(self) -> None:
        self.files: list[str] = []
        self.lines = 0
        self.sightings: dict[str, Sighting] = {}
        self.hosts: dict[str, HostTally] = {}
        self.values: dict[str, set[str]] = {name: set() for name in JOB_VALUES}
        # The host behind a launcher's label in a file, or behind the whole file under "". None when there are several.
        self.writers: dict[tuple[int, str], str | None] = {}
        self.roster = Roster()
        # For each file: whether it ends with the job at work, in trouble, or (None) with neither.
        self.endings: set[bool | None] = set()

    @property
    def ends_well(self) -> bool:
        return self.endings - {None} == {True}

    def add(self, text: str, matches: Sequence[Match], place: Callable[[], Place]) -> None:
        """Record a line's matches."""
        furthest = max(match.position for match in matches)
        origin = lines.origin(text, furthest)
        writer = self._host(origin.host, origin)
        file = len(self.files) - 1

        def quote(position: int = furthest) -> Evidence:
            return Evidence(self.files[-1], place().line, lines.excerpt(text, position))

        for signature, values, position in matches:
            named = None if writer and not signature.names_its_host else self._host(values.get("host", ""), origin)
            host = named if signature.names_its_host else writer or named
            sighting = self.sightings.get(signature.id)
            if sighting is None:
                shown = {name: lines.excerpt(lines.masked_part(value, text), 0, 100) for name, value in values.items()}
                sighting = self.sightings[signature.id] = Sighting(signature, shown)
            if host:
                fresh = _grow(sighting.hosts, host.name, MAX_HOSTS)
            else:
                fresh = _grow(sighting.hints, Hint(file, origin.label, origin.rank, origin.logged_by), MAX_HINTS)
            if len(sighting.quotes) < QUOTED_LINES:
                differs = _grow(sighting.variants, tuple(values.values()), QUOTED_LINES)
                if fresh or differs:
                    sighting.quotes[place()] = quote(position)
            kind = signature.verdict.kind
            if kind == "harmless" or (kind == "context" and not values):
                continue
            who = Writer(host.name if host else "", origin.pid, file, origin.label, origin.rank)
            if kind != "context":
                self.roster.failed(signature, text, who)
                continue
            self._facts(values, host)
            if not signature.site:
                self.roster.describe(values, who, quote)

    def _host(self, name: str, origin: lines.Origin) -> HostTally | None:
        # NCCL cuts its host's name at the first dot; launchers do not.
        host = self.hosts.get(name) or self.hosts.get(name.partition(".")[0])
        if host is None:
            if not name or len(self.hosts) >= MAX_HOSTS or not lines.HOST_NAME.fullmatch(name):
                return None
            # Ranks that share a pipe can put a token where a name belongs.
            if without_secrets(name) != name:
                return None
            host = self.hosts[name] = HostTally(name)
        name = host.name
        if origin.pid:
            host.note("pids", origin.pid)
            if origin.device != "-1":
                host.note("devices", origin.device)
        for label in {"", origin.label}:
            key = (len(self.files) - 1, label)
            has_room = key in self.writers or len(self.writers) < 4 * MAX_HOSTS
            if has_room and self.writers.setdefault(key, name) != name:
                self.writers[key] = None
        return host

    def _facts(self, values: dict[str, str], host: HostTally | None) -> None:
        for name in values.keys() & self.values.keys():
            if values[name] not in self.values[name]:
                _grow(self.values[name], lines.printable(values[name]), MAX_VALUES)
        for name in ("gpu", "device", "pid"):
            if host and name in values:
                host.note(f"{name}s", values[name])
        # A process has a rank in each communicator that it joins. The largest is the job.
        if host and "rank" in values and values.get("world", "").isdecimal():
            world = int(values["world"])
            if world > host.world:
                host.world, host.ranks = world, ()
            if world == host.world:
                host.note("ranks", values["rank"])
