"""`nodemend report`."""

import codecs
import sys
from pathlib import Path

import click

from nodemend.cli import _options
from nodemend.errors import BadInput
from nodemend.report import Report
from nodemend.report.drift import with_drift
from nodemend.report.saved import Reader


def _text(name: str) -> str:
    try:
        data = sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()
    except OSError as error:
        raise BadInput(f"cannot read {name}: {error.strerror}") from None
    # PowerShell's `>` writes UTF-16.
    return data.decode("utf-16" if data[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "utf-8-sig", "replace")


@click.command("report")
@click.argument("files", metavar="FILE|-...", nargs=-1, required=True)
@_options.output
def command(files: tuple[str, ...], output: str) -> None:
    """Merge saved results, compare the nodes, and render them.

    It reads what `--format json` printed, also as clush, pdsh or srun label it. A later result for a node replaces
    an earlier one.
    """
    reader = Reader()
    for name in files:
        reader.read(_text(name), "standard input" if name == "-" else name)
    report = Report(with_drift(list(reader.nodes.values())), dry_run=reader.dry_run)
    _options.show(report.render(output))
    raise click.exceptions.Exit(report.exit_code)
