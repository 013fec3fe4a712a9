"""Which live findings say something about which cause."""

from collections.abc import Mapping
from typing import Any

from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Status
from ansible_collections.nodemend.gpu.plugins.module_utils.formats import site_checks
from nodemend.diagnose.model import Cause

Finding = Mapping[str, Any]

#: Faults that end no Slurm job: they are about the next boot, other engines, speed or upkeep.
BESIDE_THE_POINT = frozenset({
    "container_runtime.apt_lists", "container_runtime.cgroup_driver", "container_runtime.containerd",
    "container_runtime.security", "driver.next_kernel", "driver.persistence", "hardware.pcie", "hardware.slowdown",
    "iommu.arguments", "iommu.next_boot", "memlock.containerd", "nccl.pin", "network.slow_port", "peermem.boot",
    "rdma.firmware", "rdma.pcie", "rdma.perftest", "rdma.rate", "slurmd.limits", "slurmd.order",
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


def _each(signatures: str, checks: str = "") -> dict[str, frozenset[str]]:
    return dict.fromkeys(signatures.split(), frozenset(checks.split()))


#: Signatures whose fault may be there although every check is ok, each with the checks that can still confirm it.
BEYOND_THE_CHECKS = {
    **_each("container_runtime.cannot_unpack container_runtime.enroot_paths container_runtime.no_user_namespace"),
    **_each("driver.image_requirement driver.mps driver.nccl_needs_newer driver.unlicensed"),
    **_each("driver.lacks_function driver.too_old", "driver.libcuda driver.loaded driver.versions"),
    **_each(
        "fabric_manager.fabric_memory fabric_manager.imex fabric_manager.imex_down fabric_manager.imex_refused",
        "fabric_manager.clique fabric_manager.fabric fabric_manager.imex fabric_manager.imex_channel "
        "fabric_manager.imex_domain fabric_manager.imex_version",
    ),
    **_each("hardware.adapter hardware.platform"),
    **_each("peermem.doorbell_mapping peermem.gdrcopy"),
    **_each("rdma.adapter_exhausted rdma.no_gpu_initiated_networking"),
    **_each("rdma.queue_rejected rdma.unsuitable_library rdma.verbs_rejected", "rdma.provider rdma.verbs"),
    **dict.fromkeys(["rdma.bad_cable", "rdma.failover", "rdma.port_error"], CUTS_A_PATH),
    **_each("shm.ranks_isolated shm.system_v_limits"),
    **_each("slurmd.batch_script slurmd.file_system slurmd.job_cgroup slurmd.prolog slurmd.site_script"),
    **_each("slurmd.unkillable slurmd.unknown_user"),
    **_each("slurmd.cgroup slurmd.plugin slurmd.spool", "slurmd.service"),
    **_each("slurmd.launch slurmd.protocol slurmd.step_not_started", "slurmd.munge slurmd.service"),
}
#: Signatures that only some faults of their area can give. Any of the area's confirms the others.
ONLY_BY = {
    **BEYOND_THE_CHECKS,
    "rdma.link_down": CUTS_A_PATH,
    **_each("rdma.no_libibverbs", "rdma.library"),
    **_each("shm.full shm.loader_workers shm.ray_object_store", "shm.docker shm.free shm.size"),
    **_each("shm.cannot_create shm.path_error", "shm.docker shm.free shm.mode shm.size"),
    **_each("shm.not_writable", "shm.mode"),
    **_each("shm.python_objects_removed shm.removed", "shm.remove_ipc"),
    **_each("slurmd.gpu_count", "slurmd.gres slurmd.service"),
    **_each("slurmd.munge", "slurmd.munge slurmd.service"),
}
#: Checks that only warn because most jobs do without. A job that has failed for the lack of it did not.
WARNS_OF_A_LACK = frozenset({"peermem.gpudirect"})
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
#: It is also a fault if only slurmd's next start would be too low, which no job has met yet.
SLURMDS_LIMIT = "memlock.slurmd"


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
    if cause.area == site_checks.AREA:
        # The site's checks have nothing in common, so only the one with the signature's id speaks to it.
        return finding["area"] == cause.area and finding["id"] in cause.signatures
    only_by = [ONLY_BY[signature] for signature in cause.signatures if signature in ONLY_BY]
    return finding["area"] == cause.area and (not only_by or any(finding["id"] in each for each in only_by))


def deciding(cause: Cause) -> tuple[str, ...]:
    """The checks that must be ok to refute it. There are none if no check can."""
    lead = next(iter(cause.signatures), "")
    if cause.area == site_checks.AREA:
        return (lead,) if site_checks.is_finding(lead) else ()
    return () if lead in BEYOND_THE_CHECKS else DECISIVE.get(cause.area, ())


def can_hang_a_job(finding: Finding, nodes: int, had_worked: bool) -> bool:
    if had_worked and finding["id"] not in CAN_BEGIN_LATER:
        return False
    return finding["id"] in STOPS_A_NODE or (nodes > 1 and finding["id"] in CUTS_A_PATH)
