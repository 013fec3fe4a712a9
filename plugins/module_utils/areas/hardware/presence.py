"""Whether the driver has every GPU, and for one that it lacks, what the kernel log says of the cause."""

from __future__ import annotations

import re

from ...finding import Check, Finding, Judge, Remedy
from ...formats import regex
from ...formats.text import count, distinct
from ...node import CannotLook, Node
from ...policy import Policy
from ...system import driver_files, hardware, kernel_log, nvidia
from . import read, reset

GPUS = Check(
    "hardware.gpus",
    "The driver has every GPU on the bus",
    "A job that is given a GPU which the driver lacks fails at once. The PCI devices in sysfs are compared with those "
    "that the driver has claimed and those that nvidia-smi lists. GPUs kept for virtual machines do not count. The "
    "kernel log tells a GPU that never initialised from one that was lost.",
)
_VENDOR = "give the vendor the output of nvidia-bug-report.sh"
_FIRMWARE = "In the BIOS, turn on Above 4G Decoding and Resizable BAR, and turn off CSM"
LOST = (
    "The GPU was lost from the bus. Drain the node and cycle its power, since a reboot may not bring it back. "
    f"If it goes again, check its seating, power and cooling, and {_VENDOR}"
)
#: What the driver says, and what to do about it. The first that fits is taken, so the particular ones come first.
_CAUSES = (
    (r"fallen off the bus|GPU is lost", LOST),
    (r"necessary power cables", "The GPU lacks power. Drain the node, and connect all of its power cables"),
    (
        r"requires (?:use of )?the NVIDIA open kernel modules",
        "This GPU runs only with NVIDIA's open kernel modules. Install those in place of the proprietary ones",
    ),
    (
        r"not supported by open nvidia\.ko",
        "The open kernel modules cannot run this GPU. Install the proprietary ones in their place",
    ),
    (
        r"not supported by the NVIDIA \S+ driver|supported through the NVIDIA \S+ Legacy",
        "This driver does not support the GPU. Install a branch that does; the kernel log may name it",
    ),
    (
        r"I/O region assigned to your NVIDIA device is invalid",
        f"The firmware gave the GPU no address space. {_FIRMWARE}; or boot with `pci=realloc`",
    ),
    (
        r"No firmware image found",
        "The driver found no GSP firmware. Reinstall the driver with its firmware package, and reboot",
    ),
)
_NEVER_INITIALISED = (
    f"The GPU never initialised. {_FIRMWARE}; in a virtual machine, give it a 64-bit PCI window large enough for the "
    f"GPU's memory. If it worked with these settings before, cycle the node's power, then {_VENDOR}"
)
_FAILED_LATER = (
    "The GPU ran, reported an error, and now does not initialise. Drain the node and cycle its power. "
    f"If it stays away, {_VENDOR}"
)
_UNCLAIMED = (
    "The driver never took the GPU. See that no `driver_override` or rule keeps it for another driver, that this "
    "driver supports it, and that the BIOS has Above 4G Decoding on"
)
_ABSENT = Remedy(
    "Read the BMC's event log for the missing GPU, cycle the node's power, then reseat or replace it. "
    "If the node is meant to run without it, state its GPUs in hardware_expected"
)
#: The GPUs on each board that has NVSwitches.
_BOARD = 8
_ANY_ADDRESS = regex.lazy(r"[0-9a-f]{4}:[0-9a-f]{2}:[0-9a-f]{2}")


def _said_of(node: Node, gpu: hardware.Device) -> str:
    """The driver's words about this GPU. A message may span lines, of which only the first or last has the address."""
    try:
        lines = [line[len("NVRM:") :].strip() for line in kernel_log.driver_lines(node)]
    except CannotLook:
        return ""
    kept, subject = [], ""
    for line, following in zip(lines, [*lines[1:], ""]):
        named = _ANY_ADDRESS.search(following if line.endswith("is invalid:") else line)
        subject = named[0] if named else subject
        if subject in ("", gpu.card):
            kept.append(line)
    return " ".join(kept)


def _advice(node: Node, gpu: hardware.Device) -> str:
    said = _said_of(node, gpu)
    for words, advice in _CAUSES:
        if re.search(words, said):
            return advice
    if "RmInitAdapter failed" in said:
        has_run = re.search(r"Xid \S+ [0-9]+, pid=[0-9]+, name=(?!nvidia|nv_)", said.partition("RmInitAdapter")[0])
        return _FAILED_LATER if has_run else _NEVER_INITIALISED
    return LOST if gpu.driver == "nvidia" else _UNCLAIMED


def _on_a_short_board(node: Node) -> list[str]:
    """The GPUs of an NVSwitch board that lacks some. Half a board or less is a share that someone has chosen."""
    cards = [
        gpu for gpu in hardware.gpus(node) if gpu.kind != nvidia.VGA and not hardware.is_virtual_function(node, gpu)
    ]
    models = [gpu.device for gpu in cards]
    on_board = [gpu.address for gpu in cards if models.count(gpu.device) % _BOARD > _BOARD / 2]
    return on_board if on_board and (nvidia.switches(node) or hardware.nvswitch_bridges(node)) else []


def _beyond_the_bus(node: Node, policy: Policy) -> Finding | None:
    """The signs of a GPU that sysfs does not list."""
    vanished = read.vanished_gpus(node)
    if vanished:
        evidence = [line for card in vanished for line in kernel_log.last_words(node, card)]
        return GPUS.fault(f"the node has lost {count(len(vanished), 'GPU')} from the bus", evidence, Remedy(LOST))
    present = [] if "gpus" in policy.hardware_expected else _on_a_short_board(node)
    if present:
        summary = f"a GPU seems to be missing: the bus has {len(present)}, and an NVSwitch board carries {_BOARD}"
        return GPUS.warn(summary, [f"GPUs on the bus: {distinct(present)}"], _ABSENT)
    return None


def gpus(node: Node, policy: Policy) -> Finding:
    if nvidia.driver_version(node) is None:
        return GPUS.skipped(nvidia.NOT_LOADED)
    wanted = [gpu for gpu in read.compute_gpus(node) if gpu.driver not in driver_files.RIVALS]
    if not wanted:
        return GPUS.skipped("another driver has the GPUs; see driver.nouveau")
    missing = read.missing_gpus(node)
    if not missing:
        return _beyond_the_bus(node, policy) or GPUS.ok(f"the driver has {len(wanted)} of {len(wanted)} GPUs")
    summary = f"the driver lacks {len(missing)} of the {len(wanted)} GPUs on the bus; jobs that are given one fail"
    evidence = []
    for gpu in missing:
        seen = "nvidia-smi cannot reach it" if gpu.driver == "nvidia" else f"its driver is {gpu.driver or 'none'}"
        evidence += [f"{gpu.path}: {seen}", *kernel_log.last_words(node, gpu.card)]
    gone = [gpu for gpu in missing if gpu.driver != "nvidia" or gpu.address not in read.awaiting_reset(node)]
    if not gone:
        return reset.finding(node, GPUS, summary, evidence, [gpu.address for gpu in missing])
    return GPUS.fault(summary, evidence, Remedy(". ".join(dict.fromkeys(_advice(node, gpu) for gpu in gone))))


CHECKS: dict[Check, Judge] = {GPUS: gpus}
