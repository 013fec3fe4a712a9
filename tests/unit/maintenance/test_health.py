import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils import health
from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Finding, Status
from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance import health_drain, lease
from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance.unfinished import UNFINISHED
from ansible_collections.nodemend.gpu.plugins.module_utils.policy import Policy
from ansible_collections.nodemend.gpu.plugins.module_utils.survey import Survey
from support.steps import StandInSlurm

OURS = "nodemend-health: driver.responds: seen"
BROKEN = Survey([Finding("driver.responds", Status.FAULT, "seen")], {})
MARKED = UNFINISHED.pending("a run has not finished")


@pytest.fixture(autouse=True)
def no_turns(monkeypatch):
    monkeypatch.setattr(health_drain, "_STAGGER", 0)


def steer(node, status, *more):
    health.steer(node, Policy(), Survey([Finding("driver.responds", status, "seen"), *more], {}))


@pytest.mark.parametrize(
    ("reason", "status", "more", "after"),
    [
        ("", Status.FAULT, [], OURS),
        ("", Status.UNKNOWN, [], ""),
        ("", Status.OK, [MARKED], ""),
        ("", Status.FAULT, [MARKED], OURS),
        (OURS, Status.WARN, [], ""),
        (OURS, Status.UNKNOWN, [], OURS),
        (OURS, Status.OK, [MARKED], OURS),
        ("nodemend: repair", Status.OK, [], "nodemend: repair"),
    ],
)
def test_only_a_definite_verdict_moves_a_node_and_only_our_own_drain_is_lifted(node, reason, status, more, after):
    slurm = StandInSlurm(node, "IDLE+DRAIN" if reason else "IDLE", reason)
    steer(node, status, *more)
    assert slurm.reason == after


def test_a_node_is_not_resumed_under_a_repair(node):
    slurm = StandInSlurm(node, "IDLE+DRAIN", OURS)
    lease.acquire(node, lease.Run("r1", Policy(), "admin01", 1))
    steer(node, Status.OK)
    assert slurm.updates == []


@pytest.mark.parametrize(
    "finding",
    [
        Finding("memlock.pam", Status.FAULT, "logins of researcher may lock only 4 MiB", spares_most_jobs=True),
        Finding("memlock.propagation", Status.FAULT, "the same on every node"),
        Finding("container_runtime.security", Status.FAULT, "an old toolkit"),
        Finding("iommu.next_boot", Status.FAULT, "only after a reboot"),
        Finding("nccl.pin", Status.PENDING, "another release"),
    ],
    ids=lambda finding: finding.id,
)
def test_a_fault_that_spares_most_jobs_neither_drains_a_node_nor_keeps_it_drained(node, finding):
    slurm = StandInSlurm(node, "IDLE+DRAIN", OURS)
    for _ in range(2):
        steer(node, Status.OK, finding)
    assert slurm.updates == ["RESUME"]


def cluster(node, gpu_nodes, cpu_nodes, drained, reason=OURS):
    slurm = StandInSlurm(node)
    slurm.others = {f"n{number}": ("IDLE", "") for number in range(2, gpu_nodes + 1)}
    slurm.others.update({f"c{number}": ("IDLE", "") for number in range(cpu_nodes)})
    slurm.others.update(dict.fromkeys(drained, ("IDLE+DRAIN", reason)))
    return slurm


@pytest.mark.parametrize(
    ("limit", "gpu_nodes", "cpu_nodes", "drained", "drains"),
    [
        ("10%", 3, 0, [], True),
        ("10%", 19, 0, ["n2"], False),
        ("10%", 20, 0, ["n2"], True),
        ("10%", 8, 200, ["n2"], False),
        ("10%", 8, 200, ["c1"], True),
        (2, 8, 0, ["n2"], True),
        (2, 8, 200, ["n2", "c1"], False),
    ],
)
@pytest.mark.parametrize("under_nhc", [False, True])
def test_no_more_nodes_are_drained_than_the_limit(node, limit, gpu_nodes, cpu_nodes, drained, drains, under_nhc):
    slurm = cluster(node, gpu_nodes, cpu_nodes, drained, "NHC: check_nodemend: seen" if under_nhc else OURS)
    if under_nhc:
        assert (health.advise_nhc(node, Policy(), BROKEN, limit)[0] == Status.FAULT) is drains
    else:
        health.steer(node, Policy(), BROKEN, limit)
        assert bool(slurm.updates) is drains


def test_under_nhc_the_later_of_two_nodes_that_went_over_the_limit_together_returns(node):
    slurm = cluster(node, 3, 0, ["n0"], "NHC: check_nodemend: seen")
    slurm.state, slurm.reason = "IDLE+DRAIN", "NHC: check_nodemend: seen"
    assert health.advise_nhc(node, Policy(), BROKEN, 1)[0] == Status.OK
    slurm.others["n2"] = slurm.others.pop("n0")
    assert health.advise_nhc(node, Policy(), BROKEN, 1)[0] == Status.FAULT


def test_an_epilog_that_failed_under_the_health_checks_drain_keeps_the_node_out(node):
    slurm = StandInSlurm(node)
    steer(node, Status.FAULT)
    node.answer("journalctl", "1767225600.1 n1 slurmd[7]: error: [job 9] epilog failed status=1:0\n")
    steer(node, Status.OK)
    assert (slurm.state, slurm.reason) == ("IDLE+DRAIN", "Epilog error: [job 9] epilog failed status=1:0")


def test_nhc_is_not_let_resume_a_node_under_a_repair(node):
    StandInSlurm(node, "IDLE+DRAIN", "NHC: check_nodemend: iommu.mode: seen")
    well = Survey([Finding("iommu.mode", Status.OK, "live")], {})
    assert health.advise_nhc(node, Policy(), well, 1)[0] == Status.OK
    lease.acquire(node, lease.Run("r1", Policy(), "admin01", 1))
    assert health.advise_nhc(node, Policy(), well, 1)[0] == Status.FAULT
