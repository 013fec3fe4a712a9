"""Whether someone may be using the GPUs, as far as this process can see."""

from __future__ import annotations

import contextlib

from ..node import CannotLook, Node
from ..policy import Policy
from . import host, nvidia, scheduler

#: An idle GPU shows a few MiB, and a CUDA context takes hundreds.
_IDLE_MIB = 100


def _by_memory(node: Node) -> list[str]:
    """Other users' and other containers' processes are hidden, but the memory that they hold is not."""
    used = nvidia.memory_in_use(node)
    if used:
        return [f"GPU {index} has {each} MiB in use" for index, each in enumerate(used) if each > _IDLE_MIB]
    return ["a process on this host holds nvidia_uvm"] if nvidia.in_use(node) else []


def signs(node: Node, policy: Policy) -> list[str]:
    """Empty if the GPUs are idle. On a host, a Slurm job counts even before it has opened the GPU that it was given."""
    in_job = host.in_job(node)
    if not in_job and scheduler.SLURM in scheduler.schedulers(node, policy):
        jobs = scheduler.slurm_jobs(node, scheduler.slurm_nodes(node, policy))
        if jobs:
            return jobs
    if node.is_root and not in_job and not host.is_container(node):
        return scheduler.gpu_users(node, policy.nodemend_gpu_agents)
    holders: list[str] = []
    with contextlib.suppress(CannotLook):
        # On a shared node a job step also sees its neighbours, whose GPUs are not its own.
        holders = [] if "SLURM_JOB_ID" in node.environ else scheduler.gpu_users(node, policy.nodemend_gpu_agents)
    return holders or _by_memory(node)
