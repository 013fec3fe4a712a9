"""The options that check, repair and undo share, and what they turn into."""

import dataclasses
import os
import signal
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

import click

from ansible_collections.nodemend.gpu.plugins.module_utils import catalogue
from ansible_collections.nodemend.gpu.plugins.module_utils.formats.text import printable
from ansible_collections.nodemend.gpu.plugins.module_utils.node import CannotLook
from ansible_collections.nodemend.gpu.plugins.module_utils.node import Node as LiveNode
from ansible_collections.nodemend.gpu.plugins.module_utils.policy import TRANSPORTS, Policy, PolicyError
from ansible_collections.nodemend.gpu.plugins.module_utils.system import intended
from ansible_collections.nodemend.gpu.plugins.plugin_utils import like
from nodemend.cli._target import F, connection, together
from nodemend.errors import BadInput, warn
from nodemend.report import FORMATS, Node, Report
from nodemend.report.drift import with_drift
from nodemend.run import project
from nodemend.target import Target
from nodemend.variables import read_policy

#: The exit code for "no fault seen, but something was unknown".
UNKNOWN = 3


def complete_names(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
    before = typed[: typed.rfind(",") + 1]
    return [before + name for name in (*catalogue.AREAS, *catalogue.checks()) if (before + name).startswith(typed)]


def output(function: F) -> F:
    return click.option("--format", "output", type=click.Choice(FORMATS), default="table", help="Default: table.")(
        function
    )


def anonymise(function: F) -> F:
    replaced = "Replace host and user names, addresses, serial numbers and GUIDs."
    return click.option("--anonymise", "--anonymize", "anonymise", is_flag=True, help=replaced)(function)


def transport(function: F) -> F:
    meaning = "Test RDMA with perftest, or TCP. Default: auto, which is what NCCL would use."
    return click.option("--transport", "fabric_transport", type=click.Choice(TRANSPORTS), help=meaning)(function)


def _refuse_hosts(ctx: click.Context, param: click.Parameter, words: Sequence[str]) -> None:
    # A shell expands `--from *.json` into one value and further words. That option is eager, and so is set by now.
    if ctx.params.get("captures"):
        ctx.params["captures"] += tuple(words)
    elif words and not ctx.resilient_parsing:
        raise BadInput(f"unexpected {printable(words[0])}; hosts go after -i, as an inventory or a list: -i 'gpu01,'")


def target(function: F) -> F:
    return hosts(output(function))


def hosts(function: F) -> F:
    stray = click.argument("stray", nargs=-1, metavar="", callback=_refuse_hosts, expose_value=False)
    return stray(connection(function))


def selection(function: F) -> F:
    names: dict[str, Any] = {"multiple": True, "metavar": "AREA|ID,...", "shell_complete": complete_names}
    return together(
        click.option("--only", help="Only these areas or findings.", **names),
        click.option("--skip", help="Not these areas or findings.", **names),
        click.option("--prove", is_flag=True, help="Also register memory, start CUDA and run NCCL, on idle GPUs."),
    )(function)


def image(function: F) -> F:
    return together(
        click.option("--root", metavar="DIR", help="Work on the node image in DIR, on the host that keeps it."),
        click.option("--like", metavar="CAPTURE", help="The capture of a node whose hardware the image is for."),
    )(function)


def rollout(function: F) -> F:
    return together(
        click.option("--dry-run", is_flag=True, help="Show the changes as diffs, and make none."),
        click.option("-y", "--yes", is_flag=True, help="Do not ask."),
        click.option("--allow", type=click.Choice(["drain", "reboot"]), help="Permit drains, or reboots too."),
        click.option("--batch", metavar="N|N%", help="Hosts to work on at once, after one canary."),
        click.option("--max-failures", metavar="N", help="Stop after this many hosts have failed."),
        click.option("--reason", metavar="TEXT", help="Why, for the journal and the drain's reason."),
    )(function)  # fmt: skip


def selected(options: Mapping[str, Any]) -> dict[str, object]:
    """The variables that the options of `selection` stand for."""
    try:
        return catalogue.selection(options.get("only", ()), options.get("skip", ()), options.get("prove", False))
    except PolicyError as error:
        raise BadInput(str(error)) from None


def policy_for_captures(options: Mapping[str, Any]) -> Policy:
    if options["inventory"] or options["limit"]:
        raise click.UsageError("--from checks files in place of hosts, so it takes neither -i nor -l")
    policy = read_policy(options["extra_vars"], selected(options), through_ansible=False)
    if policy.for_next_boot or options.get("root") is not None or options.get("like") is not None:
        raise click.UsageError("--from checks nodes as they ran, so it takes neither --root, --like nor provisioning")
    return policy


def with_like_hardware(policy: Policy, is_for_this_machine: bool = False) -> Policy:
    """Refuse a wrong capture or tree now. A host would only report these mistakes as its result, one by one."""
    try:
        with_hardware = like.resolved(policy)
        if is_for_this_machine:
            intended.node_for(LiveNode(), with_hardware)
    except (PolicyError, CannotLook) as error:
        raise BadInput(str(error)) from None
    return with_hardware


class Invocation:
    """What the user asked for, validated before anything runs."""

    def __init__(self, options: dict[str, Any], through_ansible: bool = True) -> None:
        self.output: str = options.get("output", FORMATS[0])
        self.target = Target(**{each.name: options[each.name] for each in dataclasses.fields(Target)})
        names = (
            "allow",
            "batch",
            "max_failures",
            "undo_run",
            "undo_list",
            "capture_dir",
            "anonymise",
            "fabric_transport",
            "root",
            "like",
            "reason",
        )
        given = {name: options.get(name) for name in names}
        for name, flag in (
            ("undo_run", "--run"),
            ("batch", "--batch"),
            ("max_failures", "--max-failures"),
            ("capture_dir", "-o"),
            ("root", "--root"),
            ("like", "--like"),
        ):
            if given[name] == "":
                raise click.UsageError(f"{flag} is empty")
        if given["root"] and self.target.is_local:
            given["root"] = os.path.abspath(os.path.expanduser(given["root"]))
        flags = {f"nodemend_{name}": value for name, value in given.items() if value} | selected(options)
        self.policy: Policy = read_policy(self.target.extra_vars, flags, through_ansible, self.target.inventory)
        #: The flags as variables, which outrank the inventory's.
        self.variables = {name: value for name, value in self.policy.to_json().items() if name in flags}
        self._selection = {f"--{name}": ",".join(options[name]) for name in ("only", "skip") if options.get(name)}
        # Without these a suggested repair would be of the host itself.
        self._selection.update({f"--{name}": str(given[name]) for name in ("root", "like") if given[name]})
        if given["like"] and not self.policy.for_next_boot:
            warn("--like counts only with --root or nodemend_provisioning; a running node has hardware of its own")
        #: The policy as a node takes it.
        self.node_policy = with_like_hardware(self.policy, self.target.is_local)
        if self.target.is_local and (hint := project.unused_inventory()):
            warn(hint)

    def _suggest(self, name: str, hosts: Sequence[str], *more: str) -> str:
        kept = (word for flag, value in self._selection.items() if flag not in more for word in (flag, value))
        return self.target.command(name, hosts, *kept, *more)

    def conclude(
        self, nodes: list[Node], task: str, dry_run: bool = False, interrupted: bool = False, incomplete: bool = False
    ) -> NoReturn:
        """`incomplete` says that some input was not read, so that no fault in the rest is no all-clear."""
        report = Report(with_drift(nodes), task, dry_run, self._suggest)
        show(report.render(self.output))
        code = report.exit_code or (UNKNOWN if incomplete else 0)
        raise click.exceptions.Exit(128 + signal.SIGINT if interrupted else code)


def show(text: str) -> None:
    click.echo(text, color=False if os.environ.get("NO_COLOR") else None)
