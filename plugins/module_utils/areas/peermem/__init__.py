"""GPUDirect RDMA: whether DMA-BUF or nvidia-peermem lets the adapters reach GPU memory."""

from __future__ import annotations

from ...finding import Area
from . import capture, checks

AREA = Area(
    "peermem",
    "Bandwidth between nodes is far below the link's, and NCCL logs 'GPU Direct RDMA Disabled' or channels without "
    "'/GDRDMA'; other libraries fail to register GPU memory with 'Bad address'. The adapter cannot reach GPU memory.",
    checks.CHECKS,
    skip=checks.skip,
    role="Load nvidia-peermem where GPUDirect RDMA needs it",
    capture=capture.RULES,
    next_boot={checks.GPUDIRECT: checks.served},
    acts_with={checks.GPUDIRECT.id: "rdma_required: true, on a node that has the NVIDIA driver"},
)
