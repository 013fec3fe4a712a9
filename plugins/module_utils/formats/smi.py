"""What nvidia-smi can be asked, and what it prints."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from . import regex

_ADDRESS = regex.lazy(r"0*([0-9a-f]{4,}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7])")
_REFUSAL = regex.lazy(r'"([^"]+)" is not a valid field')
_NO_VALUE = ("N/A", "Not Supported", "Requested functionality has been deprecated")


class Gpu(NamedTuple):
    """One row of nvidia-smi. A value that the GPU or the driver does not have is empty."""

    address: str
    name: str = ""
    uuid: str = ""
    vbios: str = ""
    compute_cap: str = ""
    persistence: str = ""
    mig: str = ""
    #: `P0` at full power, and up to `P12` when idle.
    power_state: str = ""
    clock: str = ""
    max_clock: str = ""
    #: Each is `Active` or `Not Active`. The first is active with either of the others.
    slowdown: str = ""
    thermal_slowdown: str = ""
    power_brake: str = ""
    pcie_width: str = ""
    #: The most that this GPU can do in its slot.
    pcie_max_width: str = ""
    #: Whether it is joined to a Grace processor by their own link, beside which PCIe carries little.
    c2c: str = ""
    #: Uncorrected ECC errors since the driver was loaded.
    ecc_errors: str = ""
    sram_worn_out: str = ""
    #: From Ampere on, bad memory is remapped by the row. Before that it is retired by the page.
    remap_pending: str = ""
    remap_failed: str = ""
    rows_remapped: str = ""
    retirement_pending: str = ""
    pages_retired_sbe: str = ""
    pages_retired_dbe: str = ""
    #: What the driver says that the GPU needs, such as `None`, `Reset` or `Reboot`.
    recovery_action: str = ""
    #: Older drivers say the same with `Yes` or `No` to these two.
    reset_required: str = ""
    reset_recommended: str = ""
    fabric_clique: str = ""
    fabric_cluster: str = ""
    fabric_health: str = ""
    fabric_state: str = ""
    fabric_status: str = ""


class Field(NamedTuple):
    attribute: str
    #: As `--query-gpu` spells it.
    name: str
    #: The driver branches that are asked for it. One field that a driver lacks makes it refuse the whole query.
    since: int = 0
    before: int = 10**6


#: The status is free text, which may hold a comma, so it comes last.
FIELDS = (
    Field("address", "pci.bus_id"),
    Field("name", "name"),
    Field("uuid", "uuid"),
    Field("vbios", "vbios_version"),
    Field("compute_cap", "compute_cap", since=510),
    Field("persistence", "persistence_mode"),
    Field("mig", "mig.mode.current", since=450),
    Field("power_state", "pstate"),
    Field("clock", "clocks.current.graphics"),
    Field("max_clock", "clocks.max.graphics"),
    Field("slowdown", "clocks_event_reasons.hw_slowdown", since=535),
    Field("slowdown", "clocks_throttle_reasons.hw_slowdown", before=535),
    Field("thermal_slowdown", "clocks_event_reasons.hw_thermal_slowdown", since=535),
    Field("thermal_slowdown", "clocks_throttle_reasons.hw_thermal_slowdown", before=535),
    Field("power_brake", "clocks_event_reasons.hw_power_brake_slowdown", since=535),
    Field("power_brake", "clocks_throttle_reasons.hw_power_brake_slowdown", before=535),
    Field("pcie_width", "pcie.link.width.current"),
    Field("pcie_max_width", "pcie.link.width.max"),
    Field("c2c", "c2c.mode", since=550),
    Field("ecc_errors", "ecc.errors.uncorrected.volatile.total"),
    Field("sram_worn_out", "ecc.errors.uncorrected.aggregate.sram.thresholdExceeded", since=580),
    Field("remap_pending", "remapped_rows.pending", since=580),
    Field("remap_failed", "remapped_rows.failure", since=580),
    Field("rows_remapped", "remapped_rows.uncorrectable", since=580),
    Field("retirement_pending", "retired_pages.pending"),
    Field("pages_retired_sbe", "retired_pages.sbe"),
    Field("pages_retired_dbe", "retired_pages.dbe"),
    Field("recovery_action", "gpu_recovery_action", since=570),
    Field("reset_required", "reset_status.reset_required", since=535, before=570),
    Field("reset_recommended", "reset_status.drain_and_reset_recommended", since=535, before=570),
    Field("fabric_clique", "fabric.cliqueId", since=550),
    Field("fabric_cluster", "fabric.clusterUuid", since=550),
    Field("fabric_health", "fabric.health.summary", since=580),
    Field("fabric_state", "fabric.state", since=525),
    Field("fabric_status", "fabric.status", since=525),
)
#: The query by which drivers before 580 tell of row remaps.
REMAP_FIELDS = (
    Field("address", "gpu_bus_id"),
    Field("remap_pending", "remapped_rows.pending"),
    Field("remap_failed", "remapped_rows.failure"),
)
#: nvidia-smi has two names for these, and a capture may hold the other.
OTHER_NAMES = {
    "clocks.current.graphics": "clocks.gr",
    "clocks.max.graphics": "clocks.max.gr",
    "retired_pages.sbe": "retired_pages.single_bit_ecc.count",
    "retired_pages.dbe": "retired_pages.double_bit.count",
}


class Report(NamedTuple):
    gpus: list[Gpu]
    #: What nvidia-smi printed besides its rows, such as the name of a GPU that it cannot reach.
    complaints: list[str]
    ok: bool

    def says(self, words: str) -> bool:
        return any(words.lower() in line.lower() for line in self.complaints)

    @property
    def evidence(self) -> list[str]:
        return [f"nvidia-smi: {line}" for line in self.complaints[:8]]


def fields_of(version: str) -> list[Field]:
    branch = int(version.partition(".")[0]) if version[:3].isdecimal() else 0
    return [field for field in FIELDS if field.since <= branch < field.before]


def refused_field(text: str) -> str | None:
    refusal = _REFUSAL.search(text)
    return refusal[1] if refusal else None


def row_address(line: str) -> str | None:
    """The PCI address that a row begins with, as sysfs spells it. None for any other line."""
    address = _ADDRESS.fullmatch(line.partition(",")[0].strip().lower())
    return address[1] if address else None


def parse(text: str, fields: Sequence[Field], ok: bool) -> Report:
    report = Report([], [], ok)
    for line in filter(None, map(str.strip, text.splitlines())):
        address = row_address(line)
        if address:
            cells = zip(fields, map(str.strip, line.split(",", len(fields) - 1)))
            values = {field.attribute: cell for field, cell in cells if cell.strip("[]") not in _NO_VALUE}
            report.gpus.append(Gpu(**{**values, "address": address}))
        else:
            report.complaints.append(line)
    return report
