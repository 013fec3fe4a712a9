"""The surroundings of a job: what started it, and which devices and privileges it was given."""

from __future__ import annotations

from ..node import Node
from . import host, systemd

DOCKER, PODMAN, KUBERNETES, ENROOT, APPTAINER, SLURM = "Docker", "Podman", "Kubernetes", "enroot", "Apptainer", "Slurm"
GPU_CONTROL = "/dev/nvidiactl"
_CAP_IPC_LOCK = 14
#: Innermost first: enroot and Apptainer run images that Docker's files may be left in, also inside a pod.
_TRACES = {
    APPTAINER: (("APPTAINER_CONTAINER", "SINGULARITY_CONTAINER"), ("/.singularity.d",)),
    ENROOT: ((), ("/.lock",)),
    KUBERNETES: (("KUBERNETES_SERVICE_HOST",), ()),
    PODMAN: ((), ("/run/.containerenv",)),
}


def launcher(node: Node) -> str:
    """What started the job. Engines that leave no trace of their own, such as nerdctl, take Docker's flags."""
    if not host.is_container(node) or systemd.booted(node):
        return SLURM
    for name, (variables, files) in _TRACES.items():
        if any(variable in node.environ for variable in variables) or any(map(node.exists, files)):
            return name
    return DOCKER


def may_open(node: Node, path: str) -> bool:
    return node.may_access(path, "rw")


def gpu_files(node: Node) -> list[str]:
    return node.glob("/dev/nvidia[0-9]*")


def gpus(node: Node) -> list[str]:
    """The device files of the GPUs that this process may use."""
    return [path for path in gpu_files(node) if may_open(node, path)]


def is_real_root(node: Node) -> bool:
    """The root of a user namespace is an ordinary user to the kernel."""
    return node.is_root and node.value("/proc/self/uid_map").split()[:2] in ([], ["0", "0"])


def bypasses_memlock(node: Node) -> bool:
    """Whether this is a container that was given CAP_IPC_LOCK. It counts only outside a user namespace."""
    held = host.has_capability(node, "self", _CAP_IPC_LOCK)
    return bool(held) and host.has_all_users(node, "self") and is_engine_container(node)


def is_engine_container(node: Node) -> bool:
    """Whether the job has a user and limits of its own. enroot and Apptainer keep those of whoever starts them."""
    return host.in_job(node) and launcher(node) in (DOCKER, PODMAN, KUBERNETES)
