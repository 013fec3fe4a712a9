"""A GPU that only needs a reset gets it from a reboot, once. If it soon needs another, it needs service."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from ...disruption import REBOOT
from ...finding import Check, Disruption, Finding, Remedy
from ...formats.text import distinct
from ...node import CannotLook, Node
from ...system import host, own_state
from . import read

#: For each PCI address, the boot and the time in which nodemend set out to reset it.
RECORD = "/var/lib/nodemend/gpu-resets.json"
FORMAT = 1
#: A GPU that has worked for this long since its last reset may have another.
DAYS_BETWEEN_RESETS = 30
SERVICE = "Drain the node, run `dcgmi diag -r 3`, and give the vendor the output of nvidia-bug-report.sh"


def earlier(node: Node) -> dict[str, Any]:
    return own_state.entries(
        node, RECORD, FORMAT, "gpus", lambda it: {"boot_id": it["boot_id"], "time": float(it["time"])}
    )


def is_arranged(node: Node, address: str) -> bool:
    """Whether this boot has already recorded the reset, so that only the reboot is owed."""
    reset = earlier(node).get(address)
    return reset is not None and reset["boot_id"] == host.boot_id(node)


def _has_had_its_reset(node: Node, address: str) -> bool:
    reset = earlier(node).get(address)
    if reset is None or is_arranged(node, address):
        return False
    return bool(node.clock().wall - reset["time"] < DAYS_BETWEEN_RESETS * 24 * 3600)


def _why_no_reboot(node: Node, addresses: Iterable[str]) -> str | None:
    try:
        reasons = read.beyond_a_reset(node)
        again = [address for address in addresses if _has_had_its_reset(node, address)]
    except CannotLook as error:
        return f"nodemend cannot tell whether a reset would do: {error}"
    if reasons:
        return f"A reset would not mend this node ({'; '.join(reasons[:3])})"
    if again:
        return f"nodemend has reset {distinct(again)} within {DAYS_BETWEEN_RESETS} days, and does not do so again"
    return None


def finding(node: Node, check: Check, summary: str, evidence: Sequence[str], addresses: Iterable[str]) -> Finding:
    """The fault of GPUs or switches that need a reset, with the reboot as its remedy unless that would be in vain."""
    addresses = sorted(set(addresses))
    obstacle = _why_no_reboot(node, addresses)
    if obstacle:
        return check.fault(summary, evidence, Remedy(f"{obstacle}. {SERVICE}"))
    text = f"Drain the node and reboot it, which resets {distinct(addresses)}. If the error returns, it needs service"
    if all(is_arranged(node, address) for address in addresses):
        return check.pending(summary, evidence, Remedy(text, "hardware", [REBOOT]))
    # The record uses up the one reset, so it is not written until the node is empty and may reboot.
    remedy = Remedy(text, "hardware", [REBOOT], [RECORD], {"reset": addresses}, applying=Disruption.REBOOT)
    return check.fault(summary, evidence, remedy)
