"""Prometheus's own checker. Its package is unpacked, not installed, because that would start a server."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from lab import host


def promtool() -> str | None:
    unpacked = host.CACHE / "promtool"
    search = str(unpacked / "usr/bin")
    found = shutil.which("promtool") or shutil.which("promtool", path=search)
    if found or not shutil.which("apt-get"):
        return found
    # It has had a package of its own since Debian 13.
    for package in ("promtool", "prometheus"):
        with tempfile.TemporaryDirectory() as directory:
            if subprocess.run(["apt-get", "download", package], cwd=directory, capture_output=True).returncode == 0:
                unpacked.mkdir(parents=True, exist_ok=True)
                host.run("dpkg-deb", "--extract", next(Path(directory).glob("*.deb")), unpacked)
                break
    return shutil.which("promtool", path=search)
