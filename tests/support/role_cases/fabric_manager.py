"""Faults that the fabric_manager role repairs."""

from support import driver, fabric_manager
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
