"""The map of rank, host and address, put together once the whole log has been read."""

import ipaddress
import re
from collections import Counter
from functools import cached_property
from typing import NamedTuple

from nodemend.diagnose.lines import HOST_NAME
from nodemend.diagnose.roster import Writer
from nodemend.diagnose.tally import Tally

DASHED_ADDRESS = re.compile(r"(?:ip-)?(\d+)-(\d+)-(\d+)-(\d+)\b")
# A reverse look-up may give an interface's name: gpu02-ib0.
INTERFACE_SUFFIX = re.compile(r"-(?:ib|eth|hsn|roce|rdma|data|mgmt)\d*$")


class Who(NamedTuple):
    host: str | None
    rank: int | None


class Job:
    def __init__(self, tally: Tally) -> None:
        self._tally = tally
        self.roster = tally.roster
        self.hosts = list(tally.hosts)

    @cached_property
    def ranks(self) -> dict[int, str | None]:
        """Each rank that the log shows, with its host if that is known."""
        writers = self._writers
        numbered = {int(writer.rank) for writer in writers if writer.rank}
        ranks: dict[int, str | None] = dict(self.roster.ranks) if self._numbered_alike else {}
        for writer in writers:
            if writer.rank and not ranks.get(int(writer.rank)):
                ranks[int(writer.rank)] = writer.host or self._behind_label(writer)
        if self._tasks_are_ranks:
            highest = max(numbered, default=0)
            for host, tasks in self.roster.tasks:
                if tasks.isdecimal() and not ranks.get(int(tasks)) and int(tasks) <= highest + 1:
                    ranks[int(tasks)] = host
        return ranks

    @cached_property
    def _writers(self) -> list[Writer]:
        roster = self.roster
        writers = [*roster.timed_out, *(key[1] for key in roster.collectives), *(key[0] for key in roster.failures)]
        return list(dict.fromkeys(writers))

    @cached_property
    def _numbered_alike(self) -> bool:
        """Whether NCCL's largest communicator numbers its ranks as PyTorch does. One group among several does not."""
        highest = max((int(writer.rank) for writer in self._writers if writer.rank), default=-1)
        shared = sum(host is None for host in self.roster.ranks.values())
        return highest < self.roster.world and 2 * shared <= len(self.roster.ranks)

    @cached_property
    def _tasks_are_ranks(self) -> bool:
        """Under torchrun a task is a whole host. `srun --label` shows which it is."""
        labelled = [writer for writer in self._writers if writer.rank and writer.label.isdecimal()]
        return bool(labelled) and all(int(writer.label) == int(writer.rank) for writer in labelled)

    @cached_property
    def ranks_by_host(self) -> dict[str, list[int]]:
        ranks: dict[str, list[int]] = {}
        for rank, host in self.ranks.items():
            if host:
                ranks.setdefault(host, []).append(rank)
        return ranks

    @cached_property
    def waiting(self) -> set[Who]:
        """Those whose watchdog timed out."""
        return set(map(self.who, self.roster.timed_out))

    @cached_property
    def victims(self) -> set[Who]:
        """Those who show that they waited for another, or lost it."""
        roster = self.roster
        writers = {each.writer for each in (*roster.unreachable, *roster.departed)}
        writers |= {writer for (writer, _), failure in roster.failures.items() if failure.signature.is_fallout}
        return self.waiting.union(map(self.who, writers))

    @cached_property
    def unseen(self) -> set[int]:
        """The ranks that NCCL counts and that never said so themselves, unless these logs are only some hosts'."""
        roster = self.roster
        if not self._numbered_alike or roster.world > 2 * len(roster.ranks):
            return set()
        missing = set(range(roster.world)) - roster.ranks.keys()
        return missing if len(self.ranks_by_host) > 1 or all(map(self.host_of, missing)) else set()

    @cached_property
    def crashes(self) -> dict[tuple[str, str], str]:
        """Each signal by host and tasks. The launcher itself kills what is left once a task has ended."""
        tasks = self.roster.tasks
        killed_first = next(iter(tasks.values()), "") == "Killed"
        return {key: signal for key, signal in tasks.items() if signal and (killed_first or signal != "Killed")}

    def was_cancelled_before(self, signature: str) -> bool:
        """Whether the signature's first line follows Slurm's word that it is ending the job."""
        ended, line = map(self._tally.sightings.get, ("roster.job_cancelled", signature))
        return bool(ended and line and ended.first.file == line.first.file and ended.first < line.first)

    def who(self, writer: Writer) -> Who:
        if writer.rank:
            return Who(writer.host or self.ranks.get(int(writer.rank)), int(writer.rank))
        host = writer.host or self._behind_label(writer) or self._tally.writers.get((writer.file, ""))
        rank = self.roster.processes.get((writer.host, writer.pid)) if self._numbered_alike else None
        if rank is None and writer.label:
            rank = self.roster.labels.get((writer.file, writer.label)) if self._numbered_alike else None
        return Who(host, self.only_rank(host) if rank is None else rank)

    def _behind_label(self, writer: Writer) -> str | None:
        return self._tally.writers.get((writer.file, writer.label)) if writer.label else None

    def only_rank(self, host: str | None) -> int | None:
        ranks = self.ranks_by_host.get(host or "", [])
        return ranks[0] if len(ranks) == 1 and len(self.ranks) >= self.roster.world else None

    def has_idle_process(self, host: str | None) -> bool:
        """Whether more of a host's processes wrote NCCL's lines than have a rank."""
        seen = self._tally.hosts.get(host or "")
        return seen is not None and len(seen.pids) > len(self.ranks_by_host.get(seen.name, ()))

    def host_of(self, rank: int) -> str | None:
        """Also for a rank that printed nothing, where its neighbours or an empty host leave no doubt."""
        if rank in self.ranks or not self.ranks_by_host:
            return self.ranks.get(rank)
        return self._blocks.get(rank // self.ranks_per_host) or self._host_with_room

    @cached_property
    def ranks_per_host(self) -> int:
        return max(map(len, self.ranks_by_host.values()), default=1)

    @cached_property
    def _blocks(self) -> dict[int, str]:
        """Each host by its place in the job, if every host has a run of consecutive ranks."""
        size, hosts = self.ranks_per_host, self.ranks_by_host.items()
        in_blocks = all(min(ranks) // size == max(ranks) // size for _, ranks in hosts)
        return {ranks[0] // size: host for host, ranks in hosts} if in_blocks else {}

    @cached_property
    def _host_with_room(self) -> str | None:
        """The only host that shows no rank, or fewer than the rest."""
        shown = {host: len(self.ranks_by_host.get(host, ())) for host in self.hosts}
        with_room = [host for host, count in shown.items() if count < (1 if self._blocks else self.ranks_per_host)]
        lacks_one = len(shown) == 1 and self.ranks_per_host == self.roster.world - 1 > 1
        return self.hosts[0] if lacks_one else with_room[0] if len(with_room) == 1 else None

    def peer(self, name: str) -> str | None:
        """The host behind an address or a name in a message. None for an address that no host, or several, have."""
        name = name.lower().removeprefix("::ffff:") if is_address(name) else name
        if is_address(name):
            return self.roster.addresses.get(name)
        short = name.partition(".")[0]
        for spelling in (name, short, INTERFACE_SUFFIX.sub("", short)):
            if known := spelling if spelling in self._tally.hosts else self._long_names.get(spelling):
                return known
        dashed = DASHED_ADDRESS.match(name)
        return (dashed and self.roster.addresses.get(".".join(dashed.groups()))) or short

    @cached_property
    def _long_names(self) -> dict[str, str]:
        counts = Counter(host.partition(".")[0] for host in self.hosts)
        return {short: host for host in self.hosts if counts[short := host.partition(".")[0]] == 1}

    def is_remote(self, name: str) -> bool:
        """Loopback, an address that several hosts have, and a garbled one name no other host."""
        if not is_address(name):
            short = name.partition(".")[0]
            return bool(HOST_NAME.fullmatch(name)) and short != "localhost" and not short.isdecimal()
        name = name.lower().removeprefix("::ffff:") if "." in name else name.lower()
        address = ipaddress.ip_address(name)
        shared = self.roster.addresses.get(name, "") is None
        return not (shared or address.is_loopback or address.is_unspecified)


def is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
