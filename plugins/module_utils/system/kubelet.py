"""The kubelet that runs as a unit of its own. k3s and RKE2 bring theirs, and configure it and its engine alike."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from ..node import Node, remembered
from . import containerd, daemon_options, docker, programs, systemd

UNIT = "kubelet"
USUAL_CONFIG = "/var/lib/kubelet/config.yaml"
_ROOT = "/var/lib/kubelet"
#: The keys of its configuration that are read, each with the flag that overrides it.
FLAGS = {"cgroupDriver": "--cgroup-driver", "containerRuntimeEndpoint": "--container-runtime-endpoint"}
_DRA_DRIVER = "gpu.nvidia.com"


class Setting(NamedTuple):
    value: str
    #: Where it is set, as evidence.
    source: str


def in_service(node: Node) -> bool:
    service = systemd.service(node, UNIT)
    return service.running or service.enabled


def _argv(node: Node) -> list[str]:
    """One that is misconfigured exits at once, and then only its unit tells."""
    return daemon_options.live(node, UNIT) or daemon_options.configured(node, UNIT)


def _flag(node: Node, name: str) -> str:
    return "".join(daemon_options.values(_argv(node), name)[-1:])


def names_its_config(node: Node) -> bool:
    return bool(_flag(node, "--config"))


@remembered
def config_files(node: Node) -> list[str]:
    """Those that exist, in the order that they apply."""
    main, directory = _flag(node, "--config") or USUAL_CONFIG, _flag(node, "--config-dir")
    drop_ins = node.glob(f"{directory}/*.conf") if directory else []
    return [path for path in (main, *drop_ins) if node.exists(path)]


def assignment(key: str) -> str:
    """The pattern of a key with its value, in YAML or JSON."""
    return rf"""(?:^[ \t]*|(?<=[{{,])[ \t]*)["']?{key}["']?[ \t]*:[ \t]*["']?([\w:/.-]+)["']?"""


def setting(node: Node, key: str) -> Setting | None:
    """None if neither a flag nor a file sets it."""
    value = _flag(node, FLAGS[key])
    if value:
        return Setting(value, f"the kubelet is passed {FLAGS[key]}={value}")
    found = None
    for path in config_files(node):
        for number, line in enumerate((node.read(path) or "").split("\n"), 1):
            match = None if line.lstrip().startswith("#") else re.search(assignment(key), line)
            if match:
                found = Setting(match[1], f"{path}:{number} {key}: {match[1]}")
    return found


def engine(node: Node) -> str:
    """`docker`, `crio` or `containerd`."""
    endpoint = setting(node, "containerRuntimeEndpoint")
    if endpoint:
        return next((name for name in ("docker", "crio") if name in os.path.basename(endpoint.value)), containerd.UNIT)
    # Before 1.24 a kubelet that is told nothing uses Docker.
    has_cri = containerd.installed(node) and not containerd.config(node).cri_disabled
    return docker.UNIT if docker.installed(node) and not has_cri else containerd.UNIT


def release(node: Node) -> tuple[int, ...]:
    program = next((word for word in _argv(node)[:1] if os.path.basename(word) == UNIT), UNIT)
    return programs.release(node, program)


def has_gpu_dra_plugin(node: Node) -> bool:
    """The plugin's socket comes and goes with its pod. Its directory stays."""
    root = _flag(node, "--root-dir") or _ROOT
    return node.exists(f"{root}/plugins/{_DRA_DRIVER}") or bool(node.glob(f"{root}/plugins_registry/{_DRA_DRIVER}*"))
