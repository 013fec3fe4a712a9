"""The fabric test beside jobs, under a drain, and when a node or the controller dies. Real Slurm, over TCP."""

import contextlib
import json
import os
import pty
import signal
import subprocess

import pytest

from lab.node import Result
from support.fabric_lab import LISTENERS, QUICK, as_admin, cluster, compute, probe, trouble

#: Long enough for the test to act during a round.
SLOWLY = ("-e", "nodemend_fabric_seconds=4")


@pytest.fixture(scope="module")
def lab(start_module_lab):
    return start_module_lab(*cluster(4))


@pytest.fixture(autouse=True)
def _nothing_is_left(lab):
    yield
    lab["ctl"].run("scancel --user=researcher")
    for node in compute(lab):
        node.wait_for(f"! {LISTENERS} && ! ls /var/lib/nodemend/*.json", timeout=15)
    lab["ctl"].wait_for("[ $(sinfo -hN -t idle -o %t | grep -cx idle) = 4 ]")


def start_job(lab, name):
    lab["ctl"].run(f"sbatch -w {name} -o /dev/null --wrap 'sleep 600'", user="researcher")
    lab[name].wait_for("pgrep -u researcher sleep")


def kill_listeners(*nodes):
    for node in nodes:
        node.run(f"kill -9 $({LISTENERS} | grep -Po 'pid=\\K[0-9]+')")


def drained(lab):
    return lab["ctl"].output("sinfo -hN -t drain -o %N").split()


