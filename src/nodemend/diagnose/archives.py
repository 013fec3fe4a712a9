"""Takes a file apart into the logs that it holds: it may be compressed, an archive, or both, one within another."""

import bz2
import contextlib
import gzip
import io
import lzma
import os
import posixpath
import re
import stat
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Any, NamedTuple, Self

import zstandard

from nodemend.errors import BadInput

GIB = 1 << 30
MAX_BYTES = 64 * GIB
MAX_FILES = 100_000
MAX_LAYERS = 4
#: A file may unpack to this much, and to MAX_RATIO times its own size on top.
ALWAYS_UNPACKED = GIB
MAX_RATIO = 500
#: A zip file is read from its end, so one from a pipe or from another archive is first copied to disk.
MAX_COPIED_ZIP = GIB
#: tarfile holds an extended header in memory.
MAX_TAR_HEADER = 1 << 16
HEAD = 512
BLOCK = 1 << 20
# Zstandard can expand 32,768 times, and its decoder takes no limit on output.
ZSTD_BITE = 256
READ_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError, zstandard.ZstdError, tarfile.TarError, zipfile.BadZipFile)
#: Checkpoints, arrays and packages are zip files too, with no log inside.
NOT_A_LOG = re.compile(
    r"""(?ix) (?:^|/) (?: checkpoint | core(?:\.[\d.]+)? | \.DS_Store | \._[^/]* | events\.out\.tfevents\.[^/]* ) $
    | \. (?: pth?(?:\.tar)? | ckpt | distcp | safetensors | bin | gguf | onnx | h5 | keras | np[yz] | pkl
           | arrow | parquet | wandb | nsys-rep | sqlite | png | jpe?g | gif | pdf | pyc | so | whl | swp ) $"""
)


class Unreadable(Exception):
    """A file gave no text, or not all of it."""

    def __init__(self, reason: str, lost: bool = True) -> None:
        super().__init__(reason)
        self.lost = lost


class Member(NamedTuple):
    """`pieces` must be read before the next member is asked for."""

    name: str
    pieces: Iterator[bytes]


class _Stream(io.RawIOBase):
    """Pieces as a file, which is what the decompressors take."""

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self.pieces, self.piece = pieces, io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (length := self.piece.readinto(buffer)) and (piece := next(self.pieces, None)) is not None:
            self.piece = io.BytesIO(piece)
        return length


def _pieces(stream: Any) -> Iterator[bytes]:
    # read() would throw away what it had gathered when it met damage.
    return iter(partial(stream.read1, BLOCK), b"")


def _failing(error: Exception, before: bytes = b"") -> Iterator[bytes]:
    yield before
    raise error


def _peek(pieces: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """The first bytes, and all of the pieces again, because a pipe cannot seek."""

    def again() -> Iterator[bytes]:
        yield head
        # A terminal reports its end only once.
        yield from pieces if len(head) >= HEAD else ()

    head = b""
    try:
        while len(head) < HEAD and (piece := next(pieces, None)) is not None:
            head += piece
    except (*READ_ERRORS, Unreadable) as error:
        return b"", _failing(error, head)
    return head[:HEAD], again()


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


def _streams(decompressor: Callable[[], Any], raw: Any) -> Iterator[bytes]:
    """The readers of bz2 and lzma take damage at the start of a later stream for the end of the file."""
    rest = b""
    while bite := rest or raw.read(io.DEFAULT_BUFFER_SIZE):
        if not (bite := bite.lstrip(b"\0")):  # Padding may follow a stream.
            rest = b""
            continue
        stream = decompressor()
        yield stream.decompress(bite, BLOCK)
        while not stream.eof:
            bite = raw.read(io.DEFAULT_BUFFER_SIZE) if stream.needs_input else b""
            if stream.needs_input and not bite:
                raise EOFError("the file ends inside a stream")
            yield stream.decompress(bite, BLOCK)
        rest = stream.unused_data


#: By the pattern of the first bytes.
DECOMPRESSORS: dict[bytes, Callable[[Any], Iterator[bytes]]] = {
    rb"\x1f\x8b": lambda raw: _pieces(gzip.open(raw)),  # noqa: SIM115
    rb"\xfd7zXZ\x00|\x5d\x00\x00": partial(_streams, lzma.LZMADecompressor),
    rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)": partial(_streams, bz2.BZ2Decompressor),
    rb"\x28\xb5\x2f\xfd|\x50\x2a\x4d\x18": _zstd,  # pzstd starts with a skippable frame
}
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_ZIP_ENTRY = b"PK\x01\x02"
_TAR = re.compile(rb"(?s).{257}ustar(?:\x0000|  \x00)")


class _TarHeader(tarfile.TarInfo):
    @classmethod
    def frombuf(cls, buf: bytes | bytearray, encoding: str, errors: str) -> Self:
        """tarfile takes a header that is damaged or missing for the end of the archive."""
        try:
            header = super().frombuf(buf, encoding, errors)
        except tarfile.HeaderError as error:
            if buf == bytes(tarfile.BLOCKSIZE):
                raise
            raise tarfile.ReadError(str(error)) from None
        if header.size < 0 or (header.type in b"xXgLK" and header.size > MAX_TAR_HEADER):
            raise tarfile.ReadError("a header has an impossible size")
        return header


