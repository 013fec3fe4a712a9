"""The OCI bundles of running containers: what runc was really told, after every engine and runtime had its say."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ..node import CannotLook, Node
from . import containerd

_TASKS = "io.containerd.runtime.v2.task"
_OTHER_STATES = (
    "/run/k3s/containerd",
    "/run/*docker/containerd/daemon",
    "/run/k0s/containerd",
    "/var/snap/microk8s/common/run/containerd",
)
_PODMAN = "/run/containers/storage/overlay-containers"
_PODMAN_STORE = "/var/lib/containers/storage/overlay-containers"
#: Who starts the containers in each of containerd's namespaces.
_CLIENTS = {"moby": "docker", "k8s.io": "kubernetes"}


class Bundle(NamedTuple):
    id: str
    #: `docker`, `kubernetes`, `podman`, or `containerd` for nerdctl and ctr.
    client: str
    #: Never show it: it has the container's environment.
    spec: dict[str, Any]


def _alive(node: Node, pid_files: Iterable[str]) -> list[str]:
    """The directories of those pid files whose process exists."""
    pids = ((path, node.value(path)) for path in pid_files)
    return [os.path.dirname(path) for path, pid in pids if pid.isdigit() and node.exists(f"/proc/{pid}")]


def tasks(node: Node, state: str) -> list[str]:
    """The bundles' directories, for the containerd with this state directory."""
    return _alive(node, node.glob(f"{state}/{_TASKS}/*/*/init.pid"))


def _spec(node: Node, directory: str) -> dict[str, Any]:
    path = f"{directory}/config.json"
    try:
        return dict(json.loads(node.read(path) or "{}"))
    except ValueError:
        raise CannotLook(f"{path} is not JSON") from None


def has_bundled_containerd(node: Node) -> bool:
    """Whether a containerd has run that is part of k3s, k0s, MicroK8s or Docker, and so has no unit."""
    return any(map(node.glob, _OTHER_STATES))


def running(node: Node) -> Iterator[Bundle]:
    """Of every containerd, and of Podman and CRI-O, which share their storage."""
    for state in dict.fromkeys((containerd.state(node), *_OTHER_STATES)):
        for directory in tasks(node, state):
            *_, namespace, identifier = directory.split("/")
            yield Bundle(identifier, _CLIENTS.get(namespace, "containerd"), _spec(node, directory))
    for userdata in _alive(node, node.glob(f"{_PODMAN}/*/userdata/pidfile")):
        identifier = os.path.basename(os.path.dirname(userdata))
        spec = _spec(node, userdata) or _spec(node, f"{_PODMAN_STORE}/{identifier}/userdata")
        is_pod = "io.kubernetes.pod.name" in (spec.get("annotations") or {})
        yield Bundle(identifier, "kubernetes" if is_pod else "podman", spec)
