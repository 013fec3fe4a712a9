"""A diagnosis as text for a terminal, as Markdown for a ticket, or as JSON."""

import json
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator

import click

from nodemend.diagnose.model import Cause, Diagnosis, Evidence, JobReport, Note, Suspect

COLOURS = {"certain": "red", "likely": "red", "possible": "yellow", "confirmed": "red", "refuted": "green"}
LISTED_HOSTS = 24
LISTED_FILES = 10
LISTED_SUSPECTS = 8
LISTED_FAULTS = 10
OTHER_FAULTS = "Other faults on its nodes, which do not fit"
MARKUP = re.compile(r"[\\`*\[\]<>|&~#@$]|(?<!\w)_|_(?!\w)|:(?=//)")


def as_json(diagnosis: Diagnosis) -> str:
    return json.dumps(diagnosis.document(), indent=2)


def as_table(diagnosis: Diagnosis, width: int = 110) -> str:
    def field(label: str, text: str) -> str:
        indent = f"   {label:<7}"
        return textwrap.fill(
            text,
            width,
            initial_indent=indent,
            subsequent_indent=" " * 10,
            break_on_hyphens=False,
            break_long_words=False,
        )

    def quotes(evidence: list[Evidence]) -> Iterator[str]:
        return (f"          {click.style(_where(each), dim=True)}  {each.text}" for each in evidence)

    out = [click.style(_headline(diagnosis), bold=True)]
    if diagnosis.job:
        out += ["", click.style(f"Job {diagnosis.job.id}", bold=True), *(field(*row) for row in _job(diagnosis.job))]
    for number, cause in enumerate(diagnosis.causes, 1):
        title = click.style(f"{cause.area}  {_certainty(cause)}", fg=COLOURS[cause.live or cause.confidence], bold=True)
        out += ["", f"{number}. {title}  {_hosts(cause.hosts)}".rstrip(), field("what", cause.summary)]
        out += quotes(cause.evidence)
        if cause.advice:
            out.append(field("fix" if cause.stands else "try", cause.advice))
        if cause.runner_up:
            out.append(field("or", f"{cause.runner_up.area}: {cause.runner_up.why}"))
        out += [f"   {label}   {command}" for label, command in zip(("next", "then"), _commands(cause), strict=False)]
    if diagnosis.suspects:
        out += ["", click.style("Suspects", bold=True), *(field("-", item) for item in _suspects(diagnosis))]
    if diagnosis.unexplained:
        out += ["", click.style("First unexplained error", bold=True), *quotes([diagnosis.unexplained])]
    for title, notes in _sections(diagnosis):
        out += ["", click.style(title, bold=True)]
        for note in notes:
            out += [field("-", _sentence(note)), *quotes(note.evidence)]
    if others := _other_faults(diagnosis):
        out += ["", click.style(OTHER_FAULTS, bold=True), *(field("-", item) for item in others)]
    if diagnosis.collect:
        out += ["", click.style("To learn more, collect", bold=True), *(field("-", item) for item in diagnosis.collect)]
    if diagnosis.incomplete:
        out += ["", click.style("Not read", bold=True), *(field("-", item) for item in _not_read(diagnosis))]
    out += ["", click.style("Seen", bold=True), *(field(label, text) for label, text in _seen(diagnosis))]
    if diagnosis.job and diagnosis.job.next:
        out += ["", click.style("Next", bold=True), *(f"   {command}" for command in diagnosis.job.next)]
    return "\n".join(out)


def as_markdown(diagnosis: Diagnosis) -> str:
    def quotes(evidence: list[Evidence]) -> str:
        return _fenced([f"{_where(each)}  {each.text}" for each in evidence])

    out = [f"# {_escaped(_headline(diagnosis))}"]
    if diagnosis.job:
        rows = (f"- {label}: {_escaped(text)}" for label, text in _job(diagnosis.job))
        out += [f"## Job {_escaped(diagnosis.job.id)}", "\n".join(rows)]
    for number, cause in enumerate(diagnosis.causes, 1):
        where = f" on {_escaped(_hosts(cause.hosts))}" if cause.hosts else ""
        out += [f"## {number}. {cause.area} ({_certainty(cause)}){where}", _escaped(cause.summary) + "."]
        out += [quotes(cause.evidence), _escaped(cause.advice)]
        if cause.runner_up:
            out.append(_escaped(f"Or {cause.runner_up.area}: {cause.runner_up.why}"))
        out += ["Next:", _fenced(_commands(cause))]
    if diagnosis.suspects:
        out += ["## Suspects", "\n".join(f"- {_escaped(item)}" for item in _suspects(diagnosis))]
    if diagnosis.unexplained:
        out += ["## First unexplained error", quotes([diagnosis.unexplained])]
    for title, notes in _sections(diagnosis):
        out.append(f"## {title}")
        for note in notes:
            out += [_escaped(_sentence(note)), quotes(note.evidence)]
    if others := _other_faults(diagnosis):
        out += [f"## {OTHER_FAULTS}", "\n".join(f"- {_escaped(item)}" for item in others)]
    if diagnosis.collect:
        out += ["## To learn more, collect", "\n".join(f"- {item}" for item in diagnosis.collect)]
    if diagnosis.incomplete:
        out += ["## Not read", "\n".join(f"- {_escaped(item)}" for item in _not_read(diagnosis))]
    out += ["## Seen", "\n".join(f"- {label}: {_escaped(text)}" for label, text in _seen(diagnosis))]
    if diagnosis.job and diagnosis.job.next:
        out += ["## Next", _fenced(diagnosis.job.next)]
    return "\n\n".join(filter(None, out))


