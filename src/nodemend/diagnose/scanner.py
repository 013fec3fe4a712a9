"""Finds the lines that the catalogue knows. Hyperscan looks for its phrases; Python sees only the lines that hold one."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial

import hyperscan

from nodemend.diagnose import lines
from nodemend.diagnose.catalogue import Signature
from nodemend.diagnose.tally import Match, Place, Tally

# How far to either side of a phrase a line is read.
REACH = 2000
# After this many lines in a row that told nothing new, routine phrases are sampled.
PATIENCE = 5000
REMEMBERED_LINES = 100_000
INTERRUPTS = re.compile(r"(?:\^[CZ\\]|\.\.\.|`|\s)*")


class Scanner:
    """A large log is mostly the same start-up lines from every rank, too many to hand to Python.

    So once they stop telling anything new, each routine phrase is reported only once a chunk, and a chunk in which one
    of those is news is read again in full. A phrase that names a fault is never sampled.
    """

    def __init__(self, signatures: Sequence[Signature]) -> None:
        by_phrase = defaultdict(list)
        for signature in signatures:
            if not signature.last_line:
                for text in signature.text:
                    by_phrase[text.lower().encode()].append(signature)
        self._phrases = list(by_phrase)
        self._signatures = list(by_phrase.values())
        self._endings = [signature for signature in signatures if signature.last_line]
        self._everything = self._compile([False] * len(self._phrases))
        self._idle = 0
        self._known: set[int] = set()

    @cached_property
    def _sampling(self) -> hyperscan.Database:
        return self._compile([not any(each.verdict.is_fault for each in group) for group in self._signatures])

    def _compile(self, once: list[bool]) -> hyperscan.Database:
        database = hyperscan.Database()
        flags = [hyperscan.HS_FLAG_CASELESS | hyperscan.HS_FLAG_SINGLEMATCH * single for single in once]
        database.compile(expressions=self._phrases, ids=list(range(len(flags))), flags=flags, literal=True)
        return database

    def scan(self, name: str, chunks: Iterable[bytes], tally: Tally) -> None:
        self._idle = 0
        self._known.clear()
        before, tail = 0, b""
        for number, chunk in enumerate(map(lines.plain, chunks)):
            if number == 0:
                tally.files.append(name)
            if self._idle < PATIENCE or self._read(self._sampling, chunk, before, tally):
                self._read(self._everything, chunk, before, tally)
            count = len(chunk) - len(chunk.replace(b"\n", b""))  # twice as fast as count()
            before += count
            tally.lines += count
            tail = (tail + chunk[-2 * REACH :])[-2 * REACH :]
        self._read_ending(tail, before, tally)

    def _read(self, database: hyperscan.Database, chunk: bytes, before: int, tally: Tally) -> bool:
        """Tally the chunk's known lines, and say whether any of them was news."""
        ends: list[int] = []
        database.scan(chunk, match_event_handler=lambda _id, _start, end, _flags, _context: ends.append(end))
        news = False
        for start, raw in _lines_at(chunk, sorted(ends)):
            self._idle += 1
            if (key := hash(raw)) in self._known:
                continue
            if len(self._known) > REMEMBERED_LINES:
                self._known.clear()
            self._known.add(key)
            text = lines.message(raw)
            matches = self.classify(text)
            if matches and tally.add(text, matches, partial(_place, tally, chunk, before, start)):
                self._idle, news = 0, True
        return news

    def classify(self, text: str) -> list[Match]:
        """The signatures that explain this line, and those that only take context from it."""
        found: list[tuple[int, int]] = []
        self._everything.scan(
            text.encode("ascii", "replace"),
            match_event_handler=lambda phrase, _start, end, _flags, _context: found.append((phrase, end)),
        )
        candidates = {signature: end for phrase, end in reversed(found) for signature in self._signatures[phrase]}
        matches = [
            Match(signature, values, end)
            for signature, end in candidates.items()
            if (values := signature.values(text)) is not None
        ]
        if len(matches) < 2:
            return matches
        best = min(
            (each.signature.precedence for each in matches if each.signature.verdict.kind != "context"), default=0
        )
        return [
            each for each in matches if each.signature.verdict.kind == "context" or each.signature.precedence == best
        ]

    def _read_ending(self, tail: bytes, number: int, tally: Tally) -> None:
        """A hang leaves no message, only the place where the log stops."""
        for back, raw in enumerate(reversed(tail.removesuffix(b"\n").split(b"\n"))):
            text = lines.message(raw)
            if INTERRUPTS.fullmatch(text):
                continue
            for signature in self._endings:
                values = signature.values(text)
                if values is not None and any(phrase.lower() in text.lower() for phrase in signature.text):
                    place = partial(Place, len(tally.files) - 1, number - back)
                    tally.add(text, [Match(signature, values, len(text))], place)
            return


def _place(tally: Tally, chunk: bytes, before: int, start: int) -> Place:
    return Place(len(tally.files) - 1, before + chunk.count(b"\n", 0, start) + 1)


def _lines_at(chunk: bytes, ends: list[int]) -> Iterator[tuple[int, bytes]]:
    """Each line that holds one of these offsets, once, with its start. A carriage return ends a line too."""
    covered = 0
    for end in ends:
        if end <= covered:
            continue
        low = end - REACH if end > REACH else 0
        start = chunk.rfind(b"\n", low, end) + 1 or low
        stop = covered = chunk.find(b"\n", end, end + REACH)
        if stop < 0:
            stop, covered = end + REACH, end + REACH // 2
        raw = chunk[start:stop]
        if b"\r" in raw:
            start = chunk.rfind(b"\r", start, end) + 1 or start
            if (back := chunk.find(b"\r", end, stop)) >= 0:
                stop = covered = back
            raw = chunk[start:stop]
        yield start, raw
