"""Who hands out this node's GPUs, and what is running on them now."""

from __future__ import annotations

import fnmatch
import os
import re
from collections.abc import Sequence

from ..formats import regex, slurm_node
from ..formats.slurm_node import SlurmNode
from ..node import NOT_FOUND, CannotLook, Node, Result
from ..policy import Policy
from . import docker, host, slurm, systemd

SLURM, KUBERNETES = "slurm", "kubernetes"
_KUBELETS = ("kubelet", "k3s", "k3s-agent", "rke2-server", "rke2-agent")
#: The kernel cuts a program's name at this many bytes.
_NAME_LENGTH = 15
#: These hold a GPU only to run or to watch it.
_AGENTS = (
    "nvidia-persiste", "nv-fabricmanage", "nv-hostengine", "dcgm-exporter", "nvidia-device-p", "gpu-feature-dis",
    "nvidia-imex", "nvidia-powerd", "nvidia-gridd", "nvidia-smi", "nvsm*", "gpud", "slurmd", "nvidia_gpu_expo",
    "nvidia-topology", "nvtop", "nvitop", "gpustat", "telegraf", "netdata", "zabbix_agent*", "pmdanvidia",
    "otelopscol", "nvidia-gpu-devi", "gpu-kubelet-plu", "compute-domain-",
)  # fmt: skip
#: A process computes or draws through these. NVML needs none of them.
_WORKING_FILES = ("/dev/nvidia-uvm", "/dev/nvidia-modeset", "/dev/dri/")
#: The control groups of logins and of batch jobs.
_OF_A_PERSON = regex.lazy(r"/user\.slice/|slurm|/job_|pbs_jobs|/lsf/|/htcondor")
#: A login screen is no job. A user's desktop is.
_GREETERS = ("Xorg", "Xwayland", "gnome-shell", "sddm-greeter", "lightdm")
_FIRST_USER = 1000


class NoSlurmClient(CannotLook):
    """scontrol is not installed."""


def _programs(node: Node) -> dict[int, str]:
    return {pid: node.value(f"/proc/{pid}/comm") for pid in host.processes(node)}


def running_kubelets(node: Node) -> list[str]:
    programs = set(_programs(node).values())
    return [name for name in _KUBELETS if name in programs or systemd.service(node, name).running]


def schedulers(node: Node, policy: Policy) -> list[str]:
    if not node.has_booted:
        return []
    if policy.nodemend_scheduler != "auto":
        return [] if policy.nodemend_scheduler == "none" else [policy.nodemend_scheduler]
    programs = set(_programs(node).values())

    def present(*names: str) -> bool:
        services = (systemd.service(node, name) for name in names)
        return bool(programs & set(names)) or any(service.enabled or service.running for service in services)

    return [
        name for name, found in ((SLURM, present("slurmd", "slurmstepd")), (KUBERNETES, present(*_KUBELETS))) if found
    ]


def ask(node: Node, program: str, *args: str) -> Result:
    """Anew each time. A user's SQUEUE_USERS or the like would hide jobs, and times must compare as text."""
    path = os.path.join(os.path.dirname(slurm.scontrol(node)), program)
    filters = [word for name in node.environ if name.startswith("SQUEUE_") for word in ("-u", name)]
    variables = {**slurm.environment(node), "SLURM_TIME_FORMAT": "%s"}
    return node.execute([*(["env", *filters] if filters else []), path, *args], env=variables)


def _slurm_names(node: Node, policy: Policy) -> list[str]:
    """As slurmd finds its NodeName: from -N, or else by the host's name. A host can have several.

    The variable comes last: set for a whole group by mistake, it would drain one node and reboot the others.
    """
    pid = systemd.service(node, "slurmd").pid
    given = re.search(r" -[A-Za-z]*?N ?([\w.-]+)", " ".join(host.command_line(node, pid))) if pid else None
    if given:
        return [given[1]]
    short = node.hostname.partition(".")[0]
    for name in dict.fromkeys((short, node.hostname, "localhost")):
        aliases = ask(node, "scontrol", "show", "aliases", name)
        if aliases.ok and aliases.out.split():
            return aliases.out.split()
    return [policy.nodemend_node_name or short]


def slurm_nodes(node: Node, policy: Policy) -> list[SlurmNode]:
    """The state now of each name that this host has."""
    return slurm_nodes_named(node, _slurm_names(node, policy))


