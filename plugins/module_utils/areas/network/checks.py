"""Whether NCCL's two lists of names, or its choice without them, fit this node."""

from __future__ import annotations

from collections.abc import Iterable

from ...finding import Check, Finding, Judge, Remedy
from ...formats.text import distinct
from ...node import Node
from ...policy import Policy
from ...system import hardware, host, nccl_env, rdma
from . import interfaces, nccl_filter, selection

SOCKET_IFNAME = Check(
    "network.socket_ifname",
    "NCCL_SOCKET_IFNAME matches an interface",
    "If it is set and matches no interface that has an address and a link, every job stops with 'Bootstrap : no "
    "socket interface found'. Names are prefixes, unless the list starts with '='; '^' excludes.",
    in_job=True,
    breaks_most_jobs=True,
)
IB_HCA = Check(
    "network.ib_hca",
    "NCCL_IB_HCA matches an active port",
    "If it matches none, NCCL silently uses TCP. That happens when rdma-core's udev rule renames mlx5_0 to a name "
    "such as ibp24s0. Names are prefixes, so mlx5_1 also matches mlx5_10, unless the list starts with '='. On a "
    "B200 or B300 it must also leave out the NVSwitch bridge, which looks like InfiniBand and leads to no other node.",
    in_job=True,
    breaks_most_jobs=True,
)
INTERFACE = Check(
    "network.interface",
    "NCCL would choose an interface that other nodes can reach",
    "Left alone, NCCL takes the first of: ib*, anything but docker*, lo and virbr*, then those three. A local bridge "
    "or the loopback works on one node and hangs on two, so this is a fault only in a job that spans nodes.",
    in_job=True,
    breaks_most_jobs=True,
)


def _listed(things: Iterable[object]) -> str:
    return distinct(things) or "none"


def skip(node: Node, policy: Policy) -> str | None:
    names = ("NCCL_SOCKET_IFNAME", "NCCL_IB_HCA", "NCCL_IB_GID_INDEX")
    configured = any(nccl_env.setting(node, name) for name in names)
    return None if configured or host.in_job(node) or hardware.gpus(node) else "no GPU, and no NCCL network setting"


def _name_an_interface(node: Node) -> Remedy:
    good = [each.name for each in interfaces.addresses(node) if not interfaces.dead_end(node, each)]
    if not good:
        where = "Run the container with --network host" if host.is_container(node) else "Bring up an interface"
        return Remedy(f"{where}: none here leads to other nodes")
    example = min(good, key=lambda name: not name.startswith("ib"))
    return Remedy(f"Name the interface that leads to the other nodes, such as NCCL_SOCKET_IFNAME={example}")


def _stray_characters(setting: nccl_env.Setting) -> list[str]:
    stray = any(character.isspace() or character in "\"'#" for character in setting.value)
    return [f"NCCL reads the value as {setting.value!r}: quotes, spaces and comments are part of it"] if stray else []


def socket_ifname(node: Node, policy: Policy) -> Finding:
    wanted = interfaces.wanted(node)
    if not wanted:
        return SOCKET_IFNAME.skipped("NCCL_SOCKET_IFNAME is not set")
    found = interfaces.for_nccl(node)
    if found:
        return SOCKET_IFNAME.ok(f"NCCL_SOCKET_IFNAME matches {_listed(each.name for each in found)}", [str(wanted)])
    family = nccl_env.setting(node, "NCCL_SOCKET_FAMILY")
    evidence = [str(each) for each in (wanted, family) if each] + _stray_characters(wanted)
    evidence.append(f"with an address: {_listed(interfaces.addresses(node))}")
    what = "NCCL_SOCKET_IFNAME matches no interface with an address and a link, so NCCL cannot start"
    # A login node often shares the compute nodes' file, and runs no NCCL itself.
    idle = wanted.place and not host.in_job(node) and not hardware.gpus(node)
    return (SOCKET_IFNAME.warn if idle else SOCKET_IFNAME.fault)(what, evidence, _name_an_interface(node))


def _loose_entries(names: nccl_filter.Filter, ports: list[rdma.Port]) -> list[str]:
    """Entries that select nothing, or more than they seem to."""
    active, notes = [port for port in ports if port.active], []
    for entry in names.entries:
        hits = [port.adapter for port in active if names.matches(entry, port.adapter, port.number)]
        unnamed = [name for name in hits if all(name != each.name for each in names.entries)]
        if not hits and not names.excludes:
            notes.append(f"{entry} matches no active port")
        elif unnamed and any(port.adapter == entry.name for port in ports):
            notes.append(f"{entry} is a prefix, so it also matches {_listed(unnamed)}")
    return notes


