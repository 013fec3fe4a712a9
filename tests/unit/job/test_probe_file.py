"""The probe as a file and as a command."""

import ast
import json
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.nodemend.gpu.plugins.module_utils import probe
from ansible_collections.nodemend.gpu.plugins.module_utils.policy import Policy
from ansible_collections.nodemend.gpu.plugins.plugin_utils.probe import build, literal, sources
from nodemend.cli import nodemend
from support import job, shm


@pytest.fixture(scope="module")
def text():
    return build()


@pytest.fixture
def run(node, monkeypatch, capsys):
    """The probe's command in a container with 64 MiB of /dev/shm."""
    job.healthy(node)
    shm.tmpfs(node, 64 * shm.MIB)
    monkeypatch.setattr(probe, "Node", lambda: node)

    def run(*arguments, **defaults):
        node.forget()
        return probe.main(["--skip", "network", *arguments], defaults), *capsys.readouterr()

    return run


@given(st.text(st.sampled_from("'\"\\\nx{é")))
def test_any_source_survives_being_quoted(source):
    assert ast.literal_eval(literal(source)) == source


def test_the_file_shows_the_checks_as_they_are_and_holds_no_repair(text):
    assert sources()["areas/memlock/job.py"] in text
    assert "changes/writer.py" not in sources()


def test_only_what_differs_is_built_in_and_never_a_secret():
    policy = Policy({"shm_size": "2G", "container_runtime_repo_url": "https://user:hunter2@mirror.example/nvidia"})
    built = build(policy)
    assert "\nDEFAULTS = {'shm_size': 2097152}\n" in built
    assert "hunter2" not in built


def test_the_command_builds_its_options_in_and_the_file_ignores_modules_beside_it(tmp_path):
    (tmp_path / "policy.yml").write_text(
        "nodemend_ignore:\n  nccl.settings: it's '''ours'''\nnccl_settings: {NCCL_A: 1}\n"
    )
    options = ["--only", "nccl.settings", "--format", "json", "-e", f"@{tmp_path}/policy.yml"]
    (tmp_path / "probe.py").write_text(CliRunner().invoke(nodemend, ["probe", *options]).stdout)
    (tmp_path / "json.py").write_text("raise SystemExit('a module of the job was imported')")

    ran = subprocess.run([sys.executable, "-S", "probe.py"], cwd=tmp_path, capture_output=True, text=True)

    assert (ran.returncode, ran.stderr) == (0, "")
    assert [each["id"] for each in json.loads(ran.stdout)["nodes"][0]["findings"]] == ["nccl.settings"]


def test_a_closed_pipe_ends_the_probe_quietly(text):
    reader, writer = os.pipe()
    os.close(reader)
    argv = [sys.executable, "-S", "-", "--only", "nccl.settings"]
    ran = subprocess.run(argv, input=text, text=True, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (ran.returncode, ran.stderr) == (141, "")


def test_the_table_gives_the_fault_its_remedy_and_the_view(run):
    code, out, _ = run()
    lines = out.splitlines()
    assert code == 1
    assert lines[0] == "shm.job  fault  this job's /dev/shm has only 64 MiB; NCCL and data loaders run out of it"
    assert "    fix: Add `--shm-size=1g` to `docker run`" in lines
    assert lines[-1].startswith("gpu01 (Docker container): fault")


def test_json_is_the_public_document_on_one_line(run, node):
    node.environ["NCCL_NOTE"] = "two\nlines \udcff \x1b[2J"
    _, out, _ = run("--format", "json")
    (line,) = out.splitlines()
    document = json.loads(line)
    assert document["schema"] == 1
    assert [(each["name"], each["status"]) for each in document["nodes"]] == [("gpu01", "fault")]


def test_what_cannot_be_read_exits_3(run, node):
    node.put("/proc/self/limits")
    assert run("--only", "memlock")[0] == 3


def test_flags_outrank_variables_which_outrank_the_defaults(run, tmp_path):
    (tmp_path / "policy.json").write_bytes(b'\xef\xbb\xbf{"shm_size": "64M"}\r\n')
    assert run(shm_size="64M")[0] == 0
    assert run("-e", "shm_size=1G", shm_size="64M")[0] == 1
    assert run("-e", '{"shm_size": "64M"}')[0] == 0
    assert run("-e", "shm_size=1G", "-e", f"@{tmp_path}/policy.json")[0] == 0
    assert run("--only", "rdma", "--only", "memlock", "-e", "nodemend_only=shm")[0] == 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--only", "memlok"], "did you mean memlock?"),
        (["--only", " ,"], "--only is empty"),
        (["--format", "xml"], "invalid choice"),
        (["-i", "hosts.ini"], "unrecognized arguments"),
        (["-e", "memlock_limt=1"], "did you mean memlock_limit?"),
        (["-e", "memlock_limit=lots"], "memlock_limit is 'lots'"),
        (["-e", "memlock_limit"], "-e takes VAR=VALUE"),
        (["-e", "a='b"], "put quotes around"),
        (["-e", "[1]"], "expected variables"),
        (["-e", "{shm_size: 1G}"], "reads only JSON"),
        (["-e", "@/no/such/file"], "cannot read /no/such/file"),
    ],
)
def test_bad_input_gets_one_line_and_exit_code_2(run, arguments, words):
    code, out, err = run(*arguments)
    assert (code, out, len(err.splitlines())) == (2, "", 1)
    assert words in err
