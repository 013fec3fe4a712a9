"""What a job's output, Slurm's record and the nodes' findings come to. A stand-in answers for Ansible."""

import shlex
import time

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils import catalogue as checks
from ansible_collections.nodemend.gpu.plugins.module_utils.jobs.model import Found, Laggard, Ras, Text, Witness
from ansible_collections.nodemend.gpu.plugins.module_utils.policy import Policy
from nodemend.diagnose import catalogue, render
from nodemend.job import cluster, diagnose_job, fit
from nodemend.target import Target
from support.slurm_jobs import job

STARTED = "NCCL version 2.21.5+cuda12.4\n"
WORKED = STARTED + "# Avg bus bandwidth    : 361.2\n"
MEMLOCK = (
    STARTED
    + "gpu01:5:6 [0] misc/ibvwrap.cc:252 NCCL WARN Call to ibv_reg_mr failed with error Cannot allocate memory\n"
)
RETRIES = STARTED + ("gpu01:5:6 [0] NCCL WARN NET/IB : Got completion with error 12, opcode 0, len 0, vendor err 129\n")
OWN_ERROR = "Traceback (most recent call last):\nFrobnicationError: no such widget\n"
WATCHDOG = (
    "[rank0]:[E ProcessGroupNCCL.cpp:563] [Rank 0] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=1)\n"
)
XID = "2026-07-01T12:00:00Z gpu02 kernel: NVRM: Xid (PCI:0000:17:00): 79, pid=1, GPU has fallen off the bus.\n"
SOUND = dict.fromkeys((name for names in fit.DECISIVE.values() for name in names), "ok")
TARGET = Target(inventory=["hosts.ini"], user="admin")


def finding(name, status):
    area = name.partition(".")[0]
    remedy = {
        "role": checks.AREAS[area].role and area,
        "disruption": "reboot" if area == "iommu" else "none",
        "text": "x",
    }
    return {"id": name, "area": area, "status": status, "summary": "seen\x1b[2J", "evidence": [], "remedy": remedy}


@pytest.fixture
def diagnose(tmp_path, monkeypatch):
    """`hosts` has each host's findings that differ from those of a sound node, or None if it does not answer."""

    def run(text, hosts=None, seen=None, target=TARGET, sparing=(), **record):
        (tmp_path / "out").write_text(text)
        hosts = {"gpu01": {}, "gpu02": {}, "gpu03": {"memlock.slurmd": "fault"}, **(hosts or {})}
        record = job(**{"start": int(time.time()), "end": None, "outputs": [[str(tmp_path / "out")]], **record})

        def reply(host):
            if hosts[host] is None:
                return cluster.Reply({"error": "no route", "findings": []}, {})
            findings = [finding(*each) for each in {**SOUND, **hosts[host]}.items()]
            return cluster.Reply({"findings": findings}, {"7": (seen or {}).get(host, Witness())}, sparing)

        monkeypatch.setattr(cluster.Cluster, "find", lambda *_: Found([record], {"n2": ["gpu02.site", "10.0.0.2"]}, []))
        monkeypatch.setattr(cluster.Cluster, "hosts", [] if target.is_local else list(hosts))
        monkeypatch.setattr(cluster.Cluster, "ask", lambda _, asked: {host: reply(host) for host in asked})
        monkeypatch.setattr(cluster.Cluster, "own_names", lambda *_: {})
        return diagnose_job("7", target, Policy())

    return run


def confirmed(diagnosis):
    return [(cause.area, cause.hosts) for cause in diagnosis.causes if cause.live == "confirmed"]


def test_the_tables_name_checks_and_signatures_that_exist():
    tables = (fit.BESIDE_THE_POINT, fit.OF_AN_ENGINE, fit.CUTS_A_PATH, fit.STOPS_A_NODE, SOUND, *fit.ONLY_BY.values())
    assert {name for table in tables for name in table} <= set(checks.checks())
    assert fit.CAN_BEGIN_LATER <= fit.CUTS_A_PATH | fit.STOPS_A_NODE
    assert {*fit.ONLY_BY, "fallout.watchdog", "slurmd.node_failure"} <= {each.id for each in catalogue.load()}


