"""What goes wrong during a run. Each time the report is true, and the next run finishes the work."""

import json
import os
import random
import shlex
import subprocess
from pathlib import Path

import pytest

from lab import NodeSpec, wait_until
from lab.manifests import differences
from support.cluster import break_slurmd, live_limit, slurm_state

POLICY = ("-e", "memlock_limit=8192", "--format", "json")
REPAIR = ("repair", "--yes", "--allow", "drain", "--only", "memlock,slurmd", *POLICY)
DROP_IN = "/etc/systemd/system/slurmd.service.d/zz-nodemend-memlock.conf"
ACTIVATE = "Reload and restart what needs it, check again and give the node back"
#: NODEMEND_KILL_POINTS=all tries every task boundary.
SAMPLE, SEED = 4, 20261225


@pytest.fixture(scope="module")
def cluster(start_module_lab):
    return start_module_lab(NodeSpec("gpu01", slurm=["controller", "compute"], privileged=True))


@pytest.fixture
def node(cluster):
    node = cluster["gpu01"]
    node.run("scancel -u researcher; scontrol update NodeName=gpu01 State=RESUME; true")
    node.wait_for('test -z "$(squeue -h)"')
    break_slurmd(node)
    return node


@pytest.fixture
def sabotaged(cluster, tmp_path):
    """Start the repair in a process group of its own, with a command that runs just before one task."""
    started = []

    def start(at="", command="true"):
        environment = {
            **os.environ,
            "ANSIBLE_CALLBACK_PLUGINS": str(Path(__file__).with_name("callback_plugins")),
            "SABOTEUR_LOG": str(tmp_path / "tasks"),
            "SABOTEUR_AT": str(at),
            "SABOTEUR_COMMAND": command,
        }
        argv = cluster.command("nodemend", *REPAIR)
        # A shell starts a background job with SIGINT ignored, and its children inherit that.
        argv = ["env", "--default-signal=INT", *argv]
        started.append(subprocess.Popen(argv, env=environment, stdout=subprocess.PIPE, start_new_session=True))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def reported(process):
    (node,) = json.loads(process.communicate(timeout=180)[0])["nodes"]
    return node


def assert_the_next_run_finishes(cluster, node):
    result = cluster.nodemend(*REPAIR)
    assert result.rc == 0, result.stdout + result.stderr
    assert (live_limit(node), slurm_state(node, "gpu01")) == (8192, ("idle", "none"))
    assert not node.succeeds("test -e /var/lib/nodemend/maintenance.json")


def test_a_controller_killed_at_a_task_boundary_is_finished_by_the_next_run(cluster, node, sabotaged, tmp_path):
    assert reported(sabotaged())["outcome"] == "repaired"
    expected, tasks = node.manifest(["/etc"]), (tmp_path / "tasks").read_text().splitlines()
    points = range(1, len(tasks) + 1)
    if os.environ.get("NODEMEND_KILL_POINTS") != "all":
        # Those from the lock to the release; before and after them there is little to break.
        locked = range(tasks.index("Do the work") + 1, tasks.index("Publish the result") + 2)
        points = random.Random(SEED).sample(locked, SAMPLE)
    for point in points:
        print(f"killed before task {point} of {len(tasks)}: {tasks[point - 1]}")
        break_slurmd(node)
        assert sabotaged(point, "kill -9 0").wait(180) == -9
        assert_the_next_run_finishes(cluster, node)
        assert differences(expected, node.manifest(["/etc"])) == []
        assert node.output("cat /var/lib/nodemend/journal/* | grep -c '\"kind\"'") == "1"


def test_ctrl_c_reports_where_the_node_stands(cluster, node, sabotaged):
    process = sabotaged(ACTIVATE, "trap '' INT; kill -INT 0")
    report = reported(process)
    assert (process.returncode, report["outcome"], report["changed"]) == (130, "failed", True)
    assert "may be drained" in report["error"]
    assert slurm_state(node, "gpu01")[1].startswith("nodemend: ")
    assert_the_next_run_finishes(cluster, node)


