"""`nodemend check --from`, and `nodemend capture` and the probe on this machine."""

import gzip
import json
import os
import subprocess
import sys

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.capture import document, saving
from nodemend.report import FORMATS

#: Runs the command twice. The second time, when all is imported, it notes each contact with the machine.
WATCHED = """
import os, sys
from nodemend.cli import nodemend

seen = []
def watch(name, call):
    return lambda *args, **more: (seen.append(f"{name} {args[:1]}"), call(*args, **more))[1]

nodemend.main(sys.argv[1:], standalone_mode=False)
for name in ("stat", "lstat", "access", "readlink", "statvfs", "uname"):
    setattr(os, name, watch(name, getattr(os, name)))
watched = ("open", "os.", "subprocess.", "socket.", "ctypes.")
sys.addaudithook(lambda event, args: event.startswith(watched) and seen.append(f"{event} {args[:1]}"))
nodemend.main(sys.argv[1:], standalone_mode=False)
print(*set(seen), sep="\\n", file=sys.stderr)
"""


@pytest.fixture(autouse=True)
def _in_an_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def nodemend(*args, stdin=""):
    argv = [sys.executable, "-m", "nodemend", *args]
    return subprocess.run(argv, input=stdin, capture_output=True, text=True, timeout=120)


def checked(*args, **more):
    done = nodemend("check", "--format", "json", "--from", *args, **more)
    return done, {node["name"]: node for node in json.loads(done.stdout)["nodes"]}


def problems(node):
    return {each["id"]: each["status"] for each in node["findings"] if each["status"] not in ("ok", "skipped")}


@pytest.fixture
def write(tmp_path, hgx_capture):
    def write(path, **changes):
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(json.dumps({**json.loads(hgx_capture), **changes}))

    return write


def test_files_and_directories_are_compared_as_a_fleet(write, tmp_path):
    for number in (1, 2, 3):
        write(f"rack/gpu0{number}.json", label=f"gpu0{number}")
    write("odd.json", label="gpu04", kernel="5.15.0-91-generic")
    (tmp_path / "rack/notes.txt").write_text("taken after the outage")
    (tmp_path / "rack/._gpu01.json").write_bytes(b"\0\5\26\7")

    done, nodes = checked("rack", "odd.json", "rack/gpu01.json")

    assert (done.returncode, done.stderr) == (0, "")
    assert [name for name, node in nodes.items() if not problems(node)] == ["gpu01", "gpu02", "gpu03"]
    assert "5.15.0-91-generic" in json.dumps(nodes["gpu04"]["findings"])


@pytest.mark.parametrize("form", FORMATS)
def test_any_policy_in_any_format(write, form):
    write("gpu01.json")
    done = nodemend("check", "--from", "gpu01.json", "-e", "shm_size=4T", "--format", form)
    assert (done.returncode, done.stderr, "shm.size" in done.stdout) == (1, "", True)


def test_two_captures_of_one_node_go_by_their_files(write):
    write("before.json")
    write("after.json")
    assert set(checked("before.json", "after.json")[1]) == {"before", "after"}


def test_a_capture_comes_through_a_pipe(hgx_capture):
    assert checked("-", stdin=hgx_capture)[1]["gpu01"]["status"] == "ok"


def test_it_runs_no_program_and_reads_only_its_input(write, tmp_path):
    write("whole.json")
    write("bare.json", label="bare", complete=True, commands=[], answers={}, links={"/etc": "/etc/../etc"})
    argv = [sys.executable, "-c", WATCHED, "check", "--prove", "--from", "whole.json", "bare.json"]

    done = subprocess.run(argv, capture_output=True, text=True, check=True)

    # The paths of the two files are looked up, so that one given twice is checked once. The command
    # lists its own folder to find its subcommands.
    above = [f"('{path}',)" for path in (tmp_path, *tmp_path.parents)]
    assert "open ('whole.json',)" in done.stderr
    contacts = [line for line in done.stderr.splitlines() if "/nodemend/cli" not in line]
    assert [line for line in contacts if not line.endswith((".json',)", *above))] == []


def test_a_bad_capture_does_not_stop_the_others(write, tmp_path, hgx_capture):
    write("all/gpu01.json")
    write("all/newer.json", capture=2)
    (tmp_path / "all/cut.json").write_text(hgx_capture[:5000])
    with (tmp_path / "all/huge.json").open("w") as file:
        file.truncate(1 << 30)

    done, nodes = checked("all", "missing.json")

    assert (done.returncode, nodes.pop("gpu01")["status"]) == (3, "ok")
    causes = {"cut": "damaged", "huge": "16 MiB", "newer": "newer nodemend", "missing": "No such file"}
    assert {name: (node["status"], causes[name] in node["error"]) for name, node in nodes.items()} == dict.fromkeys(
        causes, ("unknown", True)
    )
    assert len(done.stderr.splitlines()) == 4


