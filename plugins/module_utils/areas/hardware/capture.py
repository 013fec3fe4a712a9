"""What a capture keeps of the PCI tree and the GPUs. It is more than today's checks read."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from ...formats.excerpt import whole
from ...node import CannotLook, Node, keep, recorded
from ...node.keep import Command, File
from ...system import hardware, nvidia

_ATTRIBUTES = (
    "current_link_speed", "current_link_width", "max_link_speed", "max_link_width", "numa_node", "revision",
    "subsystem_vendor", "subsystem_device", "sriov_numvfs", "iommu_group/type",
)  # fmt: skip
_SLOWDOWNS = ("hw_slowdown", "hw_thermal_slowdown", "hw_power_brake_slowdown", "sw_thermal_slowdown", "sw_power_cap")
_GPU_FIELDS = (
    "index", "name", "pci.bus_id", "uuid", "serial", "driver_version", "vbios_version", "compute_mode", "pstate",
    "persistence_mode", "gpu_recovery_action", "memory.total", "temperature.gpu", "power.limit", "power.max_limit",
    "mig.mode.current", "mig.mode.pending", "fabric.state", "fabric.status", "ecc.mode.current", "ecc.mode.pending",
    *(f"ecc.errors.{kind}.{span}.total" for kind in ("corrected", "uncorrected") for span in ("volatile", "aggregate")),
    *(f"remapped_rows.{name}" for name in ("correctable", "uncorrectable", "pending", "failure")),
    *(f"retired_pages.{name}" for name in ("sbe", "dbe", "pending")),
    *(f"pcie.link.{what}.{when}" for what in ("gen", "width") for when in ("current", "max")),
    *(f"clocks.{when}.{what}" for when in ("current", "max") for what in ("graphics", "sm", "memory")),
    *(f"clocks_{word}_reasons.{name}" for word in ("event", "throttle") for name in _SLOWDOWNS),
)  # fmt: skip
_MORE = (
    ("nvlink", "--status"),
    ("topo", "--matrix"),
    ("--query-remapped-rows=gpu_bus_id,remapped_rows.pending,remapped_rows.failure", "--format=csv,noheader"),
)


def _pci(node: Node) -> Iterator[keep.Rule]:
    """The links of GPUs, adapters and NVSwitches, and of each bridge above one."""
    parts = [*hardware.gpus(node), *hardware.adapters(node), *nvidia.switches(node)]
    own = [part for part in parts if not node.readlink(f"{part.path}/physfn")]
    on_the_way = {name for part in own for name in node.realpath(part.path).split("/")}
    for device in hardware.pci_devices(node):
        if device.address in on_the_way:
            yield from (File(os.path.join(device.path, name), whole) for name in _ATTRIBUTES)


@recorded("gpus")
def _gpus(node: Node) -> list[dict[str, str]]:
    """A driver refuses the whole query for one field that it does not know, and names that field."""
    fields = list(_GPU_FIELDS)
    while True:
        result = node.run(*nvidia.smi_command(node), f"--query-gpu={','.join(fields)}", "--format=csv,noheader")
        unknown = re.search(r'"([^"]+)" is not a valid field', result.out + result.err)
        if not unknown or unknown[1] not in fields:
            break
        fields.remove(unknown[1])
    rows = [[cell.strip() for cell in line.split(",")] for line in result.out.splitlines()]
    gpus = [dict(zip(fields, row)) for row in rows if len(row) == len(fields)]
    if not gpus:
        raise CannotLook(f"nvidia-smi does not describe the GPUs: {result.complaint}")
    return gpus


def _state(node: Node) -> None:
    node.glob("/dev/nvidia*")
    # One that has failed or hung is asked no more.
    if nvidia.answering_gpus(node):
        for words in _MORE:
            node.run(*nvidia.smi_command(node), *words)
        _gpus(node)


RULES: keep.Rules = (_pci, _state, Command("nvidia-smi *", whole))
