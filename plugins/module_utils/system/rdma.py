"""Which RDMA adapters a node has, and which of them its jobs are meant to use."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import NamedTuple

from ..formats import regex
from ..node import Node, remembered, unless_refused
from ..policy import Policy
from . import hardware, host, nccl_env, packages

OPERATOR = "the Network Operator"
EFA = "the EFA installer"
OFED = "MLNX_OFED or DOCA"
#: Slower Ethernet cards are a server's ordinary network.
FABRIC_GBPS = 100
_NAMING_RULE = "udev/rules.d/60-rdma-persistent-naming.rules"
_PASSED_THROUGH = regex.lazy(r"vfio|pci-stub|pciback|uio")


class Driver(NamedTuple):
    provider: str
    #: The module that registers the RDMA device.
    module: str


#: By the driver that holds the PCI device.
_DRIVERS = {
    "mlx5_core": Driver("mlx5", "mlx5_ib"),
    "mlx4_core": Driver("mlx4", "mlx4_ib"),
    "efa": Driver("efa", "efa"),
    "bnxt_en": Driver("bnxt_re", "bnxt_re"),
    "ice": Driver("irdma", "irdma"),
    "i40e": Driver("irdma", "irdma"),
    "idpf": Driver("irdma", "irdma"),
    "qede": Driver("qedr", "qedr"),
    "cxgb4": Driver("cxgb4", "iw_cxgb4"),
    "hfi1": Driver("hfi1verbs", "hfi1"),
    "ionic": Driver("ionic", "ionic_rdma"),
    "erdma": Driver("erdma", "erdma"),
}
_SOFT_ROCE, _SOFT_IWARP = Driver("rxe", "rdma_rxe"), Driver("siw", "siw")
_CONNECTX_3 = (0x1003, 0x1004, 0x1007)
_VENDOR_STACKS = {
    "/run/mellanox/drivers/usr": OPERATOR,
    "/opt/amazon/efa": EFA,
    "/opt/amazon/efa_installed_packages": EFA,
    "/usr/bin/ofed_info": OFED,
    "/usr/sbin/ofed_uninstall.sh": OFED,
    "/usr/src/ofa_kernel/default": OFED,
    "/var/lib/dkms/mlnx-ofed-kernel": OFED,
    "/etc/infiniband/info": OFED,
}


class Port(NamedTuple):
    adapter: str
    number: int
    #: Such as `ACTIVE`, `INIT` or `DOWN`.
    state: str
    #: Such as `LinkUp`, `Polling` or `Disabled`.
    physical: str
    #: `InfiniBand`, `Ethernet` or `Unknown`.
    layer: str
    gbps: float

    @property
    def path(self) -> str:
        return f"{hardware.INFINIBAND}/{self.adapter}/ports/{self.number}"

    @property
    def active(self) -> bool:
        return self.state.startswith("ACTIVE")

    @property
    def cabled(self) -> bool:
        return self.active or self.physical not in ("", "Polling", "Disabled", "Sleep")

    def __str__(self) -> str:
        return f"{self.adapter} port {self.number}: {self.state}, {self.physical}, {self.layer}"


@dataclass(frozen=True)
class Adapter:
    """A PCI function that can do RDMA, or an RDMA device that is on no bus."""

    #: The RDMA devices that the kernel has registered for it. Usually one; none while a module is missing.
    names: tuple[str, ...]
    ports: tuple[Port, ...]
    pci: hardware.Device | None
    driver: Driver | None
    #: Such as `28.41.1000`; empty if the driver gives none.
    firmware: str = ""
    #: The card's model, such as `MT_0000000838`. Firmware is comparable only within one.
    board: str = ""

    def __str__(self) -> str:
        return ",".join(self.names) or (self.pci.address if self.pci else "")

    @property
    def provider(self) -> str | None:
        return self.driver.provider if self.driver else None

    @property
    def card(self) -> str:
        """The same for the functions of one card."""
        return self.pci.card if self.pci else str(self)

    @property
    def connectx(self) -> bool:
        return self.provider in ("mlx4", "mlx5")

    @property
    def software(self) -> bool:
        return self.driver in (_SOFT_ROCE, _SOFT_IWARP)

    @property
    def infiniband(self) -> bool:
        if self.ports:
            return any(port.layer == "InfiniBand" for port in self.ports)
        return self.pci is not None and self.pci.kind in hardware.INFINIBAND_CLASSES


class Demand(NamedTuple):
    adapters: list[Adapter]
    #: Whether jobs are surely meant to use RDMA. If not, the adapters may well serve as plain Ethernet.
    certain: bool


def attribute(node: Node, path: str) -> str:
    """Drivers refuse to give some attributes, such as the rate of a port without a link."""
    with unless_refused():
        return node.value(path)
    return ""


def _ports_of(node: Node, names: list[str]) -> list[Port]:
    def read(adapter: str, number: str) -> Port:
        path = f"{hardware.INFINIBAND}/{adapter}/ports/{number}"
        state = node.value(f"{path}/state").rpartition(" ")[2]
        physical = attribute(node, f"{path}/phys_state").rpartition(": ")[2]
        rate = re.match(r"[0-9]+(?:\.[0-9]+)?", attribute(node, f"{path}/rate"))
        layer = attribute(node, f"{path}/link_layer")
        return Port(adapter, int(number), state, physical, layer, float(rate[0]) if rate else 0)

    return [read(name, number) for name in names for number in node.listdir(f"{hardware.INFINIBAND}/{name}/ports")]


@remembered
def ports(node: Node) -> list[Port]:
    """All but `bridge_ports`."""
    return _ports_of(node, hardware.rdma_devices(node))


@remembered
def bridge_ports(node: Node) -> list[Port]:
    """Those of the NVSwitch bridges. They lead to no other node, but NCCL takes them for InfiniBand like any other."""
    return _ports_of(node, hardware.nvswitch_bridge_names(node))


def _not_the_hosts(node: Node, device: hardware.Device) -> bool:
    """Bound for a guest or for DPDK, or a virtual function that the host only hands out."""
    if _PASSED_THROUGH.search(device.driver or node.value(f"{device.path}/driver_override")):
        return True
    return hardware.is_virtual_function(node, device) and not host.is_container(node)


def _pci_driver(device: hardware.Device) -> Driver | None:
    if device.driver:
        return _DRIVERS.get(device.driver)
    if hardware.is_efa(device):
        return _DRIVERS["efa"]
    if device.vendor == hardware.MELLANOX:
        return _DRIVERS["mlx4_core" if device.device in _CONNECTX_3 else "mlx5_core"]
    return None


def _busless_driver(node: Node, name: str) -> Driver | None:
    path = f"{hardware.INFINIBAND}/{name}"
    if node.exists(f"{path}/parent") or name.startswith("rxe"):
        return _SOFT_ROCE
    if "Software iWARP" in attribute(node, f"{path}/node_desc"):
        return _SOFT_IWARP
    return next((driver for driver in _DRIVERS.values() if name.startswith(driver.provider)), None)


@remembered
def adapters(node: Node) -> list[Adapter]:
    """The adapters that are this system's own to use."""

    def adapter(names: list[str], pci: hardware.Device | None, driver: Driver | None) -> Adapter:
        own_ports = tuple(port for port in ports(node) if port.adapter in names)
        firmware, board = (
            attribute(node, f"{hardware.INFINIBAND}/{names[0]}/{name}") if names and pci else ""
            for name in ("fw_ver", "board_id")
        )
        return Adapter(tuple(names), own_ports, pci, driver, firmware, board)

    found = []
    on_bus: dict[str, list[str]] = {device.address: [] for device in hardware.adapters(node)}
    for name in hardware.rdma_devices(node):
        # A ConnectX-8's management device shares its function, and is never offered to programs.
        if re.fullmatch(r"smi[0-9]+", name):
            continue
        parent = hardware.rdma_device_address(node, name)
        # Older kernels hang soft-RoCE below the Ethernet card that carries it.
        if parent in on_bus and not node.exists(f"{hardware.INFINIBAND}/{name}/parent"):
            on_bus[parent].append(name)
        else:
            found.append(adapter([name], None, _busless_driver(node, name)))
    for device in hardware.adapters(node):
        names = on_bus[device.address]
        made_for_rdma = device.vendor == hardware.MELLANOX or hardware.is_efa(device)
        if (names or made_for_rdma) and not _not_the_hosts(node, device):
            found.append(adapter(names, device, _pci_driver(device)))
    return found


