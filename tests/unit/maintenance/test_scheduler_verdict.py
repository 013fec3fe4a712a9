"""When Slurm's state of a node must keep it out of service, and when it must not."""

import gzip
import json
import os

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils import catalogue, disruption
from ansible_collections.nodemend.gpu.plugins.module_utils.changes.error import RepairError
from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Area, Disruption, Remedy
from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance import activation, marker
from ansible_collections.nodemend.gpu.plugins.module_utils.node import Result
from support.invented import MODE, QUICK, boot, up_to_the_reboot
from support.steps import Steps

pytestmark = pytest.mark.usefixtures("invented")
LOG = "/var/log/slurmd-n1.log"
OLD = "[2026-01-01T08:00:00.000] error: [job 3] epilog failed status=1:0\n"
NEW = "[2026-01-02T09:00:00.000] error: [job 9] epilog failed status=1:0\n"
DOWN = Result(1, err="Unable to contact slurm controller (connect failure)")


@pytest.fixture(autouse=True)
def an_old_failure_in_the_log(node):
    node.put("/etc/slurm/slurm.conf", "SlurmdLogFile=/var/log/slurmd-%n.log\n")
    node.put(LOG, OLD)


def finish(steps, **private):
    error = steps("verify", private=private).get("error") or steps("release").get("error")
    if error:
        steps("release", failure=error)
    return error


def rebooted(node, **policy):
    steps = up_to_the_reboot(node, **policy)
    assert steps("activate")["reboot"]
    boot(node)
    return steps


def give_back(node, task="repair", **private):
    steps = Steps(node, task, run="r2", nodemend_settle_timeout=0)
    if not steps("begin", dead=["r1"])["plan"]["work"]:
        return None
    for step in ("restore", "activate") if task == "undo" else ("activate",):
        steps(step)
    return finish(steps, **private)


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (NEW, "Epilog error: [job 9] epilog failed status=1:0"),
        ("[x] error: JobId=9 prolog failed status=2:0\n", "Prolog error: JobId=9 prolog failed status=2:0"),
        (
            "[x] error: JobId=9 SLUID=s8 epilog failed status=0:9\n",
            "Epilog error: JobId=9 SLUID=s8 epilog failed status=0:9",
        ),
        ("[x] [9.batch] error: TaskEpilog failed status=1\n", ""),
        ("[x] [9.0] error: execve(): epilog failed: No such file or directory\n", ""),
        ("", ""),
    ],
)
def test_only_a_new_failure_of_the_nodes_prolog_or_epilog_keeps_it_out(node, slurm, line, reason):
    steps = rebooted(node)
    node.put(LOG, OLD + line)
    assert (bool(finish(steps)), slurm.reason) == (bool(reason), reason)


@pytest.mark.parametrize(("logged", "stays_out"), [(OLD + NEW, True), (OLD, False)])
def test_a_log_that_was_rotated_during_the_drain_is_followed(node, slurm, logged, stays_out):
    steps = rebooted(node)
    node.put(f"{LOG}.1.gz", gzip.compress(logged.encode()))
    os.utime(node.file(f"{LOG}.1.gz"), (1, 1))
    node.put(LOG, "[x] slurmd started\n")
    assert bool(finish(steps)) is stays_out


def test_a_failure_is_remembered_when_the_reboot_takes_the_journal_away(node, slurm):
    node.put("/etc/slurm/slurm.conf")
    node.answer("journalctl", "")
    steps = up_to_the_reboot(node)
    node.answer("journalctl", NEW)
    steps("activate")
    node.answer("journalctl", "")
    boot(node)
    assert "Epilog error" in finish(steps)


@pytest.mark.parametrize(
    ("state", "reason", "said"),
    [
        ("IDLE+DRAIN+INVALID_REG", "Low RealMemory", "Slurm rejects n1: Low RealMemory"),
        ("DOWN+DRAIN+INVALID_REG", None, "Slurm rejects n1: INVALID_REG"),
        ("DOWN+DRAIN+NOT_RESPONDING", None, "n1 has not registered"),
        ("DOWN+DRAIN+REBOOT_ISSUED", None, "would cancel its `scontrol reboot`"),
    ],
)
def test_a_node_that_slurm_does_not_accept_stays_out(node, slurm, state, reason, said):
    steps = rebooted(node)
    slurm.state, slurm.reason = state, reason or slurm.reason
    assert said in finish(steps)
    assert "RESUME" not in slurm.updates
    assert said in marker.load(node)["failure"]


