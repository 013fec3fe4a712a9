"""For `--prove`: register memory as a job would."""

from __future__ import annotations

import errno
import mmap
from typing import NamedTuple

from ...finding import Check, Finding, Judge, Remedy, Scope
from ...formats import slurm_conf
from ...formats.size import KIB, Size
from ...node import Node
from ...policy import Policy
from ...system import host, job, limits, nccl_env, rdma, slurm, systemd, trial, verbs
from . import read as logins
from .limits_conf import ANYONE

MEMLOCK = Check(
    "memlock.proof",
    "A job can register memory for RDMA",
    "Only with --prove. Calls ibv_reg_mr on each adapter for 128 MiB, or half of a smaller memlock_limit. Root "
    "bypasses the limit, so the call is made as `nobody`, under the limit that a job would get: that of the running "
    "slurmd, of containerd below a kubelet, or of a login. Inside a job it is the job's own.",
    scope=Scope.PROOF,
)

#: More than any default limit, and little for a GPU node.
_AMOUNT = 128 * KIB * KIB


class JobLimit(NamedTuple):
    soft: Size
    #: Whose limit it is, to follow "under".
    source: str


def _job_limit(node: Node) -> JobLimit:
    """The limit of the checking process says nothing about a job, unless it is one."""
    if host.in_job(node):
        return JobLimit(limits.of_process(node).soft, "this job's limit")
    doors, slurmd = logins.doors(node), slurm.slurmd_pid(node)
    if slurmd and not (doors and doors[0].service == "slurm"):
        return JobLimit(limits.of_process(node, slurmd).soft, "slurmd's limit")
    containerd = systemd.service(node, "containerd")
    if not slurmd and containerd.running and systemd.service(node, "kubelet").running:
        return JobLimit(limits.of_process(node, containerd.pid).soft, "containerd's limit")
    if not doors:
        return JobLimit(limits.of_process(node).soft, "this process's limit")
    outcome = next(outcome for account, outcome in logins.outcomes(node, doors[0]) if account is ANYONE)
    return JobLimit(outcome.limit.soft, "a job step's limit" if slurmd else "a login's limit")


def _unproven(node: Node) -> list[str]:
    config = slurm.config(node) if not host.in_job(node) and slurm.slurmd_pid(node) else None
    if config and slurm_conf.propagates_memlock(config.settings):
        return ["a lower limit on the submit host would replace this one; run the probe under srun to prove that too"]
    return []


def memlock(node: Node, policy: Policy) -> Finding:
    demand = rdma.demand(node, policy)
    if not demand.adapters:
        return MEMLOCK.skipped("there is no RDMA adapter for jobs to register memory with")
    library = verbs.library(node)
    linked = [each for each in demand.adapters if any(port.active for port in each.ports)] or demand.adapters
    devices = [name for each in linked for name in each.names if name in library.devices]
    if host.in_job(node):
        closed = {file.adapter for file in verbs.device_files(node) if not job.may_open(node, file.path)}
        devices = [name for name in devices if name not in closed]
    if not library.path or not devices:
        return MEMLOCK.skipped("libibverbs offers no adapter to register memory with; see the rdma findings")

    limit, amount = _job_limit(node), Size(max(mmap.PAGESIZE, min(_AMOUNT, policy.memlock_limit.bytes // 2)))
    # Twice the amount is as good as no limit, and more may be out of this process's reach.
    imposed = None if host.in_job(node) else min(limit.soft.bytes, 2 * amount.bytes)
    outcome = trial.register(node, library.path, devices, amount.bytes, imposed)
    under = f"under {limit.source} ({limit.soft})"
    if not outcome.failure:
        if not outcome.said["registered"]:
            return MEMLOCK.unknown("libibverbs did not list the adapters a second time", outcome.log)
        return MEMLOCK.ok(f"registered {amount} on {', '.join(outcome.said['registered'])} {under}", _unproven(node))

    verdict = MEMLOCK.fault if demand.certain and not nccl_env.verbs_turned_off(node) else MEMLOCK.warn
    evidence = [str(outcome), *outcome.log]
    if outcome.code in (errno.ENOMEM, errno.EPERM) and limit.soft.bytes < 2 * amount.bytes:
        how = "as memlock.job says" if host.in_job(node) else "with `nodemend repair --only memlock`"
        summary = f"{outcome.call} fails for {amount} {under}, as it would in NCCL"
        return verdict(summary, evidence, Remedy(f"Raise the limit {how}"))
    advice = "The limit is not the cause. Run `nodemend check --only rdma,iommu` on the host, and read `dmesg`"
    return verdict(f"memory cannot be registered: {outcome}", evidence[1:], Remedy(advice))


CHECKS: dict[Check, Judge] = {MEMLOCK: memlock}
