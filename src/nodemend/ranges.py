"""Host ranges as Slurm and our own reports write them, such as `gpu[01-03,07]`, in the forms that Ansible takes."""

import re

from nodemend.errors import BadInput

_RANGE = re.compile(r"(?:[\w.-]+\[[0-9][0-9,-]*\])+[\w.-]*", re.ASCII)
#: Left to Ansible, because nobody would mean them as a range: an index into a group, and a wildcard's character class.
_ANSIBLE_SYNTAX = re.compile(r"[^\[]+\[(?:0|[1-9][0-9]*)\]|(?:[^\[]+\[[0-9]-[0-9]\])+[^\[]+")
_PADDED_POSITIONS = re.compile(r"([\w.-]+)\[(0[0-9]+):([0-9]+)\]")
#: The match stops at the next `[`, so that many unclosed brackets do not take quadratic time.
_BRACKETS = r"\[[^\[\]]*\]"
MAX_HOSTS = 100_000
MAX_NAME = 253
#: Linux passes no argument of 128 KiB or more to a program.
MAX_ARGUMENT = 131_000


def size(term: str) -> int:
    """How many hosts a name with ranges stands for at most, without writing them out. It stops past MAX_HOSTS."""
    hosts = 1
    for ranges in re.findall(_BRACKETS, term):
        numbers = 0
        for part in ranges.split(","):
            ends = re.findall(r"\d+", part)[:2]
            if any(len(end) > MAX_NAME for end in ends):
                return MAX_HOSTS + 1
            numbers += abs(int(ends[-1]) - int(ends[0])) + 1 if ends else 1
        hosts = min(hosts * numbers, MAX_HOSTS + 1)
    return hosts


def terms(names: str) -> list[str]:
    return re.findall(rf"(?:{_BRACKETS}|[^,\s])+", names)


def expand(source: str, term: str) -> list[str]:
    """The hosts of one name with ranges. Raises ValueError if it is malformed, and BadInput if it is past a limit."""
    from ClusterShell.NodeSet import RESOLVER_NOGROUP, NodeSet, NodeSetException  # Most targets have no range.

    if len(re.sub(_BRACKETS, "0", term)) > MAX_NAME:
        raise BadInput(f"{source}: a host's name is longer than the limit of {MAX_NAME} characters")
    if size(term) > MAX_HOSTS:
        raise BadInput(f"{source}: the range {term} has more than the limit of {MAX_HOSTS:,} hosts")
    try:
        return list(NodeSet(term, resolver=RESOLVER_NOGROUP))
    except NodeSetException as error:
        raise ValueError(str(error)) from None


class _Argument:
    """Writes out the ranges of one option, and stops as soon as they are too many for a command line."""

    def __init__(self, flag: str) -> None:
        self._flag, self._length = flag, 0

    def hosts(self, term: str) -> list[str]:
        try:
            hosts = expand(self._flag, term)
        except ValueError as error:
            raise BadInput(f"{self._flag}: cannot read the host range {term}: {error}") from None
        self._length += sum(map(len, hosts))
        self._require(self._length)
        return hosts

    def whole(self, text: str) -> str:
        self._require(len(text))
        return text

    def _require(self, length: int) -> None:
        if length > MAX_ARGUMENT:
            raise BadInput(
                f"{self._flag}: written out, the hosts take more than the limit of {MAX_ARGUMENT:,} characters; "
                "use an inventory file and its groups"
            )


def is_list(inventory: str) -> bool:
    return "," in re.sub(_BRACKETS, "", inventory)


def host_list(inventory: str) -> str:
    """The list after `-i`, written out. What starts with a bracket is an IPv6 address."""
    hosts: list[str] = []
    argument = _Argument("-i")
    for part in terms(inventory):
        ranged = "[" in part and not part.startswith("[")
        hosts += argument.hosts(re.sub(r"(\[\d+):(\d+\])", r"\1-\2", part)) if ranged else [part]
    if not hosts:
        raise BadInput("-i: the list names no host")
    return argument.whole(",".join(hosts) + ",")


def limit(pattern: str) -> str:
    """The pattern after `-l`, with its ranges written out.

    Ansible would take `gpu[01-03]` for positions in the group `gpu`, counted from 0, and so work on gpu02 to gpu04.
    """
    separator = "," if is_list(pattern) else ":"
    argument = _Argument("-l")

    def written_out(found: re.Match[str]) -> str:
        sign, term = found.groups()
        if padded := _PADDED_POSITIONS.fullmatch(term):
            group, first, last = padded.groups()
            raise BadInput(
                f"-l: to Ansible {term} means positions in the group {group}, counted from 0. "
                f"For the hosts with those numbers, write {group}[{first}-{last}]"
            )
        if not _RANGE.fullmatch(term) or _ANSIBLE_SYNTAX.fullmatch(term):
            return found[0]
        hosts = argument.hosts(term)
        # Each term with an `&` narrows the target, so the hosts must be one term.
        if sign == "&":
            return f"&~({'|'.join(map(re.escape, hosts))})$"
        return separator.join(sign + host for host in hosts)

    return argument.whole(re.sub(rf"([!&]?)((?:{_BRACKETS}|[^{separator}\s])+)", written_out, pattern))
