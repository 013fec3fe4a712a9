"""Undoes what terminals, web pages and log drivers do to a line, and reads who wrote it."""

import json
import re
from collections.abc import Callable
from typing import NamedTuple

from ansible_collections.nodemend.gpu.plugins.module_utils.formats.redaction import MASK, without_secrets

ESCAPES = re.compile(rb"\x1b(?:\[[0-?]{0,64}[ -/]?[@-~]|\][^\a\x1b\n]{0,512}(?:\a|\x1b\\)|[()][0-B])")
# The same colours, as JSON and rsyslog spell them.
JSON_ESCAPES = re.compile(rb"\\u001[bB]\[[0-9;]{0,64}[A-Za-z]")
SYSLOG_ESCAPES = re.compile(rb"#033\[[0-9;]{0,64}[A-Za-z]")
TYPOGRAPHY = {
    fancy.encode(): plain.encode()
    for group, plain in {"\u2018\u2019": "'", "\u201c\u201d": '"', "\xa0\u202f": " ", "\u2011\u2013": "-"}.items()
    for fancy in group
} | {"\u200b".encode(): b"", "\ufeff".encode(): b""}
# The same characters in Windows-1252, where they are not valid UTF-8.
WINDOWS = str.maketrans("\udc91\udc92\udc93\udc94\udca0\udc96", "''\"\" -")
UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")

CRI = re.compile(rb"(\d{4}-\d\d-\d\dT\S+ (std(?:out|err))) ([PF]) ?")
DOCKER = re.compile(rb'(\{"log": ?")(.*)(", ?"stream": ?"(\w+)".*)')
UNFINISHED_JSON = re.compile(rb'", ?"stream"(?<!\\n","stream")(?<!\\n", "stream")')
JSON_TEXT_KEYS = ("log", "MESSAGE", "message", "msg", "textPayload")

NAME = r"[A-Za-z0-9][\w.-]{0,252}"
HOST_NAME = re.compile(NAME, re.ASCII)
NCCL_PREFIX = re.compile(
    rf"(?:(?<![^\s:\])>|])|(?<=\W[\"']))({NAME}):(\d+):\d+ \[(-?\d+)\] (?:\S+:\d+ )?(?:\(\S+\) )?(?:NCCL|INFO|WARN)",
    re.ASCII,
)
# A part of that prefix, which is many times as fast to rule out.
PID_AND_THREAD = re.compile(r":\d+:\d+ \[")
OTHER_HOSTS = re.compile(
    rf"\[(?!\d+[:.])({NAME}):(?:\d{{3,}} *(?::\d+(?::\d+)?)?|\d+ *:\d+|mpi_rank_\d+)\]"  # MPI, UCX
    rf"|mlx5: ({NAME}): got completion|slurmstepd-({NAME}): |srun: error: ({NAME}): tasks? \d",
    re.ASCII,
)
SOURCE_FILE = re.compile(r"\.(?:py|c|cc|cu|cpp|h|hpp|go|rs)$")
SYSLOG_HOST = re.compile(
    rf"(?:[A-Z][a-z]{{2}} [ \d]?\d [\d:.]{{8,}}|\d{{4}}-\d\d-\d\dT\S+) ({NAME}) (?:(kernel)|[\w./@-]+\[\d+\]):",
    re.ASCII,
)
TORCH_RANK = re.compile(r"\[rank(\d{1,7})\]")
# srun, mpirun, Ray, kubectl, docker compose and pdsh mark each line with the task or host that wrote it.
LABEL = re.compile(
    r" *((?:P\d+ +)?\d{1,9}): |(\[(?:[\w.-]+@)?[\d,]+\])<std(?:out|err)>:|\([^()]*(pid=\d+[^()]*)\) |\[(pod/[^\]]+)\] "
    r"|([\w.-]+) +\| |([a-z\d][\w.-]*): "
)


class Origin(NamedTuple):
    """`host` comes from the message itself; the rest only hint at one."""

    host: str = ""
    pid: str = ""
    device: str = ""
    label: str = ""
    rank: str = ""
    logged_by: str = ""


