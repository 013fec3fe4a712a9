"""A node on which release 0.1.0 left a journal, an unfinished run or its health check."""

import json
import os
import sys
import time

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils import catalogue, health
from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Status
from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance import activation, health_drain, marker, undo
from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance import steps as maintenance
from ansible_collections.nodemend.gpu.plugins.module_utils.survey import survey
from support import driver, network, released, shm, slurmd
from support.released import CODE, LOCK, LOGIN_DROP_IN, MARKER, SLURMD_DROP_IN, SSHD
from support.steps import StandInSlurm, Steps

POLICY = {"memlock_limit": 8192, "nodemend_allow": "drain", "nodemend_settle_timeout": 0}
KILLED_RUN = released.journal("killed")["run"]
BOOT_ID = "/proc/sys/kernel/random/boot_id"


def start_slurmd(node):
    """With the limit that its drop-ins give, and later than anything in the journals."""
    limit = 8 * slurmd.MIB if node.exists(SLURMD_DROP_IN) else 65536
    slurmd.daemon(node, limits={"MEMLOCK": limit}, **slurmd.loaded(str(limit)), ExecMainStartTimestampMonotonic=10**12)


@pytest.fixture
def slurm(node, monkeypatch):
    """A compute node in the boot in which the fixtures were made."""
    for owner, name in ((maintenance, "SETTLE_TIMEOUT"), (activation, "MIN_UPTIME"), (health_drain, "_STAGGER")):
        monkeypatch.setattr(owner, name, 0)
    slurmd.healthy(node)
    shm.healthy(node)
    slurm = StandInSlurm(node)
    slurmd.daemon(node)
    node.put(BOOT_ID, f"{released.BOOT_ID}\n")
    for command in ("daemon-reload", "reset-failed", "stop"):
        node.answer(f"systemctl {command}")
    node.answer("systemctl restart -- slurmd.service", lambda _: start_slurmd(node))
    return slurm


@pytest.fixture
def killed(node, slurm):
    """The drop-in is written, slurmd still has the old limit, and the lock has expired."""
    slurmd.drop_in(node, "LimitMEMLOCK=64K")
    start_slurmd(node)
    released.put(node, "killed")
    node.units["slurmd.service"].update(KillMode="control-group", NeedDaemonReload="yes")
    node.put(LOCK, released.lock(time.time() - 1))
    slurm.state, slurm.reason = "IDLE+DRAIN", released.drain_reason("killed")


def run(node, task, name="r9", write=lambda: None, dead=(), **policy):
    """One host's turn. Returns the last step's result, or the error."""
    steps = Steps(node, task, name, **POLICY, **policy)
    steps.run.update(started="2027-01-01T00:00:00Z", by="admin@admin01", host="n1")
    result = steps("begin", dead=list(dead))
    if "error" in result or not result["plan"]["work"]:
        return result
    if result["plan"]["drain"]:
        steps("drain")
    write()
    for step in ("restore",) * (task == "undo") + ("activate", "verify"):
        result = steps(step)
        if "error" in result:
            return {**steps("release", failure=result["error"]), "error": result["error"]}
    return steps("release")


@pytest.mark.parametrize("boot", [released.BOOT_ID, "a-later-boot"])
def test_undo_restores_the_files_of_an_old_journal(node, slurm, boot):
    released.put(node, "repaired")
    for path in node.glob(f"{released.JOURNALS}/*"):
        document = json.loads(node.read(path))
        document["entries"][1]["before"]["owner"] = [os.getuid(), os.getgid()]
        node.put(path, json.dumps(document))
    node.put(BOOT_ID, boot)
    start_slurmd(node)
    assert b"pam_limits" in node.read_bytes(SSHD)

    assert run(node, "undo")["left_alone"] == []
    assert node.read_bytes(SSHD) == released.sshd_before_the_repair()
    assert not node.exists(SLURMD_DROP_IN)
    assert node.listdir(os.path.dirname(LOGIN_DROP_IN)) == ["site.conf"]
    assert node.units["slurmd.service"]["LimitMEMLOCK"] == "65536"
    assert [each["state"] for each in undo.history(node)] == ["undone"]


def test_the_history_has_every_entry_of_the_old_journals_before_those_of_a_new_run(node):
    trees = ("repaired", "healthcheck")
    for tree in trees:
        released.put(node, tree)
    with node.writer("r9") as writer:
        writer.write("/etc/x.conf", "new", "add a file")
    old = [(each["run"], [entry["summary"] for entry in each["entries"]]) for each in map(released.journal, trees)]
    assert [(each["run"], each["changes"]) for each in undo.history(node)] == [*old, ("r9", ["add a file"])]


def test_undo_removes_an_old_health_check(node, slurm):
    released.put(node, "healthcheck")
    node.symlink(released.TIMER_LINK, released.TIMER)
    assert run(node, "undo")["left_alone"] == []
    assert [path for path in released.files("healthcheck") if node.exists(path)] == node.glob(f"{released.JOURNALS}/*")
    assert (node.readlink(released.TIMER_LINK), node.exists(os.path.dirname(CODE))) == (None, False)
    assert "systemctl stop nodemend-health.timer" in node.ran


