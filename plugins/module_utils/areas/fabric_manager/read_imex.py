"""NVIDIA's IMEX daemon, through which the nodes of an NVLink domain share GPU memory."""

from __future__ import annotations

import contextlib
import json
import re
from typing import NamedTuple

from ...node import CannotLook, Node
from ...system import nvidia, packages, scheduler, slurm, systemd
from .read import has_process, settings

UNIT = PROGRAM = "nvidia-imex"
CONFIG = "/etc/nvidia-imex/config.cfg"
CHANNELS = "/dev/nvidia-caps-imex-channels"
STATUS = ("nvidia-imex-ctl", "-N", "-j")
STATE_LINE = r"Domain State: *(\w+)"
#: An image needs some list for the daemon to start with, until a job writes the real one.
PEER_LINE = r"^[ \t]*(?!0\.0\.0\.0\s*$)[^#\s].*"


class Peer(NamedTuple):
    name: str
    status: str
    version: str


class Domain(NamedTuple):
    #: UP, DEGRADED or DOWN.
    state: str
    peers: list[Peer]


def unit(node: Node) -> systemd.Service:
    return systemd.service(node, UNIT)


def running(node: Node) -> bool:
    """Under Kubernetes it is a process in a pod, which lives as long as its workload."""
    return unit(node).running or has_process(node, PROGRAM)


def peers_file(node: Node) -> str:
    return settings(node, CONFIG).get("IMEX_NODE_CONFIG_FILE") or "/etc/nvidia-imex/nodes_config.cfg"


def is_configured(node: Node) -> bool:
    return re.search(PEER_LINE, node.read(peers_file(node)) or "", re.MULTILINE) is not None


def is_standing(node: Node) -> bool:
    """Whether the host is set up to run it from boot on. Packages enable the unit, so that alone says nothing."""
    return unit(node).enabled and is_configured(node)


def _slurm_setting(node: Node, key: str) -> str:
    config = slurm.config(node)
    return config.get(key) if config else ""


def may_be_per_job(node: Node) -> bool:
    """Whether something here could set it up for each job, so that its state between jobs does not matter."""
    return bool(scheduler.running_kubelets(node) or _slurm_setting(node, "prolog"))


def channel_maker(node: Node) -> str | None:
    """Who gives each job a channel of its own, where the host does not see it."""
    if scheduler.running_kubelets(node):
        return "Kubernetes"
    return "Slurm" if "nvidia_imex" in _slurm_setting(node, "switchtype") else None


def version(node: Node) -> str | None:
    """The version on disk. The package knows it without a process."""
    packaged = [each.version for each in packages.installed(node, PROGRAM, f"{PROGRAM}-[0-9]*").values()]
    match = re.search(nvidia.VERSION, packaged[0] if packaged else node.run(PROGRAM, "--version").out)
    return match[0] if match else None


def answers_questions(node: Node) -> bool:
    return settings(node, CONFIG).get("IMEX_CMD_ENABLED") != "0" and node.which(STATUS[0]) is not None


def domain(node: Node) -> Domain:
    result = node.run(*STATUS)
    with contextlib.suppress(ValueError, KeyError, TypeError, AttributeError):
        report = json.loads(result.out)
        peers = [
            Peer(f"node {index} ({peer.get('host', 'no address')})", peer["status"], peer.get("version", ""))
            for index, peer in report.get("nodes", {}).items()
        ]
        return Domain(report["status"].upper(), peers)
    in_words = re.search(STATE_LINE, result.out)
    if not in_words:
        raise CannotLook(f"`{' '.join(STATUS)}` does not give the domain's state")
    return Domain(in_words[1].upper(), [])
