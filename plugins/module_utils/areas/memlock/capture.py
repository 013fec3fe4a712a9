"""What a capture keeps of PAM and its limits."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ...formats.excerpt import WITHHELD, limit_command, lines, on_their_lines
from ...node import Node, keep
from ...node.keep import Answer, File, Under
from . import limits_conf, pam
from . import read as logins

_ULIMIT = lines(r"^[^#]*\bulimit\b[^#]*", limit_command)


def _sessions(text: str) -> str:
    """Other modules take passwords and keys as arguments."""
    return on_their_lines(
        (line.line, " ".join(("session", line.control, line.target, *(line.arguments if line.sets_limits else ()))))
        for line in pam.sessions("", text)
    )


def _limits(text: str) -> str:
    """As they are written, because releases of PAM differ over white space."""
    numbers = {rule.line for strict in (False, True) for rule in limits_conf.parse("", text, strict)}
    return on_their_lines((at, line.partition("#")[0]) for at, line in enumerate(text.split("\n"), 1) if at in numbers)


def _doors(node: Node) -> Iterator[keep.Rule]:
    for door in logins.doors(node):
        yield from (File(keep.literal(line.path), _sessions) for line in door.stack)
        yield from (File(keep.literal(path), _limits) for path in logins.files(node, door))
        logins.outcomes(node, door)


RULES: keep.Rules = (
    File("*/pam.d/*", _sessions, always=False),
    File(f"{logins.LIMITS_D}/*", _limits, always=False),
    _doors,
    Answer("sshd_uses_pam", lambda answer: [answer[0], re.sub(r"#.+", f"#{WITHHELD}", answer[1])]),
    File("/run/sshd.pid", lines(r"^[0-9]+$")),
    *(File(path, _ULIMIT) for path in ("/etc/profile", "/etc/profile.d/*.sh", "/etc/bash.bashrc", "/etc/bashrc")),
    Under({"memlock_manage_slurm_conf": True}),
    Under({"memlock_limit": 64}),
)
