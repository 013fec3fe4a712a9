import re

import pytest

engines = pytest.mark.on("debian12", "debian13")


def started_with(node):
    """The settings that the running CRI plugin logged as it started."""
    invocation = node.output("systemctl show --property=InvocationID --value containerd")
    return node.output(f"journalctl -o cat _SYSTEMD_INVOCATION_ID={invocation} | grep 'Start cri plugin'")


def docker_info(node):
    return node.run("docker info --format '{{json .}}'").json()


@engines
def test_dockerd_reports_the_runtime_beside_the_sites_settings(node):
    info = docker_info(node)
    assert info["Runtimes"]["nvidia"]["path"] == "nvidia-container-runtime"
    assert info["Runtimes"]["site"]["path"] == "/usr/sbin/runc"
    assert info["Labels"] == ["rack=r12"]
    assert '  "log-opts": {"max-size": "10m"},\n  "features": {"buildkit": true},\n' in node.read(
        "/etc/docker/daemon.json"
    )


@engines
def test_containerd_reports_the_runtime_beside_the_sites_settings(node):
    settings = started_with(node)
    assert re.search(r"nvidia:\{Type:io.containerd.runc.v2 [^}]*BinaryName:/usr/bin/nvidia-container-runtime", settings)
    assert "runc:{Type:io.containerd.runc.v2" in settings
    assert "NetworkPluginBinDir:/usr/lib/cni" in settings


def test_the_runtime_is_the_default_only_on_request(lab):
    for name, default in (("debian12", "runc"), ("debian13", "nvidia")):
        assert docker_info(lab[name])["DefaultRuntime"] == default
        assert f"DefaultRuntimeName:{default} " in started_with(lab[name])


@pytest.mark.on("debian13")
def test_the_runtime_keeps_the_kubelets_cgroup_driver(node):
    assert "Options:map[BinaryName:/usr/bin/nvidia-container-runtime SystemdCgroup:true]" in started_with(node)
    assert "# The kubelet uses the systemd driver.\n" in node.read("/etc/containerd/site.toml")


@engines
def test_apt_works_again_and_verifies_the_mirror(host):
    assert host.package("nvidia-container-toolkit").version == "1.19.1-1"
    assert host.run("apt-get update --error-on=any").succeeded
    assert "trusted" not in host.file("/etc/apt/sources.list.d/nvidia-container-toolkit.list").content_string


@engines
def test_the_loader_gives_the_driver_and_not_the_stub(node):
    loaded = node.output(
        """python3 -c "import ctypes; ctypes.CDLL('libcuda.so.1'); print(open('/proc/self/maps').read())" """
    )
    assert re.search(r"linux-gnu/libcuda\.so\.1", loaded)
    assert node.read("/etc/ld.so.conf.d/cuda.conf").startswith("/usr/local/cuda/lib64\n")


@pytest.mark.on("dnf")
def test_dnf_installs_the_toolkit_and_podman_gets_a_spec(node):
    assert node.output("rpm -q --qf '%{EVR}' nvidia-container-toolkit") == "1.19.1-1"
    assert "hostPath: /usr/lib/libcuda.so.550.90.07" in node.read("/etc/cdi/nvidia.yaml")


def test_check_has_nothing_left_to_say(lab):
    nodes = lab.nodemend("check", "--only", "container_runtime", "--format", "json").json()["nodes"]
    assert [each for node in nodes for each in node["findings"] if each["status"] not in ("ok", "skipped")] == []
    assert [node["status"] for node in nodes] == ["ok"] * 3
