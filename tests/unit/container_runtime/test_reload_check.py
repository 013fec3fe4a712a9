import json

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils import disruption
from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Disruption, Status
from support import captures
from support import container_runtime as engines
from support.container_runtime import ALL, GPUS, HOOKED, REGISTERED, allowing, container, docker, task, toolkit

ID = "container_runtime.reload"
BY_CDI = {**HOOKED, "hooks": {"createContainer": [{"path": "/usr/bin/nvidia-cdi-hook"}]}}
BY_CDI["linux"] = {**HOOKED["linux"], **allowing(255, 0)}
LINKS = ("/dev/char/195:255", "/dev/char/195:0")


@pytest.fixture
def node(node):
    node.gpu()
    return node


def is_exposed(node):
    """The check and the price of a reload must agree."""
    status, level = node.finding(ID).status, disruption.cost(node, ["daemon-reload"]).level
    assert (status, level) in ((Status.WARN, Disruption.DRAIN), (Status.OK, Disruption.RESTART))
    return status == Status.WARN


def releases(node, runc="1.1.5+ds1", systemd=252):
    node.answer("runc --version", f"runc version {runc}\nspec: 1.0.2-dev\n")
    node.answer("systemctl --version", f"systemd {systemd} ({systemd}.1-1)\n")


def link(node, *paths):
    node.put("/dev/nvidiactl")
    for path in paths:
        node.symlink(path, "../nvidiactl")


def test_only_a_running_container_brings_the_warning(node):
    engines.google_a3(node)
    assert not is_exposed(node)
    docker(node, containers=[container("web"), container(DeviceRequests=GPUS)])
    assert is_exposed(node)
    assert "from container train (" in node.finding(ID).evidence[0]
    assert engines.planned(node, ID) == []


@pytest.mark.parametrize(("spec", "exposed"), [(HOOKED, True), (BY_CDI, False)])
@pytest.mark.parametrize("settings", [{"DeviceRequests": GPUS}, {"Runtime": "nvidia"}, {"Runtime": "site"}])
def test_dockers_containers_are_judged_by_what_they_got_and_not_by_what_they_asked_for(node, settings, spec, exposed):
    toolkit(node)
    running = container(env=ALL, **settings)
    docker(node, containers=[running])
    task(node, spec, "moby", running["Id"])
    assert is_exposed(node) == exposed


@pytest.mark.parametrize(("version", "exposed"), [("1.17.8-1", True), ("1.18.0-1", False)])
def test_without_a_bundle_the_runtimes_release_tells_whether_it_calls_the_hook(node, version, exposed):
    toolkit(node, version)
    docker(node, containers=[container(Runtime="nvidia", DeviceRequests=GPUS)])
    assert is_exposed(node) == exposed


@pytest.mark.parametrize(
    ("runc", "systemd", "links", "exposed"),
    [
        ("1.1.5+ds1", 252, (), True),
        ("1.1.3", 252, LINKS[:1], True),
        ("1.1.6", 252, LINKS, False),
        ("1.1.2", 252, (), False),
        ("1.1.7", 252, (), False),
        ("1.1.12", 239, (), True),
        ("1.1.12", 239, LINKS, False),
    ],
)
def test_declared_devices_need_their_links_under_some_releases(node, runc, systemd, links, exposed):
    engines.kubernetes(node)
    task(node, BY_CDI)
    releases(node, runc, systemd)
    link(node, *links)
    assert is_exposed(node) == exposed
    if exposed:
        advice = node.finding(ID).remedy.text
        assert "create-dev-char-symlinks" in advice
        assert ("upgrade runc" in advice) == (systemd >= 240)


@pytest.mark.parametrize(
    "settings",
    [
        {"DeviceRequests": [{"Driver": "cdi"}]},
        {"Devices": [{"PathOnHost": "/dev/nvidiactl"}, {"PathOnHost": "/dev/nvidia0"}]},
    ],
)
def test_cdi_and_device_flags_need_the_links_under_docker_too(node, settings):
    docker(node, containers=[container(**settings)])
    releases(node)
    assert is_exposed(node)
    link(node, *LINKS)
    assert not is_exposed(node)