def plain(chunk: bytes) -> bytes:
    """Remove whatever could sit inside a known phrase and hide it. Line ends stay where they are."""
    if b"\x1b" in chunk:
        chunk = ESCAPES.sub(b"", chunk)
    if chunk.startswith(b"{"):
        chunk = JSON_ESCAPES.sub(b"", chunk).replace(b"\\/", b"/")
    elif SYSLOG_HOST.match(chunk[:400].decode("latin-1")):
        chunk = SYSLOG_ESCAPES.sub(b"", chunk)
    if b"\0" in chunk:
        chunk = chunk.replace(b"\0", b"")
    if not chunk.isascii():
        for fancy, simple in TYPOGRAPHY.items():
            if fancy[-1] in chunk:  # far faster to rule out than the whole sequence
                chunk = chunk.replace(fancy, simple)
    if CRI.match(chunk) and (b" stdout P " in chunk or b" stderr P " in chunk):
        return _joined(chunk, _cri_part)
    # Records that all lack a line end come from a shipper that removed it.
    if chunk.startswith(b'{"log":') and UNFINISHED_JSON.search(chunk) and b'\\n",' in chunk:
        return _joined(chunk, _docker_part)
    return chunk


class Part(NamedTuple):
    """A container engine splits a long line over several records."""

    stream: bytes
    head: bytes
    text: bytes
    tail: bytes
    more: bool


def _cri_part(record: bytes) -> Part | None:
    found = CRI.match(record)
    return Part(found[2], found[0], record[found.end() :], b"", found[3] == b"P") if found else None


def _docker_part(record: bytes) -> Part | None:
    found = DOCKER.match(record)
    return Part(found[4], found[1], found[2], found[3], not found[2].endswith(b"\\n")) if found else None


def _joined(chunk: bytes, parse: Callable[[bytes], Part | None]) -> bytes:
    """Add each part to its line's first record. It leaves an empty line, so that line numbers stay true."""
    records = [[line] for line in chunk.split(b"\n")]
    unfinished: dict[bytes, list[bytes]] = {}
    for record in records:
        if part := parse(record[0]):
            first = unfinished.pop(part.stream, record)
            record[:] = [part.head, part.tail] if first is record else []
            first.insert(-1, part.text)
            if part.more:
                unfinished[part.stream] = first
    return b"\n".join(map(b"".join, records))


def message(raw: bytes) -> str:
    """The text of a line, out of its Docker, CRI or journald record."""
    if found := CRI.match(raw):
        raw = raw[found.end() :]
    text = raw.decode(errors="surrogateescape").strip()
    if not text.isascii():
        text = text.translate(WINDOWS)
    return _from_json(text) if text.startswith("{") else text


def _from_json(text: str) -> str:
    try:
        record = json.loads(text)
    except (ValueError, RecursionError):
        return text
    for key in JSON_TEXT_KEYS:
        if isinstance(inner := record.get(key), str):
            # Structured loggers such as dockerd's keep the reason in a field of its own.
            inner += f" {record['error']}" if record.get("error") else ""
            return plain(inner.encode(errors="replace")).decode().strip()
    return text


def origin(text: str, position: int) -> Origin:
    """Who wrote the message at `position`. Ranks that share a pipe can end up on one line."""
    label = found[found.lastindex or 0] if (found := LABEL.match(text)) else ""
    if PID_AND_THREAD.search(text) and (prefix := NCCL_PREFIX.search(text)):
        while " [" in text[prefix.end() : position] and (later := NCCL_PREFIX.search(text, prefix.end(), position)):
            prefix = later
        return Origin(prefix[1], prefix[2], prefix[3], label)
    host = found[found.lastindex or 0] if (found := OTHER_HOSTS.search(text)) else ""
    rank = found[1] if (found := TORCH_RANK.search(text)) else ""
    syslog = SYSLOG_HOST.match(text)
    # A launcher's journal holds other hosts' output too, but a kernel speaks only for itself.
    if syslog and syslog[2]:
        return Origin(syslog[1])
    logged_by = syslog[1] if syslog else ""
    return Origin("" if SOURCE_FILE.search(host) else host, label=label, rank=rank, logged_by=logged_by)


def unlabelled(text: str) -> str:
    found = LABEL.match(f"{text} ")
    return text[found.end() :] if found else text


def printable(text: str) -> str:
    """Text that cannot move the cursor, reorder a line or fail to encode."""
    return UNPRINTABLE.sub(lambda found: " " if found[0] in "\t\r\n" else "\ufffd", text)


def masked_part(part: str, line: str) -> str:
    """A part of a line may hold a secret without the label that gives it away."""
    return without_secrets(part) if without_secrets(part) in without_secrets(line) else MASK


def excerpt(text: str, position: int, width: int = 500) -> str:
    """The line, or the part of a long one around `position`. It is masked first, or a secret could lose its label."""
    text, position = without_secrets(text), len(without_secrets(text[:position]))
    start = max(0, min(position - width // 2, len(text) - width))
    end = start + width
    return ("..." if start else "") + printable(text[start:end]) + ("..." if end < len(text) else "")
