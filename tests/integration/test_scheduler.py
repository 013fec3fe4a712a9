"""Real Slurm has the last word on a node, and the budget counts what every run has taken out."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from lab import NodeSpec, slurm, wait_until
from support.cluster import break_slurmd, live_limit, slurm_state

POLICY = ("-e", "memlock_limit=8192", "--format", "json")
ONLY = ("--only", "memlock.slurmd,slurmd")
DRAIN = ("--allow", "drain")
FAILING = ("-e", "nodemend_site_command='exit 7'")
COMPUTE = ["gpu01", "gpu02", "gpu03"]
CONF = "/etc/slurm/slurm.conf"
MARKER = "/var/lib/nodemend/maintenance.json"


@pytest.fixture(scope="module")
def lab(start_module_lab):
    """Slurm 24.11, which replaces a drained node's reason when it rejects the node."""
    settings = {"Epilog": "/etc/slurm/epilog", "TmpFS": "/scratch", "PropagateResourceLimitsExcept": "MEMLOCK"}
    lab = start_module_lab(
        NodeSpec("ctl", image="debian13", slurm=["controller"], slurm_conf=settings),
        *(NodeSpec(name, image="debian13", slurm=["compute"]) for name in COMPUTE),
    )
    for node in lab:
        node.put("/etc/slurm/epilog", "#!/bin/sh\n! test -e /tmp/fail\n", mode=0o755)
        # The lab lets slurm.conf overrule the hardware, and then no registration is ever rejected.
        node.run(f"ln -s /tmp /scratch; sed -i '/^SlurmdParameters/d; s/CPUs=4/CPUs=1 TmpDisk=1/' {CONF}")
    lab["ctl"].run("systemctl restart slurmctld")
    return lab


@pytest.fixture(autouse=True)
def in_service(lab):
    """Each node is idle, and has a fault whose remedy needs a drain."""
    lab["ctl"].run("scancel -u researcher")

    def reset(name):
        lab[name].run("rm -f /tmp/fail; ln -sfn /tmp /scratch; systemctl enable slurmd")
        break_slurmd(lab[name])
        lab["ctl"].wait_for(f"! scontrol show node {name} | grep -q INVALID_REG")
        if lab["ctl"].succeeds(f"scontrol update NodeName={name} State=RESUME"):
            lab[name].run("systemctl restart slurmd")  # It registers at once, and not at the next ping.

    with ThreadPoolExecutor() as pool:
        list(pool.map(reset, COMPUTE))
    slurm.wait_until_idle(lab["ctl"], lab.clusters["ctl"])


def repair(lab, *arguments):
    result = lab.nodemend("repair", "--yes", *ONLY, *POLICY, *arguments)
    assert result.stdout, result.stderr
    return {node["name"]: node for node in result.json()["nodes"] if node["name"] != "ctl"}


def outcomes(nodes):
    return [node["outcome"] for node in nodes.values()]


def drained(lab):
    return [name for name in COMPUTE if slurm_state(lab["ctl"], name)[0].startswith(("drain", "inval"))]


def start_job(lab, name):
    lab["ctl"].run(f"sbatch -w {name} -D /tmp -o /dev/null --wrap 'sleep 600'", user="researcher")
    lab[name].wait_for("pgrep -fx 'sleep 600'")


def test_a_node_whose_epilog_fails_during_our_drain_stays_out_with_that_reason(lab):
    start_job(lab, "gpu01")
    with ThreadPoolExecutor() as pool:
        running = pool.submit(repair, lab, *DRAIN, "-l", "gpu01")
        wait_until(lambda: drained(lab), "the drain", 120)
        lab["gpu01"].run("touch /tmp/fail; scancel -u researcher")
    state, reason = slurm_state(lab["ctl"], "gpu01")
    assert (state, re.sub(r"\d+", "N", reason)) == ("drained", "Epilog error: [job N] epilog failed status=N:N")
    assert outcomes(running.result()) == ["failed"]

    (again,) = repair(lab, *DRAIN, "-l", "gpu01").values()
    assert (again["status"], slurm_state(lab["ctl"], "gpu01")) == ("fault", (state, reason))


