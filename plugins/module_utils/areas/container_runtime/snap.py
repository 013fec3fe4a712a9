"""Docker from a snap. Its files are the snap's to write, so there is only advice."""

from __future__ import annotations

from ...finding import Check, Finding, Judge, Remedy
from ...formats import json_file
from ...formats.syntax import ParseError
from ...node import Node
from ...policy import Policy
from ...system import docker, docker_snap
from . import owners, runtimes

SNAP = Check(
    "container_runtime.snap",
    "Docker does not come from a snap, or the snap is set up for GPUs",
    f"The snap reads {docker_snap.DAEMON_JSON}, and neither {docker.DAEMON_JSON} nor the host's toolkit. It registers "
    "a runtime of its own if it finds the driver as it starts, and gives GPUs only through that runtime.",
)
_REPLACE = (
    "replace the snap with the distribution's or Docker's own packages. "
    "`snap remove docker` takes its images and volumes along, so save those first"
)


def snap(node: Node, policy: Policy) -> Finding:
    engines, path = policy.container_runtime_engines, docker_snap.DAEMON_JSON
    if engines != "auto" and "docker" not in engines:
        return SNAP.skipped("docker is not in container_runtime_engines")
    if not docker_snap.in_service(node):
        return SNAP.skipped("no Docker snap is in service")
    evidence = [f"the snap does not read {docker.DAEMON_JSON}"] if node.exists(docker.DAEMON_JSON) else []
    if owners.in_service(node, docker.UNIT):
        summary = "Docker is in service both from a snap and from packages, and the last to start takes the socket"
        return SNAP.warn(summary, evidence, Remedy("Keep the packages, and run `snap stop --disable docker`"))
    try:
        have = runtimes.in_daemon_json(json_file.parse(node.read(path) or ""))
    except ParseError as error:
        summary = "Docker comes from a snap, and cannot start with its daemon.json"
        return SNAP.fault(
            summary, [error.at(path)], Remedy(f"Correct line {error.line}, and run `snap restart docker`")
        )
    evidence.append(have.listing(path))
    if runtimes.NAME not in have.binaries:
        text = (
            "With the driver loaded and no container running, run `snap restart docker`; "
            f"`snap logs docker.nvidia-container-toolkit` says why if that registers no runtime. Or {_REPLACE}"
        )
        summary = "Docker comes from a snap that has no NVIDIA runtime, so its containers get no GPU"
        return SNAP.fault(summary, evidence, Remedy(text))
    if have.default == runtimes.NAME:
        return SNAP.ok("Docker comes from a snap, with NVIDIA's runtime as its default", evidence)
    report = SNAP.fault if policy.container_runtime_default else SNAP.warn
    return report(
        "Docker comes from a snap, where `docker run --gpus` gives no GPU without --runtime=nvidia",
        evidence,
        Remedy(f'Pass --runtime=nvidia, or set "default-runtime": "nvidia" in {path}. Or {_REPLACE}'),
    )


CHECKS: dict[Check, Judge] = {SNAP: snap}
