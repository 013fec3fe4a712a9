"""NVIDIA's own wheel of NCCL, fetched once into the lab's cache."""

import sys
import zipfile

from lab import host

DOWNLOADS = host.CACHE / "downloads"
WHEEL = "nvidia-nccl-cu11==2.13.4"
IN_WHEEL = "nvidia/nccl/lib/libnccl.so.2"


def wheel():
    pattern = f"{WHEEL.replace('-', '_').replace('==', '-')}-*.whl"
    with host.building("nccl-wheel"):
        if not any(DOWNLOADS.glob(pattern)):
            host.run(sys.executable, "-m", "pip", "download", "--no-deps", "--dest", DOWNLOADS, WHEEL)
    return next(DOWNLOADS.glob(pattern))


def library(directory):
    with zipfile.ZipFile(wheel()) as archive:
        return archive.extract(IN_WHEEL, directory)
