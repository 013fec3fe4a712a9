"""The container runtime's repairs when things go wrong, against real dockerd, containerd and apt."""

import pytest

from lab import Hardware, NodeSpec
from support import toolkit_mirror

DAEMON_JSON, CONFIG_TOML = "/etc/docker/daemon.json", "/etc/containerd/config.toml"
SOURCE = "/etc/apt/sources.list.d/site.list"
SECRET = "correct-horse-battery"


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


def test_a_reload_registers_the_runtime_and_a_flag_is_not_repeated(lab, node):
    node.put("/etc/default/docker", 'DOCKER_OPTS="--default-runtime=runc"\n')
    node.put(DAEMON_JSON, f'{{"labels": ["key={SECRET}"]}}')
    node.run("systemctl restart docker")
    before = pid(node, "docker")
    options = ("-e", "container_runtime_default=true", "--format", "json")
    result = repair(lab, "container_runtime.docker", "--yes", *options)
    assert "nvidia" in node.run("docker info --format '{{json .Runtimes}}'").json()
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
    assert versions.split() == ["1.18.1-1"] * 4
    assert lab["gpu01"].output("ls /etc/apt/sources.list.d") == "site.list"
