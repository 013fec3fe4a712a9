"""Each role repairs a system that has yet to boot, from its files alone, and runs nothing that changes a live node."""

import re

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils import catalogue
from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Status
from support import container_runtime, driver, fabric_manager, images, packages, peermem, rdma, shm
from support.images import IMAGE
from support.role_cases import CASES

KERNEL = "/lib/modules/6.1.0-28-amd64/modules.dep"
INSTALL = "[Install]\nWantedBy=multi-user.target\n"
#: All that may run before a boot.
ONLY_FILES = r"apt-|dnf|rpm|modinfo|ldconfig|dockerd --validate|containerd --|scontrol show aliases|\S+ --version"


def in_kernel(node, *lines):
    node.put(KERNEL, (node.read(KERNEL) or "") + "".join(f"{line}\n" for line in lines))


def live_case(name):
    """A fault of the live role tests, which is in the node's files too."""
    return pytest.param(CASES[name].id, CASES[name].plant, CASES[name].variables, id=name)


def own_case(finding_id, plant, **variables):
    return pytest.param(finding_id, plant, variables, id=f"{finding_id}-{plant.__name__}")


def libibverbs(node):
    rdma.adapter(node)
    node.put(f"{rdma.LIBRARIES}/libibverbs.so.1.14.44.0", "ibv_reg_dmabuf_mr")
    node.symlink(f"{rdma.LIBRARIES}/libibverbs.so.1", "libibverbs.so.1.14.44.0")
    rdma.provider(node, "mlx5")
    for name in ("libibverbs1", "ibverbs-providers"):
        packages.package(node, name, "44.0-2")


def undeclared_provider(node):
    libibverbs(node)
    rdma.delete(node, "/etc/libibverbs.d/mlx5.driver")


def nouveau_in_the_kernel(node):
    driver.on_disk(node)
    in_kernel(node, "kernel/drivers/gpu/drm/nouveau/nouveau.ko.xz: kernel/drivers/gpu/drm/drm.ko.xz")


def persistence_daemon(node):
    driver.healthy(node)
    node.put(driver.PERSISTENCED, f"[Service]\nExecStart=/usr/bin/nvidia-persistenced\n{INSTALL}")


def closed_driver_and_peermem(node):
    libibverbs(node)
    peermem.driver(node, open_modules=False)
    driver.on_disk(node)
    node.answer("modinfo -F license", "NVIDIA\n")
    in_kernel(node, "updates/dkms/nvidia-peermem.ko: updates/dkms/nvidia.ko updates/ib_core.ko")


def fabric_manager_disabled(node):
    driver.healthy(node)
    fabric_manager.healthy(node)
    node.put(fabric_manager.UNIT_FILE, node.read(fabric_manager.UNIT_FILE) + INSTALL)


def b200(node):
    driver.healthy(node)
    fabric_manager.hgx_b200(node)
    in_kernel(node, "kernel/drivers/infiniband/core/ib_umad.ko:")


def small_shm_in_fstab(node):
    node.put("/etc/fstab", "tmpfs /dev/shm tmpfs size=64m 0 0\n")


def logind_installed(node):
    shm.logind(node, removes_ipc=True)
    node.put("/lib/systemd/system/systemd-logind.service", "[Service]\nExecStart=/lib/systemd/systemd-logind\n")


def toolkit_installed(node):

    container_runtime.toolkit(node)
    container_runtime.docker(node)
    container_runtime.containerd(node)


FAULTS = [
    live_case("memlock.pam-low_logins"),
    live_case("memlock.slurmd-low_slurmd"),
    live_case("memlock.docker-low_dockerd"),
    live_case("memlock.docker-low_default_ulimits"),
    live_case("memlock.containerd-low_containerd"),
    live_case("memlock.propagation-propagated"),
    live_case("slurmd.order-device_file_never_made"),
    live_case("nccl.pin-old_release"),
    live_case("nccl.pin-old_static_library"),
    live_case("nccl.settings-other_settings"),
    live_case("iommu.acs-redirecting_without_setpci"),
    live_case("network.gid_index-empty_slot"),
    live_case("network.arp-two_ports_in_one_subnet"),
    live_case("shm.mode-closed_shm"),
    live_case("shm.docker-dockers_default_shm"),
    own_case("rdma.provider", undeclared_provider),
    own_case("rdma.modules", libibverbs),
    own_case("container_runtime.docker", toolkit_installed, container_runtime_engines=["docker"]),
    own_case("container_runtime.containerd", toolkit_installed, container_runtime_engines=["containerd"]),
    own_case("driver.nouveau", nouveau_in_the_kernel),
    own_case("driver.devices", driver.on_disk),
    own_case("driver.persistence", persistence_daemon),
    own_case("peermem.gpudirect", closed_driver_and_peermem),
    own_case("fabric_manager.service", fabric_manager_disabled),
    own_case("fabric_manager.modules", b200),
    own_case("shm.size", small_shm_in_fstab),
    own_case("shm.size", small_shm_in_fstab, shm_size="64G"),
    own_case("shm.remove_ipc", logind_installed),
]


@pytest.mark.parametrize("kind", ["image", "provisioning"])
@pytest.mark.parametrize(("finding_id", "plant", "variables"), FAULTS)
def test_the_role_repairs_it(node, tree, kind, finding_id, plant, variables):
    tree.gpu()
    plant(tree)
    machine, mode = tree, {"nodemend_provisioning": True}
    if kind == "image":
        machine, mode = node, {"nodemend_root": IMAGE, "nodemend_like": images.like(tree, **variables)}
    before = images.findings(machine, finding_id, **mode, **variables)[finding_id]
    assert before.status in (Status.FAULT, Status.WARN), before
    tree.ran.clear()

    changes = images.repair(machine, finding_id, **mode, **variables)

    after = images.findings(machine, finding_id, **mode, **variables)[finding_id]
    assert after.status == Status.OK, after
    assert {change["path"] for change in changes if "path" in change} <= set(before.remedy.paths)
    # A machine that runs is asked for its interfaces, and whether its systemd can reload without harm.
    harmless = ONLY_FILES + ("|systemctl show|docker (info|ps)|python3 -I|ip -j rule" if kind == "provisioning" else "")
    assert [command for command in tree.ran if not re.match(harmless, command)] == []
    assert node.ran == []


def test_each_role_that_writes_is_covered():
    """`hardware` only reboots, and `site` runs the site's own roles."""
    with_role = {name for name, area in catalogue.AREAS.items() if area.role} - {"hardware", "site"}
    assert {fault.values[0].partition(".")[0] for fault in FAULTS} == with_role
