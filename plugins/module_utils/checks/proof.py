"""Active proof, for `--prove`: do on a small scale what a job does, and see whether it works."""

from __future__ import annotations

import errno
import mmap
from typing import NamedTuple

from ..areas.memlock import read as logins
from ..areas.memlock.limits_conf import ANYONE
from ..areas.nccl import read as nccl
from ..finding import Check, Finding, Judge, Remedy
from ..formats import slurm_conf
from ..formats.size import KIB, Size
from ..formats.text import count
from ..node import CannotLook, Node
from ..policy import Policy
from ..system import gpu_use, host, job, limits, loader, nccl_env, nvidia, rdma, slurm, systemd, trial, verbs

MEMLOCK = Check(
    "memlock.proof",
    "A job can register memory for RDMA",
    "Only with --prove. Calls ibv_reg_mr on each adapter for 128 MiB, or half of a smaller memlock_limit. Root "
    "bypasses the limit, so the call is made as `nobody`, under the limit that a job would get: that of the running "
    "slurmd, of containerd below a kubelet, or of a login. Inside a job it is the job's own.",
)
DRIVER = Check(
    "driver.proof",
    "CUDA starts on each GPU",
    "Only with --prove. Loads libcuda.so.1 as an ordinary user, calls cuInit and makes a context on each GPU. "
    "While a GPU is in use, or Slurm has a job on the node, nothing is started.",
)
NCCL = Check(
    "nccl.proof",
    "An all-reduce over the local GPUs gives the right sum",
    "Only with --prove, on idle GPUs. One process, as an ordinary user, sums 1 MiB over all the GPUs with the copy of "
    "NCCL that jobs get, and compares every element on every GPU. A hang or a wrong sum points at the IOMMU or ACS.",
)
#: More than any default limit, and little for a GPU node.
_AMOUNT = 128 * KIB * KIB
_NO_DEVICE = 100
#: By CUDA's error code: what it means where libcuda has no words for it, and the area to look at.
_CUDA_ERRORS = {
    34: ("libcuda.so.1 is the toolkit's stub", "container_runtime"),
    _NO_DEVICE: ("CUDA sees no GPU", "driver"),
    214: ("a GPU has an uncorrectable ECC error", "hardware"),
    802: ("the NVSwitch fabric is not up", "fabric_manager"),
    803: ("libcuda does not match the kernel module", "driver"),
    804: ("this GPU cannot use a forward-compatibility libcuda", "driver"),
}
_PEER_TO_PEER = Remedy(
    "Run `nodemend check --only iommu` on the host: the IOMMU or ACS breaks traffic between GPUs in this way. "
    "If the proof passes with NCCL_P2P_DISABLE=1, that is the cause"
)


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


def _why_not_gpus(node: Node, policy: Policy) -> str | None:
    if host.in_job(node):
        absent = None if job.gpus(node) else "this job has no GPU"
    elif nvidia.from_operator(node):
        absent = "the driver's libraries are in the GPU Operator's container; run the probe in a pod"
    else:
        # CUDA would load the driver, and a check changes nothing.
        absent = nvidia.why_no_gpus(node) or (None if nvidia.driver_version(node) else "no NVIDIA driver is loaded")
    if absent or node.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1", "NoDevFiles"):
        return absent or "CUDA_VISIBLE_DEVICES hides every GPU"
    try:
        used = gpu_use.signs(node, policy)
    except CannotLook as error:
        raise CannotLook(f"the GPUs were left alone, because they may be in use: {error}") from None
    return f"the GPUs are in use, and were left alone: {used[0]}" if used else None


def _libcuda(node: Node) -> str:
    library = loader.resolve(node, "libcuda.so.1")
    return library.real if library else "/libcuda.so.1"


def _look_at(node: Node, area: str) -> Remedy:
    inside = "See this job's other findings, and run" if host.in_job(node) else "Run"
    return Remedy(f"{inside} `nodemend check --only {area}` on the host")


def cuda(node: Node, policy: Policy) -> Finding:
    obstacle = _why_not_gpus(node, policy)
    if obstacle:
        return DRIVER.skipped(obstacle)
    outcome = trial.start_cuda(node, _libcuda(node))
    evidence = [*(each.real for each in loader.candidates(node, "libcuda.so.1")[:1]), *outcome.log]
    if outcome.hung:
        return DRIVER.fault(f"CUDA hangs: {outcome}", evidence, _look_at(node, "iommu,driver,hardware"))
    if outcome.failure or not outcome.said["gpus"]:
        code = outcome.code if outcome.failure else _NO_DEVICE
        meaning, area = _CUDA_ERRORS.get(code or 0, ("", "driver,hardware"))
        seen = [str(outcome)] if meaning and outcome.failure else []
        return DRIVER.fault(f"CUDA does not start: {meaning or outcome}", seen + evidence, _look_at(node, area))
    return DRIVER.ok(f"CUDA starts on {_gpus(outcome)}", evidence[:1])


def _gpus(outcome: trial.Outcome) -> str:
    return count(outcome.said["gpus"], "GPU")


def all_reduce(node: Node, policy: Policy) -> Finding:
    obstacle = _why_not_gpus(node, policy)
    if obstacle:
        return NCCL.skipped(obstacle)
    copy = nccl.for_jobs(node, policy)
    if copy is None:
        return NCCL.skipped("no copy of NCCL is on the loader's path or in nccl_environments")
    started = trial.start_cuda(node, _libcuda(node))
    if started.failure or not started.said["gpus"]:
        return NCCL.unknown(f"CUDA does not start, so NCCL was not tried; see {DRIVER.id}")
    outcome = trial.all_reduce(node, _libcuda(node), copy.path)
    evidence, what = [str(copy), *outcome.log], f"an all-reduce over {_gpus(started)}"
    if outcome.call == "dlopen" and (outcome.hung or "Permission denied" in outcome.failure):
        return NCCL.unknown(f"an ordinary user cannot load {copy.path}", [str(outcome)])
    if outcome.hung:
        return NCCL.fault(f"{what} hangs, which points at iommu", [str(outcome), *evidence], _PEER_TO_PEER)
    if outcome.failure:
        remedy = Remedy("Save the log of a job that runs with NCCL_DEBUG=INFO, and give it to `nodemend diagnose`")
        return NCCL.fault(f"{what} does not run: {outcome}", evidence, remedy)
    if outcome.said["wrong"]:
        summary = f"{what} gives a wrong sum, so jobs compute wrong results; that points at iommu"
        return NCCL.fault(summary, [*outcome.said["wrong"], *evidence], _PEER_TO_PEER)
    alone = ["with one GPU, nothing passes between GPUs"] if started.said["gpus"] == 1 else []
    return NCCL.ok(f"{what} gives the right sum", [str(copy), *alone])


CHECKS: dict[Check, Judge] = {MEMLOCK: memlock, DRIVER: cuda, NCCL: all_reduce}
