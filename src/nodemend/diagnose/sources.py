"""Turns paths into chunks of UTF-8 text that end at line ends, in bounded memory."""

import codecs
import contextlib
import itertools
import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import IO

from ansible_collections.nodemend.gpu.plugins.module_utils.formats.redaction import without_secrets
from nodemend.diagnose.archives import MAX_FILES, NOT_A_LOG, READ_ERRORS, Member, Unpacker, Unreadable
from nodemend.diagnose.lines import printable
from nodemend.diagnose.model import Skipped
from nodemend.errors import BadInput

__all__ = ["Unreadable", "chunks", "files", "logs", "name", "text_of"]

CHUNK = 1 << 20
OVERLAP = 4096
SAMPLE = 1 << 16
MAX_FOLDER_DEPTH = 32
CONTROL_BYTES = bytes(set(range(1, 32)) - set(b"\a\b\t\n\v\f\r\x1b"))
#: Programs, core files and pictures.
NOT_TEXT = (b"\x7fELF", b"\x89PNG", b"\xff\xd8\xff")
#: lz4, compress, 7-Zip, RAR, lzip, lzop and a systemd journal. A small one can have few enough control bytes for text.
UNREAD_FORMATS = (b"\x04\x22\x4d\x18", b"\x1f\x9d", b"7z\xbc\xaf", b"Rar!\x1a", b"LZIP\x01", b"\x89LZO", b"LPKSHHRH")


def name(path: str) -> str:
    return "-" if path == "-" else printable(without_secrets(path))


def _file_counter() -> Callable[[], None]:
    numbers = itertools.count(1)

    def count_file() -> None:
        if next(numbers) > MAX_FILES:
            raise BadInput(f"there are more files than the limit of {MAX_FILES:,}; give only the logs of one job")

    return count_file


def files(paths: Sequence[str], skip: Callable[[Skipped], None]) -> Iterator[str]:
    """Each file once."""
    seen, count_file = set(), _file_counter()
    for path in paths:
        found = _walk(path, skip, count_file) if path != "-" and os.path.isdir(path) else [path]
        if not found:
            skip(Skipped(name(path), "the directory holds no files", lost=False))
        for file in found:
            if (real := os.path.realpath(file)) not in seen:
                seen.add(real)
                yield file


def _walk(top: str, skip: Callable[[Skipped], None], count_file: Callable[[], None]) -> list[str]:
    def refused(error: OSError) -> None:
        skip(Skipped(name(error.filename), str(error.strerror), lost=True))

    found: list[str] = []
    inside = os.path.join(os.path.realpath(top), "")
    for folder, folders, names in os.walk(top, onerror=refused):
        if folder.removeprefix(top).lstrip(os.sep).count(os.sep) >= MAX_FOLDER_DEPTH:
            raise BadInput(f"{name(top)} has directories deeper than the limit of {MAX_FOLDER_DEPTH} levels")
        folders[:] = sorted(child for child in folders if not child.startswith("."))
        for path in (os.path.join(folder, child) for child in (*sorted(names), *folders)):
            count_file()
            # Reading a FIFO here would wait for ever. A link that leads nowhere is kept, so that it is reported.
            if os.path.isfile(path) or not os.path.exists(path):
                found.append(path)
            elif os.path.isdir(path) and not os.path.join(os.path.realpath(path), "").startswith(inside):
                skip(Skipped(name(path), "a link to another directory; name it to have it read", lost=True))
    return found


def _open(path: str) -> contextlib.AbstractContextManager[IO[bytes]]:
    if path == "-":
        if sys.stdin is None:
            raise Unreadable("standard input is closed")
        return contextlib.nullcontext(sys.stdin.buffer)
    mode = os.stat(path).st_mode
    if (stat.S_ISCHR(mode) or stat.S_ISBLK(mode)) and path not in (os.devnull, "/dev/stdin"):
        raise Unreadable("a device, not a log")
    return open(path, "rb")


def _unreadable(error: Exception) -> Unreadable:
    return Unreadable(getattr(error, "strerror", None) or printable(f"damaged or cut short ({error})"))


