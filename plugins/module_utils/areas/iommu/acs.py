"""The iommu area's check of Access Control Services."""

from __future__ import annotations

from ...disruption import INSTALL
from ...finding import Check, Disruption, Finding, Remedy
from ...formats.pci_config import ACS_CONTROL
from ...node import Node
from ...policy import Policy
from ...system import host, systemd
from . import peer_access
from . import read as iommu
from . import read_acs as acs

ACS = Check(
    "iommu.acs",
    "No bridge between GPUs and adapters redirects their traffic",
    "Access Control Services make a PCIe bridge send peer traffic up to the CPU, which slows it and on some boards "
    "hangs it. The kernel turns them on whenever it finds an IOMMU, under iommu=pt too. The control register is read "
    "from the config space of each bridge between GPUs and adapters, which takes root. Redirection is a warning, "
    "unless iommu_acs is `disable`: then it must be clear now and at every boot.",
    breaks_most_jobs=True,
)
SETPCI_PACKAGE = "pciutils"


def _remedy(node: Node, bridges: list[acs.Bridge]) -> Remedy:
    if iommu.vfio_devices(node):
        return Remedy("Not cleared on a VFIO host, where ACS keeps guests apart. Set iommu_acs to `ignore` for it")
    addresses = [bridge.device.address for bridge in bridges]
    if acs.locked_down(node):
        return Remedy(
            "The kernel is locked down, as under Secure Boot, and forbids setpci. Boot with "
            f"'pci=disable_acs_redir={';'.join(addresses)}' instead"
        )
    text = f"Run `setpci -s BRIDGE {ACS_CONTROL}=0000` on each of these bridges, now and at every boot"
    if node.has_booted and not systemd.booted(node):
        return Remedy(text)
    install = not node.which("setpci")
    return Remedy(
        f"{text}, from {acs.UNIT}" + (f". Install {SETPCI_PACKAGE} for it" if install else ""),
        role="iommu",
        activation=[INSTALL] if install else [],
        paths=[acs.UNIT, acs.UNIT_LINK],
        params={"bridges": addresses},
        applying=Disruption.RESTART,
    )


def _reported(node: Node, policy: Policy, bridges: list[acs.Bridge]) -> Finding:
    redirecting = [bridge for bridge in bridges if bridge.redirects]
    if not redirecting:
        return ACS.ok("no bridge between GPUs and adapters redirects peer traffic", map(str, bridges))
    # Other GPUs nearly always have peer access, so a run of nvidia-smi would seldom change the verdict.
    if peer_access.only_geforce(node) and peer_access.offered(node, policy) is False:
        return ACS.ok(f"ACS redirects peer traffic, which does no harm: {peer_access.NONE_OFFERED}")
    return ACS.warn(
        "ACS sends traffic between GPUs and adapters through the CPU, which can slow or hang it",
        map(str, redirecting),
        Remedy("If jobs hang or are slow with the IOMMU in passthrough, repair with iommu_acs set to `disable`"),
    )


def _enforced(node: Node, bridges: list[acs.Bridge]) -> Finding:
    redirecting = [bridge for bridge in bridges if bridge.redirects]
    if redirecting:
        summary = "ACS sends traffic between GPUs and adapters through the CPU, and iommu_acs is disable"
        return ACS.fault(summary, map(str, redirecting), _remedy(node, bridges))
    forgotten = [bridge for bridge in bridges if not acs.cleared_at_boot(node, bridge)]
    if not forgotten:
        return ACS.ok("ACS is clear between GPUs and adapters, and is cleared at every boot", map(str, bridges))
    by_argument = "pci=disable_acs_redir=" in node.value("/proc/cmdline")
    with_iommu = any(iommu.domain(node, device) for device in iommu.endpoints(node))
    if by_argument or not with_iommu or acs.site_units(node) or host.is_diskless(node):
        return ACS.ok("ACS is clear between GPUs and adapters", [*map(str, bridges), *acs.site_units(node)])
    summary = "ACS is clear now, but the kernel will turn it on again at the next boot"
    return ACS.fault(summary, map(str, forgotten), _remedy(node, bridges))


def at_boot(node: Node, policy: Policy) -> Finding:
    """The registers of a node that has booted say nothing of this, so only the unit counts."""
    if policy.iommu_acs != "disable":
        return ACS.skipped(f"iommu_acs is {policy.iommu_acs}")
    if not any(node.exists(each.path) for each in iommu.endpoints(node)):
        advice = "Give --like (nodemend_like) the capture of a node, taken as root"
        return ACS.warn("iommu_acs is disable, but the nodes' bridges are not known", remedy=Remedy(advice))
    bridges = acs.between(node, iommu.endpoints(node))
    forgotten = [bridge for bridge in bridges if not acs.cleared_at_boot(node, bridge)]
    if not forgotten or acs.site_units(node):
        return ACS.ok("the boot leaves no ACS between GPUs and adapters", acs.site_units(node))
    summary = "nothing clears ACS between GPUs and adapters at boot, and iommu_acs is disable"
    return ACS.fault(summary, [each.device.address for each in forgotten], _remedy(node, bridges))


def redirection(node: Node, policy: Policy) -> Finding:
    """`disable` is an order, and holds wherever there is a device to clear the way for. `report` follows NVIDIA."""
    if policy.iommu_acs == "ignore":
        return ACS.skipped("iommu_acs is ignore")
    exemption = iommu.why_not_advised(node, policy) if policy.iommu_acs == "report" else None
    if exemption:
        return ACS.skipped(exemption)
    devices = iommu.endpoints(node)
    if not devices:
        return ACS.skipped("no GPU and no RDMA adapter")
    bridges = acs.between(node, devices)
    if not bridges:
        return ACS.ok("no bridge between GPUs and adapters has ACS")
    return _enforced(node, bridges) if policy.iommu_acs == "disable" else _reported(node, policy, bridges)
