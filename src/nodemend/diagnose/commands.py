"""The commands that settle a diagnosis. Only plain host names get into one."""

import os
import re

from nodemend.diagnose.context import CONTAINER_ID, Context

# What a job in a container takes from its image and its flags, so that a check of the host may miss it.
JOB_VIEW = frozenset({"memlock", "rdma", "nccl", "shm", "network", "container_runtime"})
# Letters, digits, dots and hyphens mean nothing to a shell or to an Ansible pattern.
PLAIN = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]*")
NOT_A_NODE = frozenset({"all", "ungrouped", "localhost", "localhost.localdomain"})
MAX_HOSTS = 64


def next_steps(area: str, hosts: list[str], in_job: bool, context: Context) -> tuple[str, str | None]:
    """The command to run first, and the one to run after it, if any."""
    usable = [
        host for host in hosts if PLAIN.fullmatch(host) and not (host in NOT_A_NODE or CONTAINER_ID.fullmatch(host))
    ]
    pods = [host for host in usable if context.is_pod(host)]
    nodes = [host for host in usable if not context.is_pod(host)]
    check = f"nodemend check --only {area}"
    # On a workstation the log is read where the job ran, and SSH to itself may not be set up.
    if nodes and nodes != [os.uname().nodename]:
        check += f" -i '{','.join(nodes)},'" if len(nodes) <= MAX_HOSTS else " -i INVENTORY"
    if in_job or (area in JOB_VIEW and context.holds("container")):
        return f"nodemend probe | {_launcher(pods, context)}python3 - --only {area}", check
    return check, None


def _launcher(pods: list[str], context: Context) -> str:
    if not context.holds("container"):
        return "srun --gpus=1 " if context.holds("slurm") else ""
    if pods or (context.holds("kubernetes") and not context.holds("pyxis")):
        return f"kubectl exec -i {pods[0] if pods else 'POD'} -- "
    if context.holds("pyxis") or context.holds("slurm"):
        return "srun --gpus=1 --container-image=IMAGE "
    return "docker run -i --rm --gpus all IMAGE "
