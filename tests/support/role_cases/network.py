"""Faults that the network role repairs."""

from support import nccl, network
from support.role_cases.case import case


@case("network.gid_index", "NCCL_IB_GID_INDEX", "/etc/nccl.conf")
def empty_slot(node):
    nccl.healthy(node)
    network.roce(node, "10.0.1.1/24", "10.0.2.1/24")
    node.put("/etc/nccl.conf", "NCCL_IB_GID_INDEX=5\n")


@case("network.arp", "arp_ignore=1", "arp_announce=2", "rp_filter=2", "rdma1", network_manage_arp=True)
def two_ports_in_one_subnet(node):
    network.roce(node, "10.0.1.1/24", "10.0.1.2/24")
    network.sysctl(node)
