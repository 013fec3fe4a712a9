"""The IOMMU's mode on a system that has yet to boot, where only the kernel's arguments can tell."""

from __future__ import annotations

from ...finding import Finding, Remedy
from ...node import Node
from ...policy import Policy
from ...system import boot, provisioner
from . import checks, iommu_arguments, peer_access
from . import read as iommu
from .checks import MODE


def _for_the_provisioner(node: Node, policy: Policy) -> Finding:
    """No file shows what a provisioner passes, so this can be no fault. A like node shows what it has passed."""
    like = boot.running_arguments(node)
    if checks.asks_enough(node, policy, like):
        return MODE.ok("the like node has booted with the right IOMMU arguments")
    change = iommu_arguments.change_to(checks.wanted_mode(policy), iommu.driver(node))
    summary = f"an image does not hold its kernel arguments; its nodes need {' '.join(change.present)}"
    advice = f"Unless they have it, add it {provisioner.setting_arguments(node, change.present)}"
    return MODE.warn(summary, remedy=Remedy(advice))


def mode(node: Node, policy: Policy) -> Finding:
    exemption = checks.why_exempt(node, policy)
    if exemption:
        return MODE.skipped(exemption)
    if policy.iommu_mode == "auto" and peer_access.only_geforce(node):
        return MODE.skipped("few GeForce cards make peer copies")
    loader = boot.loader(node)
    entry = loader.default if loader else None
    if entry and checks.asks_enough(node, policy, entry.arguments):
        return MODE.ok("the next boot has the right IOMMU arguments", [str(entry)])
    if node.image:
        return _for_the_provisioner(node, policy)
    wanted = checks.wanted_mode(policy)
    lost = iommu.lost_when_off(node) if wanted == iommu_arguments.OFF else []
    if lost:
        return MODE.fault("the next boot leaves the IOMMU on", remedy=checks.refusing_off(lost))
    remedy = checks.setting_arguments(node, wanted, [])
    summary = f"the next boot does not ask for the IOMMU mode `{wanted}`, so peer copies can hang"
    return (MODE.fault if entry else MODE.warn)(summary, [str(entry)] if entry else [], remedy)
