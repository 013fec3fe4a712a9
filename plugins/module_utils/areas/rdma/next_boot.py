"""The rdma area's checks of a system that has yet to boot."""

from __future__ import annotations

from ...finding import Check, Finding, Judge, Remedy
from ...formats.text import distinct
from ...node import Node
from ...policy import Policy
from ...system import kmod, rdma
from . import checks, perftest
from .checks import MODULES

#: With this rule rdma-core loads the modules once the kernel has found an adapter.
_RULE = "udev/rules.d/90-rdma-hw-modules.rules"


def modules(node: Node, policy: Policy) -> Finding:
    demand = rdma.demand(node, policy)
    needed = [*checks.modules_of(demand.adapters), checks.UVERBS]
    obstacles = [each for each in (kmod.loading(node, name).obstacle for name in needed) if each]
    if obstacles:
        remedy = Remedy(f"Put this right: {'; '.join(obstacles)}")
        return checks.broken(MODULES, demand, "the boot cannot load the RDMA modules", obstacles, remedy)
    has_rule = any(node.exists(f"{top}/{_RULE}") for top in ("/etc", "/usr/lib", "/lib"))
    unlisted = [name for name in needed if not kmod.at_boot(node, name)]
    if has_rule or rdma.vendor_stack(node) or not unlisted:
        return MODULES.ok("the boot loads the RDMA modules")
    if checks.library(node, policy).status.broken:
        return MODULES.skipped(f"rdma-core loads them, and comes with the libraries; see {checks.LIBRARY.id}")
    path = kmod.boot_file(checks.TOPIC)
    remedy = Remedy(f"List them in {path}", "rdma", paths=[path], params={"names": unlisted, "topic": checks.TOPIC})
    # Only a warning: a recent kernel asks for them itself.
    return MODULES.warn(f"neither rdma-core nor a list loads {distinct(unlisted)} at boot", remedy=remedy)


CHECKS: dict[Check, Judge] = {
    MODULES: modules,
    checks.LIBRARY: checks.library,
    checks.PROVIDER: checks.provider,
    **perftest.CHECKS,
}
