"""Tells the log in a pasted ticket, mail or forum page from what people wrote around it."""

import itertools
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from nodemend.diagnose.catalogue import Signature
from nodemend.diagnose.tally import Match

MAX_BYTES = 1 << 18
# How much of a line is looked at.
MAX_LINE = 4000
FENCE = re.compile(r"[> ]*(?:```|~~~|\{code|\{noformat)")
# Open MPI frames its help texts, which are prose to look at, with rules.
RULE = "-" * 60
# Of Markdown, of a mail, or a chat's name and time.
HEADING = re.compile(
    r"#{2,6} [A-Z\W]+\w|\*\*[A-Z][\w ?]+\*\*|(?:Subject|From|To|Cc): "
    r"|[A-Za-z][\w. -]{0,40}  \[?\d\d?:\d\d(?: [AP]M)?\]?\s*$"
)
QUOTED = re.compile(rb"^(?:> ?)+")
# What comes before a person's words: marks of quotation, a bullet, a chat's time and name, or a word such as "Update:".
OPENER = re.compile(
    r"[>\s]*(?:#{1,6} |(?P<item>[-*+] (?:\[[ xX]\] )?|\d{1,2}[.)] |\[\d\d?:\d\d(?: [AP]M)?\] [\w. -]+: ))?[*_]*"
    r"(?:(?:Subject|Re|From|To|Cc|Title|Edit|EDIT|Update|PS|Note|Answer|Reply|Comment|Q|A)(?: ?\d+)?: )?"
)
# What programs print and people do not: a prefix, a level, a time, a place in the source, an exception, a setting.
LOG_MARK = re.compile(
    r"^[\w./\[\]()<>,-]+(?::\s| +\| )|^[\[({|$+=]|\b(?:INFO|WARN|WARNING|ERROR|FATAL|DEBUG)\b|\d\d:\d\d:\d\d"
    r"|\.(?:py|cc?|cu|cpp|h|go)\W{1,2}(?:line )?\d|\w(?:Error|Exception): |\S {3,}\S|^Traceback |^NCCL version \d"
)
INLINE_CODE = re.compile(r"(?<=[a-z,] )`[^`]+`")
WORDS = re.compile(r"(?<!\S)[A-Za-z][a-z']*[,.:;?!]?(?!\S)")
# "To our best knowledge" is PyTorch's.
PERSONAL = re.compile(
    r"\bI(?:'m|'ve|'d)? [a-z]"
    r"|\b(?:[Mm]y|[Oo]ur(?! best knowledge)|[Ww]e(?:'re|'ve)?|me|[Tt]hanks|Thank you|anyone|[Ss]ame here)"
    r"\b(?![\w/=-])"
    r"|^(?:Hi|Hello|Hey|Dear)\b(?! [Ww]orld| from)|[a-z0-9`]\?(?: |$)|\b(?:[Hh]ave|[Dd]id|[Cc]an|[Cc]ould|[Dd]o) you\b"
)
# "This is what I get: RuntimeError: ..." has its log behind the colon.
INTRODUCED = re.compile(r"[a-z]: `?(?=[\w.]+(?:Error|Exception): |\S+:\d+:\d+ \[|\[rank\d)")
SENTENCE_WORDS = 5
SENTENCE_ENDS = (".", "!", "?", ":")
# The lengths of a line that a mail program or an editor has broken.
WRAPPED = range(45, 101)
MAX_WRAPPED_LINES = 20
# A program's message starts with its known phrase, or is largely that. A sentence about it says more, and first.
LEAD_IN = 3
OWN_SHARE = 0.3
# Lines of context that only a job prints. The others may come from a list of versions.
JOB_LINES = frozenset({"context.nccl_version", "context.world_size", "context.progress", "context.benchmark_rank"})


class Page(NamedTuple):
    #: The page with its prose blanked, so that line numbers stay true.
    log: bytes
    #: The same, up to where the job's output stops. A list of versions may follow that.
    log_ending: bytes


@dataclass
class _Line:
    raw: bytes
    text: str
    #: Within a code block or a help text.
    framed: bool
    #: Whether it starts an item of a list or a chat's message.
    opens: bool = False

    @property
    def marked(self) -> bool:
        return self.framed or bool(LOG_MARK.search(INLINE_CODE.sub("", self.text)))

    @property
    def personal(self) -> bool:
        """Whether someone speaks in it before anything that a program would print."""
        if self.framed or not (found := PERSONAL.search(self.text)):
            return False
        return not LOG_MARK.search(self.text[: found.start() + 2])

    @property
    def heading(self) -> bool:
        return not self.framed and bool(HEADING.match(self.raw.decode("latin-1")))

    @property
    def wordy(self) -> bool:
        words = len(WORDS.findall(self.text))
        return words >= SENTENCE_WORDS and 2 * words > len(self.text.split())

    @property
    def sentence(self) -> bool:
        return self.wordy and self.text[0].isupper() and self.text.endswith(SENTENCE_ENDS)

    @property
    def casual(self) -> bool:
        """Words with no capital, as people write in a list or a chat."""
        return self.wordy and self.text[0].islower() and ": " not in self.text and not self.marked

    @property
    def title(self) -> bool:
        """Words with no path and no reason behind a colon, which a program's message would have."""
        return bool(WORDS.match(self.text)) and not re.search(r": | /|\$", self.text)


