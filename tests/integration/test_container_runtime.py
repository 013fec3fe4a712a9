"""The container runtime's repairs when things go wrong, against real dockerd, containerd and apt."""

import pytest

from lab import Hardware, NodeSpec, wait_until
from support import toolkit_mirror

DAEMON_JSON, CONFIG_TOML = "/etc/docker/daemon.json", "/etc/containerd/config.toml"
SOURCE = "/etc/apt/sources.list.d/site.list"
SECRET = "correct-horse-battery"
KUBELET_CONFIG = "/run/kubelet.yaml"
STAND_IN_KUBELET = '#!/bin/sh\n[ "$1" = --version ] && exec echo Kubernetes v1.30.9\nsleep infinity\n'


@pytest.fixture(scope="module")
def lab(start_module_lab):
    """A node with an old toolkit from the site's own repository."""
    spec = NodeSpec("gpu01", image="debian13", variant="docker", privileged=True, hardware=Hardware(gpus=1))
    lab = start_module_lab(spec)
    node = lab["gpu01"]
    mirror = toolkit_mirror.offer(node)
    node.put(SOURCE, f"deb [trusted=yes] file:{mirror}/stable/deb/$(ARCH) /\n")
    old = " ".join(f"{name}=1.16.1-1" for name in toolkit_mirror.PACKAGES)
    node.run(f"apt-get update && apt-get install --yes {old} && cp {CONFIG_TOML} /root")
    return lab


@pytest.fixture
def node(lab):
    lab["gpu01"].run(
        f"rm -rf {DAEMON_JSON} /run/systemd/system/*.service.d && cp /root/config.toml {CONFIG_TOML}"
        " && : > /etc/default/docker && systemctl daemon-reload && systemctl reset-failed"
        " && systemctl restart containerd docker"
    )
    return lab["gpu01"]


def repair(lab, only, *options):
    policy = (
        "-e",
        "container_runtime_engines=docker,containerd",
        "-e",
        "container_runtime_repo_url=/srv/toolkit-mirror",
    )
    return lab.nodemend("repair", "--only", only, *policy, *options)


def pid(node, unit):
    return node.output(f"systemctl show --property=MainPID --value {unit}")


def finding(lab, name):
    """Under the default policy."""
    found = lab.nodemend("check", "--only", f"container_runtime.{name}", "--format", "json").json()["nodes"][0]
    return found["findings"][0]


def live_runtimes(node):
    return node.run("docker info --format '{{json .Runtimes}}'").json()


def test_a_plain_repair_leaves_a_docker_alone_whose_gpus_flag_works(lab, node):
    assert finding(lab, "docker")["status"] == "warn"
    assert lab.nodemend("repair", "--yes", "--only", "container_runtime").rc == 0
    assert not node.succeeds(f"test -e {DAEMON_JSON}")


def test_dockerd_merges_runtimes_from_flags_and_file_until_it_is_reloaded(lab, node):
    flags = "--add-runtime nvidia=/usr/bin/nvidia-container-runtime --add-runtime site=/bin/false"
    node.put("/etc/default/docker", f'DOCKER_OPTS="{flags}"\n')
    node.put(DAEMON_JSON, '{"runtimes": {"site": {"path": "/usr/sbin/runc"}}}')
    node.run("systemctl restart docker")
    assert live_runtimes(node)["site"]["path"] == "/usr/sbin/runc"
    assert finding(lab, "docker")["status"] == "ok"
    node.run("systemctl reload docker")
    wait_until(lambda: "nvidia" not in live_runtimes(node), "dockerd to reload", 60)
    assert finding(lab, "docker")["remedy"]["activation"] == ["restart:docker"]


