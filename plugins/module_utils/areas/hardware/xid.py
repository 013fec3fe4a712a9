"""The NVIDIA driver's error reports in the kernel log, and what each says about the hardware."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

#: The GPU needs a reset, a reboot or service before jobs can trust it.
FATAL = {
    48: "double-bit ECC error",
    64: "row remapping failed",
    79: "fallen off the bus",
    95: "uncontained memory error",
    140: "unrecovered ECC error",
}
#: The GPU may have recovered, or the driver or firmware may be to blame. Any other Xid is the application's, or noise.
SUSPECT = {
    62: "microcontroller halt",
    63: "memory row remapped",
    92: "many single-bit errors",
    94: "contained memory error",
    109: "context switch timeout",
    119: "GSP timeout",
    120: "GSP error",
    143: "initialisation error",
    **dict.fromkeys((74, 144, 145, 149, 150), "NVLink error"),
}
# MIG adds the instance inside the brackets. An NVSwitch's `SXid` has numbers of its own.
_REPORT = re.compile(r"NVRM: Xid \((?:PCI:)?([0-9a-fA-F:]+)[^)]*\): ([0-9]{1,4}),")


class Xid(NamedTuple):
    #: The PCI address, without its function.
    gpu: str
    code: int
    text: str

    def __str__(self) -> str:
        return f"Xid {self.code} ({FATAL.get(self.code) or SUSPECT[self.code]})"


def hardware_reports(lines: Iterable[str]) -> list[Xid]:
    """The first report of each hardware-class Xid on each GPU."""
    first: dict[tuple[str, int], Xid] = {}
    for line in lines:
        match = _REPORT.search(line)
        if match and (int(match[2]) in FATAL or int(match[2]) in SUSPECT):
            report = Xid(match[1].lower(), int(match[2]), line[match.start() :].strip())
            first.setdefault((report.gpu, report.code), report)
    return list(first.values())
