"""Notice a frozen SSH connection. By default ssh waits for ever for a peer that has stopped without closing it."""

from __future__ import annotations

import contextlib
import os
import shlex
import subprocess
from typing import Any

#: Our ServerAliveInterval, in seconds. ssh gives up after ServerAliveCountMax unanswered keep-alives, 3 by default.
KEEPALIVE = 15
_USUAL_COUNT = 3
#: For ssh commands that stay on the controller.
_LOCAL_TIMEOUT = 10


def _command_line(connection: Any) -> list[str]:
    """ssh with the options that Ansible gives it, less the sshpass that it puts in front when there is a password."""
    program = connection.get_option("ssh_executable")
    words = [os.fsdecode(word) for word in connection._build_command(program, "ssh")]
    if words[0] != program:
        for descriptor in connection.sshpass_pipe:
            os.close(descriptor)
        connection.sshpass_pipe = None
    return words[words.index(program) :]


class Link:
    """The way to one host through Ansible's `ssh` connection plugin."""

    def __init__(self, connection: Any) -> None:
        self._connection = connection
        # The plugin does the same before each command, and names its control socket after it.
        connection.host = self._host = connection.get_option("host") or connection._play_context.remote_addr
        self._program, *self._options = _command_line(connection)
        settings = self._settings()
        self._own_interval = int(settings.get("serveraliveinterval", 0))
        self.forces_terminal = settings.get("requesttty") == "force"
        count = int(settings.get("serveralivecountmax", _USUAL_COUNT))
        #: Seconds of silence after which the connection is dead, by the user's settings where there are any.
        self.patience = (self._own_interval or KEEPALIVE) * max(count, 1)

    def _ssh(self, *first: str, command: tuple[str, ...] = (), timeout: float) -> subprocess.CompletedProcess[str]:
        """ssh keeps the first value that it gets for an option, so `first` outranks the user's."""
        return subprocess.run(
            [self._program, *first, *self._options, self._host, *command],
            stdin=subprocess.DEVNULL,
            # A shared connection keeps a session's pipes open after its client was killed.
            stdout=subprocess.DEVNULL if command else subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
            check=False,
        )

    def _settings(self) -> dict[str, str]:
        """The effective settings, from `ssh -G`. BatchMode is off, or Debian's ssh would add its own keep-alive."""
        try:
            lines = self._ssh("-G", "-o", "BatchMode=no", timeout=_LOCAL_TIMEOUT).stdout.splitlines()
        except (OSError, subprocess.TimeoutExpired):
            return {}
        return {key: value for key, _, value in (line.partition(" ") for line in lines)}

    def keep_alive(self) -> None:
        """Make new connections send keep-alives, unless the user has configured them."""
        if not self._own_interval:
            theirs = self._connection.get_option("ssh_common_args") or ""
            ours = shlex.join(["-o", f"ServerAliveInterval={KEEPALIVE}"])
            self._connection.set_option("ssh_common_args", f"{theirs} {ours}".strip())

    def _control(self, request: str) -> bool:
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            return self._ssh("-O", request, timeout=_LOCAL_TIMEOUT).returncode == 0
        return False

    def is_frozen(self) -> bool:
        """Whether the shared connection has gone silent. An earlier task may have opened it without keep-alives."""
        try:
            if self._control("check"):
                self._ssh("-o", "BatchMode=yes", command=("true",), timeout=self.patience)
        except subprocess.TimeoutExpired:
            return True
        return False

    def hang_up(self) -> None:
        """Close the shared connection, or the next task would wait on it too."""
        self._control("exit")


def link(connection: Any) -> Link | None:
    """None for other connection plugins."""
    return Link(connection) if connection.transport == "ssh" and hasattr(connection, "_build_command") else None
