"""What is known of the GPUs' condition, for the checks and for the decision whether a reset would do."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from ...formats import regex
from ...node import CannotLook, Node, NotRecorded, remembered, unless_refused
from ...system import driver_files, hardware, kernel_log, nvidia
from . import xid

#: NVIDIA replaces a GPU from this many retired pages, and DCGM fails one from this many remapped rows.
_MOST_RETIRED_PAGES, _MOST_REMAPPED_ROWS = 60, 512
REQUIRES_RESET = "GPU requires reset"
#: With an Xid or without, as each generation of the driver words it.
_FALLEN = regex.lazy(r"NVRM: (?:Xid \((?:PCI:)?|GPU (?:at )?)([0-9a-f]{4}:[0-9a-f]{2}:[0-9a-f]{2}).*fallen off the bus")


def is_yes(value: str) -> bool:
    """nvidia-smi prints a flag as a word, or in its query of remapped rows as a digit."""
    return value in ("Yes", "1")


def number(value: str) -> int:
    """The count or the clock in a cell, or 0."""
    digits = value.partition(" ")[0]
    return int(digits) if digits.isdecimal() else 0


def why_no_rows(node: Node) -> str | None:
    report = nvidia.smi(node)
    if report is None:
        return nvidia.why_no_smi(node)
    return None if report.gpus else "nvidia-smi lists no GPU; see driver.responds"


def compute_gpus(node: Node) -> list[hardware.Device]:
    """The GPUs that jobs are meant to have: without a graphics card that only drives the screen."""
    return [gpu for gpu in nvidia.host_gpus(node) if gpu.driver == "nvidia" or not nvidia.only_for_display(node, gpu)]


def missing_gpus(node: Node) -> list[hardware.Device]:
    """Those on the bus that the loaded driver has not claimed, or cannot use."""
    unclaimed = [gpu for gpu in compute_gpus(node) if gpu.driver not in ("nvidia", *driver_files.RIVALS)]
    # sysfs is read first, because a missing GPU can make nvidia-smi hang.
    return unclaimed or nvidia.lost_gpus(node)


def vanished_gpus(node: Node) -> list[str]:
    """The cards that fell off the bus and are no longer in sysfs: a hot-plug slot removes one whose link is down."""
    try:
        fallen = {match[1] for match in map(_FALLEN.match, kernel_log.driver_lines(node)) if match}
    except CannotLook:
        return []
    return sorted(fallen - {gpu.card for gpu in hardware.gpus(node)})


def awaiting_reset(node: Node) -> list[str]:
    """The addresses of the GPUs that nvidia-smi will not read until they are reset."""
    return [gpu.address for gpu in nvidia.answering_gpus(node) if REQUIRES_RESET in " ".join(gpu)]


@remembered
def with_remaps(node: Node) -> list[nvidia.Gpu]:
    """The rows of nvidia-smi. An older driver is asked a second time, for the state of row remapping."""
    gpus = nvidia.answering_gpus(node)
    if not any(gpu.ecc_errors and not (gpu.remap_pending or gpu.retirement_pending) for gpu in gpus):
        return gpus
    remaps = {}
    with contextlib.suppress(NotRecorded):
        remaps = {each.address: each for each in nvidia.remapped_rows(node)}
    told = (remaps.get(gpu.address, gpu) for gpu in gpus)
    return [gpu._replace(remap_pending=it.remap_pending, remap_failed=it.remap_failed) for gpu, it in zip(gpus, told)]


def worn_out_memory(node: Node) -> Iterator[str]:
    """The signs that a GPU's memory is past what a reset can mend."""
    for gpu in with_remaps(node):
        retired = number(gpu.pages_retired_sbe) + number(gpu.pages_retired_dbe)
        if is_yes(gpu.remap_failed):
            yield f"{gpu.address}: a row remap has failed"
        if number(gpu.rows_remapped) >= _MOST_REMAPPED_ROWS:
            yield f"{gpu.address}: {gpu.rows_remapped} rows are remapped for uncorrectable errors"
        if retired >= _MOST_RETIRED_PAGES:
            yield f"{gpu.address}: {retired} pages are retired"
        if is_yes(gpu.sram_worn_out):
            yield f"{gpu.address}: its SRAM errors have passed NVIDIA's threshold"


def beyond_a_reset(node: Node) -> list[str]:
    """Why the node would still have a bad GPU after a reboot."""
    reasons = [*worn_out_memory(node), *(f"{card}.0: it has left the bus" for card in vanished_gpus(node))]
    with unless_refused():
        gone = (gpu for gpu in missing_gpus(node) if gpu.address not in awaiting_reset(node))
        reasons += [f"{gpu.address}: the driver lacks it" for gpu in gone]
    with unless_refused():
        reports = xid.hardware_reports(kernel_log.driver_lines(node))
        reasons += [f"{report.address}: {report}" for report in reports if report.code in xid.BEYOND_A_RESET]
    return reasons
