"""The RDMA ports that NCCL would take, by NCCL_IB_HCA or for want of it."""

from __future__ import annotations

from collections.abc import Iterable

from ...formats.text import distinct
from ...node import Node
from ...system import nccl_env, rdma
from . import nccl_filter

INFINIBAND, ETHERNET = "InfiniBand", "Ethernet"


def _filter(node: Node) -> nccl_filter.Filter:
    wanted = nccl_env.setting(node, "NCCL_IB_HCA")
    return nccl_filter.parse(wanted.value if wanted else "", nccl_filter.MAX_ADAPTERS)


def usable(ports: Iterable[rdma.Port]) -> list[rdma.Port]:
    return [port for port in ports if port.active and port.layer != "Unknown"]


def admitted(node: Node, ports: Iterable[rdma.Port]) -> list[rdma.Port]:
    """By name alone, whatever their state."""
    wanted = _filter(node)
    return [port for port in ports if wanted.admits(port.adapter, port.number)]


def selected(node: Node, ports: Iterable[rdma.Port]) -> list[rdma.Port]:
    if nccl_env.verbs_turned_off(node):
        return []
    return admitted(node, usable(ports))


def is_named(node: Node, port: rdma.Port) -> bool:
    """Whether someone has chosen this very adapter. A prefix such as `mlx5` also takes those for storage."""
    names = _filter(node)
    return not names.excludes and any(entry.name == port.adapter for entry in names.entries)


def fabric(node: Node, ports: list[rdma.Port]) -> list[rdma.Port]:
    """Those that are meant for jobs: the named ones, and InfiniBand or else the fastest."""
    infiniband = [port for port in ports if port.layer == INFINIBAND]
    fastest = max((port.gbps for port in ports), default=0)
    best = infiniband or [port for port in ports if port.gbps == fastest]
    return [port for port in ports if port in best or is_named(node, port)]


def roce(node: Node) -> list[rdma.Port]:
    """The Ethernet ports that would carry a job's traffic."""
    return [port for port in fabric(node, selected(node, rdma.ports(node))) if port.layer == ETHERNET]


def names(ports: Iterable[rdma.Port]) -> str:
    return distinct(port.adapter for port in ports)


def only(ports: Iterable[rdma.Port], among: Iterable[rdma.Port]) -> str:
    """The setting that selects exactly `ports`."""
    ports = list(ports)
    partly = {port.adapter for port in among if port not in ports}
    entries = (f"{port.adapter}:{port.number}" if port.adapter in partly else port.adapter for port in ports)
    return f"NCCL_IB_HCA=={','.join(dict.fromkeys(entries))}"
