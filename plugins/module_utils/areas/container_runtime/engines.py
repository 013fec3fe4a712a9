"""Which container engines a node's GPU jobs use."""

from __future__ import annotations

from ...node import Node, remembered
from ...policy import Policy
from ...system import bundles, containerd, docker, docker_snap, kubelet, systemd
from . import owners

NAMES = ("docker", "containerd", "podman", "enroot")


def installed(node: Node, engine: str) -> bool:
    if engine == "docker":
        return docker.installed(node)
    return containerd.installed(node) if engine == "containerd" else node.which(engine) is not None


def any_installed(node: Node) -> bool:
    """Whether anything here may run containers through runc, whoever manages it."""
    has_own = any(installed(node, engine) for engine in ("docker", "containerd", "podman"))
    return has_own or kubelet.in_service(node) or bundles.has_bundled_containerd(node)


def serves_kubelet(node: Node, engine: str) -> bool:
    return systemd.service(node, kubelet.UNIT).running and kubelet.engine(node) == engine


def podman_is_wanted(node: Node, policy: Policy) -> bool:
    """RHEL's server install brings Podman along, so it counts only once it is named, or root has used it."""
    return policy.container_runtime_engines != "auto" or node.exists("/var/lib/containers/storage")


def _containerd_idle(node: Node) -> str | None:
    """Only CRI clients, in practice the kubelet, use containerd's list of runtimes."""
    if containerd.config(node).cri_disabled:
        return "containerd's CRI plugin is disabled, so it needs no runtime entry"
    if kubelet.in_service(node):
        return None if kubelet.engine(node) == containerd.UNIT else "the kubelet does not use containerd"
    if docker.installed(node) or docker_snap.in_service(node) or node.which("nerdctl"):
        return "containerd serves no kubelet here, and Docker and nerdctl need no runtime entry in it"
    return None


@remembered
def why_not(node: Node, policy: Policy, engine: str) -> str | None:
    """Why `engine` is not judged here, or None if it is."""
    auto = policy.container_runtime_engines == "auto"
    if not auto and engine not in policy.container_runtime_engines:
        return f"{engine} is not in container_runtime_engines"
    if engine == "docker" and docker_snap.in_service(node):
        return "Docker comes from a snap; see container_runtime.snap"
    if auto and engine != "containerd" and not installed(node, engine):
        return f"{engine} is not installed"
    owner = owners.owner(node, engine)
    if owner:
        return f"{owner} manages the NVIDIA runtime of {engine}"
    if auto and engine != "enroot" and owners.awaits_operator(node):
        return "this Kubernetes node has no driver yet, and the GPU Operator may bring the toolkit with it"
    if engine == "podman" and not (node.which("nvidia-ctk") or podman_is_wanted(node, policy)):
        return "root has never used Podman here; name it in container_runtime_engines if jobs do"
    if not auto or engine in ("podman", "enroot"):
        return None
    if not (owners.in_service(node, engine) or (policy.covers_installed and installed(node, engine))):
        return f"{engine} is {'neither running nor enabled' if installed(node, engine) else 'not installed'}"
    return _containerd_idle(node) if engine == "containerd" else None


def in_use(node: Node, policy: Policy) -> list[str]:
    return [engine for engine in NAMES if why_not(node, policy, engine) is None]
