"""Picks the lines that are worth reading. A large log is mostly repeats, too many to read in Python."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from nodemend.diagnose import workers
from nodemend.diagnose.catalogue import Signature
from nodemend.diagnose.phrases import Found, Phrases, Search, gist, line_at

# How many known lines are read with no short cut, and within how many bytes.
THOROUGH_LINES = 2000
THOROUGH_BYTES = 1 << 22
# How many phrases in a row may tell nothing new before routine phrases are sampled.
IDLE_MATCHES = 3000
# How many different lines a routine phrase may have in a file before it is sampled for good.
ROUTINE_LINES = 20_000
# The chunks of a file whose phrases are taken as its usual ones.
USUAL_CHUNKS = (0, 64)
# How many hashes of lines are kept to recognise repeats.
MAX_KNOWN_LINES = 200_000


class Sifted(NamedTuple):
    chunk: bytes
    #: The start and the stop of each line that is to be read.
    picked: list[tuple[int, int]]
    line_ends: int


class Sieve:
    """Past its first lines, a message that a host has already printed is not read again.

    A phrase that means the same on any host is reported once a chunk, and not at all once it is among the log's usual
    ones. When nothing new has come for a while, other routine phrases too are reported once a chunk, and a chunk with
    any news is searched again in full. A phrase that names a node's fault, or that a process starts with, is never
    sampled: so no host is missed.
    """

    def __init__(self, phrases: Phrases) -> None:
        def whose_signatures_all(test: Callable[[Signature], bool]) -> frozenset[int]:
            return frozenset(number for number, group in enumerate(phrases.signatures) if all(map(test, group)))

        self._phrases = phrases
        self._same_anywhere = whose_signatures_all(lambda each: each.same_on_any_host)
        self._routine = whose_signatures_all(lambda each: not each.never_sampled)
        self._anonymous = whose_signatures_all(lambda each: not (each.never_sampled or each.describes_a_process))
        self._thorough, self._bytes = THOROUGH_LINES, 0
        self._spent: frozenset[int] = frozenset()
        self._known: set[int] = set()
        self._lines: Counter[int] = Counter()
        self._once, self._idle = self._same_anywhere, 0

    @property
    def flooded(self) -> bool:
        """Whether this file has so many different routine errors that some were passed over."""
        return self._once != self._same_anywhere

    def sift(self, chunks: Iterable[bytes]) -> Iterator[Sifted]:
        """The chunks of one file."""
        self._known.clear()
        self._lines.clear()
        self._once, self._idle = self._same_anywhere, 0
        searches = ((chunk, self._search(chunk)) for chunk in chunks)
        for number, (chunk, search, found) in enumerate(workers.mapped(self._phrases.in_chunk, searches)):
            new = self._new(found)
            if any(self._is_news(chunk, *match) for match in new.values()):
                self._idle = 0
            # Chunks are searched ahead of this loop, so the news may have come after this one's search was chosen.
            if self._idle < IDLE_MATCHES and not search.once <= self._once:
                new = self._new(self._phrases.in_chunk(chunk, Search(0, self._once, self._spent)))
            self._idle += found.matches - len(new)
            if number in USUAL_CHUNKS:
                self._spent |= self._same_anywhere.intersection(phrase for _, phrase in self._phrases.each_in(chunk))
            lines = [line_at(chunk, end) for end, _ in new.values()]
            lines[self._thorough :] = [
                line for line in lines[self._thorough :] if self._tells_more(chunk[slice(*line)])
            ]
            self._learn(new)
            yield Sifted(chunk, lines, found.line_ends)

    def _is_news(self, chunk: bytes, end: int, first_phrase: int) -> bool:
        """A line whose phrases are all reported once a chunk, such as a training step's, differs every time."""
        if first_phrase not in self._once:
            return True
        line = chunk[slice(*line_at(chunk, end))]
        return any(phrase not in self._once for _, phrase in self._phrases.each_in(line))

    def _tells_more(self, line: bytes) -> bool:
        key = gist(line)
        if key in self._known:
            return False
        if key is not None:
            self._known.add(key)
        return True

    def _search(self, chunk: bytes) -> Search:
        if self._bytes >= THOROUGH_BYTES:
            self._thorough = 0
        self._bytes += len(chunk)
        sampling = self._idle >= IDLE_MATCHES and not self._thorough
        return Search(self._thorough, self._routine if sampling else self._once, self._spent)

    def _new(self, found: Found) -> dict[int, tuple[int, int]]:
        """The matches whose key is not yet known, in order."""
        unknown = [key for key in found.first if key not in self._known]
        return {key: found.first[key] for key in sorted(unknown, key=found.first.__getitem__)}

    def _learn(self, new: dict[int, tuple[int, int]]) -> None:
        if len(self._known) > MAX_KNOWN_LINES:
            self._known.clear()
        self._known.update(new)
        self._thorough = max(0, self._thorough - len(new))
        self._lines.update(phrase for _, phrase in new.values())
        common = (phrase for phrase, count in self._lines.items() if count > ROUTINE_LINES)
        self._once |= self._anonymous.intersection(common)
