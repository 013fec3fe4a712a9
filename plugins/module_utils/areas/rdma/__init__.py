"""RDMA, from the adapter up: modules, device files, libibverbs, its provider, the link."""

from __future__ import annotations

from ...finding import Area, Comparison
from . import capture, checks, job

AREA = Area(
    "rdma",
    "Jobs run many times slower across nodes, and NCCL logs 'Failed to open libibverbs.so[.1]' or 'NET/IB : No device "
    "found.' It has fallen back to TCP, because a module, a device file, a library or the link is missing.",
    {**checks.CHECKS, **job.CHECKS},
    skip=checks.skip,
    facts=checks.facts,
    comparisons=[
        Comparison(
            "rdma.adapter_drift",
            "adapters",
            "an RDMA adapter count of {}",
            "the number of RDMA adapters",
            counts_parts=True,
        ),
        Comparison("rdma.drift", "rdma_core", "rdma-core {}", "the rdma-core release"),
    ],
    role="Install libibverbs and its providers, and load the RDMA kernel modules",
    breaks_most_jobs=True,
    capture=capture.RULES,
)
