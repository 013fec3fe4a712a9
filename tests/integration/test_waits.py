"""Sick nodes, with real sshd and SSH's default settings. Each run ends, and the other nodes get their report."""

import json
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from lab import NodeSpec
from lab.hardware import Hardware
from support import pythons
from support.cluster import break_slurmd, live_limit

PORT_STATE = "/sys/class/infiniband/mlx5_0/ports/1/state"
PLATFORM_PYTHON = "/usr/libexec/platform-python"
#: Stops the sshd of this connection, as when a node goes down without closing it. New connections still work.
FREEZE = """pid=$$
until ps -o comm= -p $pid | grep -q ^sshd; do pid=$(ps -o ppid= -p $pid | tr -d ' '); done
kill -STOP $pid
"""
LIMIT = 150


@pytest.fixture(scope="module")
def lab(start_module_lab):
    return start_module_lab(
        NodeSpec("gpu01", slurm=["controller", "compute"], hardware=Hardware(gpus=1, adapters=1)),
        NodeSpec("gpu02", hardware=Hardware(gpus=1)),
        NodeSpec("gpu03"),
        NodeSpec("gpu04"),
    )


def reports(result):
    return {node["name"]: node for node in result.json()["nodes"]}


def freeze_in(node, program, when):
    """Make `program` freeze its connection the first time that the shell condition `when` holds."""
    once = f"if {when} && mkdir /run/frozen 2>/dev/null; then\n{FREEZE}fi\n"
    node.put(f"/usr/local/sbin/{program}", f'#!/bin/sh\n{once}exec /usr/bin/{program} "$@"\n', mode=0o755)


def play(lab, directory, name, *tasks):
    path = directory / f"{name}.yml"
    path.write_text(json.dumps([{"hosts": name, "gather_facts": False, "tasks": tasks}]))
    return lab.playbook(str(path), check=False, timeout=LIMIT)


@pytest.fixture(scope="module")
def frozen(lab, tmp_path_factory):
    """Each case waits a minute, so they run side by side."""
    directory = tmp_path_factory.mktemp("plays")

    def in_a_check():
        freeze_in(lab["gpu03"], "systemctl", "true")
        lab["gpu03"].disconnect()  # So that the connection is nodemend's own.
        return lab.nodemend("check", "-l", "gpu01,gpu03", "--format", "json", timeout=LIMIT)

    def in_a_role():
        # The connection that the lab has opened stays, like that of a play's earlier tasks.
        freeze_in(lab["gpu02"], "mount", "true")
        grow = {"nodemend.gpu.shm_size": {"run": {"id": "r1"}, "size": "16g"}, "ignore_unreachable": True}
        return play(lab, directory, "gpu02", grow, {"ansible.builtin.command": "touch /run/went-on"})

    def in_a_reboot():
        # Stand-ins, as a container cannot reboot: the first question after the "shutdown" gets no answer.
        ask = f"if rm /run/going-down 2>/dev/null; then echo second >/run/boot\n{FREEZE}fi\ncat /run/boot\n"
        lab["gpu04"].put("/run/boot", "first\n")
        lab["gpu04"].put("/root/boot-id", ask)
        how = {"reboot_command": "/usr/bin/touch /run/going-down", "boot_time_command": "sh /root/boot-id"}
        return play(lab, directory, "gpu04", {"nodemend.gpu.reboot": {**how, "reboot_timeout": 30}})

    with ThreadPoolExecutor() as pool:
        return {case.__name__: pool.submit(case) for case in (in_a_check, in_a_role, in_a_reboot)}


def test_a_connection_that_freezes_in_a_check_costs_no_other_node_its_report(frozen):
    nodes = reports(frozen["in_a_check"].result())
    assert nodes["gpu03"]["status"] == "unreachable"
    assert nodes["gpu01"]["findings"]


def test_a_frozen_connection_from_an_earlier_task_is_replaced(lab, frozen):
    assert "the SSH connection was silent for 45 s" in frozen["in_a_role"].result().stdout
    assert lab["gpu02"].succeeds("test -e /run/went-on")


def test_a_node_that_went_down_in_the_middle_of_a_question_is_seen_to_be_back(lab, frozen):
    result = frozen["in_a_reboot"].result()
    assert result.rc == 0, result.stdout
    assert lab["gpu04"].succeeds("ps -eo stat,comm | grep -q '^T.*sshd'")