@pytest.mark.parametrize(
    ("hosts", "live"),
    [
        ({"gpu01": {"memlock.slurmd": "fault"}}, "confirmed"),
        ({"gpu01": {"memlock.slurmd": "pending"}}, "confirmed"),
        ({}, "refuted"),
        ({"gpu02": {"memlock.slurmd": "fault"}}, "refuted"),
        ({"gpu01": {"memlock.docker": "fault", "shm.size": "fault"}}, "refuted"),
        ({"gpu01": None}, None),
        ({"gpu01": {"memlock.slurmd": "skipped"}}, None),
        ({"gpu01": {"memlock.pam": "unknown"}}, None),
        ({"gpu01": {"memlock.propagation": "warn"}}, None),
    ],
)
def test_a_cause_is_tried_on_the_nodes_that_it_concerns(diagnose, hosts, live):
    found = diagnose(MEMLOCK, hosts)
    assert [(cause.area, cause.confidence == "possible", cause.live) for cause in found.causes] == [
        ("memlock", False, live)
    ]
    assert found.exit_code == (0 if live == "refuted" else 1)
    assert any("stays open" in note for note in found.job.notes) == (live is None)


@pytest.mark.parametrize(("status", "live", "host"), [("fault", "confirmed", "login"), ("ok", "refuted", "gpu01")])
def test_a_limit_that_slurm_hands_on_is_looked_for_on_the_submit_host(diagnose, status, live, host):
    hosts = {"gpu01": {"memlock.propagation": "warn"}, "login": {"memlock.pam": status}}
    (cause,) = diagnose(MEMLOCK, hosts, submit_host="login").causes
    assert (cause.live, cause.hosts) == (live, [host])


def test_low_logins_are_the_cause_of_a_job_that_was_submitted_from_a_compute_node(diagnose):
    hosts = {"gpu01": {"memlock.propagation": "warn"}, "gpu02": {"memlock.pam": "warn"}}
    found = diagnose(MEMLOCK, hosts, nodes=["gpu01", "n2"], submit_host="n2")
    assert confirmed(found) == [("memlock", ["gpu02"])]
    assert found.job.next[0].endswith("--only memlock,memlock.pam")
    only_roots = diagnose(MEMLOCK, hosts, submit_host="gpu02", sparing=["memlock.pam"])
    assert (only_roots.causes[0].live, "and on gpu02: seen" in only_roots.job.notes[0]) == (None, True)


def test_a_limit_that_only_slurmds_next_start_would_have_confirms_nothing(diagnose):
    assert confirmed(diagnose(MEMLOCK, {"gpu01": {"memlock.slurmd": "fault"}}, sparing=["memlock.slurmd"])) == []


PROLOG = "srun: error: Task launch for StepId=7.0 failed on node gpu01: Job prolog failed"
MUNGE = "slurmstepd: error: Munge decode failed: Invalid credential"
TOO_OLD = "NCCL WARN Cuda failure 'CUDA driver version is insufficient for CUDA runtime version'"
NO_SEGMENT = "NCCL WARN Error while creating shared memory segment /dev/shm/nccl-x1 (size 9637888)"
REMOVED = "NCCL WARN Error while attaching to shared memory segment /dev/shm/nccl-a (size 64), error: No such file (2)"
NO_GPUDIRECT = "NCCL WARN Call to ibv_reg_mr failed with error Bad address"


@pytest.mark.parametrize(
    ("text", "findings", "live"),
    [
        (PROLOG, {}, None),
        (PROLOG, {"slurmd.gres": "fault"}, None),
        (MUNGE, {"slurmd.munge": "fault"}, "confirmed"),
        (MUNGE, {"slurmd.gres": "fault"}, "refuted"),
        (TOO_OLD, {}, None),
        (TOO_OLD, {"driver.libcuda": "fault"}, "confirmed"),
        (NO_SEGMENT, {"shm.free": "fault"}, "confirmed"),
        (NO_SEGMENT, {"shm.remove_ipc": "fault"}, "refuted"),
        (REMOVED, {"shm.remove_ipc": "fault"}, "confirmed"),
        (REMOVED, {"shm.remove_ipc": "warn"}, None),
        (NO_GPUDIRECT, {"peermem.gpudirect": "warn"}, "confirmed"),
        ("CUDA error: uncorrectable ECC error encountered", {"hardware.slowdown": "fault"}, "refuted"),
    ],
)
def test_only_a_check_that_sees_the_logs_fault_decides(diagnose, text, findings, live):
    assert diagnose(f"{text}\n", {"gpu01": findings}).causes[0].live == live


def test_a_containers_fault_is_not_refuted_by_its_host(diagnose):
    assert diagnose("pyxis: imported docker image: x\n" + MEMLOCK).causes[0].live is None


