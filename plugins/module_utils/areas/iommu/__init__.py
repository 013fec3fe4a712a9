"""Whether GPUs and adapters can reach each other's memory, judged by the IOMMU groups that the kernel made."""

from __future__ import annotations

from ...finding import Area, Comparison
from . import acs, capture, checks, next_boot

AREA = Area(
    "iommu",
    "Two PCIe GPUs hang at their first collective with nothing useful in the log, or GPUDirect RDMA fails with "
    "completion errors. The IOMMU translates the addresses that the devices give each other, or ACS on a bridge "
    "between them sends their traffic through the CPU.",
    checks.CHECKS,
    skip=checks.skip,
    facts=checks.facts,
    comparisons=[Comparison("iommu.drift", "iommu", "IOMMU mode {}", "the IOMMU mode")],
    role="Set the IOMMU kernel arguments, and clear ACS",
    capture=capture.RULES,
    next_boot={checks.MODE: next_boot.mode, acs.ACS: acs.at_boot},
    acts_with={checks.MODE.id: "iommu_mode: passthrough", acs.ACS.id: "iommu_acs: disable"},
)
