"""The command and the playbooks against real nodes, as a user meets them."""

import os
import pty
import re
import socket
import subprocess
import sys

import pytest

from lab import NodeSpec
from support.cluster import break_slurmd, live_limit
from support.progress import without_progress

LIMIT = ("-e", "memlock_limit=8192")
PASSWORD = "correct-horse-battery"


@pytest.fixture(scope="module")
def lab(start_module_lab):
    return start_module_lab(NodeSpec("gpu01", slurm=["controller", "compute"]), NodeSpec("gpu02", slurm=["compute"]))


@pytest.fixture
def broken(lab):
    break_slurmd(lab["gpu02"], needs_drain=False)
    return lab["gpu02"]


def on_a_terminal(argv, answer):
    """Start a command with a terminal as its standard input, and type the answer."""
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer.encode())
    try:
        return subprocess.run(argv, stdin=terminal, capture_output=True, text=True, timeout=180, start_new_session=True)
    finally:
        os.close(keyboard)
        os.close(terminal)


@pytest.mark.parametrize("command", [("check",), ("repair", "--yes")])
def test_a_healthy_host_costs_one_module_execution(lab, command):
    node, counting = lab["gpu01"], "/usr/local/bin/counting-python"
    node.put(counting, '#!/bin/sh\necho module >>/tmp/executions\nexec python3 "$@"\n', mode=0o755)
    node.put("/tmp/executions", "")
    assert lab.nodemend(*command, "-l", "gpu01", "-e", f"ansible_python_interpreter={counting}", *LIMIT).rc == 0
    assert node.read("/tmp/executions") == "module\n"


def test_an_unreachable_host_does_not_stop_the_others(lab, broken, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        (tmp_path / "more.ini").write_text(f"gone ansible_host=127.0.0.1 ansible_port={closed.getsockname()[1]}\n")
        result = lab.nodemend("repair", "--yes", "-i", str(tmp_path / "more.ini"), "--format", "json", *LIMIT)
    nodes = {node["name"]: node for node in result.json()["nodes"]}
    assert (result.rc, nodes["gone"]["status"], nodes["gpu02"]["outcome"]) == (3, "unreachable", "repaired")
    assert live_limit(broken) == 8192


def test_a_wrong_variable_on_one_host_changes_no_host(lab, broken, tmp_path):
    (tmp_path / "more.yml").write_text("all: {hosts: {gpu01: {nccl_version: 2.20}}}\n")
    result = lab.nodemend("repair", "--yes", "-i", str(tmp_path / "more.yml"), *LIMIT)
    assert (result.rc, result.stdout) == (2, "")
    said = without_progress(result.stderr)
    assert re.fullmatch(r"nodemend: gpu01: nccl_version is 2\.2: YAML read it as a number[^\n]*\n", said)
    assert not broken.succeeds("test -e /var/lib/nodemend")


def test_a_path_that_the_projects_group_vars_protect_is_not_written(lab, broken, tmp_path):
    (tmp_path / "group_vars").mkdir()
    (tmp_path / "group_vars/all.yml").write_text("nodemend_protected_paths: [/etc/systemd/system]\n")
    argv = lab.command("nodemend", "repair", "--yes", *LIMIT)
    done = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True, timeout=180)
    assert (done.returncode, live_limit(broken)) == (1, 64), done.stderr
    assert not broken.succeeds("grep -rq 8192 /etc/systemd/system/slurmd.service.d")


def test_the_playbooks_honour_check_diff_and_tags_and_fail_on_a_fault(lab, broken):
    before = broken.manifest()
    assert lab.playbook("nodemend.gpu.check", *LIMIT, check=False).rc == 2
    assert lab.playbook("nodemend.gpu.repair", "--tags", "rdma", *LIMIT, check=False).rc == 0
    assert "did you mean memlock?" in lab.playbook("nodemend.gpu.repair", "--tags", "memlok", check=False).stdout
    dry_run = lab.playbook("nodemend.gpu.repair", "--check", "--diff", *LIMIT, check=False)
    assert (dry_run.rc, "+LimitMEMLOCK=8192K" in dry_run.stdout) == (2, True)
    assert broken.manifest() == before


def test_repair_shows_its_plan_and_asks(lab, broken):
    argv = lab.command("nodemend", "repair", *LIMIT)
    declined = on_a_terminal(argv, "n\n")
    assert (declined.returncode, live_limit(broken)) == (1, 64)
    assert "gpu02 (running jobs survive)" in declined.stderr
    assert (on_a_terminal(argv, "y\n").returncode, live_limit(broken)) == (0, 8192)


