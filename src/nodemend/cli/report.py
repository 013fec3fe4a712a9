"""`nodemend report`."""

import codecs
import contextlib
import os
import sys
from collections.abc import Sequence

import click

from ansible_collections.nodemend.gpu.plugins.module_utils.formats.text import error_line, first_few
from nodemend.cli import _options
from nodemend.errors import BadInput, warn
from nodemend.report import Node, Report, times
from nodemend.report.drift import with_drift
from nodemend.report.saved import MAX_BYTES, TOO_LARGE, Reader
from nodemend.report.since import Baseline, with_since
from nodemend.report.words import fold


def _bytes(name: str) -> bytearray:
    too_large = BadInput(f"{name}: {TOO_LARGE}")
    if os.path.isfile(name) and os.path.getsize(name) > MAX_BYTES:
        raise too_large
    if name == "-" and sys.stdin is None:
        raise BadInput("standard input is closed")
    data = bytearray()
    with contextlib.nullcontext(sys.stdin.buffer) if name == "-" else open(name, "rb") as file:
        while block := file.read(1 << 20):
            data += block
            if len(data) > MAX_BYTES:
                raise too_large
    return data


def _text(name: str) -> str:
    try:
        data = _bytes(name)
    except OSError as error:
        raise BadInput(f"cannot read {name}: {error.strerror}") from None
    # PowerShell's `>` writes UTF-16.
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data.decode("utf-16" if is_wide else "utf-8-sig", "replace")


def _source(name: str) -> str:
    return "standard input" if name == "-" else name


def _read(files: Sequence[str]) -> Reader:
    reader = Reader()
    for name in files:
        reader.read(_text(name), _source(name))
    return reader


def _baseline(files: Sequence[str]) -> Baseline:
    """Nothing else in the report would show that an older result is damaged."""
    reader = _read(files)
    nodes = [node for name, node in reader.nodes.items() if node["findings"] or name not in map(_source, files)]
    if reader.damage and not nodes:
        raise BadInput(error_line(f"--since: {reader.damage[0]}"))
    if reader.damage:
        warn(f"--since: {first_few(reader.damage, 3)}")
    return Baseline({node["name"]: node for node in nodes})


def _warn_if_not_older(baseline: Baseline, nodes: Sequence[Node]) -> None:
    def is_newer_in_baseline(node: Node) -> bool:
        then, now = times.checked_at(baseline.nodes.get(node["name"], {})), times.checked_at(node)
        return then is not None and now is not None and then > now

    if hosts := [node["name"] for node in nodes if is_newer_in_baseline(node)]:
        warn(f"for {fold(hosts)}, the result after --since is the newer one; are the files the wrong way round?")


@click.command("report")
@click.argument("files", metavar="FILE|-...", nargs=-1, required=True)
@click.option("--since", "older", multiple=True, metavar="OLD", help="Say what has changed since the results in OLD.")
@_options.output
def command(files: tuple[str, ...], older: tuple[str, ...], output: str) -> None:
    """Merge saved results, compare the nodes, and render them.

    It reads what `--format json` printed, also as clush, pdsh or srun label it. Of several results for a node, the
    one that was checked last counts.
    """
    if "-" in files and "-" in older:
        raise click.UsageError("standard input can hold the results or those for --since, but not both")
    reader = _read(files)
    nodes, baseline = with_drift(list(reader.nodes.values())), None
    if older:
        baseline = _baseline(older)
        _warn_if_not_older(baseline, nodes)
        nodes = with_since(nodes, baseline)
    report = Report(nodes, dry_run=reader.dry_run, baseline=baseline)
    _options.show(report.render(output))
    raise click.exceptions.Exit(report.exit_code)
