"""The memory that a job's ranks may share."""

from __future__ import annotations

from ...finding import Check, Finding, Judge, Scope
from ...formats.size import Size
from ...node import Node
from ...policy import Policy
from ...system import host
from .. import job_remedies as remedies
from . import read as shm
from .checks import RECOMMENDED, TOO_SMALL

SHM = Check(
    "shm.job",
    "This job's /dev/shm is large enough",
    "Only in a container or a job step. A container has a /dev/shm of its own, by default of 64 MiB. It must have "
    "shm_size if that is set. Otherwise less than 512 MiB is a fault, and less than 1 GiB a warning.",
    scope=Scope.JOB,
)


def shared_memory(node: Node, policy: Policy) -> Finding:
    usage, mount, wanted = shm.usage(node), host.mount_of(node, shm.PATH), policy.shm_size
    remedy = remedies.shared_memory(node, wanted or RECOMMENDED)
    if usage is None:
        return SHM.fault(f"this job has no {shm.PATH}; shm_open fails", remedy=remedy)
    evidence = [str(mount)] if mount else []
    seen = f"this job's {shm.PATH} has only {usage.size}"
    if wanted and usage.size < wanted:
        return SHM.fault(f"{seen}, less than the {wanted} of shm_size", evidence, remedy)
    # On a small machine the kernel's default is less than is recommended.
    if not wanted and usage.size < RECOMMENDED and usage.size < Size(host.memory(node) * 45 // 100):
        if usage.size < TOO_SMALL:
            return SHM.fault(f"{seen}; NCCL and data loaders run out of it", evidence, remedy)
        return SHM.warn(f"{seen}; NCCL and data loaders may run out of it", evidence, remedy)
    return SHM.ok(f"this job's {shm.PATH} is large enough", evidence)


CHECKS: dict[Check, Judge] = {SHM: shared_memory}
