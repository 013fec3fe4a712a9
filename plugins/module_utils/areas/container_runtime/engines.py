"""Which container engines a node's GPU jobs use."""

from __future__ import annotations

from ...node import Node, remembered
from ...policy import Policy
from ...system import containerd, daemon_options, docker, systemd
from . import runtimes

NAMES = ("docker", "containerd", "podman", "enroot")
_OPERATOR_TOOLKIT = "/usr/local/nvidia/toolkit"
_RANCHER = {"k3s": "k3s", "k3s-agent": "k3s", "rke2-server": "RKE2", "rke2-agent": "RKE2"}


def installed(node: Node, engine: str) -> bool:
    if engine == "docker":
        return docker.installed(node)
    return containerd.installed(node) if engine == "containerd" else node.which(engine) is not None


def _in_service(node: Node, unit: str) -> bool:
    service = systemd.service(node, unit)
    return service.running or service.enabled


def _owner(node: Node, engine: str) -> str | None:
    readers = {"docker": runtimes.docker_configured, "containerd": runtimes.containerd_configured}
    if engine in readers and installed(node, engine) and readers[engine](node).from_operator:
        return "the GPU Operator"
    if engine != "enroot" and node.listdir(_OPERATOR_TOOLKIT):
        return "the GPU Operator"
    if engine == "containerd" and node.exists("/home/kubernetes/bin/nvidia"):
        return "GKE"
    if engine == "containerd":
        return next((tool for unit, tool in _RANCHER.items() if _in_service(node, unit)), None)
    return None


def _containerd_idle(node: Node) -> str | None:
    """Only CRI clients, in practice the kubelet, use containerd's list of runtimes."""
    if containerd.config(node).cri_disabled:
        return "containerd's CRI plugin is disabled, so it needs no runtime entry"
    if _in_service(node, "kubelet"):
        endpoint = "".join(daemon_options.values(daemon_options.live(node, "kubelet"), "--container-runtime-endpoint"))
        return "the kubelet does not use containerd" if "crio" in endpoint or "docker" in endpoint else None
    if docker.installed(node) or node.which("nerdctl"):
        return "containerd serves no kubelet here, and Docker and nerdctl need no runtime entry in it"
    return None


@remembered
def why_not(node: Node, policy: Policy, engine: str) -> str | None:
    """Why `engine` is not judged here, or None if it is."""
    auto = policy.container_runtime_engines == "auto"
    if not auto and engine not in policy.container_runtime_engines:
        return f"{engine} is not in container_runtime_engines"
    if auto and engine != "containerd" and not installed(node, engine):
        return f"{engine} is not installed"
    owner = _owner(node, engine)
    if owner:
        return f"{owner} manages the NVIDIA runtime of {engine}"
    # RHEL's server install brings Podman along.
    if auto and engine == "podman" and not (node.which("nvidia-ctk") or node.exists("/var/lib/containers/storage")):
        return "root has never used Podman here; name it in container_runtime_engines if jobs do"
    if not auto or engine in ("podman", "enroot"):
        return None
    if not _in_service(node, engine):
        return f"{engine} is {'neither running nor enabled' if installed(node, engine) else 'not installed'}"
    return _containerd_idle(node) if engine == "containerd" else None


def in_use(node: Node, policy: Policy) -> list[str]:
    return [engine for engine in NAMES if why_not(node, policy, engine) is None]
