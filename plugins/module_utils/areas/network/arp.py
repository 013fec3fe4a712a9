"""ARP flux: RoCE ports in one subnet that answer for each other."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...finding import Check, Disruption, Finding, Judge, Remedy
from ...formats.text import distinct
from ...node import Node
from ...policy import Policy
from . import gids, read_arp, roce, selection
from .read_arp import ANNOUNCES_ITS_OWN, LOOSE, ONLY_ITS_OWN, STRICT, Member, has_source_rule

ARP = Check(
    "network.arp",
    "RoCE ports in one subnet answer ARP only for their own addresses",
    "Linux answers for any of its addresses on any interface. A peer then sends RDMA to the wrong port, which drops "
    "it: ibv_modify_qp times out, or completions fail with status 12. arp_ignore cures that, but with a strict "
    "rp_filter and no source rules it cuts off every port except the first.",
)
#: It sorts after the distributions' files, and after 99-sysctl.conf.
SYSCTL_FILE = "/etc/sysctl.d/zz-nodemend-arp.conf"


def subnets(node: Node, policy: Policy) -> list[list[Member]]:
    """Those in which a RoCE port has company. An interface without RDMA counts, as it answers for the port too."""
    ports = [] if policy.rdma_required is False else selection.roce(node)
    if not ports:
        return []
    names = {gids.interface(node, port) for port in ports}
    # Two RoCE ports in one subnet are evidence enough that someone means to use them.
    enough = 1 if roce.in_use(node, policy) else 2
    shared = (each for each in read_arp.shared_subnets(node) if len(names & set(each)) >= enough)
    return [[read_arp.member(node, name, address) for name, address in each.items()] for each in shared]


def _cut_off(node: Node, subnet: list[Member]) -> list[Member]:
    """The way back to a peer leads through the first interface, unless a rule says otherwise."""
    return [each for each in subnet[1:] if each.checks_the_way_back and not has_source_rule(node, each.address)]


def _speaking_for_others(node: Node, subnet: list[Member]) -> Iterator[Member]:
    def all_have_rules() -> bool:
        return all(has_source_rule(node, each.address) for each in subnet)

    for each in subnet:
        answers = each.arp_ignore not in ONLY_ITS_OWN and not (each.checks_the_way_back and all_have_rules())
        # Without rules, replies from any address leave through one interface, whose own requests then give that away.
        if answers or (each == subnet[0] and each.arp_announce < ANNOUNCES_ITS_OWN and not all_have_rules()):
            yield each


def wanted(node: Node, member: Member) -> dict[str, int]:
    """The interface's settings. A loose rp_filter lets it take requests whose answers leave through another."""
    may_stay_strict = member.rp_filter == STRICT and has_source_rule(node, member.address)
    return {
        **({} if may_stay_strict else {"rp_filter": LOOSE}),
        "arp_announce": ANNOUNCES_ITS_OWN,
        "arp_ignore": member.arp_ignore if member.arp_ignore in ONLY_ITS_OWN else 1,
    }


def obstacles(node: Node, members: Sequence[Member]) -> Iterator[str]:
    """Why the settings would not take, or would leave an address unreachable."""
    for each in members:
        if not each.running:
            yield f"{each.name} has no link, so its address is reached only through the others"
        if each.arp_filter and not has_source_rule(node, each.address):
            yield f"{each.name} has arp_filter on, which needs a source rule for {each.address}"
    for_all = read_arp.value(node, "all", "arp_ignore")
    if for_all and for_all not in ONLY_ITS_OWN:
        yield f"net.ipv4.conf.all.arp_ignore={for_all} overrides each interface's own"


def _remedy(node: Node, policy: Policy, members: list[Member]) -> Remedy:
    in_the_way = "; ".join(obstacles(node, members))
    if in_the_way:
        return Remedy(f"Settle this first: {in_the_way}")
    names = list(dict.fromkeys(each.name for each in members))
    settings = distinct(f"{name}={value}" for each in members for name, value in wanted(node, each).items())
    text = f"Set {settings} on {', '.join(names)}, now and in {SYSCTL_FILE}"
    if not policy.network_manage_arp:
        return Remedy(f"{text}. With network_manage_arp, nodemend does so")
    # Peers must learn new MAC addresses, and a job's storage or its next connection may be on one of them.
    return Remedy(text, role="network", paths=[SYSCTL_FILE], params={"interfaces": names}, applying=Disruption.DRAIN)


def arp(node: Node, policy: Policy) -> Finding:
    shared = subnets(node, policy)
    if not shared:
        return ARP.skipped("no RoCE port shares its subnet with another interface")
    cut_off = distinct(each.name for subnet in shared for each in _cut_off(node, subnet))
    sick = [
        each
        for subnet in shared
        if _cut_off(node, subnet) or any(_speaking_for_others(node, subnet))
        for each in subnet
    ]
    if not sick:
        return ARP.ok("each interface answers ARP for its own address", (str(each) for it in shared for each in it))
    if cut_off:
        what = f"ARP requests are dropped on {cut_off}: the way back leads through another interface of the subnet"
    else:
        names = distinct(each.name for each in sick)
        what = f"ARP flux: {names} share a subnet and speak for each other, so peers send RDMA to the wrong port"
    return (ARP.fault if policy.network_manage_arp else ARP.warn)(what, map(str, sick), _remedy(node, policy, sick))


def at_boot(node: Node, policy: Policy) -> Finding:
    """The interfaces are those of a like node. Only our own file is known to set them right."""
    if not policy.network_manage_arp:
        return ARP.skipped("network_manage_arp is not set")
    members = [each for subnet in subnets(node, policy) for each in subnet]
    if not members:
        return ARP.skipped("no RoCE port is known to share its subnet with another interface")
    text = node.read(SYSCTL_FILE) or ""
    unset = distinct(each.name for each in members if f"/{each.name}/arp_ignore" not in text)
    if not unset:
        return ARP.ok(f"{SYSCTL_FILE} has each interface answer ARP for its own address")
    return ARP.fault(f"{unset} share a subnet, and will speak for each other", remedy=_remedy(node, policy, members))


CHECKS: dict[Check, Judge] = {ARP: arp}
