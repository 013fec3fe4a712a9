"""`nodemend repair`."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import click

from ansible_collections.nodemend.gpu.plugins.module_utils.formats.text import printable
from nodemend.cli import _options
from nodemend.errors import BadInput, warn
from nodemend.report import Report
from nodemend.report.drift import with_drift
from nodemend.run import saved_plan
from nodemend.run.ansible import Ansible
from nodemend.run.follow import follow
from nodemend.run.rollout import require_consent, roll_out, tell_of_saved_plan


def _implicated(logs: tuple[str, ...], ansible: Ansible, output: str) -> tuple[dict[str, list[str]], bool]:
    """The areas by host, and whether a log was missed."""
    from nodemend.run.from_log import suspects  # Only this option needs the log scanner.

    found = suspects(logs, ansible.hosts(), chosen_by_user=ansible.target.is_local or bool(ansible.target.limit))
    click.echo(printable("\n".join(found.notes)), err=True)
    if not found.areas:
        _options.show(Report([], "repair").render(output))
        raise click.exceptions.Exit(1 if found.unplaced else _options.UNKNOWN if found.incomplete else 0)
    return found.areas, found.incomplete


def _require_compatible(save_plan: str | None, plan: str | None, dry_run: bool, logs: tuple[str, ...]) -> None:
    for flag, path in (("--save-plan", save_plan), ("--plan", plan)):
        if path in ("", "-"):
            raise click.UsageError(f"{flag} needs the name of a file")
    if save_plan and plan:
        raise click.UsageError("--save-plan and --plan exclude each other")
    if save_plan and not dry_run:
        raise click.UsageError("--save-plan needs --dry-run")
    if plan and logs:
        raise click.UsageError("--plan takes no --from-log: the plan has the hosts and areas")


def _suggesting(asked: _options.Invocation, path: str) -> Callable[..., str]:
    """Makes the report's next command apply the plan. A warning keeps its own command, since no plan has it unasked."""
    image = {"--root": asked.policy.nodemend_root, "--like": asked.policy.nodemend_like}
    subject = [word for flag, value in image.items() if value for word in (flag, value)]

    def suggest(name: str, hosts: Sequence[str], *more: str) -> str:
        if "--only" in more:
            return asked.target.command(name, hosts, *subject, *more)
        return asked.target.command(name, (), *subject, "--plan", path)

    return suggest


def _save(path: str, logs: tuple[str, ...], options: dict[str, Any]) -> NoReturn:
    asked = _options.Invocation(options)
    variables = {**asked.variables, **saved_plan.to_save(path, asked.policy)}
    ansible = Ansible(asked.target)
    try:
        areas, incomplete = _implicated(logs, ansible, asked.output) if logs else ({}, False)
    except click.exceptions.Exit:
        warn("no plan was saved")
        raise
    variables["__nodemend_areas"] = areas
    fleet, nodes = follow(ansible, "repair", variables, hosts=list(areas) or None, dry_run=True)
    tell_of_saved_plan(fleet)
    if fleet.interrupted and not fleet.saved_plan:
        warn("no plan was saved")
    if fleet.interrupted or (fleet.saved_plan and not fleet.saved_plan["hosts"]):
        asked.conclude(nodes, "repair", True, fleet.interrupted, incomplete)
    report = Report(with_drift(nodes), "repair", True, _suggesting(asked, path) if fleet.saved_plan else None)
    _options.show(report.render(asked.output))
    if not fleet.saved_plan:
        raise BadInput(fleet.save_error or "the dry run did not get to its end, so no plan was saved")
    raise click.exceptions.Exit(report.exit_code or (_options.UNKNOWN if incomplete else 0))


def _apply(path: str, dry_run: bool, options: dict[str, Any]) -> NoReturn:
    """The plan is the consent, so nothing is asked."""
    plan = saved_plan.read(path)
    # The plan's options come first, so that the user's own outrank them.
    asked = _options.Invocation({**options, "extra_vars": (*saved_plan.extra_vars(plan), *options["extra_vars"])})
    variables = {**asked.variables, **saved_plan.to_apply(path, plan)}
    nodes, interrupted = roll_out(Ansible(asked.target), "repair", variables, yes=True, dry_run=dry_run)
    has_lost_a_host = not asked.target.limit and bool(plan.work.keys() - {node["name"] for node in nodes})
    # The plan's permission to drain or reboot was for its own work, so no suggested command inherits it.
    repeated = [each for each in asked.target.extra_vars if not each.startswith("nodemend_allow=")]
    asked.target = dataclasses.replace(asked.target, extra_vars=repeated)
    asked.conclude(nodes, "repair", dry_run, interrupted, has_lost_a_host)


@click.command("repair")
@_options.selection
@_options.image
@_options.rollout
@click.option("--from-log", "logs", multiple=True, metavar="LOG", help="Only the hosts and areas that LOG implicates.")
@click.option("--save-plan", metavar="FILE", help="With --dry-run: write what it shows to FILE.")
@click.option("--plan", metavar="FILE", help="Do what FILE says and no more, without asking.")
@_options.target
def command(
    dry_run: bool, yes: bool, logs: tuple[str, ...], save_plan: str | None, plan: str | None, **options: Any
) -> None:
    """Repair the faults, and check that they are gone.

    Shows its plan and asks first. Without --allow it does only what running jobs survive, and says what remains.
    With --plan, a host whose work has changed since --save-plan is deferred.
    """
    _require_compatible(save_plan, plan, dry_run, logs)
    if save_plan:
        _save(save_plan, logs, options)
    if plan:
        _apply(plan, dry_run, options)
    asked = _options.Invocation(options)
    ansible = Ansible(asked.target)
    require_consent("repair", yes, dry_run)
    areas, incomplete = _implicated(logs, ansible, asked.output) if logs else ({}, False)
    variables = {**asked.variables, "__nodemend_areas": areas}
    nodes, interrupted = roll_out(ansible, "repair", variables, yes=yes, dry_run=dry_run, hosts=list(areas) or None)
    asked.conclude(nodes, "repair", dry_run, interrupted, incomplete)
