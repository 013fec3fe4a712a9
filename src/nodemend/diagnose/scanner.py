"""Reads the lines that the sieve picks, and finds the signatures that explain each."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from nodemend.diagnose import lines, pages, torchrun
from nodemend.diagnose.archives import Unreadable
from nodemend.diagnose.catalogue import Signature
from nodemend.diagnose.phrases import REACH, Phrases
from nodemend.diagnose.sieve import Sieve
from nodemend.diagnose.tally import Match, Place, Tally

# What ends the log of a hung job, or of a pasted one, without being the job's output.
INTERRUPTS = re.compile(
    r"(?:\^[CZ\\]|[-=.`#\s])*|.*(?:CANCELLED AT|srun: (?:Job step aborted|interrupt|got SIGCONT)).*"
)
# Far looser than any signature. It never names a fault; it only keeps a job from being called healthy.
TROUBLE = re.compile(
    r"error|fail|fatal|abort|kill|terminat|cancel|timed? ?out|exception|denied|refused|invalid|unable|can ?not|n't\b"
    r"|could not|not (?:found|permitted|supported)|no such|\bnan\b|\binf\b|\^C|signal|no space|quota|out of memory"
    r"|exit(?:ed with)? (?:code|status):? [1-9]|\bdied|stuck|interrupt|preempt|corrupt|stale|lockup|closed by"
    r"|bandwidth *: 0\s*$",
    re.IGNORECASE,
)
# NCCL's other INFO lines speak of failures in every healthy job.
NCCL_TROUBLE = re.compile(r":\d+ -> [1-9]|Abort COMPLETE")
# How much text is searched for prose. Pages come singly; thousands of short files are a job's.
PAGE_BYTES = 1 << 21


class Scanner:
    def __init__(self, signatures: Sequence[Signature]) -> None:
        self._phrases = Phrases([signature for signature in signatures if not signature.last_line])
        self._endings = [signature for signature in signatures if signature.last_line]
        self._order = {signature: number for number, signature in enumerate(signatures)}
        self._sieve = Sieve(self._phrases)
        self._page_bytes = 0
        self._page: pages.Page | None = None

    def scan(self, name: str, chunks: Iterable[bytes], tally: Tally) -> None:
        before, tail = 0, b""
        for number, (chunk, picked, line_ends) in enumerate(self._sieve.sift(self._text(chunks))):
            if number == 0:
                tally.files.append(name)
            for start, stop in picked:
                text = lines.message(chunk[start:stop])
                if matches := [_completed(match, chunk, start) for match in self.classify(text)]:
                    tally.add(text, matches, partial(_place, tally, chunk, before, start))
            tally.roster.failures_sampled |= self._sieve.flooded
            before += line_ends
            tally.lines += line_ends
            tail = (tail + chunk[-2 * REACH :])[-2 * REACH :]
        if self._page:
            tail, before = self._page.log_ending[-2 * REACH :], self._page.log_ending.count(b"\n")
        ending = [lines.message(raw) for raw in reversed(tail.removesuffix(b"\n").split(b"\n"))]
        self._read_last_line(ending, before, tally)
        tally.endings.add(self._ends_well(ending))

    def _text(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        """The file's text without colours, and without prose if it is a page."""
        self._page = None
        chunks = map(lines.plain, chunks)
        head = next(chunks, b"")
        if len(head) <= pages.MAX_BYTES and self._page_bytes < PAGE_BYTES:
            try:
                head += next(chunks, b"")  # A last line with no line end comes apart from the rest.
            except Unreadable:
                yield head
                raise
            self._page_bytes += len(head)
            self._page = pages.read(head, self.classify) if len(head) <= pages.MAX_BYTES else None
        yield self._page.log if self._page else head
        for chunk in chunks:
            self._page = None
            yield chunk

    def classify(self, text: str) -> list[Match]:
        """The signatures that explain this line, and those that only take context from it."""
        found = self._phrases.each_in(text.encode("ascii", "replace"))
        candidates = {each: end for end, phrase in reversed(found) for each in self._phrases.signatures[phrase]}
        matches = [
            Match(signature, values, end)
            for signature, end in candidates.items()
            if (values := signature.values(text)) is not None
        ]
        rivals = [match for match in matches if match.signature.verdict.kind != "context"]
        if len(rivals) < 2:
            return matches
        context = [match for match in matches if match.signature.verdict.kind == "context"]
        best = min(match.signature.precedence for match in rivals)
        rivals = [match for match in rivals if match.signature.precedence == best]
        # The built-in hunches are listed from the most telling to the least.
        hunches = [match for match in rivals if match.signature.hunch and not match.signature.site]
        weaker = sorted(hunches, key=lambda match: self._order[match.signature])[1:]
        return context + [match for match in rivals if match not in weaker]

    def _read_last_line(self, ending: list[str], number: int, tally: Tally) -> None:
        """Try the `last_line` signatures: a hang prints no message, so only the last line shows it."""
        for back, text in enumerate(ending):
            if INTERRUPTS.fullmatch(text) or INTERRUPTS.fullmatch(lines.unlabelled(text)):
                continue
            for signature in self._endings:
                values = signature.values(text)
                if values is not None and any(phrase.lower() in text.lower() for phrase in signature.text):
                    place = partial(Place, len(tally.files) - 1, number - back)
                    tally.add(text, [Match(signature, values, len(text))], place)
            return

    def _ends_well(self, ending: list[str]) -> bool | None:
        """Whether the job was working in a file's last lines, with no trouble since. None if they show neither."""
        for text in ending:
            matches = [match.signature for match in self.classify(text)]
            harmless = any(each.verdict.kind == "harmless" for each in matches)
            if not harmless and (NCCL_TROUBLE if "NCCL INFO" in text else TROUBLE).search(text):
                return False
            if any("progress" in each.shows or "running" in each.shows for each in matches):
                return True
        return None


def _completed(match: Match, chunk: bytes, start: int) -> Match:
    is_torchruns = match.signature.id == torchrun.RANK_LINE
    return match._replace(values=torchrun.root_cause(chunk, start)) if is_torchruns else match


def _place(tally: Tally, chunk: bytes, before: int, start: int) -> Place:
    return Place(len(tally.files) - 1, before + chunk.count(b"\n", 0, start) + 1)
