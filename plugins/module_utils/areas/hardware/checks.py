"""The hardware area's checks of the host."""

from __future__ import annotations

from ...finding import Check, Finding, Judge, Remedy
from ...node import CannotLook, Node
from ...policy import Policy
from ...system import driver_files, host, kernel_log, nvidia
from . import xid

GPUS = Check(
    "hardware.gpus",
    "The driver has every GPU on the bus",
    "A job that is given a GPU which the driver lacks fails at once. The PCI devices in sysfs are compared with those "
    "that the driver has claimed and those that nvidia-smi lists. GPUs kept for virtual machines do not count.",
)
XID = Check(
    "hardware.xid",
    "No GPU has reported a hardware error since boot",
    "The driver reports errors as Xids in the kernel log. Those that call for a reset or service are a fault, those "
    "that a GPU can recover from are a warning, and those that it has corrected or that an application causes, such "
    "as 13, 31 and 43, are ignored.",
)
ECC = Check(
    "hardware.ecc",
    "No GPU has an uncorrected memory error",
    "An uncorrected ECC error ends the job that meets it, and the memory stays in use until the GPU is reset. "
    "nvidia-smi gives the count since the driver was loaded; errors from before that have been dealt with.",
)
_RESET = Remedy(
    "Drain the node and reboot it, then run `dcgmi diag -r 3`. "
    "If the error returns, give the vendor the output of nvidia-bug-report.sh"
)


def gpus(node: Node, policy: Policy) -> Finding:
    if nvidia.driver_version(node) is None:
        return GPUS.skipped(nvidia.NOT_LOADED)
    wanted = [
        gpu
        for gpu in nvidia.host_gpus(node)
        if gpu.driver not in driver_files.RIVALS and (gpu.driver == "nvidia" or not nvidia.only_for_display(node, gpu))
    ]
    if not wanted:
        return GPUS.skipped("another driver has the GPUs; see driver.nouveau")
    # sysfs is read first, because a missing GPU can make nvidia-smi hang.
    missing = [gpu for gpu in wanted if gpu.driver != "nvidia"] or nvidia.lost_gpus(node)
    if not missing:
        return GPUS.ok(f"the driver has {len(wanted)} of {len(wanted)} GPUs")
    evidence = []
    for gpu in missing:
        seen = "nvidia-smi cannot reach it" if gpu.driver == "nvidia" else f"its driver is {gpu.driver or 'none'}"
        evidence += [f"{gpu.path}: {seen}", *kernel_log.last_words(node, gpu.address[:-2])]
    return GPUS.fault(
        f"the driver lacks {len(missing)} of the {len(wanted)} GPUs on the bus; jobs that are given one fail",
        evidence,
        Remedy(
            "Drain the node and cycle its power. If the GPU stays away, check that the driver supports it, "
            "then its seating and power, and give the vendor the output of nvidia-bug-report.sh"
        ),
    )


def xids(node: Node, policy: Policy) -> Finding:
    try:
        reports = xid.hardware_reports(kernel_log.driver_lines(node))
    except CannotLook:
        if host.is_container(node):
            return XID.skipped("this node is a container, and the kernel log is its host's")
        raise
    fatal = [report for report in reports if report.kind in xid.FAULTS]
    names = ", ".join(dict.fromkeys(str(report) for report in sorted(fatal or reports, key=lambda each: each.code)))
    evidence = [f"kernel: {report.text}" for report in reports]
    if fatal:
        return XID.fault(f"the driver has reported {names} since boot; jobs on that GPU fail", evidence, _RESET)
    if reports:
        advice = Remedy("Run `dcgmi diag -r 3` when the node is next empty, or now if jobs fail on it")
        return XID.warn(f"the driver has reported {names} since boot; the GPU may have recovered", evidence, advice)
    return XID.ok("the kernel log has no hardware-class Xid")


def ecc(node: Node, policy: Policy) -> Finding:
    report = nvidia.smi(node)
    if report is None:
        return ECC.skipped(nvidia.why_no_smi(node))
    if not report.gpus:
        return ECC.skipped("nvidia-smi lists no GPU; see driver.responds")
    failing = [gpu for gpu in report.gpus if gpu.ecc_errors.isdigit() and int(gpu.ecc_errors)]
    if failing:
        return ECC.fault(
            "GPU memory has uncorrected ECC errors; a job that meets one ends",
            [f"{gpu.address}: {gpu.ecc_errors} since the driver was loaded" for gpu in failing],
            _RESET,
        )
    unread = [f"{gpu.address}: {gpu.ecc_errors}" for gpu in report.gpus if gpu.ecc_errors.strip("0")]
    if unread:
        return ECC.unknown("nvidia-smi cannot read the ECC counters of every GPU", unread)
    if not any(gpu.ecc_errors for gpu in report.gpus):
        return ECC.skipped("these GPUs have no ECC, or it is off")
    return ECC.ok("no uncorrected ECC error since the driver was loaded")


CHECKS: dict[Check, Judge] = {GPUS: gpus, XID: xids, ECC: ecc}
