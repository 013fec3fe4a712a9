"""Faults that the peermem role repairs."""

from support import driver, peermem, rdma
from support.role_cases.case import case


@case("peermem.gpudirect", "nvidia_peermem", "/etc/modules-load.d/nodemend-peermem.conf")
def peermem_not_loaded(node):
    rdma.healthy(node)
    peermem.driver(node, open_modules=False)
    peermem.installed(node)


@case("peermem.boot", "nvidia_peermem", "/etc/modules-load.d/nodemend-peermem.conf")
def peermem_loaded_by_hand(node):
    peermem_not_loaded(node)
    node.put("/sys/module/nvidia_peermem/version", f"{driver.VERSION}\n")
