"""How hosts and disruptions are put to a person."""

import re
from collections.abc import Mapping, Sequence

from ansible_collections.nodemend.gpu.plugins.module_utils.formats.text import printable

DISRUPTIONS = {
    "none": "changes files only",
    "restart": "running jobs survive",
    "drain": "needs a drained node",
    "reboot": "needs a drain and a reboot",
}
VERDICTS = {0: "nothing is wrong", 1: "a fault remains", 3: "no fault seen, but something is unknown"}


def remedy_text(remedy: Mapping[str, str]) -> str:
    if remedy.get("role"):
        return f"fix: {remedy['text']} ({DISRUPTIONS[remedy['disruption']]})"
    return f"by hand: {remedy['text']}"


def outcome_text(outcome: str, task: str) -> str:
    return "undone" if (task, outcome) == ("undo", "repaired") else outcome.replace("_", " ")


def fold(hosts: Sequence[str]) -> str:
    """`gpu[01-07]`. A name that ClusterShell would read as an operator or a group is left as it is."""
    plain = [host for host in hosts if re.fullmatch(r"[A-Za-z][\w.-]*", host, re.ASCII)] if len(hosts) > 1 else []
    rest = sorted(set(hosts) - set(plain))
    if plain:
        from ClusterShell.NodeSet import NodeSet  # One host needs no folding, and should not wait for it.

        rest.insert(0, str(NodeSet.fromlist(plain)))
    return printable(",".join(rest))
