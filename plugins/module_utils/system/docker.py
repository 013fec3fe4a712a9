"""dockerd: what daemon.json and its flags say, and what the live daemon reports."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..formats import json_file
from ..formats.syntax import ParseError
from ..node import CannotLook, Node, recorded, remembered
from . import daemon_options, systemd

UNIT = "docker"
DAEMON_JSON = "/etc/docker/daemon.json"
SOCKET = "unix:///var/run/docker.sock"
#: Keys of daemon.json whose flag is not simply `--KEY`.
_FLAGS = {
    "runtimes": ("--add-runtime",),
    "default-ulimits": ("--default-ulimit",),
    "exec-opts": ("--exec-opt",),
    "hosts": ("--host", "-H"),
    "insecure-registries": ("--insecure-registry",),
    "labels": ("--label",),
    "log-opts": ("--log-opt",),
    "registry-mirrors": ("--registry-mirror",),
    "storage-driver": ("--storage-driver", "-s"),
    "storage-opts": ("--storage-opt",),
}


def _spellings(key: str) -> tuple[str, ...]:
    return _FLAGS.get(key, (f"--{key}",))


@dataclass(frozen=True)
class Config:
    """What dockerd would start with. Never show `text` or `data` whole: they hold proxy and log-driver secrets."""

    path: str
    text: str
    #: Empty if the file is absent, or does not parse.
    data: Mapping[str, Any]
    #: `PATH:LINE problem`, if the file does not parse.
    error: str | None
    argv: Sequence[str]
    live_argv: Sequence[str]

    def get(self, *keys: str) -> Any:
        """The value in the file, or None."""
        value: Any = self.data
        for key in keys:
            value = value.get(key) if isinstance(value, Mapping) else None
        return value

    def flag(self, key: str) -> list[str]:
        """The values that the unit passes for daemon.json's `key`, such as `memlock=-1:-1` for `default-ulimits`."""
        return daemon_options.values(self.argv, *_spellings(key))

    def is_flag(self, key: str) -> bool:
        """dockerd refuses to start or reload with a key that is also on its command line, except `runtimes`."""
        return bool(self.flag(key) or daemon_options.values(self.live_argv, *_spellings(key)))

    @property
    def duplicates(self) -> list[str]:
        return [key for key in self.data if key != "runtimes" and self.is_flag(key)]

    @property
    def reload_drops_runtimes(self) -> bool:
        """A start merges the file's runtimes with those of the flags. A reload keeps only the file's."""
        return "runtimes" in self.data and self.is_flag("runtimes")

    def source(self, *keys: str) -> list[str]:
        """Evidence for one harmless setting: its line in the file, and its flags."""
        line = None if self.error else json_file.line_of(self.text, keys)
        in_file = [f"{self.path}:{line} {'.'.join(keys)} = {json.dumps(self.get(*keys))}"] if line else []
        return in_file + [f"docker.service passes {_spellings(keys[0])[0]}={value}" for value in self.flag(keys[0])]


def installed(node: Node) -> bool:
    return systemd.service(node, UNIT).startable


def running(node: Node) -> bool:
    return systemd.service(node, UNIT).running


@remembered
def config(node: Node) -> Config:
    live_argv = daemon_options.live(node, UNIT)
    argv = daemon_options.configured(node, UNIT) or live_argv
    path = [DAEMON_JSON, *daemon_options.values(argv, "--config-file")][-1]
    text = node.read(path) or ""
    try:
        return Config(path, text, json_file.parse(text), None, argv, live_argv)
    except ParseError as error:
        return Config(path, text, {}, error.at(path), argv, live_argv)


def _ask(node: Node, *words: str) -> str:
    """Ask this node's daemon, wherever the caller's DOCKER_HOST or context points."""
    settings = config(node)
    hosts = daemon_options.values(settings.live_argv, *_FLAGS["hosts"]) or settings.get("hosts") or []
    socket = next((each for each in hosts if str(each).startswith("unix:///")), SOCKET)
    local = {"DOCKER_HOST": socket, "DOCKER_CONTEXT": "", "DOCKER_TLS": "", "DOCKER_TLS_VERIFY": ""}
    result = node.execute(("docker", *words), env=local)
    # `inspect` fails if one container has just gone, but still describes the others.
    if not result.ok and "no such" not in (result.err.lower() if words[0] == "inspect" else ""):
        raise CannotLook(f"`docker {words[0]}` failed: {result.complaint}")
    return result.out


def _ask_json(node: Node, *words: str) -> Any:
    try:
        return json.loads(_ask(node, *words))
    except ValueError:
        raise CannotLook(f"`docker {words[0]}` did not print JSON") from None


@remembered
def info(node: Node) -> dict[str, Any]:
    """`docker info`, or nothing if dockerd is not running: asking would start it through its socket unit."""
    if not running(node):
        return {}
    answer: dict[str, Any] = _ask_json(node, "info", "--format", "{{json .}}")
    if answer.get("ServerErrors"):
        raise CannotLook(f"dockerd does not answer: {answer['ServerErrors'][0]}")
    return answer


@remembered
def containers(node: Node) -> list[dict[str, Any]]:
    """`docker inspect` of the running and paused containers."""
    ids = _ask(node, "ps", "--quiet").split() if running(node) else []
    return list(_ask_json(node, "inspect", "--type=container", *ids)) if ids else []


def name_of(container: Mapping[str, Any]) -> str:
    return str(container.get("Name") or container.get("Id", "")[:12]).lstrip("/")


@recorded("docker_runtimes_in_use")
def runtimes_in_use(node: Node) -> list[str]:
    return sorted({(each.get("HostConfig") or {}).get("Runtime") or "runc" for each in containers(node)})
