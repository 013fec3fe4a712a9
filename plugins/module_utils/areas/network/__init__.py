"""Which interface and which adapters NCCL would choose, by its own rules."""

from __future__ import annotations

from ...finding import Area
from . import capture, checks

AREA = Area(
    "network",
    "Jobs stop with 'Bootstrap : no socket interface found', or work on one node and hang or get 'Connection refused' "
    "on two. A setting names an interface or adapter that this node lacks, or NCCL picks one that leads nowhere.",
    checks.CHECKS,
    skip=checks.skip,
    breaks_most_jobs=True,
    capture=capture.RULES,
)
