"""The wording that the reports share for hosts, disruptions, remedies and outcomes."""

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
_PLAIN = re.compile(r"(?!.*\d{19})[A-Za-z][\w.-]{0,252}", re.ASCII)
#: ClusterShell takes quadratic time to fold names with several numbers, such as `ip-10-0-3-17`.
_MAX_MULTI_NUMBER_HOSTS = 128


def remedy_text(remedy: Mapping[str, str]) -> str:
    if remedy.get("role"):
        return f"fix: {remedy['text']} ({DISRUPTIONS[remedy['disruption']]})"
    return f"by hand: {remedy['text']}"


def outcome_text(outcome: str, task: str) -> str:
    return "undone" if (task, outcome) == ("undo", "repaired") else outcome.replace("_", " ")


def _by_last_number(hosts: Sequence[str]) -> list[str]:
    from ClusterShell.RangeSet import RangeSet

    numbers: dict[tuple[str, str], list[str]] = {}
    for host in hosts:
        *before, number, after = re.split(r"(\d+)", host)
        numbers.setdefault(("".join(before), after), []).append(number)
    return [
        f"{before}[{RangeSet(','.join(found))}]{after}" if len(found) > 1 else f"{before}{found[0]}{after}"
        for (before, after), found in sorted(numbers.items())
    ]


def fold(hosts: Sequence[str]) -> str:
    """`gpu[01-07]`. A name that ClusterShell would read as an operator or a group is left as it is."""
    plain = {host for host in hosts if _PLAIN.fullmatch(host)} if len(hosts) > 1 else set()
    rest = sorted(set(hosts) - plain)
    several_numbers = {host for host in plain if re.search(r"\d\D+\d", host)}
    if len(several_numbers) > _MAX_MULTI_NUMBER_HOSTS:
        plain -= several_numbers
        rest[:0] = _by_last_number(list(several_numbers))
    if plain:
        from ClusterShell.NodeSet import NodeSet  # One host needs no folding, and should not wait for it.

        rest.insert(0, str(NodeSet.fromlist(sorted(plain))))
    return printable(",".join(rest))
