"""The runtimes that Docker and containerd have, and the edits that would add NVIDIA's."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from ...node import Node
from ...system import containerd, cri, docker, systemd
from . import read_toolkit as toolkit

NAME = "nvidia"
BINARY = f"/usr/bin/{toolkit.RUNTIME}"
_RUNC = {"runtime_type": "io.containerd.runc.v2"}
#: The GPU Operator's default `toolkit.installDir`, and the layout that it makes below any other.
_OPERATOR_PREFIX, _OPERATOR_LAYOUT = "/usr/local/nvidia/", f"/toolkit/{toolkit.RUNTIME}"


class Runtimes(NamedTuple):
    #: The program behind each name. Empty stands for runc.
    binaries: Mapping[str, str]
    default: str
    #: containerd's `SystemdCgroup`, for each runtime of runc's kind. None where it is not set.
    systemd_cgroup: Mapping[str, bool | None] = {}

    def nvidia(self, node: Node) -> list[str]:
        """The names that lead to NVIDIA's runtime, or will once the toolkit is installed. A name alone is no proof."""

        def leads(name: str, binary: str) -> bool:
            program = os.path.basename(binary)
            wrapper = name == NAME and program not in ("", "runc", "crun")
            if binary in (toolkit.RUNTIME, BINARY) and not node.which(toolkit.RUNTIME):
                return True
            return (wrapper or program.startswith(toolkit.RUNTIME)) and node.which(binary) is not None

        names = [name for name, binary in self.binaries.items() if leads(name, binary)]
        return sorted(names, key=lambda name: (name != NAME, name))

    @property
    def from_operator(self) -> bool:
        return any(each.startswith(_OPERATOR_PREFIX) or _OPERATOR_LAYOUT in each for each in self.binaries.values())

    def listing(self, label: str) -> str:
        entries = (f"{name} ({binary})" if binary else name for name, binary in sorted(self.binaries.items()))
        return f"{label}: {', '.join(entries) or 'no runtimes'}; default {self.default}"


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _paths(runtimes: object) -> dict[str, str]:
    return {name: str(_table(entry).get("path") or "") for name, entry in _table(runtimes).items()}


def _of_containerd(runtimes: object, default: object) -> Runtimes:
    binaries, systemd_cgroup = {}, {}
    for name, value in _table(runtimes).items():
        entry = _table(value)
        options = _table(entry.get("options"))
        binaries[name] = str(options.get("BinaryName") or "")
        if ".runc." in str(entry.get("runtime_type") or entry.get("runtimeType") or ".runc."):
            systemd_cgroup[name] = next((on for key, on in options.items() if key.lower() == "systemdcgroup"), None)
    return Runtimes(binaries, str(default or "runc"), systemd_cgroup)


def in_daemon_json(settings: Mapping[str, Any]) -> Runtimes:
    return Runtimes(_paths(settings.get("runtimes")), str(settings.get("default-runtime") or "runc"))


def docker_configured(node: Node) -> Runtimes:
    """Of a runtime that is both a flag and in the file, dockerd takes the file's."""
    config = docker.config(node)
    flags, in_file = dict(value.partition("=")[::2] for value in config.flag("runtimes")), in_daemon_json(config.data)
    return Runtimes({**flags, **in_file.binaries}, [in_file.default, *config.flag("default-runtime")][-1])


def docker_live(node: Node) -> Runtimes | None:
    info = docker.info(node)
    return Runtimes(_paths(info.get("Runtimes")), info.get("DefaultRuntime", "runc")) if info else None


def docker_edits(node: Node, default: bool) -> dict[tuple[str, ...], object]:
    """What daemon.json lacks, less what it cannot say because a flag on the unit says it."""
    config, have = docker.config(node), docker_configured(node)
    names = have.nvidia(node)
    edits: dict[tuple[str, ...], object] = {}
    if not names:
        if config.is_flag("runtimes"):
            return {}
        edits["runtimes", NAME] = {**(_table(config.get("runtimes", NAME)) or {"args": []}), "path": toolkit.RUNTIME}
    if default and have.default not in (names or [NAME]) and not config.is_flag("default-runtime"):
        edits["default-runtime",] = [*names, NAME][0]
    return edits


def containerd_configured(node: Node) -> Runtimes:
    settings = containerd.runtime_settings(node)
    return _of_containerd(settings.get("runtimes"), settings.get("default_runtime_name"))


def containerd_live(node: Node) -> Runtimes | None:
    """None if containerd, or its CRI plugin, is not running."""
    config = cri.live_config(node, containerd.socket(node)) if systemd.service(node, containerd.UNIT).running else None
    if config is None:
        return None
    settings = _table(config.get("containerd"))
    return _of_containerd(settings.get("runtimes"), settings.get("defaultRuntimeName"))


def configured(node: Node, engine: str) -> Runtimes:
    """Nothing for an engine that is not installed, or has no list of runtimes."""
    if engine == docker.UNIT and docker.installed(node):
        return docker_configured(node)
    if engine == containerd.UNIT and containerd.installed(node):
        return containerd_configured(node)
    return Runtimes({}, "runc")


def lacking(node: Node, engine: str) -> list[str]:
    """As `toolkit.lacking`, but a runtime that the engine knows by its path need not be on PATH."""
    packages = toolkit.lacking(node, engine)
    if not packages:
        return []
    have = configured(node, engine)
    return [] if any(node.which(have.binaries[name]) for name in have.nvidia(node)) else packages


def _leaves(keys: tuple[str, ...], table: Mapping[str, Any]) -> dict[tuple[str, ...], object]:
    found: dict[tuple[str, ...], object] = {}
    for key, value in sorted(table.items(), key=lambda item: isinstance(item[1], dict)):
        found.update(_leaves((*keys, key), value) if isinstance(value, dict) else {(*keys, key): value})
    return found


def containerd_edits(node: Node, default: bool) -> dict[tuple[str, ...], object]:
    """What `containerd.config(node).target` lacks."""
    config, have = containerd.config(node), containerd_configured(node)
    names, runtimes = have.nvidia(node), _table(containerd.runtime_settings(node).get("runtimes"))
    section = ("plugins", config.plugin(config.target), "containerd")
    edits: dict[tuple[str, ...], object] = {}
    if not config.documents[config.target].data:
        edits["version",] = config.version
    if default and have.default not in (names or [NAME]):
        edits[(*section, "default_runtime_name")] = [*names, NAME][0]
    if not names:
        # In containerd 1 the first runtime in a file replaces the built-in runc, and CRI then refuses to start.
        if not runtimes:
            edits.update(_leaves((*section, "runtimes", "runc"), _RUNC))
        # The options carry over, because SystemdCgroup must agree with the kubelet under every runtime.
        models = (_table(runtimes.get(name)) for name in (NAME, have.default, "runc"))
        model = next((each for each in models if each and ".runc." in str(each.get("runtime_type", ".runc."))), {})
        entry = {**_RUNC, **model, "options": {**_table(model.get("options")), "BinaryName": BINARY}}
        edits.update(_leaves((*section, "runtimes", NAME), entry))
    return edits
