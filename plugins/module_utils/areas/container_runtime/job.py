"""The GPUs that a job was given."""

from __future__ import annotations

from ...finding import Check, Finding, Judge, Remedy, Scope
from ...formats.text import count
from ...node import Node
from ...policy import Policy
from ...system import job, nvidia
from .. import job_remedies as remedies

GPUS = Check(
    "container_runtime.job",
    "This job was given the host's GPUs",
    "Only in a container or a job step. Compares /dev/nvidia* with the GPUs in sysfs. A job may need none, so having "
    "none is a warning, unless Slurm has allocated some or the device files are there and have been revoked.",
    scope=Scope.JOB,
)


def gpus(node: Node, policy: Policy) -> Finding:
    usable, present = job.gpus(node), job.gpu_files(node)
    if usable and job.may_open(node, job.GPU_CONTROL):
        return GPUS.ok(f"this job can open {count(len(usable), 'GPU')}", [" ".join(usable)])
    if usable:
        return GPUS.fault(f"this job has a GPU but cannot open {job.GPU_CONTROL}", remedy=remedies.gpus(node))
    if present and job.is_engine_container(node):
        advice = (
            "Recreate the container. If it worked at first, a `systemctl daemon-reload` has revoked its devices, which "
            f"CDI prevents. {remedies.on_host('container_runtime')}"
        )
        summary = "this container has GPU device files but may not open them; NVML fails with `Unknown Error`"
        return GPUS.fault(summary, [" ".join(present)], Remedy(advice))
    allocated = node.environ.get("SLURM_STEP_GPUS")
    if allocated:
        remedy = Remedy(remedies.on_host("driver")) if job.launcher(node) == job.SLURM else remedies.gpus(node)
        evidence = [f"SLURM_STEP_GPUS={allocated}"]
        return GPUS.fault("Slurm has allocated GPUs, but this job can open none", evidence, remedy)
    absent = nvidia.why_no_gpus(node)
    if absent:
        return GPUS.skipped(absent)
    if nvidia.driver_version(node) is None:
        return GPUS.warn("this job has no GPU, and the host shows no driver", remedy=Remedy(remedies.on_host("driver")))
    return GPUS.warn("the host has GPUs, but this job was given none", remedy=remedies.gpus(node))


CHECKS: dict[Check, Judge] = {GPUS: gpus}