@pytest.mark.usefixtures("killed")
class TestAnUnfinishedRun:
    def test_it_is_reported(self, node):
        finding = node.findings(**POLICY)["maintenance.unfinished"]
        assert (finding.status, list(finding.evidence)) == (Status.PENDING, [f"{MARKER}: run {KILLED_RUN}"])

    def test_every_key_of_its_marker_is_read(self, node):
        written, read = json.loads(node.read(MARKER)), vars(marker.read(node))
        assert written.pop("format") == 1
        assert written.pop("baseline").items() <= read["baseline"].items()
        assert written.items() <= read.items()

    @pytest.mark.parametrize("since", ["nothing", "restart", "reboot"])
    def test_a_repair_finishes_it_and_resumes_the_node(self, node, slurm, since):
        if since != "nothing":
            start_slurmd(node)
        if since == "reboot":
            node.put(BOOT_ID, "a-later-boot")
        assert "error" not in run(node, "repair")
        assert (slurm.updates, slurm.state, node.exists(MARKER), node.exists(LOCK)) == (
            ["RESUME"],
            "IDLE",
            False,
            False,
        )
        assert node.units["slurmd.service"]["LimitMEMLOCK"] == str(8 * slurmd.MIB)

    def test_an_undo_takes_it_back_and_resumes_the_node(self, node, slurm):
        assert "error" not in run(node, "undo")
        assert (slurm.state, node.exists(MARKER), node.exists(SLURMD_DROP_IN)) == ("IDLE", False, False)

    def test_its_lock_holds_until_the_run_is_seen_to_be_dead(self, node, slurm):
        node.put(LOCK, released.lock(time.time() + 600))
        assert f"run {KILLED_RUN} (process" in run(node, "repair")["error"]
        assert slurm.updates == []
        assert "error" not in run(node, "repair", dead=[KILLED_RUN])
        assert slurm.updates == ["RESUME"]

    def test_a_node_that_has_become_worse_stays_out(self, node, slurm):
        node.file("/dev/shm").chmod(0o755)
        assert "shm.mode is worse than before" in run(node, "repair", nodemend_only=["memlock"])["error"]
        assert "DRAIN" in slurm.state

    def test_a_warning_from_a_check_that_the_old_release_lacked_does_not_keep_the_node_out(self, node, slurm):
        driver.healthy(node)
        network.healthy(node)
        driver.persistence_off(node)
        assert node.finding("driver.persistence").status == Status.WARN
        assert run(node, "repair").get("error") is None
        assert slurm.state == "IDLE"

    def test_a_fault_from_such_a_check_does(self, node, slurm):
        driver.healthy(node)
        network.healthy(node)
        node.file("/dev/nvidia-uvm").unlink()
        assert "driver.devices" in run(node, "repair", nodemend_only=["memlock"])["error"]
        assert "DRAIN" in slurm.state

    def test_so_does_a_warning_from_a_check_that_had_passed(self, node, slurm):
        document = json.loads(node.read(MARKER))
        document["baseline"]["statuses"]["shm.remove_ipc"] = "ok"
        node.put(MARKER, json.dumps(document))
        shm.logind(node, removes_ipc=True)
        node.file("/etc/systemd/logind.conf").unlink()
        assert "shm.remove_ipc is worse than before" in run(node, "repair")["error"]


@pytest.fixture
def old_health(node, slurm, monkeypatch):
    """Runs the program that 0.1.0 installed, with `--drain` and on the fake node. Returns its exit code."""
    program = {"__name__": "installed"}
    exec(compile(released.files("healthcheck")[CODE], CODE, "exec"), program)
    monkeypatch.setattr(sys, "meta_path", [program["Importer"](), *sys.meta_path])
    from nodemend_probe import health as old
    from nodemend_probe.node import Node, Result

    def view():
        seen = Node(node.root)
        for name in ("environ", "is_root", "arch", "kernel", "hostname", "statvfs"):
            setattr(seen, name, getattr(node, name))
        seen.execute = lambda argv, *_, **__: Result(*node.execute(argv)[:3])
        return seen

    monkeypatch.setattr(old, "Node", view)
    yield lambda: old.main(["--drain"], program["DEFAULTS"])
    for name in [name for name in sys.modules if name.startswith("nodemend_probe")]:
        del sys.modules[name]


def test_the_old_health_check_leaves_a_new_repair_alone_at_every_step(node, slurm, old_health):
    slurmd.drop_in(node, "LimitMEMLOCK=64K")
    start_slurmd(node)
    node.units["slurmd.service"]["KillMode"] = "control-group"
    steps = Steps(node, nodemend_reason="ticket 88", **POLICY)
    steps.run.update(started="2027-01-01T00:00:00Z", by="admin@admin01", host="n1")
    steps("begin")
    assert (old_health(), slurm.updates) == (1, [])

    steps("drain")
    reason = slurm.reason
    assert reason.endswith("by admin@admin01: ticket 88")
    with node.writer("r9") as writer:
        writer.write(SLURMD_DROP_IN, "[Service]\nLimitMEMLOCK=8192K\n", "raise it", activation=["restart:slurmd"])
    start_slurmd(node)
    assert (old_health(), slurm.reason) == (1, reason)

    # The run has died. Only its marker now says that the node is not ready.
    node.file(LOCK).unlink()
    assert (old_health(), slurm.reason) == (1, reason)

    assert "error" not in run(node, "repair", "r10")
    assert (old_health(), slurm.updates) == (0, ["DRAIN", "RESUME"])


@pytest.mark.parametrize("lifted_by", ["repair", "new health check", "old health check"])
def test_a_drain_by_the_old_health_check_is_lifted(node, slurm, old_health, lifted_by):
    def mend():
        node.file("/dev/shm").chmod(0o1777)

    def new_health():
        node.forget()
        policy = catalogue.policy_from({})
        health.steer(node, policy, survey(node, policy))

    node.file("/dev/shm").chmod(0o755)
    assert (old_health(), slurm.reason) == (1, released.drain_reason("healthcheck"))
    new_health()
    assert slurm.updates == ["DRAIN"]
    if lifted_by == "repair":
        assert "error" not in run(node, "repair", write=mend)
    else:
        mend()
        (new_health if lifted_by == "new health check" else old_health)()
    assert (slurm.updates, slurm.state) == (["DRAIN", "RESUME"], "IDLE")
