"""What the proofs that start CUDA share."""

from __future__ import annotations

from ..formats.text import count
from ..node import CannotLook, Node
from ..policy import Policy
from ..system import gpu_use, host, job, loader, nvidia, trial


def why_not_gpus(node: Node, policy: Policy) -> str | None:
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


def libcuda(node: Node) -> str:
    library = loader.resolve(node, "libcuda.so.1")
    return library.real if library else "/libcuda.so.1"


def gpu_count(outcome: trial.Outcome) -> str:
    return count(outcome.said["gpus"], "GPU")
