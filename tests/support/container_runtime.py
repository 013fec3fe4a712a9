"""Container engines and the toolkit on a FakeNode. All are constructed, after the real programs' output."""

import json

from ansible_collections.nodemend.gpu.plugins.module_utils import catalogue
from ansible_collections.nodemend.gpu.plugins.module_utils.areas.container_runtime import read_toolkit as system
from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance import plan
from support import packages
from support.slurmd import process

DAEMON_JSON, CONFIG_TOML = "/etc/docker/daemon.json", "/etc/containerd/config.toml"
REGISTERED = {"nvidia": {"path": "nvidia-container-runtime"}}
DOCKER_PID, CONTAINERD_PID, KUBELET_PID = 8100, 8200, 8300
KUBELET_CONFIG = "/var/lib/kubelet/config.yaml"
SNAP_JSON = "/var/snap/docker/current/config/daemon.json"
CRI_2 = 'plugins."io.containerd.cri.v1.runtime".containerd'
#: What `--gpus all` asks Docker for, and a pod's bundle with NVIDIA's hook under the systemd cgroup driver.
GPUS = [{"Driver": "", "Count": -1, "Capabilities": [["gpu"]]}]
ALL = ["NVIDIA_VISIBLE_DEVICES=all"]
HOOKED = {
    "process": {"env": ALL},
    "hooks": {"prestart": [{"path": "/usr/bin/nvidia-container-runtime-hook"}]},
    "linux": {"cgroupsPath": "kubepods.slice:cri-containerd:0123", "resources": {"devices": [{"allow": False}]}},
}


def allowing(*minors):
    """The part of a bundle's `linux` that declares these devices of NVIDIA's."""
    return {"resources": {"devices": [{"allow": True, "major": 195, "minor": each, "access": "rw"} for each in minors]}}


def task(node, spec, namespace="k8s.io", identifier="0123456789abcdef"):
    """A running container of containerd's, with this bundle."""
    directory = f"/run/containerd/io.containerd.runtime.v2.task/{namespace}/{identifier}"
    node.put(f"{directory}/config.json", json.dumps(spec))
    node.put(f"{directory}/init.pid", "77")
    node.mkdir("/proc/77")


def toolkit(node, version="1.19.1-1"):
    for name in system.PACKAGES:
        packages.package(node, name, version)
    for program in (system.RUNTIME, system.HOOK, system.CDI_HOOK, system.CTK, system.CLI):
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
    node.service("kubelet", KUBELET_PID)
    if config is not None:
        node.put(CONFIG_TOML, config)
    node.answer("containerd --version", f"containerd containerd.io {version} 88bf19b\n")
    node.answer("containerd --config")


def kubelet(node, config="kind: KubeletConfiguration\ncgroupDriver: systemd\n", flags="", version="1.33.4"):
    """A running kubelet, as kubeadm sets it up."""
    _daemon(node, "kubelet", KUBELET_PID, f"/usr/bin/kubelet --config={KUBELET_CONFIG} {flags}")
    node.put(KUBELET_CONFIG, config)
    node.answer("kubelet --version", f"Kubernetes v{version}\n")


def runtime_entry(name, binary="", systemd_cgroup=True):
    """For version 3 of containerd's file."""
    return (
        f'[{CRI_2}.runtimes.{name}]\nruntime_type = "io.containerd.runc.v2"\n[{CRI_2}.runtimes.{name}.options]\n'
        f'BinaryName = "{binary}"\nSystemdCgroup = {json.dumps(systemd_cgroup)}\n'
    )


def kubernetes(node, *entries):
    """A kubelet on containerd 2 with the systemd cgroup driver, and nothing of NVIDIA's but these `entries`."""
    containerd(node, "".join(("version = 3\n", runtime_entry("runc"), *entries)), "v2.1.4")
    kubelet(node)


def operator_starting(node):
    """The GPU Operator's driver pod has started, and its toolkit pod has not. The driver is the caller's to add."""
    kubernetes(node)
    node.mkdir("/run/nvidia/driver")


def operator(node, install_dir="/usr/local/nvidia"):
    """The GPU Operator in its classic mode, with the toolkit below `install_dir`. The driver is the caller's to add."""
    directory = f"{install_dir}/toolkit"
    names = {"nvidia": "", "nvidia-cdi": ".cdi", "nvidia-legacy": ".legacy"}
    programs = {name: f"{directory}/{system.RUNTIME}{suffix}" for name, suffix in names.items()}
    kubernetes(node, *(runtime_entry(name, program) for name, program in programs.items()))
    for program in (*programs.values(), f"{directory}/{system.CTK}"):
        node.put(program, mode=0o755)
    node.put("/run/nvidia/toolkit/toolkit.pid", "9100\n")
    node.put("/run/nvidia/validations/toolkit-ready")
    node.put("/var/run/cdi/management.nvidia.com-gpu.yaml", "kind: management.nvidia.com/gpu\n")


def operator_dra(node):
    """NVIDIA's DRA plugin serves the kubelet, and there is no toolkit. The driver is the caller's to add."""
    kubernetes(node)
    node.put("/var/lib/kubelet/plugins/gpu.nvidia.com/dra.sock")
    node.put("/var/lib/kubelet/plugins_registry/gpu.nvidia.com-reg.sock")


def google_a3(node):
    """Docker as Google's Slurm blueprints leave it: the toolkit is installed, and no runtime is registered."""
    toolkit(node)
    node.put(system.CONFIG, '[nvidia-container-cli]\nldconfig = "@/sbin/ldconfig.real"\n')
    docker(node, {"data-root": "/mnt/localssd/docker"}, ServerVersion="28.1.1", CDISpecDirs=[])


def snap(node, config):
    """Docker from a snap, with this daemon.json of its own."""
    node.service("snap.docker.dockerd.service", DOCKER_PID + 1)
    node.symlink("/snap/bin/docker", "/usr/bin/snap")
    node.symlink("/var/snap/docker/current", "3265")
    node.put(SNAP_JSON, config if isinstance(config, str) else json.dumps(config, indent=4))


def planned(node, *only, **variables):
    """The ids that `repair --only ...` would work on."""
    policy = catalogue.policy_from({"nodemend_only": list(only), **variables})
    return [item.id for item in plan.repairs(node.findings(*only, **variables).values(), policy)]


def healthy(node):
    toolkit(node)
    docker(node, {"runtimes": REGISTERED}, Runtimes=REGISTERED)
