"""containerd: what its configuration files add up to."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..formats.syntax import ParseError
from ..formats.toml import Document
from ..node import Node, remembered
from . import daemon_options, systemd

UNIT = "containerd"
CONFIG = "/etc/containerd/config.toml"
STATE = "/run/containerd"
#: The plugin that holds the runtimes, in versions 1, 2 and 3 of the file.
PLUGINS = ("cri", "io.containerd.grpc.v1.cri", "io.containerd.cri.v1.runtime")
_VERSION_OF_NEW_FILE = 2


def _plugin(version: object) -> str:
    return PLUGINS[min(version, len(PLUGINS)) - 1] if isinstance(version, int) and version > 0 else PLUGINS[0]


def _merged(base: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    both = {key for key in over if isinstance(over[key], dict) and isinstance(base.get(key), dict)}
    return {**base, **over, **{key: _merged(base[key], over[key]) for key in both}}


@dataclass(frozen=True)
class Config:
    """Never show a document whole: it may hold registry passwords."""

    path: str
    #: The main file and its imports, in the order that they apply.
    documents: Mapping[str, Document]
    #: `PATH:LINE problem`, if a file does not parse.
    error: str | None = None
    #: The files that were read, up to one that does not parse.
    read: Sequence[str] = ()

    def last(self, *keys: str) -> Any:
        values = [each.get(*keys) for each in self.documents.values()]
        return next((value for value in reversed(values) if value is not None), None)

    @property
    def version(self) -> int:
        written = any(each.data for each in self.documents.values())
        return self.last("version") or (1 if written else _VERSION_OF_NEW_FILE)

    def plugin(self, path: str) -> str:
        return _plugin(self.documents[path].get("version") or self.version)

    @property
    def cri_files(self) -> list[str]:
        return [path for path, each in self.documents.items() if each.get("plugins", self.plugin(path)) is not None]

    @property
    def target(self) -> str:
        """The file whose CRI section counts most. A drop-in of ours would hide that whole section from containerd 1."""
        return [self.path, *self.cri_files][-1]

    @property
    def cri_disabled(self) -> bool:
        lists = (each.get("disabled_plugins") or () for each in self.documents.values())
        return any(name in PLUGINS for names in lists for name in names)


def _argv(node: Node) -> list[str]:
    return daemon_options.configured(node, UNIT) or daemon_options.live(node, UNIT)


def installed(node: Node) -> bool:
    return systemd.service(node, UNIT).startable


@remembered
def config(node: Node) -> Config:
    main = [CONFIG, *daemon_options.values(_argv(node), "--config", "-c")][-1]
    documents: dict[str, Document] = {}
    waiting = [main]
    while waiting:
        path = waiting.pop(0)
        if path in documents:
            continue
        try:
            documents[path] = Document(node.read(path) or "")
        except ParseError as error:
            return Config(main, {}, error.at(path), [*documents, path])
        for pattern in documents[path].get("imports") or ():
            waiting += node.glob(os.path.normpath(os.path.join(os.path.dirname(path), str(pattern))))
    return Config(main, documents, read=list(documents))


def is_2_or_later(node: Node) -> bool:
    return not re.search(r"\sv?1\.\d", node.run("containerd", "--version").out)


def runtime_settings(node: Node) -> dict[str, Any]:
    """The `containerd` table of the CRI plugin, with `runtimes` and `default_runtime_name`, as the files have it."""
    settings = config(node)
    paths = settings.cri_files
    found: dict[str, Any] = {}
    # containerd 1 replaces a plugin's whole section with the last import's.
    for path in paths if len(paths) > 1 and is_2_or_later(node) else paths[-1:]:
        found = _merged(found, settings.documents[path].get("plugins", settings.plugin(path), "containerd") or {})
    return found


def _setting(node: Node, flags: tuple[str, ...], keys: tuple[str, ...], default: str) -> str:
    return str([config(node).last(*keys) or default, *daemon_options.values(_argv(node), *flags)][-1])


def socket(node: Node) -> str:
    return _setting(node, ("--address", "-a"), ("grpc", "address"), f"{STATE}/containerd.sock")


def state(node: Node) -> str:
    """The directory that holds the bundles of running containers."""
    return _setting(node, ("--state",), ("state",), STATE)
