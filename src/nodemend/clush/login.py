"""How to log in to a host, and the command that starts a bundle there."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from ansible_collections.nodemend.gpu.plugins.plugin_utils import bundle, interpreter


@dataclass(frozen=True)
class Login:
    """As the action plugin `logins` has read it from the inventory. What that leaves open, clush.conf decides."""

    address: str
    user: str | None = None
    port: int | None = None
    program: str | None = None
    options: Sequence[str] = ()
    python: str | None = None
    becomes: bool = True
    #: Why only Ansible can reach the host.
    obstacle: str | None = None

    @property
    def ssh_options(self) -> list[str]:
        return [*self.options, *(["-l", self.user] if self.user else [])]

    @property
    def command(self) -> str:
        """For any login shell. Root needs no sudo, and may have none."""
        steps = [f"set -- {self.python}" if self.python else interpreter.first_installed_as_arguments()]
        if self.becomes:
            steps.append('[ "$(id -u)" = 0 ] || set -- sudo -H -n "$@"')
        steps.append(f'exec "$@" {shlex.join(bundle.ARGUMENTS)}')
        return shlex.join(["/bin/sh", "-c", "; ".join(steps)])
