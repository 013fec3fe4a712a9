"""What a write, a removal and an undo do to anything but a plain file. Every device here is the test's own."""

import os
import socket
import stat
import struct

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.changes import atomic, journal
from ansible_collections.nodemend.gpu.plugins.module_utils.changes.error import RepairError
from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance import undo
from ansible_collections.nodemend.gpu.plugins.module_utils.policy import Policy

PATH = "/etc/site/x.conf"
ACCESS_ACL, DEFAULT_ACL = "system.posix_acl_access", "system.posix_acl_default"


def acl(user):
    """user::rw- user:USER:r-- group::r-- mask::r-- other::---, as the kernel stores it."""
    entries = [(0x01, 6, -1), (0x02, 4, user), (0x04, 4, -1), (0x10, 4, -1), (0x20, 0, -1)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


def tree(node):
    """Everything outside /var, by lstat and the attributes, so that nothing special is opened."""
    found = {}
    for path in node.file("/").rglob("*"):
        if not path.is_relative_to(node.file("/var")):
            status = path.lstat()
            names = os.listxattr(path, follow_symlinks=False)
            found[path] = (
                (status.st_mode, status.st_uid, status.st_gid, status.st_nlink),
                {name: os.getxattr(path, name, follow_symlinks=False) for name in names},
                path.read_bytes() if stat.S_ISREG(status.st_mode) else path.is_symlink() and path.readlink(),
            )
    return found


def write(node, path=PATH, **options):
    with node.writer(**options) as writer:
        writer.write(path, "new\n", "set x")


def remove(node, path=PATH):
    with node.writer() as writer:
        writer.remove(path, "remove x")


def enable(node):
    with node.writer() as writer:
        writer.link(PATH, "/etc/os-release", "link x")


def track(node):
    with node.writer() as writer, writer.tracking([PATH], "let a tool set x"):
        pytest.fail("the tool must not run")


def take_back(node):
    node.forget()
    restorer = undo.Restorer(node, Policy(), "r1", check_mode=False)
    restorer.restore()
    return restorer.problems


def device(node, path):
    try:
        os.mknod(node.file(path), stat.S_IFCHR | 0o666, os.makedev(1, 3))
    except PermissionError:
        pytest.skip("making a device node takes root")


def unix_socket(node, path):
    directory = os.open(node.file(path).parent, os.O_RDONLY)  # The whole path is too long for a socket's name.
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"/proc/self/fd/{directory}/{node.file(path).name}")
    os.close(directory)


def link_to(make):
    def plant(node, path):
        make(node, "/etc/target")
        node.symlink(path, "/etc/target")

    return plant


def dangling_parent(node, path):
    node.file(path).parent.rmdir()
    node.symlink(os.path.dirname(path), "/mnt/share/site")


def empty_mount_point(node, path):
    node.file(path).parent.rmdir()
    node.symlink(os.path.dirname(path), "/mnt/share")
    node.put("/etc/fstab", "files:/site /mnt/share nfs defaults 0 0\n")


def file_for_parent(node, path):
    node.file(path).parent.rmdir()
    node.put(os.path.dirname(path))


def hard_link(node, path):
    node.put(path, "new\n" if journal.paths(node) else "old\n")
    os.link(node.file(path), node.file("/etc/twin"))


ODDITIES = {
    "device": (device, "is a character device"),
    "link to a device": (link_to(device), "is a link to /etc/target, a character device"),
    "fifo": (lambda node, path: os.mkfifo(node.file(path)), "is a FIFO"),
    "link to a socket": (link_to(unix_socket), "a socket"),
    "directory": (lambda node, path: node.mkdir(path), "is a directory"),
    "dangling link": (lambda node, path: node.symlink(path, "/mnt/share/etc/x.conf"), "which does not exist"),
    "loop": (lambda node, path: node.symlink(path, "x.conf"), "which does not exist"),
    "dangling parent": (dangling_parent, "below /etc/site, a link to /mnt/share/site"),
    "empty mount point": (empty_mount_point, "/mnt/share, which is in /etc/fstab but is not mounted"),
    "file for a parent": (file_for_parent, "/etc/site, which is not a directory"),
    "hard link": (hard_link, "has 2 hard links"),
}
every_oddity = pytest.mark.parametrize(("plant", "said"), ODDITIES.values(), ids=ODDITIES)


@pytest.fixture(autouse=True)
def _directories(node):
    node.mkdir("/etc/site")
    node.mkdir("/mnt/share")


@every_oddity
@pytest.mark.parametrize("change", [write, lambda node: write(node, check_mode=True), remove, enable, track])
def test_only_a_regular_file_with_one_name_is_changed(node, plant, said, change):
    plant(node, PATH)
    before = tree(node)
    with pytest.raises(RepairError, match=said):
        change(node)
    assert (tree(node), journal.paths(node)) == (before, [])


@every_oddity
def test_metrics_go_only_to_a_regular_file(node, plant, said):
    plant(node, PATH)
    before = tree(node)
    with pytest.raises(OSError, match=said):
        atomic.overwrite(node, PATH, b"up 1\n", 0o644)
    assert tree(node) == before


