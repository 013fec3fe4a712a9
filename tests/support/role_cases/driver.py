"""Faults that the driver role repairs."""

from support import driver
from support.role_cases.case import case

BANS = ("blacklist nouveau", "blacklist nova_core", "blacklist nova_drm", "options nouveau modeset=0")


@case("driver.nouveau", *BANS, "/etc/modprobe.d/nodemend-nouveau.conf")
def held_by_nouveau(node):
    node.gpu(driver="nouveau")
    driver.on_disk(node)


@case("driver.nouveau")
def blacklisted_since_boot(node):
    held_by_nouveau(node)
    node.put("/etc/modprobe.d/site.conf", "blacklist nouveau\n")


@case("driver.versions")
def upgraded_since_boot(node):
    driver.healthy(node)
    driver.on_disk(node, "570.86.10")
    driver.libraries(node, "570.86.10")
