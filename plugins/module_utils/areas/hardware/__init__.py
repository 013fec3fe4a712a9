"""Signs of failing GPUs. No change of configuration mends one, so every remedy is advice."""

from __future__ import annotations

from ...finding import Area, Comparison
from ...system import nvidia
from . import capture, checks

AREA = Area(
    "hardware",
    "Jobs fail on one node with `uncorrectable ECC error`, `GPU is lost` or `unspecified launch failure`, or find "
    "fewer GPUs than it should have. A GPU is failing or has left the bus. nodemend names it, so that nobody looks for "
    "the cause in the configuration, and leaves deeper tests to DCGM.",
    checks.CHECKS,
    skip=lambda node, policy: nvidia.why_no_gpus(node),
    comparisons=[
        Comparison("hardware.gpu_drift", "gpus", "a GPU count of {}", "the number of GPUs", counts_parts=True)
    ],
    breaks_most_jobs=True,
    capture=capture.RULES,
)
