"""The memlock lines of limits.conf: how pam_limits resolves them, and which lines would raise every login."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from ...formats import regex
from ...formats.rlimit import Limit
from ...formats.size import KIB, RLIM_INFINITY, UNLIMITED, Size

SOFT, HARD, BOTH = "soft", "hard", "-"
#: Classes of domain. A lower one wins, whatever the order of the files.
USER, GROUP, EVERYONE = 1, 2, 3
_RANGE = regex.lazy(r"@?(?:([0-9]+):([0-9]*)|:([0-9]+))")
_LAST_ID = 2**32 - 1


class Rule(NamedTuple):
    path: str
    line: int
    text: str
    domain: str
    type: str
    #: None for a line such as `researcher -`, which exempts a login from all limits.
    value: Size | None

    @property
    def rank(self) -> int:
        return EVERYONE if self.domain == "*" else GROUP if self.domain.startswith("@") else USER

    def __str__(self) -> str:
        return f"{self.path}:{self.line} {self.text}"


class Account(NamedTuple):
    """Someone who logs in, as far as they are known."""

    #: The domain that they are an example of.
    domain: str
    uid: int | None = None
    gid: int | None = None
    #: Their groups as domains: `@NAME` and `@:GID`.
    groups: Collection[str] = ()


class Outcome(NamedTuple):
    limit: Limit
    #: The lines that decide the soft and the hard limit. None where it is inherited.
    soft: Rule | None = None
    hard: Rule | None = None


ANYONE = Account("*")
ROOT = Account("root", 0, 0, ("@root", "@:0"))


def _value(text: str) -> Size | None:
    if text in ("unlimited", "infinity", "-1", "-"):
        return UNLIMITED
    # This is strtoul: `64G` is 64 KiB, and a negative number wraps around.
    number = re.match(r"[-+]?[0-9]+", text)
    if not number:
        return None
    return UNLIMITED if int(number[0]) < 0 else Size(min(int(number[0]) * KIB, RLIM_INFINITY))


def parse(path: str, text: str, strict: bool = False) -> list[Rule]:
    """The lines that bear on locked memory.

    `strict` is Linux-PAM 1.6 and later. There a carriage return or a fifth field belongs to the value, which spoils
    `unlimited` but not a number.
    """
    rules = []
    for number, raw in enumerate(text.split("\n"), 1):
        line = raw.partition("#")[0].lstrip(" \t\r\v\f")
        fields = re.split(r"[ \t]+", line.rstrip(" \t"), maxsplit=3) if strict else re.findall(r"[^ \t\r\v\f]+", line)
        domain, kind, item, value = (*fields, "", "", "", "")[:4]
        if domain.startswith("%") or (":" in domain and not _RANGE.fullmatch(domain)):
            continue
        size, shown = _value(value.lower()), " ".join(line.split())
        if item.lower() == "memlock" and kind.lower() in (SOFT, HARD, BOTH) and size:
            rules.append(Rule(path, number, shown, domain, kind.lower(), size))
        elif len(fields) == 2 and kind.startswith("-") and domain != "*":
            rules.append(Rule(path, number, shown, domain, BOTH, None))
    return rules


def id_range(domain: str) -> range | None:
    """The ids of `MIN:MAX`, `MIN:` or `:ID`, with or without an `@`."""
    match = _RANGE.fullmatch(domain)
    if not match:
        return None
    return range(int(match[1] or match[3]), int(match[2] or match[3] or _LAST_ID) + 1)


def matches(rule: Rule, account: Account, debian: bool = False) -> bool:
    if debian and account.uid == 0 and rule.rank != USER:
        return False
    if rule.domain in ("*", account.domain) or rule.domain in account.groups:
        return True
    ids = id_range(rule.domain)
    if ids is None or rule.domain.startswith("@:"):
        return False
    own = account.gid if rule.rank == GROUP else account.uid
    return own is not None and own in ids


def resolve(rules: Iterable[Rule], account: Account, inherited: Limit, debian: bool = False) -> Outcome:
    """The limit that pam_limits asks for. Debian's build leaves root out of `*` and of groups."""
    soft: Rule | None = None
    hard: Rule | None = None
    for rule in (each for each in rules if matches(each, account, debian)):
        if rule.value is None:
            return Outcome(inherited, rule, rule)
        if rule.type != HARD:
            if soft and soft.rank < rule.rank:
                continue  # A `-` line that loses here does not set the hard limit either.
            soft = rule
        if rule.type != SOFT and not (hard and hard.rank < rule.rank):
            hard = rule
    most = (hard and hard.value) or inherited.hard
    return Outcome(Limit(min((soft and soft.value) or inherited.soft, most), most), soft, hard)


def _may_be_dropped(rules: Sequence[Rule]) -> bool:
    """Whether some login could lose a `-` line to an earlier, stronger `soft` line."""
    strongest = EVERYONE
    for rule in rules:
        if rule.type == SOFT:
            strongest = min(strongest, rule.rank)
        elif rule.type == BOTH and strongest < rule.rank:
            return True
    return False


def _raised(
    rules: Sequence[Rule], least: Size, ceiling: Size, inherited: Sequence[Size], debian: bool, everything: bool
) -> dict[str, Size]:
    """New values by domain, in order, for the soft or for the hard limit."""
    last = {rule.domain: rule for rule in rules}
    fallback = max(least, *inherited) if everything or min(inherited) < least else None
    values = {"*": fallback} if fallback and "*" not in last else {}
    overridden: set[int] = set()
    for rule in (each for each in rules if last[each.domain] is each):
        value = rule.value or least
        if everything or not least <= value <= ceiling:
            values[rule.domain] = max(value, least)
            overridden.add(rule.rank)
        elif value > least and rule.rank in overridden:
            # Someone may match this line and a raised one. It came later, and must still.
            values[rule.domain] = value
    if debian and fallback and not any(matches(rule, ROOT, debian) for rule in rules):
        values["root"] = fallback
    return values


def raising(
    rules: Sequence[Rule], least: Size, inherited: Sequence[Limit], debian: bool = False, ceiling: Size = UNLIMITED
) -> list[str]:
    """Lines that, read after `rules`, give each login at least `least` and nobody less than before.

    `inherited` holds what each way of logging in starts from. No line goes above `ceiling`, because upstream
    pam_limits refuses the login when it cannot set a limit.
    """
    rules = [rule for rule in rules if rule.value]
    soft, hard = ([rule for rule in rules if rule.type in (side, BOTH)] for side in (SOFT, HARD))
    hards = [each.hard for each in inherited]
    # Then a login's hard limit may come from any line, and only the highest of all is safe for everyone.
    tangled = _may_be_dropped(rules)
    highest = max([least, *hards, *(rule.value or least for rule in hard)])
    sides = {
        SOFT: _raised(soft, least, UNLIMITED, [each.soft for each in inherited], debian, False),
        HARD: _raised(hard, highest if tangled else least, ceiling, hards, debian, tangled),
    }
    return [
        f"{domain} {side} memlock {_spelt(min(value, ceiling))}"
        for side, values in sides.items()
        for domain, value in values.items()
    ]


def _spelt(size: Size) -> str:
    return "unlimited" if size.unlimited else str(-(-size.bytes // KIB))


def with_lines(text: str, lines: Sequence[str]) -> str:
    """`text` with `lines` at its end, also if it lacks a final newline."""
    return text + ("\n" if lines and text and not text.endswith("\n") else "") + "".join(f"{line}\n" for line in lines)
