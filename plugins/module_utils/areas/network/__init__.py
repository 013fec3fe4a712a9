"""Which interface, adapters and addresses NCCL would choose, by its own rules, and whether they lead to other nodes."""

from __future__ import annotations

from ...finding import Area
from . import arp, capture, checks, gid_index, hostname, roce, slow_port

AREA = Area(
    "network",
    "Jobs stop with 'Bootstrap : no socket interface found', or work on one node and hang, crawl or get 'Connection "
    "refused' on two. A setting names an interface, adapter or GID that this node lacks, NCCL picks one that leads "
    "nowhere, or the RoCE ports are not set up for RDMA.",
    {**checks.CHECKS, **slow_port.CHECKS, **gid_index.CHECKS, **roce.CHECKS, **arp.CHECKS, **hostname.CHECKS},
    skip=checks.skip,
    role="Drop a stale GID index from /etc/nccl.conf, and on request end ARP flux",
    capture=capture.RULES,
    next_boot={**gid_index.CHECKS, arp.ARP: arp.at_boot},
    acts_with={arp.ARP.id: "network_manage_arp: true"},
)
