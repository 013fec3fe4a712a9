"""Each way by which a module reaches a node gives the same result: a bundle, Ansible's packing, and ClusterShell."""

import json
import socket

import pytest

from lab import Hardware, NodeSpec, host
from lab.fleet import Lab

LIMITS = "/etc/security/limits.d"
AS_USER = ("-e", "memlock_limit=8192 ansible_user=researcher")
PACKED = ("-e", "nodemend_bundle=false")
SUDOERS = "researcher ALL=(ALL) NOPASSWD: ALL\n"
#: Debian 13's Python is another than the controller's, or else Debian 12's is.
NODES = ("gpu01", "gpu02")


@pytest.fixture(scope="module")
def lab(start_module_lab):
    gpus = Hardware(gpus=2)
    lab = start_module_lab(NodeSpec("gpu01", hardware=gpus), NodeSpec("gpu02", image="debian13", hardware=gpus))
    for node in lab:
        node.put("/etc/sudoers.d/researcher", SUDOERS, mode=0o440)
        # Only root can read the fault, so a check that finds it has become root.
        node.put(f"{LIMITS}/site.conf", "* - memlock 64\n", mode=0o600)
    return lab


def findings(result):
    assert result.rc == 1, result.stdout + result.stderr
    return {node["name"]: (node["findings"], node["facts"]) for node in result.json()["nodes"]}


@pytest.fixture(scope="module")
def as_ansible_packs_it(lab):
    found = findings(lab.nodemend("check", "--format=json", *AS_USER, *PACKED))
    assert [[each["status"] for each in found[name][0] if each["id"] == "memlock.pam"] for name in NODES] == [
        ["fault"]
    ] * 2
    return found


def with_variables(lab, directory, **variables):
    """The same nodes under another inventory. A variable that is None is taken out."""
    inventory = json.loads(lab.inventory.read_text())
    for name, given in inventory["all"]["hosts"].items():
        inventory["all"]["hosts"][name] = {key: it for key, it in {**given, **variables}.items() if it is not None}
    (directory / "inventory.yml").write_text(json.dumps(inventory))
    return Lab(directory)


def written_since_mark(node):
    """Directories count, so a file that has come and gone shows too."""
    return node.output("find /tmp /var/tmp /var/lib/nodemend /etc /root /home /usr/local -newer /run/mark; true")


@pytest.mark.parametrize("via", ["ansible", "clush"])
def test_a_bundle_finds_the_same_and_writes_nothing(lab, as_ansible_packs_it, tmp_path, via):
    discovering = with_variables(lab, tmp_path, ansible_python_interpreter=None)
    for node in lab:
        node.run("touch /run/mark")
    assert findings(discovering.nodemend("check", "--format=json", "--via", via, *AS_USER)) == as_ansible_packs_it
    assert [written_since_mark(node) for node in lab] == ["", ""]


def test_a_playbook_pipes_by_default_and_falls_back_where_sudo_needs_a_terminal(lab, tmp_path, monkeypatch):
    (tmp_path / "ansible.cfg").touch()
    monkeypatch.setenv("ANSIBLE_CONFIG", str(tmp_path / "ansible.cfg"))
    node, unset = lab["gpu01"], with_variables(lab, tmp_path, ansible_pipelining=None)

    def writes_on_the_node(*more):
        node.run("touch /run/mark")
        result = unset.playbook("nodemend.gpu.check", "--tags=memlock", "-l", "gpu01", *AS_USER, *more, check=False)
        assert "fault memlock.pam" in result.stdout, result.stdout
        return written_since_mark(node) != ""

    assert not writes_on_the_node()
    assert writes_on_the_node("-e", "ansible_pipelining=false")
    node.run("echo 'echo Welcome' >.bashrc", user="researcher")
    node.put("/etc/sudoers.d/researcher", f"Defaults requiretty\n{SUDOERS}", mode=0o440)
    try:
        assert writes_on_the_node()
    finally:
        node.run("rm .bashrc", user="researcher")
        node.put("/etc/sudoers.d/researcher", SUDOERS, mode=0o440)


def test_a_dry_run_a_repair_and_an_undo_do_the_same_both_ways(lab):
    def story(*way):
        told, before = [], [node.manifest(["/etc"]) for node in lab]
        for *command, limit in (("repair", "--dry-run", "64"), ("repair", "--yes", "8192"), ("undo", "--yes", "64")):
            only = ("--only=memlock",) if command[0] == "repair" else ()
            result = lab.nodemend(*command, *only, "--format=json", *AS_USER, *way)
            assert [node.output("ulimit -l", user="researcher") for node in lab] == [limit] * 2, result.stderr
            told.append([(each["outcome"], each["status"], each["changes"]) for each in result.json()["nodes"]])
        assert [node.manifest(["/etc"]) for node in lab] == before
        return told

    piped = story()
    assert "+* soft memlock 8192" in piped[0][0][2][0]["diff"]
    assert piped == story(*PACKED)


@pytest.mark.parametrize("way", [(), PACKED], ids=["bundle", "packed"])
def test_wrong_arguments_and_secrets_are_treated_as_ansible_does(lab, tmp_path, way):
    tasks = [
        {"nodemend.gpu.shm_size": {"run": {"id": "r1"}, "sise": "1G"}, "ignore_errors": True},
        {"nodemend.gpu.pam_memlock": {"run": {"id": "r1"}, "private": {"nodemend_node_name": "hunter2 x"}}},
    ]
    (tmp_path / "play.yml").write_text(json.dumps([{"hosts": "gpu01", "gather_facts": False, "tasks": tasks}]))
    said = lab.playbook(str(tmp_path / "play.yml"), "--check", *way, check=False).stdout
    assert "missing required arguments: size" in said
    assert "nodemend_node_name is '********'" in said


def test_tree_mode_reaches_what_only_a_gateway_can(lab, as_ansible_packs_it, tmp_path):
    gateway, here = lab["gpu01"], socket.gethostname().partition(".")[0]
    (tmp_path / "topology").write_text(f"[routes]\n{here}: gpu01\ngpu01: gpu02\n")
    # The controller's own way to gpu02 leads to a port that is bound and refuses.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        (tmp_path / "more.ini").write_text(f"gpu02 ansible_port={closed.getsockname()[1]}\n")
        check = ("check", "--via=clush", f"--topology={tmp_path}/topology", "-i", f"{tmp_path}/more.ini", *AS_USER)

        gpu01, gpu02 = sorted(lab.nodemend(*check, "--format=json").json()["nodes"], key=lambda node: node["name"])
        assert (gpu01["status"], gpu02["status"]) == ("fault", "unreachable")
        assert gpu02["error"].startswith("gateway gpu01: ")
        assert "No module named 'ClusterShell'" in gpu02["error"]

        gateway.run("apt-get install -qq --no-install-recommends clustershell openssh-client")
        key = host.key("client").read_text()
        gateway.run("umask 077; mkdir -p .ssh; cat >.ssh/id_ed25519", user="researcher", stdin=key)
        gateway.run("ssh -oStrictHostKeyChecking=accept-new gpu02 true", user="researcher")
        # One node under two names and two policies, both behind the gateway.
        with (tmp_path / "more.ini").open("a") as inventory:
            inventory.write("again ansible_host=gpu02 nodemend_only=shm\n")
        found = findings(lab.nodemend(*check, "--format=json", "-l", "gpu02,again"))
    assert found["gpu02"] == as_ansible_packs_it["gpu02"]
    assert {finding["area"] for finding in found["again"][0]} == {"shm"}
