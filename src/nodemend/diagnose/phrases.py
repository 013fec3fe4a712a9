"""Finds the lines that hold one of the catalogue's phrases. Hyperscan does the search, so Python sees no others."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import NamedTuple

import hyperscan

from nodemend.diagnose.catalogue import Signature

# How many bytes of a line are read to either side of a phrase.
REACH = 2000
# A phrase that is cut short for speed keeps at least this many bytes.
LEAST_PHRASE = 10
SAMPLE = 1 << 15
# What tells two repeats of a message apart: the process and its GPU, or the minute and second; and pointers.
PROCESS_OR_TIME = re.compile(rb":[0-9]++:[0-9]++(?: \[-?[0-9]++\]|[.,][0-9]++|)")
POINTER = re.compile(rb"0x[0-9a-f]{3,}")
# The host and the message in a line of NCCL's, without the launcher's prefix or the name of the call that printed it.
NCCL_INFO = re.compile(rb"(?<![\w.-])([\w.-]+):\d+:\d+ \[-?\d+\] NCCL INFO (?:(?:\w+ )?comm \w+ )?(.*)")


class Search(NamedTuple):
    """How a chunk is searched."""

    #: How many lines are still to be read with no short cut. While there are any, every phrase is looked for.
    thorough: int
    #: The phrases of which only the first in the chunk is wanted.
    once: frozenset[int]
    #: The phrases that are not wanted at all.
    spent: frozenset[int] = frozenset()


class Found(NamedTuple):
    #: For each different message of each host, a key; and where the first phrase in it ends, and which that is.
    first: dict[int, tuple[int, int]]
    #: How many phrases were found, repeats included.
    matches: int
    line_ends: int


class Phrases:
    """The catalogue's phrases, by number."""

    def __init__(self, signatures: Sequence[Signature]) -> None:
        by_phrase = defaultdict(list)
        for signature in signatures:
            for text in signature.text:
                by_phrase[text.lower().encode()].append(signature)
        self._texts = list(by_phrase)
        self.signatures = list(by_phrase.values())
        self._databases: dict[Search, hyperscan.Database] = {}

    def each_in(self, text: bytes) -> list[tuple[int, int]]:
        """Where each phrase ends, and which it is, in order."""
        return _matches(self._every_phrase, text)

    def in_chunk(self, chunk: bytes, search: Search) -> Found:
        line_ends = len(chunk) - len(chunk.replace(b"\n", b""))  # four times as fast as count()
        database = self._every_phrase if search.thorough else self._for_log_like(chunk, search)
        # Progress bars end their lines with a carriage return.
        chunk = chunk.replace(b"\r", b"\n")
        found = _matches(database, chunk)
        lines: dict[bytes, tuple[int, int]] = {}
        endless, stop = [], 0
        for match in found:
            end = match[0]
            if end <= stop:
                continue
            stop = chunk.find(b"\n", end, end + REACH)
            if stop < 0:
                endless.append(match)
                continue
            low = end - REACH if end > REACH else 0
            lines.setdefault(chunk[chunk.rfind(b"\n", low, end) + 1 or low : stop], match)
        texts = list(lines)
        keys = [*map(hash, texts[: search.thorough]), *_lasting_keys(texts[search.thorough :])]
        first = dict(zip(reversed(keys), reversed(lines.values()), strict=True))
        return Found(first | _stretches(endless, chunk, search.thorough), len(found), line_ends)

    @cached_property
    def _every_phrase(self) -> hyperscan.Database:
        return _compiled(dict(enumerate(self._texts)), once=())

    def _for_log_like(self, chunk: bytes, search: Search) -> hyperscan.Database:
        """Hyperscan looks for a phrase by its last bytes, and stops at each likeness.

        So each phrase is cut back to an ending that this log does not have, which makes the search twice as fast. A
        hunch's words are short and common: deep in a log they are tried only on lines that hold another phrase.
        """
        if search not in self._databases:
            sample = chunk[-SAMPLE:].lower()
            common = {sample[start : start + 4] for start in range(len(sample))}
            texts = {
                number: _with_rare_ending(text, common)
                for number, text in enumerate(self._texts)
                if not (number in search.spent or all(each.hunch for each in self.signatures[number]))
            }
            # A phrase of one byte makes Hyperscan step byte by byte, which among thousands has far fewer false starts.
            stepper = len(self._texts)
            self._databases[search] = _compiled(texts | {stepper: b"\x1b"}, search.once | {stepper})
        return self._databases[search]


def line_at(chunk: bytes, end: int) -> tuple[int, int]:
    """The start and the stop of the line around a phrase, within reach."""
    low, high = max(0, end - REACH), end + REACH
    start = max(low, chunk.rfind(b"\n", low, end) + 1, chunk.rfind(b"\r", low, end) + 1)
    stops = (chunk.find(b"\n", end, high), chunk.find(b"\r", end, high), high)
    return start, min(stop for stop in stops if stop >= 0)


def gist(line: bytes) -> int | None:
    """A key for what a host's NCCL says, whichever of its processes says it. Slower than the keys of `Found`."""
    found = NCCL_INFO.search(line) if b"NCCL INFO" in line else None
    return hash((found[1], POINTER.sub(b"", found[2]))) if found else None


def _with_rare_ending(text: bytes, common: Collection[bytes]) -> bytes:
    rare_ends = (end for end in range(len(text), LEAST_PHRASE - 1, -1) if text[end - 4 : end] not in common)
    return text[: next(rare_ends, None)]


def _compiled(texts: dict[int, bytes], once: Collection[int]) -> hyperscan.Database:
    flags = [hyperscan.HS_FLAG_CASELESS | (hyperscan.HS_FLAG_SINGLEMATCH if each in once else 0) for each in texts]
    database = hyperscan.Database()
    database.compile(expressions=list(texts.values()), ids=list(texts), flags=flags, literal=True)
    return database


def _matches(database: hyperscan.Database, text: bytes) -> list[tuple[int, int]]:
    found: list[tuple[int, int]] = []
    add = found.append
    database.scan(text, match_event_handler=lambda phrase, _start, end, _flags, _context: add((end, phrase)))
    found.sort()
    return found


def _lasting_keys(texts: list[bytes]) -> list[int]:
    """All lines go through the patterns together, which is several times as fast as one by one."""
    lasting = POINTER.sub(b"", PROCESS_OR_TIME.sub(b"", b"\n".join(texts)))
    return list(map(hash, lasting.split(b"\n"))) if texts else []


def _stretches(matches: list[tuple[int, int]], chunk: bytes, thorough: int) -> dict[int, tuple[int, int]]:
    """Phrases with no line end in reach, and their keys. No two stretches are alike, so only nearby words count."""
    first: dict[int, tuple[int, int]] = {}
    covered = 0
    for end, phrase in matches:
        if len(first) >= thorough:
            words = chunk[end : end + 48].translate(None, b"0123456789abcdef")[:24]
            first.setdefault(hash((phrase, words)), (end, phrase))
        elif end > covered:
            first.setdefault(hash(chunk[max(0, end - REACH) : end + REACH]), (end, phrase))
            # A later phrase may have been cut off from the rest of its message.
            covered = end + REACH // 2
    return first
