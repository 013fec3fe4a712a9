"""An image's tree: what counts as one, where its hardware comes from, and that nothing leads out of it."""

import contextlib
import json
import os
import subprocess
import sys

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils import catalogue
from ansible_collections.nodemend.gpu.plugins.module_utils.capture.take import take
from ansible_collections.nodemend.gpu.plugins.module_utils.changes import package_manager, service_policy
from ansible_collections.nodemend.gpu.plugins.module_utils.changes.error import RepairError
from ansible_collections.nodemend.gpu.plugins.module_utils.changes.writer import Writer
from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Status
from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance import healthcheck
from ansible_collections.nodemend.gpu.plugins.module_utils.node import CannotLook, Result
from ansible_collections.nodemend.gpu.plugins.module_utils.system import intended, nvidia, systemd
from support import captures, container_runtime, driver, images, iommu, memlock, rdma, slurmd
from support.fake_node import FakeNode
from support.images import IMAGE
from support.steps import Steps

NCCL = {"nccl_settings": {"NCCL_DEBUG": "WARN"}}


def judged(node, *only, root=IMAGE, **variables):
    return images.findings(node, *only, nodemend_root=root, **variables)


def image(node, root=IMAGE, **variables):
    return intended.node_for(node, catalogue.policy_from({"nodemend_root": root, **variables}), writable=True)


def files(directory):
    return {str(path): path.read_bytes() for path in directory.rglob("*") if path.is_file() and not path.is_symlink()}


@pytest.mark.parametrize(
    ("root", "cause"),
    [
        ("/srv/nowhere", "does not exist"),
        ("/srv", "is not the root of a system"),
        (f"{IMAGE}/etc", "is not the root of a system"),
        (f"{IMAGE}/etc/os-release", "is not the root of a system"),
        ("/", "is the running system"),
        (f"{IMAGE}/../..", "is the running system"),
        ("/srv/self", "is the running system"),
        ("/srv/borrowed", "is not the root of a system"),
        ("/srv/rocky9", "did you mean /srv/rocky9/rootfs"),
    ],
)
def test_what_is_not_a_systems_root_is_refused(node, tree, root, cause):
    node.symlink("/srv/self", "/")
    node.symlink("/srv/borrowed/etc", node.locate("/etc"))
    FakeNode(node.locate("/srv/rocky9/rootfs"))
    with pytest.raises(intended.NotAnImage, match=cause):
        image(node, root)


def test_the_build_host_changes_no_finding(node, tree):
    container_runtime.docker(tree)
    memlock.stock(tree)
    bare = judged(node)
    driver.healthy(node)
    rdma.healthy(node)
    slurmd.healthy(node)
    memlock.limits(node, "* - memlock 64")
    node.environ, node.arch = {"NCCL_IB_GID_INDEX": "5", "SLURM_STEP_ID": "0"}, "x86_64"

    assert judged(node) == bare
    assert [bare[name].status for name in ("rdma.library", "container_runtime.toolkit")] == [Status.SKIPPED] * 2
    assert "--like" in bare["hardware.expected"].remedy.text


def test_what_a_chroot_has_left_mounted_in_the_tree_is_not_its_hardware(node, tree):
    rdma.healthy(tree)
    tree.gpu()
    container_runtime.docker(tree)
    assert {each.status for each in judged(node, "rdma", "container_runtime").values()} == {Status.SKIPPED}


@pytest.mark.parametrize(
    "stated",
    [
        {"hardware_expected": {"gpus": 8, "rdma_ports": [{"rate": 400, "count": 8}]}},
        {"rdma_required": True, "container_runtime_engines": ["docker"]},
        "like",
    ],
)
def test_the_hardware_comes_from_the_policy_or_a_like_node(node, tree, tmp_path, stated):
    container_runtime.docker(tree)
    if stated == "like":
        other = FakeNode(tmp_path / "like")
        driver.healthy(other)
        rdma.healthy(other)
        stated = {"nodemend_like": images.like(other)}
    found = judged(node, **stated)
    assert [found[name].status for name in ("rdma.library", "container_runtime.toolkit")] == [Status.FAULT] * 2
    assert found["hardware.expected"].status == Status.SKIPPED


def test_a_capture_of_another_architecture_is_refused(node, tree, tmp_path):
    other = FakeNode(tmp_path / "like")
    other.arch = "aarch64"
    tree.put("/bin/sh", b"\x7fELF" + bytes(14) + (62).to_bytes(2, "little"))
    with pytest.raises(CannotLook, match="aarch64 node, but this system is x86_64"):
        image(node, nodemend_like=images.like(other))