def test_a_log_repairs_only_its_hosts_and_only_what_the_check_confirms(lab, broken, tmp_path):
    line = "{}:51:51 [0] misc/ibvwrap.cc:262 NCCL WARN Call to ibv_reg_mr failed with error Cannot allocate memory\n"
    log = tmp_path / "job.out"
    arguments = ("repair", "--yes", "--from-log", str(log), "--format", "json", *LIMIT)
    log.write_text(line.format("gpu01") + line.format("all"))
    result = lab.nodemend(*arguments)
    assert [(node["name"], node["outcome"]) for node in result.json()["nodes"]] == [("gpu01", "untouched")]
    assert "perhaps containers or pods: all" in result.stderr
    assert live_limit(broken) == 64

    log.write_text(line.format("gpu02"))
    assert (lab.nodemend(*arguments).rc, live_limit(broken)) == (0, 8192)


def test_a_sudo_password_is_asked_once_and_is_left_nowhere(lab, broken, tmp_path):
    broken.run(f"echo researcher:{PASSWORD} | chpasswd")
    broken.put("/etc/sudoers.d/researcher", "researcher ALL=(ALL) ALL\n", mode=0o440)
    argv = lab.command("nodemend", "repair", "--yes", "-l", "gpu02", "-K", "-e", "ansible_user=researcher", *LIMIT)
    environment = {**os.environ, "TMPDIR": str(tmp_path), "ANSIBLE_LOG_PATH": str(tmp_path / "ansible.log")}
    done = subprocess.run(
        argv, input=f"{PASSWORD}\n", env=environment, capture_output=True, text=True, start_new_session=True
    )
    assert (done.returncode, live_limit(broken)) == (0, 8192), done.stdout + done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["ansible.log"]
    assert PASSWORD not in done.stdout + done.stderr + (tmp_path / "ansible.log").read_text()


def test_root_needs_no_sudo_and_an_unknown_host_key_is_not_accepted(lab, broken, tmp_path):
    def nodemend(config, *args):
        connection = ("-e", f"ansible_ssh_args='-F {config} -o ControlPath=none'")
        argv = [sys.executable, "-m", "nodemend", *args, "-i", "gpu[02-02],", *connection, *LIMIT]
        return subprocess.run(argv, capture_output=True, text=True, timeout=180, start_new_session=True)

    # Only the SSH configuration says that the login is root.
    (tmp_path / "root").write_text(f"User root\nInclude {lab.ssh_config}\n")
    broken.run("mv /usr/bin/sudo /usr/bin/sudo.away")
    try:
        assert (nodemend(tmp_path / "root", "repair", "--yes").returncode, live_limit(broken)) == (0, 8192)
    finally:
        broken.run("mv /usr/bin/sudo.away /usr/bin/sudo")

    strict = f"UserKnownHostsFile {tmp_path}/none\nStrictHostKeyChecking yes\nInclude {tmp_path}/root\n"
    (tmp_path / "strict").write_text(strict)
    refused = nodemend(tmp_path / "strict", "check")
    assert (refused.returncode, "Host key verification failed" in refused.stdout) == (3, True)


def test_undo_takes_back_only_the_newest_run_of_the_fleet(lab, broken):
    break_slurmd(lab["gpu01"], needs_drain=False)
    for name in ("gpu01", "gpu02"):
        assert lab.nodemend("repair", "--yes", "-l", name, *LIMIT).rc == 0
    assert lab.nodemend("undo", "--yes", *LIMIT).rc == 0
    assert (live_limit(lab["gpu01"]), live_limit(broken)) == (8192, 64)
    listed = re.findall(r"(?m)^  (\S+)  (\w+)$", lab.nodemend("undo", "--list").stdout)
    assert listed == [("gpu02", "undone"), ("gpu01", "applied")]


def test_what_a_user_cannot_read_is_unknown(lab):
    node = lab["gpu01"]
    node.put("/etc/security/limits.d/private.conf", "* - memlock 64\n", mode=0o600)
    try:
        as_user = ("--no-become", "-e", "ansible_user=researcher")
        result = lab.nodemend("check", "-l", "gpu01", "--only", "memlock", *as_user, *LIMIT)
    finally:
        node.run("rm /etc/security/limits.d/private.conf")
    assert result.rc == 3
    assert "cannot read /etc/security/limits.d/private.conf" in result.stdout


def test_text_from_a_node_is_never_evaluated(lab, broken, tmp_path):
    witness = tmp_path / "evaluated"
    jinja = f"{{{{ lookup('pipe', 'touch {witness}') }}}}"
    broken.run(f'scontrol update NodeName=gpu02 State=DRAIN Reason="{jinja}"')
    broken.put("/etc/security/limits.d/{{ 6 * 7 }}.conf", f"researcher - memlock 64 # {jinja}\x1b[2J\n")
    try:
        result = lab.nodemend("repair", "--yes", "-l", "gpu02", *LIMIT)
    finally:
        broken.run("scontrol update NodeName=gpu02 State=RESUME; rm /etc/security/limits.d/*")
    assert (result.rc, witness.exists(), "\x1b" in result.stdout + result.stderr) == (0, False, False)
    assert jinja in result.stdout
