import errno
import os

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.changes import journal
from ansible_collections.nodemend.gpu.plugins.module_utils.changes.error import RepairError
from ansible_collections.nodemend.gpu.plugins.module_utils.node import Result


def write(node, path="/etc/x.conf", content="new\n", writer=None, **options):
    with writer or node.writer() as open_writer:
        open_writer.write(path, content, "set x", **options)
    return open_writer.changes


def test_a_write_keeps_the_mode_and_goes_through_a_link(node):
    node.put("/etc/real.conf", "old\n", mode=0o640)
    node.symlink("/etc/x.conf", "real.conf")
    write(node)
    assert (node.readlink("/etc/x.conf"), node.read("/etc/real.conf")) == ("real.conf", "new\n")
    assert node.stat("/etc/real.conf").st_mode & 0o777 == 0o640


def test_only_root_can_read_the_journal(node):
    write(node)
    (path,) = journal.paths(node)
    assert [node.stat(each).st_mode & 0o777 for each in (journal.DIRECTORY, path)] == [0o700, 0o600]


def test_a_run_that_changes_nothing_writes_nothing(node):
    node.put("/etc/x.conf", "new\n")
    assert write(node) == []
    assert not node.exists("/var/lib/nodemend")


def test_check_mode_gives_the_diff_and_changes_nothing(node):
    (change,) = write(node, "/etc/new.d/x.conf", writer=node.writer(check_mode=True))
    assert change["diff"] == "--- /dev/null\n+++ /etc/new.d/x.conf\n@@ -0,0 +1 @@\n+new\n"
    assert not node.exists("/etc/new.d")
    assert not node.exists("/var/lib/nodemend")


def test_a_diff_shows_no_secret(node):
    node.put("/etc/x.conf", "password=hunter2\nold\n")
    assert "hunter2" not in write(node, content="password=hunter2\nnew\n")[0]["diff"]


def test_a_draft_that_fails_validation_leaves_no_trace(node):
    def reject(draft):
        with open(draft) as file:
            raise RepairError(f"bad: {file.read()}")

    with pytest.raises(RepairError, match="bad: new"):
        write(node, "/etc/new.d/x.conf", validate=reject)
    assert (node.listdir("/etc"), journal.paths(node)) == (["os-release"], [])


def test_nothing_is_changed_that_could_not_be_journalled(node, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    node.put("/etc/x.conf", "old\n")
    monkeypatch.setattr(journal.store, "save", full)
    with pytest.raises(RepairError, match="No space left"):
        write(node)
    assert (node.read("/etc/x.conf"), node.listdir("/etc")) == ("old\n", ["os-release", "x.conf"])


def test_a_generator_that_fails_brings_the_old_files_back_and_runs_on_them(node):
    node.put("/etc/x.conf", "old\n")
    seen = []
    node.answer("update-grub", lambda _: seen.append(node.read("/etc/x.conf")) or Result(1, err="syntax error"))
    with pytest.raises(RepairError, match="syntax error; the old files are back"):
        write(node, refresh=[["update-grub"]])
    assert (seen, journal.paths(node)) == (["new\n", "old\n"], [])


def test_a_file_that_cannot_go_back_after_a_failure_stays_reported_and_journalled(node):
    def fail(_):
        node.file("/etc/x.conf").unlink()
        node.mkdir("/etc/x.conf")
        return Result(1, err="syntax error")

    node.put("/etc/x.conf", "old\n")
    node.answer("update-grub", lambda argv: node.file("/etc/x.conf").is_file() and fail(argv))
    writer = node.writer()
    writer.write("/etc/y.conf", "new\n", "set y")
    with pytest.raises(RepairError, match=r"syntax error; /etc/x\.conf could not be put back"):
        write(node, writer=writer, refresh=[["update-grub"]])
    assert not node.exists("/etc/y.conf")
    assert [each["path"] for each in (*writer.changes, *journal.readable(node)[0].entries)] == ["/etc/x.conf"] * 2


@pytest.mark.parametrize(
    ("mounts", "variables", "cause"),
    [
        ("", {"nodemend_protected_paths": ["/etc/x.*"]}, "nodemend_protected_paths"),
        ("", {"nodemend_protected_paths": ["/etc/"]}, "nodemend_protected_paths"),
        ("/dev/sdb /etc ext4 ro 0 0\n", {}, "read-only"),
        ("srv:/etc /etc nfs4 rw 0 0\n", {}, "shared file system"),
    ],
)
def test_a_file_that_is_not_ours_is_refused_with_the_change_to_make(node, mounts, variables, cause):
    node.put("/proc/mounts", mounts)
    with pytest.raises(RepairError, match=rf"(?s){cause}.*\+new"):
        write(node, writer=node.writer(**variables))
    assert not node.exists("/etc/x.conf")


def test_retention_keeps_the_newest_runs_and_any_it_cannot_read(node):
    node.put(f"{journal.DIRECTORY}/000001-broken.json", "{")
    for number in range(journal.KEEP + 2):
        write(node, content=str(number), writer=node.writer(f"r{number}"))
    journal.prune(node)
    kept = [journal.run_of(path) for path in journal.paths(node)]
    assert kept == ["broken", *(f"r{number}" for number in range(2, journal.KEEP + 2))]
