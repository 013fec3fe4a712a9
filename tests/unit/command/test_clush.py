"""`check --via clush`, with a stand-in for ssh that answers from files. tests/integration has real nodes."""

import json
import socket
import subprocess
import sys

import pytest
from click.testing import CliRunner

from nodemend.cli import nodemend
from nodemend.clush.tree import Tree
from nodemend.errors import BadInput
from support.results import result

HERE = socket.gethostname().partition(".")[0]
SSH = """#!{python}
import json, pathlib, re, sys
top, words = pathlib.Path(__file__).parent, sys.argv[1:]
host = words[words.index("--") + 1]
policy = re.search(rb'"memlock_limit": ("?\\w+"?)', sys.stdin.buffer.read())
(top / f"{{host}}.call").write_text(json.dumps({{"words": words, "limit": json.loads(policy[1])}}))
out, err, code = json.loads((top / "answers.json").read_text())[host]
print(out)
print(err, file=sys.stderr)
sys.exit(code)
"""
WELL = (json.dumps({"node": result("x")}), "", 0)


@pytest.fixture
def check(tmp_path):
    def run(inventory, answers, *arguments):
        (tmp_path / "ssh").write_text(SSH.format(python=sys.executable))
        (tmp_path / "ssh").chmod(0o755)
        (tmp_path / "answers.json").write_text(json.dumps(answers))
        (tmp_path / "hosts.ini").write_text(f"{inventory}\n[all:vars]\nansible_ssh_executable={tmp_path}/ssh\n")
        argv = [sys.executable, "-m", "nodemend", "check", "--via=clush", "-i", "hosts.ini", "--format=json"]
        return subprocess.run([*argv, *arguments], cwd=tmp_path, capture_output=True, text=True, timeout=120)

    return run


def test_each_host_has_its_own_policy_and_login(check, tmp_path):
    (tmp_path / "group_vars").mkdir()
    (tmp_path / "group_vars/big.yml").write_text("memlock_limit: '{{ hostvars.a.times * base }}'\nbase: 4096\n")
    (tmp_path / "group_vars/all.yml").write_text("unused: '{{ ansible_facts.missing }}'\n")
    inventory = "a ansible_port=2201 times=2 base=1\nodd!name ansible_host=c ansible_become=false\n"
    inventory += "[big]\nb ansible_user=admin\n"
    done = check(inventory, dict.fromkeys("abc", WELL), "-u", "ops", "--private-key", __file__)
    assert done.returncode == 0, done.stderr
    assert [node["name"] for node in json.loads(done.stdout)["nodes"]] == ["a", "odd!name", "b"]
    a, b, c = (json.loads((tmp_path / f"{host}.call").read_text()) for host in "abc")
    assert (a["limit"], b["limit"]) == ("unlimited", 8192)
    assert (a["words"][:5], b["words"][2:4]) == (["-oPort=2201", "-i", __file__, "-l", "ops"], ["-l", "admin"])
    assert ("sudo" in a["words"][-1], "sudo" in c["words"][-1]) == (True, False)


def test_a_host_without_a_sound_answer_is_never_ok(check):
    answers = {
        "well": ("Welcome\n" + WELL[0], "", 0),
        "gone": ("", "ssh: connect to host gone port 22: No route to host", 255),
        "locked": ("", "sudo: a password is required", 1),
        "mute": ("", "", 0),
        "forged": ('{"node": {"status": "ok"}}', "", 0),
        "stalled": ('{"failed": true, "msg": "no progress \\u001b[2J"}', "", 1),
    }
    done = check("\n".join(answers), answers)
    nodes = {node["name"]: (node["status"], node.get("error")) for node in json.loads(done.stdout)["nodes"]}
    assert (done.returncode, nodes.pop("well")) == (3, ("ok", None))
    assert nodes == {
        "gone": ("unreachable", answers["gone"][1]),
        "locked": ("unknown", answers["locked"][1]),
        "mute": ("unknown", "it gave no answer, and exit code 0"),
        "forged": ("unknown", "its answer does not follow the schema"),
        "stalled": ("unknown", "no progress \\x1b[2J"),
    }


def test_a_host_that_is_not_behind_ssh_is_checked_through_ansible(check):
    local = f"me ansible_connection=local ansible_become=false ansible_python_interpreter={sys.executable}"
    done = check(f"{local}\na", {"a": WELL}, "--only", "shm")
    me, a = json.loads(done.stdout)["nodes"]
    assert ("shm.size" in [finding["id"] for finding in me["findings"]], a["status"]) == (True, "ok")
    assert "1 host (me) will be checked through Ansible: the connection is local" in done.stderr


def test_a_topology_that_routes_none_of_the_hosts_is_not_passed_over_in_silence(check, tmp_path):
    (tmp_path / "topology").write_text(f"[routes]\n{HERE}: GW\ngw: a\n")
    done = check("a", {"a": WELL}, "--topology=topology")
    assert (done.returncode, "has none of these hosts behind a gateway" in done.stderr) == (0, True)


def test_a_wrong_variable_on_one_host_stops_all(check, tmp_path):
    done = check("a\nb shm_size=lots", dict.fromkeys("ab", WELL))
    assert (done.returncode, done.stderr.startswith("nodemend: b: shm_size is 'lots'")) == (2, True)
    assert list(tmp_path.glob("*.call")) == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--via clush", "needs the hosts"),
        ("--via clush -i a, -K", "neither -k nor -K"),
        ("--via clush -i a, --topology missing", "does not exist"),
        (f"-i a, --topology {__file__}", "needs --via clush"),
        (f"--via clush --from {__file__}", "needs the hosts"),
    ],
)
def test_a_mistake_in_the_options_is_named(arguments, cause):
    done = CliRunner().invoke(nodemend, ["check", *arguments.split()])
    assert (done.exit_code, cause in done.stderr) == (2, True), done.output


@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_a_topology_gives_each_host_its_first_gateways(tmp_path, encoding, end):
    lines = ["[routes]", f"{HERE}: gw[1-2]", "gw[1-2]: rack1  # the first row", "rack1: gpu[01-02]", ""]
    (tmp_path / "topology").write_bytes(end.join(lines).encode(encoding))
    tree = Tree.load(str(tmp_path / "topology"))
    assert [tree.gateways_of(host) for host in ("gpu02", "rack1", "gw1", "other")] == [["gw1", "gw2"]] * 2 + [[]] * 2


@pytest.mark.parametrize(
    "text", ["", "gw: a", "[routes]\nelsewhere: gw", f"[routes]\n{HERE}: gw[1", f"[routes]\n{HERE}: a\na: {HERE}"]
)
def test_a_wrong_topology_is_refused_with_an_example(tmp_path, text):
    (tmp_path / "topology").write_text(text)
    with pytest.raises(BadInput, match=rf"cannot be used: .*`{HERE}: gateway"):
        Tree.load(str(tmp_path / "topology"))
