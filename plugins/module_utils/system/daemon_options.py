"""The options on a daemon's command line: now, and at its next start."""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence

from ..node import Node, remembered
from . import host, systemd


def words(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError:
        return text.split()


def since_reset(node: Node, unit: str, key: str) -> list[str]:
    """The values of a setting that adds up, such as ExecStartPre. An empty one discards those before it."""
    values: list[str] = []
    for setting in systemd.unit_settings(node, unit, key):
        values = [*values, setting.value] if setting.value else []
    return values


def environment(node: Node, unit: str) -> dict[str, str]:
    """The variables that the unit and its environment files set."""
    pairs = [word for value in since_reset(node, unit, "Environment") for word in words(value)]
    found = dict(pair.partition("=")[::2] for pair in pairs)
    for pattern in since_reset(node, unit, "EnvironmentFile"):
        for path in node.glob(pattern.lstrip("-")):
            text = (node.read(path) or "").replace("\\\n", "")
            for name, value in re.findall(r"""^[ \t]*(\w+)[ \t]*=[ \t]*("[^"]*"|'[^']*'|.*)""", text, re.MULTILINE):
                found[name] = " ".join(words(value))
    return found


@remembered
def configured(node: Node, unit: str) -> list[str]:
    """The unit's ExecStart on disk, with variables such as $DOCKER_OPTS filled in."""
    variables = environment(node, unit)
    argv: list[str] = []
    for word in words("".join(since_reset(node, unit, "ExecStart")[-1:])):
        if re.fullmatch(r"\$\w+", word):
            argv += words(variables.get(word[1:], ""))
        else:
            argv.append(re.sub(r"\$\{(\w+)\}", lambda match: variables.get(match[1], ""), word))
    return argv


def live(node: Node, unit: str) -> list[str]:
    service = systemd.service(node, unit)
    return host.command_line(node, service.pid) if service.running else []


def live_environment(node: Node, pid: int) -> dict[str, str] | None:
    """The variables that the process started with. Only root may read them."""
    text = node.read(f"/proc/{pid}/environ")
    return None if text is None else dict(pair.partition("=")[::2] for pair in text.split("\0") if pair)


def values(argv: Sequence[str], *names: str) -> list[str]:
    """Each value of the option with these spellings, as `--name=VALUE` or `--name VALUE`. A switch gives "true"."""
    found = []
    for word, following in zip(argv, [*argv[1:], "-"]):
        name, equals, value = word.partition("=")
        if name in names:
            found.append(value if equals else "true" if following.startswith("-") else following)
    return found
