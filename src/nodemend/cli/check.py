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


def _require_fit_for_clush(options: dict[str, Any]) -> None:
    if not options["inventory"]:
        raise click.UsageError("--via clush needs the hosts, as in -i 'gpu[01-16],'")
    if options["ask_pass"] or options["ask_become_pass"]:
        raise click.UsageError("--via clush takes neither -k nor -K: it needs an SSH key, and root or `sudo -n`")


@click.command("check")
@click.option(
    "--from", "captures", multiple=True, is_eager=True, metavar="FILE|DIR ...", help="Check captures in place of nodes."
)
@click.option("--via", type=click.Choice(["ansible", "clush"]), help="What reaches the hosts. Default: ansible.")
@click.option(
    "--topology", type=click.Path(exists=True, dir_okay=False), help="With --via clush: the gateways of tree mode."
)
@_options.selection
@_options.image
@_options.target
def command(captures: Sequence[str], via: str | None, topology: str | None, **options: Any) -> None:
    """Find what would break multi-GPU jobs, and change nothing."""
    if topology and via != "clush":
        raise click.UsageError("--topology needs --via clush")
    if via == "clush":
        _require_fit_for_clush(options)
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

    if via == "clush":
        from nodemend import clush

        nodes, interrupted = clush.check(Ansible(asked.target), asked.variables, topology)
        asked.conclude(nodes, "check", interrupted=interrupted)

    # A check of this machine runs as whoever started it.
    target = dataclasses.replace(asked.target, become=False) if asked.target.is_local else asked.target
    fleet, nodes = follow(Ansible(target), "check", asked.variables)
    asked.conclude(nodes, "check", interrupted=fleet.interrupted)
