"""Where clusters already run things: Slurm as the inventory, AWX's runner, and ClusterShell's tree mode."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from lab import NodeSpec
from support.cluster import break_slurmd, live_limit

BIN = Path(sys.executable).parent
CLUSH = ["clustershell"]
SECRET = "mirror-password-4711"


@pytest.fixture(scope="module")
def lab(start_module_lab):
    return start_module_lab(
        NodeSpec("admin", slurm=["controller"], packages=CLUSH),
        NodeSpec("gateway", packages=CLUSH),
        NodeSpec("gpu01", slurm=["compute"]),
        NodeSpec("gpu02", slurm=["compute"], slurm_name="rack1-b"),
    )


def run(*argv, stdin=None):
    return subprocess.run(list(map(str, argv)), input=stdin, capture_output=True, text=True, timeout=300)


def test_repairing_the_drained_nodes_is_one_command(lab, tmp_path):
    reason = "{{ 6 * 7 }} Partitions=evil"
    for name in ("gpu01", "gpu02"):
        break_slurmd(lab[name], needs_drain=False)
    lab["admin"].run("scontrol update NodeName=rack1-b AvailableFeatures=h100-sxm ActiveFeatures=h100-sxm")
    lab["admin"].run(f"scontrol update NodeName=rack1-b State=DRAIN Reason='{reason}'")
    inventory = tmp_path / "slurm.yml"
    inventory.write_text(json.dumps({"plugin": "nodemend.gpu.slurm", "scontrol": [*lab["admin"].ssh(), "scontrol"]}))

    listed = json.loads(run(BIN / "ansible-inventory", "-i", inventory, "--list").stdout)
    assert {group: found["hosts"] for group, found in listed.items() if "hosts" in found} == {
        "partition_main": ["gpu01", "gpu02"],
        "state_idle": ["gpu01", "gpu02"],
        "feature_h100_sxm": ["gpu02"],
        "state_drain": ["gpu02"],
        "state_drained": ["gpu02"],
    }
    assert reason in run(BIN / "ansible", "-i", inventory, "gpu02", "-m", "debug", "-a", "var=slurm_reason").stdout

    connection = json.dumps({"ansible_ssh_args": f"-F {lab.ssh_config}", "memlock_limit": 8192})
    done = run(BIN / "nodemend", "repair", "--yes", "-i", inventory, "-l", "state_drained", "-e", connection)
    assert (done.returncode, live_limit(lab["gpu01"]), live_limit(lab["gpu02"])) == (0, 64, 8192), done.stderr


def test_the_probes_results_survive_sruns_labels(lab):
    lab["admin"].run("scontrol update NodeName=rack1-b State=RESUME || true")
    lab["admin"].put("/tmp/probe.py", run(BIN / "nodemend", "probe").stdout)
    labelled = run(*lab["admin"].ssh(), "cd /tmp && srun -l -N2 python3 - --format json <probe.py").stdout
    assert len(labelled.splitlines()) > 2
    nodes = json.loads(run(BIN / "nodemend", "report", "-", "--format", "json", stdin=labelled).stdout)["nodes"]
    assert sorted(node["name"] for node in nodes if node["findings"]) == ["gpu01", "gpu02"]


def test_awx_gets_the_results_as_stats_and_no_secret(lab, tmp_path):
    break_slurmd(lab["gpu01"], needs_drain=False)
    job, received = tmp_path / "job", tmp_path / "received"
    for directory in (job / "project", job / "inventory", received):
        directory.mkdir(parents=True)
    (job / "project/site.yml").write_text("- ansible.builtin.import_playbook: nodemend.gpu.repair\n")
    inventory = json.loads(lab.inventory.read_text())
    inventory["all"]["vars"] = {"memlock_limit": 8192, "container_runtime_repo_url": f"https://ci:{SECRET}@mirror.test"}
    (job / "inventory/hosts.yml").write_text(json.dumps(inventory))
    runner = shlex.quote(str(BIN / "ansible-runner"))
    pipeline = f"{runner} transmit job -p site.yml --limit gpu01 | {runner} worker | {runner} process received"
    subprocess.run(f"PATH={BIN}:$PATH; {pipeline}", shell=True, cwd=tmp_path, check=True, timeout=300)

    events = [json.loads(path.read_text()) for path in received.rglob("job_events/*.json")]
    (stats,) = (event["event_data"] for event in events if event["event"] == "playbook_on_stats")
    result = stats["artifact_data"]["nodemend"]["gpu01"]
    assert (result["outcome"], result["changed"], live_limit(lab["gpu01"])) == ("repaired", True, 8192)
    assert [path for path in received.rglob("*") if path.is_file() and SECRET in path.read_text()] == []


def test_the_probe_goes_through_a_clustershell_gateway_into_a_report(lab):
    break_slurmd(lab["gpu01"], needs_drain=False)
    # Only the gateway may log in to the compute nodes, so their answers can only have come through it.
    for source, targets in (("admin", ["gateway"]), ("gateway", ["gpu01", "gpu02"])):
        key = lab[source].output("mkdir -p ~/.ssh; ssh-keygen -qt ed25519 -N '' -f ~/.ssh/id_ed25519; cat ~/.ssh/*.pub")
        lab[source].run(f"ssh-keyscan -t ed25519 {' '.join(targets)} >~/.ssh/known_hosts")
        for target in targets:
            lab[target].run("cat >>/etc/ssh/lab_authorized_keys", stdin=f"\n{key}\n")
    lab["admin"].put("/root/topology.conf", "[routes]\nadmin: gateway\ngateway: gpu[01-02]\n")
    lab["admin"].put("/root/probe.py", run(BIN / "nodemend", "probe", "-e", "memlock_limit=8192").stdout)

    clush = "clush --topology topology.conf -w 'gpu[01-02]' python3 - --format json <probe.py 2>&1"
    done = run(BIN / "nodemend", "report", "--format", "json", "-", stdin=lab["admin"].output(clush))
    nodes = {node["name"]: node for node in json.loads(done.stdout)["nodes"]}
    assert (done.returncode, sorted(nodes), nodes["gpu01"]["status"]) == (1, ["gpu01", "gpu02"], "fault")
    assert all(node["findings"] for node in nodes.values())
