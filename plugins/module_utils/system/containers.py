"""What a daemon-reload, a package install or an engine's restart would do to the containers that run now."""

from __future__ import annotations

import os
from collections.abc import Iterable

from ..node import CannotLook, Node, recorded, remembered
from . import bundles, containerd, cri, docker, engine_inputs, gpu_grants, hardware, systemd
from .gpu_grants import listed


@remembered
@recorded("reload_hazards")
def reload_hazards(node: Node) -> list[str]:
    """Why a reload, which package scripts also do, would cost running containers their GPUs."""
    try:
        return [hazard for _, _, hazard in gpu_grants.exposed(node)]
    except CannotLook:
        if hardware.gpus(node) or node.exists("/dev/nvidiactl"):
            raise
        return []


def _at_stake(differences: list[str], names: Iterable[str]) -> list[str]:
    """Containers outlive a restart only if the engine comes back and takes them over."""
    containers = listed(names)
    return [f"{difference}; {containers} may not survive a restart" for difference in differences]


def _docker_restart_hazards(node: Node) -> list[str]:
    running = docker.containers(node)
    if not running:
        return []
    if not docker.info(node).get("LiveRestoreEnabled"):
        return [f"restarting Docker would stop {listed(map(docker.name_of, running))}, because live-restore is off"]
    settings = docker.config(node)
    # The daemon that starts next kills what it finds, unless it has live-restore too.
    if not (settings.get("live-restore") or settings.flag("live-restore")[-1:] == ["true"]):
        return [
            f"restarting Docker would stop {listed(map(docker.name_of, running))}: {settings.path} lacks live-restore"
        ]
    if systemd.service(node, docker.UNIT)["KillMode"] != "process":
        return [
            f"restarting Docker could stop {listed(map(docker.name_of, running))}, because its KillMode is not process"
        ]
    attached = [docker.name_of(each) for each in running if (each.get("Config") or {}).get("AttachStdout")]
    if attached:
        return [f"restarting Docker would end the `docker run` that waits for {listed(attached)}"]
    return _at_stake(engine_inputs.docker_differences(node), map(docker.name_of, running))


def _containerd_restart_hazards(node: Node) -> list[str]:
    service = systemd.service(node, containerd.UNIT)
    if not service.running:
        return []
    hazards = []
    tasks = [os.path.basename(task)[:12] for task in bundles.tasks(node, containerd.state(node))]
    if tasks and service["KillMode"] not in ("process", "none"):
        mode = service["KillMode"]
        hazards.append(f"restarting containerd would kill {listed(tasks)}, because its KillMode is {mode}")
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
