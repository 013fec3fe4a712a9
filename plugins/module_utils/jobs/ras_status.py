"""What two of NCCL's RAS reports, taken some seconds apart, say about who holds a job up.

NCCL 2.24 and later give text, and 2.28.7 and later also JSON. The text has counts only where ranks differ, and names
only the ranks of a minority.
"""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ..formats.text import count
from .model import Laggard, Ras

MOST_LAGGARDS = 64
_SILENT, _ABSENT = "does not answer NCCL's RAS", "has left a communicator that the other ranks still use"
_GROUP = re.compile(r" *([0-9]+) +[0-9]+ +[0-9]+ +[0-9-]+ +([0-9]+) +[0-9]+ +[A-Z]+ +[A-Z,]+$")
_COMMUNICATOR = re.compile(r"#([0-9]+)-[0-9]+ \(([0-9a-f]+)\) ([A-Z]+)")
_OPERATION = re.compile(r" +Communicator ranks have different (\w+) operation counts")
_SO_MANY = re.compile(
    r" +(?:([0-9]+) ranks have|Rank [0-9]+ has) (?:launched up to operation ([0-9]+)|not launched any|status (\w+))"
)
_RANK = re.compile(
    r" +Rank ([0-9]+) .*-- GPU ([0-9]+)(?: \(NVML ([0-9]+)\))? managed by process ([0-9]+) on node (\S+)"
)
_PROCESS = re.compile(r" +Process ([0-9]+) on node (\S+) managing GPU")


class Member(NamedTuple):
    """A rank, whatever its number in each communicator. `gpu` is nvidia-smi's index."""

    address: str
    pid: int
    gpu: int | None


def _number(value: str | int) -> int:
    if not -1 <= int(value) < 1 << 31:
        raise ValueError("its report has a number that no rank, process or GPU has")
    return int(value)


def _member(address: str, pid: str | int, gpu: str | int | None) -> Member:
    """The job's owner can put anything on the port, and the report goes to an admin."""
    host = address.partition("%")[0]
    is_address = re.fullmatch("[0-9a-f.:]{2,45}", host)
    return Member(host if is_address else "", _number(pid), None if gpu is None else _number(gpu))


@dataclass
class Communicator:
    size: int
    ranks: dict[Member, int] = field(default_factory=dict)
    #: For each operation, how many ranks have launched how many.
    counts: dict[str, Counter[int]] = field(default_factory=dict)
    launched: dict[tuple[str, Member], int] = field(default_factory=dict)


@dataclass
class Status:
    communicators: dict[str, Communicator] = field(default_factory=dict)
    missing: dict[Member, str] = field(default_factory=dict)
    #: The size of the largest communicator.
    world: int = 0


def _from_json(text: str) -> Status:
    status = Status()
    for each in json.loads(text)["communicators"]:
        communicator = Communicator(int(each["size"]))
        status.communicators[f"{each['hash']} {each.get('secondary_hash')}"] = communicator
        status.world = max(status.world, communicator.size)
        for rank in (*each["ranks"], *each["missing_ranks"]):
            member = _member(rank["host"], rank["pid"], rank["nvml_dev"])
            communicator.ranks[member] = _number(rank["rank"])
            if "collective_counts" not in rank:
                is_silent = rank["status"]["unresponsive"] or rank["status"]["considered_dead"]
                status.missing[member] = _SILENT if is_silent else _ABSENT
            for operation, launched in rank.get("collective_counts", {}).items():
                communicator.counts.setdefault(operation, Counter())[int(launched)] += 1
                communicator.launched[operation, member] = int(launched)
    return status