class Unpacker:
    """Holds one file, with all that is inside it, to the limits. `count_file` is called for each in an archive."""

    def __init__(self, name: str, count_file: Callable[[], None]) -> None:
        self._name, self._count_file = name, count_file
        self._read = self._unpacked = 0

    def members(self, file: IO[bytes]) -> Iterator[Member]:
        # A checkpoint may be of any size: its first block shows that it is no log.
        if not NOT_A_LOG.search(self._name):
            with contextlib.suppress(io.UnsupportedOperation):
                self._require_size(os.fstat(file.fileno()).st_size)
        seekable = file if file.seekable() and file.tell() == 0 else None
        return self._members(self._name, self._counted_input(file), 0, seekable)

    def _require_size(self, size: int) -> None:
        if size > MAX_BYTES:
            raise BadInput(f"{self._name} is larger than the limit of {MAX_BYTES // GIB} GiB; give the job's part")

    def _counted_input(self, file: IO[bytes]) -> Iterator[bytes]:
        while piece := file.read(BLOCK):
            self._read += len(piece)
            self._require_size(self._read)
            yield piece
            if len(piece) < BLOCK:
                return

    def _counted_output(self, pieces: Iterator[bytes]) -> Iterator[bytes]:
        for piece in pieces:
            self._unpacked += len(piece)
            self._require_size(self._unpacked)
            if self._unpacked > ALWAYS_UNPACKED + MAX_RATIO * self._read:
                raise BadInput(
                    f"{self._name} unpacks to more than the limit of {ALWAYS_UNPACKED // GIB} GiB "
                    f"plus {MAX_RATIO} times its size; if it is a log, unpack it first"
                )
            yield piece

    def _members(
        self, name: str, pieces: Iterator[bytes], layers: int, seekable: IO[bytes] | None = None
    ) -> Iterator[Member]:
        head, pieces = _peek(pieces)
        decompress = next((each for magic, each in DECOMPRESSORS.items() if re.match(magic, head)), None)
        is_zip = head.startswith(_ZIP) and not NOT_A_LOG.search(name)
        if not (decompress or is_zip or _TAR.match(head)):
            yield Member(name, pieces)
            return
        if layers == MAX_LAYERS:
            raise BadInput(f"{name} is packed in more than the limit of {MAX_LAYERS} layers; unpack it first")
        if decompress:
            unpacked = self._counted_output(decompress(io.BufferedReader(_Stream(pieces))))
            yield from self._members(name, unpacked, layers + 1)
            return
        is_empty = True
        try:
            for inner in self._zip(pieces, seekable) if is_zip else self._tar(pieces):
                is_empty = False
                yield from self._members(f"{name}/{inner.name}", inner.pieces, layers + 1)
        except READ_ERRORS as error:
            yield Member(name, _failing(error))
        except (ValueError, IndexError, NotImplementedError, OverflowError, RecursionError) as error:
            # What zipfile and tarfile raise for some damaged headers.
            yield Member(name, _failing(Unreadable(f"a damaged archive ({error})")))
        else:
            if is_empty:
                yield Member(name, _failing(Unreadable("the archive holds no files", lost=False)))

    def _tar(self, pieces: Iterator[bytes]) -> Iterator[Member]:
        stream = _Stream(pieces)
        with tarfile.open(fileobj=stream, mode="r|", tarinfo=_TarHeader, bufsize=tarfile.BLOCKSIZE * 16) as archive:
            for entry in archive:
                self._count_file()
                name = posixpath.normpath(entry.name)
                if entry.isfile():
                    content = _pieces(archive.extractfile(entry))
                    # Only a sparse file is larger than its part of the archive.
                    yield Member(name, self._counted_output(content) if entry.issparse() else content)
                elif entry.issym() and _leads_outside(name, entry.linkname):
                    yield Member(name, _failing(Unreadable("a link to a file that is not in the archive")))
            # Reading to the end also makes a decompressor test its checksum.
            if any(piece.strip(b"\0") for piece in iter(partial(archive.fileobj.read, BLOCK), b"")):
                raise tarfile.ReadError("more data follows the end of the archive")

    def _zip(self, pieces: Iterator[bytes], file: IO[bytes] | None) -> Iterator[Member]:
        with contextlib.ExitStack() as stack:
            if file:
                self._read = file.seek(0, os.SEEK_END)
            else:
                file = stack.enter_context(tempfile.TemporaryFile())
                self._copy(pieces, file)
            archive = stack.enter_context(zipfile.ZipFile(file))
            _require_whole_directory(archive)
            for entry in archive.infolist():
                self._count_file()
                if entry.file_size or not entry.is_dir():
                    yield Member(entry.filename, self._counted_output(_zip_content(archive, entry)))

    def _copy(self, pieces: Iterator[bytes], file: IO[bytes]) -> None:
        for piece in pieces:
            file.write(piece)
            if file.tell() > MAX_COPIED_ZIP:
                raise BadInput(
                    f"{self._name}: a zip file in a pipe or an archive is larger than the limit of "
                    f"{MAX_COPIED_ZIP // GIB} GiB; give it as a file of its own"
                )


def _leads_outside(name: str, target: str) -> bool:
    return posixpath.normpath(posixpath.join(posixpath.dirname(name), target)).startswith(("/", "../"))


def _require_whole_directory(archive: zipfile.ZipFile) -> None:
    """zipfile does not count the entries, so one with a damaged length swallows those after it unnoticed."""
    entries = archive.infolist()
    swallowed = any(_ZIP_ENTRY in entry.comment + entry.extra + entry.orig_filename.encode() for entry in entries)
    if swallowed or (archive.start_dir and not entries):
        raise zipfile.BadZipFile("its directory is incomplete")


def _zip_content(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Iterator[bytes]:
    is_encrypted = entry.flag_bits & 1
    # zipfile puts no limit on what one read of its other methods expands to.
    if is_encrypted or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Unreadable("encrypted, or not compressed with deflate; unpack it first")
    if stat.S_ISLNK(entry.external_attr >> 16):
        raise Unreadable("a link, not the file")
    try:
        with archive.open(entry) as content:
            yield from _pieces(content)
    except (ValueError, NotImplementedError, OverflowError) as error:
        raise zipfile.BadZipFile(str(error)) from None
