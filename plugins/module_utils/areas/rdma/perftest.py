"""Whether the node has the programs with which the fabric test measures RDMA. Only a site that asks for them cares."""

from __future__ import annotations

from dataclasses import replace

from ...disruption import INSTALL
from ...finding import Check, Finding, Judge, Remedy
from ...formats.text import distinct
from ...node import Node
from ...policy import Policy
from ...system import host, packages, rdma

PERFTEST = Check(
    "rdma.perftest",
    "The tools of the fabric test are installed, if asked for",
    "With rdma_install_perftest=true. `nodemend fabric` measures RDMA with ib_write_bw from perftest, and on "
    "InfiniBand asks for a cable's far end with smpquery from infiniband-diags. No job needs either.",
)
WRITE_BW, SMPQUERY = "ib_write_bw", "smpquery"
#: Debian, Ubuntu and the RHEL family agree on these names.
PACKAGES = {WRITE_BW: "perftest", SMPQUERY: "infiniband-diags"}


def _remedy(node: Node, wanted: list[str]) -> Remedy:
    stack, names = rdma.vendor_stack(node), distinct(wanted)
    if stack:
        return Remedy(f"Install {names} with {stack}. The distribution's packages must not go on top")
    if not host.family(node):
        return Remedy(f"Install {names} with this distribution's package manager")
    if len(packages.installed(node, *wanted)) == len(wanted):
        return Remedy(f"Reinstall {names}: the package is there, and its programs are not")
    return Remedy(f"Install {names}", "rdma", [INSTALL], rdma.naming_masks(node), {"packages": wanted})


def installed(node: Node, policy: Policy) -> Finding:
    if not policy.rdma_install_perftest:
        return PERFTEST.skipped("rdma_install_perftest is not set")
    has_infiniband = any(each.infiniband for each in rdma.demand(node, policy).adapters)
    programs = [WRITE_BW, SMPQUERY] if has_infiniband else [WRITE_BW]
    missing = [name for name in programs if not node.which(name)]
    if not missing:
        return PERFTEST.ok(f"the node has {distinct(programs)}")
    remedy = _remedy(node, [PACKAGES[name] for name in missing])
    return replace(PERFTEST.fault(f"the fabric test lacks {distinct(missing)}", (), remedy), spares_most_jobs=True)


CHECKS: dict[Check, Judge] = {PERFTEST: installed}
