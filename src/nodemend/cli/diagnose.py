"""`nodemend diagnose`."""

import os
import re
import shutil
import sys
from typing import Any

import click

from nodemend.cli._target import connection
from nodemend.diagnose import Diagnosis, diagnose, render

_LIKE_A_JOB_ID = re.compile(r"[0-9]+([_+.][0-9]+)?")


def _of_job(job: str, logs: tuple[str, ...], signatures: tuple[str, ...], options: dict[str, Any]) -> Diagnosis:
    # Imported late, so that a diagnosis of files does not wait for them.
    from nodemend.cli._options import Invocation
    from nodemend.job import diagnose_job

    asked = Invocation(options, through_ansible=bool(options["inventory"]))
    return diagnose_job(job, asked.target, asked.policy, logs, signatures)


def _require_only_files(ctx: click.Context, logs: tuple[str, ...], options: dict[str, Any]) -> None:
    if not logs:
        raise click.UsageError("Missing argument 'FILE|DIR|- ...', or --job ID.")
    if len(logs) == 1 and _LIKE_A_JOB_ID.fullmatch(logs[0]) and not os.path.lexists(logs[0]):
        raise click.UsageError(f"there is no file {logs[0]}; for the Slurm job of that id, use --job {logs[0]}")
    for option in ctx.command.params:
        if option.name in options and ctx.get_parameter_source(option.name) is click.core.ParameterSource.COMMANDLINE:
            raise click.UsageError(
                f"{option.opts[0]} needs --job; to check the hosts of a log, use repair --from-log LOG --dry-run"
            )


@click.command("diagnose", short_help="Name the cause of a failed job from its logs, or from its Slurm id.")
@click.argument("logs", metavar="FILE|DIR|- ...", nargs=-1)
@click.option("--job", metavar="ID", help="Ask Slurm for this job. With -i, also ask its nodes.")
@click.option("--format", "form", type=click.Choice(["table", "json", "markdown"]), default="table", show_default=True)
@click.option("--signatures", metavar="FILE|DIR", multiple=True, help="Add your site's signatures to the catalogue.")
@connection
@click.pass_context
def command(
    ctx: click.Context,
    /,
    logs: tuple[str, ...],
    job: str | None,
    form: str,
    signatures: tuple[str, ...],
    **options: Any,
) -> None:
    """Name the cause of a failed job from its output and its nodes' kernel logs.

    Give everything that belongs to one job. Compressed files, launcher prefixes and container log formats are
    recognised. Exits 1 when a cause is certain or likely.

    With --job, Slurm says where the output is. With -i too, the job's nodes are checked, and each cause is confirmed,
    refuted or left open. Nothing is changed.

    \b
    Examples:
      nodemend diagnose slurm-1234.out
      nodemend diagnose --job 1234 -i hosts.ini
      kubectl logs trainer-worker-0 | nodemend diagnose -
      journalctl -k | nodemend diagnose job.out - --format markdown
    """
    if job is None:
        _require_only_files(ctx, logs, options)
    diagnosis = diagnose(logs, signatures) if job is None else _of_job(job, logs, signatures, options)
    for item in diagnosis.skipped:
        click.echo(f"nodemend: {item.file}: {item.reason}", err=True)
    if form == "table":
        text = render.as_table(diagnosis, width=max(60, min(shutil.get_terminal_size((110, 0)).columns, 120)))
    else:
        text = render.as_json(diagnosis) if form == "json" else render.as_markdown(diagnosis)
    encoding = sys.stdout.encoding or "utf-8"
    click.echo(text.encode(encoding, "replace").decode(encoding))
    ctx.exit(diagnosis.exit_code)
