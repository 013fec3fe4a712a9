"""Rows about a job from the controller and from accounting, under the same keys.

`scontrol show job` prints a user's text between its own keys, so a job's name could forge its owner. squeue has the
same record, and like sacct it can end each field with a mark that no user can guess.
"""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from typing import Dict

from ..node import NOT_FOUND, CannotLook, Node, Result, remembered
from ..system import scheduler

Row = Dict[str, str]

#: Each key, with its field in squeue and in sacct.
_FIELDS = {
    "id": ("JobArrayID", "JobID"),
    "number": ("JobID", "JobIDRaw"),
    "uid": ("UserID", "UID"),
    "gid": ("GroupID", "GID"),
    "user": ("UserName", "User"),
    "state": ("State", "State"),
    "exit": ("exit_code", "ExitCode"),
    "start": ("StartTime", "Start"),
    "end": ("EndTime", "End"),
    "nodes": ("NodeList", "NodeList"),
    "name": ("Name", "JobName"),
    "folder": ("WorkDir", "WorkDir"),
    "output": ("StdOut", "StdOut"),
    "error": ("StdErr", "StdErr"),
    "batch": ("BatchFlag", ""),
    "batch_host": ("BatchHost", ""),
    "submit_host": ("AllocNodes", ""),
    "restarts": ("RestartCnt", "Restarts"),
    "reason": ("Reason", "Reason"),
    "failed_node": ("", "FailedNode"),
    "line": ("", "SubmitLine"),
    "tasks": ("", "NTasks"),
}
_NOTHING = ("N/A", "n/a", "(null)", "None", "None assigned", "Unknown")
_UNCONFIGURED = re.compile(r"configuration source|Unable to process configuration file|DNS SRV lookup failed")
_REFUSED_OPTION = re.compile(
    r"(unrecogni[sz]ed|unknown|invalid|illegal|unsupported) (option|argument|field|job format)|^usage:",
    re.IGNORECASE | re.MULTILINE,
)
_QUOTED = 200


class NoSlurm(CannotLook):
    """This machine is in no cluster."""


class NotUnderstood(CannotLook):
    """The command is there, but does not do what Slurm's own does."""

    def __init__(self, program: str, result: Result) -> None:
        said = result.complaint[:_QUOTED]
        super().__init__(
            f"{program} does not take the options of Slurm's own, so it may be a wrapper (it said: {said})"
        )


def _mark() -> str:
    return f"|{os.urandom(8).hex()}|"


def _rows(program: str, result: Result, mark: str, keys: Sequence[str]) -> list[Row]:
    if not result.ok:
        raise NotUnderstood(program, result) if _REFUSED_OPTION.search(result.err) else CannotLook(result.complaint)
    *values, rest = result.out.split(mark)
    if len(values) % len(keys) or (rest.strip() and not values):
        raise NotUnderstood(program, result)
    rows = []
    for start in range(0, len(values), len(keys)):
        row = dict.fromkeys(_FIELDS, "")
        row.update((key, value) for key, value in zip(keys, values[start : start + len(keys)]) if value not in _NOTHING)
        # sacct adds who has cancelled it.
        row.update(id=row["id"].strip(), state=row["state"].partition(" ")[0])
        if row["exit"].isdecimal():
            row["exit"] = f"{int(row['exit']) >> 8 & 0xFF}:{int(row['exit']) & 0x7F}"
        if row["name"] == "":
            row["name"] = values[start + keys.index("name")]
        # A wrapper's banner comes before the first id.
        row["id"] = row["id"].rpartition("\n")[2]
        rows.append(row)
    return rows


def _require_slurm(node: Node, result: Result) -> None:
    if result.rc == NOT_FOUND and node.which("sacct"):
        raise CannotLook("squeue is not installed")
    if result.rc == NOT_FOUND and node.which("scontrol"):
        raise NoSlurm("squeue and sacct are not installed")
    if result.rc == NOT_FOUND:
        raise NoSlurm("Slurm's commands are not installed")
    if _UNCONFIGURED.search(result.err):
        raise NoSlurm(f"Slurm is not configured ({result.complaint})")


def in_queue(node: Node, job: str) -> list[Row]:
    """The controller keeps a job for MinJobAge after its end, five minutes by default."""
    mark, fields = _mark(), {key: field for key, (field, _) in _FIELDS.items() if field}
    layout = ",".join(f"{field}:0{mark}" for field in fields.values())
    result = scheduler.ask(node, "squeue", "--all", "--noheader", "--states=all", f"--jobs={job}", f"--Format={layout}")
    _require_slurm(node, result)
    if "Invalid job id" in result.err:
        return []
    return _rows("squeue", result, mark, list(fields))


@remembered
def _accounting_fields(node: Node) -> Mapping[str, str]:
    """sacct refuses a field that its release lacks: StdOut before 24.05, and FailedNode before 23.02."""
    result = scheduler.ask(node, "sacct", "--helpformat")
    known = result.out.split()
    if "JobID" not in known:
        is_foreign = result.ok or _REFUSED_OPTION.search(result.err)
        raise NotUnderstood("sacct", result) if is_foreign else CannotLook(result.complaint)
    return {key: field for key, (_, field) in _FIELDS.items() if field in known}


def in_accounting(node: Node, jobs: Sequence[str], steps: bool = False) -> list[Row]:
    """Every run of the jobs, the oldest first."""
    mark, fields = _mark(), _accounting_fields(node)
    result = scheduler.ask(
        node,
        *("sacct", "--noheader", "--parsable", "--duplicates", *(() if steps else ("--allocations",))),
        *(f"--delimiter={mark}", f"--jobs={','.join(jobs)}", f"--format={','.join(fields.values())}"),
    )
    if result.ok and not result.out and "error:" in result.err:
        raise CannotLook(result.complaint)
    return _rows("sacct", result, mark, list(fields))


def stored_script(node: Node, job: str) -> str:
    """Accounting has it only with `AccountingStoreFlags=job_script`."""
    try:
        printed = scheduler.ask(node, "sacct", "--batch-script", f"--jobs={job}").out
    except CannotLook:
        return ""
    return printed[printed.index("\n#!") + 1 :] if "\n#!" in printed else ""