def logs(paths: Sequence[str], skip: Callable[[Skipped], None]) -> Iterator[tuple[str, Iterator[bytes]]]:
    """Each log's name and text, those in archives too. The text raises Unreadable after what precedes any damage."""
    count_file = _file_counter()
    for path in files(paths, skip):
        try:
            with _open(path) as file:
                for member in Unpacker(name(path), count_file).members(file):
                    yield name(member.name), _chunks(member)
        except (OSError, Unreadable) as error:
            skip(Skipped(name(path), str(_unreadable(error) if isinstance(error, OSError) else error), lost=True))


def chunks(path: str) -> Iterator[bytes]:
    """The text of one file. What precedes any damage is still yielded before Unreadable is raised."""

    def fail(skipped: Skipped) -> None:
        raise Unreadable(skipped.reason, skipped.lost)

    for _, text in logs([path], fail):
        yield from text


def text_of(file: str, pieces: Iterator[bytes]) -> Iterator[bytes]:
    """The text of a log that is no archive, from pieces of any size."""
    _keep_freed_chunks()
    return _whole_lines(_text(file, _gathered(pieces)))


def _chunks(member: Member) -> Iterator[bytes]:
    try:
        yield from text_of(member.name, member.pieces)
    except READ_ERRORS as error:
        raise _unreadable(error) from error


@cache
def _keep_freed_chunks() -> None:
    """Once glibc has freed a block this large it keeps smaller ones, and no chunk needs new pages from the kernel."""
    bytes(8 * CHUNK)


def _gathered(pieces: Iterator[bytes]) -> Iterator[bytes]:
    block = bytearray()
    try:
        for piece in pieces:
            if not block and len(piece) == CHUNK:
                yield piece
                continue
            block += piece
            while len(block) >= CHUNK:
                yield bytes(block[:CHUNK])
                del block[:CHUNK]
    except READ_ERRORS:
        if block:
            yield bytes(block)
        raise
    yield bytes(block)


def _text(file: str, blocks: Iterator[bytes]) -> Iterator[bytes]:
    head = next(blocks)
    if not head:
        raise Unreadable("the file is empty", lost=False)
    if head.startswith(UNREAD_FORMATS):
        raise Unreadable("a binary file in a format that is not read; unpack it, or export it as text")
    # Any other binary file may be a log that is packed, encrypted or damaged.
    binary = Unreadable("a binary file, not a log", lost=not (head.startswith(NOT_TEXT) or NOT_A_LOG.search(file)))
    if encoding := _wide_encoding(head[:SAMPLE]):
        blocks = (text.encode() for text in codecs.iterdecode(itertools.chain([head], blocks), encoding, "replace"))
        head = next(blocks, b"")
    # A crash or a log rotation leaves runs of NUL in real logs, so those do not make a file binary.
    has_nul = False
    while not head.strip(b"\0 \t\r\n"):
        has_nul = has_nul or b"\0" in head
        following = next(blocks, None)
        if following is None:
            raise binary if has_nul else Unreadable("the file is empty", lost=False)
        yield head
        head = following
    sample = head.strip(b"\0")[:SAMPLE].replace(b"\0", b"")
    if len(sample) - len(sample.translate(None, CONTROL_BYTES)) > len(sample) // 20:
        raise binary
    blocks = itertools.chain([head], blocks)
    if b"\n" not in head.rstrip():
        blocks = (block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") for block in blocks)
    yield from blocks


def _wide_encoding(head: bytes) -> str | None:
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    even, odd, half = head[::2].count(0), head[1::2].count(0), len(head) // 2
    if max(even, odd) > 0.8 * half and min(even, odd) < 0.05 * half:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _whole_lines(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Cut at line ends. A line longer than a chunk comes in pieces that overlap, so no message is cut in two."""
    rest = b""
    try:
        for block in blocks:
            if cut := block.rfind(b"\n") + 1:
                yield rest + memoryview(block)[:cut]
                rest = block[cut:]
            else:
                rest += block
                if len(rest) >= CHUNK:
                    yield rest
                    rest = rest[-OVERLAP:]
    except READ_ERRORS:
        if rest:
            yield rest
        raise
    if rest:
        yield rest + b"\n"
