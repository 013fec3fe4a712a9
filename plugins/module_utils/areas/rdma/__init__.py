"""RDMA, from the adapter up: modules, device files, libibverbs, its provider, the link."""

from __future__ import annotations

from ...finding import Area
from . import capture, checks, drift, efa, job, link_quality, links, next_boot, perftest

AREA = Area(
    "rdma",
    "Jobs run many times slower across nodes, and NCCL logs 'Failed to open libibverbs.so[.1]' or 'NET/IB : No device "
    "found.' It has fallen back to TCP, because a module, a device file, a library or the link is missing. Or "
    "one rail is down, slow or failing, and every collective waits for it.",
    {**checks.CHECKS, **links.CHECKS, **link_quality.CHECKS, **efa.CHECKS, **perftest.CHECKS, **job.CHECKS},
    skip=checks.skip,
    facts=drift.facts,
    comparisons=drift.COMPARISONS,
    role="Install libibverbs and its providers, and load the RDMA kernel modules",
    breaks_most_jobs=True,
    capture=capture.RULES,
    next_boot=next_boot.CHECKS,
    acts_with={checks.LIBRARY.id: "rdma_required: true"},
)
