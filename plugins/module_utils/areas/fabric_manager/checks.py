"""The fabric_manager area's checks of the host."""

from __future__ import annotations

from ...finding import Check, Disruption, Finding, Judge, Remedy
from ...node import Node
from ...policy import Policy
from ...system import nvidia, systemd
from . import read as fabric_manager
from .read import BOOT_LINK, UNIT

SERVICE = Check(
    "fabric_manager.service",
    "Fabric Manager runs, and starts at boot",
    "Without it CUDA fails with error 802 on a node with NVSwitches, though nvidia-smi lists every GPU. The unit "
    "nvidia-fabricmanager counts, and so does a process in the GPU Operator's driver container.",
)
VERSION = Check(
    "fabric_manager.version",
    "Fabric Manager has the driver's exact version",
    "It refuses to start with any other, also within one branch. `nv-fabricmanager --version` is compared with the "
    "loaded kernel module. Which of the two to change is the site's decision, so the remedy is advice.",
)
FABRIC = Check(
    "fabric_manager.fabric",
    "Every GPU has joined the fabric",
    "A running service does not prove that the links are up. From Hopper on, nvidia-smi gives each GPU's fabric "
    "state, which must be `Completed` with the status `Success`.",
)
#: Seconds in which a service that has just started may still be bringing the links up.
_TRAINING = 120
_CONSEQUENCE = "CUDA fails with `system not yet initialized`"
_ELSEWHERE = "this node has no NVSwitch of its own"


def _unjoined(node: Node) -> list[nvidia.Gpu]:
    return [
        gpu
        for gpu in nvidia.answering_gpus(node)
        if gpu.fabric_state and (gpu.fabric_state != "Completed" or gpu.fabric_status not in ("Success", ""))
    ]


def _is_needed(node: Node) -> bool:
    """B200 boards hide their switches from the bus, and GB200 racks run the manager on the switches themselves."""
    if nvidia.switches(node):
        return True
    unit = systemd.service(node, UNIT)
    return unit.running or (unit.installed and bool(_unjoined(node)))


def _mismatched(node: Node) -> bool:
    return fabric_manager.version(node) not in (None, nvidia.driver_version(node))


def _start(node: Node) -> Remedy:
    if nvidia.from_operator(node):
        return Remedy("Read the log of the GPU Operator's driver pod on this node, which runs Fabric Manager")
    unit = systemd.service(node, UNIT)
    if not unit.installed:
        return Remedy(f"Install Fabric Manager {nvidia.driver_version(node)}, then `systemctl enable --now {UNIT}`")
    if unit.masked:
        return Remedy(f"Find out why {UNIT} was masked, then `systemctl unmask {UNIT}` and start it")
    enabled = fabric_manager.starts_at_boot(node)
    return Remedy(
        f"Start {UNIT}" if enabled else f"Enable and start {UNIT}",
        role="fabric_manager",
        activation=[f"start:{UNIT}"],
        paths=[] if enabled else [BOOT_LINK],
        # Starting sets the switches up afresh, under any job that has outlived the last Fabric Manager.
        disruption=Disruption.DRAIN if nvidia.in_use(node) else Disruption.NONE,
    )


def service(node: Node, policy: Policy) -> Finding:
    if not _is_needed(node):
        return SERVICE.skipped(_ELSEWHERE)
    unit = systemd.service(node, UNIT)
    if unit.running and not fabric_manager.starts_at_boot(node):
        return SERVICE.warn(
            "Fabric Manager runs, but will not start at the next boot",
            remedy=Remedy(f"Enable {UNIT}", role="fabric_manager", paths=[BOOT_LINK]),
        )
    if fabric_manager.running(node):
        return SERVICE.ok("Fabric Manager runs")
    if _mismatched(node):
        return SERVICE.skipped("Fabric Manager cannot start at this version; see fabric_manager.version")
    evidence = [f"NVSwitches: {', '.join(each.address for each in nvidia.switches(node)) or 'hidden from the bus'}"]
    if unit.installed:
        evidence += [f"{UNIT} is {unit['ActiveState']} and {unit['UnitFileState']}", *systemd.last_words(node, UNIT, 5)]
    if nvidia.in_use(node):
        evidence.append("needs an empty node: a process is using CUDA")
    state = "running" if unit.installed or nvidia.from_operator(node) else "installed"
    return SERVICE.fault(f"Fabric Manager is not {state}; {_CONSEQUENCE}", evidence, _start(node))


def version(node: Node, policy: Policy) -> Finding:
    if not _is_needed(node):
        return VERSION.skipped(_ELSEWHERE)
    if nvidia.from_operator(node):
        return VERSION.skipped("the GPU Operator brings Fabric Manager together with the driver")
    installed, driver = fabric_manager.version(node), nvidia.driver_version(node)
    if installed is None and node.which(fabric_manager.PROGRAM):
        return VERSION.unknown(f"`{fabric_manager.PROGRAM} --version` gives no version")
    if installed is None:
        return VERSION.skipped(f"{fabric_manager.PROGRAM} is not installed")
    if installed == driver:
        return VERSION.ok(f"Fabric Manager and the driver are both {driver}")
    seen = f"Fabric Manager is {installed} but the loaded driver is {driver}"
    advice = Remedy(
        f"Install Fabric Manager {driver} and hold it together with the driver; "
        f"or, if the driver on disk is {installed} already, drain the node and reboot it"
    )
    if fabric_manager.running(node):
        return VERSION.warn(f"{seen}; once stopped, it will not start with this driver", remedy=advice)
    return VERSION.fault(f"{seen}; it cannot start, so {_CONSEQUENCE}", systemd.last_words(node, UNIT, 5), advice)


def fabric(node: Node, policy: Policy) -> Finding:
    if _is_needed(node) and not fabric_manager.running(node):
        return FABRIC.skipped("Fabric Manager is not running")
    report = nvidia.smi(node)
    if report is None:
        return FABRIC.skipped("nvidia-smi is not installed")
    if not report.gpus:
        return FABRIC.skipped("nvidia-smi lists no GPU; see driver.responds")
    if not any(gpu.fabric_state for gpu in report.gpus):
        return FABRIC.skipped("these GPUs do not report a fabric state")
    evidence = [f"{gpu.address}: {gpu.fabric_state}, {gpu.fabric_status or 'no status'}" for gpu in _unjoined(node)]
    if not evidence:
        return FABRIC.ok("every GPU has joined the fabric")
    unit = systemd.service(node, UNIT)
    if unit.running and unit.started and node.clock().monotonic - unit.started < _TRAINING:
        return FABRIC.warn("Fabric Manager has just started, and not every GPU has joined the fabric yet", evidence)
    return FABRIC.fault(
        "not every GPU has joined the NVLink fabric; CUDA does not start on those that have not",
        evidence,
        Remedy(
            "Read /var/log/fabricmanager.log wherever Fabric Manager runs. Then drain the node, stop Fabric Manager, "
            "reset the GPUs with `nvidia-smi -r` and start it again, or reboot"
        ),
    )


def skip(node: Node, policy: Policy) -> str | None:
    if not nvidia.switches(node) and not any(gpu.fabric_state for gpu in nvidia.answering_gpus(node)):
        return "this node has no NVSwitch"
    return None if nvidia.driver_version(node) else nvidia.NOT_LOADED


CHECKS: dict[Check, Judge] = {SERVICE: service, VERSION: version, FABRIC: fabric}
