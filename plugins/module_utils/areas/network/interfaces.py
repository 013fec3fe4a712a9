"""Network interfaces in the order that getifaddrs gives them, and those that NCCL would choose."""

from __future__ import annotations

from typing import Any, NamedTuple

from ...node import Node, recorded, remembered
from ...system import host, nccl_env, snippet
from . import nccl_filter

SYSFS = "/sys/class/net"
LINK_LOCAL = "has only a link-local address"
_IFF_LOOPBACK, _IFF_RUNNING = 0x8, 0x40
#: What NCCL tries in turn when NCCL_SOCKET_IFNAME is not set.
_DEFAULTS = ("ib", "^docker,lo,virbr", "docker", "lo", "virbr")
_DEFAULTS_BEFORE_2_28 = ("ib", "^docker,lo", "docker", "lo")
_HOST_ENDS = ("veth", "cali", "lxc", "vnet", "tap", "kube-ipvs", "nodelocaldns")

#: A job's container seldom has iproute2, and this is the very call that NCCL makes.
LIST = r"""
import _socket as socket, ctypes, sys
class Entry(ctypes.Structure):
    pass
Entry._fields_ = [
    ("next", ctypes.POINTER(Entry)), ("name", ctypes.c_char_p), ("flags", ctypes.c_uint), ("address", ctypes.c_void_p)
]
entry, rows = ctypes.POINTER(Entry)(), []
if ctypes.CDLL(None).getifaddrs(ctypes.byref(entry)):
    sys.exit("getifaddrs failed")
while entry:
    this, entry = entry.contents, entry.contents.next
    family = ctypes.c_ushort.from_address(this.address).value if this.address else None
    if family in (socket.AF_INET, socket.AF_INET6):
        offset, size = (4, 4) if family == socket.AF_INET else (8, 16)
        address = socket.inet_ntop(family, ctypes.string_at(this.address + offset, size))
        rows.append([this.name.decode(errors="replace"), address, this.flags])
print(ascii(rows))
"""


class Interface(NamedTuple):
    """An interface with one of its addresses."""

    name: str
    address: str
    flags: int

    @property
    def running(self) -> bool:
        return bool(self.flags & _IFF_RUNNING)

    @property
    def family(self) -> str:
        return "AF_INET6" if ":" in self.address else "AF_INET"

    def __str__(self) -> str:
        return f"{self.name} {self.address}{'' if self.running else ' (no link)'}"


@recorded("interfaces")
def _getifaddrs(node: Node) -> list[list[Any]]:
    return list(snippet.ask(node, "getifaddrs", LIST)[0])


@remembered
def addresses(node: Node) -> list[Interface]:
    return [Interface(*row) for row in _getifaddrs(node)]


def chosen(node: Node, wanted: str | None, family: str | None, before_2_28: bool = False) -> list[Interface]:
    """What NCCL finds, given NCCL_SOCKET_IFNAME and NCCL_SOCKET_FAMILY. Ranks meet over the first."""
    usable = [
        each
        for each in addresses(node)
        if (each.running or before_2_28)
        and each.address != "::1"
        and (family == each.family or family not in ("AF_INET", "AF_INET6"))
    ]
    for pattern in [wanted] if wanted else _DEFAULTS_BEFORE_2_28 if before_2_28 else _DEFAULTS:
        names = nccl_filter.parse(pattern, nccl_filter.MAX_INTERFACES)
        first: dict[str, Interface] = {}
        for each in usable:
            if names.admits(each.name):
                first.setdefault(each.name, each)
        if first:
            return list(first.values())[: nccl_filter.MAX_INTERFACES]
    return []


def wanted(node: Node) -> nccl_env.Setting | None:
    """NCCL takes a value of one character for none."""
    setting = nccl_env.setting(node, "NCCL_SOCKET_IFNAME")
    return setting if setting and len(setting.value) > 1 else None


def for_nccl(node: Node, names: str | None = None, before_2_28: bool = False) -> list[Interface]:
    """`chosen`, under the node's own settings. `names` replaces NCCL_SOCKET_IFNAME."""
    setting, family = wanted(node), nccl_env.setting(node, "NCCL_SOCKET_FAMILY")
    return chosen(node, names or (setting.value if setting else None), family.value if family else None, before_2_28)


def lower(node: Node, name: str) -> list[str]:
    """The interfaces that a bond, a VLAN or a bridge rests on."""
    return [each[len("lower_") :] for each in node.names_like(f"{SYSFS}/{name}", "lower_*")]


def _has_uplink(node: Node, name: str) -> bool:
    """Whether a card is somewhere below: through bridges, bonds and VLANs. A tunnel counts as one."""
    path = f"{SYSFS}/{name}"
    if node.exists(f"{path}/device") or "DEVTYPE=vxlan" in node.value(f"{path}/uevent"):
        return True
    return any(_has_uplink(node, each) for each in {*node.listdir(f"{path}/brif"), *lower(node, name)})


def dead_end(node: Node, interface: Interface) -> str | None:
    """Why other nodes cannot reach this one over `interface`, or None if they may."""
    name = interface.name.partition(":")[0]
    if interface.flags & _IFF_LOOPBACK:
        return "is the loopback"
    if not interface.running:
        return "has no link"
    if node.exists(f"{SYSFS}/{name}/bridge") and not _has_uplink(node, name):
        return "is a bridge inside this machine"
    if name.startswith(_HOST_ENDS) and not host.is_container(node):
        return "only leads to this machine's own containers or guests"
    if interface.address.startswith(("169.254.", "fe80:")):
        return LINK_LOCAL
    return None
