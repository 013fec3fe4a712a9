"""The Slurm step that the probe runs in. Its tasks share only their environment, so they find each other by that."""

from __future__ import annotations

import contextlib
import hashlib
import hmac
from typing import NamedTuple

from ..formats import hostlist
from ..node import CannotLook, Node
from ..policy import Policy
from ..system import scheduler
from .wire import Contact

#: The same in every task of a step. Slurm does not show srun's ports to other users.
_SHARED = (
    "SLURM_CLUSTER_NAME", "SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_JOB_UID", "SLURM_SRUN_COMM_PORT",
    "SLURM_STEP_LAUNCHER_PORT", "NODEMEND_FABRIC_KEY",
)  # fmt: skip
#: Below the ports that Linux hands out by itself.
_TCP_PORTS = range(20000, 32000)
#: Another program may have a port, so each node has this many to try.
_CHOICES = 3


class Allocation(NamedTuple):
    names: list[str]
    own: str
    key: bytes
    #: Whether this is the first task on its node. The others have nothing to do.
    is_first_task: bool
    fixed_port: int | None

    def tcp_ports(self, name: str) -> list[int]:
        digests = (hmac.digest(self.key, f"port {choice} {name}".encode(), "sha256") for choice in range(_CHOICES))
        chosen = [_TCP_PORTS[int.from_bytes(digest, "big") % len(_TCP_PORTS)] for digest in digests]
        return [self.fixed_port] if self.fixed_port else chosen

    def contacts(self, node: Node) -> list[Contact]:
        """By Slurm's address for each node. A container may lack scontrol, and then the names must resolve."""
        addresses: dict[str, str] = {}
        with contextlib.suppress(CannotLook):
            addresses = {each.name: each.address for each in scheduler.slurm_nodes_named(node, self.names)}
        return [Contact(name, [addresses.get(name) or name], self.tcp_ports(name)) for name in self.names]


def of(node: Node, policy: Policy) -> Allocation | None:
    """None outside a step of srun."""
    names, own = hostlist.expand(node.environ.get("SLURM_STEP_NODELIST", "")), node.environ.get("SLURMD_NODENAME", "")
    if own not in names:
        return None
    key = hashlib.sha256(repr([node.environ.get(name) for name in _SHARED]).encode()).digest()
    return Allocation(names, own, key, node.environ.get("SLURM_LOCALID", "0") == "0", policy.nodemend_fabric_tcp_port)
