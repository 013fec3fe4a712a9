"""What a daemon-reload, a package install or an engine's restart would do to the containers that run now."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ..formats.text import first_few
from ..node import CannotLook, Node, recorded, remembered
from . import containerd, cri, docker, engine_inputs, hardware, systemd

_TASKS = "io.containerd.runtime.v2.task"
_OTHER_STATES = (
    "/run/k3s/containerd",
    "/run/*docker/containerd/daemon",
    "/run/k0s/containerd",
    "/var/snap/microk8s/common/run/containerd",
)
_PODMAN = "/run/containers/storage/overlay-containers"
_PODMAN_STORE = "/var/lib/containers/storage/overlay-containers"
_NVIDIA_MAJOR, _NVIDIACTL_MINOR = 195, 255
_NAMED = 3


def _listed(names: Iterable[str]) -> str:
    ordered = sorted(set(names))
    return f"container{'s' if len(ordered) > 1 else ''} {first_few(ordered, _NAMED)}"


def _name(container: Mapping[str, Any]) -> str:
    return str(container.get("Name") or container.get("Id", "")[:12]).lstrip("/")


def _asks_for_gpus(environment: Iterable[str] | None) -> bool:
    """Whether NVIDIA's hook would hand out devices. CDI names such as nvidia.com/gpu=0 go through the engine."""
    variables = dict(each.partition("=")[::2] for each in environment or ())
    wanted = variables.get("NVIDIA_VISIBLE_DEVICES", "all" if "CUDA_VERSION" in variables else "")
    return wanted not in ("", "void", "none") and "/gpu=" not in wanted


def _docker_relies_on_hook(container: Mapping[str, Any]) -> bool:
    settings = container.get("HostConfig") or {}
    devices = [os.path.basename(each.get("PathOnHost", "")) for each in settings.get("Devices") or ()]
    declared = "nvidiactl" in devices and any(name.startswith("nvidia") and name[6:].isdigit() for name in devices)
    if settings.get("Privileged") or declared:
        return False
    return any(request.get("Driver") != "cdi" for request in settings.get("DeviceRequests") or ()) or (
        "nvidia" in (settings.get("Runtime") or "") and _asks_for_gpus((container.get("Config") or {}).get("Env"))
    )


def _spec_relies_on_hook(spec: Mapping[str, Any]) -> bool:
    """Whether an OCI bundle has GPUs that systemd, which rewrites its device rules at a reload, does not know of."""
    linux = spec.get("linux") or {}
    hooks = [hook.get("path", "") for stage in (spec.get("hooks") or {}).values() for hook in stage or ()]
    allowed = [rule for rule in (linux.get("resources") or {}).get("devices") or () if rule.get("allow")]
    everything = any(rule.get("major") in (None, -1) and "w" in rule.get("access", "w") for rule in allowed)
    declared = any(rule.get("major") == _NVIDIA_MAJOR and rule.get("minor") == _NVIDIACTL_MINOR for rule in allowed)
    return (
        linux.get("cgroupsPath", "").count(":") == 2  # slice:prefix:name is the systemd driver's form.
        and any(os.path.basename(path).startswith("nvidia-container-") for path in hooks)
        and _asks_for_gpus((spec.get("process") or {}).get("env"))
        and not (everything or declared)
    )


def _alive(node: Node, pid_files: Iterable[str]) -> list[str]:
    """The directories of those pid files whose process exists."""
    pids = ((path, node.value(path)) for path in pid_files)
    return [os.path.dirname(path) for path, pid in pids if pid.isdigit() and node.exists(f"/proc/{pid}")]


def _tasks(node: Node, state: str) -> list[str]:
    return _alive(node, node.glob(f"{state}/{_TASKS}/*/*/init.pid"))


def _bundles(node: Node) -> Iterator[tuple[str, str]]:
    """The id and config.json of each container that containerd, Podman or CRI-O runs, and dockerd cannot describe."""
    for state in (containerd.state(node), *_OTHER_STATES):
        for bundle in _tasks(node, state):
            if f"/{_TASKS}/moby/" not in bundle or not docker.running(node):
                yield os.path.basename(bundle), f"{bundle}/config.json"
    for userdata in _alive(node, node.glob(f"{_PODMAN}/*/userdata/pidfile")):
        identifier = os.path.basename(os.path.dirname(userdata))
        for top in (_PODMAN, _PODMAN_STORE):
            yield identifier, f"{top}/{identifier}/userdata/config.json"


