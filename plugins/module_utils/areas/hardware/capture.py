"""What a capture keeps of the PCI tree and the GPUs. It is more than today's checks read."""

from __future__ import annotations

import os
from collections.abc import Iterator

from ...formats import smi
from ...formats.excerpt import whole
from ...formats.excerpt_settings import json_output
from ...node import CannotLook, Node, keep, recorded
from ...node.keep import Command, File
from ...system import hardware, host, nvidia
from . import inventory, reset

_ATTRIBUTES = (
    "current_link_speed", "current_link_width", "max_link_speed", "max_link_width", "numa_node", "revision",
    "subsystem_vendor", "subsystem_device", "sriov_numvfs", "iommu_group/type",
)  # fmt: skip
_SLOWDOWNS = ("hw_slowdown", "hw_thermal_slowdown", "hw_power_brake_slowdown", "sw_thermal_slowdown", "sw_power_cap")
_GPU_FIELDS = (
    "pci.bus_id", "index", "serial", "driver_version", "compute_mode", "memory.total", "temperature.gpu", "power.limit",
    "power.max_limit", "mig.mode.pending", "ecc.mode.current", "ecc.mode.pending", "remapped_rows.correctable",
    *(f"ecc.errors.{kind}.{span}.total" for kind in ("corrected", "uncorrected") for span in ("volatile", "aggregate")),
    *(f"pcie.link.gen.{when}" for when in ("current", "max")),
    *(f"clocks.{when}.{what}" for when in ("current", "max") for what in ("sm", "memory")),
    *(f"clocks_{word}_reasons.{name}" for word in ("event", "throttle") for name in _SLOWDOWNS),
    *(field.name for field in smi.FIELDS),
)  # fmt: skip
_MORE = (("nvlink", "--status"), ("topo", "--matrix"))


def _pci(node: Node) -> Iterator[keep.Rule]:
    """The links of GPUs, adapters and NVSwitches, and of each bridge above one."""
    parts = [*hardware.gpus(node), *hardware.adapters(node), *nvidia.switches(node)]
    own = [part for part in parts if not hardware.is_virtual_function(node, part)]
    on_the_way = {name for part in own for name in node.realpath(part.path).split("/")}
    for device in hardware.pci_devices(node):
        if device.address in on_the_way:
            yield from (File(os.path.join(device.path, name), whole) for name in _ATTRIBUTES)


@recorded("gpus")
def _gpus(node: Node) -> list[dict[str, str]]:
    fields, result = nvidia.query(node, list(dict.fromkeys(_GPU_FIELDS)))
    rows = [[cell.strip() for cell in line.split(",", len(fields) - 1)] for line in result.out.splitlines()]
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
        nvidia.remapped_rows(node)
        _gpus(node)


def _expectable(node: Node) -> None:
    """What `hardware_expected` can state, and no other check reads."""
    host.boot_id(node)
    inventory.cpus(node)


RULES: keep.Rules = (
    _pci,
    _state,
    _expectable,
    Command("nvidia-smi *", whole),
    File(reset.RECORD, json_output(("format",), ("gpus",))),
)