def test_the_unified_memory_device_needs_its_link_too(node):
    engines.kubernetes(node)
    uvm = {"path": "/dev/nvidia-uvm", "major": 508, "minor": 0}
    task(node, {**BY_CDI, "linux": {**BY_CDI["linux"], "devices": [uvm]}})
    releases(node)
    link(node, *LINKS)
    assert is_exposed(node)


@pytest.mark.parametrize(("known", "exposed"), [(["/dev/char/1:3"], True), (["/dev/char/1:3", *LINKS], False)])
def test_links_that_came_after_a_containers_start_do_not_save_it(node, known, exposed):
    engines.kubernetes(node)
    task(node, BY_CDI)
    releases(node)
    link(node, *LINKS)
    shown = "".join(f"DeviceAllow={path} rwm\n" for path in known)
    node.answer("systemctl show --property=DeviceAllow -- cri-containerd-0123.scope", shown)
    assert is_exposed(node) == exposed


def test_pods_count_under_a_containerd_that_has_no_unit(node):
    assert node.finding(ID).status == Status.SKIPPED
    task(node, HOOKED)
    node.mkdir("/run/k3s")
    node.file("/run/containerd").rename(node.file("/run/k3s/containerd"))
    assert is_exposed(node)


def hooked_docker(node, version="1.17.8-1", config=None, **more):
    toolkit(node, version)
    docker(node, config, containers=[container(DeviceRequests=GPUS)], **more)


def hooked_pod(node, version=None):
    if version:
        toolkit(node, version)
    task(node, HOOKED)


def hooked_podman(node):
    node.answer("podman")
    node.put("/run/containers/storage/overlay-containers/abc/userdata/pidfile", "77")
    node.put("/run/containers/storage/overlay-containers/abc/userdata/config.json", json.dumps(HOOKED))
    node.mkdir("/proc/77")


@pytest.mark.parametrize(
    ("arrange", "fits", "does_not_fit"),
    [
        (hooked_docker, 'cgroupfs" in "exec-opts" of /etc/docker/daemon.json', "/dev/char"),
        (lambda node: hooked_docker(node, flags="--exec-opt a=b"), "--exec-opt native.cgroupdriver", "daemon.json"),
        (lambda node: hooked_docker(node, CDISpecDirs=["/etc/cdi"]), "nvidia.com/gpu=all, after", "--runtime"),
        (lambda node: hooked_docker(node, "1.19.1-1", {"runtimes": REGISTERED}), "--runtime=nvidia", "--device"),
        (lambda node: (hooked_docker(node), releases(node)), "/dev/char", "--runtime"),
        (lambda node: (hooked_docker(node), engines.kubelet(node)), "--device for /dev/nvidiactl", "cgroupfs"),
        (lambda node: (engines.kubernetes(node), hooked_pod(node, "1.17.8-1")), "Upgrade the toolkit", "cgroupfs"),
        (lambda node: (engines.kubernetes(node), hooked_pod(node, "1.19.1-1")), "CDI already", "Upgrade"),
        (lambda node: (engines.operator(node), hooked_pod(node)), "cdi.enabled=true", "toolkit"),
        (hooked_podman, "Podman's containers with --device nvidia.com/gpu=all", "Docker"),
    ],
)
def test_the_advice_fits_the_node(node, arrange, fits, does_not_fit):
    arrange(node)
    advice = node.finding(ID).remedy.text
    assert fits in advice
    assert does_not_fit not in advice


def test_an_anonymised_capture_has_the_warning_without_the_pods_name(node):
    engines.kubernetes(node)
    task(node, {**HOOKED, "annotations": {"io.kubernetes.cri.sandbox-name": "plumpod-0"}})
    captured = captures.of(node, captures.KEY)
    assert "plumpod" not in json.dumps(captured)
    assert captures.findings(captured)[ID].status == Status.WARN