def test_without_a_target_nothing_is_live_and_the_next_step_is_to_give_one(diagnose):
    found = diagnose(MEMLOCK, target=Target())
    assert (found.causes[0].live, found.exit_code) == (None, 1)
    assert found.job.next == ["nodemend diagnose --job 7 -i gpu01,gpu02,"]


def test_a_dead_port_is_found_on_the_node_that_did_not_complain(diagnose):
    found = diagnose(
        RETRIES, {"gpu01": {"rdma.library": "fault"}, "gpu02": {"rdma.link": "fault"}}, nodes=["gpu01", "n2"]
    )
    assert (confirmed(found), found.causes[0].area, found.suspects[0].host) == ([("rdma", ["gpu02"])], "rdma", "gpu02")


def test_each_fault_that_cuts_a_path_is_a_cause(diagnose):
    found = diagnose(RETRIES, {"gpu02": {"rdma.link": "fault", "network.arp": "fault"}})
    assert (sorted(area for area, _ in confirmed(found)), found.job.other_faults) == (["network", "rdma"], [])


def test_a_peer_that_errors_name_by_its_address_is_the_node_that_has_it(diagnose):
    text = RETRIES.replace("completion with", "completion from peer 192.0.2.2<4000> with")
    found = diagnose(text, seen={"gpu02": Witness(addresses=["192.0.2.2"])})
    assert [(each.host, each.why) for each in found.suspects] == [("gpu02", "gpu01 could not reach it at 192.0.2.2")]
    unasked = diagnose(text, {"gpu02": None})
    assert unasked.job.notes == ["network stays open: gpu02 could not be asked."]
    assert "First suspect: 192.0.2.2" in render.as_table(unasked)


def test_a_fault_between_sound_nodes_stays_open_and_leads_to_the_fabric_test(diagnose):
    found = diagnose(RETRIES)
    assert found.causes[0].live is None
    assert found.job.next == ["nodemend fabric -i hosts.ini -l gpu01,gpu02 -u admin"]
    assert render.as_table(found).endswith(found.job.next[0])


def test_the_fabric_test_is_for_the_jobs_nodes_however_many(diagnose):
    nodes = [f"node{number}" for number in range(30)]
    command = diagnose(STARTED, dict.fromkeys(nodes, SOUND), nodes=nodes, state="TIMEOUT").job.next[0]
    assert shlex.split(command)[5] == ",".join(nodes)


@pytest.mark.parametrize(
    ("text", "state", "fault", "is_cause"),
    [
        (STARTED, "TIMEOUT", "iommu.acs", True),
        ("", "CANCELLED", "rdma.link", True),
        (STARTED, "RUNNING", "iommu.mode", True),
        (WATCHDOG, "FAILED", "rdma.link", True),
        (WATCHDOG, "COMPLETED", "rdma.link", True),
        (WORKED + WATCHDOG, "FAILED", "hardware.xid", True),
        (WORKED + WATCHDOG, "FAILED", "iommu.acs", False),
        (STARTED, "TIMEOUT", "iommu.next_boot", False),
        (STARTED, "TIMEOUT", "memlock.slurmd", False),
        (STARTED, "COMPLETED", "iommu.acs", False),
        (WORKED, "RUNNING", "rdma.link", False),
        (STARTED, "SUSPENDED", "iommu.mode", False),
        (STARTED, "OUT_OF_MEMORY", "iommu.acs", False),
        ("", "FAILED", "iommu.acs", False),
        (STARTED + OWN_ERROR, "FAILED", "iommu.acs", False),
        (OWN_ERROR + WATCHDOG, "FAILED", "rdma.link", False),
        (STARTED + "torch.OutOfMemoryError: CUDA out of memory.\n", "TIMEOUT", "iommu.acs", False),
    ],
)
def test_a_live_fault_becomes_the_cause_only_of_a_hang_that_it_fits(diagnose, text, state, fault, is_cause):
    found = diagnose(text, {"gpu02": {fault: "fault"}}, state=state)
    assert confirmed(found) == ([(fault.partition(".")[0], ["gpu02"])] if is_cause else [])
    assert (found.exit_code == 1, bool(found.job.other_faults)) == (is_cause, not is_cause)


def test_a_job_on_one_node_does_not_hang_on_its_port(diagnose):
    assert confirmed(diagnose(STARTED, {"gpu01": {"rdma.link": "fault"}}, nodes=["gpu01"], state="TIMEOUT")) == []


