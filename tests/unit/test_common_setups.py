"""Constructed set-ups that are common and healthy, or where the obvious repair would do harm."""

import os

from ansible_collections.nodemend.gpu.plugins.module_utils import disruption
from ansible_collections.nodemend.gpu.plugins.module_utils.areas.container_runtime import runtimes
from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Disruption, Status
from ansible_collections.nodemend.gpu.plugins.module_utils.system import nvidia
from support import container_runtime, driver, iommu, memlock, rdma


def faults(node, *areas):
    return [name for name, finding in node.findings(*areas).items() if finding.status >= Status.UNKNOWN]


def test_a_plain_ethernet_card_beside_one_gpu_asks_for_neither_a_limit_nor_a_reboot(node):
    node.gpu()
    card = node.pci("0000:31:00.0", 0x14E4, 0x16D7, 0x020000, "bnxt_en")
    rdma.register(node, "bnxt_re0", card, layer="Ethernet", gbps=25)
    memlock.healthy(node)
    rdma.delete(node, *node.glob("/etc/security/limits.d/*"))
    iommu.healthy(node)
    iommu.groups(node, "DMA-FQ")
    assert faults(node, "memlock", "iommu", "rdma") == []


def test_a_management_device_need_not_be_listed(node):
    rdma.healthy(node)
    node.symlink("/sys/class/infiniband/smi0/device", node.realpath("/sys/class/infiniband/mlx5_0/device"))
    assert faults(node, "rdma") == []


def test_a_kubernetes_node_needs_no_libibverbs_of_its_own(node):
    rdma.healthy(node)
    rdma.verbs(node, release=None)
    assert faults(node, "rdma") == ["rdma.library"]
    node.service("kubelet", pid=9)
    assert faults(node, "rdma") == []


def test_a_podman_that_was_never_used_needs_no_toolkit(node):
    node.gpu()
    driver.healthy(node)
    node.answer("podman")
    assert faults(node, "container_runtime") == []
    node.mkdir("/var/lib/containers/storage")
    assert "container_runtime.toolkit" in faults(node, "container_runtime")


def test_live_restore_does_not_save_a_job_that_waits_in_docker_run(node):
    def cost(**config):
        running = [{**container_runtime.container(), "Config": config}]
        container_runtime.docker(node, '{"live-restore": true}', containers=running, LiveRestoreEnabled=True)
        return disruption.cost(node, ["restart:docker"]).level

    assert (cost(), cost(AttachStdout=True)) == (Disruption.RESTART, Disruption.DRAIN)


def test_nvidia_smi_is_found_off_the_path(node):
    node.gpu()
    driver.healthy(node)
    rdma.delete(node, "/usr/bin/nvidia-smi")
    node.put("/usr/local/nvidia/bin/nvidia-smi", mode=0o755)
    assert nvidia.smi_command(node) == ("/usr/local/nvidia/bin/nvidia-smi",)


def test_the_nvidia_runtime_gets_the_cgroup_driver_of_a_runc_entry_that_has_only_options(node):
    options = 'plugins."io.containerd.cri.v1.runtime".containerd.runtimes.runc.options'
    container_runtime.containerd(node, f"version = 3\n[{options}]\nSystemdCgroup = true\n", "2.0.4")
    edits = runtimes.containerd_edits(node, False)
    assert [value for key, value in edits.items() if key[-3:] == ("nvidia", "options", "SystemdCgroup")] == [True]


def test_containerd_under_gke_needs_no_runtime_entry(node):
    driver.healthy(node)
    container_runtime.containerd(node)
    assert "container_runtime.containerd" in faults(node, "container_runtime")
    node.mkdir("/home/kubernetes/bin/nvidia")
    assert faults(node, "container_runtime") == []


def test_the_default_login_limit_is_no_fault_where_jobs_are_pods(node):
    node.gpu()
    rdma.healthy(node)
    memlock.stock(node)
    assert faults(node, "memlock.pam") == ["memlock.pam"]
    node.service("kubelet", pid=9)
    assert node.finding("memlock.pam").status == Status.WARN


def test_a_login_that_may_open_only_some_gpus_does_not_miss_the_others(node, monkeypatch):
    driver.healthy(node)
    driver.smi(node, {"0000:b3:00.0": None})
    node.put("/dev/nvidia1")
    assert faults(node, "hardware") == ["hardware.gpus"]
    monkeypatch.setattr(os, "access", lambda path, mode: not path.endswith("/dev/nvidia1") and os.path.exists(path))
    assert faults(node, "hardware") == []


def test_live_restore_is_not_trusted_across_an_upgrade_of_docker(node):
    running = [container_runtime.container()]
    container_runtime.docker(node, '{"live-restore": true}', containers=running, LiveRestoreEnabled=True)
    node.symlink(f"/proc/{container_runtime.DOCKER_PID}/exe", "/usr/bin/dockerd (deleted)")
    assert disruption.cost(node, ["restart:docker"]).level == Disruption.DRAIN