def _headline(diagnosis: Diagnosis) -> str:
    suspect = f". First suspect: {_who(diagnosis.suspects[0])}" if diagnosis.suspects else ""
    return _verdict(diagnosis) + suspect


def _verdict(diagnosis: Diagnosis) -> str:
    first = diagnosis.causes[0] if diagnosis.causes else None
    if first and first.stands:
        return f"Cause: {first.area} ({_certainty(first)})"
    if refuted := next((cause for cause in diagnosis.causes if cause.firm), None):
        return f"The log points to {refuted.area} ({refuted.confidence}), but the nodes have no such fault now"
    if diagnosis.application:
        return "No fault of the node found, but an application error"
    if first and first.live != "refuted":
        return f"The log does not show the cause; {first.area} is possible"
    if first or diagnosis.unexplained:
        return "The cause is unknown"
    if diagnosis.incomplete:
        return "No cause found, but not every log could be read"
    if diagnosis.job and not diagnosis.healthy:
        return f"No cause found; Slurm has the job as {diagnosis.job.state}"
    if diagnosis.healthy:
        return "No cause found, and no sign of a failure: the job looks healthy"
    return "No cause found, but the log does not show that the job went well"


def _certainty(cause: Cause) -> str:
    return f"{cause.confidence}, {cause.live} live" if cause.live else cause.confidence


def _where(evidence: Evidence) -> str:
    return f"{evidence.file}:{evidence.line}" if evidence.line else evidence.file


def _job(job: JobReport) -> list[tuple[str, str]]:
    ending = f", exit code {job.exit}" if job.end and job.exit not in ("", "0:0") else ""
    rows = [
        ("name", f"{job.name}, of {job.user}"),
        ("state", job.state + ending),
        ("ran", job.start and (f"{job.start} to {job.end}" if job.end else f"since {job.start}")),
        ("nodes", _hosts(job.nodes)),
        ("files", ", ".join(_at_most(job.files, LISTED_FILES))),
        *(("note", note) for note in job.notes),
    ]
    return [(label, text) for label, text in rows if text]


def _other_faults(diagnosis: Diagnosis) -> list[str]:
    return _at_most(diagnosis.job.other_faults, LISTED_FAULTS) if diagnosis.job else []


def _at_most(items: list[str], most: int) -> list[str]:
    return items if len(items) <= most else [*items[:most], f"and {len(items) - most} more"]


def _who(suspect: Suspect) -> str:
    rank = None if suspect.rank is None else f"rank {suspect.rank}"
    return ", ".join(filter(None, [suspect.host or suspect.address, rank, suspect.device])) or "an unnamed host"


def _suspects(diagnosis: Diagnosis) -> list[str]:
    return _at_most([f"{_who(suspect)}: {suspect.why}" for suspect in diagnosis.suspects], LISTED_SUSPECTS)


def _not_read(diagnosis: Diagnosis) -> list[str]:
    return _at_most([f"{item.file}: {item.reason}" for item in diagnosis.skipped if item.lost], LISTED_FILES)


def _commands(cause: Cause) -> list[str]:
    """A check that names no host looks at the machine that it runs on, which is seldom where a log is read."""
    commands = []
    for command in filter(None, [cause.next, cause.then]):
        is_local = command.startswith("nodemend check") and " -i " not in command
        commands.append(f"{command}  # on the node that ran the job" if is_local else command)
    return commands


def _sections(diagnosis: Diagnosis) -> list[tuple[str, list[Note]]]:
    sections = [
        ("Application: not the node", diagnosis.application),
        ("Fallout, not the cause", diagnosis.fallout),
        ("Harmless", diagnosis.harmless),
    ]
    return [(title, notes) for title, notes in sections if notes]


def _sentence(note: Note) -> str:
    return f"{note.summary}. {note.advice}".strip()


def _hosts(hosts: list[str]) -> str:
    more = f" and {len(hosts) - LISTED_HOSTS} more" if len(hosts) > LISTED_HOSTS else ""
    return ", ".join(hosts[:LISTED_HOSTS]) + more


def _count(number: int | None, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}" if number else ""


def _seen(diagnosis: Diagnosis) -> list[tuple[str, str]]:
    seen = diagnosis.seen
    shown = sum(host.ranks or 0 for host in seen.hosts)
    partial = f", {shown:,} of them in these logs" if 0 < shown < (seen.ranks or 0) else ""
    completed = "initialisation completed"
    if diagnosis.causes or diagnosis.fallout:
        # One rank's line is enough to show it, and in a failed job the others may never have got there.
        completed += " on at least one rank"
    alike = defaultdict(list)
    for host in seen.hosts:
        alike[", ".join(filter(None, [_count(host.ranks, "rank"), _count(host.gpus, "GPU")]))].append(host.name)
    hosts = []
    for shape, names in alike.items():
        each = " each" if len(names) > 1 else ""
        hosts.append(f"{_hosts(names)} ({shape}{each})" if shape else _hosts(names))
    job = [
        f"version {', '.join(seen.nccl_versions) or 'not shown'}",
        f"transport {', '.join(seen.transports) or 'not shown'}",
        _count(seen.ranks, "rank") + partial,
        completed if seen.initialised else "no completed initialisation shown",
    ]
    return [
        ("NCCL", "; ".join(filter(None, job))),
        ("hosts", ("; ".join(hosts) or "none named") + ("; in a container" if seen.container else "")),
        ("read", f"{_count(seen.lines, 'line')} in {_count(seen.files, 'file')}" if seen.files else "nothing"),
    ]


def _escaped(text: str) -> str:
    return MARKUP.sub(r"\\\g<0>", text)


def _fenced(rows: list[str]) -> str:
    """A code block with a longer fence than any run of backticks in it."""
    body = "\n".join(rows)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
    return f"{fence}text\n{body}\n{fence}"
