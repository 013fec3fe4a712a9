"""Ranks on one node, and a data loader's workers, exchange data through files in /dev/shm."""

from __future__ import annotations

from ...finding import Area
from . import capture, checks, job, next_boot

AREA = Area(
    "shm",
    "NCCL fails to create or extend a shared memory segment, or a data loader's worker dies of a bus error. /dev/shm "
    "is too small, as Docker's 64 MiB is, or full, or closed to users; or logind emptied it when the user logged out.",
    {**checks.CHECKS, checks.REMOVE_IPC: next_boot.remove_ipc_running_or_not, **job.CHECKS},
    role="Give jobs enough shared memory, and keep logind from removing it",
    capture=capture.RULES,
    next_boot=next_boot.CHECKS,
    acts_with={
        checks.NO_GPU_CONTAINERS: "container_runtime_engines: [docker]",
        checks.NO_JOBS: "nodemend_provisioning: true",
    },
)