def test_a_node_that_slurm_rejects_fails_and_no_repeated_run_takes_another(lab):
    for name in COMPUTE:
        lab[name].run("ln -sfn /proc /scratch")
    first = repair(lab, *DRAIN, "--batch", "1")
    assert outcomes(first) == ["failed", "not_reached", "not_reached"]
    assert "Slurm rejects gpu01: Low TmpDisk" in first["gpu01"]["error"]
    assert "State=RESUME" not in " ".join(first["gpu01"]["notes"])

    assert outcomes(repair(lab, *DRAIN, "--batch", "1")) == ["failed", "deferred", "deferred"]
    assert drained(lab) == ["gpu01"]


def test_a_slurmd_that_is_gone_at_the_end_keeps_the_node_ours_until_it_is_back(lab):
    node = lab["gpu01"]
    gone = ("-e", "nodemend_site_command='systemctl disable --now slurmd'")
    (report,) = repair(lab, *DRAIN, "-l", "gpu01", *gone).values()
    assert (report["outcome"], node.succeeds(f"test -e {MARKER}"), drained(lab)) == ("failed", True, ["gpu01"])
    assert "slurmd is not running" in report["error"]

    node.run("systemctl start slurmd")
    assert outcomes(repair(lab, "-l", "gpu01")) == ["repaired"]
    assert drained(lab) == []


def test_parallel_runs_share_the_budget_and_an_undo_does_not_skip_the_sites_test(lab):
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda name: repair(lab, *DRAIN, "--batch", "1", "-l", name, *FAILING), COMPUTE[:2]))
    assert sorted(outcomes(runs[0]) + outcomes(runs[1])) == ["deferred", "failed"]
    (failed,) = drained(lab)

    undone = lab.nodemend("undo", "--yes", *DRAIN, *POLICY, "-l", failed)
    assert (undone.rc, drained(lab)) == (1, [failed])
    assert "nodemend_site_command failed in an earlier run" in undone.json()["nodes"][0]["error"]


def test_a_deferred_canary_hands_its_duty_to_the_next_node(lab):
    # Slurm has the node idle, so it goes first, but a job step of a lost allocation keeps it from ever being empty.
    lab["gpu01"].run(
        "cp /bin/sleep /tmp/slurmstepd; "
        "systemd-run --unit stray bash -c \"exec -a 'slurmstepd: [17.batch]' /tmp/slurmstepd 600\""
    )
    try:
        nodes = repair(lab, *DRAIN, *FAILING, "-e", "nodemend_drain_timeout=0")
    finally:
        lab["gpu01"].run("systemctl stop stray")
    assert outcomes(nodes) == ["deferred", "failed", "not_reached"]
    assert (drained(lab), live_limit(lab["gpu03"])) == (["gpu02"], 64)


def test_a_node_under_two_inventory_names_is_repaired_once(lab, tmp_path):
    twin = tmp_path / "twin.yml"
    twin.write_text(lab.inventory.read_text().replace('"gpu03": {', '"twin": {"ansible_host": "gpu02", '))
    nodes = repair(lab, *DRAIN, "-i", str(twin), "-l", "gpu01,gpu02,twin")
    assert sorted(outcomes(nodes)) == ["repaired", "repaired", "untouched"]
    assert ({node["status"] for node in nodes.values()}, drained(lab)) == ({"ok"}, [])


def test_the_health_check_drains_one_node_of_three_and_a_repair_lifts_that_drain(lab, tmp_path):
    play = tmp_path / "health.yml"
    play.write_text("- hosts: all\n  gather_facts: false\n  roles: [nodemend.gpu.healthcheck]\n")
    variables = "healthcheck_hook=slurm healthcheck_drain=true healthcheck_interval=3600 memlock_limit=8192"
    installed = lab.playbook(str(play), "-e", f"{variables} healthcheck_manage_slurm_conf=true nodemend_only=memlock")
    assert "put HealthCheckProgram" not in installed.stdout
    try:
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda name: lab[name].run("env -i /usr/local/sbin/nodemend-health", check=False), COMPUTE))
        (name,) = drained(lab)
        assert slurm_state(lab["ctl"], name)[1].startswith("nodemend-health: memlock.slurmd")
    finally:
        for node in lab:
            node.put("/usr/local/sbin/nodemend-health", "#!/bin/sh\n", mode=0o755)
    (report,) = repair(lab, *DRAIN, "-l", name).values()
    assert (report["outcome"], report["notes"], drained(lab)) == ("repaired", [], [])
