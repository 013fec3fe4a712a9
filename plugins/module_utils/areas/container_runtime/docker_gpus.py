"""The ways in which Docker gives a container GPUs without NVIDIA's runtime: `--gpus`, and CDI devices."""

from __future__ import annotations

from ...node import Node
from ...system import docker, nvidia_runtime, systemd
from . import cdi
from . import read_toolkit as toolkit

_GPUS_FROM_CDI = (29, 2)


def reads_specs(node: Node) -> bool:
    """CDI is a feature to switch on from Docker 25, and on by default from 28.2."""
    info = docker.info(node)
    if "CDISpecDirs" in info:
        return bool(info["CDISpecDirs"])
    feature = docker.config(node).get("features", "cdi")
    return toolkit.release(info.get("ServerVersion", "")) >= (28, 2) if feature is None else bool(feature)


def _has_cdi_devices(node: Node) -> bool:
    return reads_specs(node) and bool(cdi.specs(node))


def _found_at_start(node: Node, program: str) -> bool:
    return node.which(program) is not None and not toolkit.came_after(node, systemd.service(node, docker.UNIT), program)


def flag_uses_cdi(node: Node) -> bool:
    """Such a dockerd tries a spec first, and the hook only if there is none."""
    is_new = toolkit.release(docker.info(node).get("ServerVersion", "")) >= _GPUS_FROM_CDI
    return is_new and _has_cdi_devices(node) and _found_at_start(node, toolkit.CDI_HOOK)


def flag_uses_hook(node: Node) -> bool:
    """The hook refuses to work in any mode but its own."""
    in_its_mode = nvidia_runtime.configured_mode(node) in (nvidia_runtime.AUTO, nvidia_runtime.LEGACY)
    return node.which(toolkit.HOOK) is not None and in_its_mode and not flag_uses_cdi(node)


def way_without_runtime(node: Node) -> str | None:
    """The option of `docker run` that works here, if any."""
    if flag_uses_cdi(node) or (
        flag_uses_hook(node) and (not docker.running(node) or _found_at_start(node, toolkit.HOOK))
    ):
        return "--gpus"
    return f"--device {cdi.KIND}=all" if _has_cdi_devices(node) else None