def test_a_node_that_slurm_had_rejected_before_the_work_is_not_a_failure(node, slurm):
    slurm.state, slurm.reason = "IDLE+DRAIN+INVALID_REG", "gres/gpu count reported lower than configured (7 < 8)"
    steps = rebooted(node)
    assert (finish(steps), slurm.updates) == (None, [])
    assert steps.plan["notes"] == [f"n1 stays out until it registers with what slurm.conf states ({slurm.reason})"]


@pytest.mark.parametrize("policy", [{}, {"nodemend_scheduler": "none"}])
def test_a_node_whose_slurmd_did_not_come_back_is_still_slurms(node, slurm, policy):
    steps = rebooted(node)
    node.service("slurmd", UnitFileState="disabled")
    steps.run["policy"].update(policy)
    assert "slurmd is not running" in finish(steps)
    assert slurm.reason.startswith("nodemend: n1 has not registered")


def test_a_kubelet_that_did_not_come_back_keeps_the_node_out(node):
    node.service("kubelet", 9)
    steps = rebooted(node)
    node.service("kubelet")
    assert "kubelet ran before" in finish(steps)


def test_a_node_that_was_never_disrupted_is_given_back_after_an_outage_of_slurmctld(node, slurm):
    slurm.jobs = "7\n"
    steps = up_to_the_reboot(node)
    commands = dict(node.commands)
    node.answer("scontrol --all show node n1", DOWN)
    steps("activate")
    assert "cannot be asked" in finish(steps)
    node.commands = commands
    assert (give_back(node, nodemend_site_command="exit 1"), slurm.state) == (None, "IDLE")


@pytest.mark.parametrize("step", ["activate", "confirm"])
def test_a_node_that_an_admin_resumes_just_before_its_reboot_stays_in_service(node, slurm, step):
    steps = up_to_the_reboot(node)
    if step == "confirm":
        steps("activate")
    slurm.state, slurm.reason = "IDLE", ""
    steps("release", failure=steps(step)["error"])
    assert (give_back(node), slurm.state, marker.load(node)) == (None, "IDLE", None)


@pytest.mark.parametrize("task", ["repair", "undo"])
def test_a_node_that_failed_the_sites_test_returns_only_by_passing_it(node, slurm, task):
    node.answer("sh -c burn-in", Result(1, err="GPU 3 is slow"))
    assert "GPU 3 is slow" in finish(rebooted(node), nodemend_site_command="burn-in")
    assert "this run has none" in give_back(node, task)
    node.answer("sh -c burn-in", "")
    assert (give_back(node, task, nodemend_site_command="burn-in"), slurm.state) == (None, "IDLE")


@pytest.mark.parametrize(("failure", "returns"), [(None, True), ("nodemend_site_command failed: slow", False)])
def test_a_marker_of_the_first_release_is_finished(node, slurm, failure, returns):
    stored = {
        "boot_id": "boot-before",
        "ids": ["iommu.mode"],
        "baseline": {"statuses": {"iommu.mode": "fault", "driver.bystander": "ok"}, "facts": {"gpus": 0}},
        "run": "r1",
        "since": 1767225600.5,
        "task": "repair",
        "disruption": "reboot",
        "rebooted_from": "boot-before",
        "format": 1,
        **({"failure": failure} if failure else {}),
    }
    node.put(marker.PATH, json.dumps(stored))
    node.put("/live")
    slurm.state, slurm.reason = "IDLE+DRAIN", "nodemend: repair iommu.mode (run r1)"
    assert (give_back(node) is None, slurm.state == "IDLE") == (returns, returns)
    assert returns or stored["baseline"] == marker.load(node)["baseline"]


def test_a_repair_lifts_the_health_checks_drain_only_from_a_node_that_is_well(node, slurm):
    slurm.state, slurm.reason = "IDLE+DRAIN", "nodemend-health: iommu.mode: not live"
    node.put("/driver-gone")
    steps = rebooted(node, nodemend_only=["iommu"])
    assert (finish(steps), slurm.updates) == (None, [])
    assert "the health check, which resumes it" in steps.plan["notes"][0]

    for path in ("/driver-gone", "/live"):
        node.file(path).unlink()
    assert (finish(rebooted(node)), slurm.state) == (None, "IDLE")


