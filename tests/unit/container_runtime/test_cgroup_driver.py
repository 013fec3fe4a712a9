import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Status
from ansible_collections.nodemend.gpu.plugins.module_utils.system import cri
from support.container_runtime import KUBELET_CONFIG, containerd, docker, kubelet, runtime_entry

ID = "container_runtime.cgroup_driver"
BINARY = "/usr/bin/nvidia-container-runtime"
SYSTEMD, CGROUPFS = "cgroupDriver: systemd\n", "cgroupDriver: cgroupfs\n"
CRI_DOCKERD = "--container-runtime-endpoint=unix:///run/cri-dockerd.sock"


@pytest.fixture
def node(node):
    node.gpu()
    return node


def engine(node, runc, nvidia, version="2.1.4"):
    entries = runtime_entry("runc", systemd_cgroup=runc) + runtime_entry("nvidia", BINARY, nvidia)
    containerd(node, f"version = 3\n{entries}", version)


@pytest.mark.parametrize(
    ("config", "runc", "nvidia", "advice"),
    [
        (SYSTEMD, True, True, None),
        (CGROUPFS, False, False, None),
        (SYSTEMD, False, False, "SystemdCgroup = true in the options of runc and nvidia in /etc/containerd/"),
        (SYSTEMD, True, False, "SystemdCgroup = true in the options of nvidia in "),
        (CGROUPFS, True, True, "Give the kubelet cgroupDriver: systemd"),
        ("kind: KubeletConfiguration\n#cgroupDriver: systemd\n", True, True, "Give the kubelet"),
        ('{"kind":"KubeletConfiguration","cgroupDriver":"systemd","maxPods":58}', True, True, None),
        ('{\n    "cgroupDriver": "systemd",\n    "maxPods": 58\n}', False, True, "options of runc in "),
    ],
)
def test_each_runtime_must_agree_with_the_kubelet(node, config, runc, nvidia, advice):
    engine(node, runc, nvidia)
    kubelet(node, config, version="1.30.9")
    finding = node.finding(ID)
    assert finding.status == (Status.FAULT if advice else Status.OK)
    assert not advice or (advice in finding.remedy.text and finding.remedy.role is None)


@pytest.mark.parametrize(
    ("version", "nvidia", "status"),
    [("2.1.4", True, Status.OK), ("2.1.4", False, Status.FAULT), ("1.7.24", True, Status.FAULT)],
)
def test_a_new_kubelet_takes_the_driver_of_the_default_runtime_from_containerd_2(node, version, nvidia, status):
    engine(node, True, nvidia, version)
    kubelet(node, CGROUPFS, version="1.31.0")
    assert node.finding(ID).status == status


def test_a_kubelet_that_follows_containerd_is_not_told_to_change_its_own_setting(node):
    engine(node, False, True)
    kubelet(node, SYSTEMD, version="1.34.1")
    advice = node.finding(ID).remedy.text
    assert "in the options of runc in " in advice
    assert "cgroupDriver" not in advice


def test_a_flag_overrides_the_drop_ins_and_they_override_the_file(node):
    engine(node, True, True, "1.7.24")
    node.put("/etc/kubelet.d/10-site.conf", CGROUPFS)
    kubelet(node, SYSTEMD, "--config-dir /etc/kubelet.d")
    assert node.finding(ID).evidence[0] == "/etc/kubelet.d/10-site.conf:1 cgroupDriver: cgroupfs"
    kubelet(node, SYSTEMD, "--config-dir /etc/kubelet.d --cgroup-driver=systemd")
    assert node.finding(ID).status == Status.OK


def test_the_running_containerd_decides(node, monkeypatch):
    engine(node, True, True, "1.7.24")
    kubelet(node)
    live = {"runc": {"options": {"SystemdCgroup": True}}, "nvidia": {"options": {"BinaryName": BINARY}}}
    monkeypatch.setattr(cri, "live_config", lambda *_: {"containerd": {"runtimes": live}})
    finding = node.finding(ID)
    assert finding.status == Status.FAULT
    assert finding.remedy.text.startswith("Restart containerd")


def test_containerd_without_a_file_uses_cgroupfs_which_only_cgroup_v1_tolerates(node):
    containerd(node, None)
    kubelet(node)
    assert node.finding(ID).status == Status.WARN
    node.put("/sys/fs/cgroup/cgroup.controllers", "cpu memory pids\n")
    assert node.finding(ID).status == Status.FAULT


def test_a_sandboxed_runtime_has_no_such_setting(node):
    kata = runtime_entry("kata-nvidia-gpu", systemd_cgroup=False).replace("runc.v2", "kata.v2")
    containerd(node, f"version = 3\n{runtime_entry('runc')}{kata}", "2.1.4")
    kubelet(node)
    assert node.finding(ID).status == Status.OK


@pytest.mark.parametrize(
    ("flags", "version", "shim", "driver", "status"),
    [
        ("", "1.23.17", "", "cgroupfs", Status.FAULT),
        ("", "1.23.17", "", "systemd", Status.OK),
        (CRI_DOCKERD, "1.30.9", "0.3.17", "cgroupfs", Status.FAULT),
        (CRI_DOCKERD, "1.31.0", "0.3.16", "cgroupfs", Status.FAULT),
        (CRI_DOCKERD, "1.31.0", "0.3.17", "cgroupfs", Status.OK),
    ],
)
def test_docker_must_agree_with_a_kubelet_that_keeps_exiting(node, flags, version, shim, driver, status):
    docker(node, CgroupDriver=driver)
    kubelet(node, flags=flags, version=version)
    node.service("kubelet", ActiveState="activating")
    node.answer("cri-dockerd --version", f"cri-dockerd {shim}\n")
    finding = node.finding(ID)
    assert finding.status == status
    assert status == Status.OK or "native.cgroupdriver=systemd" in finding.remedy.text


def test_a_docker_beside_the_kubelets_engine_may_differ(node):
    engine(node, True, True)
    docker(node, CgroupDriver="cgroupfs")
    kubelet(node)
    assert node.finding(ID).status == Status.OK


@pytest.mark.parametrize(
    "arrange",
    [
        lambda node: node.file(KUBELET_CONFIG).unlink(),
        lambda node: node.service("kubelet", UnitFileState="disabled"),
        lambda node: node.put(KUBELET_CONFIG, "containerRuntimeEndpoint: unix:///var/run/crio/crio.sock\n"),
    ],
    ids=["never joined", "switched off", "CRI-O"],
)
def test_a_kubelet_that_does_not_use_this_containerd_is_skipped(node, arrange):
    engine(node, True, False)
    kubelet(node)
    arrange(node)
    assert node.finding(ID).status == Status.SKIPPED