def test_a_lost_connection_is_reported(cluster, node, sabotaged):
    cut = shlex.join([*node.ssh(), "systemctl stop ssh; pkill sshd"])
    try:
        report = reported(sabotaged(ACTIVATE, f"{cut}; true"))
    finally:
        subprocess.run(["podman", "exec", cluster.container_id("gpu01"), "systemctl", "start", "ssh"], check=True)
    assert (report["status"], report["outcome"]) == ("unreachable", "failed")
    assert "may still be locked and drained" in report["notes"][0]
    assert_the_next_run_finishes(cluster, node)


def test_a_full_disk_leaves_no_half_written_file(cluster, node):
    directory = os.path.dirname(DROP_IN)
    node.run(f"cp {directory}/override.conf /tmp && mount -t tmpfs -o size=4k full {directory}")
    try:
        node.run(f"cp -p /tmp/override.conf {directory}")
        (report,) = cluster.nodemend(*REPAIR).json()["nodes"]
        assert node.output(f"ls -A {directory}") == "override.conf"
    finally:
        node.run(f"umount {directory}")
    assert report["outcome"] == "failed"
    assert "No space left on device" in report["error"]
    assert_the_next_run_finishes(cluster, node)


def test_a_second_run_is_kept_off_and_a_killed_one_stops_working(cluster, node, sabotaged):
    node.run("sbatch -o /dev/null --wrap 'sleep 600'", user="researcher")
    node.wait_for("squeue -ht running | grep -q .")
    first = sabotaged()
    wait_until(lambda: slurm_state(node, "gpu01")[0] == "draining", "the drain", 90)
    (second,) = cluster.nodemend(*REPAIR).json()["nodes"]
    assert (second["outcome"], second["changed"]) == ("failed", False)
    assert "holds this node until" in second["error"]

    first.kill()  # Only nodemend itself, as the OOM killer would.
    first.wait()
    node.run("scancel -u researcher")
    assert_the_next_run_finishes(cluster, node)


def test_a_node_is_not_known_to_be_empty_while_slurm_cannot_be_asked(cluster, node):
    node.run("systemctl stop slurmctld")
    try:
        (report,) = cluster.nodemend(*REPAIR, "-e", "nodemend_command_timeout=5").json()["nodes"]
    finally:
        node.run("systemctl start slurmctld")
    assert (report["outcome"], live_limit(node)) == ("deferred", 64)
    assert "not known to be empty" in report["deferred"][0]["reason"]


def test_undo_keeps_a_damaged_journal_and_a_file_that_has_changed(cluster, node):
    undo = ("undo", "--yes", "--allow", "drain", *POLICY)
    before = node.manifest(["/etc"])
    assert_the_next_run_finishes(cluster, node)
    journal = node.output("ls /var/lib/nodemend/journal/*")
    node.run(f"cp -p {journal} /tmp/journal && truncate -s 100 {journal}")
    damaged = cluster.nodemend(*undo)
    assert damaged.rc == 1
    assert f"{journal} is damaged" in damaged.json()["nodes"][0]["error"]
    assert node.output(f"wc -c <{journal}") == "100"

    node.run(f"cp -p /tmp/journal {journal} && cp -p {DROP_IN} /tmp/ours && echo '# mine' >>{DROP_IN}")
    changed = cluster.nodemend(*undo)
    assert changed.rc == 1
    assert f"{DROP_IN} has changed since" in changed.json()["nodes"][0]["error"]
    assert node.read(DROP_IN).endswith("# mine\n")
    assert slurm_state(node, "gpu01") == ("idle", "none")

    node.run(f"cp -p /tmp/ours {DROP_IN}")
    assert cluster.nodemend(*undo).rc == 0
    assert (differences(before, node.manifest(["/etc"])), live_limit(node)) == ([], 64)