@contextlib.contextmanager
def until(command, word, stdin=subprocess.DEVNULL):
    """The running process, once its standard error has had `word`."""
    with subprocess.Popen(
        ["env", "--default-signal=INT", *command],
        stdin=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            assert any(word in line for line in process.stderr)
            yield process
        finally:
            process.kill()


def fabric(lab, *more):
    return lab.command("nodemend", "fabric", "--format", "json", "-l", "compute", *more)


def finished(process):
    stdout, stderr = process.communicate(timeout=600)
    return Result(process.returncode, stdout, stderr)


def test_it_says_what_it_will_send_and_sends_nothing_without_a_yes(lab):
    assert "add --yes or --dry-run" in lab.nodemend("fabric").stderr
    ours, theirs = pty.openpty()
    with until(fabric(lab, *QUICK), "TCP streams at full speed between 4 nodes", theirs) as process:
        os.write(ours, b"n\n")
        result = finished(process)
    assert set(trouble(result).values()) == {"fabric.port skipped left untested: no traffic was sent"}
    with until(fabric(lab, *QUICK), "TCP streams", theirs) as process:
        os.write(ours, b"y\n")
        assert trouble(finished(process)) == {}
    os.close(ours)
    os.close(theirs)


def test_a_node_with_a_job_is_left_out_and_one_that_gets_a_job_is_dropped(lab):
    start_job(lab, "gpu1")
    received = "cat /sys/class/net/eth0/statistics/rx_bytes"
    before = int(lab["gpu1"].output(received))
    with until(fabric(lab, "--yes", *SLOWLY), "Round 2") as process:
        start_job(lab, "gpu3")
        result = finished(process)
    found = trouble(result)
    assert (result.rc, list(found)) == (0, ["gpu1", "gpu3"])
    assert found["gpu1"].startswith("fabric.port skipped left out, because it has a job: Slurm job")
    assert found["gpu3"].startswith("fabric.port skipped its results were dropped, because a job arrived")
    assert "fabric" not in result.json()["nodes"][2]
    assert int(lab["gpu1"].output(received)) - before < 10e6
    assert len(lab["ctl"].output("squeue -h -t running").splitlines()) == 2


def test_idle_nodes_are_held_within_the_budget_and_given_back(lab):
    lab["ctl"].run("scontrol update NodeName=gpu2 State=DRAIN Reason='bad fan'")
    try:
        with until(fabric(lab, "--yes", "--allow", "drain", "--batch", "2", *SLOWLY), "Round 2") as process:
            assert drained(lab) == ["gpu1", "gpu2", "gpu3"]
            result = finished(process)
        assert (trouble(result), lab["ctl"].output("sinfo -hN -t drain -o '%N %E'")) == ({}, "gpu2 bad fan")
    finally:
        lab["ctl"].run("scontrol update NodeName=gpu2 State=RESUME")


@pytest.mark.full
def test_listeners_end_and_give_their_nodes_back_when_the_controller_is_killed(lab):
    brief = ("-e", "nodemend_command_timeout=5")
    with until(fabric(lab, "--yes", "--allow", "drain", "--batch", "100%", *QUICK, *brief), "Round 2") as process:
        assert len(drained(lab)) == 4
        process.kill()
    for node in compute(lab):
        node.wait_for(f"! {LISTENERS}", timeout=300)
    lab["ctl"].wait_for("! sinfo -h -t drain -o %N | grep .")


def test_ctrl_c_gives_the_nodes_back_at_once(lab):
    with until(fabric(lab, "--yes", "--allow", "drain", *SLOWLY), "Round 2") as process:
        assert len(drained(lab)) == 2
        process.send_signal(signal.SIGINT)
        assert (finished(process).rc, drained(lab)) == (130, [])
    kill_listeners(*compute(lab))


def test_the_next_run_gives_back_what_a_dead_one_held(lab):
    with until(fabric(lab, "--yes", "--allow", "drain", "--batch", "1", *SLOWLY), "Round 2") as process:
        process.kill()
    kill_listeners(*compute(lab))
    assert drained(lab) == ["gpu1"]
    assert trouble(as_admin(lab)) == {}
    assert drained(lab) == []


def test_a_node_that_dies_midway_is_unknown_and_its_partners_pass(lab):
    with until(fabric(lab, "--yes", *SLOWLY), "Round 2") as process:
        kill_listeners(lab["gpu4"])
        result = finished(process)
    assert (result.rc, list(trouble(result))) == (3, ["gpu4"])
    assert trouble(result)["gpu4"].startswith("fabric.node unknown it stopped answering in round")


@pytest.mark.full
def test_another_node_takes_over_when_the_conductor_of_a_job_dies(lab, tmp_path):
    (tmp_path / "probe.py").write_text(probe())
    srun = [*lab["ctl"].ssh("researcher"), f"srun -N4 python3 - --fabric --format json {' '.join(SLOWLY)}"]
    with (tmp_path / "probe.py").open() as source, until(srun, "Round 2", source) as process:
        kill_listeners(lab["gpu1"])
        result = finished(process)
    assert list(trouble(result)) == json.loads(result.stdout)["exclude"] == ["gpu1"]


def test_a_node_that_a_live_run_holds_is_left_to_it(lab):
    held = ("--yes", "--allow", "drain", "--batch", "1", "-e", "nodemend_fabric_seconds=60")
    with until(lab.command("nodemend", "fabric", "-l", "gpu1,gpu2", *held), "Round 2") as process:
        result = as_admin(lab, hosts="gpu1")
        assert (result.rc, drained(lab)) == (0, ["gpu1"])
        assert trouble(result)["gpu1"].endswith("is at work on it")
        process.send_signal(signal.SIGINT)
        finished(process)
    kill_listeners(lab["gpu1"], lab["gpu2"])


@pytest.mark.full
def test_a_rerun_whose_tcp_port_is_still_taken_gives_the_node_back_all_the_same(lab):
    fixed = ("-e", "nodemend_fabric_tcp_port=19000")
    with until(fabric(lab, "--yes", "--allow", "drain", "--batch", "1", *SLOWLY, *fixed), "Round 2") as process:
        process.kill()
    assert drained(lab) == ["gpu1"]
    result = as_admin(lab, *fixed)
    assert (result.rc, drained(lab)) == (3, [])
    assert "cannot listen on TCP port 19000: Address already in use" in trouble(result)["gpu1"]
    kill_listeners(*compute(lab))
