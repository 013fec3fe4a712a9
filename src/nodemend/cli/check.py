"""`nodemend check`."""

from typing import Any

import click

from ansible_collections.nodemend.gpu.plugins.module_utils.node import Node
from ansible_collections.nodemend.gpu.plugins.module_utils.survey import survey
from nodemend.cli import _options
from nodemend.target import this_host


@click.command("check")
@_options.selection
@_options.target
def command(**options: Any) -> None:
    """Find what would break multi-GPU jobs, and change nothing."""
    asked = _options.Invocation(options, through_ansible=bool(options["inventory"]))
    if asked.target.is_local:
        asked.conclude([{"name": this_host(), **survey(Node(), asked.policy).to_json()}], "check")

    # Imported late, so that a check of this machine does not wait for them.
    from nodemend.run.ansible import Ansible
    from nodemend.run.follow import follow

    fleet, nodes = follow(Ansible(asked.target), "check", asked.variables)
    asked.conclude(nodes, "check", interrupted=fleet.interrupted)
