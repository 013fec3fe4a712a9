"""`nodemend probe`."""

import sys
from typing import Any

import click

from ansible_collections.nodemend.gpu.plugins.module_utils.probe import FORMATS
from ansible_collections.nodemend.gpu.plugins.plugin_utils.probe import build
from nodemend.cli import _options
from nodemend.variables import read_policy


@click.command("probe")
@_options.selection
@click.option("-e", "--extra-vars", multiple=True, metavar="VAR=VALUE|@FILE", help="Set policy variables.")
@click.option("--format", "output", type=click.Choice(FORMATS), default="table", help="Default: table.")
def command(extra_vars: tuple[str, ...], output: str, **selection: Any) -> None:
    """Write the checks as one Python file, to run where a job runs.

    The file needs Python 3.8 or later and nothing else. It takes the options below itself; given here, they become
    its defaults.

    \b
      nodemend probe | srun --gpus=8 python3 - --prove
      nodemend probe | docker run -i --rm --gpus all IMAGE python3 -
      nodemend probe | kubectl exec -i POD -- python3 - --format json
      nodemend probe > probe.py
    """
    policy = read_policy(extra_vars, _options.selected(selection), through_ansible=False)
    sys.stdout.buffer.write(build(policy, output).encode())
