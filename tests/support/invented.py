"""One invented fault whose remedy is a reboot, for tests of the maintenance steps."""

import time

from ansible_collections.nodemend.gpu.plugins.module_utils import catalogue
from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Area, Check, Remedy
from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance import steps as maintenance
from ansible_collections.nodemend.gpu.plugins.module_utils.system import reboot
from support.steps import Steps

MODE, BYSTANDER = (Check(name, "", "", breaks_most_jobs=True) for name in ("iommu.mode", "driver.bystander"))
QUICK = {"nodemend_allow": "reboot", "nodemend_drain_timeout": 0, "nodemend_settle_timeout": 0}


def mode(node, policy):
    remedy = Remedy("Reboot", "iommu", ["reboot"])
    if node.exists("/live"):
        return MODE.ok("live")
    return (MODE.pending if node.exists("/etc/wanted") else MODE.fault)("not live", remedy=remedy)


def bystander(node, policy):
    return BYSTANDER.fault("the driver is gone") if node.exists("/driver-gone") else BYSTANDER.ok("loaded")


def install(monkeypatch):
    areas = {"iommu": Area("iommu", "", {MODE: mode}), "driver": Area("driver", "", {BYSTANDER: bystander})}
    monkeypatch.setattr(catalogue, "AREAS", areas)
    monkeypatch.setattr(reboot, "obstacles", lambda node: [])
    monkeypatch.setattr(maintenance, "SETTLE_TIMEOUT", 0)


def up_to_the_reboot(node, run="r1", **policy):
    steps = Steps(node, run=run, **{**QUICK, **policy})
    steps("begin", dead=["r1"])
    steps("drain")
    with node.writer(run) as writer:
        writer.write("/etc/wanted", "", "want it", activation=["reboot"])
    return steps


def boot(node, takes=True):
    node.put("/proc/sys/kernel/random/boot_id", f"boot-{time.monotonic()}")
    if takes:
        node.put("/live")
