"""What the area's checks share."""

from __future__ import annotations

from ...finding import Remedy
from ...formats.size import Size
from ...node import Node
from ...policy import Policy
from ...system import hardware, limits, rdma, slurm, systemd

ROLE = "memlock"


def uses_rdma(node: Node, policy: Policy) -> bool:
    return rdma.demand(node, policy).certain


def counts(service: systemd.Service, policy: Policy) -> bool:
    """Whether the daemon's limit matters: it runs, or the policy covers software that is only installed."""
    return service.running or (policy.covers_installed and service.startable)


def masked(unit: str) -> str:
    return f"{unit} is masked"


def why_not(daemon: str, service: systemd.Service, policy: Policy) -> str:
    """Why a daemon does not count."""
    if not policy.covers_installed:
        return f"{daemon} is not running"
    return masked(service.name) if service.masked else f"{daemon} is not installed"


def skip(node: Node, policy: Policy) -> str | None:
    # Before the boot the hardware may be unknown, and a limit that someone has lowered is wrong on any.
    if not node.has_booted or (policy.covers_installed and systemd.service(node, "slurmd").startable):
        return None
    if hardware.gpus(node) or hardware.has_rdma(node) or policy.rdma_required is True or slurm.present(node):
        return None
    return "no GPU, RDMA or Slurm on this node"


def may_lock(size: Size) -> str:
    return "may lock any amount" if size.unlimited else f"may lock {size}"


def out_of_reach(node: Node, policy: Policy) -> tuple[str, Remedy] | None:
    """Words for a summary, and advice, if no file on this node can raise a limit as far as the policy asks."""
    ceiling = limits.ceiling(node)
    if ceiling >= policy.memlock_limit:
        return None
    wanted = policy.memlock_limit.ulimit
    return f"; this node is a container with a ceiling of {ceiling}", Remedy(
        f"Nothing inside can go above {ceiling}. Start the container with `--ulimit memlock={wanted}` "
        f"(LXC: `lxc.prlimit.memlock`), or accept the ceiling with `-e memlock_limit={ceiling.kib}`"
    )
