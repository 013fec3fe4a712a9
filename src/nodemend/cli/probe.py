"""`nodemend probe`."""

import sys
from typing import Any

import click

from ansible_collections.nodemend.gpu.plugins.module_utils.probe import CAPTURE, FABRIC, FABRIC_STANDS_ALONE, FORMATS
from ansible_collections.nodemend.gpu.plugins.plugin_utils.probe import build
from nodemend.cli import _options
from nodemend.variables import read_policy


@click.command("probe")
@_options.selection
@click.option("-e", "--extra-vars", multiple=True, metavar="VAR=VALUE|@FILE", help="Set policy variables.")
@click.option("--format", "output", type=click.Choice(FORMATS), default="table", help="Default: table.")
@click.option("--capture", is_flag=True, help="Print a capture in place of findings.")
@_options.anonymise
@click.option("--fabric", is_flag=True, help="Under srun: test the network between the job's nodes.")
@_options.transport
def command(
    extra_vars: tuple[str, ...],
    output: str,
    capture: bool,
    anonymise: bool,
    fabric: bool,
    fabric_transport: str | None,
    **selection: Any,
) -> None:
    """Write the checks as one Python file, to run where a job runs.

    The file needs Python 3.8 or later and nothing else. It takes the options below itself; given here, they become
    its defaults.

    \b
      nodemend probe | srun --gpus=8 python3 - --prove
      nodemend probe | docker run -i --rm --gpus all IMAGE python3 -
      nodemend probe | kubectl exec -i POD -- python3 - --format json
      nodemend probe | srun python3 - --capture > job.json
      nodemend probe | srun python3 - --fabric
      nodemend probe > probe.py
    """
    if anonymise and not capture:
        raise click.UsageError("--anonymise goes with --capture")
    flags = _options.selected(selection) | ({"nodemend_anonymise": True} if anonymise else {})
    if fabric and (flags or capture):
        raise click.UsageError(FABRIC_STANDS_ALONE)
    flags |= {"nodemend_fabric_transport": fabric_transport} if fabric_transport else {}
    policy = _options.with_like_hardware(read_policy(extra_vars, flags, through_ansible=False))
    sys.stdout.buffer.write(build(policy, CAPTURE if capture else FABRIC + output if fabric else output).encode())
