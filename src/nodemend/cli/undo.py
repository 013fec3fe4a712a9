"""`nodemend undo`."""

from collections.abc import Sequence
from typing import Any

import click

from ansible_collections.nodemend.gpu.plugins.plugin_utils import run_order
from nodemend.cli import _options
from nodemend.errors import BadInput
from nodemend.report import Node, Report
from nodemend.report.history import history_text
from nodemend.run.ansible import Ansible
from nodemend.run.follow import follow
from nodemend.run.rollout import require_consent, roll_out


def _why_no_further(nodes: Sequence[Node]) -> str:
    """Why the playbook left an older run alone, if it did. Only a host that had no work reports its history."""
    answered = (node for node in nodes if node["findings"] or "error" not in node)
    if any("history" not in node for node in answered):
        return ""
    return run_order.choose({node["name"]: node.get("history") for node in nodes}).note


@click.command("undo")
@click.option("--list", "undo_list", is_flag=True, help="Show each node's runs, and change nothing.")
@click.option(
    "--run", "undo_run", metavar="ID", help="The run to take back. Default: the last one on any of the hosts."
)
@_options.image
@_options.rollout
@_options.target
def command(dry_run: bool, yes: bool, **options: Any) -> None:
    """Take a repair back, from the journal on each node.

    A file that someone has changed since is left alone.
    """
    asked = _options.Invocation(options)
    ansible = Ansible(asked.target)
    if asked.policy.nodemend_undo_list:
        nodes = follow(ansible, "undo", asked.variables)[1]
        report = Report(nodes, "undo")
        _options.show(history_text(nodes) if asked.output == "table" else report.render(asked.output))
        raise click.exceptions.Exit(report.exit_code)
    require_consent("undo", yes, dry_run)
    nodes, interrupted = roll_out(ansible, "undo", asked.variables, yes=yes, dry_run=dry_run)
    run = asked.policy.nodemend_undo_run
    if all(node["outcome"] == "untouched" and not node["changes"] for node in nodes):
        if run and not any(each["run"] == run for node in nodes for each in node.get("history", ())):
            raise BadInput(f"no host has a run {run}; `nodemend undo --list` shows those they have")
        click.echo("Nothing to undo.", err=True)
    elif not run and not interrupted and (note := _why_no_further(nodes)):
        click.echo(note, err=True)
    asked.conclude(nodes, "undo", dry_run, interrupted)