def _exposed(node: Node) -> Iterator[str]:
    hooked = [_name(each) for each in docker.containers(node) if _docker_relies_on_hook(each)]
    if hooked and docker.info(node).get("CgroupDriver") == "systemd":
        yield from hooked
    for identifier, path in _bundles(node):
        try:
            spec = json.loads(node.read(path) or "{}")
        except ValueError:
            raise CannotLook(f"{path} is not JSON") from None
        if _spec_relies_on_hook(spec):
            yield (spec.get("annotations") or {}).get("io.kubernetes.cri.sandbox-name") or identifier[:12]


@remembered
@recorded("reload_hazards")
def reload_hazards(node: Node) -> list[str]:
    """NVIDIA's hook grants devices behind systemd's back, so a reload, which package scripts also do, revokes them."""
    try:
        names = list(_exposed(node))
    except CannotLook:
        if hardware.gpus(node) or node.exists("/dev/nvidiactl"):
            raise
        return []
    if not names:
        return []
    return [f"a systemd reload would take the GPUs from {_listed(names)} (NVIDIA's hook with systemd cgroups)"]


def _at_stake(differences: list[str], names: Iterable[str]) -> list[str]:
    """Containers outlive a restart only if the engine comes back and takes them over."""
    listed = _listed(names)
    return [f"{difference}; {listed} may not survive a restart" for difference in differences]


def _docker_restart_hazards(node: Node) -> list[str]:
    running = docker.containers(node)
    if not running:
        return []
    if not docker.info(node).get("LiveRestoreEnabled"):
        return [f"restarting Docker would stop {_listed(map(_name, running))}, because live-restore is off"]
    settings = docker.config(node)
    # The daemon that starts next kills what it finds, unless it has live-restore too.
    if not (settings.get("live-restore") or settings.flag("live-restore")[-1:] == ["true"]):
        return [f"restarting Docker would stop {_listed(map(_name, running))}: {settings.path} lacks live-restore"]
    if systemd.service(node, docker.UNIT)["KillMode"] != "process":
        return [f"restarting Docker could stop {_listed(map(_name, running))}, because its KillMode is not process"]
    attached = [_name(each) for each in running if (each.get("Config") or {}).get("AttachStdout")]
    if attached:
        return [f"restarting Docker would end the `docker run` that waits for {_listed(attached)}"]
    return _at_stake(engine_inputs.docker_differences(node), map(_name, running))


def _containerd_restart_hazards(node: Node) -> list[str]:
    service = systemd.service(node, containerd.UNIT)
    if not service.running:
        return []
    hazards = []
    tasks = [os.path.basename(task)[:12] for task in _tasks(node, containerd.state(node))]
    if tasks and service["KillMode"] not in ("process", "none"):
        mode = service["KillMode"]
        hazards.append(f"restarting containerd would kill {_listed(tasks)}, because its KillMode is {mode}")
    elif tasks:
        hazards += _at_stake(engine_inputs.containerd_differences(node), tasks)
    if docker.running(node) and "docker.service" in systemd.followers(node, containerd.UNIT):
        hazards += [f"Docker restarts with containerd, and {each}" for each in _docker_restart_hazards(node)]
    return hazards


@recorded("engine_restart_hazards")
def restart_hazards(node: Node, unit: str) -> list[str]:
    """Why restarting `docker` or `containerd` would end containers."""
    return _docker_restart_hazards(node) if unit == docker.UNIT else _containerd_restart_hazards(node)


def _containerd_answers(node: Node) -> bool:
    if not systemd.service(node, containerd.UNIT).running:
        return False
    socket = containerd.socket(node)
    if not node.which("ctr"):
        return node.exists(socket)
    plugins = node.run("ctr", "--address", socket, "plugins", "ls", "--detailed")
    if not plugins.ok or "invalid plugin config" in plugins.out:
        return False
    # CRI that is disabled, or fails for a reason other than its configuration, is not waited for.
    loaded = any("cri" in block.split()[:3] and "Error:" not in block for block in plugins.out.split("Type:"))
    return not loaded or cri.live_config(node, socket) is not None


def engine_answers(node: Node, unit: str) -> bool:
    """Whether the engine serves requests now. systemd calls containerd active even if it refuses its CRI settings."""
    node.forget()
    try:
        if unit == docker.UNIT:
            return bool(docker.info(node))
        return unit != containerd.UNIT or _containerd_answers(node)
    except CannotLook:
        return False