@pytest.mark.parametrize(
    ("other", "drains"),
    [
        (("IDLE+DRAIN", "nodemend: it broke"), False),
        (("MIXED+DRAIN", "nodemend: repair (run r5)"), False),
        (("IDLE+DRAIN", "bad DIMM"), True),
        (("IDLE+DRAIN", "nodemend-health: hardware.xid"), True),
    ],
)
def test_the_budget_counts_the_nodes_that_any_run_has_out(node, slurm, other, drains):
    slurm.others["n2"] = other
    steps = Steps(node, nodemend_batch=1, **QUICK)
    steps("begin")
    plan = steps("drain")["plan"]
    assert (slurm.updates, plan["roles"]) == ((["DRAIN"], ["iommu"]) if drains else ([], []))
    assert drains or "has n2 out of service already" in plan["items"][0]["held"]


def test_a_run_steps_back_when_another_controller_took_the_last_place_at_the_same_moment(node, slurm):
    update = node.commands["scontrol", "update", "NodeName=n1"]

    def raced(argv):
        slurm.others["n2"] = ("IDLE+DRAIN", "nodemend: repair (run r5)")
        return update(argv)

    node.answer("scontrol update NodeName=n1", raced)
    steps = up_to_the_reboot(node, nodemend_batch=1)
    assert (slurm.state, steps("activate")["reboot"]) == ("IDLE", False)


def test_without_a_scheduler_the_hosts_that_the_run_left_out_spend_the_budget(node):
    plan = Steps(node, **QUICK)("begin", budget={"size": 1, "known_out": {"gpu07": "reboot"}})["plan"]
    assert (plan["work"], "has gpu07 out of service" in plan["items"][0]["held"]) == (False, True)


def test_a_drain_with_our_reason_and_no_marker_is_not_lifted(node, slurm):
    """Slurm 24.11 drains a node for its epilog under the reason that an admin's resume has left behind."""
    slurm.state, slurm.reason = "IDLE+DRAIN", "nodemend: repair iommu.mode (run r0)"
    assert (finish(rebooted(node)), slurm.updates) == (None, [])


def test_a_repair_leaves_a_drain_that_the_health_check_set_for_another_fault(node, slurm):
    slurm.state, slurm.reason = "IDLE+DRAIN", "nodemend-health: shm.size: smaller than its own policy asks"
    assert (finish(rebooted(node)), slurm.updates) == (None, [])


def test_a_slurmd_that_was_down_before_the_work_is_not_our_failure(node, slurm):
    slurm.state, slurm.reason = "DOWN+DRAIN+NOT_RESPONDING", "waiting for a new disk"
    node.service("slurmd")
    assert (finish(rebooted(node)), marker.load(node)) == (None, None)


def test_a_node_that_is_out_already_needs_no_room_in_the_budget(node, slurm):
    slurm.state, slurm.reason = "IDLE+DRAIN", "bad DIMM"
    assert Steps(node, **QUICK)("begin", budget={"size": 1, "known_out": {"n2": "reboot"}})["plan"]["drain"]


def test_a_slurmd_that_is_lost_in_a_restart_under_jobs_holds_back_the_next_restarts(node, slurm, monkeypatch):
    def lose_slurmd(*_):
        node.service("slurmd")
        raise RepairError("slurmd did not come back")

    pending = MODE.pending("not live", remedy=Remedy("Restart", "iommu", ["restart:slurmd"]))
    monkeypatch.setattr(catalogue, "AREAS", {"iommu": Area("iommu", "", {MODE: lambda *_: pending})})
    monkeypatch.setattr(disruption, "cost", lambda *_: disruption.Cost(Disruption.RESTART, []))
    monkeypatch.setattr(activation, "perform", lose_slurmd)
    steps = Steps(node)
    steps("begin")
    left_out = steps("release", failure=steps("activate")["error"])["left_out"]
    assert (left_out, slurm.reason) == ({"n1": "restart"}, "nodemend: slurmd did not come back")

    marker.clear(node)  # Reuse this node as the next one in the rollout.
    assert not Steps(node, run="r2")("begin", budget={"size": 1, "known_out": {"n0": "restart"}})["plan"]["work"]
