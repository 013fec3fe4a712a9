"""The GPUs' memory: errors that were not corrected, and the bad rows and pages that are to be taken out of use."""

from __future__ import annotations

from ...finding import Check, Finding, Judge, Remedy
from ...formats.text import count
from ...node import Node
from ...policy import Policy
from ...system import nvidia
from . import read, reset

ECC = Check(
    "hardware.ecc",
    "No GPU has an uncorrected memory error",
    "An uncorrected ECC error ends the job that meets it, and the memory stays in use until the GPU is reset. "
    "nvidia-smi gives the count since the driver was loaded; errors from before that have been dealt with.",
)
MEMORY = Check(
    "hardware.memory",
    "No GPU has bad memory that awaits a reset, or too much of it",
    "A GPU replaces a bad row with a spare one, or before Ampere retires its page, but only at the next reset. Remaps "
    "that are done are normal. A failed one, 512 rows, 60 pages or NVIDIA's flag for SRAM errors call for another GPU.",
)


def ecc(node: Node, policy: Policy) -> Finding:
    no_rows = read.why_no_rows(node)
    if no_rows:
        return ECC.skipped(no_rows)
    gpus = nvidia.answering_gpus(node)
    failing = [gpu for gpu in gpus if read.number(gpu.ecc_errors)]
    if failing:
        summary = "GPU memory has uncorrected ECC errors; a job that meets one ends"
        evidence = [f"{gpu.address}: {gpu.ecc_errors} since the driver was loaded" for gpu in failing]
        return reset.finding(node, ECC, summary, evidence, [gpu.address for gpu in failing])
    unread = [f"{gpu.address}: {gpu.ecc_errors}" for gpu in gpus if gpu.ecc_errors.strip("0")]
    if unread:
        return ECC.unknown("nvidia-smi cannot read the ECC counters of every GPU", unread)
    if not any(gpu.ecc_errors for gpu in gpus):
        return ECC.skipped("these GPUs have no ECC, or it is off")
    return ECC.ok("no uncorrected ECC error since the driver was loaded")


def _pending(gpu: nvidia.Gpu) -> str | None:
    if read.is_yes(gpu.remap_pending):
        return "a row remap"
    return "a page retirement" if read.is_yes(gpu.retirement_pending) else None


def memory(node: Node, policy: Policy) -> Finding:
    no_rows = read.why_no_rows(node)
    if no_rows:
        return MEMORY.skipped(no_rows)
    gpus, worn_out = read.with_remaps(node), list(read.worn_out_memory(node))
    if worn_out:
        advice = Remedy(f"Have the GPU replaced; no reset mends this. {reset.SERVICE}")
        return MEMORY.fault("a GPU's memory is worn out; jobs on it will meet uncorrectable errors", worn_out, advice)
    waiting = [gpu for gpu in gpus if _pending(gpu)]
    if waiting:
        what, where = _pending(waiting[0]), count(len(waiting), "GPU")
        summary = f"{what} is pending on {where}; the bad memory is not replaced until a reset"
        evidence = [f"{gpu.address}: {_pending(gpu)} is pending" for gpu in waiting]
        return reset.finding(node, MEMORY, summary, evidence, [gpu.address for gpu in waiting])
    if not any(gpu.remap_pending or gpu.retirement_pending for gpu in gpus):
        return MEMORY.skipped("these GPUs tell of no row remaps or retired pages")
    return MEMORY.ok("no row remap or page retirement is pending or has failed")


CHECKS: dict[Check, Judge] = {ECC: ecc, MEMORY: memory}
