"""Docker from a snap. It has a unit, a daemon.json and a container toolkit of its own, and sees none of the host's."""

from __future__ import annotations

import contextlib

from ..node import Node, NotRecorded, remembered
from . import systemd

UNIT = "snap.docker.dockerd.service"
DAEMON_JSON = "/var/snap/docker/current/config/daemon.json"
_CLIENT = "/snap/bin/docker"


@remembered
def in_service(node: Node) -> bool:
    # A capture from a release that did not look for the snap must keep its findings about docker.service.
    with contextlib.suppress(NotRecorded):
        if any(map(node.exists, ("/var/snap/docker", "/snap/docker"))) or node.lstat(_CLIENT):
            service = systemd.service(node, UNIT)
            return service.running or service.enabled if service.installed else node.lstat(_CLIENT) is not None
    return False