def test_the_cgroup_driver_is_the_one_that_the_real_engine_reports(lab, node, request):
    node.put("/usr/local/bin/kubelet", STAND_IN_KUBELET)
    node.put(KUBELET_CONFIG, "cgroupDriver: systemd\n")
    node.run("chmod +x /usr/local/bin/kubelet")
    node.run(f"systemd-run --unit kubelet /usr/local/bin/kubelet --config {KUBELET_CONFIG}")
    request.addfinalizer(lambda: node.run("systemctl stop kubelet"))
    assert "containerd uses cgroupfs for runc" in finding(lab, "cgroup_driver")["summary"]

    runc = 'plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc'
    entry = f'[{runc}]\nruntime_type = "io.containerd.runc.v2"\n[{runc}.options]\nSystemdCgroup = true\n'
    node.put(CONFIG_TOML, node.read(CONFIG_TOML) + entry)
    assert finding(lab, "cgroup_driver")["remedy"]["text"].startswith("Restart containerd")
    node.put(DAEMON_JSON, '{"exec-opts": ["native.cgroupdriver=cgroupfs"]}')
    node.run("systemctl restart containerd docker")
    assert finding(lab, "cgroup_driver")["status"] == "ok"

    node.put(KUBELET_CONFIG, "cgroupDriver: systemd\ncontainerRuntimeEndpoint: unix:///run/cri-dockerd.sock\n")
    found = finding(lab, "cgroup_driver")
    assert (found["status"], found["evidence"][-1]) == ("fault", "docker reports cgroupfs")


def test_a_reload_registers_the_runtime_and_a_flag_is_not_repeated(lab, node):
    node.put("/etc/default/docker", 'DOCKER_OPTS="--default-runtime=runc"\n')
    node.put(DAEMON_JSON, f'{{"labels": ["key={SECRET}"]}}')
    node.run("systemctl restart docker")
    before = pid(node, "docker")
    options = ("-e", "container_runtime_default=true", "--format", "json")
    result = repair(lab, "container_runtime.docker", "--yes", *options)
    assert "nvidia" in live_runtimes(node)
    assert pid(node, "docker") == before
    assert "default-runtime" not in node.read(DAEMON_JSON)
    assert result.rc == 1
    assert "--default-runtime=nvidia" in result.stdout
    assert SECRET not in result.stdout + result.stderr


def test_the_old_config_is_back_when_the_engine_does_not_return(lab, node):
    original = node.read(CONFIG_TOML) + (
        f'[plugins."io.containerd.grpc.v1.cri".registry.configs.site.auth]\n  password = "{SECRET}"\n'
    )
    node.put(CONFIG_TOML, original)
    node.run("mkdir /run/systemd/system/containerd.service.d")
    refusal = f"[Service]\nExecStartPost=/bin/sh -c '! grep -q nvidia {CONFIG_TOML}'\n"
    node.put("/run/systemd/system/containerd.service.d/refuse.conf", refusal)
    node.run("systemctl daemon-reload")
    result = repair(lab, "container_runtime.containerd", "--yes", "--format", "json")
    assert result.json()["nodes"][0]["outcome"] == "failed"
    assert "containerd did not come back" in result.stdout
    assert node.read(CONFIG_TOML) == original
    assert node.succeeds("ctr version")
    assert SECRET not in result.stdout + result.stderr


def test_files_that_do_not_parse_are_reported_with_their_line_and_left_alone(lab, node):
    broken = {DAEMON_JSON: f'{{\n  "a": "{SECRET}"\n  "b": 1\n}}\n', CONFIG_TOML: f"version = 2\nroot = {SECRET}\n"}
    for path, text in broken.items():
        node.put(path, text)
    before = pid(node, "docker"), pid(node, "containerd")
    result = repair(lab, "container_runtime", "--yes", "--format", "json")
    assert result.rc == 1
    assert f"{DAEMON_JSON}:3 " in result.stdout
    assert f"{CONFIG_TOML}:2 " in result.stdout
    assert {path: node.read(path) for path in broken} == broken
    assert (pid(node, "docker"), pid(node, "containerd")) == before
    assert SECRET not in result.stdout + result.stderr


def test_an_old_toolkit_is_upgraded_on_request_from_the_sites_repository(lab):
    assert repair(lab, "container_runtime.security", "--yes").rc == 0
    versions = lab["gpu01"].output("dpkg-query --show --showformat='${Version}\\n' '*nvidia-container*'")
    assert versions.split() == ["1.19.1-1"] * 4
    assert lab["gpu01"].output("ls /etc/apt/sources.list.d") == "site.list"
