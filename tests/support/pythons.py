"""Other Pythons than the one that runs the tests: the oldest that a node may have, and the newest at hand."""

import re
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from lab import host
from lab.testing import unavailable

OLDEST = (3, 8)


def _works(python):
    """pyenv's shims exist for versions that it will not run."""
    return subprocess.run([python, "-c", "import ctypes"], capture_output=True, check=False).returncode == 0


@cache
def _installed():
    found = [shutil.which(f"python3.{minor}") for minor in range(OLDEST[1], 30)]
    found = [Path(path) for path in found if path and "shims" not in path]
    found += [*Path.home().glob(".pyenv/versions/3.*/bin/python3.*"), *host.CACHE.glob("python3.*/bin/python3.*")]
    named = {(3, int(minor[1])): path for path in found if (minor := re.fullmatch(r"python3\.(\d+)", path.name))}
    return {sys.version_info[:2]: Path(sys.executable)} | {key: path for key, path in named.items() if _works(path)}


def newest():
    return _installed()[max(_installed())]


def exactly(*version):
    dotted = ".".join(map(str, version))
    if version not in _installed() and shutil.which("micromamba"):
        with host.building(f"python{dotted}"):
            prefix = host.CACHE / f"python{dotted}"
            host.run(
                "micromamba", "create", "--yes", "--prefix", prefix, "--channel", "conda-forge", f"python={dotted}"
            )
        _installed.cache_clear()
    if version not in _installed():
        unavailable(f"this test needs Python {dotted}: as python{dotted} on PATH, from pyenv, or through micromamba")
    return _installed()[version]


def oldest():
    return exactly(*OLDEST)