def _only_for_rdma(adapter: Adapter, present: list[Adapter]) -> bool:
    if adapter.software or adapter.provider == "efa":
        return True
    # The spare port of a card that serves as Ethernet often stays in InfiniBand mode, as it left the factory.
    card = [each for each in present if each.card == adapter.card]
    mixed = any(not each.infiniband or any(port.layer == "Ethernet" for port in each.ports) for each in card)
    cabled = any(port.cabled for port in adapter.ports if port.layer == "InfiniBand")
    return adapter.infiniband and (cabled or not mixed)


def _rails(node: Node, ethernet: list[Adapter]) -> list[Adapter]:
    """Ethernet cards that look like a RoCE fabric: several fast ones beside GPUs."""

    def slow(adapter: Adapter) -> bool:
        # A port without a link has no speed.
        return any(port.active and port.gbps < FABRIC_GBPS for port in adapter.ports)

    def linked_alone(adapter: Adapter) -> bool:
        bonded = adapter.pci and node.glob(f"{adapter.pci.path}/net/*/master")
        return adapter.connectx and any(port.active for port in adapter.ports) and not bonded

    ordinary = {each.card for each in ethernet if slow(each)}
    fast = [each for each in ethernet if each.pci and each.card not in ordinary]
    # Two cards are often just a redundant uplink, so they take more evidence than four.
    several = len({each.card for each in fast}) >= 4 or len({each.card for each in fast if linked_alone(each)}) >= 2
    return fast if several and hardware.gpus(node) else []


