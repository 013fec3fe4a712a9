"""An amount of memory that may be unlimited."""

from __future__ import annotations

import re
from dataclasses import dataclass

KIB = 1024
RLIM_INFINITY = 2**64 - 1
_UNITS = "KMGTPE"


@dataclass(frozen=True, order=True)
class Size:
    bytes: int

    @classmethod
    def parse(cls, text: str) -> Size:
        """As a person writes it: `unlimited`, a number of KiB, or a size such as `64G` or `1.5 GiB`."""
        if text.strip().lower() in ("unlimited", "infinity", "-1"):
            return UNLIMITED
        match = re.fullmatch(r"([0-9]{1,30})|([0-9]{1,30}(?:\.[0-9]+)?) ?([KMGTPE])(?:I?B)?", text.strip().upper())
        if not match:
            raise ValueError("give `unlimited`, a number of KiB, or a size such as 64G")
        kib = int(match[1]) if match[1] else int(float(match[2]) * KIB ** _UNITS.index(match[3]))
        return cls(min(kib * KIB, RLIM_INFINITY))

    @property
    def unlimited(self) -> bool:
        return self.bytes >= RLIM_INFINITY

    @property
    def kib(self) -> int:
        return self.bytes // KIB

    @property
    def ulimit(self) -> int:
        """As Docker takes a limit: in bytes, or -1 for none."""
        return -1 if self.unlimited else self.bytes

    def __str__(self) -> str:
        if self.unlimited:
            return "unlimited"
        for power in range(len(_UNITS), 0, -1):
            if self.bytes and self.bytes % KIB**power == 0:
                return f"{self.bytes // KIB**power} {_UNITS[power - 1]}iB"
        return f"{self.bytes} bytes"


UNLIMITED = Size(RLIM_INFINITY)
