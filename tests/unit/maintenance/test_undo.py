import os
import shutil
from pathlib import Path

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.changes import journal
from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance import undo
from support.steps import Steps

ODD = b"caf\xe9\r\nno final newline"
FORMAT_1 = Path(__file__).parents[2] / "fixtures/journal/format-1.json"


def take_back(node, **policy):
    steps = Steps(node, "undo", nodemend_only=["shm"], **policy)
    result = steps("begin")
    if not result["plan"]["work"]:
        return result
    for step in ("restore", "activate", "verify", "release"):
        result = steps(step)
        assert "error" not in result
    return result


def change(node, run, content, path="/etc/x.conf", **options):
    with node.writer(run) as writer:
        writer.write(path, content, f"set {content}", **options)


def test_content_mode_links_and_absence_come_back(node):
    node.put("/etc/x.conf", ODD, mode=0o600)
    node.put("/etc/gone.conf", ODD, mode=0o751)
    node.symlink("/etc/link", "x.conf")
    with node.writer() as writer:
        writer.write("/etc/x.conf", "one", "first")
        writer.write("/etc/x.conf", "two", "second")
        writer.write("/etc/a/b/new.conf", "new", "add")
        writer.remove("/etc/gone.conf", "remove")
        writer.remove("/etc/link", "unlink")
    assert take_back(node)["left_alone"] == []
    assert node.listdir("/etc") == ["gone.conf", "link", "os-release", "x.conf"]
    files = [(node.read_bytes(path), node.stat(path).st_mode & 0o777) for path in ("/etc/x.conf", "/etc/gone.conf")]
    assert (files, node.readlink("/etc/link")) == ([(ODD, 0o600), (ODD, 0o751)], "x.conf")


def test_owner_and_extended_attributes_come_back(node):
    """The SELinux label is one such attribute."""
    owner = (1234, 5678) if os.geteuid() == 0 else (os.getuid(), os.getgid())
    node.put("/etc/x.conf", "old")
    os.chown(node.file("/etc/x.conf"), *owner)
    os.setxattr(node.file("/etc/x.conf"), "user.label", b"etc_t\0")
    with node.writer() as writer:
        writer.remove("/etc/x.conf", "remove")
    take_back(node)
    status = node.stat("/etc/x.conf")
    assert ((status.st_uid, status.st_gid), os.getxattr(node.file("/etc/x.conf"), "user.label")) == (owner, b"etc_t\0")


def test_each_undo_goes_one_run_further_back(node):
    change(node, "r1", "one")
    change(node, "r2", "two")
    take_back(node)
    assert node.read("/etc/x.conf") == "one"
    assert [(run["run"], run["state"]) for run in undo.history(node)] == [("r1", "applied"), ("r2", "undone")]
    take_back(node)
    assert not node.exists("/etc/x.conf")


def test_an_undo_that_dies_before_its_release_is_finished_and_goes_no_further(node):
    change(node, "r1", "one")
    change(node, "r2", "two")
    steps = Steps(node, "undo", nodemend_only=["shm"])
    for step in ("begin", "restore", "activate", "verify"):
        steps(step)
    take_back(node)
    assert node.read("/etc/x.conf") == "one"


def test_a_named_run_is_taken_back_alone(node):
    change(node, "r1", "one", "/etc/one")
    change(node, "r2", "two", "/etc/two")
    take_back(node, nodemend_undo_run="r1")
    assert (node.exists("/etc/one"), node.exists("/etc/two")) == (False, True)


@pytest.mark.parametrize("edit", [lambda file: file.write_text("mine"), lambda file: file.chmod(0o600)])
def test_a_file_that_has_changed_since_is_left_alone_and_the_rest_is_restored(node, edit):
    node.put("/etc/x.conf", "old", mode=0o644)
    change(node, "r1", "new")
    change(node, "r1", "other", "/etc/other")
    edit(node.file("/etc/x.conf"))
    assert "/etc/x.conf has changed since" in take_back(node)["left_alone"][0]
    assert (node.read("/etc/x.conf") != "old", node.exists("/etc/other")) == (True, False)
    assert undo.history(node)[0]["state"] == "partly undone"


def test_a_change_that_was_journalled_but_never_made_is_no_conflict(node):
    node.put("/etc/x.conf", "old")
    change(node, "r1", "new")
    node.put("/etc/x.conf", "old")
    assert take_back(node)["left_alone"] == []


def test_a_change_that_never_went_live_needs_no_reboot(node):
    change(node, "r1", "new", activation=["reboot"])
    assert take_back(node)["plan"]["items"][0]["disruption"] == "none"


def test_without_permission_the_files_go_back_and_the_reboot_stays_owed(node):
    change(node, "r1", "new", activation=["reboot"])
    node.put("/proc/sys/kernel/random/boot_id", "second-boot")
    assert "--allow reboot" in take_back(node)["plan"]["items"][0]["held"]
    assert not node.exists("/etc/x.conf")
    assert take_back(node)["plan"]["items"][0]["steps"] == ["reboot"]
    node.put("/proc/sys/kernel/random/boot_id", "third-boot")
    take_back(node)
    assert undo.history(node)[0]["state"] == "undone"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("{", "is damaged"),
        ("[]", "no format version"),
        ('{"format": 1, "run": "r2", "started": "", "entries": [{"kind": "file"}]}', "an entry is incomplete"),
        ('{"format": 2}', "from a newer nodemend"),
    ],
)
def test_a_damaged_or_newer_journal_is_an_error_is_kept_and_is_not_passed_over(node, content, cause):
    change(node, "r1", "one")
    node.put(f"{journal.DIRECTORY}/000002-r2.json", content)
    assert cause in take_back(node)["error"]
    assert (node.read(f"{journal.DIRECTORY}/000002-r2.json"), node.read("/etc/x.conf")) == (content, "one")


def test_a_stored_journal_of_format_1_opens_whole(node):
    node.put("/etc/site.conf", "limit = unlimited\n", mode=0o640)
    node.put("/etc/site.d/zz-nodemend.conf", "added\n")
    node.answer("modprobe")
    node.mkdir(journal.DIRECTORY)
    stored = node.file(f"{journal.DIRECTORY}/000001-r0a1b2c3.json")
    shutil.copy(FORMAT_1, stored)
    stored.write_text(stored.read_text().replace("[0, 0]", f"[{os.getuid()}, {os.getgid()}]"))
    assert take_back(node)["left_alone"] == []
    assert (node.read("/etc/site.conf"), node.exists("/etc/site.d")) == ("limit = 64\n", False)
    assert "modprobe -r ib_uverbs" in node.ran
