"""Faults that the fabric_manager role repairs."""

from support import driver, fabric_manager, rdma
from support.role_cases.case import case


@case("fabric_manager.service", "nvidia-fabricmanager")
def disabled(node):
    driver.healthy(node)
    fabric_manager.healthy(node)
    fabric_manager.installed(node, UnitFileState="disabled")


@case("fabric_manager.service")
def stopped(node):
    disabled(node)
    fabric_manager.installed(node, pid=0)


@case("fabric_manager.modules", "ib_umad", "/etc/modules-load.d/nodemend-fabric-manager.conf")
def b200_without_ib_umad(node):
    driver.healthy(node)
    fabric_manager.hgx_b200(node)
    fabric_manager.installed(node, pid=0, ActiveState="failed")
    rdma.delete(node, "/sys/module/ib_umad")
    rdma.modprobe(node, ib_umad=["ib_core"])
