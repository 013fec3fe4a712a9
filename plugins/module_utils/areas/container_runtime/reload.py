"""Running containers that the next systemd reload would rob of their GPUs, and how to start them instead."""

from __future__ import annotations

from ...finding import Check, Finding, Judge, Remedy
from ...node import Node
from ...policy import Policy
from ...system import docker, docker_snap, gpu_grants, kubelet, nvidia_runtime
from . import cdi, docker_gpus, engines, owners, runtimes
from . import read_toolkit as toolkit

RELOAD = Check(
    "container_runtime.reload",
    "Running containers would keep their GPUs through a systemd reload",
    "Under the systemd cgroup driver, `systemctl daemon-reload` revokes the devices that systemd was not told of, and "
    "the container gets `Failed to initialize NVML: Unknown Error`. Many package upgrades reload. Each running "
    "container is judged by its OCI bundle, so an idle node gets no warning.",
)
_DEVICE_FILES = "a --device for /dev/nvidiactl, /dev/nvidia-uvm and each /dev/nvidiaN"


def _cdi_device(node: Node) -> str:
    first = "" if cdi.specs(node) else f", after `nvidia-ctk cdi generate --output={cdi.new_path(node)}`"
    return f"--device {cdi.KIND}=all{first}"


def _for_docker(node: Node) -> str:
    if docker_snap.in_service(node):
        return "Start Docker's containers with --runtime=nvidia, which the snap runs in CDI mode"
    if runtimes.docker_configured(node).nvidia(node) and not nvidia_runtime.uses_hook(node):
        how = "--runtime=nvidia, which uses CDI here"
    elif docker_gpus.reads_specs(node):
        how = f"the CDI device in place of --gpus: {_cdi_device(node)}"
    else:
        how = _DEVICE_FILES
    text, config = f"Start Docker's containers with {how}", docker.config(node)
    if engines.serves_kubelet(node, docker.UNIT):
        return text  # Its cgroup driver must stay the kubelet's.
    if config.is_flag("exec-opts"):
        return f"{text}. Or pass --exec-opt native.cgroupdriver=cgroupfs in docker.service, and restart Docker"
    return f'{text}. Or put "native.cgroupdriver=cgroupfs" in "exec-opts" of {config.path}, and restart Docker'


def _for_pods(node: Node) -> str:
    engine = kubelet.engine(node) if kubelet.in_service(node) else "containerd"
    if owners.owner(node, engine) == owners.OPERATOR:
        return "Set cdi.enabled=true for the GPU Operator"
    if not nvidia_runtime.uses_hook(node):
        return "New pods get their GPUs through CDI already"
    if nvidia_runtime.has_cdi_by_default(node):
        to_cdi = f'Set mode = "auto" in {toolkit.CONFIG}'
    else:
        to_cdi = 'Upgrade the toolkit to 1.18 or newer, where mode = "auto" uses CDI'
    return f"{to_cdi}. Or set PASS_DEVICE_SPECS=true for NVIDIA's device plugin"


def _without_hook(node: Node, client: str) -> str:
    if client == docker.UNIT:
        return _for_docker(node)
    if client == "kubernetes":
        return _for_pods(node)
    return f"Start {'Podman' if client == 'podman' else 'containerd'}'s containers with {_cdi_device(node)}"


def _links(node: Node) -> str:
    text = (
        "Make the links in /dev/char with `nvidia-ctk system create-dev-char-symlinks --create-all`, "
        "and have a udev rule repeat that at each boot"
    )
    return text if gpu_grants.systemd_needs_links(node) else f"{text}; or upgrade runc to 1.1.7 or newer"


def reload(node: Node, policy: Policy) -> Finding:
    if not engines.any_installed(node):
        return RELOAD.skipped("no container engine is installed")
    groups = gpu_grants.exposed(node)
    if not groups:
        return RELOAD.ok("no running container would lose its GPUs at a systemd reload")
    steps = [_without_hook(node, client) for client, cause, _ in groups if cause == gpu_grants.HOOK]
    if gpu_grants.lacks_links(node) or any(cause == gpu_grants.NO_LINKS for _, cause, _ in groups):
        steps.append(_links(node))
    steps.append("Only new containers gain from that: until these have ended, reload nothing and upgrade no package")
    # The names stay out of the summary, so that a fleet's report can group its nodes.
    return RELOAD.warn(
        "a systemd reload, which many package upgrades do, would take the GPUs from running containers",
        [f"{client}: {hazard}" for client, _, hazard in groups],
        Remedy(". ".join(steps)),
    )


CHECKS: dict[Check, Judge] = {RELOAD: reload}
