"""The libcuda that a job gets."""

from __future__ import annotations

import os

from ...finding import Check, Finding, Judge, Remedy, Scope
from ...node import Node
from ...policy import Policy
from ...system import cuda_stub, job, loader, nvidia
from .. import job_remedies as remedies
from ..container_runtime.stub import CUDA_STUB
from . import libraries

LIBCUDA = Check(
    "driver.job",
    "This job's libcuda belongs to the host's driver",
    "Only in a container or a job step. Follows the loader's search for libcuda.so.1 without loading it. A copy that "
    "was built into the image and differs from the kernel module fails with error 803, unless it is a newer one from "
    "a forward-compatibility package.",
    scope=Scope.JOB,
)


def _away(library: loader.Library) -> Remedy:
    if library.origin == loader.ENVIRONMENT:
        return Remedy(f"Take {os.path.dirname(library.path)} out of LD_LIBRARY_PATH, in the job or its Dockerfile")
    return Remedy(f"Remove {library.real} and run ldconfig. An image needs no driver package: it gets the host's")


def libcuda(node: Node, policy: Policy) -> Finding:
    copies, has_gpu = loader.candidates(node, "libcuda.so.1"), bool(job.gpus(node))
    if not copies:
        if not has_gpu:
            return LIBCUDA.skipped("this job has neither a GPU nor a libcuda.so.1")
        return LIBCUDA.fault("this job has a GPU but no libcuda.so.1, so CUDA fails", remedy=remedies.libcuda(node))
    first, *rest = copies
    evidence = [f"{first.real}, found through {first.origin}", *(f"{each.real}, hidden by it" for each in rest)]
    if cuda_stub.is_stub(node, first.path):
        # That check stands down on a host without GPUs, where people build their images and try them out.
        if not (nvidia.why_no_gpus(node) and policy.container_runtime_engines == "auto"):
            return LIBCUDA.skipped(f"libcuda.so.1 is a stub; see {CUDA_STUB.id}")
        verdict = LIBCUDA.fault if has_gpu else LIBCUDA.warn
        return verdict("libcuda.so.1 is the toolkit's stub, with which CUDA cannot start", evidence, _away(first))
    version, module = nvidia.version_of(first), nvidia.driver_version(node)
    if not version or not module:
        return LIBCUDA.ok("this job has a libcuda.so.1, and it is no stub", evidence)
    if version == module:
        return LIBCUDA.ok(f"libcuda is at the driver's version, {module}", evidence)
    newer = libraries.is_newer(version, module)
    if newer and "compat" in first.real:
        return LIBCUDA.ok(f"libcuda {version} is a forward-compatibility copy over driver {module}", evidence)
    hosts_own = job.launcher(node) == job.SLURM and first.origin != loader.ENVIRONMENT
    remedy = Remedy(remedies.on_host("driver")) if hosts_own else _away(first)
    seen = f"this job gets libcuda {version}, but the host's driver is {module}"
    if newer and not hosts_own:
        return LIBCUDA.warn(f"{seen}; CUDA fails unless it is a forward-compatibility copy", evidence, remedy)
    return (LIBCUDA.fault if has_gpu else LIBCUDA.warn)(f"{seen}; CUDA fails with error 803", evidence, remedy)


CHECKS: dict[Check, Judge] = {LIBCUDA: libcuda}
