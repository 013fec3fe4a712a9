"""The errors that the driver has reported: in the kernel log, and as its own verdict on each GPU."""

from __future__ import annotations

import re

from ...finding import Check, Finding, Judge, Remedy
from ...formats import regex
from ...formats.text import count, distinct
from ...node import CannotLook, Node
from ...policy import Policy
from ...system import host, kernel_log, nvidia
from . import presence, read, reset, xid

XID = Check(
    "hardware.xid",
    "No GPU has reported a hardware error since boot",
    "The driver reports errors as Xids in the kernel log. Those that call for a reset or service are a fault, those "
    "that a GPU can recover from are a warning, and those that it has corrected or that an application causes, such "
    "as 13, 31 and 43, are ignored.",
)
SXID = Check(
    "hardware.sxid",
    "No NVSwitch has reported a fatal error since boot",
    "A switch reports errors as SXids in the kernel log, and marks each as fatal or not. A fatal one takes links out "
    "of the fabric until the GPUs and switches are reset. The others are common on healthy nodes, and are ignored.",
)
RECOVERY = Check(
    "hardware.recovery",
    "The driver asks for no reset or reboot",
    "From branch 535 on, nvidia-smi gives the driver's own verdict on what each GPU needs before it takes new work. "
    "Unlike an Xid, that does not depend on the kernel log, and it clears when the GPU is reset.",
)
_IN_CONTAINER = "this node is a container, and the kernel log is its host's"
#: The other verdicts, such as `Recover IMEX Domain`, are not about this GPU alone, or are newer than this code.
_ENDED_BY_A_RESET = regex.lazy("reset|reboot|drain", re.IGNORECASE)
_FATAL_SXID = regex.lazy(r"SXid \((?:PCI:)?([0-9a-f:]+\.[0-7])\): ([0-9]+), Fatal\b")


def _log_is_the_hosts(node: Node) -> bool:
    try:
        kernel_log.driver_lines(node)
    except CannotLook:
        if host.is_container(node):
            return True
        raise
    return False


def xids(node: Node, policy: Policy) -> Finding:
    if _log_is_the_hosts(node):
        return XID.skipped(_IN_CONTAINER)
    reports = xid.hardware_reports(kernel_log.driver_lines(node))
    fatal = [report for report in reports if report.is_fault]
    seen = f"the driver has reported {distinct(sorted(fatal or reports, key=lambda each: each.code))} since boot"
    evidence = [f"kernel: {report.text}" for report in reports]
    failing = f"{seen}; jobs on that GPU fail"
    if any(report.kind is xid.Kind.BUS for report in fatal):
        return XID.fault(failing, evidence, Remedy(presence.LOST))
    if fatal:
        return reset.finding(node, XID, failing, evidence, [each.address for each in fatal])
    if reports:
        advice = Remedy("Run `dcgmi diag -r 3` when the node is next empty, or now if jobs fail on it")
        return XID.warn(f"{seen}; the GPU may have recovered", evidence, advice)
    return XID.ok("the kernel log has no hardware-class Xid")


def sxids(node: Node, policy: Policy) -> Finding:
    if _log_is_the_hosts(node):
        return SXID.skipped(_IN_CONTAINER)
    matches = filter(None, map(_FATAL_SXID.search, kernel_log.switch_lines(node)))
    fatal = {(match[1], match[2]): match.string for match in matches}
    if fatal:
        codes = distinct(code for _, code in fatal)
        summary = f"an NVSwitch has reported the fatal SXid {codes} since boot; traffic between the GPUs fails"
        evidence = [f"kernel: {line}" for line in fatal.values()]
        return reset.finding(node, SXID, summary, evidence, [address for address, _ in fatal])
    if not nvidia.switches(node):
        return SXID.skipped("this node has no NVSwitch on its bus")
    return SXID.ok("the kernel log has no fatal SXid")


def _verdict(gpu: nvidia.Gpu) -> str:
    """As newer drivers word it. An error in place of the value is in brackets."""
    if read.is_yes(gpu.reset_required) or read.REQUIRES_RESET in " ".join(gpu):
        return "Reset"
    if read.is_yes(gpu.reset_recommended):
        return "Drain and Reset"
    if gpu.recovery_action and not gpu.recovery_action.startswith("["):
        return gpu.recovery_action
    return "None" if gpu.reset_required == "No" else ""


def recovery(node: Node, policy: Policy) -> Finding:
    no_rows = read.why_no_rows(node)
    if no_rows:
        return RECOVERY.skipped(no_rows)
    verdicts = {gpu.address: _verdict(gpu) for gpu in nvidia.answering_gpus(node)}
    asking = {address: action for address, action in verdicts.items() if action not in ("None", "")}
    sick = {address: action for address, action in asking.items() if _ENDED_BY_A_RESET.search(action)}
    evidence = [f"{address}: the recovery action is {action}" for address, action in asking.items()]
    if sick:
        summary = (
            f"the driver asks for recovery of {count(len(sick), 'GPU')} before new work: {distinct(sick.values())}"
        )
        return reset.finding(node, RECOVERY, summary, evidence, sick)
    if asking:
        is_imex = any("IMEX" in action.upper() for action in asking.values())
        advice = "Mend the IMEX domain; `nvidia-imex-ctl -N` shows its nodes" if is_imex else "See `man nvidia-smi`"
        summary = f"the driver asks for a recovery other than a reset: {distinct(asking.values())}"
        return RECOVERY.warn(summary, evidence, Remedy(advice))
    if not any(verdicts.values()):
        return RECOVERY.skipped("this driver gives no verdict on its GPUs")
    return RECOVERY.ok("the driver asks for no reset or reboot")


CHECKS: dict[Check, Judge] = {XID: xids, SXID: sxids, RECOVERY: recovery}
