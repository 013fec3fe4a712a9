"""Run a fabric test: say what it will send, ask, and show its rounds."""

import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import click

from ansible_collections.nodemend.gpu.plugins.module_utils.formats.text import printable
from nodemend.report import Node
from nodemend.run.ansible import Ansible
from nodemend.run.follow import Fleet


class Played(NamedTuple):
    nodes: list[Node]
    #: The hosts between which traffic goes, and by which transport.
    hosts: list[str]
    transport: str
    interrupted: bool


def _play(ansible: Ansible, variables: Mapping[str, object], hosts: Sequence[str] | None, dry_run: bool) -> Played:
    fleet, testing = Fleet(), {"hosts": [], "transport": "auto", "held": []}
    events = ansible.play("fabric", variables, hosts, dry_run)
    try:
        for event in events:
            fleet.take(event)
            testing = event.get("testing", testing)
            changes = (f"{event['host']}: {change['summary']}" for change in event.get("changes", ()))
            for text in [event["text"]] if event["event"] == "say" else changes:
                click.echo(printable(text if dry_run else f"{time.strftime('%H:%M:%S')} {text}"), err=True)
    except KeyboardInterrupt:
        fleet.interrupted = True
    finally:
        events.close()
    if fleet.interrupted and testing["held"] and not dry_run:
        click.echo("Giving the drained nodes back. Interrupt again to leave that to their listeners.", err=True)
        _play(ansible, {**variables, "__nodemend_give_back": True}, testing["held"], dry_run=False)
    why_short = "interrupted" if fleet.interrupted else ansible.cut_short or "Ansible gave no result"
    nodes = fleet.results(why_short, with_outcome=False)
    return Played(nodes, list(testing["hosts"]), str(testing["transport"]), fleet.interrupted)


def test_fabric(
    ansible: Ansible, variables: Mapping[str, object], *, yes: bool, dry_run: bool
) -> tuple[list[Node], bool]:
    """The nodes, and whether the user interrupted."""
    first = _play(ansible, variables, None, dry_run or not yes)
    if yes or dry_run or first.interrupted or not first.hosts or not click.confirm("Go ahead?", err=True):
        return first.nodes, first.interrupted
    # Only what was approved: a node whose job has ended since does not join, and `auto` does not choose anew.
    approved = _play(ansible, {**variables, "nodemend_fabric_transport": first.transport}, first.hosts, False)
    latest = {node["name"]: node for node in approved.nodes}
    return [latest.get(node["name"], node) for node in first.nodes], approved.interrupted
