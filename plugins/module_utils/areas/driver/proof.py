"""For `--prove`: start CUDA as a job would."""

from __future__ import annotations

from ...finding import Check, Finding, Judge, Remedy, Scope
from ...node import Node
from ...policy import Policy
from ...system import host, loader, trial
from ..gpu_proofs import gpu_count, libcuda, why_not_gpus

DRIVER = Check(
    "driver.proof",
    "CUDA starts on each GPU",
    "Only with --prove. Loads libcuda.so.1 as an ordinary user, calls cuInit and makes a context on each GPU. "
    "While a GPU is in use, or Slurm has a job on the node, nothing is started.",
    scope=Scope.PROOF,
)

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


def _look_at(node: Node, area: str) -> Remedy:
    inside = "See this job's other findings, and run" if host.in_job(node) else "Run"
    return Remedy(f"{inside} `nodemend check --only {area}` on the host")


def cuda(node: Node, policy: Policy) -> Finding:
    obstacle = why_not_gpus(node, policy)
    if obstacle:
        return DRIVER.skipped(obstacle)
    outcome = trial.start_cuda(node, libcuda(node))
    evidence = [*(each.real for each in loader.candidates(node, "libcuda.so.1")[:1]), *outcome.log]
    if outcome.hung:
        return DRIVER.fault(f"CUDA hangs: {outcome}", evidence, _look_at(node, "iommu,driver,hardware"))
    if outcome.failure or not outcome.said["gpus"]:
        code = outcome.code if outcome.failure else _NO_DEVICE
        meaning, area = _CUDA_ERRORS.get(code or 0, ("", "driver,hardware"))
        seen = [str(outcome)] if meaning and outcome.failure else []
        return DRIVER.fault(f"CUDA does not start: {meaning or outcome}", seen + evidence, _look_at(node, area))
    return DRIVER.ok(f"CUDA starts on {gpu_count(outcome)}", evidence[:1])


CHECKS: dict[Check, Judge] = {DRIVER: cuda}
