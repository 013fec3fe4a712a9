"""`nodemend report`."""

import codecs
import contextlib
import os
import sys

import click

from nodemend.cli import _options
from nodemend.errors import BadInput
from nodemend.report import Report
from nodemend.report.drift import with_drift
from nodemend.report.saved import MAX_BYTES, TOO_LARGE, Reader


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