def test_the_kernel_is_the_images_newest(node, tree):
    tree.gpu()
    driver.on_disk(tree, kernel="6.1.0-9-amd64")
    tree.put("/lib/modules/6.1.0-30-amd64/modules.dep")
    found = judged(node, "driver.loaded")["driver.loaded"]
    assert (found.status, "kernel 6.1.0-30-amd64 has no NVIDIA module" in found.summary) == (Status.FAULT, True)


@pytest.mark.parametrize(
    ("links", "state"),
    [
        ({}, "disabled"),
        ({"multi-user.target.wants/slurmd.service": "/usr/lib/systemd/system/slurmd.service"}, "enabled"),
        ({"slurmd.service": "/dev/null"}, "masked"),
        ({"slurmd.service": "../../../dev/null"}, "masked"),
    ],
)
def test_a_unit_is_read_from_its_files(node, tree, links, state):
    tree.put(slurmd.UNIT, "[Service]\nExecStart=/usr/sbin/slurmd\n[Install]\nWantedBy=multi-user.target\n")
    for name, target in links.items():
        tree.symlink(f"/etc/systemd/system/{name}", target)
    assert systemd.service(image(node), "slurmd")["UnitFileState"] == state


def links_out(node):
    """Ways from the tree's /etc/nccl.conf to the host's, as the host's kernel would follow them."""
    chain = {f"/etc/hop{number}": f"hop{number + 1}" for number in range(39)}
    return {
        "absolute": {"/etc/nccl.conf": node.locate("/etc/nccl.conf")},
        "relative": {"/etc/nccl.conf": "../../../etc/nccl.conf", "/etc/other": "/"},
        "directory": {"/etc/nccl.conf": "/host/nccl.conf", "/host": node.locate("/etc")},
        "proc": {"/etc/nccl.conf": f"/proc/self/root{node.locate('/etc/nccl.conf')}", "/proc/self": "/proc/self"},
        "chain": {"/etc/nccl.conf": "hop0", **chain, "/etc/hop39": node.locate("/etc/nccl.conf")},
        "journal": {"/etc/nccl.conf": "/var/lib/nodemend/images/x"},
    }


@pytest.mark.parametrize("way", ["absolute", "relative", "directory", "proc", "chain", "journal"])
def test_no_link_leads_out_of_the_tree(node, tree, way):
    node.put("/etc/nccl.conf", "NCCL_DEBUG=OF_THE_HOST\n")
    for path, target in links_out(node)[way].items():
        tree.symlink(path, target)
    before = files(node.file("/etc"))

    found = judged(node, "nccl", **NCCL)
    with pytest.raises((RepairError, CannotLook)), Writer(image(node), catalogue.policy_from({}), "r1") as writer:
        writer.write("/etc/nccl.conf", "x\n", "write")

    assert "OF_THE_HOST" not in repr(found)
    assert found["nccl.settings"].status in (Status.FAULT, Status.UNKNOWN)
    assert files(node.file("/etc")) == before


def test_an_absolute_link_means_the_trees_own_file(node, tree):
    node.put("/opt/nccl.conf", "NCCL_DEBUG=INFO\n")
    tree.put("/opt/nccl.conf", "NCCL_DEBUG=INFO\n")
    tree.symlink("/etc/nccl.conf", "/opt/nccl.conf")
    images.repair(node, "nccl", nodemend_root=IMAGE, **NCCL)
    assert (tree.read("/opt/nccl.conf"), node.read("/opt/nccl.conf")) == ("NCCL_DEBUG=WARN\n", "NCCL_DEBUG=INFO\n")


def undo(node, **variables):
    steps = Steps(node, "undo", **variables)
    results = [steps("begin")]
    if steps.plan["work"]:
        results += map(steps, ("restore", "activate", "verify", "release"))
    assert [result["error"] for result in results if "error" in result] == []


def test_each_image_has_a_journal_of_its_own_outside_it(node, tree):
    other = FakeNode(node.locate("/srv/other"))
    slurmd.healthy(tree)
    slurmd.drop_in(tree, "LimitMEMLOCK=64K")
    before = files(tree.file("/"))
    for root in (IMAGE, "/srv/other"):
        images.repair(node, "memlock.slurmd", "nccl", nodemend_root=root, **NCCL)
    added = files(tree.file("/")).keys() - before.keys()
    assert sorted(map(os.path.basename, added)) == ["nccl.conf", "zz-nodemend-memlock.conf"]

    undo(node)
    assert tree.exists("/etc/nccl.conf")
    node.symlink("/srv/current", "image")
    undo(node, nodemend_root="/srv/current/")
    assert (files(tree.file("/")), other.exists("/etc/nccl.conf")) == (before, True)
    assert [command for command in tree.ran if command.startswith("systemctl")] == []


