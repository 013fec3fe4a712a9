"""The options on a daemon's command line: now, and at its next start."""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence

from ..node import Node, remembered
from . import host, systemd


def _words(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError:
        return text.split()


def _since_reset(node: Node, unit: str, key: str) -> list[str]:
    values: list[str] = []
    for setting in systemd.unit_settings(node, unit, key):
        values = [*values, setting.value] if setting.value else []
    return values


def _environment(node: Node, unit: str) -> dict[str, str]:
    words = [word for value in _since_reset(node, unit, "Environment") for word in _words(value)]
    found = dict(word.partition("=")[::2] for word in words)
    for pattern in _since_reset(node, unit, "EnvironmentFile"):
        for path in node.glob(pattern.lstrip("-")):
            text = (node.read(path) or "").replace("\\\n", "")
            for name, value in re.findall(r"""^[ \t]*(\w+)[ \t]*=[ \t]*("[^"]*"|'[^']*'|.*)""", text, re.MULTILINE):
                found[name] = " ".join(_words(value))
    return found


@remembered
def configured(node: Node, unit: str) -> list[str]:
    """The unit's ExecStart on disk, with variables such as $DOCKER_OPTS filled in."""
    environment = _environment(node, unit)
    argv: list[str] = []
    for word in _words("".join(_since_reset(node, unit, "ExecStart")[-1:])):
        if re.fullmatch(r"\$\w+", word):
            argv += _words(environment.get(word[1:], ""))
        else:
            argv.append(re.sub(r"\$\{(\w+)\}", lambda match: environment.get(match[1], ""), word))
    return argv


def live(node: Node, unit: str) -> list[str]:
    service = systemd.service(node, unit)
    return host.command_line(node, service.pid) if service.running else []


def values(argv: Sequence[str], *names: str) -> list[str]:
    """Each value of the option with these spellings, as `--name=VALUE` or `--name VALUE`. A switch gives "true"."""
    found = []
    for word, following in zip(argv, [*argv[1:], "-"]):
        name, equals, value = word.partition("=")
        if name in names:
            found.append(value if equals else "true" if following.startswith("-") else following)
    return found
