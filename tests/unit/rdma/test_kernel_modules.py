import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.changes import kernel_modules
from ansible_collections.nodemend.gpu.plugins.module_utils.changes.error import RepairError
from support import rdma

FILE = "/etc/modules-load.d/nodemend-rdma.conf"


def load(node, *names, check_mode=False, **options):
    with node.writer(check_mode=check_mode) as writer:
        kernel_modules.load(writer, names, "rdma", **options)
    return writer


@pytest.fixture(autouse=True)
def _modules(node):
    rdma.modprobe(node, refuses=["broken"], mlx5_ib=[], ib_uverbs=[], broken=[])


def test_modules_are_loaded_and_listed_once(node):
    load(node, "mlx5-ib")
    load(node, "mlx5_ib", "ib_uverbs")
    assert node.read(FILE).splitlines()[1:] == ["mlx5_ib", "ib_uverbs"]
    assert node.ran == ["modprobe mlx5_ib", "modprobe ib_uverbs"]
    assert load(node, "mlx5_ib", "ib_uverbs").changes == []


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("/etc/modules", "# boot\n mlx5-ib"),
        ("/usr/lib/modules-load.d/site.conf", "mlx5_ib\r\n"),
        ("/proc/cmdline", "ro modules-load=a,mlx5_ib\n"),
    ],
)
def test_a_module_that_is_listed_elsewhere_is_only_loaded(node, path, text):
    node.put(path, text)
    load(node, "mlx5_ib")
    assert node.exists("/sys/module/mlx5_ib")
    assert not node.exists(FILE)


def test_a_listing_that_etc_masks_does_not_count(node):
    node.put("/usr/lib/modules-load.d/site.conf", "mlx5_ib\n")
    node.put("/etc/modules-load.d/site.conf", "")
    load(node, "mlx5_ib")
    assert node.exists(FILE)


def test_check_mode_shows_the_file_and_does_nothing(node):
    changes = load(node, "mlx5_ib", check_mode=True).changes
    assert "+mlx5_ib" in changes[0]["diff"]
    assert changes[1] == {"summary": "load mlx5_ib"}
    assert node.ran == []
    assert not node.exists(FILE)


def test_a_module_that_refuses_to_load_is_not_left_listed(node):
    with pytest.raises(RepairError, match="Invalid argument"):
        load(node, "broken")
    assert not node.exists("/etc/modules-load.d")


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("/etc/modprobe.d/a.conf", "\tblacklist  mlx5-ib\r\n"),
        ("/lib/modprobe.d/a.conf", "install mlx5_ib /usr/bin/true\n"),
        ("/etc/modprobe.d/a.conf", "alias mlx5_ib off"),
        ("/proc/cmdline", "module_blacklist=nouveau,mlx5_ib\n"),
    ],
)
def test_a_module_that_someone_switched_off_is_refused(node, path, text):
    node.put(path, text)
    with pytest.raises(RepairError, match=f"switched off by {path}"):
        load(node, "mlx5_ib")
    assert node.ran == []


def test_an_install_line_that_wraps_modprobe_is_no_ban(node):
    node.put("/etc/modprobe.d/a.conf", "#blacklist mlx5_ib\ninstall mlx5_ib /sbin/modprobe --ignore-install mlx5_ib\n")
    assert load(node, "mlx5_ib").changes


@pytest.mark.parametrize("name", ["-r", "a b", "", "mlx5_ib\nother", "../x"])
def test_what_is_not_a_name_is_refused(node, name):
    with pytest.raises(RepairError, match="is not a name"):
        load(node, name)


@pytest.mark.parametrize(("unload", "undo"), [(False, []), (True, ["modprobe", "-r", "mlx5_ib"])])
def test_undo_unloads_only_when_asked_to(node, unload, undo):
    assert load(node, "mlx5_ib", unload_on_undo=unload).journal.entries[-1]["undo"] == undo
