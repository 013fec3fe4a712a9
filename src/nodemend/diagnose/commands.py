"""The commands that settle a diagnosis. Only plain host names get into one."""

import re

from nodemend.diagnose.context import CONTAINER_ID, POD, Context

# What a job in a container takes from its image and its flags, so that a check of the host may miss it.
JOB_VIEW = frozenset({"memlock", "rdma", "nccl", "shm", "network", "container_runtime"})
# Letters, digits, dots and hyphens mean nothing to a shell or to an Ansible pattern.
PLAIN = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]*")
NOT_A_NODE = frozenset({"all", "ungrouped", "localhost", "localhost.localdomain"})
MAX_HOSTS = 64


def next_steps(area: str, hosts: list[str], context: Context) -> tuple[str, str | None]:
    """The command to run first, and the one to run after it, if any."""
    if area in JOB_VIEW and context.holds("container"):
        return _probe(area, hosts, context), _check(area, hosts)
    return _check(area, hosts), None


def _check(area: str, hosts: list[str]) -> str:
    nodes = [
        host
        for host in hosts
        if PLAIN.fullmatch(host) and not (host in NOT_A_NODE or CONTAINER_ID.fullmatch(host) or POD.fullmatch(host))
    ]
    if len(nodes) > MAX_HOSTS:
        return f"nodemend check --only {area} -i INVENTORY"
    return f"nodemend check --only {area}" + (f" -i '{','.join(nodes)},'" if nodes else "")


def _probe(area: str, hosts: list[str], context: Context) -> str:
    pods = [host for host in hosts if PLAIN.fullmatch(host) and POD.fullmatch(host)]
    if context.holds("pyxis") or (context.holds("slurm") and not pods):
        launcher = "srun --gpus=1 --container-image=IMAGE"
    elif pods or context.holds("kubernetes"):
        launcher = f"kubectl exec -i {pods[0] if pods else 'POD'} --"
    else:
        launcher = "docker run -i --rm --gpus all IMAGE"
    return f"nodemend probe | {launcher} python3 - --only {area}"
