"""Find the job that an id means: in the controller while it is there, and else in accounting."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Sequence

from ..formats import hostlist
from ..formats.slurm_node import SlurmNode
from ..formats.text import first_few
from ..node import CannotLook, Node
from ..system import scheduler
from . import files, records
from .model import ACTIVE, LOST_A_NODE, Found, Job, JobId, Owner
from .records import Row

#: How many of an array's tasks are diagnosed.
MOST_TASKS = 16
#: The states of a run after which Slurm may start the job again.
_INTERRUPTED = ("REQUEUED", "PREEMPTED", *LOST_A_NODE)
_WAITING = ("PENDING", "REQUEUE_HOLD", "REQUEUE_FED", "SPECIAL_EXIT", "RESV_DEL_HOLD")
_INSTEAD = "Give its output instead: nodemend diagnose FILE"


class NoSuchJob(CannotLook):
    """Slurm has answered, and has nothing to diagnose."""


def _time(text: str) -> int | None:
    return int(text) if text.isdecimal() else None


def _has_run(row: Row) -> bool:
    return row["state"] == "COMPLETING" or (bool(row["nodes"]) and row["state"] not in _WAITING)


def _ask(node: Node, job: str) -> tuple[list[Row], list[Row]]:
    """The controller's rows and accounting's. Either is enough."""
    no_controller = no_accounting = ""
    queued: list[Row] = []
    accounted: list[Row] = []
    try:
        queued = records.in_queue(node, job)
    except records.NoSlurm:
        raise
    except records.NotUnderstood as error:
        no_controller = str(error)
    except CannotLook as error:
        no_controller = f"Slurm's controller does not answer ({error})"
    try:
        accounted = records.in_accounting(node, [job])
    except records.NotUnderstood as error:
        no_accounting = str(error)
    except CannotLook as error:
        is_off = "storage is disabled" in str(error)
        no_accounting = "this cluster keeps no accounting" if is_off else f"accounting does not answer ({error})"
    if queued or accounted:
        return queued, accounted
    if no_controller:
        raise CannotLook(f"{no_controller}, and {no_accounting or f'accounting has no job {job}'}. {_INSTEAD}")
    if no_accounting:
        raise NoSuchJob(
            f"job {job} is unknown to Slurm's controller, which forgets a job soon after its end, and {no_accounting}. "
            f"{_INSTEAD}"
        )
    raise NoSuchJob(f"job {job} is unknown to Slurm's controller and to accounting, or PrivateData hides it from you")


def _latest_run(queued: Row | None, accounted: Sequence[Row]) -> tuple[Row, list[str]]:
    """The last run that had nodes, and what to say of the others."""
    current = queued or accounted[-1]
    # Ids start again at MaxJobId, so an old row may be another job's.
    runs = [row for row in accounted if _has_run(row) and row["uid"] == current["uid"]]
    earlier = [row for row in runs if row["state"] in _INTERRUPTED]
    notes = []
    if _has_run(current):
        same = next((row for row in reversed(runs) if row["start"] == current["start"]), current)
        run = {**same, **{key: value for key, value in current.items() if value}}
        if current["state"] == "COMPLETING" and same["state"] not in ACTIVE:
            # The controller then shows neither how it ended, nor the nodes that have finished.
            run.update(state=same["state"], nodes=same["nodes"])
        earlier = [row for row in earlier if row["start"] != current["start"]]
    elif earlier:
        run = {**earlier.pop(), **{key: current[key] for key in ("output", "error", "batch") if current[key]}}
        run["restarts"] = ""
        notes.append(f"It was requeued, and is {current['state']} now. This is about its last run.")
    elif current["restarts"] not in ("", "0"):
        run = {**current, "start": "", "end": "", "restarts": str(int(current["restarts"]) - 1)}
        notes.append("It was requeued, and without accounting the nodes and times of its last run are gone.")
    else:
        return {}, []
    for row in earlier[-3:]:
        notes.append(f"An earlier run on {row['nodes']} ended as {row['state']} {row['failed_node']}".strip() + ".")
    return {**run, "restarts": run["restarts"] or str(len(earlier))}, notes


def _job(label: str, parts: Sequence[Row], notes: list[str]) -> Job:
    """`parts` are those of a heterogeneous job, or one."""
    first = parts[0]
    worst = next((row for row in parts if row["state"] not in ("COMPLETED", "CANCELLED")), first)
    nodes = [name for row in parts for name in hostlist.expand(row["nodes"])]
    nodes.sort(key=lambda name: name != first["batch_host"])
    return Job(
        id=label,
        numbers=[row["number"] for row in parts],
        name=first["name"],
        owner=Owner(first["user"], int(first["uid"]), int(first["gid"])),
        state=worst["state"],
        exit=worst["exit"],
        start=_time(first["start"]),
        end=None if worst["state"] in ACTIVE else _time(first["end"]),
        nodes=list(dict.fromkeys(nodes)),
        submit_host=first["submit_host"],
        failed_nodes=[row["failed_node"] for row in parts if row["failed_node"]],
        notes=notes,
    )


def _narrow_to_step(job: Job, steps: Sequence[Row], step: str) -> list[Row]:
    chosen = [row for row in steps if row["id"].endswith(f".{step}")][-1:]
    if steps and not chosen:
        known = first_few([row["id"].rpartition(".")[2] for row in steps], 8)
        raise NoSuchJob(f"job {job.id} has no step {step}; it has {known}")
    if not chosen:
        job.notes.append(f"Only accounting knows step {step}, so this is about the whole job.")
        return []
    row = chosen[0]
    job.notes.append(f"The job is {job.state}. Its own output is read whole, with the lines of its other steps.")
    job.id, job.nodes, job.exit = f"{job.id}.{step}", hostlist.expand(row["nodes"]), row["exit"]
    # A step that is ended with its job is only CANCELLED.
    job.state = job.state if row["state"] == "CANCELLED" and job.state in ("TIMEOUT", *LOST_A_NODE) else row["state"]
    job.start, job.end = _time(row["start"]), _time(row["end"])
    return chosen


def _tasks_to_diagnose(jobs: list[Job], number: str) -> tuple[list[Job], list[str]]:
    """Of an array, those that ended badly, else those that run, else any."""
    jobs = sorted(jobs, key=lambda job: [int(part) for part in re.findall("[0-9]+", job.id)])
    failed = [job for job in jobs if job.state not in ("COMPLETED", *ACTIVE)]
    failed.sort(key=lambda job: job.state == "CANCELLED")
    chosen = (failed or [job for job in jobs if job.state in ACTIVE] or jobs)[:MOST_TASKS]
    note = f"Of the {len(jobs)} tasks of array {number} that have started, {len(failed) or 'none'} ended badly."
    return chosen, [f"{note} This is about {', '.join(job.id for job in chosen)}."]


def _runs(node: Node, wanted: JobId) -> dict[str, tuple[Row, list[str]]]:
    """By id, with all the parts of a heterogeneous job whichever was named."""
    asked = wanted.number if wanted.task is None else f"{wanted.number}_{wanted.task}"
    queued, accounted = _ask(node, asked)
    leader = (queued or accounted)[0]["id"].partition("+")
    if leader[1] and leader[0] != asked:
        queued, accounted = _ask(node, leader[0])
    now = {row["id"]: row for row in queued}
    history: dict[str, list[Row]] = {label: [] for label in now}
    for row in accounted:
        history.setdefault(row["id"], []).append(row)
    runs = {label: _latest_run(now.get(label), rows) for label, rows in history.items()}
    if not any(row for row, _ in runs.values()):
        row = (queued or accounted)[-1]
        reason = f" ({row['reason']})" if row["reason"] and row["state"] in _WAITING else ""
        raise NoSuchJob(f"job {asked} has not run: it is {row['state']}{reason}")
    return {label: run for label, run in runs.items() if run[0]}


def _cluster(node: Node, jobs: Sequence[Job]) -> dict[str, SlurmNode]:
    names = {name for job in jobs for name in job.nodes}
    with contextlib.suppress(CannotLook):
        return {each.name: each for each in scheduler.slurm_cluster(node) if each.name in names}
    return {}


def _steps(node: Node, rows: Sequence[Row]) -> list[Row]:
    with contextlib.suppress(CannotLook):
        return [row for row in records.in_accounting(node, [row["id"] for row in rows], steps=True) if "." in row["id"]]
    return []


def find(node: Node, wanted: JobId) -> Found:
    """Raises `records.NoSlurm`, `NoSuchJob`, or `CannotLook` if Slurm does not answer."""
    runs = _runs(node, wanted)
    parts = sorted((label for label in runs if "+" in label), key=lambda label: int(label.partition("+")[2]))
    part = f"{wanted.number}+{wanted.component}"
    if wanted.component is not None and part not in parts:
        raise NoSuchJob(f"job {wanted.number} has no component {wanted.component}")
    notes: list[str] = []
    if parts:
        label, chosen = (parts[0].partition("+")[0], parts) if wanted.component is None else (part, [part])
        jobs = [_job(label, [runs[each][0] for each in chosen], runs[parts[0]][1])]
        rows = [runs[parts[0]][0]]
    else:
        jobs = [_job(label, [row], about) for label, (row, about) in runs.items()]
        if len(jobs) > 1:
            jobs, notes = _tasks_to_diagnose(jobs, wanted.number)
        rows = [runs[job.id][0] for job in jobs]

    cluster = _cluster(node, jobs)
    aliases = {name: [each.host or name, each.address or name] for name, each in cluster.items()}
    # Only accounting has a SubmitLine, so without one it is not asked in vain again.
    steps = (
        _steps(node, [row for row, _ in runs.values()] if parts else rows) if any(row["line"] for row in rows) else []
    )
    for job, row in zip(jobs, rows):
        own = [each for each in steps if each["number"].partition(".")[0] in job.numbers]
        own = [each for each in own if (_time(each["start"]) or 0) >= (job.start or 0)]
        if wanted.step is not None:
            own = _narrow_to_step(job, own, wanted.step)
        files.add_outputs(node, job, row, own, aliases)
        if job.state in LOST_A_NODE and not job.failed_nodes:
            down = [name for name in job.nodes if name in cluster and cluster[name].base == "DOWN"]
            job.failed_nodes = job.nodes if len(job.nodes) == 1 else down
    return Found(jobs, aliases, notes)