def _promised(policy: Policy) -> list[Adapter]:
    """The adapters that the policy says a node will have. They are taken for ConnectX, as most are."""
    ports = sum(int(group["count"]) for group in policy.hardware_expected.get("rdma_ports", ()))
    return [Adapter((), (), None, _DRIVERS["mlx5_core"])] * max(ports, policy.rdma_required is True)


def demand(node: Node, policy: Policy) -> Demand:
    """The adapters to judge. Most modern Ethernet cards register an RDMA device, whether or not anyone wants it."""
    if policy.rdma_required is False:
        return Demand([], False)
    present = adapters(node)
    fabric = [each for each in present if _only_for_rdma(each, present)]
    ethernet = [each for each in present if each not in fabric]
    fabric += _rails(node, ethernet)
    if fabric:
        return Demand(fabric, True)
    if not node.has_booted and _promised(policy):
        return Demand(present or _promised(policy), True)
    if policy.rdma_required is True or (ethernet and nccl_env.asks_for_verbs(node)):
        return Demand(present, True)
    return Demand([each for each in ethernet if each.connectx], False)


def vendor_stack(node: Node) -> str | None:
    """Who supplies the RDMA libraries, if not the distribution."""
    for path, stack in _VENDOR_STACKS.items():
        if node.exists(path):
            return stack
    # NCCL reaches EFA only through Amazon's libfabric and plugin, so nothing else will do there.
    if any(each.provider == "efa" for each in adapters(node)):
        return EFA
    own_names = packages.installed(node, "doca-ofed*", "doca-all", "mlnx-ofed-*", "mlnx-ofa_kernel", "ofed-scripts")
    our_names = packages.installed(node, "rdma-core", "libibverbs", "libibverbs1", "ibverbs-providers")
    return OFED if own_names or any("mlnx" in each.version for each in our_names.values()) else None


def naming_masks(node: Node) -> list[str]:
    """The files to put in the way of rdma-core's udev rule, which would rename adapters and so void NCCL_IB_HCA.

    Where the rule is present, the names are its own already.
    """
    present = any(node.exists(f"{top}/{_NAMING_RULE}") for top in ("/etc", "/usr/lib", "/lib"))
    return [] if present else [f"/etc/{_NAMING_RULE}"]