def read(chunk: bytes, classify: Callable[[str], list[Match]]) -> Page | None:
    """None for a plain log, and for a page that is all prose: its quotations are then the only evidence."""
    lines = _lines(chunk)
    is_page = any(line.personal or FENCE.match(line.raw.decode("latin-1")) or line.heading for line in lines)
    prose: list[bool] = []
    for _, group in itertools.groupby(lines, key=lambda line: not line.text):
        prose += _prose_in(list(group), is_page, classify)
    if not any(prose):
        return None
    kept = [
        _quotation(line) if dropped else QUOTED.sub(b"", line.raw) for line, dropped in zip(lines, prose, strict=True)
    ]
    output = [number for number, raw in enumerate(kept) if raw and _from_a_job(raw, classify)]
    if not output:
        return None
    later = range(output[-1] + 1, len(lines))
    stop = next((number for number in later if prose[number] or FENCE.match(lines[number].text)), len(lines))
    return Page(b"\n".join(kept), b"\n".join(kept[:stop]).rstrip(b"\n") + b"\n")


def _lines(chunk: bytes) -> list[_Line]:
    lines, fenced, ruled = [], False, False
    for raw in chunk.split(b"\n"):
        text = raw[:MAX_LINE].decode(errors="replace").strip()
        fenced ^= bool(FENCE.match(text)) and text.count("```") < 2
        ruled ^= text.endswith(RULE)
        if not (fenced or ruled) and (opener := OPENER.match(text)):
            lines.append(_Line(raw, text[opener.end() :], framed=False, opens=bool(opener["item"])))
        else:
            lines.append(_Line(raw, text, framed=True))
    return lines


def _prose_in(paragraph: list[_Line], is_page: bool, classify: Callable[[str], list[Match]]) -> list[bool]:
    """Whether each line is prose. In a page, prose may touch the log from above or below."""
    of_log = [number for number, line in enumerate(paragraph) if line.marked and not line.personal]
    prose: list[bool] = []
    while (start := len(prose)) < len(paragraph):
        outside = not of_log or not of_log[0] <= start <= of_log[-1]
        passage = paragraph[start : _end_of_passage(paragraph, start) if is_page else start + 1]
        if len(passage) > 1 and _is_message_before(passage[0], passage[1], classify):
            del passage[1:]
        whole = replace(passage[0], text=" ".join(line.text for line in passage))
        apart = not of_log or (is_page and outside and whole.sentence)
        if _is_prose(whole, apart, is_page, classify):
            # People leave out the colon before a message, so one that fills the last line is not their sentence's end.
            last = passage[-1].text
            is_message = len(passage) > 1 and last[0].isupper() and bool(_known(last, classify))
            prose += [True] * (len(passage) - is_message)
        else:
            prose.append(len(passage) > 1 and _is_prose(passage[0], not of_log, is_page, classify))
    return prose


def _end_of_passage(paragraph: list[_Line], start: int) -> int:
    """Past the line that ends a sentence which was broken over several; else past the first."""
    for number in range(start, min(start + MAX_WRAPPED_LINES, len(paragraph))):
        line = paragraph[number]
        goes_on = number == start or not (line.opens or ": " in line.text)
        if (line.marked and not line.personal) or not goes_on or len(line.text) >= WRAPPED.stop:
            break
        if line.text.endswith(SENTENCE_ENDS):
            return number + 1
        if len(line.text) not in WRAPPED:
            break
    return start + 1


def _is_message_before(line: _Line, following: _Line, classify: Callable[[str], list[Match]]) -> bool:
    """A program's message needs no full stop, so a sentence under it only seems to carry it on."""
    return not line.personal and following.text[0].isupper() and bool(_known(line.text, classify))


def _is_prose(line: _Line, apart: bool, is_page: bool, classify: Callable[[str], list[Match]]) -> bool:
    """`apart` says that it does not stand among the lines of a log."""
    spoken = line.personal or line.heading or (is_page and line.opens and line.casual)
    if not (spoken or (apart and (line.sentence or (is_page and line.title)))):
        return False
    known = _known(line.text, classify)
    if not known or line.heading:
        return True
    if not (is_page and (spoken or line.sentence)):
        return False
    text = line.text.lower()
    phrases = [phrase.lower() for each in known for phrase in each.text if phrase.lower() in text]
    opens_with_it = any(text.find(phrase) < LEAD_IN for phrase in phrases)
    mostly_it = any(len(phrase) > OWN_SHARE * len(text) for phrase in phrases)
    if spoken:
        return not (opens_with_it and mostly_it)
    return "`" in text or not (opens_with_it or mostly_it)


def _known(text: str, classify: Callable[[str], list[Match]]) -> list[Signature]:
    return [match.signature for match in classify(text) if not match.signature.hunch]


def _quotation(line: _Line) -> bytes:
    found = INTRODUCED.search(line.text)
    return line.text[found.end() :].encode() if found else b""


def _from_a_job(raw: bytes, classify: Callable[[str], list[Match]]) -> bool:
    text = raw[:MAX_LINE].decode(errors="replace")
    signatures = [match.signature for match in classify(text)]
    return "NCCL INFO" in text or any(each.verdict.kind != "context" or each.id in JOB_LINES for each in signatures)
