"""The CDI specs through which Podman, and newer Docker and containerd, find NVIDIA GPUs."""

from __future__ import annotations

import re
from typing import NamedTuple

from ...node import Node, remembered
from ...system import nvidia

STATIC, DYNAMIC = "/etc/cdi", "/var/run/cdi"
REFRESHED = f"{DYNAMIC}/nvidia.yaml"
KIND = "nvidia.com/gpu"
_REFRESH = "/etc/systemd/system/*.wants/nvidia-cdi-refresh.service"


class Spec(NamedTuple):
    path: str
    #: `PATH:LINE problem` for each file of the spec that is gone, or belongs to another driver.
    stale: list[str]


def values(text: str, key: str) -> list[tuple[int, str]]:
    """A key's values with their lines, in YAML or JSON. Specs are generated, so this needs no full parser."""
    pattern = re.compile(rf"""(?:^[ \t-]*|[{{,][ \t]*)["']?{key}["']?[ \t]*:[ \t]*["']?([^\s"',}}]+)""")
    lines = ((number, line) for number, line in enumerate(text.split("\n"), 1) if not line.lstrip().startswith("#"))
    return [(number, value) for number, line in lines for value in pattern.findall(line)]


def is_for_gpus(text: str) -> bool:
    return any(kind == KIND for _, kind in values(text, "kind"))


def _problem(node: Node, host_path: str) -> str | None:
    version, loaded = re.search(rf"/libcuda\.so\.({nvidia.VERSION})$", host_path), nvidia.driver_version(node)
    if version and loaded and version[1] != loaded:
        return f"{host_path} is not the loaded driver, {loaded}"
    # Some device files are made on first use.
    return None if host_path.startswith("/dev/") or node.exists(host_path) else f"{host_path} does not exist"


@remembered
def specs(node: Node) -> list[Spec]:
    found = []
    for path in (
        path for top in (STATIC, DYNAMIC) for kind in ("json", "yaml") for path in node.glob(f"{top}/*.{kind}")
    ):
        text = node.read(path) or ""
        if is_for_gpus(text):
            problems = ((line, _problem(node, host_path)) for line, host_path in values(text, "hostPath"))
            found.append(Spec(path, [f"{path}:{line} {problem}" for line, problem in problems if problem]))
    return found


def effective(node: Node) -> list[Spec]:
    """A device in the dynamic directory hides its namesake in the static one."""
    return [spec for spec in specs(node) if spec.path.startswith(DYNAMIC)] or specs(node)


def new_path(node: Node) -> str:
    """Where the toolkit refreshes a spec at each boot, a static one would only go stale behind it."""
    return REFRESHED if node.glob(_REFRESH) else f"{STATIC}/nvidia.yaml"
