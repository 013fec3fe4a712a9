import os
import sys

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.formats import dropin, unit
from ansible_collections.nodemend.gpu.plugins.module_utils.formats.text import printable, redacted
from ansible_collections.nodemend.gpu.plugins.module_utils.node import CannotLook, Node, encode
from ansible_collections.nodemend.gpu.plugins.module_utils.system import host, systemd


def test_odd_bytes_survive_a_read(node):
    node.put("/etc/odd", b"caf\xe9\r\n\x00")
    assert encode(node.read("/etc/odd")) == b"caf\xe9\r\n\x00"


def test_what_is_absent_is_no_error(node):
    assert (node.read("/no/file"), node.listdir("/no"), node.glob("/no/*"), node.exists("/etc/os-release/x")) == (
        None,
        [],
        [],
        False,
    )


def test_what_cannot_be_read_is_not_taken_for_absent(node):
    node.symlink("/etc/loop", "loop")
    with pytest.raises(CannotLook, match="cannot read /etc/loop"):
        node.read("/etc/loop")


def test_glob_sorts_by_bytes_and_hides_dot_files(node):
    for name in ("b.conf", "Z.conf", ".a.conf", "10.conf", "9.conf"):
        node.put(f"/d/{name}")
    assert node.glob("/d/*.conf") == ["/d/10.conf", "/d/9.conf", "/d/Z.conf", "/d/b.conf"]


def test_a_hung_command_times_out_and_is_not_started_again(tmp_path, hang):
    starts = tmp_path / "starts"
    hang.commands(once=lambda: starts.exists() and starts.read_text())
    machine, command = Node(), ("sh", "-c", f"echo >>{starts}; sleep 600")
    for _ in range(2):
        with pytest.raises(CannotLook, match="did not answer within"):
            machine.run(*command)
    assert starts.read_text() == "\n"


def test_a_program_below_a_root_does_not_start_the_hosts_namesake(tmp_path):
    (tmp_path / "usr/bin").mkdir(parents=True)
    (tmp_path / "usr/bin/touch").touch(0o755)
    with pytest.raises(CannotLook, match="are not run"):
        Node(str(tmp_path)).run("touch", str(tmp_path / "ran"))
    assert not (tmp_path / "ran").exists()


def test_commands_run_under_the_c_locale_even_without_a_path():
    machine = Node()
    machine.environ = {"LC_ALL": "de_DE.UTF-8"}
    assert machine.run("printenv", "LC_ALL").out == "C\n"
    assert machine.run("no-such-program").rc == 127
    assert machine.run(sys.executable, "-c", "raise SystemExit(4)").rc == 4


@pytest.mark.parametrize(
    ("text", "safe"),
    [
        ("\x1b[2Jcaf\udce9\r", "\\x1b[2Jcaf\\xe9\\r"),
        ("http://bob:p@ss@proxy:3128/x", "http://********@proxy:3128/x"),
        ('"splunk-token": "abc def"', '"splunk-token": ********'),
        ("password = 'abc'", "password = ********"),
        ("StoragePass=abc", "StoragePass=********"),
        ("JobCompPass=abc", "JobCompPass=********"),
        ("AuthType=auth/munge", "AuthType=auth/munge"),
        ("munge: Failed to encode credential: no socket", "munge: Failed to encode credential: no socket"),
    ],
)
def test_text_is_shown_without_controls_or_secrets(text, safe):
    assert redacted(text) == safe
    assert printable(safe) == safe


def test_unit_files_are_read_as_systemd_reads_them():
    text = "Early=1\r\n[Service]\r\n# A=0\r\nA = 1 \\\r\n; note\r\n 2\r\nB=x # not a comment"
    assert [(each.line, each.key, each.value) for each in unit.parse("u", text)] == [
        (4, "A", "1   2"),
        (7, "B", "x # not a comment"),
    ]


def test_drop_ins_apply_by_name_across_directories_and_etc_hides_its_namesake(node):
    for path in (
        "/usr/lib/systemd/system/x.service",
        "/usr/lib/systemd/system/x.service.d/z.conf",
        "/usr/lib/systemd/system/x.service.d/a.conf",
        "/etc/systemd/system/x.service.d/a.conf",
        "/etc/systemd/system/service.d/m.conf",
    ):
        node.put(path, "[Service]\nKey=1\n")
    assert [each.path for each in systemd.unit_settings(node, "x", "Key")] == [
        "/usr/lib/systemd/system/x.service",
        "/etc/systemd/system/x.service.d/a.conf",
        "/etc/systemd/system/service.d/m.conf",
        "/usr/lib/systemd/system/x.service.d/z.conf",
    ]


@pytest.mark.parametrize("other", ["override.conf", "zz-site.conf", "zzz.conf", "zzzz-last.conf", "~tilde.conf"])
def test_our_drop_in_sorts_last_and_keeps_its_name(other):
    name = dropin.last_name([other], "memlock")
    assert os.fsencode(name) > os.fsencode(other)
    assert dropin.last_name([other, name], "memlock") == name


@pytest.mark.parametrize(
    ("mounts", "diskless"),
    [
        ("/dev/sda1 / ext4 rw 0 0", False),
        ("tmpfs / tmpfs rw 0 0", True),
        ("rootfs / rootfs rw 0 0\n/dev/sda1 / xfs rw 0 0", False),
        ("overlay / overlay rw,upperdir=/run/rw 0 0\ntmpfs /run tmpfs rw 0 0", True),
        ("overlay / overlay rw,upperdir=/disk/rw 0 0\n/dev/sda2 /disk ext4 rw 0 0", False),
    ],
)
def test_a_root_in_memory_is_diskless(node, mounts, diskless):
    node.put("/proc/mounts", mounts + "\n")
    assert host.is_diskless(node) is diskless
