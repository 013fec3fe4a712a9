"""Input past a limit gets one line and exit code 2, in a process that has too little memory to expand it."""

import gzip
import json
import resource
import subprocess
import sys

import pytest
import zstandard

from ansible_collections.nodemend.gpu.plugins.module_utils import probe
from nodemend.errors import BadInput
from nodemend.target import Target
from nodemend.variables import read_policy

SIGNATURE = "- id: shm.site\n  text: [site said]\n  summary: It did\n"
DEEP = "[" * 5000 + "]" * 5000


def multiplying(template):
    return "a0: &a0 {x: 1}\n" + "".join(
        f"a{n + 1}: &a{n + 1} {template % ', '.join([f'*a{n}'] * 9)}\n" for n in range(12)
    )


def sparse(path):
    with path.open("wb") as file:
        file.truncate(65 << 30)


def packed(times):
    data = b"a log\n"
    for _ in range(times):
        data = gzip.compress(data)
    return data


def small_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))


CASES = {
    "deep policy": ("check -e @input", f"a: {DEEP}", "deeper than the limit"),
    "policy that holds itself": ("check -e @input", "a: &a [*a]", "deeper than the limit"),
    "aliases": ("check -e @input", multiplying("[%s]"), "aliases written out"),
    "merge keys": ("probe -e @input", multiplying("{<<: [%s]}"), "aliases written out"),
    "endless policy": ("check -e @/dev/zero", "", "limit of 1 MiB"),
    "long number": ("check -e @input", "a: 1" + ":11" * 200_000, "100 digits"),
    "no date": ("check -e @input", "a: 1\nb: 2026-02-30", "line 2"),
    "deep value": (f"check -e nodemend_skip={DEEP}", "", "deeper than the limit"),
    "huge size": (f"check -e shm_size={'9' * 400}G", "", "a size such as"),
    "huge time": (f"check -e nodemend_command_timeout={'9' * 25}", "", "at most"),
    "signature with no date": ("diagnose log --signatures input", f"{SIGNATURE}  source: 2026-13-45", "line 4"),
    "deep signature": ("diagnose log --signatures input", "[" * 200_000, "deeper than the limit"),
    "huge repeat": ("diagnose log --signatures input", SIGNATURE + "  match: a{99999999999}", "signature 1"),
    "slow pattern": ("diagnose log --signatures input", SIGNATURE + "  match: (a+)+$", "limit of 1 s"),
    "limit range": ("check -i a, -l s[1-999999999]", "", "limit of 100,000 hosts"),
    "product of ranges": ("check -i r[1-999]c[1-999]n[1-999],", "", "limit of 100,000 hosts"),
    "sum of ranges": ("check -i a[1-20000],b[1-20000],", "", "use an inventory file"),
    "range in a message": ("report input", "clush: s[1-999999999]: timeout", "limit of 100,000 hosts"),
    "range in a header": ("report input", '--------\ns[1-999999999]\n--------\n{"schema"', "limit of 100,000 hosts"),
    "repeated block": ("report input", '--------\ns[1-9999]\n--------\n{"schema"' + "x\n" * 99_999, "for each host"),
    "deep result": ("report input", '{"schema": 1, "nodes": ' + DEEP + "}", "deeper than the limit"),
    "huge result": ("report input", sparse, "limit of 1 GiB"),
    "huge log": ("diagnose input", sparse, "limit of 64 GiB"),
    "endless log": ("diagnose /dev/zero", "", "a device"),
    "layers": ("diagnose log input", packed(5), "4 layers"),
    "bomb": ("diagnose log input", zstandard.compress(b"x" * (1 << 20)) * 100_000, "unpacks to more than"),
}


@pytest.mark.parametrize("case", CASES)
def test_input_past_a_limit_is_refused_in_one_line(tmp_path, case):
    arguments, content, cause = CASES[case]
    (tmp_path / "log").write_text(f"site said {'a' * 60}!\n")
    if callable(content):
        content(tmp_path / "input")
    else:
        (tmp_path / "input").write_bytes(content if isinstance(content, bytes) else content.encode())
    argv = [sys.executable, "-m", "nodemend", *arguments.split()]
    done = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True, timeout=120, preexec_fn=small_memory)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1), done.stderr[-2000:]
    assert cause in done.stderr
    assert len(done.stderr) < 1100


@pytest.mark.parametrize(
    ("argument", "cause"), [("@/dev/zero", "limit of 1 MiB"), (f"nodemend_only={DEEP}", "deeper than the limit")]
)
def test_the_probe_has_the_same_limits(capsys, argument, cause):
    assert probe.main(["-e", argument], {}) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


def test_ordinary_aliases_and_large_fleets_are_within_the_limits(tmp_path):
    (tmp_path / "policy.yml").write_text("ansible_x: &site {NCCL_DEBUG: WARN}\nnccl_settings: {<<: *site, NCCL_A: 1}\n")
    policy = read_policy([f"@{tmp_path}/policy.yml"], {}, through_ansible=False)
    assert policy.nccl_settings == {"NCCL_DEBUG": "WARN", "NCCL_A": "1"}
    assert Target(["gpu[00001-14000],"]).ansible_arguments()[0].count(",") == 14_000


@pytest.mark.parametrize(
    ("argument", "warning"),
    [
        ("expected_gpus=8", "-e expected_gpus is not a nodemend variable"),
        ("protected_paths=/etc", "did you mean nodemend_protected_paths?"),
        (json.dumps({"allow": "drain"}), "did you mean nodemend_allow?"),
    ],
)
def test_a_variable_that_nothing_reads_gets_a_warning(capsys, argument, warning):
    read_policy([argument], {}, through_ansible=True)
    assert warning in capsys.readouterr().err


def test_a_variable_that_ansible_or_a_template_reads_passes_in_silence(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "group_vars/gpu").mkdir(parents=True)
    (tmp_path / "group_vars/gpu/policy.yml").write_text("nccl_version: '{{ nccl_release | default(none) }}'\n")
    (tmp_path / "hosts.ini").write_text("gpu01 ansible_user='{{ login }}'\n")
    arguments = ["ansible_port=22 nccl_release=2.21.5 login=me", "size=1G shm_size={{size}}"]
    read_policy(arguments, {}, True, ["hosts.ini"])
    assert capsys.readouterr().err == ""
    with pytest.raises(BadInput, match="nccl_relase is not"):
        read_policy(["nccl_relase=2.21.5"], {}, True, ["hosts.ini"])
