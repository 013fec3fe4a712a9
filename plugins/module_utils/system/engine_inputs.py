"""What dockerd and containerd would load at their next start, and whether that has changed since the last."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence

from ..node import Node
from . import containerd, daemon_code, daemon_options, daemon_unit, docker, edits, file_changes, systemd

#: A setting that ends like this names a file to read, also if that file is missing.
_READ = (".json", ".toml", ".pem", ".crt", ".cert", ".key")


def _strings(value: object) -> Iterator[str]:
    """Every string in a document. A runtime is run for each container, and not at the engine's start."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        yield from (text for key, each in value.items() if key != "runtimes" for text in _strings(each))
    elif isinstance(value, list):
        yield from (text for each in value for text in _strings(each))


def _differences(node: Node, unit: str, files: Sequence[str], settings: Sequence[object]) -> list[str]:
    """`files` are the configuration. `settings` may name more, such as certificates and a seccomp profile."""
    flags = daemon_options.live(node, unit)[1:]
    named = file_changes.paths_in(" ".join((*flags, *_strings(list(settings)))))
    watched = [
        path for path in named if path not in files and (path.endswith(_READ) or file_changes.is_file(node, path))
    ]
    # Both engines run without a file. If its directory is missing too, nothing shows that there ever was one.
    watched += [path for path in files if node.exists(os.path.dirname(path))]
    moment = edits.started(node, systemd.service(node, unit).pid)
    changed = file_changes.since(node, watched, moment, unit)
    return daemon_unit.differences(node, unit) + daemon_code.differences(node, unit) + changed


def docker_differences(node: Node) -> list[str]:
    config = docker.config(node)
    # Without a containerd.service, dockerd starts a containerd of its own.
    own = None if systemd.service(node, containerd.UNIT).running else node.which("containerd")
    return _differences(node, docker.UNIT, [config.path, *filter(None, [own])], [config.data])


def containerd_differences(node: Node) -> list[str]:
    config = containerd.config(node)
    if config.error:
        return [f"containerd would not start with {config.error}"]
    files = list(config.documents)
    for path, document in config.documents.items():
        for pattern in document.get("imports") or ():
            files += file_changes.matches(node, os.path.normpath(os.path.join(os.path.dirname(path), str(pattern))))
    # From 2.2 containerd imports these without being told to.
    files += file_changes.matches(node, f"{os.path.dirname(containerd.CONFIG)}/conf.d/*.toml")
    settings = [{**document.data, "imports": []} for document in config.documents.values()]
    return _differences(node, containerd.UNIT, files, settings)
