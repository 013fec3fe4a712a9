import json

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils import disruption
from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Disruption
from ansible_collections.nodemend.gpu.plugins.module_utils.node import Result
from ansible_collections.nodemend.gpu.plugins.module_utils.system import containers, cri
from support.container_runtime import ALL, GPUS, HOOKED, allowing, container, containerd, docker, task

DEVICES = [{"PathOnHost": "/dev/nvidiactl"}, {"PathOnHost": "/dev/nvidia0"}]


@pytest.mark.parametrize(
    ("running", "driver", "exposed"),
    [
        (container(DeviceRequests=GPUS), "systemd", True),
        (container(env=ALL, Runtime="nvidia"), "systemd", True),
        (container(env=["CUDA_VERSION=12.4"], Runtime="nvidia"), "systemd", True),
        (container(DeviceRequests=GPUS, Devices=DEVICES[:1]), "systemd", True),
        (container(DeviceRequests=GPUS), "cgroupfs", False),
        (container(DeviceRequests=GPUS, Devices=DEVICES), "systemd", False),
        (container(DeviceRequests=GPUS, Privileged=True), "systemd", False),
        (container(DeviceRequests=[{"Driver": "cdi"}]), "systemd", False),
        (container(env=ALL, Runtime="runc"), "systemd", False),
        (container(env=["NVIDIA_VISIBLE_DEVICES=void"], Runtime="nvidia"), "systemd", False),
        (container(Runtime="nvidia"), "systemd", False),
    ],
)
@pytest.mark.parametrize("step", ["daemon-reload", "install"])
def test_a_reload_needs_a_drain_only_for_gpus_that_the_hook_granted(node, step, running, driver, exposed):
    docker(node, containers=[running], CgroupDriver=driver)
    cost = disruption.cost(node, [step])
    assert cost.level == (Disruption.DRAIN if exposed else Disruption.RESTART)
    assert any("container train" in reason for reason in cost.reasons) == exposed


@pytest.mark.parametrize(
    ("linux", "exposed"),
    [
        ({}, True),
        ({"cgroupsPath": "/kubepods/0123"}, False),
        ({"resources": {"devices": [{"allow": True, "access": "rwm"}]}}, False),
        ({"resources": {"devices": [{"allow": True, "type": "c", "access": "m"}]}}, True),
        (allowing(255, 0), False),
        (allowing(255), True),
        (allowing(-1), False),
    ],
)
def test_pods_are_judged_by_their_bundles(node, linux, exposed):
    task(node, {**HOOKED, "linux": {**HOOKED["linux"], **linux}})
    assert bool(containers.reload_hazards(node)) == exposed


def test_a_container_that_has_ended_is_no_hazard(node):
    task(node, HOOKED)
    node.file("/proc/77").rmdir()
    assert containers.reload_hazards(node) == []


def test_bundles_are_found_in_the_state_directory_that_is_configured(node):
    task(node, HOOKED)
    node.file("/run/containerd").rename(node.file("/run/site"))
    containerd(node, 'version = 2\nstate = "/run/site"\n')
    assert "container 0123456789ab " in containers.reload_hazards(node)[0]


@pytest.mark.parametrize(
    "state", ["/run/k3s/containerd", "/run/k0s/containerd", "/var/snap/microk8s/common/run/containerd"]
)
def test_pods_of_a_bundled_containerd_count(node, state):
    task(node, HOOKED)
    node.mkdir(state)
    node.file("/run/containerd").rename(node.file(state))
    assert "container 0123456789ab " in containers.reload_hazards(node)[0]


def test_podmans_containers_count(node):
    node.put("/run/containers/storage/overlay-containers/abc/userdata/pidfile", "77")
    node.put("/var/lib/containers/storage/overlay-containers/abc/userdata/config.json", json.dumps(HOOKED))
    node.mkdir("/proc/77")
    assert "container abc" in containers.reload_hazards(node)[0]


def test_a_stopped_dockerd_is_not_woken_and_its_live_restored_containers_count(node):
    docker(node)
    node.service("docker")
    task(node, HOOKED, "moby")
    assert containers.reload_hazards(node)
    assert not [command for command in node.ran if command.startswith("docker")]


def test_a_silent_dockerd_needs_a_drain_only_where_there_are_gpus(node):
    docker(node)
    node.answer("docker ps", Result(1, err="Cannot connect"))
    assert disruption.cost(node, ["install"]).level == Disruption.RESTART
    node.gpu()
    assert disruption.cost(node, ["install"]).level == Disruption.DRAIN


@pytest.mark.parametrize(
    ("running", "live", "config", "harmless"),
    [
        (0, False, {}, True),
        (1, True, {"live-restore": True}, True),
        (1, False, {"live-restore": True}, False),
        (1, True, {}, False),
    ],
)
def test_containers_survive_a_restart_only_with_live_restore_before_and_after(node, running, live, config, harmless):
    docker(node, config, containers=[container()] * running, LiveRestoreEnabled=live)
    assert (containers.restart_hazards(node, "docker") == []) == harmless


def test_restarting_containerd_is_harmless_unless_it_takes_its_shims_or_docker_along(node):
    containerd(node)
    docker(node, containers=[container()])
    task(node, {})
    node.answer("systemctl show --property=RequiredBy,BoundBy,ConsistsOf", "RequiredBy=\nBoundBy=\n")
    assert containers.restart_hazards(node, "containerd") == []
    node.answer("systemctl show --property=RequiredBy,BoundBy,ConsistsOf", "RequiredBy=docker.service\n")
    node.service("containerd", 9, KillMode="control-group")
    killed, stopped = containers.restart_hazards(node, "containerd")
    assert "KillMode is control-group" in killed
    assert "stop container train" in stopped


@pytest.mark.parametrize(
    ("error", "serving", "answers"),
    [
        ("", True, True),
        ("", False, False),
        ("Error: invalid plugin config: x", False, False),
        ("Error: no zfs", False, True),
    ],
)
def test_containerd_is_back_once_its_cri_plugin_is(node, monkeypatch, error, serving, answers):
    containerd(node)
    node.answer("ctr", f"Type:   io.containerd.grpc.v1\nID:     cri\nRequires:\n{error}\n")
    monkeypatch.setattr(cri, "live_config", lambda *_: {} if serving else None)
    assert containers.engine_answers(node, "containerd") == answers


def test_docker_is_back_only_once_the_daemon_answers(node):
    docker(node, ServerErrors=["Cannot connect to the Docker daemon"])
    assert not containers.engine_answers(node, "docker")
    docker(node)
    assert containers.engine_answers(node, "docker")
