"""Package versions: their order, and how a release is written."""

from __future__ import annotations

import re

_PAD = 16


def _part(text: str) -> list[tuple[list[int], int]]:
    def weight(character: str) -> int:
        return -1 if character == "~" else ord(character) if character.isalpha() else ord(character) + 256

    runs = [([*map(weight, word), 0], int(number or 0)) for word, number in re.findall(r"([^0-9]*)([0-9]*)", text)]
    # The end of a version sorts after `~` and before everything else.
    return runs + [([0], 0)] * (_PAD - len(runs))


def order(version: str) -> tuple[int, list[tuple[list[int], int]], list[tuple[list[int], int]]]:
    """A sort key by dpkg's rules. rpm's differ only where one version has a letter and the other a digit."""
    epoch, colon, rest = version.partition(":")
    if not (colon and epoch.isdigit()):
        epoch, rest = "0", version
    upstream, _, revision = rest.rpartition("-") if "-" in rest else (rest, "", "")
    return int(epoch), _part(upstream), _part(revision)


def dotted(numbers: tuple[int, ...]) -> str:
    return ".".join(map(str, numbers))