def test_nonsense_in_a_well_formed_capture_is_unknown(write, hgx_capture):
    write("gpu01.json", files=dict.fromkeys(json.loads(hgx_capture)["files"], "\ud800"))
    done, nodes = checked("gpu01.json")
    assert (done.returncode, done.stderr, set(problems(nodes["gpu01"]).values())) == (3, "", {"unknown"})
    assert "a damaged capture" in done.stdout


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ("check --from missing.json", "missing.json: it cannot be read"),
        ("check --from .", "holds no captures"),
        ("check --from . -i gpu01,", "neither -i nor -l"),
        ("capture -o /dev/null", "not a directory"),
        ("probe --anonymise", "goes with --capture"),
    ],
)
def test_bad_input_gets_one_line(args, cause):
    done = nodemend(*args.split())
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b" \n", "empty"),
        (b"[]", "not a capture"),
        (b'{"capture": true}', "not a capture"),
        (b'{"schema": 1, "nodes": []}', "nodemend report"),
        (b'{"capture": 1}', "`name` is missing"),
        (b"[" * 100_000, "levels"),
        (gzip.compress(b"{}"), "unpack it"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_capture_is_named_for_what_it_is(data, cause):
    with pytest.raises(document.BadCapture, match=cause):
        document.load(data)


@pytest.mark.parametrize(
    "damage",
    [
        {"files": {"../etc/passwd": ""}},
        {"files": {"/etc/../etc/passwd": ""}},
        {"files": {"/a" * 41: ""}},
        {"files": {"/etc/fstab": None}},
        {"links": {"/": "/etc"}},
        {"binary": {"/a": "not base64"}},
        {"modes": {"/a": "rwx"}},
        {"commands": [{"argv": [], "rc": 0}]},
        {"filesystems": {"/dev/shm": {"size": 1}}},
        {"interfaces": [["eth0"]]},
        {"units": []},
    ],
    ids=str,
)
def test_the_damaged_key_is_named(hgx_capture, damage):
    with pytest.raises(document.BadCapture, match=f"`{next(iter(damage))}`"):
        document.load(json.dumps({**json.loads(hgx_capture), **damage}).encode())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_capture_saved_on_windows_is_the_same(hgx_capture, encoding):
    assert document.load(hgx_capture.replace("\n", "\r\n").encode(encoding)) == json.loads(hgx_capture)


def test_a_key_of_a_later_release_is_passed_over(write):
    write("gpu01.json", weather={"wind": 4})
    assert checked("gpu01.json")[1]["gpu01"]["status"] == "ok"


def test_a_name_is_only_text(write, hgx_capture, tmp_path):
    write("gpu01.json", label="\x1b[2J<script>", filesystems={})
    assert "\x1b" not in nodemend("check", "--from", "gpu01.json").stdout
    assert "\x1b[2J<script>" not in nodemend("check", "--from", "gpu01.json", "--format", "html").stdout
    saved = saving.save({**json.loads(hgx_capture), "label": "../../up"}, "out")
    assert os.path.dirname(saved) == "out"


def test_a_capture_replaces_an_earlier_one_and_no_other_file(hgx_capture, tmp_path):
    captured = json.loads(hgx_capture)
    saving.save(captured, ".")
    saving.save({**captured, "kernel": "7.0"}, ".")
    assert json.loads((tmp_path / "gpu01.json").read_text())["kernel"] == "7.0"
    (tmp_path / "gpu01.json").write_text('{"schema": 1}')
    with pytest.raises(OSError, match="is not a capture"):
        saving.save(captured, ".")
    assert (tmp_path / "gpu01.json").read_text() == '{"schema": 1}'


def test_the_command_and_the_probe_capture_this_machine(tmp_path):
    assert nodemend("capture", "-o", "command").returncode == 0
    probe = nodemend("probe").stdout
    printed = subprocess.run([sys.executable, "-S", "-", "--capture"], input=probe, capture_output=True, text=True)
    (tmp_path / "probe.json").write_text(printed.stdout)

    (live,) = json.loads(nodemend("check", "--format", "json").stdout)["nodes"]
    assert os.listdir("command") == [f"{live['name']}.json"]
    for source in ("command", "probe.json"):
        replayed = checked(source)[1][live["name"]]
        assert [each["status"] for each in replayed["findings"]] == [each["status"] for each in live["findings"]]
