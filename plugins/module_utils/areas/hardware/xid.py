"""The NVIDIA driver's error reports in the kernel log, and what each says about the hardware.

`check` and `diagnose` both judge an Xid by `classify`, so a new one is one line in `XIDS`.
"""

from __future__ import annotations

import enum
import re
from collections.abc import Iterable
from typing import NamedTuple

from ...formats import regex


class Kind(enum.Enum):
    """A class of Xids. A log signature names one by its value."""

    MEMORY = "memory"
    BUS = "bus"
    #: The driver itself asks for a reset or a reboot.
    RECOVERY = "recovery"
    #: An error of the GPU or of a link that calls for a reset, by its number or by the driver's mark.
    FATAL = "fatal"
    #: An error of the GPU or of a link, from which it may have recovered.
    SUSPECT = "suspect"
    FIRMWARE = "firmware"
    APPLICATION = "application"
    CORRECTED = "corrected"
    #: It follows another Xid, which is the one to judge.
    FALLOUT = "fallout"
    UNLISTED = "unlisted"


#: The GPU needs a reset, a reboot or service before jobs can trust it.
FAULTS = (Kind.MEMORY, Kind.BUS, Kind.RECOVERY, Kind.FATAL)
#: The GPU may have recovered, or the driver or firmware may be to blame.
WARNINGS = (Kind.SUSPECT, Kind.FIRMWARE)
#: A reboot does not mend what these report.
BEYOND_A_RESET = (64, 79)

#: The classes follow the immediate action in NVIDIA's catalogue, docs.nvidia.com/deploy/xid-errors.
XIDS = {
    13: (Kind.APPLICATION, "engine exception"),
    31: (Kind.APPLICATION, "page fault"),
    32: (Kind.APPLICATION, "bad push buffer"),
    43: (Kind.APPLICATION, "channel stopped"),
    45: (Kind.FALLOUT, "clean-up after an earlier error"),
    46: (Kind.FATAL, "GPU stopped processing"),
    48: (Kind.MEMORY, "double-bit ECC error"),
    62: (Kind.SUSPECT, "microcontroller halt"),
    63: (Kind.CORRECTED, "memory row remapped"),
    64: (Kind.MEMORY, "row remapping failed"),
    69: (Kind.APPLICATION, "class error"),
    74: (Kind.SUSPECT, "NVLink error"),
    79: (Kind.BUS, "fallen off the bus"),
    92: (Kind.CORRECTED, "many single-bit errors"),
    94: (Kind.SUSPECT, "contained memory error"),
    95: (Kind.MEMORY, "uncontained memory error"),
    109: (Kind.SUSPECT, "context switch timeout"),
    110: (Kind.FATAL, "security fault"),
    119: (Kind.FIRMWARE, "GSP timeout"),
    120: (Kind.FIRMWARE, "GSP error"),
    121: (Kind.CORRECTED, "C2C error"),
    136: (Kind.FATAL, "link training failed"),
    137: (Kind.CORRECTED, "NVLink privilege error"),
    140: (Kind.MEMORY, "unrecovered ECC error"),
    143: (Kind.SUSPECT, "initialisation error"),
    144: (Kind.SUSPECT, "NVLink error"),
    145: (Kind.SUSPECT, "NVLink error"),
    146: (Kind.SUSPECT, "NVLink error"),
    147: (Kind.SUSPECT, "NVLink error"),
    148: (Kind.SUSPECT, "NVLink error"),
    149: (Kind.SUSPECT, "NVLink error"),
    150: (Kind.SUSPECT, "NVLink error"),
    151: (Kind.FATAL, "key rotation error"),
    154: (Kind.FALLOUT, "recovery action changed"),
    155: (Kind.FATAL, "NVLink error"),
    156: (Kind.FATAL, "resource retired"),
    158: (Kind.FATAL, "fatal timeout"),
    171: (Kind.MEMORY, "uncorrectable DRAM error"),
    172: (Kind.MEMORY, "uncorrectable SRAM error"),
}
#: This Xid names the action that the GPU needs from now on, and the action decides its class.
RECOVERY_ACTION = 154
ACTIONS = {
    "GPU Reset Required": Kind.RECOVERY,
    "Node Reboot Required": Kind.RECOVERY,
    "Drain and Reset": Kind.SUSPECT,
    "Drain P2P": Kind.SUSPECT,
}
_NEW_ACTION = regex.lazy(r"\bto 0x[0-9a-f]+ \(([^)]*)\)")
# The driver states the severity of an NVLink error in the report.
_NON_FATAL = regex.lazy(r"\bnon-?fatal\b", re.IGNORECASE)
_FATAL = regex.lazy(r"\sfatal\s+(?:XC[0-9]|error)", re.IGNORECASE)
# MIG adds the instance inside the brackets. An NVSwitch's `SXid` has numbers of its own.
_REPORT = regex.lazy(r"NVRM: Xid \((?:PCI:)?([0-9a-fA-F:]+)[^)]*\): ([0-9]{1,4}),")


def classify(code: int, text: str) -> tuple[Kind, str]:
    """The class of the report `text`, and its meaning in a few words."""
    kind, meaning = XIDS.get(code, (Kind.UNLISTED, "not in nodemend's table"))
    action = _NEW_ACTION.search(text) if code == RECOVERY_ACTION else None
    if action and action[1] in ACTIONS:
        return ACTIONS[action[1]], action[1]
    if kind in (Kind.SUSPECT, Kind.UNLISTED) and _NON_FATAL.search(text):
        return Kind.CORRECTED, meaning
    if kind is Kind.SUSPECT and _FATAL.search(text):
        return Kind.FATAL, meaning
    return kind, meaning


class Xid(NamedTuple):
    #: The PCI address, without its function.
    gpu: str
    code: int
    text: str

    @property
    def kind(self) -> Kind:
        return classify(self.code, self.text)[0]

    @property
    def address(self) -> str:
        return f"{self.gpu}.0"

    @property
    def is_fault(self) -> bool:
        return self.kind in FAULTS

    @property
    def says_recovered(self) -> bool:
        return self.code == RECOVERY_ACTION and _NEW_ACTION.findall(self.text) == ["None"]

    def __str__(self) -> str:
        return f"Xid {self.code} ({classify(self.code, self.text)[1]})"


def hardware_reports(lines: Iterable[str]) -> list[Xid]:
    """The first report of each hardware-class Xid on each GPU, or the first fatal one.

    Of a GPU's recovery actions only the last counts. `None` also ends the errors before it that a reset mends.
    """
    reports: dict[tuple[str, int], Xid] = {}
    for line in lines:
        match = _REPORT.search(line)
        if not match:
            continue
        report = Xid(match[1].lower(), int(match[2]), line[match.start() :].strip())
        if report.code == RECOVERY_ACTION:
            reports.pop((report.gpu, report.code), None)
        if report.says_recovered:
            reports = {key: it for key, it in reports.items() if it.gpu != report.gpu or it.code in BEYOND_A_RESET}
        first = reports.get((report.gpu, report.code))
        if report.kind in FAULTS + WARNINGS and (first is None or (report.is_fault and not first.is_fault)):
            reports[report.gpu, report.code] = report
    return list(reports.values())
