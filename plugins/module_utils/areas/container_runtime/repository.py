"""Where the toolkit's packages come from: the configured repositories, or else NVIDIA's."""

from __future__ import annotations

from collections.abc import Sequence

from ...formats.dropin import HEADER
from ...node import Node
from ...system import packages
from . import read_toolkit as toolkit
from . import toolkit_sources

# These are the names in NVIDIA's instructions, so that following those later cannot make a conflict.
APT_LIST = f"{toolkit_sources.LISTS}/nvidia-container-toolkit.list"
APT_KEY = "/usr/share/keyrings/nvidia-container-toolkit-keyring.gpg"
DNF_REPO = "/etc/yum.repos.d/nvidia-container-toolkit.repo"
DNF_KEY = "/etc/pki/rpm-gpg/RPM-GPG-KEY-nvidia-container-toolkit"


def files(node: Node) -> tuple[str, str]:
    """The file that adds NVIDIA's repository, and that of its signing key."""
    return (APT_LIST, APT_KEY) if packages.uses_dpkg(node) else (DNF_REPO, DNF_KEY)


def is_someone_elses(node: Node, path: str) -> bool:
    text = node.read(path) or ""
    return bool(text.strip()) and not text.startswith(HEADER)


def choice(node: Node, names: Sequence[str], at_least: str | None) -> list[str] | None:
    """What to ask the package manager for, or None if its lists do not have it."""
    wanted: dict[str, str] = {}
    for name, _, version in (each.partition("=") for each in names):
        wanted[name] = version or wanted.get(name, "")
    offers = {name: packages.available(node, name) for name in wanted}
    if at_least:
        shared = [version for version in offers[next(iter(wanted))] if all(version in each for each in offers.values())]
        safe = [version for version in shared if toolkit.release(version) >= toolkit.release(at_least)]
        return [f"{name}={safe[0]}" for name in wanted] if safe else None
    have = toolkit.package_versions(node)
    for name, version in wanted.items():
        if not (version in (*offers[name], have.get(name)) if version else offers[name] or name in have):
            return None
    return [f"{name}={version}" if version else name for name, version in wanted.items()]