def test_the_repair_is_for_the_confirmed_nodes_and_a_nodes_text_cannot_move_the_cursor(diagnose):
    found = diagnose(STARTED, {"gpu02": {"iommu.mode": "fault", "shm.size": "fault"}}, state="TIMEOUT", name="\x1b[2J")
    assert found.job.next == ["nodemend repair -i hosts.ini -l gpu02 -u admin --only iommu --allow reboot"]
    assert "\x1b[2J" not in render.as_table(found) + render.as_markdown(found)


def test_an_xid_in_the_nodes_log_is_the_cause_and_outlasts_a_reboot(diagnose):
    seen = {"gpu02": Witness(logs=[Text("kernel log", XID)])}
    for hosts, live in (({"gpu02": {"hardware.xid": "fault"}}, "confirmed"), ({}, None)):
        cause = diagnose(WATCHDOG, hosts, seen).causes[0]
        assert (cause.area, cause.hosts, cause.live) == ("hardware", ["gpu02"], live)


def test_a_job_that_ended_well_has_no_cause_in_its_nodes_logs(diagnose):
    seen = {"gpu02": Witness(logs=[Text("kernel log", XID)])}
    found = diagnose(WORKED, {"gpu02": {"hardware.xid": "fault"}}, seen, state="COMPLETED")
    assert (found.causes, found.exit_code, len(found.job.other_faults)) == ([], 0, 1)


def test_the_failed_node_is_blamed_and_not_the_one_that_reported_it(diagnose):
    text = "slurmstepd-gpu01: error: *** JOB 7 ON gpu01 CANCELLED AT 2026-07-01T12:00:00 DUE TO NODE FAILURE ***\n"
    for output in (text, ""):
        found = diagnose(output, {"gpu02": None}, state="NODE_FAIL", failed_nodes=["gpu02"])
        assert [(cause.area, cause.hosts, cause.live) for cause in found.causes] == [("slurmd", ["gpu02"], None)]
        assert (found.suspects[0].host, found.exit_code) == ("gpu02", 1)


def test_a_node_that_was_not_asked_matters_only_while_something_is_unexplained(diagnose):
    assert diagnose(WATCHDOG, {"gpu02": None}).exit_code == 3
    assert diagnose(WATCHDOG, nodes=["gpu01", "elsewhere"]).exit_code == 3
    assert diagnose(WORKED, {"gpu02": None}, state="COMPLETED").exit_code == 0


def test_a_job_that_slurm_has_as_failed_never_looks_healthy(diagnose):
    assert (diagnose(WORKED).healthy, diagnose(WORKED, state="COMPLETED").healthy) == (False, True)


def test_ras_names_a_node_by_its_address_and_the_larger_side_is_believed(diagnose):
    def view(address, missing):
        return Ras("stuck", "missing", [Laggard(address, 5, 1, "does not answer")], missing)

    seen = {
        "gpu01": Witness(ras=view("192.0.2.2", 1), addresses=["192.0.2.1", "172.17.0.1"]),
        "gpu02": Witness(ras=view("192.0.2.1", 4), addresses=["192.0.2.2", "172.17.0.1"]),
    }
    assert [(each.host, each.rank) for each in diagnose(WORKED, seen=seen, state="RUNNING").suspects] == [("gpu02", 5)]
    seen["gpu02"].ras.missing = 1
    assert diagnose(WORKED, seen=seen, state="RUNNING").suspects == []


def test_a_job_that_ras_sees_at_work_does_not_hang(diagnose):
    seen = {"gpu01": Witness(ras=Ras("moving", "at work"))}
    assert confirmed(diagnose(STARTED, {"gpu02": {"iommu.acs": "fault"}}, seen, state="RUNNING")) == []


def test_the_output_comes_from_another_node_when_the_first_is_gone(diagnose):
    seen = {"gpu02": Witness(outputs={"0": [Text("/out", MEMLOCK)]})}
    found = diagnose("", {"gpu01": None}, seen, outputs=[["/nonexistent/out"]])
    assert (found.job.files, found.causes[0].area) == (["gpu02:/out"], "memlock")


def test_a_node_with_two_names_is_seen_once(diagnose):
    text = MEMLOCK.replace("gpu01", "gpu02") + "srun: error: n2: task 1: Exited with exit code 1\n"
    assert [host.name for host in diagnose(text, nodes=["n2"]).seen.hosts] == ["gpu02"]
