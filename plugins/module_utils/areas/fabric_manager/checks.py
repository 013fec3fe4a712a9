"""The fabric_manager area's checks of Fabric Manager itself."""

from __future__ import annotations

from dataclasses import replace

from ...finding import Check, Disruption, Finding, Judge, Remedy
from ...node import Node
from ...policy import Policy
from ...system import kmod, nvidia, systemd
from . import board, prerequisites, versions
from . import read as fabric_manager
from .read import BOOT_LINK, UNIT

SERVICE = Check(
    "fabric_manager.service",
    "Fabric Manager runs, and starts at boot",
    "Without it CUDA fails with error 802 on a node with NVSwitches, though nvidia-smi lists every GPU. The unit "
    "nvidia-fabricmanager counts, and so does a process in the GPU Operator's driver container.",
    breaks_most_jobs=True,
)
VERSION = Check(
    "fabric_manager.version",
    "Fabric Manager has the driver's exact version",
    "It refuses to start with any other, also within one branch. `nv-fabricmanager --version` is compared with the "
    "loaded kernel module. Which of the two to change is the site's decision, so the remedy is advice.",
    breaks_most_jobs=True,
)
MODULES = Check(
    "fabric_manager.modules",
    "The kernel modules that Fabric Manager needs are loaded",
    "A B200 or B300 board hides its NVSwitches behind a ConnectX bridge, which Fabric Manager reaches through mlx5_ib "
    "and ib_umad. Without them its start fails, or under the GPU Operator waits for ever.",
    breaks_most_jobs=True,
)
_CONSEQUENCE = "CUDA fails with `system not yet initialized`"


def _mismatched(node: Node) -> bool:
    return versions.is_known_to_differ(node, fabric_manager.version)


def _cost_of_starting(node: Node) -> Disruption:
    """Starting sets the switches up afresh, under any job that has outlived the last Fabric Manager."""
    return Disruption.DRAIN if nvidia.in_use(node) else Disruption.NONE


def _start(node: Node) -> Remedy:
    """What starts it, once the kernel has the modules."""
    if nvidia.from_operator(node):
        return Remedy("Read the log of the GPU Operator's driver pod on this node, which runs Fabric Manager")
    unit = systemd.service(node, UNIT)
    absent = [] if unit.installed else [f"Fabric Manager {nvidia.driver_version(node)}"]
    absent += prerequisites.missing_packages(node)
    if absent:
        return Remedy(f"Install {' and '.join(absent)}, then `systemctl enable --now {UNIT}`")
    if unit.masked:
        return Remedy(f"Find out why {UNIT} was masked, then `systemctl unmask {UNIT}` and start it")
    enabled = fabric_manager.starts_at_boot(node)
    return Remedy(
        f"Start {UNIT}" if enabled else f"Enable and start {UNIT}",
        role="fabric_manager",
        activation=[f"start:{UNIT}"],
        paths=[] if enabled else [BOOT_LINK],
        disruption=_cost_of_starting(node),
    )


def _loading(node: Node, names: list[str]) -> Remedy:
    advice = prerequisites.why_not_ours_to_load(node, names)
    if advice:
        return Remedy(advice)
    return Remedy(
        f"Load {' and '.join(names)}, now and from {prerequisites.BOOT_FILE}",
        role="fabric_manager",
        paths=[prerequisites.BOOT_FILE],
        params={"names": names, "topic": prerequisites.TOPIC},
        # The GPU Operator's container waits for the modules, and starts Fabric Manager as soon as they are there.
        applying=_cost_of_starting(node) if nvidia.from_operator(node) else Disruption.NONE,
    )


def _start_in_order(node: Node) -> Remedy:
    """A start without the modules would fail, so the role takes both steps or neither."""
    start, missing = _start(node), prerequisites.missing_modules(node)
    if not missing:
        return start
    load = _loading(node, missing)
    if load.role and start.role:
        return replace(start, text=f"{load.text}. {start.text}", paths=[*load.paths, *start.paths], params=load.params)
    first = f"First load {' and '.join(missing)}; see {MODULES.id}"
    if nvidia.from_operator(node):
        return Remedy(f"{first}. If Fabric Manager does not follow, restart the GPU Operator's driver pod on this node")
    return Remedy(f"{first}. {start.text}")


