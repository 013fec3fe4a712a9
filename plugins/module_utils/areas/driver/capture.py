"""What a capture keeps of the NVIDIA driver."""

from __future__ import annotations

from ...formats.excerpt import whole
from ...node import Node, keep
from ...node.keep import File
from ...system import driver_files, loader, nvidia
from . import installation


def _installed(node: Node) -> None:
    for soname in ("libcuda.so.1", "libnvidia-ml.so.1"):
        loader.candidates(node, soname)
    for program in ("nvidia-modprobe", "nvidia-installer", "nvidia-persistenced"):
        node.which(program)
    driver_files.module_version(node)
    installation.of(node)


RULES: keep.Rules = (
    File(nvidia.VERSION_FILE, whole),
    File("/proc/driver/nvidia/params", whole),
    File("/proc/driver/nvidia/gpus/*/information", whole),
    *(File(f"/sys/module/nvidia*/{name}", whole) for name in ("version", "refcnt")),
    _installed,
)
