"""Run a repair or an undo: show the plan, ask for confirmation, and carry it out."""

import re
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import click

from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Disruption
from ansible_collections.nodemend.gpu.plugins.module_utils.formats.text import count, printable
from nodemend.errors import BadInput, warn
from nodemend.report import Node
from nodemend.report.plan import plan_text
from nodemend.report.words import fold
from nodemend.run.ansible import Ansible
from nodemend.run.follow import Fleet, follow


def require_consent(task: str, yes: bool, dry_run: bool, act: str = "changes") -> None:
    if not (yes or dry_run or sys.stdin.isatty()):
        raise BadInput(f"{task} asks before it {act} anything, and there is no terminal: add --yes or --dry-run")


def _approval(plan: Mapping[str, Any]) -> dict[str, object]:
    """Ansible templates what `-e` passes, and the plan comes from a node, so only plain words go back."""
    ids = [item["id"] for item in plan["items"] if item["writes"] and re.fullmatch(r"[\w.]+", item["id"])]
    return {"ids": ids, "disruption": str(Disruption.named(plan["disruption"]))}


def _announcement(fleet: Fleet) -> str:
    """Under a saved plan, what the hosts need now is not what will be done."""
    if not fleet.saved_plan:
        return plan_text(fleet.plans)
    plan = fleet.saved_plan
    return printable(f"Applying the plan of {plan['saved_at']} to {fold(plan['hosts']) or 'no host'}.")


def tell_of_saved_plan(fleet: Fleet) -> None:
    plan = fleet.saved_plan
    for note in plan["notes"] if plan else ():
        warn(note)
    if plan and plan["written"]:
        click.echo(printable(f"Saved the plan for {count(len(plan['hosts']), 'host')} as {plan['path']}."), err=True)


def roll_out(
    ansible: Ansible,
    task: str,
    variables: Mapping[str, object],
    *,
    yes: bool,
    dry_run: bool,
    hosts: Sequence[str] | None = None,
) -> tuple[list[Node], bool]:
    """The nodes afterwards, and whether the user interrupted."""
    if yes or dry_run:
        show = None if dry_run else _announcement
        fleet, nodes = follow(ansible, task, variables, hosts=hosts, dry_run=dry_run, on_plan=show)
        tell_of_saved_plan(fleet)
        return nodes, fleet.interrupted

    preview, nodes = follow(ansible, task, {**variables, "__nodemend_preview": True}, hosts=hosts)
    if preview.interrupted or not preview.plans:
        return nodes, preview.interrupted
    click.echo(_announcement(preview), err=True)
    if not click.confirm("Go ahead?", err=True):
        return nodes, False
    approved = {name: _approval(plan) for name, plan in preview.plans.items()}
    fleet, after = follow(ansible, task, {**variables, "__nodemend_approved": approved}, hosts=list(approved))
    latest = {node["name"]: node for node in after}
    return [latest.get(node["name"], node) for node in nodes], fleet.interrupted
