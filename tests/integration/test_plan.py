"""A saved plan on real nodes: what was reviewed is done, and nothing else."""

import json
import subprocess

import pytest

from lab import NodeSpec
from support.cluster import OVERRIDE, break_slurmd, live_limit, slurm_state

LIMIT = ("-e", "memlock_limit=8192")
LOW_LOGINS = "/etc/security/limits.d/low.conf"
NCCL_CONF = "/etc/nccl.conf"


@pytest.fixture(scope="module")
def lab(start_module_lab):
    return start_module_lab(NodeSpec("gpu01", slurm=["controller", "compute"]), NodeSpec("gpu02", slurm=["compute"]))


@pytest.fixture
def plan(tmp_path):
    return str(tmp_path / "plan.json")


def by_name(result):
    return {node["name"]: node for node in result.json()["nodes"]}


def reasons(node):
    return " ".join(held["reason"] for held in node["deferred"])


def test_a_fault_that_appears_after_the_plan_was_saved_is_not_touched(lab, plan):
    steady, drifting = lab["gpu01"], lab["gpu02"]
    for node in lab:
        break_slurmd(node, needs_drain=False)
    before = steady.manifest()
    saved = lab.nodemend("repair", "--dry-run", "--save-plan", plan, *LIMIT)
    assert "Saved the plan for 2 hosts" in saved.stderr
    assert steady.manifest() == before

    drifting.put(LOW_LOGINS, "* - memlock 64\n")
    before = drifting.manifest()
    try:
        applied = lab.nodemend("repair", "--plan", plan, "--format", "json")
        assert (drifting.manifest(), live_limit(drifting), live_limit(steady)) == (before, 64, 8192), applied.stderr
    finally:
        drifting.run(f"rm {LOW_LOGINS}")
    nodes = by_name(applied)
    assert (applied.rc, nodes["gpu01"]["outcome"], nodes["gpu02"]["outcome"]) == (1, "repaired", "deferred")
    assert "memlock.pam is new" in reasons(nodes["gpu02"])
    assert (nodes["gpu02"]["changes"], len(nodes["gpu01"]["changes"])) == ([], 3)


def test_the_playbook_saves_a_plan_and_leaves_alone_a_host_that_had_no_work(lab, plan):
    planned, healthy = lab["gpu02"], lab["gpu01"]
    break_slurmd(planned, needs_drain=False)
    healthy.run(f"rm -f {OVERRIDE} && systemctl daemon-reload && systemctl restart slurmd")
    lab.playbook("nodemend.gpu.repair", "--check", "-e", f"nodemend_save_plan={plan}", *LIMIT, check=False)
    break_slurmd(healthy, needs_drain=False)
    applied = lab.playbook("nodemend.gpu.repair", "-e", f"nodemend_plan={plan}", *LIMIT, check=False)
    assert (applied.rc, live_limit(planned), live_limit(healthy)) == (2, 8192, 64), applied.stdout
    assert "the saved plan has no work for this host: it had no work" in applied.stdout


def test_a_file_that_changes_during_the_drain_is_not_written_and_the_node_returns(lab, plan):
    controller, node = lab["gpu01"], lab["gpu02"]
    break_slurmd(node)
    node.put(NCCL_CONF, "# as reviewed\n")
    settings = json.dumps({"nccl_settings": {"NCCL_DEBUG": "WARN"}})
    lab.nodemend("repair", "-l", "gpu02", "--dry-run", "--save-plan", plan, "--allow", "drain", "-e", settings, *LIMIT)
    controller.run("sbatch -w gpu02 -o /dev/null --wrap 'sleep 600'")
    controller.wait_for("squeue -ht running | grep -q gpu02")
    argv = lab.command("nodemend", "repair", "-l", "gpu02", "--plan", plan, "--format", "json")
    with subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True) as applying:
        try:
            controller.wait_for("sinfo -hN -n gpu02 -o %T | grep -q draining", timeout=120)
            node.put(NCCL_CONF, "# edited meanwhile\n")
        finally:
            controller.run("scancel --user root")
        (result,) = json.loads(applying.communicate(timeout=300)[0])["nodes"]
    assert (node.read(NCCL_CONF), live_limit(node)) == ("# edited meanwhile\n", 64)
    assert (result["outcome"], slurm_state(controller, "gpu02")[0]) == ("deferred", "idle"), result
    assert f"{NCCL_CONF} has changed" in reasons(result)
