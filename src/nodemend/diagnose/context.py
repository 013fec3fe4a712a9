"""The facts about a job that decide what its messages mean."""

import re
from collections.abc import Iterable
from functools import cached_property

from nodemend.diagnose.catalogue import VERSION_RANGE
from nodemend.diagnose.model import Host, Seen
from nodemend.diagnose.tally import Hint, Place, Sighting, Tally

CONTAINER_ID = re.compile(r"[0-9a-f]{12}")
# Deployments and Jobs end in a suffix from this vowel-free alphabet.
GENERATED_POD = re.compile(r".+-(?=[0-9]*[a-z])[bcdfghj-np-tv-xz24-9]{5}")
# Training operators number their pods by role, but so do people their nodes. Only a pod has a job with a low pid.
NUMBERED_POD = re.compile(r".+-(?:master|worker|launcher)-(?:0|[1-9]\d*)")
SLURM_OUTPUT = re.compile(r"\bslurm-\d[^/]*$")
LOW_PID = re.compile(r"\d{1,3}")


def numbers(text: str) -> tuple[int, ...]:
    return tuple(int(part) for part in re.findall(r"\d{1,9}", text))


def natural(text: str) -> list[str]:
    """Sorts gpu2 before gpu10."""
    return [part.zfill(12) if part.isdigit() else part for part in re.split(r"(\d+)", text)]


class Context:
    def __init__(self, tally: Tally) -> None:
        self._tally = tally
        # PyTorch reports the NCCL that it was compiled against, which need not be the one that it loaded.
        self.versions = sorted(tally.values["version"] or tally.values["built_for"], key=numbers)
        self.world = self._most("world")
        self._shown_by: dict[str, Sighting] = {}
        for sighting in tally.sightings.values():
            for fact in (sighting.signature.id, *sighting.signature.shows):
                self._shown_by.setdefault(fact, sighting)
        sightings = tally.sightings.values()
        self._running = [each.first for each in sightings if "running" in each.signature.shows]
        self._errors = [each.first for each in sightings if each.signature.verdict.kind in ("error", "application")]
        self.facts = set(self._shown_by)
        self.facts |= {fact for fact, holds in self._derived().items() if holds}

    def _most(self, name: str) -> int:
        return max((number for value in self._tally.values[name] for number in numbers(value)), default=0)

    def _derived(self) -> dict[str, bool]:
        job = [host for host in self._tally.hosts.values() if host.pids]
        kinds = {sighting.signature.verdict.kind for sighting in self._tally.sightings.values()}
        # NCCL's own count of nodes comes first, because a folder may hold the same one-host test from many hosts.
        nodes = self._most("nodes")
        spread = nodes > 1 if nodes else len(job) > 1 or "remote_peer" in self.facts
        # An excerpt may show neither.
        together = nodes == 1 or any(host.rank_count >= self.world > 0 for host in job)
        in_pods = "kubernetes" in self.facts or any(map(self.is_pod, self._tally.hosts))
        other_engine = in_pods or bool({"pyxis", "apptainer"} & self.facts)
        container = other_engine or "container" in self.facts or any(map(CONTAINER_ID.fullmatch, self._tally.hosts))
        return {
            "multi_host": spread,
            "single_host": together and not spread,
            "multi_gpu": self.world > 1 or any(len(host.devices) > 1 for host in job),
            "mixed_versions": len(self.versions) > 1,
            "version_known": bool(self.versions),
            "container": container,
            "kubernetes": in_pods,
            # An image's banner under Slurm is pyxis or Apptainer at work, unless the log names Docker.
            "docker": container and not other_engine and "slurm" not in self.facts,
            "slurm": any(map(SLURM_OUTPUT.search, self._tally.files)),
            # A workstation's kernel log may name the AMD chip that drives its screen.
            "amd": "rocm" in self.facts and "nvidia" not in self.facts,
            "failed": "fallout" in kinds,
            "application_error": "application" in kinds,
        }

    def add_errors(self, places: Iterable[Place]) -> None:
        """More lines that `after_error` counts."""
        self._errors += list(places)

    def holds(self, condition: str, place: Place | None = None) -> bool:
        """Whether the condition is true of the job, or of the message at `place`."""
        if condition.startswith("not "):
            return not self.holds(condition.removeprefix("not "), place)
        if place and condition == "outlived":
            survived = "failed" not in self.facts or self._tally.ends_well
            return survived and any(sign.file == place.file and sign > place for sign in self._running)
        if place and condition == "after_error":
            return any(error.file == place.file and error < place for error in self._errors)
        if wanted := VERSION_RANGE.fullmatch(condition):
            low = numbers(wanted["low"] or "")
            high = numbers(wanted["high"] or "") if wanted["range"] else low
            return any(low <= version and version[: len(high)] <= high for version in map(numbers, self.versions))
        return condition in self.facts

    def is_pod(self, name: str) -> bool:
        if NUMBERED_POD.fullmatch(name):
            host = self._tally.hosts.get(name)
            return "kubernetes" in self.facts or any(map(LOW_PID.fullmatch, host.pids if host else ()))
        return bool(GENERATED_POD.fullmatch(name))

    def witness(self, condition: str) -> Sighting | None:
        """The lines that make a condition true, where there are any."""
        return self._shown_by.get("context.nccl_version" if VERSION_RANGE.fullmatch(condition) else condition)

    def hosts(self, sightings: list[Sighting]) -> list[str]:
        """The hosts that wrote these lines. A host is left out rather than guessed."""
        named = {host for sighting in sightings for host in sighting.hosts}
        hints = {hint for sighting in sightings if not sighting.signature.names_its_host for hint in sighting.hints}
        named |= {host for hint in hints if (host := self._writer(hint))}
        return sorted(named or {hint.logged_by for hint in hints if hint.logged_by}, key=natural)

    def _writer(self, hint: Hint) -> str | None:
        writers = self._tally.writers
        # PyTorch numbers ranks across the job, so rank 9's traceback need not come from the one host that NCCL named.
        if hint.rank and self._ranks:
            return self._ranks.get(hint.rank)
        return writers.get((hint.file, hint.label)) or writers.get((hint.file, ""))

    @cached_property
    def _ranks(self) -> dict[str, str | None]:
        ranks: dict[str, str | None] = {}
        for host in self._tally.hosts.values():
            if host.world != self.world:
                continue
            for rank in host.ranks:
                ranks[rank] = None if rank in ranks else host.name
        return ranks

    def seen(self) -> Seen:
        hosts = sorted(self._tally.hosts.values(), key=lambda host: natural(host.name))
        return Seen(
            files=len(self._tally.files),
            lines=self._tally.lines,
            nccl_versions=self.versions,
            transports=sorted(self._tally.values["transport"]),
            ranks=self.world or None,
            hosts=[Host(host.name, host.rank_count or None, len(host.gpus or host.devices) or None) for host in hosts],
            initialised="initialised" in self.facts,
            container="container" in self.facts,
        )