def slurm_nodes_named(node: Node, names: Sequence[str]) -> list[SlurmNode]:
    # Without --all, a node in a hidden partition is not shown.
    result = ask(node, "scontrol", "--all", "show", "node", ",".join(names))
    found = slurm_node.parse_all(result.out) if result.ok else []
    if len(found) != len(names):
        advice = "; set nodemend_node_name" if "not found" in result.complaint else ""
        failure = NoSlurmClient if result.rc == NOT_FOUND else CannotLook
        raise failure(f"Slurm cannot be asked about {','.join(names)}: {result.complaint}{advice}")
    return found


def slurm_verdict(node: Node, policy: Policy) -> list[SlurmNode]:
    """`slurm_nodes`, asked once for all the checks and the plan."""
    return node.remember(slurm_verdict, lambda: slurm_nodes(node, policy))


def slurm_cluster(node: Node) -> list[SlurmNode]:
    """Every node of the cluster. It is the one state that all runs share, whichever machine they start from."""
    result = ask(node, "scontrol", "--all", "show", "node")
    if not result.ok:
        raise CannotLook(f"Slurm cannot be asked which nodes are out: {result.complaint}")
    return slurm_node.parse_all(result.out)


def slurm_jobs(node: Node, states: list[SlurmNode]) -> list[str]:
    """What keeps the node busy. A suspended job leaves its node `IDLE`, so the queue is asked too."""
    names = ",".join(state.name for state in states)
    active = "RUNNING,SUSPENDED,STOPPED,COMPLETING,CONFIGURING"
    result = ask(node, "squeue", "--all", "--noheader", f"--nodelist={names}", f"--states={active}", "--format=%i")
    if not result.ok:
        raise CannotLook(f"Slurm cannot be asked for the jobs on {names}: {result.complaint}")
    jobs = [f"Slurm job {job}" for job in result.out.split()]
    return jobs or [f"Slurm has {state.name} as {state.state}" for state in states if state.busy]


def job_steps(node: Node) -> list[str]:
    """Slurm's jobs as this node has them, whatever the controller believes."""
    stepds = (pid for pid, name in _programs(node).items() if name == "slurmstepd")
    steps = (re.search(r"\[([0-9]+)\.", " ".join(host.command_line(node, pid))) for pid in stepds)
    return [f"Slurm job {step[1]}" for step in steps if step]


def one_off_containers(node: Node) -> list[str]:
    """Those that Docker would not start again after a reboot. The others are services."""
    return [
        f"container {str(each.get('Name')).lstrip('/')} would not come back after a reboot"
        for each in docker.containers(node)
        if ((each.get("HostConfig") or {}).get("RestartPolicy") or {}).get("Name") not in ("always", "unless-stopped")
    ]


def _is_agent(name: str, agents: Sequence[str]) -> bool:
    """A site gives a program's whole name, or its path, and the kernel has only the start of it."""
    patterns = [os.path.basename(agent) for agent in (*_AGENTS, *agents)]
    return any(fnmatch.fnmatchcase(name, each) or name == each[:_NAME_LENGTH] for each in patterns)


def _only_watches(node: Node, pid: int, files: set[str]) -> bool:
    """A service with no more than NVML's files open. A person's program that looks so may be a job before its start."""
    is_nvml = "/dev/nvidiactl" in files and not any(path.startswith(_WORKING_FILES) for path in files)
    return is_nvml and not _OF_A_PERSON.search(node.value(f"/proc/{pid}/cgroup"))


def gpu_users(node: Node, agents: Sequence[str] = ()) -> list[str]:
    """Processes that hold a GPU, from /proc, because nvidia-smi may hang. `agents` are the site's own monitors."""
    found = []
    for pid, name in _programs(node).items() if node.exists("/proc/driver/nvidia") else ():
        owner = node.stat(f"/proc/{pid}")
        if not owner or _is_agent(name, agents) or (name in _GREETERS and owner.st_uid < _FIRST_USER):
            continue
        files = {node.readlink(f"/proc/{pid}/fd/{fd}") or "" for fd in node.listdir(f"/proc/{pid}/fd")}
        if any(re.fullmatch(r"/dev/nvidia[0-9]+", path) for path in files) and not _only_watches(node, pid, files):
            found.append(f"process {pid} ({name}) holds a GPU")
    return found


def is_busy(node: Node, policy: Policy) -> bool:
    """A first guess, for the order of a rollout. What cannot be asked is not known to be idle."""
    try:
        in_slurm = SLURM in schedulers(node, policy) and any(state.busy for state in slurm_verdict(node, policy))
        return in_slurm or bool(gpu_users(node, policy.nodemend_gpu_agents))
    except CannotLook:
        return True
