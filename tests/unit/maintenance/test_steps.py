"""The guards of the maintenance steps, with one invented fault whose remedy is a reboot."""

import shutil
import time

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.formats import slurm_node
from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance import lease, marker
from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance import steps as maintenance
from support.container_runtime import container, docker
from support.invented import MODE, QUICK, boot, up_to_the_reboot
from support.steps import Steps

PORT = "/sys/class/infiniband/mlx5_0/ports/1/state"
pytestmark = pytest.mark.usefixtures("invented")


def test_a_node_marked_down_for_the_reboot_is_resumed_after_the_check(node, slurm):
    steps = up_to_the_reboot(node)
    assert steps("activate")["reboot"]
    boot(node)
    slurm.state, slurm.reason = "DOWN+DRAIN", f"{slurm.reason} : reboot issued"
    assert "error" not in steps("verify")
    steps("release")
    assert (slurm.updates, slurm.state, marker.load(node), node.exists(lease.PATH)) == (
        ["DRAIN", "RESUME"],
        "IDLE",
        None,
        False,
    )


def test_a_setting_that_did_not_take_keeps_the_node_drained_and_gets_no_second_reboot(node, slurm):
    steps = up_to_the_reboot(node)
    steps("activate")
    boot(node, takes=False)
    steps("release", failure=steps("verify")["error"])
    assert slurm.reason.startswith("nodemend: iommu.mode: not live")
    again = up_to_the_reboot(node, "r2")
    assert not again("activate")["reboot"]
    assert "is not rebooted again" in again("verify")["error"]


def test_a_run_without_permission_does_not_release_a_node_that_failed(node, slurm):
    steps = up_to_the_reboot(node)
    steps("activate")
    steps("release", failure="it broke")
    again = Steps(node, run="r2", nodemend_only=["driver"])
    assert again("begin")["plan"]["work"]
    assert "iommu.mode" in again("verify")["error"]


@pytest.mark.parametrize(
    ("harm", "said"),
    [
        (lambda node: node.put("/driver-gone"), "driver.bystander is worse than before"),
        (lambda node: node.put(PORT, "1: DOWN"), "0 active RDMA ports, where there were 1"),
        (lambda node: shutil.rmtree(node.file("/sys/bus/pci/devices")), "0 GPUs on the bus, where there were 1"),
    ],
)
def test_a_node_that_is_worse_in_any_area_does_not_return_whatever_only_says(node, slurm, harm, said):
    node.gpu()
    node.put(PORT, "4: ACTIVE")
    steps = up_to_the_reboot(node, nodemend_only=["iommu"])
    steps("activate")
    boot(node)
    harm(node)
    # The next run must go by the state before the first.
    later = Steps(node, run="r2", nodemend_only=["iommu"], **QUICK)
    assert said in steps("verify")["error"]
    later("begin", dead=["r1"])
    assert said in later("verify")["error"]


def test_an_undo_does_not_resume_a_node_that_is_still_worse(node, slurm):
    steps = up_to_the_reboot(node)
    steps("activate")
    boot(node)
    node.put("/driver-gone")
    steps("release", failure=steps("verify")["error"])
    assert not Steps(node, "undo", nodemend_undo_run="other")("begin")["plan"]["work"]
    undo = Steps(node, "undo", nodemend_settle_timeout=0)
    for step in ("begin", "restore", "activate"):
        undo(step)
    assert "driver.bystander is worse" in undo("verify")["error"]


def test_a_node_that_fails_is_drained_even_if_it_began_under_a_hold_that_has_ended(node, slurm):
    slurm.state, slurm.reason = "DOWN", "bad DIMM"
    steps = up_to_the_reboot(node)
    steps("activate")
    slurm.state, slurm.reason = "IDLE", ""
    steps("release", failure="it broke")
    assert (slurm.state, slurm.reason) == ("IDLE+DRAIN", "nodemend: it broke")


def test_a_write_that_was_lost_gets_no_reboot(node, slurm):
    steps = Steps(node, **QUICK)
    steps("begin")
    steps("drain")
    assert not steps("activate")["reboot"]


def test_a_job_step_on_the_node_counts_whatever_the_controller_says(node, slurm):
    node.put("/proc/42/comm", "slurmstepd\n")
    node.put("/proc/42/cmdline", "slurmstepd: [17.batch]\0")
    assert not up_to_the_reboot(node, nodemend_node_name="another")("activate")["reboot"]
    assert slurm.updates == ["DRAIN"]


def test_a_reboot_that_an_admin_has_queued_is_not_cancelled(node, slurm):
    slurm.state = "IDLE+REBOOT_REQUESTED"
    steps = up_to_the_reboot(node)
    assert not steps("activate")["reboot"]
    steps("release")
    assert slurm.updates == []


@pytest.mark.parametrize(("restart", "busy"), [("no", True), ("unless-stopped", False)])
def test_a_container_that_would_not_come_back_keeps_a_node_from_its_reboot(node, restart, busy):
    docker(node, containers=[container("train", RestartPolicy={"Name": restart})])
    assert up_to_the_reboot(node)("activate")["reboot"] is not busy


def test_links_get_time_to_come_up_after_a_reboot(node, slurm, monkeypatch):
    node.put(PORT, "4: ACTIVE")
    steps = up_to_the_reboot(node, nodemend_settle_timeout=600)
    steps("activate")
    boot(node)
    node.put(PORT, "2: INIT")
    monkeypatch.setattr(maintenance.time, "sleep", lambda _: node.put(PORT, "4: ACTIVE"))
    assert "error" not in steps("verify")