def test_the_build_hosts_maintenance_is_not_the_images(node, tree):
    marker = {"format": 1, "run": "r0", "boot_id": "b", "task": "repair", "ids": [], "baseline": {}}
    node.put("/var/lib/nodemend/maintenance.json", json.dumps(marker))
    assert Steps(node, nodemend_root=IMAGE)("begin")["plan"]["work"] is False
    assert "out of service" in Steps(node, nodemend_provisioning=True)("begin")["error"]
    assert node.exists("/var/lib/nodemend/maintenance.json")


@pytest.mark.parametrize(
    ("root", "command"),
    [
        ("/var/lib/warewulf/chroots/rocky-9/rootfs", "wwctl profile set PROFILE --kernelargs PRESENT_ARGS,iommu=pt"),
        ("/cm/images/gpu", """cmsh -c 'softwareimage use gpu; append kernelparameters " iommu=pt"; commit'"""),
        ("/cm/images/a'; reboot", "cmsh -c 'softwareimage use IMAGE; append"),
        ("/install/netboot/rocky9/x86_64/gpu/rootimg", "chdef -t osimage -o IMAGE addkcmdline='PRESENT_ARGS iommu=pt'"),
    ],
)
def test_kernel_arguments_are_the_provisioners(node, root, command):
    tree = FakeNode(node.locate(root))
    iommu.grub(tree)
    found = judged(node, "iommu", root=root, hardware_expected={"gpus": 8})["iommu.mode"]
    assert (found.status, found.remedy.role, found.remedy.text.count("`") <= 4) == (Status.WARN, None, True)
    assert command in found.remedy.text


def test_a_like_node_shows_that_the_provisioner_passes_the_arguments(node, tree, tmp_path):
    other = FakeNode(tmp_path / "like")
    iommu.switch_with_two_gpus(other)
    iommu.healthy(other)
    assert judged(node, "iommu.mode", nodemend_like=images.like(other))["iommu.mode"].status == Status.OK


def test_an_image_that_warewulf_keeps_read_only_is_not_changed(node):
    FakeNode(node.locate("/ww/chroots/gpu/rootfs"))
    node.put("/ww/chroots/gpu/readonly")
    assert "read-only" in Steps(node, nodemend_root="/ww/chroots/gpu/rootfs", **NCCL)("begin")["error"]


@pytest.mark.parametrize("own", [None, "#!/bin/sh\nexit 0\n"])
@pytest.mark.parametrize("was_killed", [False, True])
def test_the_images_own_service_policy_comes_back(node, tree, own, was_killed):
    if own:
        tree.put(service_policy.PATH, own, mode=0o755)
    killed = service_policy.denying_starts(image(node))
    if was_killed:
        killed.__enter__()
    with service_policy.denying_starts(image(node)):
        assert tree.read(service_policy.PATH).endswith("exit 101\n")
    assert (tree.read(service_policy.PATH), len(tree.listdir("/usr/sbin"))) == (own, int(bool(own)))


def check(*arguments):
    return subprocess.run([sys.executable, "-m", "nodemend", "check", *arguments], capture_output=True, text=True)


def test_the_next_command_is_for_the_same_image(tmp_path, monkeypatch):
    tree, other = FakeNode(tmp_path / "image"), FakeNode(tmp_path / "like")
    memlock.stock(tree)
    memlock.limits(tree, "* - memlock 64")
    (tmp_path / "gpu01.json").write_text(captures.text_of(other))
    monkeypatch.chdir(tmp_path)
    result = check("--root", "image", "--like", "gpu01.json")
    assert result.returncode == 1
    assert f"Next: nodemend repair --root {tmp_path}/image --like gpu01.json" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--root", "."], "is not the root of a system"),
        (["--root", ""], "--root is empty"),
        (["--root", "image", "--like", "nowhere.json"], "nowhere.json: it cannot be read"),
        (["--root", "image", "--like", "image/etc/os-release"], "not JSON"),
        (["--root", "image", "--from", "image"], "takes neither --root"),
        (["--root", "image", "-i", "head,"], "give an absolute path"),
    ],
)
def test_bad_input_exits_2_with_its_cause(tmp_path, monkeypatch, arguments, cause):
    FakeNode(tmp_path / "image")
    monkeypatch.chdir(tmp_path)
    result = check(*arguments)
    assert (result.returncode, cause in result.stderr) == (2, True), result.stderr


