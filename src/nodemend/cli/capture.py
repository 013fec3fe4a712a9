"""`nodemend capture`."""

import dataclasses
import os
import signal
from collections.abc import Iterator, Mapping
from typing import Any

import click

from ansible_collections.nodemend.gpu.plugins.module_utils.capture import saving
from ansible_collections.nodemend.gpu.plugins.module_utils.capture.take import take
from ansible_collections.nodemend.gpu.plugins.module_utils.formats.text import printable
from ansible_collections.nodemend.gpu.plugins.module_utils.node import Node
from nodemend.cli import _options
from nodemend.errors import BadInput, warn
from nodemend.run import project
from nodemend.target import this_host

#: A host, and its `path` and `caveats`, or an `error`.
Outcome = tuple[str, Mapping[str, Any]]


def _this_machine(asked: _options.Invocation) -> Iterator[Outcome]:
    captured = take(Node(), asked.policy, os.urandom(32) if asked.policy.nodemend_anonymise else None)
    try:
        path = saving.save(captured, asked.policy.nodemend_capture_dir)
    except OSError as error:
        raise BadInput(str(error)) from None
    yield this_host(), {"path": path, "caveats": saving.caveats(captured)}


def fleet(asked: _options.Invocation) -> Iterator[Outcome]:
    from nodemend.run.ansible import Ansible  # Late, so that a capture of this machine does not wait for it.

    # A capture of this machine runs as whoever started it.
    ansible = Ansible(dataclasses.replace(asked.target, become=False) if asked.target.is_local else asked.target)
    waiting: dict[str, None] = {}
    for event in ansible.play("capture", asked.variables):
        if event["event"] == "play":
            waiting = waiting or dict.fromkeys(event["hosts"])
        elif event.get("bad_input") or (event["event"] == "failed" and "capture" not in event):
            raise BadInput(f"{event['host']}: {' '.join(str(event['msg']).split())}")
        elif "capture" in event:
            waiting.pop(event["host"], None)
            yield event["host"], event["capture"]
    yield from ((host, {"error": ansible.cut_short or "Ansible gave no result"}) for host in waiting)


@click.command("capture")
@click.option("-o", "--output", "capture_dir", metavar="DIR", help="Where to write NAME.json. Default: here.")
@_options.anonymise
@_options.hosts
def command(**options: Any) -> None:
    """Save each node's state in a file, for `check --from` or a bug report.

    It changes nothing on the nodes, and keeps only what an allow-list names, so no passwords, tokens or keys.
    """
    through_ansible = bool(options["inventory"]) or project.applies_to_this_machine()
    asked = _options.Invocation(options, through_ansible)
    if options["capture_dir"]:
        try:
            saving.prepare(options["capture_dir"])
        except OSError as error:
            raise BadInput(str(error)) from None
    code = 0
    try:
        for host, outcome in (fleet if through_ansible else _this_machine)(asked):
            if "error" in outcome:
                warn(f"{host} was not captured: {outcome['error']}")
                code = _options.UNKNOWN
                continue
            click.echo(printable(f"{host}: {outcome['path']}"))
            for caveat in outcome["caveats"]:
                warn(f"{host}: {caveat}")
    except KeyboardInterrupt:
        code = 128 + signal.SIGINT
    raise click.exceptions.Exit(code)
