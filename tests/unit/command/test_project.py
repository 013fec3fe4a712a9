"""The command sees the user's project as a playbook in that folder does. Each host is this machine, unchanged."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from support.progress import without_progress

LOCAL = f"ansible_connection=local ansible_become=false ansible_python_interpreter={sys.executable}"
CHECK = ("nodemend", "check", "--only", "shm", "-e", "shm_size=1P", "--format", "json")


def write(project, files):
    for name, text in files.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)


def run(project, program, *args, **variables):
    argv = [Path(sys.executable).with_name(program), *args]
    options = {"cwd": project, "env": {**os.environ, **variables}, "stdin": subprocess.DEVNULL, "timeout": 120}
    return subprocess.run(argv, capture_output=True, text=True, **options)


def waiver(reason):
    """The tests ask for more /dev/shm than exists, so one of these waivers applies, on a host or in a container."""
    return json.dumps({"nodemend_ignore": {"shm.size": reason, "shm.job": reason}})


def summaries(done):
    assert done.stdout, done.stderr
    nodes = json.loads(done.stdout)["nodes"]
    return {node["name"]: " ".join(each["summary"] for each in node["findings"]) for node in nodes}


@pytest.fixture
def project(tmp_path):
    hosts = "".join(f"{host} {LOCAL}\n" for host in "abcde")
    write(tmp_path, {"inventories/prod.ini": f"{hosts}[gpu]\nb\n[state_drained]\n"})
    return tmp_path


def test_variables_plugins_and_the_log_are_those_of_a_playbook_in_the_folder(project):
    settings = "log_path = logs/ansible.log\nvault_password_file = vault-key\nplaybook_vars_root = bottom"
    write(
        project,
        {
            "ansible.cfg": f"[defaults]\n{settings}\n",
            "vault-key": "key",
            "logs/ansible.log": "",
            "inventories/group_vars/all.yml": waiver("outranked"),
            "group_vars/all.yml": waiver("from-all"),
            "group_vars/gpu/policy.yml": waiver("from-a-directory"),
            "host_vars/c/vault.yml": waiver("from-a-vault"),
            "host_vars/d.yml": waiver("{{ lookup('file', 'why.txt') }}-{{ playbook_dir | basename }}"),
            "files/why.txt": "from-a-file",
            "host_vars/e.yml": waiver("{{ 'a-filter' | origin }}"),
            "filter_plugins/site.py": "class FilterModule:\n  def filters(self): return {'origin': 'from-{}'.format}",
            "site.yml": "- {hosts: all, gather_facts: false, tasks: [debug: {msg: 'is {{ nodemend_ignore }}'}]}",
        },
    )
    assert run(project, "ansible-vault", "encrypt", "host_vars/c/vault.yml").returncode == 0
    reasons = ["from-all", "from-a-directory", "from-a-vault", f"from-a-file-{project.name}", "from-a-filter"]
    seen = summaries(run(project, *CHECK, "-i", "inventories/prod.ini"))
    log = (project / "logs/ansible.log").read_text()
    played = run(project, "ansible-playbook", "-i", "inventories/prod.ini", "site.yml").stdout
    for host, reason in zip("abcde", reasons, strict=True):
        assert reason in seen[host]
        assert reason in played
        assert f"ok: [{host}]" in log
    assert "PLAY RECAP" in log


def test_a_check_of_this_machine_uses_the_projects_policy_and_names_its_inventory(project):
    write(project, {"ansible.cfg": "[defaults]\ninventory = inventories/prod.ini\n", "group_vars/all": waiver("mine")})
    done = run(project, *CHECK)
    (summary,) = summaries(done).values()
    assert "mine" in summary
    assert without_progress(done.stderr).endswith("add -i inventories/prod.ini\n")


def test_the_vault_password_is_asked_for_once_where_ansible_cfg_says_to_ask(project):
    write(project, {"key": "open", "group_vars/all.yml": waiver("from-a-vault")})
    run(project, "ansible-vault", "encrypt", "--vault-password-file", "key", "group_vars/all.yml")
    write(project, {"ansible.cfg": "[defaults]\nask_vault_pass = True\n"})
    argv = [sys.executable, "-m", *CHECK, "-i", "inventories/prod.ini", "-l", "a"]
    # Without a terminal of its own, the prompt reads standard input.
    done = subprocess.run(argv, cwd=project, input="open\n", capture_output=True, text=True, start_new_session=True)
    assert "from-a-vault" in summaries(done)["a"]


def test_variables_in_a_folder_that_anyone_can_write_to_are_neither_trusted_nor_passed_over(project):
    write(project, {"group_vars/all.yml": waiver("mine")})
    project.chmod(0o777)
    arguments = (*CHECK, "-i", "inventories/prod.ini", "-l", "a")
    refused = run(project, *arguments)
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "chmod o-w" in refused.stderr
    assert "mine" in summaries(run(project, *arguments, ANSIBLE_PLAYBOOK_DIR="."))["a"]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a folder away")
def test_a_check_of_this_machine_runs_nothing_from_another_users_folder(project):
    write(project, {"group_vars/all.yml": waiver("{{ lookup('pipe', 'touch ran; echo theirs') }}")})
    os.chown(project, 65534, 65534)
    done = run(project, *CHECK)
    assert ("theirs" in done.stdout, (project / "ran").exists(), "are not read" in done.stderr) == (False, False, True)


def test_a_check_of_this_machine_needs_no_working_directory(project):
    script = f'mkdir gone; cd gone; rmdir ../gone; exec "{Path(sys.executable).with_name("nodemend")}" "$@"'
    assert summaries(subprocess.run(["sh", "-c", script, *CHECK], cwd=project, capture_output=True, text=True))


@pytest.mark.parametrize(
    "arguments", ["check -l state_drained", "repair --dry-run -l gpu:&state_drained", "undo --dry-run -l state_drained"]
)
def test_a_group_that_is_empty_today_is_no_error(project, arguments):
    done = run(project, "nodemend", *arguments.split(), "-i", "inventories/prod.ini", "--format", "json")
    assert (done.returncode, json.loads(done.stdout)["nodes"]) == (0, [])
    assert "selects no host" in done.stderr
