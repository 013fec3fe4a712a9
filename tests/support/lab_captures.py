"""Capture a lab's nodes with the command, and compare what the files give with a live check."""

import json
from pathlib import Path

from ansible_collections.nodemend.gpu.plugins.module_utils import catalogue
from ansible_collections.nodemend.gpu.plugins.module_utils.capture import document
from ansible_collections.nodemend.gpu.plugins.module_utils.node.captured import CapturedNode
from ansible_collections.nodemend.gpu.plugins.module_utils.policy import VARIABLES, Policy
from ansible_collections.nodemend.gpu.plugins.module_utils.survey import survey
from lab.node import execute
from support import captures

COMPARISONS = {each.id for each in catalogue.comparisons()}


def take(lab, directory, *options):
    """The text of each host's capture."""
    done = lab.nodemend("capture", "-o", str(directory), *options)
    assert done.rc == 0, done.stderr
    assert "own verdict" not in done.stderr, done.stderr
    files = dict(line.split(": ", 1) for line in done.stdout.splitlines())
    return {host: Path(path).read_text() for host, path in files.items()}


def _policies(lab, variables):
    listed = execute(lab.command("ansible-inventory", "--list"), check=True, timeout=60).json()["_meta"]["hostvars"]
    return {
        host: Policy({**{name: value for name, value in given.items() if name in VARIABLES}, **variables})
        for host, given in listed.items()
    }


def _replayed(text, policy):
    return survey(CapturedNode(document.load(text.encode())), policy).to_json()


def assert_replays(lab, directory, **variables):
    """Returns the live check's nodes, and the text of every capture that was taken."""
    options = ("-e", json.dumps(variables)) if variables else ()
    live = {node["name"]: node for node in lab.nodemend("check", "--format", "json", *options).json()["nodes"]}
    plain = take(lab, directory / "plain", *options)
    anonymised = take(lab, directory / "anonymised", "--anonymise", *options)
    policies = _policies(lab, variables)
    assert plain.keys() == anonymised.keys() == live.keys()
    for host, node in live.items():
        # A comparison with the other nodes is the report's work.
        node["findings"] = [each for each in node["findings"] if each["id"] not in COMPARISONS]
        differing = captures.differences(node, _replayed(plain[host], policies[host]))
        assert not differing, "\n".join([host, *differing])
        disguised = _replayed(anonymised[host], policies[host])
        assert captures.verdicts(disguised) == captures.verdicts(node), "\n".join(captures.differences(node, disguised))
    return live, [*plain.values(), *anonymised.values()]
