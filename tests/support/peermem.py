"""The driver's side of GPUDirect RDMA on a FakeNode."""

from support.rdma import modprobe


def driver(node, open_modules):
    flavour = "Open Kernel Module for x86_64" if open_modules else "x86_64 Kernel Module"
    node.put("/proc/driver/nvidia/version", f"NVRM version: NVIDIA UNIX {flavour}  550.127.05  Release Build\n")


def installed(node, with_peer_memory=True):
    """nvidia-peermem on disk, built against an RDMA stack with the peer-memory interface or without."""
    modprobe(node, nvidia_peermem=["ib_core", "ib_uverbs", "nvidia"] if with_peer_memory else [])


def healthy(node):
    """nvidia-peermem is loaded, now and at boot. A node with the open kernel modules is healthy without this."""
    node.put("/sys/module/nvidia_peermem/version", "550.127.05\n")
    node.put("/etc/modules-load.d/nvidia-peermem.conf", "nvidia-peermem\n")
