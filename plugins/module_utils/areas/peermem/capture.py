"""What a capture keeps for GPUDirect RDMA."""

from __future__ import annotations

from ...node import keep
from ...node.keep import Under

RULES: keep.Rules = (Under({"rdma_required": True}),)
