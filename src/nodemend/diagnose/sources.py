"""Turns paths into chunks of UTF-8 text that end at line ends, in bounded memory."""

import bz2
import codecs
import contextlib
import gzip
import io
import itertools
import lzma
import os
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from typing import Any

import zstandard

from nodemend.diagnose.lines import printable
from nodemend.diagnose.model import Skipped

CHUNK = 1 << 20
OVERLAP = 4096
SAMPLE = 1 << 16
CONTROL_BYTES = bytes(set(range(1, 32)) - set(b"\a\b\t\n\v\f\r\x1b"))
# Zstandard can expand 32,768 times, and its decoder takes no limit on output.
ZSTD_BITE = 256
READ_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError, zstandard.ZstdError)


class Unreadable(Exception):
    """A file gave no text, or not all of it."""

    def __init__(self, reason: str, lost: bool = True) -> None:
        super().__init__(reason)
        self.lost = lost


def name(path: str) -> str:
    return "-" if path == "-" else printable(path)


def files(paths: Sequence[str], skip: Callable[[Skipped], None]) -> Iterator[str]:
    """Each file once. In a directory only regular files count, since reading a FIFO there would wait for ever."""
    seen = set()
    for path in paths:
        found = _walk(path, skip) if path != "-" and os.path.isdir(path) else [path]
        if not found:
            skip(Skipped(name(path), "the directory holds no files", lost=False))
        for file in found:
            if (real := os.path.realpath(file)) not in seen:
                seen.add(real)
                yield file


def _walk(top: str, skip: Callable[[Skipped], None]) -> list[str]:
    def refused(error: OSError) -> None:
        skip(Skipped(name(error.filename), str(error.strerror), lost=True))

    found: list[str] = []
    for folder, folders, names in os.walk(top, onerror=refused):
        folders[:] = sorted(child for child in folders if not child.startswith("."))
        found += filter(os.path.isfile, (os.path.join(folder, child) for child in sorted(names)))
    return found


def chunks(path: str) -> Iterator[bytes]:
    """The file's text. What precedes any damage is still yielded before Unreadable is raised."""
    if path == "-" and sys.stdin is None:
        raise Unreadable("standard input is closed")
    try:
        with contextlib.nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as stream:
            yield from _whole_lines(_text(_decompressed(stream)))
    except READ_ERRORS as error:
        raise Unreadable(getattr(error, "strerror", None) or f"damaged or cut short ({error})") from error


class _Replay(io.RawIOBase):
    """A stream with its first bytes put back, because a pipe cannot seek."""

    def __init__(self, head: bytes, rest: Any) -> None:
        self.head, self.rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return int(self.head.readinto(buffer) or self.rest.readinto(buffer))


def _zstd(raw: Any) -> Iterator[bytes]:
    """The library's own reader takes a file that stops in mid-frame for a whole one."""
    decompressor = zstandard.ZstdDecompressor()
    frame, rest = None, b""
    while bite := rest or raw.read(ZSTD_BITE):
        frame = frame or decompressor.decompressobj()
        yield frame.decompress(bite)
        frame, rest = (None, frame.unused_data) if frame.eof else (frame, b"")
    if frame:
        raise EOFError("the file ends inside a frame")


def _pieces(opener: Callable[[Any], Any], raw: Any) -> Iterator[bytes]:
    # read() would throw away what it had gathered when it met damage.
    return iter(partial(opener(raw).read1, CHUNK), b"")


DECOMPRESSORS: dict[bytes, Callable[[Any], Iterator[bytes]]] = {
    b"\x1f\x8b": partial(_pieces, gzip.open),
    b"\xfd7zXZ\x00": partial(_pieces, lzma.open),
    b"BZh91AY&SY": partial(_pieces, bz2.open),
    b"\x28\xb5\x2f\xfd": _zstd,
    b"\x50\x2a\x4d\x18": _zstd,  # pzstd starts with a skippable frame
}


@cache
def _keep_freed_chunks() -> None:
    """Once glibc has freed a block this large it keeps smaller ones, and no chunk needs new pages from the kernel."""
    bytes(8 * CHUNK)


def _decompressed(stream: Any) -> Iterator[bytes]:
    _keep_freed_chunks()
    head = stream.read(CHUNK)
    for magic, decompress in DECOMPRESSORS.items():
        if head.startswith(magic):
            return _gathered(decompress(io.BufferedReader(_Replay(head, stream))))
    # A terminal reports its end only once.
    rest = iter(partial(stream.read, CHUNK), b"") if len(head) == CHUNK else ()
    return itertools.chain([head], rest)


def _gathered(pieces: Iterator[bytes]) -> Iterator[bytes]:
    block = bytearray()
    try:
        for piece in pieces:
            block += piece
            while len(block) >= CHUNK:
                yield bytes(block[:CHUNK])
                del block[:CHUNK]
    except READ_ERRORS:
        if block:
            yield bytes(block)
        raise
    yield bytes(block)


def _text(blocks: Iterator[bytes]) -> Iterator[bytes]:
    head = next(blocks)
    if not head:
        raise Unreadable("the file is empty", lost=False)
    if encoding := _wide_encoding(head[:SAMPLE]):
        blocks = (text.encode() for text in codecs.iterdecode(itertools.chain([head], blocks), encoding, "replace"))
        head = next(blocks, b"")
    # A crash or a log rotation leaves runs of NUL in real logs, so those do not make a file binary.
    while not head.strip(b"\0 \t\r\n"):
        following = next(blocks, None)
        if following is None:
            raise Unreadable("a binary file, not a log" if b"\0" in head else "the file is empty", lost=False)
        yield head
        head = following
    sample = head.strip(b"\0")[:SAMPLE].replace(b"\0", b"")
    if len(sample) - len(sample.translate(None, CONTROL_BYTES)) > len(sample) // 20:
        raise Unreadable("a binary file, not a log", lost=False)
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