@every_oddity
@pytest.mark.parametrize("existed", [True, False])
def test_undo_leaves_whatever_has_taken_the_place_of_a_file(node, plant, said, existed):
    if existed:
        node.put(PATH, "old\n", mode=0o644)
    write(node)
    node.file(PATH).unlink()
    plant(node, PATH)
    before = tree(node)
    (problem,) = take_back(node)
    assert PATH in problem
    assert tree(node) == before


def test_the_check_gives_advice_where_the_file_is_masked(node):
    node.gpu()
    link_to(device)(node, "/etc/nccl.conf")
    remedy = node.finding("nccl.settings", nccl_settings={"NCCL_DEBUG": "WARN"}).remedy
    assert remedy.role is None
    assert "/etc/nccl.conf is a link to /etc/target, a character device" in remedy.text


def test_metrics_keep_their_link_and_their_acl(node):
    node.put("/etc/real.prom", "old\n")
    os.setxattr(node.file("/etc/real.prom"), ACCESS_ACL, acl(1234))
    node.symlink(PATH, "/etc/real.prom")
    atomic.overwrite(node, PATH, b"up 1\n", 0o644)
    assert node.file(PATH).is_symlink()
    assert node.read("/etc/real.prom") == "up 1\n"
    assert os.getxattr(node.file("/etc/real.prom"), ACCESS_ACL) == acl(1234)


@pytest.mark.parametrize("own", [{}, {ACCESS_ACL: acl(5678)}, {"user.origin": b"site"}])
@pytest.mark.parametrize("change", [write, remove])
def test_a_file_does_not_inherit_the_default_acl_of_its_directory(node, own, change):
    node.put(PATH, "old\n", mode=0o640)
    for name, value in own.items():
        os.setxattr(node.file(PATH), name, value)
    os.setxattr(node.file("/etc/site"), DEFAULT_ACL, acl(1234))
    before = tree(node)
    change(node)
    if change is write:
        assert tree(node)[node.file(PATH)][:2] == before[node.file(PATH)][:2]
    assert (take_back(node), tree(node)) == ([], before)


@pytest.mark.parametrize("existed", [True, False])
@pytest.mark.parametrize(("name", "value"), [(ACCESS_ACL, acl(1234)), ("user.origin", b"site")])
def test_undo_drops_no_attribute_that_was_added_since(node, existed, name, value):
    if existed:
        node.put(PATH, "old\n", mode=0o640)
    write(node)
    os.setxattr(node.file(PATH), name, value)
    before = tree(node)
    assert "has changed since" in take_back(node)[0]
    assert tree(node) == before


def test_a_journal_of_the_first_release_takes_back_the_acl_that_its_file_inherited(node):
    node.put(PATH, "old\n", mode=0o640)
    before = tree(node)
    write(node)
    (journal,) = node.file("/var/lib/nodemend/journal").iterdir()
    journal.write_text(journal.read_text().replace('"keeps_attributes": true,', ""))
    os.setxattr(node.file(PATH), ACCESS_ACL, acl(1234))
    node.file(PATH).chmod(0o640)
    assert (take_back(node), tree(node)) == ([], before)


def test_undo_does_not_guess_at_a_directory_that_has_gone(node):
    node.put(PATH, "old\n")
    remove(node)
    node.file("/etc/site").rmdir()
    assert "has changed since" in take_back(node)[0]
    assert not node.exists("/etc/site")


@pytest.mark.skipif(os.geteuid() != 0, reason="giving a link away takes root")
def test_a_link_comes_back_with_its_owner(node):
    node.symlink(PATH, "/etc/os-release")
    os.lchown(node.file(PATH), 1234, 5678)
    before = tree(node)
    remove(node)
    assert (take_back(node), tree(node)) == ([], before)


def test_a_file_that_a_tool_replaces_keeps_its_attributes(node):
    node.put(PATH, "old\n", mode=0o600)
    os.setxattr(node.file(PATH), "user.origin", b"site")
    before = tree(node)
    with node.writer() as writer, writer.tracking([PATH], "let a tool set x"):
        node.file(PATH).unlink()
        node.put(PATH, "new\n")
    assert tree(node)[node.file(PATH)] == (*before[node.file(PATH)][:2], b"new\n")
    assert (take_back(node), tree(node)) == ([], before)


def test_a_stale_link_that_enables_a_unit_is_replaced(node):
    link = "/etc/systemd/system/multi-user.target.wants/x.service"
    node.symlink(link, "/lib/systemd/system/gone.service")
    node.put(PATH)
    with node.writer() as writer:
        writer.link(link, PATH, "enable x")
    assert node.readlink(link) == PATH


def test_what_a_run_creates_has_the_same_modes_under_a_strict_umask(node):
    usual = os.umask(0o077)
    try:
        with node.writer() as writer:
            writer.write("/etc/a/b/x.conf", "new\n", "add x")
            writer.link("/etc/c/timers.target.wants/x.timer", "/etc/a/b/x.conf", "enable x")
    finally:
        os.umask(usual)
    expected = {
        **dict.fromkeys(["/etc/a", "/etc/a/b", "/etc/c", "/etc/c/timers.target.wants", "/var/lib/nodemend"], 0o755),
        "/etc/a/b/x.conf": 0o644,
        journal.DIRECTORY: 0o700,
        journal.paths(node)[0]: 0o600,
    }
    assert {path: stat.S_IMODE(node.file(path).stat().st_mode) for path in expected} == expected