def _from_text(text: str) -> Status:
    status, sizes, processes = Status(), {}, []
    communicator, section, operation, launched, state = Communicator(0), "", "", 0, ""
    for line in text.splitlines():
        if found := _GROUP.match(line):
            sizes[found[1]] = int(found[2])
        elif found := _COMMUNICATOR.match(line):
            communicator = status.communicators.setdefault(found[2], Communicator(sizes.get(found[1], 0)))
            section, operation, state = found[3], "", ""
        elif found := _OPERATION.match(line):
            operation, state = found[1], ""
        elif found := _PROCESS.match(line):
            processes.append(_member(found[2], found[1], None))
        elif found := _SO_MANY.match(line):
            launched, state = int(found[2] or 0), found[3] or ""
            if not state:
                communicator.counts.setdefault(operation, Counter())[launched] += int(found[1] or 1)
        if found := _RANK.match(line):
            member = _member(found[5], found[4], found[3] or found[2])
            communicator.ranks[member] = _number(found[1])
            if section == "INCOMPLETE" or state == "NOCOMM":
                status.missing[member] = _ABSENT if state else _SILENT
            elif operation:
                communicator.launched[operation, member] = launched
    with_rank = {member[:2] for member in status.missing}
    status.missing.update((member, _SILENT) for member in processes if member[:2] not in with_rank)
    status.world = max(sizes.values(), default=0)
    return status


def parse(text: str) -> Status:
    """Raises ValueError for what is not a whole report."""
    try:
        if text.lstrip().startswith("{"):
            return _from_json(text)
    except (KeyError, TypeError, AttributeError, RecursionError, OverflowError) as error:
        raise ValueError(f"its JSON is not as expected ({error!r})") from None
    if "\nWarnings\n" not in text:
        raise ValueError("its report is cut short, or is not NCCL's")
    return _from_text(text)


def _uneven(status: Status) -> Iterator[tuple[Communicator, str, int]]:
    """Each operation in which ranks differ, with the highest count."""
    for communicator in status.communicators.values():
        for operation, counts in communicator.counts.items():
            if len(counts) > 1:
                yield communicator, operation, max(counts)


def _behind(status: Status) -> dict[Member, str]:
    """A rank that waits in one communicator falls behind in its others, and is not the one to blame."""
    behind: dict[Member, str] = {}
    waiting = set()
    for communicator, operation, most in _uneven(status):
        counts = communicator.counts[operation]
        is_minority = 2 * counts[most] >= sum(counts.values())
        for member in communicator.ranks:
            launched = communicator.launched.get((operation, member))
            if launched == most:
                waiting.add(member)
            elif launched is not None and is_minority:
                behind.setdefault(member, f"has launched {launched} {operation} operations where others have {most}")
    return {member: why for member, why in behind.items() if member not in waiting}


def _laggards(status: Status, reasons: dict[Member, str]) -> list[Laggard]:
    whole = [each for each in status.communicators.values() if each.size == status.world]
    ranks = {member: rank for each in reversed(whole) for member, rank in each.ranks.items()}
    return [
        Laggard(member.address, ranks.get(member), member.gpu, f"process {member.pid} {why}"[:200])
        for member, why in list(reasons.items())[:MOST_LAGGARDS]
    ]


def _has_moved(first: Status, second: Status) -> bool:
    def counts(status: Status) -> dict[str, dict[str, Counter[int]]]:
        return {name: each.counts for name, each in status.communicators.items() if each.counts}

    return counts(first) != counts(second)


def compare(first: Status, second: Status, seconds: float) -> Ras:
    """Ranks differ in their counts all the time while they work, so only what stands still is believed."""
    missing = {member: why for member, why in second.missing.items() if member in first.missing}
    silent = {member: why for member, why in missing.items() if why == _SILENT}
    if silent:
        return Ras(
            "stuck", f"{count(len(silent), 'rank')} did not answer, twice", _laggards(second, silent), len(silent)
        )
    if _has_moved(first, second) or missing != second.missing or len(missing) != len(first.missing):
        return Ras("moving", f"the counts of collectives changed within {seconds:g} s, so the job is at work")
    if missing:
        return Ras("stuck", f"{count(len(missing), 'rank')} left a communicator", _laggards(second, missing))
    if any(_uneven(second)):
        summary = f"the ranks' counts of collectives differ, and stood still for {seconds:g} s"
        return Ras("stuck", summary, _laggards(second, _behind(second)))
    return Ras("level", "every rank answers, and none is behind the others")
