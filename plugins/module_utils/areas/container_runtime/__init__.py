"""Containers that see no GPU, or a stub libcuda."""

from __future__ import annotations

from ...finding import Area, Comparison
from ...formats.package_version import dotted
from ...node import Node
from ...policy import Policy
from ...system import nvidia
from . import capture, cgroup_driver, daemonless, daemons, job, reload, snap, stub, toolkit
from .read_toolkit import oldest_release


def _skip(node: Node, policy: Policy) -> str | None:
    return nvidia.why_no_gpus(node) if policy.container_runtime_engines == "auto" else None


def _facts(node: Node, policy: Policy) -> dict[str, str]:
    release = oldest_release(node)
    return {"toolkit": dotted(release)} if release else {}


AREA = Area(
    "container_runtime",
    "A container sees no GPU (`could not select device driver`, `Unknown runtime specified nvidia`), may not open it "
    "(`Failed to initialize NVML: Unknown Error`), or gets `CUDA driver is a stub library`. The NVIDIA Container "
    "Toolkit is missing, the engine has not been told of it, or a stub libcuda comes first on the loader's path.",
    {
        **toolkit.CHECKS,
        **daemons.CHECKS,
        **snap.CHECKS,
        **cgroup_driver.CHECKS,
        **daemonless.CHECKS,
        **reload.CHECKS,
        **stub.CHECKS,
        **job.CHECKS,
    },
    skip=_skip,
    facts=_facts,
    comparisons=[
        Comparison("container_runtime.drift", "toolkit", "container toolkit {}", "the container toolkit's version")
    ],
    role="Install the NVIDIA container toolkit, and register it with each engine",
    capture=capture.RULES,
    next_boot={
        **toolkit.CHECKS,
        daemons.DOCKER: daemons.docker_runtime,
        daemons.CONTAINERD: daemons.containerd_runtime,
        daemonless.PODMAN: daemonless.podman_at_boot,
        daemonless.ENROOT: daemonless.enroot,
        **stub.CHECKS,
    },
    acts_with={toolkit.TOOLKIT.id: "container_runtime_engines"},
)
