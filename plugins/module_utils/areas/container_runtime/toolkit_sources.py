"""apt lists that NVIDIA's older instructions left behind."""

from __future__ import annotations

import re

from ...node import Node, recorded
from ...system import packages

LISTS = "/etc/apt/sources.list.d"
_OLD_NAMES = ("nvidia-docker.list", "libnvidia-container.list", "nvidia-container-runtime.list")


def _entries(node: Node, path: str) -> list[str]:
    return re.findall(r"^[ \t]*deb[ \t].*", node.read(path) or "", re.MULTILINE)


def _old_lists(node: Node) -> list[str]:
    paths = (f"{LISTS}/{name}" for name in _OLD_NAMES)
    return [path for path in paths if _entries(node, path)] if packages.uses_dpkg(node) else []


@recorded("apt_conflict")
def conflict(node: Node) -> str | None:
    """apt's complaint, if an old list names a repository that another file names with a different key."""
    old = _old_lists(node)
    if not old:
        return None
    for line in node.run("apt-get", "indextargets").err.splitlines():
        source = re.search(r"Conflicting values set for option .* regarding source (\S+?)/? ", line)
        # apt fills in $(ARCH), so the repository is compared without its last part.
        if source and any(source[1].rpartition("/")[0] in entry for path in old for entry in _entries(node, path)):
            return line
    return None


@recorded("apt_leftovers")
def leftovers(node: Node) -> list[str]:
    """A list with an old name that names only today's repository is fine, unless it conflicts."""
    return [
        path
        for path in _old_lists(node)
        if conflict(node) or any("/stable/deb/" not in entry for entry in _entries(node, path))
    ]