@pytest.mark.parametrize(("state", "jobs"), [("IDLE+COMPLETING", ""), ("MIXED", "17\n"), ("IDLE", "17\n")])
def test_completing_running_and_suspended_jobs_keep_a_node_from_its_reboot(node, slurm, state, jobs):
    slurm.state, slurm.jobs = state, jobs
    assert not up_to_the_reboot(node)("activate")["reboot"]


def test_a_node_that_an_admin_resumes_meanwhile_is_not_rebooted(node, slurm):
    steps = up_to_the_reboot(node)
    slurm.state, slurm.reason = "IDLE", ""
    assert "in use again" in steps("activate")["error"]


def test_a_reason_that_an_admin_sets_meanwhile_is_kept(node, slurm):
    steps = up_to_the_reboot(node)
    steps("activate")
    boot(node)
    slurm.reason = "swap the PSU"
    steps("verify")
    assert "scontrol update NodeName=n1 State=RESUME" in steps("release")["plan"]["notes"][0]
    assert (slurm.updates, slurm.reason) == (["DRAIN"], "swap the PSU")


@pytest.mark.parametrize(("program", "busy"), [("python", True), ("gpudirect_bench", True), ("nvidia-persiste", False)])
def test_without_a_scheduler_a_process_on_a_gpu_makes_the_node_busy(node, program, busy):
    node.mkdir("/proc/driver/nvidia")
    node.put("/proc/42/comm", f"{program}\n")
    node.symlink("/proc/42/fd/5", "/dev/nvidia0")
    assert up_to_the_reboot(node)("activate")["reboot"] is not busy


def test_the_controller_is_never_rebooted_nor_drained_for_it(node, slurm):
    plan = Steps(node, **QUICK)("begin", controller_boot="first-boot")["plan"]
    assert (plan["drain"], plan["roles"]) == (False, ["iommu"])
    assert "runs the playbook" in plan["items"][0]["held"]


def test_work_beyond_the_approved_plan_is_deferred(node):
    assert not Steps(node, **QUICK)("begin", approved={"ids": [], "disruption": "reboot"})["plan"]["work"]
    assert not Steps(node, **QUICK)("begin", approved={"ids": [MODE.id], "disruption": "none"})["plan"]["drain"]


@pytest.mark.parametrize(
    ("path", "content", "cause"),
    [
        ("/etc/os-release", 'ID=arch\nPRETTY_NAME="Arch Linux"\n', "but not Arch Linux"),
        ("/proc/mounts", "/dev/sda1 / ext4 ro 0 0\n", "read-only"),
        ("/proc/mounts", "srv:/image / nfs rw 0 0\n", "shared file system"),
    ],
)
def test_an_unknown_family_or_a_root_that_is_not_ours_is_refused_before_any_change(node, path, content, cause):
    node.put(path, content)
    assert cause in Steps(node, **QUICK)("begin")["error"]
    assert not node.exists("/var/lib/nodemend")


def test_a_diskless_node_is_told_that_the_repair_is_lost_at_reboot(node):
    node.put("/proc/mounts", "tmpfs / tmpfs rw 0 0\n")
    assert "lost at reboot" in Steps(node)("begin")["plan"]["notes"][0]


def test_the_lock_holds_until_its_run_is_dead_or_its_lease_is_over(node, monkeypatch):
    first = Steps(node, run="r1")
    first("begin")
    assert "run r1 (process 1 on admin01) holds this node" in Steps(node, run="r2")("begin")["error"]
    assert "error" not in Steps(node, run="r2")("begin", dead=["r1"])
    assert "holds this node" in first("activate")["error"]
    later = time.time() + lease.GRACE + 5
    monkeypatch.setattr(lease.time, "time", lambda: later)
    assert "error" not in Steps(node, run="r3")("begin")


@pytest.mark.parametrize(
    ("state", "reason", "ours", "theirs"),
    [
        ("IDLE+DRAIN", "nodemend: repair [x] (run r1)", True, False),
        ("IDLE+DRAIN", "ask nodemend: later", False, True),
        ("DOWN*", "Not responding", False, False),
        ("DOWN+DRAIN+NOT_RESPONDING", "Not responding", False, True),
        ("DOWN", "bad DIMM", False, True),
        ("DOWN", "nodemend: repair x (run r1) : Not responding", False, True),
        ("MIXED+PLANNED", "", False, False),
    ],
)
def test_whose_drain_it_is(state, reason, ours, theirs):
    text = f"NodeName=n1\n   State={state} Weight=1\n   NextState=RESUME\n   Reason={reason} [root@2026-01-01]\n"
    parsed = slurm_node.parse("n1", text)
    assert (parsed.reason, parsed.ours, parsed.theirs) == (reason, ours, theirs)


def test_a_new_drain_is_reported_before_the_wait_for_jobs(node, slurm, monkeypatch):
    slurm.jobs = "7\n"
    monkeypatch.setattr(time, "sleep", lambda seconds: pytest.fail("it waited"))
    steps = Steps(node, nodemend_allow="reboot")
    steps("begin")
    answer = steps("drain")
    assert (answer["changes"], answer["occupants"]) == ([{"summary": "drain n1 in Slurm"}], ["Slurm job 7"])
    assert answer["remaining"] > 0
