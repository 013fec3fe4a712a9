"""The NVIDIA driver: what the kernel says about it, and the one place that runs nvidia-smi."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..node import NOT_FOUND, CannotLook, Node, remembered
from . import hardware

VERSION_FILE = "/proc/driver/nvidia/version"
#: Two or three parts with leading zeros, such as 550.127.05, so versions compare as strings.
VERSION = r"[0-9]{3,}\.[0-9]+(?:\.[0-9]+)?"
#: Where the GPU Operator's driver container shows its root on the host.
OPERATOR_ROOT = "/run/nvidia/driver"
_FIELDS = ("pci.bus_id", "ecc.errors.uncorrected.volatile.total")
#: A driver that predates these refuses the whole query.
_FABRIC_FIELDS = ("fabric.state", "fabric.status")
_ADDRESS = re.compile(r"0*([0-9a-f]{4,}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7])")


class Gpu(NamedTuple):
    """One row of nvidia-smi. A value that the GPU does not support is empty."""

    address: str
    #: Uncorrected ECC errors since the driver was loaded.
    ecc_errors: str = ""
    fabric_state: str = ""
    fabric_status: str = ""


class Report(NamedTuple):
    gpus: list[Gpu]
    #: What nvidia-smi printed besides its rows, such as the name of a GPU that it cannot reach.
    complaints: list[str]
    ok: bool


def _banner(node: Node) -> str:
    return node.value(VERSION_FILE).partition("\n")[0]


@remembered
def driver_version(node: Node) -> str | None:
    """The version of the loaded kernel module, or None if there is none."""
    found = re.search(rf"\s({VERSION})(?!\S)", _banner(node))
    return found[1] if found else node.value("/sys/module/nvidia/version") or None


def is_open_module(node: Node) -> bool:
    return "Open Kernel Module" in _banner(node)


def from_operator(node: Node) -> bool:
    """Whether the driver comes in a container, which then also holds its libraries and Fabric Manager."""
    return node.exists(f"{OPERATOR_ROOT}/usr/bin/nvidia-smi")


def switches(node: Node) -> list[hardware.Device]:
    """NVSwitches that show on the bus. nForce chipsets have the same vendor and class, and lower device ids."""
    return [
        device
        for device in hardware.pci_devices(node)
        if (device.vendor, device.kind) == (hardware.NVIDIA, 0x0680) and device.device >= 0x1000
    ]


def _parse(text: str, ok: bool) -> Report:
    report = Report([], [], ok)
    for line in filter(None, map(str.strip, text.splitlines())):
        first, *cells = (cell.strip() for cell in line.split(",", len(Gpu._fields) - 1))
        address = _ADDRESS.fullmatch(first.lower())
        if address:
            values = ("" if cell.strip("[]") in ("N/A", "Not Supported") else cell for cell in cells)
            report.gpus.append(Gpu(address[1], *values))
        else:
            report.complaints.append(line)
    return report


@remembered
def smi(node: Node) -> Report | None:
    """What nvidia-smi says, or None if there is none to ask. One that hangs raises `CannotLook`, at one time-out's cost."""
    # Without a driver nvidia-smi would load one, and a check changes nothing.
    if driver_version(node) is None:
        return None
    for fields in (_FIELDS + _FABRIC_FIELDS, _FIELDS):
        result = node.run("nvidia-smi", f"--query-gpu={','.join(fields)}", "--format=csv,noheader")
        if "not a valid field" not in result.out + result.err:
            break
    return None if result.rc == NOT_FOUND else _parse(f"{result.out}\n{result.err}", result.ok)


def answering_gpus(node: Node) -> list[Gpu]:
    """The rows of `smi`, for checks that leave it to `driver.responds` to say why there are none."""
    try:
        report = smi(node)
    except CannotLook:
        return []
    return report.gpus if report else []
