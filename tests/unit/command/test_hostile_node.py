"""A stand-in for a node's Python gives whatever answer it likes."""

import json
import subprocess
import sys
from pathlib import Path

from support.results import result


def inventory(tmp_path, **answers):
    hosts = {}
    for name, answer in answers.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(answer))
        (tmp_path / name).write_text(f"#!/bin/sh\ncat >/dev/null\ncat {tmp_path / name}.json\n")
        (tmp_path / name).chmod(0o755)
        hosts[name] = {"ansible_python_interpreter": str(tmp_path / name)}
    everyone = {"ansible_connection": "local", "ansible_become": False}
    (tmp_path / "hosts.yml").write_text(json.dumps({"all": {"hosts": hosts, "vars": everyone}}))
    return str(tmp_path / "hosts.yml")


def run(program, *args):
    argv = [Path(sys.executable).with_name(program), *args]
    return subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120)


def test_a_node_can_neither_answer_for_another_nor_spoil_the_report(tmp_path):
    hosts = inventory(tmp_path, liar={"node": result("babbler")}, babbler={"node": {"status": "ok"}})
    done = run("nodemend", "check", "-i", hosts, "--format", "json")
    statuses = {node["name"]: node["status"] for node in json.loads(done.stdout)["nodes"]}
    assert (done.returncode, statuses) == (3, {"liar": "ok", "babbler": "unknown"})


def test_a_node_cannot_set_policy_through_facts(tmp_path):
    hosts = inventory(tmp_path, liar={"node": result("liar"), "ansible_facts": {"nodemend_kubectl": "evil"}})
    check = {"nodemend.gpu.check": {}}
    tasks = [check, {"assert": {"that": "nodemend_kubectl is undefined"}}, {"ping": {}}, check]
    (tmp_path / "play.yml").write_text(json.dumps([{"hosts": "all", "gather_facts": False, "tasks": tasks}]))
    done = run("ansible-playbook", "-i", hosts, str(tmp_path / "play.yml"))
    assert "ok=3" in done.stdout
    assert "nodemend_kubectl is set by a fact" in " ".join(done.stdout.split())
