"""One lab node, reached over SSH as a user would reach it."""

import json
import shlex
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from lab import host

# Everything that a repair may write.
STATE = ("/etc", "/var/lib/nodemend", "/var/lib/dpkg/status")


@dataclass(frozen=True)
class Result:
    rc: int
    stdout: str
    stderr: str

    def json(self) -> Any:
        return json.loads(self.stdout)


def execute(
    argv: Sequence[str], *, check: bool, timeout: float, stdin: bytes = b"", env: Mapping[str, str] | None = None
) -> Result:
    done = subprocess.run(argv, input=stdin, capture_output=True, timeout=timeout, env=env, check=False)
    result = Result(done.returncode, done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace"))
    if check and result.rc:
        raise host.LabError(f"{shlex.join(argv)} exited {result.rc}:\n{result.stdout}{result.stderr}")
    return result


class Node:
    def __init__(self, name: str, ssh_config: Path) -> None:
        self.name = name
        self.ssh_config = ssh_config

    def __repr__(self) -> str:
        return f"<node {self.name}>"

    def ssh(self, user: str = "root") -> list[str]:
        """The command that logs in. Root shares one connection; any other user gets a new PAM session each time."""
        return ["ssh", "-F", str(self.ssh_config), f"{user}@{self.name}"]

    def run(
        self, command: str, *, user: str = "root", check: bool = True, stdin: str | bytes = b"", timeout: float = 180
    ) -> Result:
        """Run a shell command. It fails with the command's output unless it exits 0 or `check` is off."""
        data = stdin.encode() if isinstance(stdin, str) else stdin
        return execute([*self.ssh(user), command], check=check, timeout=timeout, stdin=data)

    def output(self, command: str, *, user: str = "root") -> str:
        """The stripped standard output of a command that must succeed."""
        return self.run(command, user=user).stdout.strip()

    def succeeds(self, command: str, *, user: str = "root") -> bool:
        return self.run(command, user=user, check=False).rc == 0

    def wait_for(self, command: str, *, timeout: float = 60) -> None:
        """Repeat a command until it succeeds."""
        host.wait_until(lambda: self.succeeds(command), f"`{command}` on {self.name}", timeout)

    def put(self, path: str, content: str | bytes, *, mode: int = 0o644) -> None:
        """Write a file in place, creating its directory."""
        file, directory = shlex.quote(path), shlex.quote(str(PurePosixPath(path).parent))
        self.run(f"mkdir -p {directory} && cat >{file} && chmod {mode:o} {file}", stdin=content)

    def read(self, path: str) -> str:
        return self.run(f"cat {shlex.quote(path)}").stdout

    def manifest(self, paths: Sequence[str] = STATE) -> dict[str, str]:
        """Type, mode, owner and content hash of everything under `paths`, by path."""
        listing = self.run(f"python3 -IS - {shlex.join(paths)}", stdin=host.script("manifest.py"))
        entries: dict[str, str] = json.loads(listing.stdout)
        return entries

    def disconnect(self) -> None:
        """Close root's shared connection, so that the next command is a new login."""
        execute([*self.ssh(), "-O", "exit"], check=False, timeout=10)
