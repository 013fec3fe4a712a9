"""Copies of NCCL on a FakeNode."""

from support import packages

LIBRARIES = "/usr/lib/x86_64-linux-gnu"


def library(version):
    """Bytes that hold the banner among NCCL's other strings."""
    return b"\0NCCL version %d is too old\0" + f"NCCL version {version}\0".encode()


def system_package(node, version="2.21.5-1+cuda12.4", held=False, dev=True):
    name = f"libnccl.so.{version.partition('-')[0]}"
    node.put(f"{LIBRARIES}/{name}", b"\0")
    node.symlink(f"{LIBRARIES}/libnccl.so.2", name)
    for package in ("libnccl2", "libnccl-dev")[: 1 + dev]:
        packages.package(node, package, version, held)


def wheel(node, environment, version, cuda=12, content=b"NCCL version 2.\0"):
    """Returns the library's path. By default it has no banner, like NVIDIA's CUDA 13 wheels."""
    site = f"{environment}/lib/python3.11/site-packages"
    node.put(f"{site}/nvidia/nccl/lib/libnccl.so.2", content)
    record = f"nvidia/nccl/lib/libnccl.so.2,sha256=x,{len(content)}\r\n"
    node.put(f"{site}/nvidia_nccl_cu{cuda}-{version}.dist-info/RECORD", record)
    return f"{site}/nvidia/nccl/lib/libnccl.so.2"


def healthy(node):
    system_package(node, held=True)
