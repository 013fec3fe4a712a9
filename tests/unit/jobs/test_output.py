"""A job's output is read with its owner's rights."""

import os
import pwd
import tempfile
import time
from pathlib import Path

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.jobs import as_user, output
from ansible_collections.nodemend.gpu.plugins.module_utils.jobs.model import Owner
from ansible_collections.nodemend.gpu.plugins.module_utils.node import CannotLook
from support.slurm_jobs import ME, job

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can take another user's rights")
NOBODY = Owner("nobody", *pwd.getpwnam("nobody")[2:4])


@pytest.fixture
def public():
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o755)
        yield Path(name)


def read(path, owner=ME):
    return b"".join(output.find(job(owner=owner), [str(path)], 30).pieces)


@as_root
def test_nothing_that_the_owner_cannot_read_is_read(public):
    (public / "open").write_text("log")
    (public / "closed").mkdir(0o700)
    (public / "closed/inside").write_text("secret")
    for name, mode in (("roots", 0o600), ("root-groups", 0o640)):
        (public / name).write_text("secret")
        (public / name).chmod(mode)
    (public / "link").symlink_to("roots")
    (public / "folder").symlink_to("closed")

    assert read(public / "open", NOBODY) == b"log"
    for name in ("roots", "root-groups", "link", "folder/inside", "folder/absent"):
        with pytest.raises(CannotLook, match=r"^Permission denied$"):
            read(public / name, Owner("nobody", NOBODY.uid, 0))


@as_root
def test_the_readers_own_directory_and_open_files_are_out_of_reach(public, monkeypatch):
    (public / "closed/inner").mkdir(parents=True)
    (public / "closed").chmod(0o700)
    (public / "closed/inner/file").write_text("secret")
    monkeypatch.chdir(public / "closed/inner")
    with open("file") as held:
        for path in ("/proc/self/cwd/file", f"/proc/self/fd/{held.fileno()}"):
            with pytest.raises(CannotLook):
                read(path, NOBODY)


@as_root
def test_the_owners_other_groups_count(public, monkeypatch):
    (public / "log").write_text("log")
    os.chown(public / "log", 0, 4242)
    (public / "log").chmod(0o640)
    monkeypatch.setattr(os, "getgrouplist", lambda name, gid: [gid, 4242])
    assert read(public / "log", NOBODY) == b"log"


@as_root
@pytest.mark.parametrize(
    ("owner", "reason"), [(Owner("alice", 1999999, 1), "has no user alice"), (Owner("alice", 0, 0), "is another user")]
)
def test_a_user_that_the_machine_does_not_know_is_not_root(public, owner, reason):
    (public / "log").write_text("log")
    with pytest.raises(CannotLook, match=reason):
        read(public / "log", owner)


def test_only_a_regular_file_is_read(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    for path in (tmp_path / "fifo", tmp_path, "/dev/zero", "/proc/self/environ", "/proc/self/maps"):
        with pytest.raises(CannotLook, match="not a regular file"):
            read(path)


def test_someone_who_is_not_root_is_not_led_to_a_file_of_their_own(tmp_path, monkeypatch):
    (tmp_path / "mine").write_text("secret")
    monkeypatch.setattr(os, "geteuid", lambda: 4242)
    with pytest.raises(CannotLook, match="does not belong to alice"):
        read(tmp_path / "mine", Owner("alice", 1999999, 1))


def test_a_reader_that_hangs_is_given_up():
    with pytest.raises(CannotLook, match="may be hung"):
        list(as_user.stream(ME, lambda: [time.sleep(600)], 0.1))


def test_a_file_from_before_the_job_is_passed_over_and_a_later_one_is_marked(tmp_path):
    for name in ("old", "new"):
        (tmp_path / name).write_text(name)
    os.utime(tmp_path / "old", (10, 10))
    text, remark = output.to_send(job(), [str(tmp_path / "old"), str(tmp_path / "new")], 30, 100)
    assert (text.text, "changed after the job ended" in remark.problem, remark.lost) == ("new", True, False)


def test_a_node_sends_the_two_ends_of_a_large_file_and_says_so(tmp_path):
    (tmp_path / "log").write_bytes(b"a" * 10 + b"b" * 1000 + b"\xff" * 30)
    start, end, gap, _ = output.to_send(job(end=None), [str(tmp_path / "log")], 30, 40)
    assert (start.text, end.text, gap.lost) == ("a" * 10, "\xff" * 30, True)
    assert gap.problem.startswith("1,000 bytes")
