"""Access Control Services (ACS) in a PCI Express device's configuration space."""

from __future__ import annotations

from typing import Callable

#: Where extended capabilities begin.
EXTENDED = 0x100
#: The control register, as setpci names it.
ACS_CONTROL = "ECAP_ACS+0x6.w"

_ACS = 0x000D
#: From bit 0 up, as lspci names them.
_BITS = ("SrcValid", "TransBlk", "ReqRedir", "CmpltRedir", "UpstreamFwd", "EgressCtrl", "DirectTrans")
#: The bits that keep peer traffic from taking the direct way. `pci=disable_acs_redir` clears the same three.
_REDIRECTING = 0x04 | 0x08 | 0x20


def acs_control(read: Callable[[int, int], bytes]) -> int | None:
    """The control register, or None without the capability. `read(offset, size)` is asked only for what is needed."""
    offset, seen = EXTENDED, set()
    while offset >= EXTENDED and offset not in seen:
        seen.add(offset)
        # Only the header: after that of another capability comes the device's serial number.
        header = int.from_bytes(read(offset, 4), "little")
        if header & 0xFFFF == _ACS:
            control = read(offset + 6, 2)
            return int.from_bytes(control, "little") if len(control) == 2 else None
        offset = header >> 20 & 0xFFC
    return None


def redirects(control: int) -> bool:
    return bool(control & _REDIRECTING)


def describe(control: int) -> str:
    return " ".join([f"{control:04x}", *(f"{name}+" for bit, name in enumerate(_BITS) if control >> bit & 1)])
