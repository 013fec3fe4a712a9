"""The command line of the probe, which is these checks in one file. It has only the standard library to work with."""

from __future__ import annotations

import argparse
import json
import os
import signal
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NoReturn

from . import catalogue, supervisor
from .finding import SCHEMA, Scope, Status, exit_code, is_worth_showing
from .formats import bounds, values
from .formats.text import count, error_line, printable
from .node import CannotLook, Node, encode
from .policy import TRANSPORTS, Policy, PolicyError
from .survey import survey
from .system import host, job

FORMATS = ("table", "json")
#: In place of a format, for a probe that was built to take a capture.
CAPTURE = "capture"
#: Before a format, for a probe that was built to test the fabric.
FABRIC = "fabric "
FABRIC_STANDS_ALONE = "--fabric runs no other check, so it takes none of --only, --skip, --prove and --capture"
BAD_INPUT = 2
_EXIT_CODES = """exit codes:
  0  nothing is wrong (warnings allowed)
  1  a fault remains
  2  bad usage or input; nothing was done
  3  no fault seen, but something was unknown"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise PolicyError(message)


def _parser(output: str) -> argparse.ArgumentParser:
    parser = _Parser(
        prog="nodemend-probe",
        description="Find what would break a multi-GPU job in this container, job step or host, and change nothing.",
        epilog=_EXIT_CODES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    many: dict[str, Any] = {"action": "append", "default": []}
    parser.add_argument("--only", metavar="AREA|ID,...", help="only these areas or findings", **many)
    parser.add_argument("--skip", metavar="AREA|ID,...", help="not these areas or findings", **many)
    parser.add_argument("-e", "--extra-vars", metavar="VAR=VALUE|JSON|@FILE", help="set policy variables", **many)
    parser.add_argument("--prove", action="store_true", help="also register memory, start CUDA and run NCCL")
    parser.add_argument(
        "--capture", nargs="?", const="-", metavar="DIR", help="print a capture in place of findings, or save it in DIR"
    )
    parser.add_argument(
        "--anonymise", "--anonymize", action="store_true", help="with --capture: replace names and addresses"
    )
    parser.add_argument("--fabric", action="store_true", help="under srun: test the network between the job's nodes")
    parser.add_argument("--transport", choices=TRANSPORTS, help="with --fabric; default: auto")
    parser.set_defaults(fabric=output.startswith(FABRIC))
    output = output.replace(FABRIC, "")
    parser.add_argument("--format", choices=FORMATS, default=output, help=f"default: {output}")
    if output == CAPTURE:
        parser.set_defaults(capture="-", format=FORMATS[0])
    return parser


def _json_object(source: str, data: bytes) -> dict[str, object]:
    yaml = "The probe reads only JSON; `nodemend probe -e @FILE` builds YAML into it"
    try:
        document = bounds.from_json(data)
    except bounds.OverLimit as error:
        raise PolicyError(f"{source}: {error}") from None
    except json.JSONDecodeError as error:
        raise PolicyError(f"{source}, line {error.lineno}: {error.msg}. {yaml}") from None
    except ValueError:
        raise PolicyError(f"{source}: not JSON in UTF-8") from None
    if not isinstance(document, dict):
        raise PolicyError(f'{source}: expected variables, written as {{"name": value}}')
    return document


def _variables(argument: str) -> Mapping[str, object]:
    if argument.startswith("@"):
        try:
            return _json_object(argument[1:], bounds.read(argument[1:]))
        except bounds.OverLimit as error:
            raise PolicyError(f"{argument[1:]}: {error}") from None
        except OSError as error:
            raise PolicyError(f"cannot read {argument[1:]}: {error.strerror}") from None
    if argument.lstrip().startswith(("{", "[")):
        return _json_object("-e", os.fsencode(argument))
    try:
        return values.assignments(argument)
    except ValueError as error:
        raise PolicyError(str(error)) from None


def _policy(options: argparse.Namespace, defaults: Mapping[str, object]) -> Policy:
    """Flags outrank `-e`, which outranks what was built in."""
    given = {name: value for argument in options.extra_vars for name, value in _variables(argument).items()}
    catalogue.reject_misspelt(given, strict=True)
    for warning in catalogue.unread(given):
        _say(error_line(warning))
    flags = catalogue.selection(options.only, options.skip, options.prove)
    if options.anonymise and options.capture is None:
        raise PolicyError("--anonymise goes with --capture")
    if options.anonymise:
        flags["nodemend_anonymise"] = True
    if options.fabric and (flags or options.capture is not None):
        raise PolicyError(FABRIC_STANDS_ALONE)
    if options.transport and not options.fabric:
        raise PolicyError("--transport goes with --fabric")
    if options.transport:
        flags["nodemend_fabric_transport"] = options.transport
    policy = catalogue.policy_from({**defaults, **given, **flags})
    catalogue.require_site_checks(policy)
    return policy


def _view(node: Node) -> str:
    try:
        launcher = job.launcher(node) if host.in_job(node) else None
    except CannotLook:
        return "unknown view"
    return "host" if launcher is None else "Slurm job" if launcher == job.SLURM else f"{launcher} container"


def _lines(rows: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    widths = [max((len(each[key]) for each in rows), default=0) for key in ("id", "status")]
    for each in sorted(rows, key=lambda each: -Status.named(each["status"])):
        yield f"{each['id']:{widths[0]}}  {each['status']:{widths[1]}}  {each['summary']}"
        details = [*each["evidence"], *([f"fix: {each['remedy']['text']}"] if each["remedy"] else [])]
        yield from (f"    {line}" for line in "\n".join(details).splitlines())


def _table(report: Mapping[str, Any], view: str, policy: Policy) -> Iterator[str]:
    """Nothing is wrapped or coloured: the output mostly travels through srun, clush or a pipe."""
    findings = report["findings"]
    rows = list(filter(is_worth_showing, findings))
    # Whoever asks for a proof wants to see that it ran, or why it did not.
    proofs = [check.id for check in catalogue.checks().values() if check.scope is Scope.PROOF]
    proofs += [name for name, check in policy.site_checks.items() if check.expensive and policy.nodemend_prove]
    rows += [each for each in findings if each["id"] in proofs and each not in rows]
    yield from _lines(rows)
    tally = Counter(each["status"] for each in findings)
    passed = f"{count(tally['ok'], 'check')} passed, {tally['skipped']} did not apply"
    yield from [""] * bool(rows)
    yield f"{report['name']} ({view}): {report['status']} ({passed})"


def _capture(node: Node, policy: Policy, directory: str) -> int:
    from .capture import document, saving, take  # Here, so that a check does not compile them.

    key = os.urandom(32) if policy.nodemend_anonymise else None
    try:
        if directory != "-":
            saving.prepare(directory)
        captured = supervisor.call(lambda: take.take(node, policy, key))
        text = document.dump(captured) if directory == "-" else f"{saving.save(captured, directory)}\n"
    except (CannotLook, OSError) as error:
        _say(error_line(str(error)))
        return BAD_INPUT if isinstance(error, OSError) else exit_code([Status.UNKNOWN])
    for caveat in saving.caveats(captured):
        _say(caveat)
    sys.stdout.buffer.write(encode(text))
    return 0


def _say(text: str) -> None:
    print(f"nodemend-probe: {printable(text)}", file=sys.stderr, flush=True)


def _fabric(node: Node, policy: Policy, output: str) -> int:
    """Every task runs this, and the one that has conducted the test reports for all."""
    from .fabric import job_report, job_step  # Here, so that a check does not compile them.

    try:
        report = job_step.take_part(node, policy, _say)
    except job_step.NoResult as error:
        _say(str(error))
        return error.exit_code
    if report is None:
        return 0
    if output == "json":
        lines = [
            json.dumps({"schema": SCHEMA, "nodes": report.nodes, "exclude": report.exclude}, separators=(",", ":"))
        ]
        _say(job_report.advice(report))
    else:
        lines = [*_lines(job_report.rows(report)), *job_report.summary(report)]
    sys.stdout.buffer.write("".join(f"{line}\n" for line in lines).encode())
    return exit_code(Status.named(each["status"]) for each in report.nodes)


def _run(arguments: Sequence[str], defaults: Mapping[str, object], output: str) -> int:
    try:
        options = _parser(output).parse_args(arguments)
        policy = _policy(options, defaults)
    except PolicyError as error:
        _say(error_line(str(error)))
        return BAD_INPUT
    node = Node()
    if options.fabric:
        return _fabric(node, policy.once_booted(), options.format)
    if options.capture is not None:
        return _capture(node, policy, options.capture)
    try:
        found, view = supervisor.call(lambda: (survey(node, policy), _view(node)))
    except CannotLook as error:
        _say(str(error))
        return exit_code([Status.UNKNOWN])
    report = {"name": printable(node.hostname.partition(".")[0]), **found.to_json()}
    if options.format == "json":
        # One line, so that it stays whole among those of other nodes.
        text = json.dumps({"schema": SCHEMA, "nodes": [report]}, separators=(",", ":"))
    else:
        text = "\n".join(_table(report, view, policy))
    sys.stdout.buffer.write(f"{text}\n".encode())
    return exit_code([found.status])


def main(arguments: Sequence[str], defaults: Mapping[str, object], output: str = "table") -> int:
    """Check this machine under `defaults` and the command line. Returns the exit code."""
    if sys.stdout is None:
        print("nodemend-probe: standard output is closed", file=sys.stderr)
        return BAD_INPUT
    try:
        try:
            return _run(arguments, defaults, output)
        finally:
            sys.stdout.flush()
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except OSError as error:
        # Python would exit 1, which here means a fault, and it flushes once more on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return 128 + signal.SIGPIPE
        print(f"nodemend-probe: cannot write the result: {error.strerror}", file=sys.stderr)
        return exit_code([Status.UNKNOWN])
