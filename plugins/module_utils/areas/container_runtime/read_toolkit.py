"""The NVIDIA Container Toolkit: its packages, its programs and its settings."""

from __future__ import annotations

import os
import re

from ...formats.toml import Document
from ...node import Node, remembered
from ...system import nvidia_runtime, packages, systemd

PACKAGE, TOOLS_PACKAGE = "nvidia-container-toolkit", "libnvidia-container-tools"
PACKAGES = (PACKAGE, nvidia_runtime.PACKAGE, TOOLS_PACKAGE, "libnvidia-container1")
RUNTIME, HOOK, CDI_HOOK = nvidia_runtime.PROGRAM, "nvidia-container-runtime-hook", "nvidia-cdi-hook"
CTK, CLI = "nvidia-ctk", "nvidia-container-cli"
#: The program that each engine calls, and the package to install for it.
NEEDS = {
    "docker": (RUNTIME, PACKAGE),
    "containerd": (RUNTIME, PACKAGE),
    "podman": (CTK, PACKAGE),
    "enroot": (CLI, TOOLS_PACKAGE),
}
CONFIG = nvidia_runtime.CONFIG
CONFIG_DIRECTORY = os.path.dirname(CONFIG)


def release(version: str) -> tuple[int, ...]:
    """(1, 17, 8) for `1.17.8-1`."""
    found = re.search(r"(\d+)\.(\d+)\.(\d+)", version)
    return tuple(map(int, found.groups())) if found else ()


def package_versions(node: Node) -> dict[str, str]:
    return {name: package.version for name, package in packages.installed(node, *PACKAGES).items()}


@remembered
def oldest_release(node: Node) -> tuple[int, ...]:
    """That of the oldest part, or () if no part tells. A toolkit that no package installed is asked."""
    versions = list(package_versions(node).values())
    if not versions:
        versions = [node.run(program, "--version").out for program in (CTK, CLI) if node.which(program)]
    return min(filter(None, map(release, versions)), default=())


def lacking(node: Node, engine: str) -> list[str]:
    """The packages to install before `engine` can give a container a GPU."""
    program, package = NEEDS[engine]
    return [] if node.which(program) else [package]


def oci_hooks(node: Node) -> list[str]:
    """The older way in which Podman is given GPUs."""
    return [path for top in ("/usr/share", "/etc") for path in node.glob(f"{top}/containers/oci/hooks.d/*nvidia*.json")]


def settings(node: Node) -> Document:
    """Raises `ParseError`."""
    return Document(node.read(CONFIG) or "")


def came_after(node: Node, service: systemd.Service, program: str = HOOK) -> bool:
    """Whether a hook was first installed after a running service started.

    An upgrade replaces the hook, but the directory of its settings keeps its time of birth.
    """
    hook = node.which(program)
    status = node.stat(hook) if hook and service.started else None
    if status is None:
        return False
    started = systemd.on_wall_clock(node, service.started)
    if status.st_ctime <= started:
        return False
    born = node.run("stat", "--format=%.3W", CONFIG_DIRECTORY).out.strip()
    return re.fullmatch(r"[0-9.]+", born) is not None and float(born) > started
