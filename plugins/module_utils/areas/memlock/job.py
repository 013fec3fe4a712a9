"""The memory that a job may lock."""

from __future__ import annotations

from ...finding import Check, Finding, Judge, Scope
from ...node import Node
from ...policy import Policy
from ...system import job, limits, nccl_env, rdma
from .. import job_remedies as remedies
from .common import may_lock

MEMLOCK = Check(
    "memlock.job",
    "This job may lock as much as memlock_limit",
    "Only in a container or a job step. Reads /proc/self/limits. Too low a limit is a fault where there is an RDMA "
    "fabric or memlock_limit names a size, and otherwise a warning. A container whose process has CAP_IPC_LOCK "
    "is not bound by the limit.",
    scope=Scope.JOB,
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


CHECKS: dict[Check, Judge] = {MEMLOCK: memlock}
