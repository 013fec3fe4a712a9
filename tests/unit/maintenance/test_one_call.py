"""What a repair saves by finishing in one call and by surveying once, and that no guard goes with it."""

import fcntl
import os

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils import catalogue
from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Area, Check, Remedy, Scope
from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance import lease, marker
from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance import steps as maintenance
from support.invented import up_to_the_reboot
from support.steps import Steps

FILE, PROOF = Check("shm.file", "", ""), Check("shm.proof", "", "", scope=Scope.PROOF)


@pytest.fixture
def asked(monkeypatch):
    """The ids of the checks as they run. A callable that a test appends runs within the next check."""
    asked = []

    def file(node, policy):
        found = FILE.ok("there") if node.exists("/etc/wanted") else FILE.fault("missing", remedy=Remedy("Write", "shm"))
        if asked and callable(asked[-1]):
            asked.pop()()
        asked.append(FILE.id)
        return found

    def proof(node, policy):
        asked.append(PROOF.id)
        return PROOF.ok("proved")

    monkeypatch.setattr(catalogue, "AREAS", {"shm": Area("shm", "", {FILE: file, PROOF: proof})})
    monkeypatch.setattr(maintenance, "SETTLE_TIMEOUT", 0)
    return asked


@pytest.mark.parametrize(("policy", "surveys", "proofs"), [({}, 3, 0), ({"nodemend_prove": True}, 4, 2)])
def test_a_repair_looks_before_after_its_writes_and_to_verify(node, asked, policy, surveys, proofs):
    steps = Steps(node, **policy)
    steps("begin")
    node.put("/etc/wanted")
    result = steps("activate", finish=True)
    assert (result["node"]["status"], node.exists(lease.PATH)) == ("ok", False)
    assert (asked.count(FILE.id), asked.count(PROOF.id)) == (surveys, proofs)
    assert [finding["id"] for finding in result["node"]["findings"]].count(PROOF.id) == bool(proofs)


def test_a_fault_that_remains_is_not_released(node, asked):
    steps = Steps(node)
    steps("begin")
    result = steps("activate", finish=True)
    assert (result["error"], "node" in result, node.exists(lease.PATH)) == ("shm.file: missing", False, True)


@pytest.mark.usefixtures("invented")
def test_it_stops_before_a_reboot(node, slurm):
    result = up_to_the_reboot(node)("activate", finish=True)
    assert (result["reboot"], "node" in result, slurm.updates) == (True, False, ["DRAIN"])
    assert marker.load(node)


def test_a_run_that_came_between_the_survey_and_the_lease_is_noticed(node, asked):
    def other_run():
        run = lease.Run.from_json({"id": "r1"})
        lease.acquire(node, run)
        node.put("/etc/wanted")
        lease.release(node, run)

    asked.append(other_run)
    assert not Steps(node)("begin")["plan"]["work"]


def test_so_is_a_step_that_was_at_work_without_a_lease(node, asked):
    node.put("/var/lib/nodemend/step.lock")
    descriptor = os.open(node.file("/var/lib/nodemend/step.lock"), os.O_RDWR)
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    asked.append(lambda: (node.put("/etc/wanted"), os.close(descriptor)))
    assert not Steps(node)("begin")["plan"]["work"]
