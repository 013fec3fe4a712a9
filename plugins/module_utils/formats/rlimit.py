"""Resource limits, as /proc/PID/limits shows them and as systemd's `Limit*=` settings state them."""

from __future__ import annotations

import re
from typing import NamedTuple

from .size import KIB, RLIM_INFINITY, UNLIMITED, Size

MEMLOCK = "MEMLOCK"
#: The row in /proc/PID/limits, by the name that systemd and Slurm use.
ROWS = {
    MEMLOCK: "Max locked memory",
    "STACK": "Max stack size",
    "AS": "Max address space",
    "DATA": "Max data size",
    "FSIZE": "Max file size",
    "NOFILE": "Max open files",
    "NPROC": "Max processes",
}
#: These count things. The others count bytes.
COUNTS = ("NOFILE", "NPROC")
_TERM = r"\s*([0-9]+)(\.[0-9]*)?\s*([BKMGTPE]?)"


class Limit(NamedTuple):
    """The kernel enforces `soft`. Without privilege a process may raise it as far as `hard`."""

    soft: Size
    hard: Size

    def capped(self, ceiling: Size) -> Limit:
        return Limit(min(self.soft, ceiling), min(self.hard, ceiling))


def from_proc(text: str, resource: str = MEMLOCK) -> Limit | None:
    row = re.search(rf"^{ROWS[resource]} +([0-9]+|unlimited) +([0-9]+|unlimited)", text, re.MULTILINE)
    return Limit(*(UNLIMITED if each == "unlimited" else Size(int(each)) for each in row.groups())) if row else None


def _amount(text: str, resource: str) -> Size | None:
    if text == "infinity":
        return UNLIMITED
    if resource in COUNTS:
        total = int(text) if re.fullmatch("[0-9]+", text) else RLIM_INFINITY
        return Size(total) if total < RLIM_INFINITY else None
    # Terms add up, as in `1G 512M`, if each has a smaller unit than the one before.
    total, position, above = 0, 0, 7
    while position < len(text):
        term = re.compile(_TERM).match(text, position)
        power = "BKMGTPE".index(term[3] or "B") if term else above
        if not term or power >= above:
            return None
        total += int(term[1]) * KIB**power + int(float(f"0{term[2] or ''}") * KIB**power)
        position, above = term.end(), power
    return Size(total) if text and total < RLIM_INFINITY else None


def from_unit(value: str, resource: str = MEMLOCK) -> Limit | None:
    """`VALUE` or `SOFT:HARD`. None for what systemd ignores, such as `unlimited`, `-1` or `64g`."""
    first, colon, second = value.partition(":")
    soft, hard = _amount(first, resource), _amount(second if colon else first, resource)
    return Limit(soft, hard) if soft and hard and soft <= hard else None


def to_unit(limit: Limit) -> str:
    soft, hard = ("infinity" if it.unlimited else str(it.bytes) if it.bytes % KIB else f"{it.kib}K" for it in limit)
    return soft if soft == hard else f"{soft}:{hard}"