@pytest.mark.parametrize(("theirs", "interval"), [("", "15"), ("ServerAliveInterval 200\n", "200")])
def test_keepalives_are_added_unless_the_user_has_set_them(lab, tmp_path, theirs, interval):
    (tmp_path / "config").write_text(theirs + lab.ssh_config.read_text())
    (tmp_path / "ssh").write_text(f'#!/bin/sh\nssh -G "$@" >{tmp_path}/settings\nexec ssh "$@"\n')
    (tmp_path / "ssh").chmod(0o755)
    variables = {"ansible_ssh_args": f"-F {tmp_path}/config", "ansible_ssh_executable": f"{tmp_path}/ssh"}
    lab.nodemend("check", "-l", "gpu04", "--only", "shm", "-e", json.dumps(variables))
    assert f"serveraliveinterval {interval}\n" in (tmp_path / "settings").read_text()


def test_a_wedged_adapter_is_unknown_to_the_command_the_probe_and_the_health_program(lab, tmp_path):
    node, quick = lab["gpu01"], ("-e", "nodemend_command_timeout=5")
    role = {"ansible.builtin.include_role": {"name": "nodemend.gpu.healthcheck"}}
    variables = {"nodemend_command_timeout": 5, "healthcheck_textfile": "", "nodemend_only": ["rdma"]}
    assert play(lab, tmp_path, "gpu01", {**role, "vars": variables}).rc == 0
    probe = subprocess.run([sys.executable, "-m", "nodemend", "probe", *quick], capture_output=True, check=True).stdout
    node.run(f"mv {PORT_STATE} /root/state && mkfifo {PORT_STATE}")
    try:
        nodes = reports(lab.nodemend("check", "-l", "gpu01,gpu04", *quick, "--format", "json", timeout=LIMIT))
        probed = node.run("python3 -", stdin=probe, check=False, timeout=LIMIT)
        health = node.run("nodemend-health", check=False, timeout=LIMIT)
    finally:
        node.run(f"mv /root/state {PORT_STATE}")
    assert nodes["gpu04"]["findings"]
    for said in (json.dumps(nodes["gpu01"]), probed.stdout, health.stdout):
        assert f"{PORT_STATE} did not answer within 5 s" in said


@pytest.fixture(scope="module")
def like_el8(lab):
    """A real Python 3.6 as platform-python, and the variables that make Ansible choose it, as 2.16 does on EL8."""
    python = pythons.exactly(3, 6)
    pack = ["tar", "-c", "-C", python.parents[1], "--exclude=test", "--exclude=__pycache__", "--exclude=*.a"]
    archive = subprocess.run([*pack, "--exclude=site-packages", "bin", "lib"], capture_output=True, check=True).stdout
    lab["gpu01"].run("mkdir /opt/el8 && tar -x -C /opt/el8", stdin=archive)
    launcher = '#!/bin/sh\nLD_LIBRARY_PATH=/opt/el8/lib exec /opt/el8/bin/python3.6 "$@"\n'
    lab["gpu01"].put(PLATFORM_PYTHON, launcher, mode=0o755)
    assert lab["gpu01"].output(f"{PLATFORM_PYTHON} -V").startswith("Python 3.6.")
    discovery = {"ansible_python_interpreter": "auto_silent", "ansible_interpreter_python_fallback": [PLATFORM_PYTHON]}
    return ("-l", "gpu01", "-e", json.dumps(discovery))


def test_a_node_whose_system_python_is_too_old_is_repaired_with_a_newer_one(lab, like_el8, tmp_path):
    node = lab["gpu01"]
    break_slurmd(node)
    site = json.dumps({"nodemend_site_command": "sleep 600 & exit 0"})
    repair = ("repair", "--yes", "--allow", "drain", "--only", "memlock.slurmd", "-e", "memlock_limit=8192", "-e", site)
    result = lab.nodemend(*repair, *like_el8, timeout=LIMIT)
    assert (result.rc, live_limit(node)) == (0, 8192), result.stdout

    node.run("rm -f /usr/local/sbin/nodemend-health")
    role = {"hosts": "all", "gather_facts": False, "roles": ["nodemend.gpu.healthcheck"]}
    (tmp_path / "health.yml").write_text(json.dumps([{**role, "vars": {"healthcheck_textfile": ""}}]))
    lab.playbook(str(tmp_path / "health.yml"), *like_el8)
    assert node.run("nodemend-health", check=False).stderr == ""
    assert "el8" not in node.read("/usr/local/sbin/nodemend-health")


def test_a_node_with_only_an_old_python_is_told_what_to_install(lab, like_el8):
    node = lab["gpu01"]
    newer = shlex.quote(node.output("realpath /usr/bin/python3"))
    node.run(f"mv {newer} /root/python")
    try:
        report = reports(lab.nodemend("check", *like_el8, "--format", "json"))["gpu01"]
    finally:
        node.run(f"mv /root/python {newer}")
    assert report["status"] == "unknown"
    assert "dnf install python3.11" in report["error"]
