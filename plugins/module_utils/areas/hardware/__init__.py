"""The node has the hardware that it should, and its GPUs are sound. The one repair is a reset; the rest is advice."""

from __future__ import annotations

from ...finding import Area, Comparison
from ...system import nvidia
from . import capture, errors, expected, inventory, memory, nvlink, pcie_links, presence, slowdown

AREA = Area(
    "hardware",
    "Jobs fail on one node with `uncorrectable ECC error`, `GPU is lost` or `unspecified launch failure`, crawl "
    "whenever they include it, or find fewer GPUs or ports than it should have. nodemend names the part, so that "
    "nobody looks for the cause in the configuration, reboots a node whose GPU only needs a reset, and leaves deeper "
    "tests to DCGM.",
    {
        check: judge
        for part in (expected, presence, errors, memory, slowdown, nvlink, pcie_links)
        for check, judge in part.CHECKS.items()
    },
    skip=lambda node, policy: nvidia.why_no_gpus(node),
    facts=lambda node, policy: {"vbios": ", ".join(sorted(set(inventory.vbios(node).values())))},
    comparisons=[
        Comparison("hardware.gpu_drift", "gpus", "a GPU count of {}", "the number of GPUs", counts_parts=True),
        Comparison("hardware.vbios_drift", "vbios", "VBIOS {}", "the GPUs' firmware"),
    ],
    role="Reset a GPU that needs it, by draining and rebooting its node once",
    breaks_most_jobs=True,
    capture=capture.RULES,
    next_boot={expected.EXPECTED: expected.is_stated},
)
