"""Tells the log in a pasted ticket, mail or forum page from what people wrote around it."""

import itertools
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from nodemend.diagnose.tally import Match

MAX_BYTES = 1 << 18
FENCE = re.compile(r"[> ]*(?:```|~~~|\{code|\{noformat)")
# Open MPI frames its help texts, which are prose to look at, with rules.
RULE = re.compile(r"-{60,}$")
HEADING = re.compile(r"#{2,6} [A-Z\W]+\w|\*\*[A-Z][\w ?]+\*\*|(?:Subject|From|To|Cc): ")
# What comes before a person's words: marks of quotation, a bullet, or a word such as "Update:".
OPENER = re.compile(
    r"[>\s]*(?:#{1,6} |[-*+] (?:\[[ xX]\] )?|\d{1,2}[.)] )?[*_]*"
    r"(?:(?:Subject|Re|From|To|Cc|Title|Edit|EDIT|Update|PS|Note|Answer|Reply|Comment|Q|A)(?: ?\d+)?: )?"
)
# What programs print and people do not: a prefix, a level, a time, a place in the source, an exception, a setting.
LOG_MARK = re.compile(
    r"^[\w./\[\]()<>,-]+(?::\s| +\| )|^[\[({|$+=]|\b(?:INFO|WARN|WARNING|ERROR|FATAL|DEBUG)\b|\d\d:\d\d:\d\d"
    r"|\.(?:py|cc?|cu|cpp|h|go)\W{1,2}(?:line )?\d|\w(?:Error|Exception): |\S {3,}\S|^Traceback |^NCCL version \d"
)
WORDS = re.compile(r"(?<!\S)[A-Za-z][a-z']*[,.:;?!]?(?!\S)")
PERSONAL = re.compile(
    r"\bI(?:'m|'ve|'d)? [a-z]"
    r"|\b(?:[Mm]y|[Oo]ur|[Ww]e(?:'re|'ve)?|me|[Tt]hanks|Thank you|anyone|[Ss]ame here)\b(?![\w/=-])"
    r"|^(?:Hi|Hello|Hey|Dear)\b(?! [Ww]orld| from)|[a-z0-9`]\?(?: |$)|\b(?:[Hh]ave|[Dd]id|[Cc]an|[Cc]ould|[Dd]o) you\b"
)
# "This is what I get: RuntimeError: ..." has its log behind the colon.
INTRODUCED = re.compile(r"[a-z]: `?(?=[\w.]+(?:Error|Exception): |\S+:\d+:\d+ \[|\[rank\d)")
SENTENCE_WORDS = 5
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

    @property
    def marked(self) -> bool:
        return self.framed or bool(LOG_MARK.search(self.text))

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
    def sentence(self) -> bool:
        words = len(WORDS.findall(self.text))
        is_wordy = words >= SENTENCE_WORDS and 2 * words > len(self.text.split())
        return is_wordy and self.text[0].isupper() and self.text.endswith((".", "!", ":"))

    @property
    def title(self) -> bool:
        """Words with no path and no reason behind a colon, which a program's message would have."""
        return bool(WORDS.match(self.text)) and not re.search(r": | /|\$", self.text)


def read(chunk: bytes, classify: Callable[[str], list[Match]]) -> Page | None:
    """None for a plain log, and for a page that is all prose: its quotations are then the only evidence."""
    lines = _lines(chunk)
    is_page = any(line.personal or FENCE.match(line.raw.decode("latin-1")) or line.heading for line in lines)
    prose: list[bool] = []
    for blank, group in itertools.groupby(lines, key=lambda line: not line.text):
        paragraph = list(group)
        apart = not blank and not any(line.marked and not line.personal for line in paragraph)
        prose += [_is_prose(line, apart, is_page, classify) for line in paragraph]
    if not any(prose):
        return None
    kept = [_quotation(line) if dropped else line.raw for line, dropped in zip(lines, prose, strict=True)]
    output = [number for number, raw in enumerate(kept) if raw and _from_a_job(raw, classify)]
    if not output:
        return None
    later = range(output[-1] + 1, len(lines))
    stop = next((number for number in later if prose[number] or FENCE.match(lines[number].text)), len(lines))
    return Page(b"\n".join(kept), b"\n".join(kept[:stop]).rstrip(b"\n") + b"\n")


def _lines(chunk: bytes) -> list[_Line]:
    lines, fenced, ruled = [], False, False
    for raw in chunk.split(b"\n"):
        text = raw.decode(errors="replace").strip()
        fenced ^= bool(FENCE.match(text)) and text.count("```") < 2
        ruled ^= bool(RULE.search(text))
        if not (fenced or ruled):
            text = OPENER.sub("", text, count=1)
        lines.append(_Line(raw, text, framed=fenced or ruled))
    return lines


def _is_prose(line: _Line, apart: bool, is_page: bool, classify: Callable[[str], list[Match]]) -> bool:
    """`apart` says that its paragraph has no line of a log."""
    spoken = line.personal or line.heading
    if not (spoken or (apart and (line.sentence or (is_page and line.title)))):
        return False
    known = [match.signature for match in classify(line.text) if not match.signature.hunch]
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


def _quotation(line: _Line) -> bytes:
    found = INTRODUCED.search(line.text)
    return line.text[found.end() :].encode() if found else b""


def _from_a_job(raw: bytes, classify: Callable[[str], list[Match]]) -> bool:
    text = raw.decode(errors="replace")
    signatures = [match.signature for match in classify(text)]
    return "NCCL INFO" in text or any(each.verdict.kind != "context" or each.id in JOB_LINES for each in signatures)
