"""`nodemend check`."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NoReturn

import click

from ansible_collections.nodemend.gpu.plugins.module_utils.node import Node
from ansible_collections.nodemend.gpu.plugins.module_utils.survey import survey
from nodemend.cli import _options
from nodemend.report import Report
from nodemend.report.drift import with_drift
from nodemend.run import project
from nodemend.target import this_host


def _check_captures(sources: Sequence[str], options: dict[str, Any]) -> NoReturn:
    from nodemend import captures

    report = Report(with_drift(captures.check(sources, _options.policy_for_captures(options))))
    _options.show(report.render(options["output"]))
    raise click.exceptions.Exit(report.exit_code)


@click.command("check")
@click.option(
    "--from", "captures", multiple=True, is_eager=True, metavar="FILE|DIR ...", help="Check captures in place of nodes."
)
@_options.selection
@_options.image
@_options.target
def command(captures: Sequence[str], **options: Any) -> None:
    """Find what would break multi-GPU jobs, and change nothing."""
    if captures:
        _check_captures(captures, options)
    # Only Ansible can read group_vars and host_vars, and a check must judge by the policy that a repair would use.
    through_ansible = bool(options["inventory"]) or project.applies_to_this_machine()
    asked = _options.Invocation(options, through_ansible)
    if not through_ansible:
        asked.conclude([{"name": this_host(), **survey(Node(), asked.node_policy).to_json()}], "check")

    # Imported late, so that a check of this machine does not wait for them.
    from nodemend.run.ansible import Ansible
    from nodemend.run.follow import follow

    # A check of this machine runs as whoever started it.
    target = dataclasses.replace(asked.target, become=False) if asked.target.is_local else asked.target
    fleet, nodes = follow(Ansible(target), "check", asked.variables)
    asked.conclude(nodes, "check", interrupted=fleet.interrupted)
