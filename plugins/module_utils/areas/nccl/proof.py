"""For `--prove`: run an all-reduce as a job would."""

from __future__ import annotations

from ...finding import Check, Finding, Judge, Remedy, Scope
from ...node import Node
from ...policy import Policy
from ...system import trial
from ..driver.proof import DRIVER
from ..gpu_proofs import gpu_count, libcuda, why_not_gpus
from . import read as nccl

NCCL = Check(
    "nccl.proof",
    "An all-reduce over the local GPUs gives the right sum",
    "Only with --prove, on idle GPUs. One process, as an ordinary user, sums 1 MiB over all the GPUs with the copy of "
    "NCCL that jobs get, and compares every element on every GPU. A hang or a wrong sum points at the IOMMU or ACS.",
    scope=Scope.PROOF,
)
_PEER_TO_PEER = Remedy(
    "Run `nodemend check --only iommu` on the host: the IOMMU or ACS breaks traffic between GPUs in this way. "
    "If the proof passes with NCCL_P2P_DISABLE=1, that is the cause"
)


def all_reduce(node: Node, policy: Policy) -> Finding:
    obstacle = why_not_gpus(node, policy)
    if obstacle:
        return NCCL.skipped(obstacle)
    copy = nccl.for_jobs(node, policy)
    if copy is None:
        return NCCL.skipped("no copy of NCCL is on the loader's path or in nccl_environments")
    started = trial.start_cuda(node, libcuda(node))
    if started.failure or not started.said["gpus"]:
        return NCCL.unknown(f"CUDA does not start, so NCCL was not tried; see {DRIVER.id}")
    outcome = trial.all_reduce(node, libcuda(node), copy.path)
    evidence, what = [str(copy), *outcome.log], f"an all-reduce over {gpu_count(started)}"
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


CHECKS: dict[Check, Judge] = {NCCL: all_reduce}
