"""Bad input: one clear line, exit code 2, and nothing on standard output."""

import os
import subprocess
import sys

import pytest
from ansible.parsing.splitter import parse_kv

from ansible_collections.nodemend.gpu.plugins.module_utils.formats import values
from nodemend.run.environment import COLLECTIONS, environment
from nodemend.target import Target
from nodemend.variables import read_policy


def nodemend(*args, **options):
    argv = [sys.executable, "-m", "nodemend", *args]
    return subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120, **options)


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ("check --only memlok", "did you mean memlock?"),
        ("check --only=", "--only is empty"),
        ("check -e memlock_limit=lots", "memlock_limit is 'lots'"),
        ("check -e memlock_limt=1", "did you mean memlock_limit?"),
        ("check -e memlock_limit", "VAR=VALUE"),
        ("check -e @missing.yml", "cannot read missing.yml"),
        ("check -e @broken.yml", "broken.yml, line 2"),
        ("check -e @pasted.yml", "non-breaking space"),
        ("check -i capitals.ini", "did you mean nodemend_allow?"),
        ("check -e @float.yml", "YAML read it as a number"),
        ("check -i missing.ini", "no inventory at missing.ini"),
        ("check -i gpu[3-1],", "cannot read the host range"),
        ("check -i broken.yml", "broken.yml"),
        ("check -i hosts.ini -l nosuch", "nosuch"),
        ("check -i hosts.ini -l gpu[01-02]", "gpu02"),
        ("check -i hosts.ini -l gpu[01:02]", "write gpu[01-02]"),
        ("check gpu01", "hosts go after -i"),
        ("check -l gpu01", "-l needs -i"),
        ("check --format xml", "--format"),
        ("repair -i hosts.ini", "add --yes or --dry-run"),
        ("repair -i hosts.ini --dry-run --batch 0", "nodemend_batch"),
        ("undo -i hosts.ini", "add --yes or --dry-run"),
        ("undo -i hosts.ini --dry-run --run=", "--run is empty"),
        ("check -i bom.ini", "byte order mark"),
        ("check --only nccl.proof", "only with --prove"),
        ("check --only shm --skip shm", "nothing to check"),
        ("diagnose 4711", "use --job 4711"),
        ("diagnose 4711_3 -i hosts.ini", "use --job 4711_3"),
        ("diagnose hosts.ini -i hosts.ini", "repair --from-log LOG --dry-run"),
        ("explain nothing", "not an area or a finding id"),
    ],
)
def test_bad_input(tmp_path, args, cause):
    (tmp_path / "broken.yml").write_text("ansible_password: hunter2\n  b: [\n")
    (tmp_path / "pasted.yml").write_text("shm_size:\xa01G\nmemlock_limit: 1G\n")
    (tmp_path / "capitals.ini").write_text("gpu01 ansible_connection=local SHM_SIZE=1G NODEMEND_ALLOW=drain\n")
    (tmp_path / "float.yml").write_text("nccl_version: 2.20\n")
    (tmp_path / "hosts.ini").write_text("gpu01 ansible_connection=local\n")
    (tmp_path / "bom.ini").write_text("gpu01 ansible_connection=local\n", encoding="utf-8-sig")
    done = nodemend(*args.split(), cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1), done.stderr
    assert cause in done.stderr
    assert "hunter2" not in done.stderr


def test_a_log_may_be_named_like_a_job(tmp_path):
    (tmp_path / "4711").write_text("NCCL WARN Call to ibv_reg_mr failed with error Cannot allocate memory\n")
    assert "Cause: memlock" in nodemend("diagnose", "4711", cwd=tmp_path).stdout


@pytest.mark.parametrize(
    "text", ["a=1 b=x=y", "a='x y' b=\"z\"", 'a={"NCCL_DEBUG":"INFO"}', 'a=["/x"]', "a={{ b | c }} d=", "a=/opt/*"]
)
def test_assignments_are_read_as_ansible_reads_them(text):
    assert values.assignments(text) == parse_kv(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_policy_file_as_windows_saves_it(tmp_path, encoding):
    (tmp_path / "policy.yml").write_bytes("memlock_limit: 64G\r\niommu_mode: off\r\n".encode(encoding))
    policy = read_policy([f"@{tmp_path}/policy.yml"], {}, through_ansible=False)
    assert (policy.memlock_limit.bytes, policy.iommu_mode) == (64 << 30, "off")


@pytest.mark.parametrize(
    ("given", "hosts"),
    [
        ("gpu[08-10],", "gpu08,gpu09,gpu10,"),
        ("gpu[1:2],login", "gpu1,gpu2,login,"),
        ("gpu[1,3],[::1]:22", "gpu1,gpu3,[::1]:22,"),
    ],
)
def test_host_ranges_are_written_out(given, hosts):
    assert Target([given]).ansible_arguments() == [f"--inventory={hosts}"]


def test_a_suggested_command_holds_no_password_and_no_shell():
    target = Target(
        ["my hosts.ini"], extra_vars=["{ansible_password: x}", "shm_size=1G", "nodemend_kubectl='k --token x'"]
    )
    assert target.command("repair") == "nodemend repair -i 'my hosts.ini' -e ... -e shm_size=1G -e ..."
    assert Target(["my hosts.ini"]).command("repair", ["a;b"]) == "nodemend repair -i 'my hosts.ini'"


def test_the_users_ansible_cfg_wins_over_our_defaults_and_our_collection_over_theirs(tmp_path, monkeypatch):
    (tmp_path / "ansible.cfg").write_text("[defaults]\nforks = 3\ncollections_path = mine\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", {})
    found = environment()
    assert found["ANSIBLE_COLLECTIONS_PATH"] == f"{COLLECTIONS}:{tmp_path}/mine"
    assert not {"ANSIBLE_FORKS", "ANSIBLE_HOST_KEY_CHECKING"} & set(found)


def test_a_check_of_this_machine_does_not_load_ansible():
    script = "import atexit, sys; atexit.register(lambda: print('ansible' in sys.modules)); import nodemend.__main__"
    done = subprocess.run([sys.executable, "-c", script, "check", "--format", "json"], capture_output=True, text=True)
    assert '"schema": 1' in done.stdout
    assert done.stdout.endswith("False\n")


def test_a_closed_pipe_ends_the_command_in_silence():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([sys.executable, "-m", "nodemend", "explain"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_explain_names_an_areas_checks_and_variables():
    text = nodemend("explain", "memlock").stdout
    assert "memlock.slurmd" in text
    assert "memlock_limit (default: unlimited)" in text


def test_the_shell_completes_areas():
    words = {"_NODEMEND_COMPLETE": "bash_complete", "COMP_WORDS": "nodemend check --only rdma,iom", "COMP_CWORD": "3"}
    assert "plain,rdma,iommu\n" in nodemend(env={**os.environ, **words}).stdout
