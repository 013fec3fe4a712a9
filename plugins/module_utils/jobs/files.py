"""Where a job and its steps have written, from their rows."""

from __future__ import annotations

import contextlib
import posixpath
from collections.abc import Iterator, Mapping, Sequence

from ..formats import hostlist
from ..node import CannotLook, Node, decode
from . import filenames, output, records
from .model import Job
from .records import Row

MOST_FILES = 1024
_STREAMS = ("output", "error")
#: How many words of sbatch's command line are tried as the name of its script.
_SCRIPT_GUESSES = 12
_SCRIPT_BYTES = 1 << 18
#: `srun --output` takes these, and a task's number, for output that stays with srun.
_NOT_FILES = ("all", "none")


def _script(node: Node, job: Job, row: Row) -> str:
    """From accounting, or else the file as it is now."""
    stored = records.stored_script(node, row["id"])
    if stored:
        return stored
    for word in [word for word in row["line"].split()[1:] if not word.startswith("-")][:_SCRIPT_GUESSES]:
        with contextlib.suppress(CannotLook):
            opened = output.open_as(job.owner, posixpath.join(row["folder"], word), node.timeout, _SCRIPT_BYTES)
            with contextlib.closing(opened.pieces):
                start = decode(next(opened.pieces, b""))
            if start.startswith("#!"):
                return start
    return ""


def _batch_patterns(node: Node, job: Job, row: Row) -> list[list[str]]:
    default = "slurm-%A_%a.out" if "_" in row["id"] else "slurm-%j.out"
    if row["output"]:
        # Before 24.05, squeue gives an array's task the default name of a plain job.
        plain = posixpath.join(row["folder"], f"slurm-{row['number']}.out")
        stated = dict.fromkeys(filter(None, (row[stream] for stream in _STREAMS)))
        return [[default, pattern] if pattern.replace("//", "/") == plain else [pattern] for pattern in stated]
    job.notes.append("Slurm no longer has the names of its files, so they come from its command line and its script.")
    script, words = _script(node, job, row), row["line"].split()[1:]
    out, err = (filenames.on_command_line(words, each) + filenames.in_script(script, each) for each in _STREAMS)
    return [[*out, default], *([err] if err else [])]


def _step_patterns(row: Row) -> list[list[str]]:
    if row["output"] or row["error"]:
        found = [[row[stream]] for stream in _STREAMS]
    else:
        found = [filenames.on_command_line(filenames.srun_options(row["line"]), stream)[:1] for stream in _STREAMS]
    return [each for each in found if each and each[0] and each[0] not in _NOT_FILES and not each[0].isdecimal()]


def _paths(patterns: Sequence[str], folder: str, values: Mapping[str, int | str], names: Sequence[str]) -> list[str]:
    """`%N` is the host's name in some releases and the node's in others."""
    found = (filenames.expand(pattern, folder, {**values, "N": name}) for pattern in patterns for name in names)
    return list(dict.fromkeys(path for paths in found for path in paths))


def _writers(step: Row, pattern: str) -> Iterator[tuple[int, str, int]]:
    """The node's number and name, and the task, of each file. Tasks are taken to fill one node after another."""
    nodes = hostlist.expand(step["nodes"]) or [""]
    if filenames.uses(pattern, "t"):
        tasks = int(step["tasks"]) if step["tasks"].isdecimal() else len(nodes)
        for task in range(min(tasks, MOST_FILES + 1)):
            yield task * len(nodes) // tasks, nodes[task * len(nodes) // tasks], task
    else:
        yield from (
            (number, name, 0) for number, name in enumerate(nodes if filenames.uses(pattern, "nN") else nodes[:1])
        )


def add_outputs(node: Node, job: Job, row: Row, steps: Sequence[Row], aliases: Mapping[str, Sequence[str]]) -> None:
    """`row` is the job's, or that of a heterogeneous job's first part."""

    def names(name: str) -> list[str]:
        return [*(host.partition(".")[0] for host in aliases.get(name, ())[:1]), name]

    array, _, task = row["id"].partition("_")
    index = int(task) if task.isdecimal() else filenames.NO_TASK
    values: dict[str, int | str] = {
        "j": int(row["number"]),
        "A": int(array if task else row["number"]),
        "a": index,
        "b": index % 10,
        "J": "",
        "s": "batch",
        "n": 0,
        "t": 0,
        "r": int(row["restarts"] or 0),
        "u": row["user"],
        "x": row["name"],
    }
    is_batch = row["batch"] != "0" and posixpath.basename(row["line"].partition(" ")[0]) not in ("srun", "salloc")
    found = []
    if is_batch:
        host = row["batch_host"] or next(iter(hostlist.expand(row["nodes"])), "")
        found = [_paths(patterns, row["folder"], values, names(host)) for patterns in _batch_patterns(node, job, row)]
    for step in steps:
        number = step["id"].rpartition(".")[2]
        for patterns in _step_patterns(step) if number.isdecimal() else ():
            for position, name, rank in _writers(step, patterns[0]):
                of_task = {**values, "J": f".{number}", "s": int(number), "n": position, "t": rank}
                found.append(_paths(patterns, row["folder"], of_task, names(name)))

    kept = [paths for paths in {paths[0]: paths for paths in found}.values() if paths[0] != "/dev/null"]
    job.outputs = kept[:MOST_FILES]
    if len(kept) > MOST_FILES:
        job.no_output = f"only its first {MOST_FILES:,} files are read; name the others on the command line"
    elif not kept and found:
        job.no_output = "its output went to /dev/null"
    elif not kept:
        job.no_output = "its output went to the terminal of srun or salloc; if it was saved, name that file too"
