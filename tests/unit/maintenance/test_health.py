import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils import health
from ansible_collections.nodemend.gpu.plugins.module_utils.checks.maintenance import UNFINISHED
from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Finding, Status
from ansible_collections.nodemend.gpu.plugins.module_utils.policy import Policy
from ansible_collections.nodemend.gpu.plugins.module_utils.repair import lease
from ansible_collections.nodemend.gpu.plugins.module_utils.survey import Survey
from support.steps import StandInSlurm

OURS = "nodemend-health: driver.responds: seen"
MARKED = UNFINISHED.pending("a run has not finished")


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
