"""`nodemend fabric`."""

from typing import Any

import click

from nodemend.cli import _options
from nodemend.run.ansible import Ansible
from nodemend.run.fabric import test_fabric
from nodemend.run.rollout import require_consent


@click.command("fabric")
@_options.transport
@click.option("--dry-run", is_flag=True, help="Say what would be sent, and send nothing.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask.")
@click.option("--allow", type=click.Choice(["drain"]), help="Hold idle nodes in Slurm during the test.")
@click.option("--batch", metavar="N|N%", help="The most nodes that may be held.")
@_options.target
def command(dry_run: bool, yes: bool, **options: Any) -> None:
    """Find the slow node, port or cable, by sending traffic between the nodes.

    Says what it will send and asks first. Nodes with jobs are left out as skipped, which does not change the exit
    code. Over RDMA the nodes need perftest, which `repair --only rdma.perftest -e rdma_install_perftest=true` installs.
    """
    asked = _options.Invocation(options)
    ansible = Ansible(asked.target)
    require_consent("fabric", yes, dry_run, "sends")
    nodes, interrupted = test_fabric(ansible, asked.variables, yes=yes, dry_run=dry_run)
    asked.conclude(nodes, "fabric", dry_run, interrupted)
