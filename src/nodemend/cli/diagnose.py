"""`nodemend diagnose`."""

import shutil
import sys

import click

from nodemend.diagnose import diagnose, render


@click.command("diagnose", short_help="Name the cause of a failed job from its logs.")
@click.argument("logs", metavar="FILE|DIR|- ...", nargs=-1, required=True)
@click.option("--format", "form", type=click.Choice(["table", "json", "markdown"]), default="table", show_default=True)
@click.option("--signatures", metavar="FILE|DIR", multiple=True, help="Add your site's signatures to the catalogue.")
@click.pass_context
def command(ctx: click.Context, logs: tuple[str, ...], form: str, signatures: tuple[str, ...]) -> None:
    """Name the cause of a failed job from its output and its nodes' kernel logs.

    Give everything that belongs to one job. Compressed files, launcher prefixes and container log formats are
    recognised. Exits 1 when a cause is certain or likely.

    \b
    Examples:
      nodemend diagnose slurm-1234.out
      kubectl logs trainer-worker-0 | nodemend diagnose -
      journalctl -k | nodemend diagnose job.out - --format markdown
    """
    diagnosis = diagnose(logs, signatures)
    for item in diagnosis.skipped:
        click.echo(f"nodemend: {item.file}: {item.reason}", err=True)
    if form == "table":
        text = render.as_table(diagnosis, width=max(60, min(shutil.get_terminal_size((110, 0)).columns, 120)))
    else:
        text = render.as_json(diagnosis) if form == "json" else render.as_markdown(diagnosis)
    encoding = sys.stdout.encoding or "utf-8"
    click.echo(text.encode(encoding, "replace").decode(encoding))
    ctx.exit(diagnosis.exit_code)
