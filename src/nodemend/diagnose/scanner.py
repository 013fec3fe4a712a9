"""Finds the lines that the catalogue knows. Hyperscan looks for its phrases; Python sees only lines with one."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property, partial

import hyperscan

from nodemend.diagnose import lines
from nodemend.diagnose.catalogue import Signature
from nodemend.diagnose.tally import Match, Place, Tally

# How many bytes of a line are read to either side of a phrase.
REACH = 2000
# How many lines are read with no short cut, and how many phrases in a row may tell nothing new before sampling.
SAMPLING_THRESHOLD = 2000
# How many hashes of lines are kept to recognise repeats.
MAX_KNOWN_LINES = 200_000
PROCESS = re.compile(rb":\d+:\d+ \[-?\d+\] ")
# What ends the log of a hung job, or of a pasted one, without being the job's output.
INTERRUPTS = re.compile(r"(?:\^[CZ\\]|[.`#\s])*|.*(?:CANCELLED AT|srun: (?:Job step aborted|interrupt|got SIGCONT)).*")


class Scanner:
    """A large log is mostly the same start-up lines from every rank, too many to read in Python.

    So past its first lines, a message that a host has already printed is not read again, and a phrase that means the
    same on any host is reported once a chunk. When nothing new has come for a while, so is every other routine phrase,
    and a chunk in which one of those is news is read again. A phrase that names a node's fault is never sampled.
    """

    def __init__(self, signatures: Sequence[Signature]) -> None:
        by_phrase = defaultdict(list)
        for signature in signatures:
            if not signature.last_line:
                for text in signature.text:
                    by_phrase[text.lower().encode()].append(signature)
        self._phrases = list(by_phrase)
        self._signatures = list(by_phrase.values())
        self._routine = [all(each.routine for each in group) for group in self._signatures]
        self._endings = [signature for signature in signatures if signature.last_line]
        self._everything = self._compile([False] * len(self._phrases), hunches=True)
        self._lines_read = self._idle = 0
        self._known: set[int] = set()

    @cached_property
    def _brief(self) -> hyperscan.Database:
        return self._compile([all(each.same_on_any_host for each in group) for group in self._signatures])

    @cached_property
    def _sampling(self) -> hyperscan.Database:
        return self._compile(self._routine)

    def _compile(self, once: list[bool], hunches: bool = False) -> hyperscan.Database:
        # A hunch's words are short and common. Deep in a log they are tried only on lines that hold another phrase.
        ids = [
            number for number, group in enumerate(self._signatures) if hunches or not all(each.hunch for each in group)
        ]
        database = hyperscan.Database()
        flags = [hyperscan.HS_FLAG_CASELESS | (hyperscan.HS_FLAG_SINGLEMATCH if once[number] else 0) for number in ids]
        database.compile(expressions=[self._phrases[number] for number in ids], ids=ids, flags=flags, literal=True)
        return database

    def scan(self, name: str, chunks: Iterable[bytes], tally: Tally) -> None:
        self._idle = 0
        self._known.clear()
        before, tail = 0, b""
        for number, chunk in enumerate(map(lines.plain, chunks)):
            if number == 0:
                tally.files.append(name)
            if self._idle < SAMPLING_THRESHOLD or self._read(self._sampling, chunk, before, tally):
                database = self._brief if self._lines_read > SAMPLING_THRESHOLD else self._everything
                self._read(database, chunk, before, tally)
            count = len(chunk) - len(chunk.replace(b"\n", b""))  # twice as fast as count()
            before += count
            tally.lines += count
            tail = (tail + chunk[-2 * REACH :])[-2 * REACH :]
        self._read_ending(tail, before, tally)

    def _read(self, database: hyperscan.Database, chunk: bytes, before: int, tally: Tally) -> bool:
        """Tally the chunk's known lines, and say whether any of them was news."""
        found = _phrases_in(database, chunk)
        known, routine = self._known, self._routine
        if len(known) > MAX_KNOWN_LINES:
            known.clear()
        news, covered = False, 0
        self._idle += len(found)
        for end, phrase in found:
            low = end - REACH if end > REACH else 0
            start = chunk.rfind(b"\n", low, end) + 1 or low
            stop = chunk.find(b"\n", end, end + REACH)
            if endless := stop < 0:
                stop = end + REACH
            if self._lines_read <= SAMPLING_THRESHOLD:
                key = hash((phrase, chunk[start:stop]))
            elif endless:
                # Without line ends no two stretches are alike, so only the words near the phrase are compared.
                key = hash((phrase, chunk[end : end + 48].translate(None, b"0123456789abcdef")[:24]))
            elif process := PROCESS.search(chunk, start, end):
                host = chunk[start : process.start()].rpartition(b" ")[2]
                said = chunk[end:stop].partition(b"0x")[0] if routine[phrase] else chunk[process.end() : stop]
                key = hash((phrase, host, said))
            else:
                key = hash((phrase, chunk[start:stop]))
            if key in known:
                continue
            known.add(key)
            if end <= covered:
                continue
            # Of a line with no end in reach, a later phrase may have been cut off from the rest of its message.
            covered = stop - REACH // 2 if endless else stop
            # Progress bars end their lines with a carriage return.
            start = chunk.rfind(b"\r", start, end) + 1 or start
            if (back := chunk.find(b"\r", end, stop)) >= 0:
                stop = covered = back
            self._lines_read += 1
            text = lines.message(chunk[start:stop])
            matches = self.classify(text)
            if matches and tally.add(text, matches, partial(_place, tally, chunk, before, start)):
                self._idle, news = 0, True
        return news

    def classify(self, text: str) -> list[Match]:
        """The signatures that explain this line, and those that only take context from it."""
        found = _phrases_in(self._everything, text.encode("ascii", "replace"))
        candidates = {signature: end for end, phrase in reversed(found) for signature in self._signatures[phrase]}
        matches = [
            Match(signature, values, end)
            for signature, end in candidates.items()
            if (values := signature.values(text)) is not None
        ]
        if len(matches) < 2:
            return matches
        context = [match for match in matches if match.signature.verdict.kind == "context"]
        rivals = [match for match in matches if match.signature.verdict.kind != "context"]
        best = min((match.signature.precedence for match in rivals), default=0)
        return context + [match for match in rivals if match.signature.precedence == best]

    def _read_ending(self, tail: bytes, number: int, tally: Tally) -> None:
        """Try the `last_line` signatures: a hang prints no message, so only the last line shows it."""
        for back, raw in enumerate(reversed(tail.removesuffix(b"\n").split(b"\n"))):
            text = lines.message(raw)
            if INTERRUPTS.fullmatch(text) or INTERRUPTS.fullmatch(lines.unlabelled(text)):
                continue
            for signature in self._endings:
                values = signature.values(text)
                if values is not None and any(phrase.lower() in text.lower() for phrase in signature.text):
                    place = partial(Place, len(tally.files) - 1, number - back)
                    tally.add(text, [Match(signature, values, len(text))], place)
            return


def _phrases_in(database: hyperscan.Database, text: bytes) -> list[tuple[int, int]]:
    """Where each phrase ends, and which it is, in order."""
    found: list[tuple[int, int]] = []
    database.scan(text, match_event_handler=lambda phrase, _start, end, _flags, _context: found.append((end, phrase)))
    found.sort()
    return found


def _place(tally: Tally, chunk: bytes, before: int, start: int) -> Place:
    return Place(len(tally.files) - 1, before + chunk.count(b"\n", 0, start) + 1)
