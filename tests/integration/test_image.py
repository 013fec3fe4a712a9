"""An image's tree on a head node is repaired with real apt, and then booted with real systemd, Slurm and dockerd."""

import json

import pytest

from lab import ContainerLab, Hardware, NodeSpec, images
from support import provisioning

TREE = "/cm/images/gpu"
REASON = "ticket {{ 8 * 11 }}"
#: Package scripts write these, and leave them when the package is purged.
OF_PACKAGE_SCRIPTS = ("group", "gshadow", "passwd", "shadow", "ld.so.cache")
GPU_NODE = {"variant": "docker", "privileged": True, "hardware": Hardware(gpus=2, adapters=2)}


@pytest.fixture(scope="module")
def lab(start_module_lab):
    """`head` has no GPU and holds the tree. `like` is a node that the tree is for."""
    like = NodeSpec("like", hardware=Hardware(gpus=2, adapters=2, iommu="DMA-FQ"))
    lab = start_module_lab(NodeSpec("head", variant="docker", privileged=True), like)
    head = lab["head"]
    provisioning.offer_packages(head)
    head.run(f"mkdir -p {TREE} && tar -C / --one-file-system --exclude=./cm -c . | tar -C {TREE} -x")
    head.run(f"cd {TREE} && : >etc/machine-id && rm -rf stand-in run/* tmp/* var/lib/docker var/lib/containerd")
    head.run(f"rm -f {TREE}/etc/resolv.conf")
    provisioning.plant(head, TREE)
    return lab


@pytest.fixture(scope="module")
def options(lab, tmp_path_factory):
    directory = tmp_path_factory.mktemp("image")
    assert lab.nodemend("capture", "-l", "like", "-o", str(directory)).rc == 0
    (directory / "policy.json").write_text(json.dumps(provisioning.POLICY))
    return ["-l", "head", "--root", TREE, "--like", str(directory / "like.json"), "-e", f"@{directory}/policy.json"]


def faults(result):
    (node,) = result.json()["nodes"]
    assert "error" not in node
    return {each["id"] for each in node["findings"] if each["status"] in ("fault", "pending", "unknown")}


def test_a_tree_is_repaired_booted_and_restored(lab, options):
    head = lab["head"]
    # Both as the host's kernel would follow them, and as an admin might mean them.
    head.run(f"ln -s /etc/hostname {TREE}/etc/security/limits.d/host.conf && ln -s /etc {TREE}/etc/host")
    head.run(f"rm -r {TREE}/etc/systemd/logind.conf.d; ln -s ../../../../../etc {TREE}/etc/systemd/logind.conf.d; true")
    watched = [f"{TREE}/{top}" for top in ("etc", "usr/sbin", "var/lib/dpkg/status", "var/cache", "var/log", "run")]
    tree, own = head.manifest(watched), head.manifest(["/etc", "/var/lib/dpkg/status"])
    mounts = head.read("/proc/mounts")

    dry = lab.nodemend("repair", *options, "--dry-run", "--format", "json")
    assert faults(dry) >= provisioning.PLANTED
    assert "+LimitMEMLOCK=8192K" in dry.stdout
    assert head.manifest(watched) == tree

    repair = lab.nodemend("repair", *options, "--yes", "--reason", REASON, "--format", "json")
    assert (repair.rc, faults(repair)) == (0, set()), repair.stdout + repair.stderr
    assert "softwareimage use gpu" in repair.stdout
    assert head.manifest(["/etc", "/var/lib/dpkg/status"]) == own
    assert head.read("/proc/mounts") == mounts
    assert not head.succeeds(f"ls {TREE}{provisioning.STARTED} || ls {TREE}/var/lib/nodemend")
    assert not head.succeeds(f"ls {TREE}/usr/sbin/policy-rc.d || ls {TREE}/etc/resolv.conf")
    assert head.read(TREE + provisioning.RESOLVER) == head.read("/etc/resolv.conf") != ""

    with images.imported([*head.ssh(), f"tar -C {TREE} -c ."]) as tag:
        spec = NodeSpec("gpu01", image=tag, slurm=["controller", "compute"], **GPU_NODE)
        with ContainerLab(spec) as booted:
            provisioning.assert_mended(booted["gpu01"])
            assert (
                faults(booted.nodemend("check", *options[-2:], "--only", provisioning.AREAS, "--format=json")) == set()
            )

    assert REASON in lab.nodemend("undo", *options[:4], "--list").stdout
    undo = lab.nodemend("undo", *options[:4], "--yes")
    assert undo.rc == 0, undo.stdout + undo.stderr
    now = head.manifest(watched[:3])
    before = {path: state for path, state in tree.items() if path.startswith(tuple(watched[:3]))}
    differing = {path for path in {*now, *before} if now.get(path) != before.get(path)}
    assert {path for path in differing if not path.rstrip("-").endswith(OF_PACKAGE_SCRIPTS)} == set()


def test_the_roles_work_on_a_tree_without_namespaces(lab, tmp_path):
    """`like` lacks CAP_SYS_ADMIN, as a CI container does."""
    node, tree = lab["like"], "/exported"
    provisioning.offer_packages(node)
    node.run(f"mkdir {tree} && tar -C / --one-file-system --exclude=.{tree} -c . | tar -C {tree} -x")
    variables = {"nodemend_root": tree, "nccl_version": "2.21.5", "healthcheck_textfile": ""}
    roles = ["nodemend.gpu.nccl", "nodemend.gpu.healthcheck"]
    play = {"hosts": "like", "gather_facts": False, "vars": variables, "roles": roles}
    (tmp_path / "play.yml").write_text(json.dumps([play]))

    lab.playbook(str(tmp_path / "play.yml"))

    assert node.output(f"chroot {tree} apt-mark showhold").split() == ["libnccl-dev", "libnccl2"]
    assert not node.succeeds(f"ls {tree}{provisioning.STARTED}")
    assert not node.succeeds("dpkg -s libnccl2 || ls /usr/local/sbin/nodemend-health")
    assert node.succeeds(f"test -L {tree}/etc/systemd/system/timers.target.wants/nodemend-health.timer")
    installed = node.read(f"{tree}/usr/local/lib/nodemend/health.py")
    assert ("2.21.5" in installed, tree in installed) == (True, False)
    # Without nodemend's policy the same script does start the service.
    node.run(f"chroot {tree} dpkg-reconfigure libnccl2 && ls {tree}{provisioning.STARTED}")
