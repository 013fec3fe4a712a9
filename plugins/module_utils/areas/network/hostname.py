"""Whether the address that the node gives for its own name is of any use to other nodes."""

from __future__ import annotations

import ipaddress
import re
from typing import NamedTuple

from ...finding import Check, Finding, Judge, Remedy
from ...node import Node
from ...policy import Policy
from ...system import rdma
from . import checks, interfaces

HOSTNAME = Check(
    "network.hostname",
    "On a node of a fabric, the host name is not on the loopback",
    "Gloo, which PyTorch, Ray and vLLM use beside NCCL, tells its peers the address of the host name. If that is "
    "127.0.1.1, as Debian and Ubuntu install it, they get 'Connection refused'. It is harmless on a machine that works "
    "alone, so it is judged only beside an RDMA fabric or in a job that spans nodes. No name server is asked.",
    in_job=True,
)
HOSTS = "/etc/hosts"
GLOO_VARIABLE = "GLOO_SOCKET_IFNAME"
GLOO_ASSIGNMENT = rf"""^\s*(?:export\s+)?{GLOO_VARIABLE}=["']?\w[\w.,-]*"""


class Entry(NamedTuple):
    line: int
    address: ipaddress.IPv4Address | ipaddress.IPv6Address


def _entry(node: Node) -> Entry | None:
    """The first line of /etc/hosts for the node's name."""
    for number, line in enumerate((node.read(HOSTS) or "").split("\n"), 1):
        words = line.partition("#")[0].lower().split()
        if node.hostname.lower() in words[1:]:
            try:
                return Entry(number, ipaddress.ip_address(words[0]))
            except ValueError:
                continue
    return None


def _file_comes_first(node: Node) -> bool:
    """systemd-resolved answers from /etc/hosts too, and `mymachines` knows only local containers."""
    sources = re.search(r"^hosts:\s*(?:mymachines\s+)?(\w+)", node.read("/etc/nsswitch.conf") or "", re.MULTILINE)
    return sources is None or sources[1] in ("files", "resolve")


def _works_with_other_nodes(node: Node, policy: Policy) -> bool:
    demand = rdma.demand(node, policy)
    on_a_fabric = demand.certain and any(port.active for adapter in demand.adapters for port in adapter.ports)
    return on_a_fabric or checks.spans_nodes(node)


def _gloo_is_told(node: Node) -> bool:
    for_logins = re.search(GLOO_ASSIGNMENT, node.read("/etc/environment") or "", re.MULTILINE)
    return bool(node.environ.get(GLOO_VARIABLE) or for_logins)


def _remedy(node: Node) -> Remedy:
    """Only advice: the address is the site's to choose, and cloud-init may write the file again at each boot."""
    reachable = [each.name for each in interfaces.addresses(node) if not interfaces.dead_end(node, each)]
    example = f"={reachable[0]}" if reachable else ""
    return Remedy(
        f"In {HOSTS}, or in cloud-init's template for it, give the host name the address that other nodes reach. "
        f"Or set {GLOO_VARIABLE}{example} for jobs"
    )


def hostname(node: Node, policy: Policy) -> Finding:
    if not _works_with_other_nodes(node, policy):
        return HOSTNAME.skipped("nothing shows that jobs here span nodes")
    entry = _entry(node)
    if entry is None or not _file_comes_first(node):
        return HOSTNAME.skipped(f"{HOSTS} does not decide the host name's address, and no name server is asked")
    evidence = [f"{HOSTS}:{entry.line} {entry.address}"]
    if not entry.address.is_loopback:
        return HOSTNAME.ok("the host name is not on the loopback", evidence)
    if _gloo_is_told(node):
        return HOSTNAME.ok(f"the host name is on the loopback, but {GLOO_VARIABLE} names an interface", evidence)
    what = f"the host name resolves to {entry.address}, so Gloo's ranks on other nodes cannot reach this one"
    return HOSTNAME.warn(what, evidence, _remedy(node))


CHECKS: dict[Check, Judge] = {HOSTNAME: hostname}
