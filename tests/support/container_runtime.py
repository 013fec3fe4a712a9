"""Container engines and the toolkit on a FakeNode. All are constructed, after the real programs' output."""

import json

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.container_runtime import read_toolkit as system
from support import packages
from support.slurmd import process

DAEMON_JSON, CONFIG_TOML = "/etc/docker/daemon.json", "/etc/containerd/config.toml"
REGISTERED = {"nvidia": {"path": "nvidia-container-runtime"}}
DOCKER_PID, CONTAINERD_PID = 8100, 8200


def toolkit(node, version="1.18.1-1"):
    for name in system.PACKAGES:
        packages.package(node, name, version)
    for program in (system.RUNTIME, system.HOOK, system.CTK, system.CLI):
        node.put(f"/usr/bin/{program}", mode=0o755)


def _daemon(node, name, pid, command):
    node.service(name, pid)
    node.put(f"/usr/lib/systemd/system/{name}.service", f"[Service]\nExecStart={command}\n")
    process(node, pid, *command.split())


def container(name="train", env=(), **host_config):
    return {"Id": name * 8, "Name": f"/{name}", "Config": {"Env": list(env)}, "HostConfig": host_config}


def docker(node, config=None, flags="", containers=(), **info):
    """A running dockerd. `config` is daemon.json, as data or text, and `info` overrides what `docker info` says."""
    _daemon(node, "docker", DOCKER_PID, f"/usr/bin/dockerd -H fd:// {flags}")
    if config is not None:
        node.put(DAEMON_JSON, config if isinstance(config, str) else json.dumps(config, indent=2) + "\n")
    defaults = {"Runtimes": {"runc": {"path": "runc"}}, "DefaultRuntime": "runc", "CgroupDriver": "systemd"}
    node.answer("docker info", json.dumps({**defaults, **info}))
    node.answer("docker ps", "".join(f"{each['Id']}\n" for each in containers))
    node.answer("docker inspect", json.dumps(list(containers)))


def containerd(node, config="version = 2\n", version="1.7.24"):
    """A running containerd that serves a kubelet. Nothing listens on its socket."""
    _daemon(node, "containerd", CONTAINERD_PID, "/usr/bin/containerd")
    node.service("kubelet", 8300)
    if config is not None:
        node.put(CONFIG_TOML, config)
    node.answer("containerd --version", f"containerd containerd.io {version} 88bf19b\n")
    node.answer("containerd --config")


def healthy(node):
    toolkit(node)
    docker(node, {"runtimes": REGISTERED}, Runtimes=REGISTERED)