def service(node: Node, policy: Policy) -> Finding:
    if not board.needs_manager(node):
        return SERVICE.skipped(board.NO_SWITCH)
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
    evidence = [board.describe(node)]
    if unit.installed:
        evidence += [f"{UNIT} is {unit['ActiveState']} and {unit['UnitFileState']}", *systemd.last_words(node, UNIT, 5)]
    if nvidia.in_use(node):
        evidence.append("needs an empty node: a process is using CUDA")
    state = "running" if unit.installed or nvidia.from_operator(node) else "installed"
    return SERVICE.fault(f"Fabric Manager is not {state}; {_CONSEQUENCE}", evidence, _start_in_order(node))


def version(node: Node, policy: Policy) -> Finding:
    if not board.needs_manager(node):
        return VERSION.skipped(board.NO_SWITCH)
    if nvidia.from_operator(node):
        return VERSION.skipped("the GPU Operator brings Fabric Manager together with the driver")
    installed, driver = fabric_manager.version(node), nvidia.driver_version(node)
    if not versions.differs(node, installed):
        return versions.without_mismatch(node, VERSION, "Fabric Manager", fabric_manager.PROGRAM, installed)
    seen = f"Fabric Manager is {installed} but the loaded driver is {driver}"
    advice = Remedy(
        f"Install Fabric Manager {driver} and hold it together with the driver; "
        f"or, if the driver on disk is {installed} already, drain the node and reboot it"
    )
    if fabric_manager.running(node):
        return VERSION.warn(f"{seen}; once stopped, it will not start with this driver", remedy=advice)
    return VERSION.fault(f"{seen}; it cannot start, so {_CONSEQUENCE}", systemd.last_words(node, UNIT, 5), advice)


def modules(node: Node, policy: Policy) -> Finding:
    if not board.is_bridged(node):
        return MODULES.skipped("this node has no NVSwitch behind a bridge")
    missing = prerequisites.missing_modules(node)
    if missing and not fabric_manager.running(node):
        summary = f"Fabric Manager cannot start, because the kernel has not loaded {' and '.join(missing)}"
        return MODULES.fault(summary, remedy=_loading(node, missing))
    complaint = prerequisites.loaded_too_late(node) if systemd.service(node, UNIT).running else []
    if complaint:
        summary = f"{prerequisites.UMAD} was loaded only after Fabric Manager had failed, as it will at the next boot"
        return MODULES.warn(summary, complaint, _loading(node, [prerequisites.UMAD]))
    return MODULES.ok("Fabric Manager has the kernel modules that it needs")


def service_at_boot(node: Node, policy: Policy) -> Finding:
    unit = systemd.service(node, UNIT)
    if unit.startable and fabric_manager.starts_at_boot(node):
        return SERVICE.ok("Fabric Manager starts at boot")
    remedy = Remedy(f"Enable {UNIT}", role="fabric_manager", paths=[BOOT_LINK]) if unit.startable else _start(node)
    return SERVICE.fault(f"Fabric Manager will not start at boot; {_CONSEQUENCE}", [board.describe(node)], remedy)


def modules_at_boot(node: Node, policy: Policy) -> Finding:
    if not board.is_bridged(node):
        return MODULES.skipped("this node has no NVSwitch behind a bridge")
    # The bridge's driver brings mlx5_ib along.
    if kmod.at_boot(node, prerequisites.UMAD):
        return MODULES.ok("the boot loads the kernel modules that Fabric Manager needs")
    summary = f"no file in modules-load.d lists {prerequisites.UMAD}, which Fabric Manager needs before it starts"
    return MODULES.fault(summary, remedy=_loading(node, [prerequisites.UMAD]))


def skip(node: Node, policy: Policy) -> str | None:
    if not board.needs_manager(node) and not board.fabric_gpus(node):
        return "this node has no NVSwitch"
    return None if nvidia.driver_version(node) else nvidia.NOT_LOADED


CHECKS: dict[Check, Judge] = {SERVICE: service, VERSION: version, MODULES: modules}
AT_BOOT: dict[Check, Judge] = {SERVICE: service_at_boot, VERSION: version, MODULES: modules_at_boot}