def test_a_probe_carries_the_like_nodes_hardware(tmp_path):
    FakeNode(tmp_path / "image")
    like = FakeNode(tmp_path / "like")
    rdma.adapter(like)
    (tmp_path / "gpu01.json").write_text(captures.text_of(like))
    variables = f"nodemend_root={tmp_path}/image nodemend_like={tmp_path}/gpu01.json"
    build = [sys.executable, "-m", "nodemend", "probe", "--only", "rdma.library", "-e", variables]
    probe = subprocess.run(build, capture_output=True, check=True).stdout
    (tmp_path / "gpu01.json").unlink()
    result = subprocess.run([sys.executable, "-", "--format=json"], input=probe, capture_output=True)
    assert [each["status"] for each in json.loads(result.stdout)["nodes"][0]["findings"]] == ["fault"]


def test_a_capture_is_of_the_running_node_whatever_the_inventory_says(node, tree):
    memlock.stock(node)
    memlock.limits(node, "* - memlock 64")
    assert "memlock 64" in json.dumps(take(node, catalogue.policy_from({"nodemend_root": IMAGE})))


def test_a_containers_root_in_proc_is_not_taken_for_the_host(node, tree, monkeypatch):
    node.symlink("/proc/7/root", "/")
    stat = node.stat
    monkeypatch.setattr(node, "stat", lambda path: stat(IMAGE if path == "/proc/7/root" else path))
    with pytest.raises(CannotLook, match="another mount namespace"):
        image(node, "/proc/7/root")


@pytest.mark.parametrize(("fstab", "role"), [("", None), ("/dev/vda2 /etc/security ext4 defaults 0 2\n", "memlock")])
def test_a_directory_of_the_host_that_is_mounted_in_the_tree_is_not_written(node, tree, fstab, role):
    memlock.stock(tree)
    memlock.limits(tree, "* - memlock 64")
    tree.put("/etc/fstab", fstab)
    node.put("/proc/mounts", f"/dev/sda1 / ext4 rw 0 0\n/dev/sda1 {IMAGE}/etc/security ext4 rw 0 0\n")
    assert judged(node, "memlock.pam")["memlock.pam"].remedy.role == role


@pytest.mark.parametrize(
    ("default", "others", "chosen"),
    [("3.11", [], "python3"), ("3.6", ["3.9"], "python3.9"), (None, ["3.12"], "python3.12"), ("3.6", [], None)],
)
def test_the_health_program_gets_a_python_that_the_image_has(node, tree, default, others, chosen):
    for version in filter(None, (default, *others)):
        tree.put(f"/usr/bin/python{version}", mode=0o755)
    if default:
        tree.symlink("/usr/bin/python3", f"python{default}")
    with contextlib.nullcontext() if chosen else pytest.raises(RepairError, match="has no Python"):
        with Writer(image(node), catalogue.policy_from({}), "r1") as writer:
            healthcheck._install_program(writer, "", [])
        assert f"exec /usr/bin/{chosen} -I" in tree.read(healthcheck.PROGRAM)


@pytest.mark.parametrize(("command", "waits"), [("/sbin/init", False), ("/usr/bin/python3\0/usr/bin/dnf", True)])
def test_a_pid_file_in_the_tree_holds_only_for_a_package_manager(node, tree, command, waits):
    node.put("/proc/12/cmdline", command)
    tree.put("/var/cache/dnf/metadata_lock.pid", "12")
    assert bool(package_manager.Dnf(image(node))._holder()) == waits


def test_a_module_that_cannot_be_read_is_not_taken_for_the_proprietary_one(node, tree):
    driver.on_disk(tree)
    tree.answer("modinfo -F license", Result(126, err="Exec format error"))
    with pytest.raises(CannotLook, match="Exec format error"):
        nvidia.is_open_module(image(node))


@pytest.mark.parametrize(("expected", "status"), [({}, Status.WARN), ({"gpus": 1}, Status.SKIPPED)])
def test_an_image_for_an_unknown_number_of_gpus_gets_the_advice_on_the_iommu(node, tree, expected, status):
    driver.on_disk(tree)
    assert judged(node, "iommu.mode", hardware_expected=expected)["iommu.mode"].status == status
