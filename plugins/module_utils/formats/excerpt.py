"""Filters that cut a text down to what may be published in a capture. Each keeps only what it is told to.

What is kept stays on its line, so that `FILE:LINE` in a finding is the same from a capture as from the node.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Callable

from . import regex
from .redaction import without_secrets

Filter = Callable[[str], str]
WITHHELD = "withheld"

#: A mirror's URL may have a token anywhere in it, so only NVIDIA's public ones are kept. apt names files after URLs.
_PUBLIC = r"""https://(?:(?:developer\.download|docs)\.nvidia\.com|nvidia\.github\.io)/[\w./$()-]*(?![^\s"'])"""
_URL = regex.lazy(rf"""(\b(?!unix:|fd:|{_PUBLIC})\w[\w+]{{1,15}}://|/apt/lists/)[^\s"']+""")
#: Slurm quotes a line that it cannot parse, which may be a password under a misspelt name.
_QUOTED_LINE = regex.lazy(r"""(?i)(\bline [0-9]+: (?:\W*[\w.]+\s*=|")).*""")
_WORD = regex.lazy(r"""[^\s"'\0\\;&|]+""")
_HARMLESS_WORD = regex.lazy(r"[-@+!:]*/[\w./-]*bin/[\w.-]+|\$\{?\w+\}?|exec|export|ulimit|prlimit|-[A-Za-z]{0,4}|--")


def whole(text: str) -> str:
    """Only for text that the kernel or a program has made, and in which no person can have put a secret."""
    return text


def nothing(text: str) -> str:
    return ""


def safe(text: str) -> str:
    """For free text that a rule allows, such as an error message: without URLs, and whatever looks like a secret."""
    return without_secrets(_URL.sub(rf"\1{WITHHELD}", _QUOTED_LINE.sub(rf"\1{WITHHELD}", text)))


def lines(pattern: str, then: Filter = safe) -> Filter:
    """Keep, of each line, the part that matches."""

    def keep(text: str) -> str:
        matches = map(re.compile(pattern).search, text.split("\n"))
        kept = "\n".join(then(match[0]) if match else "" for match in matches)
        return re.sub(r"(?<!\n)\n+\Z", "\n", kept)

    return keep


def on_their_lines(kept: Iterable[tuple[int, str]]) -> str:
    """A text with each piece on the line of its number, counted from 1, or on the next free one."""
    text: list[str] = []
    for number, piece in sorted(kept, key=lambda each: each[0]):
        text += [""] * (number - 1 - len(text))
        text.append(piece)
    return "".join(f"{line}\n" for line in text)


def arguments(options: str, values: str = r"[\w./:=,@+${}-]*") -> Filter:
    """For command lines: keep programs, the names of options, and those `values` of the `options` that match."""

    def value(option: str, text: str) -> str:
        # What follows `sh -c` may set a variable.
        is_assignment = "=" in text and not option.startswith("--")
        is_kept = re.fullmatch(options, option) and re.fullmatch(values, text) and not is_assignment
        return safe(text) if is_kept else WITHHELD

    def keep(text: str) -> str:
        before = ""

        def word(match: re.Match[str]) -> str:
            nonlocal before
            this, option, before = match[0], before, match[0].rstrip("=")
            name, equals, rest = this.partition("=")
            if _HARMLESS_WORD.fullmatch(this):
                return this
            if re.fullmatch(r"--[\w-]+", name) or (equals and re.fullmatch(options, name)):
                return name + equals + (rest and value(name, rest))
            if this.startswith("-") and not re.fullmatch(r"-[0-9]+(:.*)?", this):
                # A short option may have its value attached, as in -f/etc/slurm.conf.
                cut = next((at for at in range(2, 7) if re.fullmatch(options, this[:at])), 2)
                return this[:cut] + value(this[:cut], this[cut:])
            return value(option, this)

        return _WORD.sub(word, text)

    return keep


#: For a line of shell that sets a limit.
limit_command = arguments(r"-[SH]*[lnsu][SH]*|--memlock", r"(?:unlimited|hard|soft|[0-9:-])*")
