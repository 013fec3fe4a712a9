"""The machine that hosts the lab: its commands, its cache and the lab's SSH keys."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

SCRIPTS = Path(__file__).parent / "scripts"
CACHE = Path(
    os.environ.get("LAB_CACHE") or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "nodemend-lab"
)
SUDO = [] if os.geteuid() == 0 else ["sudo", "--non-interactive"]
# crun refuses hosts with hybrid cgroups; runc works everywhere.
PODMAN = [*SUDO, "podman", "--runtime", "runc"]

CONTAINER_TOOLS = ("podman", "runc", "mmdebstrap", "ssh", "ssh-keygen")
VM_TOOLS = (*CONTAINER_TOOLS, "qemu-system-x86_64", "qemu-img")


class LabError(Exception):
    """The lab could not do what was asked; the message says why."""


def run(*command: str | Path, stdin: str = "") -> str:
    """Run a command on this machine and return its output."""
    argv = [str(word) for word in command]
    done = subprocess.run(argv, input=stdin, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        raise LabError(f"{' '.join(argv)[:400]} exited {done.returncode}:\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
    return done.stdout.strip()


def podman(*arguments: str | Path, stdin: str = "") -> str:
    return run(*PODMAN, *arguments, stdin=stdin)


def missing(tools: tuple[str, ...]) -> str | None:
    """Say why this machine cannot run a lab that needs these tools, or None if it can."""
    path = os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin", "/sbin"])
    absent = [tool for tool in tools if not shutil.which(tool, path=path)]
    if absent:
        return f"the lab needs {', '.join(absent)}: run `make lab-tools vm-tools`"
    if SUDO and (not shutil.which("sudo") or subprocess.run([*SUDO, "true"], capture_output=True).returncode):
        return "the lab needs root, or sudo without a prompt: run `sudo -v`"
    return None


def script(name: str) -> str:
    return (SCRIPTS / name).read_text()


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:16]


@contextmanager
def building(name: str) -> Iterator[None]:
    """Let one thread or process build a cached thing while the others wait for it."""
    locks = CACHE / "locks"
    locks.mkdir(parents=True, exist_ok=True)
    with (locks / name).open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def key(name: str) -> Path:
    """The lab's private key of this name, made on first use."""
    path = CACHE / "keys" / name
    with building("keys"):
        if not path.exists():
            path.parent.mkdir(mode=0o700, exist_ok=True)
            run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "nodemend-lab", "-f", path)
    return path


def public_key(name: str) -> str:
    return key(name).with_suffix(".pub").read_text()


def wait_until(condition: Callable[[], object], what: str, timeout: float = 60, interval: float = 0.1) -> None:
    """Poll until the condition holds; `what` completes the sentence "gave up waiting for ..."."""
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() > deadline:
            raise LabError(f"gave up waiting for {what} after {timeout:g} s")
        time.sleep(interval)
