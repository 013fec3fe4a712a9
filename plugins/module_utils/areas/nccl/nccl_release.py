"""NCCL's version as packages, wheels and the library itself spell it, and the CUDA version in it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import IO, NamedTuple, Tuple

from ...formats import regex
from ...formats.package_version import dotted, order

Numbers = Tuple[int, ...]

_VERSION = regex.lazy(r"(?:[0-9]+:)?([0-9]+)\.([0-9]+)\.([0-9]+)(?:-([0-9]+))?(?:.*?\+cuda([0-9]+)\.([0-9]+))?")
_BANNER = regex.lazy(rb"NCCL version ([0-9]{1,3}\.[0-9]{1,3}\.[0-9]{1,3}[\w.+-]{0,40})[^\w.+-]")
_CHUNK, _OVERLAP, _MOST_CHUNKS = 1 << 20, 128, 2048
#: The first driver branch of each CUDA version.
_DRIVERS = {
    410: (10, 0), 418: (10, 1), 440: (10, 2), 450: (11, 0), 455: (11, 1), 460: (11, 2), 465: (11, 3), 470: (11, 4),
    495: (11, 5), 510: (11, 6), 515: (11, 7), 520: (11, 8), 525: (12, 0), 530: (12, 1), 535: (12, 2), 545: (12, 3),
    550: (12, 4), 555: (12, 5), 560: (12, 6), 570: (12, 8), 575: (12, 9), 580: (13, 0), 590: (13, 1),
}  # fmt: skip
#: The oldest compute capability that a major version of CUDA compiles for. Its drivers still run older GPUs.
_OLDEST_GPU = {13: (7, 5)}


class Build(NamedTuple):
    release: Numbers
    revision: str = ""
    #: Major and minor, only the major for a wheel, or empty if the version does not say.
    cuda: Numbers = ()

    def __str__(self) -> str:
        return dotted(self.release) + (f"+cuda{dotted(self.cuda)}" if self.cuda else "")

    def satisfies(self, pin: Build) -> bool:
        return self.release == pin.release and pin.revision in ("", self.revision) and pin.cuda in ((), self.cuda)

    def lacks_code_for(self, gpus: Iterable[Numbers]) -> list[Numbers]:
        """Those of the compute capabilities that are too old for this build. What is not known is not refused."""
        oldest = max((gpu for major, gpu in _OLDEST_GPU.items() if self.cuda >= (major,)), default=())
        return [gpu for gpu in gpus if gpu and gpu < oldest]

    def suits_none_of(self, gpus: Sequence[Numbers]) -> bool:
        return bool(gpus) and len(self.lacks_code_for(gpus)) == len(gpus)

    def runs_on(self, driver: int | None) -> bool:
        """From CUDA 11 on, a driver runs every minor version of its major one. What is not known is not refused."""
        if not self.cuda or driver is None or driver > max(_DRIVERS):
            return True
        significant = 1 if self.cuda[0] >= 11 else 2
        return self.cuda[:significant] <= cuda_of(driver)[:significant]


def parse(version: str) -> Build | None:
    """Read `2.21.5-1+cuda12.4`, a wheel's `2.26.2.post1`, conda's `2.21.5.1` or Debian's `2.22.3-1-3`."""
    match = _VERSION.match(version)
    if not match:
        return None
    cuda = (int(match[5]), int(match[6])) if match[5] else ()
    return Build(tuple(map(int, match.group(1, 2, 3))), match[4] or "", cuda)


def cuda_of(driver: int) -> Numbers:
    """The CUDA version that a driver branch came with."""
    return max((cuda for first, cuda in _DRIVERS.items() if first <= driver), default=(9, 2))


def banner(file: IO[bytes]) -> Build | None:
    """The version that is compiled into the library. Some CUDA 13 builds hold it only in pieces."""
    tail = b""
    for _ in range(_MOST_CHUNKS):
        chunk = file.read(_CHUNK)
        match = _BANNER.search(tail + (chunk or b"\0"))
        if match or not chunk:
            return parse(match[1].decode()) if match else None
        tail = (tail + chunk)[-_OVERLAP:]
    return None


def choose(
    versions: Iterable[str], pin: Build, driver: int | None, present: Numbers = (), gpus: Sequence[Numbers] = ()
) -> str | None:
    """The package version for `pin` that suits the GPUs and the driver best, in the `present` CUDA major if it can."""
    builds = {version: build for version in versions if (build := parse(version)) and build.satisfies(pin)}

    def merit(version: str) -> tuple[object, ...]:
        cuda = builds[version].cuda
        native = bool(cuda) and driver is not None and cuda <= cuda_of(driver)
        # The newest that the driver knows in full; failing that the oldest, which asks least of it.
        nearness = cuda if native else tuple(-number for number in cuda)
        return not builds[version].lacks_code_for(gpus), cuda[:1] == present[:1] != (), native, nearness, order(version)

    usable = (version for version, build in builds.items() if build.runs_on(driver) and not build.suits_none_of(gpus))
    return max(usable, key=merit, default=None)
