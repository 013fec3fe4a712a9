"""Host ranges as Slurm and our own reports write them, such as `gpu[01-03,07]`, in the forms that Ansible takes."""

import re

from nodemend.errors import BadInput

_RANGE = re.compile(r"(?:[\w.-]+\[[0-9][0-9,-]*\])+[\w.-]*", re.ASCII)
#: Ansible's own meanings that nobody could intend as a range: a position in a group, and a class in a wildcard.
_ANSIBLES = re.compile(r"[^\[]+\[(?:0|[1-9][0-9]*)\]|(?:[^\[]+\[[0-9]-[0-9]\])+[^\[]+")
_PADDED_POSITIONS = re.compile(r"([\w.-]+)\[(0[0-9]+):([0-9]+)\]")


def _hosts(flag: str, text: str) -> list[str]:
    from ClusterShell.NodeSet import RESOLVER_NOGROUP, NodeSet, NodeSetException  # Most targets have no range.

    try:
        return list(NodeSet(text, resolver=RESOLVER_NOGROUP))
    except NodeSetException as error:
        raise BadInput(f"{flag}: cannot read the host range {text}: {error}") from None


def is_list(inventory: str) -> bool:
    return "," in re.sub(r"\[.*?\]", "", inventory)


def host_list(inventory: str) -> str:
    """The list after `-i`, written out. What starts with a bracket is an IPv6 address."""
    hosts: list[str] = []
    for part in re.findall(r"(?:\[.*?\]|[^,\s])+", inventory):
        ranged = "[" in part and not part.startswith("[")
        hosts += _hosts("-i", re.sub(r"(\[\d+):(\d+\])", r"\1-\2", part)) if ranged else [part]
    if not hosts:
        raise BadInput("-i: the list names no host")
    return ",".join(hosts) + ","


def limit(pattern: str) -> str:
    """The pattern after `-l`, with its ranges written out.

    Ansible would take `gpu[01-03]` for positions in the group `gpu`, counted from 0, and so work on gpu02 to gpu04.
    """
    separator = "," if is_list(pattern) else ":"

    def written_out(found: re.Match[str]) -> str:
        sign, term = found.groups()
        if padded := _PADDED_POSITIONS.fullmatch(term):
            group, first, last = padded.groups()
            raise BadInput(
                f"-l: to Ansible {term} means positions in the group {group}, counted from 0. "
                f"For the hosts with those numbers, write {group}[{first}-{last}]"
            )
        if not _RANGE.fullmatch(term) or _ANSIBLES.fullmatch(term):
            return found[0]
        hosts = _hosts("-l", term)
        # Each term with an `&` narrows the target, so the hosts must be one term.
        if sign == "&":
            return f"&~({'|'.join(map(re.escape, hosts))})$"
        return separator.join(sign + host for host in hosts)

    return re.sub(rf"([!&]?)((?:\[.*?\]|[^{separator}\s])+)", written_out, pattern)
