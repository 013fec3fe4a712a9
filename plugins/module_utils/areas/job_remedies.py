"""Each remedy in the words of whatever started the job."""

from __future__ import annotations

from collections.abc import Mapping

from ..finding import Remedy
from ..formats.size import KIB, Size
from ..node import Node
from ..system import host, job
from ..system.job import APPTAINER, DOCKER, ENROOT, KUBERNETES, PODMAN, SLURM

_VERBS_PACKAGES = {
    host.DEBIAN: "apt-get update && apt-get install -y libibverbs1 ibverbs-providers",
    host.REDHAT: "dnf install -y libibverbs",
}


def on_host(area: str) -> str:
    return f"Run `nodemend check --only {area}` on the host"


def _worded(node: Node, flags: str, others: Mapping[str, str]) -> Remedy:
    """Podman takes Docker's `flags`, unless it has words of its own."""
    run = {DOCKER: f"Add `{flags}` to `docker run`", PODMAN: f"Add `{flags}` to `podman run`"}
    return Remedy({**run, **others}[job.launcher(node)])


def memlock(node: Node, least: Size, hard: Size) -> Remedy:
    ulimit = f"`ulimit -l {'unlimited' if least.unlimited else least.kib}`"
    if hard >= least and not job.is_engine_container(node):
        # Slurm copies the soft limit of the shell that submitted the job.
        setting = ", or set PropagateResourceLimitsExcept=MEMLOCK in slurm.conf" * ("SLURM_JOB_ID" in node.environ)
        return Remedy(f"The hard limit is high enough: run {ulimit} in the job before its program{setting}")
    inherited = f"The limit comes from slurmd, or from the login that started the job. {on_host('memlock')}"
    pod = (
        "A pod has no setting for it: set LimitMEMLOCK=infinity on the host's containerd (`nodemend repair --only "
        "memlock`) and recreate the pod. If it runs as root, securityContext.capabilities.add: [IPC_LOCK] also does"
    )
    others = {KUBERNETES: pod, ENROOT: inherited, APPTAINER: inherited, SLURM: inherited}
    return _worded(node, f"--ulimit memlock={least.ulimit}", others)


def shared_memory(node: Node, least: Size) -> Remedy:
    mib = -(-least.kib // KIB)
    amount, unit = (mib, "M") if mib % KIB else (mib // KIB, "G")
    hosts = f"{job.launcher(node)} passes the host's /dev/shm on. {on_host('shm')}"
    others = {
        KUBERNETES: f"Mount a volume `emptyDir: {{medium: Memory, sizeLimit: {amount}{unit}i}}` at /dev/shm",
        ENROOT: hosts,
        APPTAINER: f"Add `--bind /dev/shm` if it runs with --contain or --ipc. Otherwise {hosts}",
        SLURM: f"{on_host('shm')}. If that passes, see what job_container.conf mounts for each job",
    }
    return _worded(node, f"--shm-size={amount}{unit.lower()}", others)


def rdma_devices(node: Node) -> Remedy:
    others = {
        KUBERNETES: "Ask for the RDMA device plugin's resource in resources.limits, such as `rdma/hca_shared: 1`",
        ENROOT: "Set MELLANOX_VISIBLE_DEVICES=all in the job's environment, for enroot's Mellanox hook",
        APPTAINER: f"Add `--bind /dev/infiniband` if it runs with --contain. Otherwise: {on_host('rdma')}",
        SLURM: f"If gres.conf lists the adapters, ask for them with --gres. Otherwise: {on_host('rdma')}",
    }
    return _worded(node, "--device=/dev/infiniband", others)


def verbs_libraries(node: Node) -> Remedy:
    command, launcher = _VERBS_PACKAGES.get(host.family(node) or ""), job.launcher(node)
    if launcher == SLURM:
        return Remedy(f"{on_host('rdma')}. If that passes, look at this job's LD_LIBRARY_PATH")
    if command is None:
        return Remedy("Install libibverbs and its providers in the image; the host's do not reach it")
    if launcher == APPTAINER:
        return Remedy(f"Add `{command}` to %post in the definition file")
    return Remedy(f"Add `RUN {command}` to the Dockerfile")


def gpus(node: Node) -> Remedy:
    others = {
        PODMAN: "Add `--device nvidia.com/gpu=all` to `podman run`",
        KUBERNETES: "Add `nvidia.com/gpu: 1` to resources.limits, and `runtimeClassName: nvidia` where that exists",
        ENROOT: "Set NVIDIA_VISIBLE_DEVICES=all in the image or the job, and under Slurm ask for GPUs with `--gpus`",
        APPTAINER: "Add `--nv` to the apptainer command",
        SLURM: "Ask for GPUs with `--gpus` or `--gres=gpu:N`",
    }
    return _worded(node, "--gpus all", others)


def libcuda(node: Node) -> Remedy:
    launcher = job.launcher(node)
    if launcher == SLURM:
        return Remedy(on_host("driver"))
    if launcher == APPTAINER:
        return gpus(node)
    capabilities = "Add `ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility` to the Dockerfile"
    return Remedy(f"The NVIDIA Container Toolkit mounts the host's. {capabilities}. {gpus(node).text}")
