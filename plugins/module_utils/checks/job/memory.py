"""The memory that a job may lock, and the memory that its ranks may share."""

from __future__ import annotations

from ...areas.memlock.stakes import may_lock
from ...areas.shm import read as shm
from ...areas.shm.checks import RECOMMENDED, TOO_SMALL
from ...finding import Check, Finding
from ...formats.size import Size
from ...node import Node
from ...policy import Policy
from ...system import host, job, limits, nccl_env, rdma
from . import remedies

MEMLOCK = Check(
    "memlock.job",
    "This job may lock as much as memlock_limit",
    "Only in a container or a job step. Reads /proc/self/limits. Too low a limit is a fault where there is an RDMA "
    "fabric or memlock_limit names a size, and otherwise a warning. A container whose process has CAP_IPC_LOCK "
    "is not bound by the limit.",
)
SHM = Check(
    "shm.job",
    "This job's /dev/shm is large enough",
    "Only in a container or a job step. A container has a /dev/shm of its own, by default of 64 MiB. It must have "
    "shm_size if that is set. Otherwise less than 512 MiB is a fault, and less than 1 GiB a warning.",
)


def memlock(node: Node, policy: Policy) -> Finding:
    limit, least = limits.of_process(node), policy.memlock_limit
    if limit.soft >= least:
        return MEMLOCK.ok(f"this job {may_lock(limit.soft)}")
    if job.bypasses_memlock(node):
        caveat = "a process that gives up root in this container loses the capability"
        return MEMLOCK.ok(f"this job has CAP_IPC_LOCK, so its limit of {limit.soft} does not bind it", [caveat])
    seen, remedy = f"this job may lock only {limit.soft}", remedies.memlock(node, least, limit.hard)
    evidence = [f"/proc/self/limits: soft {limit.soft}, hard {limit.hard}"]
    if rdma.demand(node, policy).certain and not nccl_env.verbs_turned_off(node):
        return MEMLOCK.fault(f"{seen}; NCCL's ibv_reg_mr fails beyond that", evidence, remedy)
    if not least.unlimited:
        return MEMLOCK.fault(f"{seen}, less than the {least} of memlock_limit", evidence, remedy)
    return MEMLOCK.warn(f"{seen}, which matters once it uses RDMA", evidence, remedy)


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
    if not wanted and usage.size < RECOMMENDED and usage.size < Size(shm.memory(node) * 45 // 100):
        if usage.size < TOO_SMALL:
            return SHM.fault(f"{seen}; NCCL and data loaders run out of it", evidence, remedy)
        return SHM.warn(f"{seen}; NCCL and data loaders may run out of it", evidence, remedy)
    return SHM.ok(f"this job's {shm.PATH} is large enough", evidence)
