"""Nodes whose engine somebody else sets up for GPUs: the GPU Operator, NVIDIA's DRA driver, or Docker's snap."""

import functools

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.changes.docker import set_options
from ansible_collections.nodemend.gpu.plugins.module_utils.changes.error import RepairError
from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Status
from support import container_runtime as engines
from support import driver
from support.container_runtime import DAEMON_JSON, REGISTERED, SNAP_JSON, planned

AREA, SNAP = "container_runtime", "container_runtime.snap"
SNAPS_OWN = {"runtimes": {"nvidia": {"path": "/snap/docker/3265/usr/bin/nvidia-container-runtime"}}}


@pytest.fixture
def node(node):
    node.gpu()
    driver.loaded(node)
    return node


def alarms(node, **variables):
    return {each.id: each.status for each in node.findings(AREA, **variables).values() if each.status > Status.OK}


def other_install_dir_just_after_boot(node):
    engines.operator(node, "/opt/nvidia")
    node.file("/run/nvidia").rename(node.file("/gone"))


def starting_beside_an_unregistered_toolkit(node):
    engines.operator_starting(node)
    engines.toolkit(node)


def dra_below_another_root(node):
    engines.kubernetes(node)
    engines.kubelet(node, flags="--root-dir=/data/kubelet")
    node.put("/data/kubelet/plugins_registry/gpu.nvidia.com-4f1c-reg.sock")


@pytest.mark.parametrize(
    "arrange",
    [
        engines.operator,
        functools.partial(engines.operator, install_dir="/opt/nvidia"),
        other_install_dir_just_after_boot,
        engines.operator_starting,
        starting_beside_an_unregistered_toolkit,
        engines.operator_dra,
        dra_below_another_root,
    ],
)
@pytest.mark.parametrize("named", ["auto", ["containerd"]])
def test_a_node_of_the_gpu_operator_has_nothing_to_report(node, arrange, named):
    arrange(node)
    assert alarms(node, container_runtime_engines=named) == {}
    assert node.finding("container_runtime.cgroup_driver").status == Status.OK


def test_a_kubernetes_node_needs_the_toolkit_only_once_it_has_a_driver(node):
    engines.kubernetes(node)
    assert planned(node, AREA) == ["container_runtime.toolkit", "container_runtime.containerd"]
    for path in ("/proc/driver/nvidia/version", "/sys/module/nvidia/version"):
        node.file(path).unlink(missing_ok=True)
    assert alarms(node) == {}
    assert planned(node, AREA, container_runtime_engines=["containerd"])


def test_the_hosts_own_toolkit_is_still_judged_under_an_operator_that_brings_none(node):
    engines.kubernetes(node, engines.runtime_entry("nvidia", "/usr/bin/nvidia-container-runtime"))
    engines.toolkit(node, "1.17.8-1")
    node.put("/run/nvidia/validations/toolkit-ready")
    assert node.finding("container_runtime.security").status == Status.WARN


@pytest.mark.parametrize(
    ("config", "variables", "status"),
    [
        ({"log-level": "error"}, {}, Status.FAULT),
        ('{\n"log-level" "error"}', {}, Status.FAULT),
        (SNAPS_OWN, {}, Status.WARN),
        (SNAPS_OWN, {"container_runtime_engines": ["docker"]}, Status.WARN),
        (SNAPS_OWN, {"container_runtime_default": True}, Status.FAULT),
        ({**SNAPS_OWN, "default-runtime": "nvidia"}, {}, Status.OK),
    ],
)
def test_the_snap_is_judged_by_its_own_file_and_gets_only_advice(node, config, variables, status):
    engines.snap(node, config)
    node.put(DAEMON_JSON, '{"runtimes": {"nvidia": {"path": "nvidia-container-runtime"}}}')
    finding = node.finding(SNAP, **variables)
    assert finding.status == status
    assert SNAP_JSON in finding.evidence[-1]
    assert alarms(node, **variables).keys() <= {SNAP}
    assert planned(node, AREA, SNAP, **variables) == []


def test_no_area_writes_the_hosts_file_while_the_snap_may_be_the_one_that_answers(node):
    engines.docker(node, "{}")
    engines.snap(node, {})
    assert alarms(node) == {SNAP: Status.WARN}
    remedy = node.finding("shm.docker").remedy
    assert (remedy.role, SNAP_JSON in remedy.text) == (None, True)
    with pytest.raises(RepairError, match="snap"), node.writer() as writer:
        set_options(writer, {("runtimes",): REGISTERED}, "register", [])
    assert node.read(DAEMON_JSON) == "{}"


def test_a_snap_that_is_switched_off_leaves_docker_to_the_packages(node):
    engines.healthy(node)
    engines.snap(node, {})
    node.service("snap.docker.dockerd.service", UnitFileState="disabled")
    assert node.finding(SNAP).status == Status.SKIPPED
    assert node.finding("container_runtime.docker").status == Status.OK
