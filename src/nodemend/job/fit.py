"""Which live findings say something about which cause."""

from collections.abc import Mapping
from typing import Any

from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Status
from nodemend.diagnose.model import Cause

Finding = Mapping[str, Any]

#: Faults that end no Slurm job: they are about the next boot, other engines, speed or upkeep.
BESIDE_THE_POINT = frozenset({
    "container_runtime.apt_lists", "container_runtime.cgroup_driver", "container_runtime.containerd",
    "container_runtime.security", "driver.next_kernel", "driver.persistence", "hardware.pcie", "iommu.arguments",
    "iommu.next_boot", "memlock.containerd", "nccl.pin", "peermem.boot", "rdma.firmware", "rdma.pcie", "rdma.perftest",
    "rdma.rate", "slurmd.limits", "slurmd.order",
})  # fmt: skip
#: Faults that matter only to a job that starts containers with Docker or Podman.
OF_AN_ENGINE = frozenset({
    "container_runtime.docker", "container_runtime.docker_gpus", "container_runtime.podman", "container_runtime.snap",
    "memlock.docker", "shm.docker",
})  # fmt: skip
#: Faults that cut a node off. The ranks that complain of them are mostly on the other nodes.
CUTS_A_PATH = frozenset({
    "network.arp", "network.gid_index", "network.hostname", "network.ib_hca", "network.interface",
    "network.socket_ifname", "rdma.adapter", "rdma.errors", "rdma.flaps", "rdma.heat", "rdma.link",
})  # fmt: skip
#: Faults that can stop a job without a message, also on one node.
STOPS_A_NODE = frozenset({
    "driver.responds", "fabric_manager.fabric", "fabric_manager.health", "fabric_manager.imex_domain",
    "fabric_manager.service", "hardware.ecc", "hardware.gpus", "hardware.nvlink", "hardware.recovery", "hardware.sxid",
    "hardware.xid", "iommu.acs", "iommu.mode",
})  # fmt: skip
#: Those of both kinds that can begin while a job runs. The others would have stopped its first collective.
CAN_BEGIN_LATER = frozenset({
    "driver.responds", "fabric_manager.health", "fabric_manager.imex_domain", "hardware.ecc", "hardware.gpus",
    "hardware.nvlink", "hardware.recovery", "hardware.sxid", "hardware.xid", "rdma.adapter", "rdma.errors",
    "rdma.flaps", "rdma.heat", "rdma.link",
})  # fmt: skip
#: Signatures that only some faults of their area can give. Any of the area's confirms the others.
ONLY_BY = {
    "rdma.link_down": CUTS_A_PATH,
    "rdma.no_libibverbs": frozenset({"rdma.library"}),
    "rdma.port_error": CUTS_A_PATH,
}
#: The checks that must have run, and be ok, before a cause in the area is refuted. An area that is missing never is:
#: no check of one node sees a firewall or a switch, and a job may bring its own NCCL.
DECISIVE = {
    "container_runtime": ("container_runtime.toolkit",),
    "driver": ("driver.loaded", "driver.responds"),
    "fabric_manager": ("fabric_manager.service",),
    "hardware": ("hardware.gpus", "hardware.xid"),
    "iommu": ("iommu.mode",),
    "memlock": ("memlock.slurmd",),
    "peermem": ("peermem.gpudirect",),
    "rdma": ("rdma.library", "rdma.link"),
    "shm": ("shm.size",),
    "slurmd": ("slurmd.service",),
}
#: Slurm has taken the node out. That follows from a node's failure, and says nothing about any other cause.
OUT_OF_SERVICE = "slurmd.state"
#: While the first is not ok, a job gets the limit of the login that submitted it, which the second is about.
PROPAGATION, LOGINS = "memlock.propagation", "memlock.pam"


def is_broken(finding: Finding) -> bool:
    return Status.named(finding["status"]).broken


def is_blind(finding: Finding) -> bool:
    """Whether it may hide a fault."""
    return finding["status"] == "unknown" or "waived" in finding


def can_end_a_job(finding: Finding, in_container: bool, lost_a_node: bool) -> bool:
    if finding["id"] == OUT_OF_SERVICE:
        return lost_a_node
    return finding["id"] not in BESIDE_THE_POINT and (in_container or finding["id"] not in OF_AN_ENGINE)


def can_give(finding: Finding, cause: Cause) -> bool:
    only_by = [ONLY_BY[signature] for signature in cause.signatures if signature in ONLY_BY]
    return finding["area"] == cause.area and (not only_by or any(finding["id"] in each for each in only_by))


def can_hang_a_job(finding: Finding, nodes: int, had_worked: bool) -> bool:
    if had_worked and finding["id"] not in CAN_BEGIN_LATER:
        return False
    return finding["id"] in STOPS_A_NODE or (nodes > 1 and finding["id"] in CUTS_A_PATH)
