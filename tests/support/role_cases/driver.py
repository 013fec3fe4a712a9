"""Faults that the driver role repairs."""

from support import driver, rdma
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


@case("driver.uvm", "/etc/systemd/system/nodemend-gpu-devices.service", "nvidia_uvm")
def uvm_not_loaded(node):
    driver.healthy(node)
    driver.device_script(node)
    rdma.delete(node, "/sys/module/nvidia_uvm", "/dev/nvidia-uvm")


@case("driver.devices", "/etc/systemd/system/nodemend-gpu-devices.service")
def device_file_missing(node):
    driver.healthy(node)
    driver.device_script(node)
    rdma.delete(node, "/dev/nvidia-uvm")


@case("driver.persistence", "nvidia-persistenced", "nvidia-smi -pm 1")
def persistence_daemon_disabled(node):
    node.gpu("0000:b3:00.0")
    driver.healthy(node)
    driver.persistence_off(node)


@case("driver.persistence", "/etc/systemd/system/nodemend-persistence.service", "nvidia-smi -pm 1")
def persistence_daemon_leaves_it_off(node):
    persistence_daemon_disabled(node)
    driver.persistence_off(node, "--no-persistence-mode", pid=700, UnitFileState="static")