def _selects_the_bridge(node: Node, wanted: nccl_env.Setting | None, bridge: list[rdma.Port]) -> Finding:
    active = selection.usable(rdma.ports(node))
    selected = selection.selected(node, active)
    evidence = [str(wanted or "NCCL_IB_HCA is not set"), f"other active ports: {selection.names(active) or 'none'}"]
    what = f"{selection.names(bridge)} of the NVSwitch bridge, which leads to no other node"
    if active:
        advice = (
            f"Name only the fabric's adapters: {selection.only(selection.fabric(node, selected or active), active)}"
        )
    else:
        advice = f"Leave the bridge out: NCCL_IB_HCA=^={','.join(hardware.nvswitch_bridge_names(node))}"
    if active and not selected:
        return IB_HCA.fault(f"NCCL_IB_HCA matches only {what}", evidence, Remedy(advice))
    return IB_HCA.warn(f"NCCL would take {what}", evidence, Remedy(advice))


def ib_hca(node: Node, policy: Policy) -> Finding:
    wanted, off = nccl_env.setting(node, "NCCL_IB_HCA"), nccl_env.verbs_turned_off(node)
    bridge = selection.selected(node, rdma.bridge_ports(node))
    if bridge:
        return _selects_the_bridge(node, wanted, bridge)
    if not wanted or not wanted.value:
        return IB_HCA.skipped("NCCL_IB_HCA is not set")
    if off:
        return IB_HCA.skipped(f"RDMA is turned off by {off}")
    names, ports = nccl_filter.parse(wanted.value, nccl_filter.MAX_ADAPTERS), rdma.ports(node)
    active = selection.usable(ports)
    evidence = [str(wanted), *_stray_characters(wanted)]
    if not active:
        what = "NCCL_IB_HCA is set, but there is no active RDMA port for it to match"
        if hardware.has_rdma(node):
            return IB_HCA.skipped(f"{what}; see the rdma area")
        if names.excludes and rdma.bridge_ports(node):
            return IB_HCA.ok("NCCL_IB_HCA leaves out the NVSwitch bridge", [str(wanted)])
        return IB_HCA.warn(what, evidence, Remedy("Unset it on nodes without RDMA"))
    selected = selection.selected(node, active)
    evidence.append(f"active: {_listed(f'{port.adapter}:{port.number}' for port in active)}")
    remedy = Remedy("List the fabric's active adapters by their exact names, after a '=', or unset NCCL_IB_HCA")
    if not selected:
        return IB_HCA.fault("NCCL_IB_HCA matches no active port, so NCCL falls back to TCP", evidence, remedy)
    loose = _loose_entries(names, ports)
    if loose:
        return IB_HCA.warn(f"NCCL_IB_HCA does not select what it lists: {'; '.join(loose)}", evidence, remedy)
    return IB_HCA.ok(f"NCCL_IB_HCA matches {_listed(port.adapter for port in selected)}", [str(wanted)])


def spans_nodes(node: Node) -> bool:
    count = node.environ.get("SLURM_STEP_NUM_NODES") or node.environ.get("SLURM_NNODES", "")
    return count.isdecimal() and int(count) > 1


def _in_use(node: Node, found: list[interfaces.Interface]) -> list[interfaces.Interface]:
    """With RDMA only the first carries anything. Over TCP, NCCL spreads its traffic over all of them."""
    with_rdma = any(port.active for port in rdma.ports(node)) and not nccl_env.verbs_turned_off(node)
    return found[:1] if with_rdma else found


def interface(node: Node, policy: Policy) -> Finding:
    wanted, found = interfaces.wanted(node), interfaces.for_nccl(node)
    if wanted and not found:
        return INTERFACE.skipped(f"NCCL finds no interface; see {SOCKET_IFNAME.id}")
    if not found:
        what = "no interface has an address and a link, so NCCL cannot start"
        return INTERFACE.fault(what, remedy=_name_an_interface(node))
    if nccl_env.setting(node, "NCCL_COMM_ID") and not wanted:
        return INTERFACE.skipped("NCCL_COMM_ID is set, so the job's own address decides")
    evidence = [str(wanted) if wanted else "NCCL_SOCKET_IFNAME is not set"]
    for who, candidates in (("NCCL", found), ("NCCL before 2.28", interfaces.for_nccl(node, before_2_28=True))):
        for each in _in_use(node, candidates):
            why = interfaces.dead_end(node, each)
            if why:
                evidence.append(f"{who} finds: {_listed(candidates)}")
                # Each container has a veth of its own name, which would keep like hosts from sharing a row.
                name = "a veth" if each.name.startswith("veth") else each.name
                verb = "choose" if each == candidates[0] else "also send over"
                what = f"{who} would {verb} {name}, which {why}; jobs that span nodes fail or hang"
                # IPv6 link-local addresses can work on one segment, and later interfaces may go unused.
                sure = spans_nodes(node) and who == "NCCL" and each == found[0] and why != interfaces.LINK_LOCAL
                return (INTERFACE.fault if sure else INTERFACE.warn)(what, evidence, _name_an_interface(node))
    return INTERFACE.ok(f"NCCL would choose {found[0].name}", evidence)


CHECKS: dict[Check, Judge] = {SOCKET_IFNAME: socket_ifname, IB_HCA: ib_hca, INTERFACE: interface}
