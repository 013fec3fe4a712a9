"""RDMA, from the adapter up: modules, device files, libibverbs, its provider, the link."""

from __future__ import annotations

from ...finding import Area
from . import checks

AREA = Area(
    "rdma",
    "Jobs run many times slower across nodes, and NCCL logs 'Failed to open libibverbs.so[.1]' or 'NET/IB : No device "
    "found.' It has fallen back to TCP, because a module, a device file, a library or the link is missing.",
    checks.CHECKS,
    skip=checks.skip,
    facts=checks.facts,
)
