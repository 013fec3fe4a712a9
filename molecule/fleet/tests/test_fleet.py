"""Three runs on one busy cluster, in this order: a careless play, a failing canary, and the rollout."""

import re
from pathlib import Path
from types import SimpleNamespace

import pytest

from support.cluster import live_limit, slurm_state

BATCH = 2
IDLE = ["gpu06", "gpu07", "gpu08"]
ADMINS_REASON = "fan 3 is noisy, ticket 4711"
# It is still running when the drain begins, and for some seconds after.
ENDS_IN_TIME = "until sinfo -hn gpu02 -o %T | grep -q drain; do sleep 1; done; sleep 5; touch /tmp/finished"


def outcomes(result):
    return {node["name"]: node["outcome"] for node in result.json()["nodes"]}


def node_of(result, name):
    return next(node for node in result.json()["nodes"] if node["name"] == name)


def drains(lab):
    """From slurmctld's own log: each node that was taken out (True) or given back (False), in order."""
    events = re.findall(r"update_node: node (\S+) state set to (\w+)", lab["ctl"].read("/var/log/slurm/slurmctld.log"))
    return [(name, state.startswith("DRAIN")) for name, state in events]


@pytest.fixture(scope="module")
def cluster(lab):
    ctl = lab["ctl"]
    for name, script in (("gpu01", "sleep 900"), ("gpu02", ENDS_IN_TIME), ("gpu03", "sleep 900")):
        ctl.run(f"sbatch -w {name} -J on-{name} -D /tmp -o /dev/null --wrap '{script}'", user="researcher")
    ctl.wait_for("test $(squeue -ht running | wc -l) = 3")
    ctl.run(f"scontrol update NodeName=gpu05 State=DRAIN Reason='{ADMINS_REASON}'")
    return SimpleNamespace(
        admins_line=ctl.output("scontrol show node gpu05 | grep Reason="),
        healthy=(lab["gpu01"].manifest(), lab["gpu01"].output("pidof slurmd")),
    )


@pytest.fixture(scope="module")
def careless(lab, cluster):
    before = drains(lab)
    result = lab.playbook(str(Path(__file__).parents[1] / "no_serial.yml"), "-e", "nodemend_allow=drain", check=False)
    return SimpleNamespace(result=result, drains=drains(lab)[len(before) :])


@pytest.fixture(scope="module")
def canary(lab, careless):
    failing = '{"nodemend_site_command": "echo burn-in failed; exit 1"}'
    result = lab.nodemend("repair", "--yes", "--allow", "drain", "--format", "json", "-e", failing)
    limits = {name: live_limit(lab[name]) for name in ("gpu02", "gpu03", "gpu05", "gpu06")}
    check = lab.nodemend("check", "-l", "gpu04", "--only", "rdma", "--format", "json")
    return SimpleNamespace(result=result, state=slurm_state(lab["ctl"], "rack2-a"), limits=limits, check=check)


@pytest.fixture(scope="module")
def rollout(lab, canary):
    before = drains(lab)
    passing = ("-e", "nodemend_site_command=true")
    result = lab.nodemend("repair", "--yes", "--allow", "drain", "--batch", str(BATCH), "--format", "json", *passing)
    return SimpleNamespace(result=result, drains=drains(lab)[len(before) :])


def test_a_play_without_serial_drains_nothing(careless):
    assert careless.result.rc != 0
    assert "7 hosts would be drained at once" in " ".join((careless.result.stdout + careless.result.stderr).split())
    assert careless.drains == []


def test_a_failed_canary_stops_the_rollout(canary):
    assert canary.result.rc == 1
    not_reached = dict.fromkeys(("gpu02", "gpu03", "gpu05", *IDLE), "not_reached")
    assert outcomes(canary.result) == {"ctl": "untouched", "gpu01": "untouched", "gpu04": "failed", **not_reached}
    assert set(canary.limits.values()) == {64}


def test_a_failed_node_stays_drained_with_the_cause_as_its_reason(canary):
    assert canary.state == ("drained", "nodemend: nodemend_site_command failed: burn-in failed")


def test_a_node_that_we_left_drained_is_pending_whatever_only_says(canary):
    assert (canary.check.rc, node_of(canary.check, "gpu04")["status"]) == (1, "pending")


def test_each_node_ends_as_it_should(rollout, lab):
    repaired = dict.fromkeys(("gpu02", "gpu04", "gpu05", *IDLE), "repaired")
    assert outcomes(rollout.result) == {"ctl": "untouched", "gpu01": "untouched", "gpu03": "deferred", **repaired}
    assert {name: live_limit(lab[name]) for name in repaired} == dict.fromkeys(repaired, 8192)
    assert rollout.result.rc == 1


def test_jobs_get_the_new_limit(rollout, lab):
    assert lab["ctl"].output("srun -w rack2-a,gpu06 -N2 bash -c 'ulimit -l'", user="researcher") == "8192\n8192"


def test_no_job_is_lost(rollout, lab):
    assert lab["gpu02"].succeeds("test -e /tmp/finished")
    assert lab["ctl"].output("squeue -ht running -o %j | sort").split() == ["on-gpu01", "on-gpu03"]
    assert all(lab[name].succeeds("pgrep -fx 'sleep 900'") for name in ("gpu01", "gpu03"))


def test_a_node_that_stays_busy_is_given_back(rollout, lab):
    assert slurm_state(lab["ctl"], "gpu03") == ("mixed", "none")
    assert "(nodemend_drain_timeout): Slurm job" in node_of(rollout.result, "gpu03")["deferred"][0]["reason"]


def test_never_more_nodes_are_out_than_the_batch(rollout):
    out, most = {"rack2-a"}, 0  # The failed canary.
    for name, taken in rollout.drains:
        (out.add if taken else out.discard)(name)
        most = max(most, len(out))
    assert most == BATCH
    assert out == set()


def test_idle_nodes_go_first_and_each_is_drained_once(rollout):
    taken = [name for name, taken in rollout.drains if taken]
    assert (sorted(taken[:3]), taken[3:]) == (IDLE, ["gpu02", "gpu03"])


def test_an_admins_drain_stays_with_its_reason_author_and_time(rollout, cluster, lab):
    assert lab["ctl"].output("scontrol show node gpu05 | grep Reason=") == cluster.admins_line
    assert slurm_state(lab["ctl"], "gpu05") == ("drained", ADMINS_REASON)
    (note,) = node_of(rollout.result, "gpu05")["notes"]
    assert ADMINS_REASON in note
    assert note.endswith("scontrol update NodeName=gpu05 State=RESUME")


def test_a_healthy_node_is_untouched(rollout, cluster, lab):
    assert (lab["gpu01"].manifest(), lab["gpu01"].output("pidof slurmd")) == cluster.healthy
    assert not lab["gpu01"].succeeds("test -e /var/lib/nodemend")
