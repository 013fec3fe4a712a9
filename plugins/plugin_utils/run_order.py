"""The order of a fleet's runs, and the one that a plain undo takes back.

A node's journal gives the true order of the runs on that node. Times only order runs that no journal puts in order.
"""

from __future__ import annotations

import heapq
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timezone
from typing import Any, NamedTuple

Run = Mapping[str, Any]
#: One node's runs, oldest first, as `undo.history` gives them.
History = Sequence[Run]

#: The clocks that can date a run, the most reliable first.
_SOURCES = ("uptime", "controller", "node")
#: No run has this id. With no id at all, each host would take back its own last run.
NO_RUN = "no_run"


class Choice(NamedTuple):
    run: str
    #: Why an older run is not taken back yet, if one is waiting.
    note: str = ""


def dated(history: History) -> list[dict[str, Any]]:
    """Turn each run's `age` into the time `at` on this machine's clock. Call it as soon as the node has answered."""
    runs = [dict(run) for run in history]
    for run in runs:
        age = run.pop("age", None)
        # A node is not trusted: without a usable age, its run is placed by `started`.
        if isinstance(age, (int, float)) and 0 <= age <= time.time():
            at = datetime.fromtimestamp(time.time() - age, timezone.utc)
            run["at"] = at.strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    return runs


def _time(records: Iterable[Run]) -> str:
    """When a run first wrote to any node, by the best source that its nodes have."""

    def rank(record: Run) -> int:
        return _SOURCES.index(record["dated_by"]) if record.get("dated_by") in _SOURCES else len(_SOURCES)

    return min((rank(record), str(record.get("at", record["started"]))) for record in records)[1]


def newest_first(histories: Iterable[History]) -> list[str]:
    """The ids of all runs. `graphlib` will not do: two runs that reached the nodes in opposite orders form a cycle."""
    records: dict[str, list[Run]] = defaultdict(list)
    after: dict[str, set[str]] = defaultdict(set)
    before: dict[str, set[str]] = defaultdict(set)
    for history in histories:
        for run in history:
            records[run["run"]].append(run)
        for older, newer in zip(history, history[1:]):
            after[older["run"]].add(newer["run"])
            before[newer["run"]].add(older["run"])
    by_time = sorted(records, key=lambda run: (_time(records[run]), run), reverse=True)
    place = {run: index for index, run in enumerate(by_time)}
    ready = [place[run] for run in by_time if not after[run]]
    order: dict[str, None] = {}
    while len(order) < len(by_time):
        # Nothing is ready where the nodes contradict each other, and then the time decides.
        newest = by_time[heapq.heappop(ready)] if ready else next(run for run in by_time if run not in order)
        order[newest] = None
        for previous in before[newest]:
            after[previous].discard(newest)
            if not after[previous] and previous not in order:
                heapq.heappush(ready, place[previous])
    return list(order)


def choose(histories: Mapping[str, History | None]) -> Choice:
    """The newest run that some host has not undone. None stands for a host whose history could not be read."""
    # The id goes back to Ansible as a variable, so only a plain word will do.
    known = [[run for run in each if run["run"].isidentifier()] for each in histories.values() if each is not None]
    unanswered = [host for host, history in histories.items() if history is None]
    order = newest_first(known)
    not_undone = {run["run"] for history in known for run in history if run["state"] != "undone"}
    wanted = next((run for run in order if run in not_undone), None)
    if wanted is None:
        return Choice(order[0] if order else NO_RUN)
    if wanted == order[0] or not unanswered:
        return Choice(wanted)
    hosts = ", ".join(unanswered[:5]) + (f" and {len(unanswered) - 5} more" if len(unanswered) > 5 else "")
    return Choice(
        order[0],
        f"Run {wanted} is not taken back, because {hosts} could not be asked and may still have the newer run "
        f"{order[0]}. Try again when every host answers, or name it with --run {wanted} (nodemend_undo_run).",
    )
