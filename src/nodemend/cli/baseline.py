"""`nodemend baseline`."""

import tempfile
from collections.abc import Iterator, Sequence
from typing import Any

import click

from ansible_collections.nodemend.gpu.plugins.module_utils import catalogue
from ansible_collections.nodemend.gpu.plugins.module_utils.node import Node
from ansible_collections.nodemend.gpu.plugins.module_utils.policy import Policy
from ansible_collections.nodemend.gpu.plugins.module_utils.survey import survey
from nodemend import baseline, captures
from nodemend.cli import _options, capture
from nodemend.errors import BadInput, warn
from nodemend.run import project
from nodemend.target import this_host

#: The findings that say a part is missing or sick, so that a baseline would take the loss for the norm.
_ABOUT_PARTS = ("hardware", "driver.loaded", "rdma.link")


def _from_fleet(asked: _options.Invocation) -> Iterator[tuple[str, Node]]:
    with tempfile.TemporaryDirectory(prefix="nodemend-") as directory:
        asked.variables |= {"nodemend_capture_dir": directory, "nodemend_anonymise": False}
        outcomes = dict(capture.fleet(asked))
        for host, outcome in outcomes.items():
            if "error" in outcome:
                warn(f"{host} was not read: {outcome['error']}")
                raise click.exceptions.Exit(_options.UNKNOWN)
        for host, outcome in outcomes.items():
            yield from ((host, node) for _, node in captures.nodes([outcome["path"]]))


def _looks_sick(name: str, node: Node, policy: Policy) -> bool:
    selection = {"nodemend_only": list(_ABOUT_PARTS), "hardware_expected": {}}
    findings = survey(node, catalogue.policy_from({**policy.to_json(), **selection})).findings
    for finding in findings:
        if str(finding.status) in ("warn", "pending", "fault"):
            warn(f"{name} may not be a good node: {finding.id}: {finding.summary}")
    return any(finding.status.broken for finding in findings)


@click.command("baseline")
@click.option("--from", "captures", multiple=True, is_eager=True, metavar="FILE", help="A capture in place of a node.")
@_options.hosts
def command(**options: Any) -> None:
    """Print `hardware_expected` as YAML, from a node that is known to be good.

    Save it in the group_vars of the nodes that are built alike. It changes nothing on the node. If the node has a
    hardware fault, the YAML is still printed, and the exit code is 1.

    \b
    Example:
      nodemend baseline -i hosts.ini -l gpu03 > hardware.yml
    """
    sources: Sequence[str] = options["captures"]
    through_ansible = not sources and (bool(options["inventory"]) or project.applies_to_this_machine())
    nodes: Iterator[tuple[str, Node]]
    if sources:
        policy, nodes = _options.policy_for_captures(options), captures.nodes(sources)
    else:
        asked = _options.Invocation(options, through_ansible)
        policy, nodes = asked.policy, _from_fleet(asked) if through_ansible else iter([(this_host(), Node())])
    baselines, sick = [], False
    for name, node in nodes:
        baselines.append(baseline.take(name, node, policy))
        for key, why in baselines[-1].unread.items():
            warn(f"{name}: {key} is left out: {why}")
        sick |= _looks_sick(name, node, policy)
    if not baselines:
        raise BadInput("no host was selected, so there is no node to take a baseline from")
    click.echo(baseline.render(baseline.agreed(baselines)), nl=False)
    raise click.exceptions.Exit(1 if sick else 0)
