"""Constructed NVSwitches on a FakeNode, with a stand-in for Fabric Manager."""

from support import driver

UNIT_FILE = "/lib/systemd/system/nvidia-fabricmanager.service"


def switches(node, count=4, bound="nvidia-nvswitch"):
    for index in range(count):
        node.pci(f"0000:{5 + index:02x}:00.0", 0x10DE, 0x22A3, 0x068000, bound)


def installed(node, version=driver.VERSION, pid=2100, **properties):
    node.put(UNIT_FILE, "[Service]\nType=forking\nExecStart=/usr/bin/nv-fabricmanager\n")
    node.service("nvidia-fabricmanager", pid, FragmentPath=UNIT_FILE, **properties)
    node.answer("nv-fabricmanager --version", f"Fabric Manager version is : {version}\n")


def healthy(node, version=driver.VERSION):
    """Call it after `driver.healthy`."""
    switches(node)
    installed(node, version)
    driver.smi(node, fabric=("Completed", "Success"))
