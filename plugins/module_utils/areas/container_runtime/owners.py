"""Who else sets up an engine for GPUs. What they manage is neither judged nor repaired."""

from __future__ import annotations

from ...node import Node
from ...system import kubelet, nvidia, systemd
from . import read_toolkit as toolkit
from . import runtimes

OPERATOR = "the GPU Operator"
#: Its toolkit's default place, and that pod's pid file, which is the same under any `toolkit.installDir`.
_OPERATOR_TOOLKIT = ("/usr/local/nvidia/toolkit", "/run/nvidia/toolkit")
#: Its first pods make these, minutes before the toolkit's pod starts. In DRA mode that pod never comes.
_OPERATOR_TRACES = (nvidia.OPERATOR_ROOT, "/run/nvidia/toolkit", "/run/nvidia/validations")
_RANCHER = {"k3s": "k3s", "k3s-agent": "k3s", "rke2-server": "RKE2", "rke2-agent": "RKE2"}


def in_service(node: Node, unit: str) -> bool:
    service = systemd.service(node, unit)
    return service.running or service.enabled


def _has_hosts_runtime(node: Node, engine: str) -> bool:
    """Images with a toolkit of their own run the Operator with `toolkit.enabled=false`. That toolkit is the site's."""
    return bool(runtimes.configured(node, engine).nvidia(node)) and node.which(toolkit.RUNTIME) is not None


def awaits_operator(node: Node) -> bool:
    """A Kubernetes node with nothing of NVIDIA's on it is how the Operator wants to find one."""
    programs = ("nvidia-smi", toolkit.RUNTIME)
    return kubelet.in_service(node) and not nvidia.driver_version(node) and not any(map(node.which, programs))


def _of_kubernetes(node: Node) -> str | None:
    if node.exists("/home/kubernetes/bin/nvidia"):
        return "GKE"
    return next((tool for unit, tool in _RANCHER.items() if in_service(node, unit)), None)


def owner(node: Node, engine: str) -> str | None:
    if engine == "enroot":
        return None
    if runtimes.configured(node, engine).from_operator or any(map(node.listdir, _OPERATOR_TOOLKIT)):
        return OPERATOR
    if engine == "containerd" and (distribution := _of_kubernetes(node)):
        return distribution
    if _has_hosts_runtime(node, engine):
        return None
    if any(map(node.exists, _OPERATOR_TRACES)):
        return OPERATOR
    # It hands out GPUs as CDI devices, which need neither a runtime entry nor the host's toolkit.
    serves_pods = engine == "containerd" and kubelet.in_service(node)
    return "NVIDIA's DRA driver" if serves_pods and kubelet.has_gpu_dra_plugin(node) else None
