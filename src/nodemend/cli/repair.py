"""`nodemend repair`."""

from typing import Any

import click

from ansible_collections.nodemend.gpu.plugins.module_utils.formats.text import printable
from nodemend.cli import _options
from nodemend.report import Report
from nodemend.run.ansible import Ansible
from nodemend.run.rollout import require_consent, roll_out


def _implicated(logs: tuple[str, ...], ansible: Ansible, output: str) -> tuple[dict[str, list[str]], bool]:
    """The areas by host, and whether a log was missed."""
    from nodemend.run.from_log import suspects  # Only this option needs the log scanner.

    found = suspects(logs, ansible.hosts(), chosen_by_user=ansible.target.is_local or bool(ansible.target.limit))
    click.echo(printable("\n".join(found.notes)), err=True)
    if not found.areas:
        _options.show(Report([], "repair").render(output))
        raise click.exceptions.Exit(1 if found.unplaced else _options.UNKNOWN if found.incomplete else 0)
    return found.areas, found.incomplete


@click.command("repair")
@_options.selection
@_options.image
@_options.rollout
@click.option("--from-log", "logs", multiple=True, metavar="LOG", help="Only the hosts and areas that LOG implicates.")
@_options.target
def command(dry_run: bool, yes: bool, logs: tuple[str, ...], **options: Any) -> None:
    """Repair the faults, and check that they are gone.

    Shows its plan and asks first. Without --allow it does only what running jobs survive, and says what remains.
    """
    asked = _options.Invocation(options)
    ansible = Ansible(asked.target)
    require_consent("repair", yes, dry_run)
    areas, incomplete = _implicated(logs, ansible, asked.output) if logs else ({}, False)
    variables = {**asked.variables, "__nodemend_areas": areas}
    nodes, interrupted = roll_out(ansible, "repair", variables, yes=yes, dry_run=dry_run, hosts=list(areas) or None)
    asked.conclude(nodes, "repair", dry_run, interrupted, incomplete)
