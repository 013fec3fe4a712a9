"""The commands that confirm a diagnosis. Only plain host names are put into a command."""

import os
import re
from collections.abc import Sequence

from ansible_collections.nodemend.gpu.plugins.module_utils.areas import AREAS
from ansible_collections.nodemend.gpu.plugins.module_utils.areas.hardware.errors import XID
from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Scope
from ansible_collections.nodemend.gpu.plugins.module_utils.formats.redaction import without_secrets
from nodemend.diagnose.context import CONTAINER_ID, Context

# The areas with a check that runs inside a container. There the image or its flags can cause a fault
# that a check of the host misses.
JOB_VIEW = frozenset(
    name for name, area in AREAS.items() if any(check.in_job or check.scope is Scope.JOB for check in area.checks)
)
# Letters, digits, dots and hyphens mean nothing to a shell or to an Ansible pattern.
PLAIN = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]*")
NOT_A_NODE = frozenset({"all", "ungrouped", "localhost", "localhost.localdomain"})
MAX_HOSTS = 64


def next_steps(
    area: str, hosts: list[str], in_job: bool, context: Context, from_xid: bool = False
) -> tuple[str, str | None]:
    """The command to run first, and the one to run after it, if any. Only the host's kernel log confirms an Xid."""
    pods = [host for host in _usable(hosts) if context.is_pod(host)]
    nodes = _nodes(hosts, context)
    check = f"nodemend check --only {area}"
    if from_xid and area != XID.area:
        check += f",{XID.id}"
    # On a workstation the log is read where the job ran, and SSH to itself may not be set up.
    if nodes and nodes != [os.uname().nodename]:
        check += _inventory(nodes)
    if in_job or (area in JOB_VIEW and context.holds("container") and not from_xid):
        return f"nodemend probe | {_launcher(pods, context)}python3 - --only {area}", check
    return check, None


def check_of(hosts: list[str], context: Context, areas: Sequence[str] = ()) -> str | None:
    nodes = _nodes(hosts, context)
    only = f" --only {','.join(areas)}" if areas else ""
    return f"nodemend check{only}{_inventory(nodes)}" if nodes else None


def fabric_test(hosts: list[str], context: Context) -> str | None:
    nodes = _nodes(hosts, context)
    return f"nodemend fabric{_inventory(nodes)}" if len(nodes) > 1 else None


def _usable(hosts: list[str]) -> list[str]:
    plain = (host for host in hosts if PLAIN.fullmatch(host) and without_secrets(host) == host)
    return [host for host in plain if not (host in NOT_A_NODE or CONTAINER_ID.fullmatch(host))]


def _nodes(hosts: list[str], context: Context) -> list[str]:
    return [host for host in _usable(hosts) if not context.is_pod(host)]


def _inventory(nodes: list[str]) -> str:
    return f" -i '{','.join(nodes)},'" if len(nodes) <= MAX_HOSTS else " -i INVENTORY"


def _launcher(pods: list[str], context: Context) -> str:
    if not context.holds("container"):
        return "srun --gpus=1 " if context.holds("slurm") else ""
    if pods or (context.holds("kubernetes") and not context.holds("pyxis")):
        return f"kubectl exec -i {pods[0] if pods else 'POD'} -- "
    if context.holds("apptainer"):
        return f"apptainer exec {'--rocm' if context.holds('amd') else '--nv'} IMAGE "
    if context.holds("pyxis") or not context.holds("docker"):
        return "srun --gpus=1 --container-image=IMAGE "
    gpus = "--device /dev/kfd --device /dev/dri" if context.holds("amd") else "--gpus all"
    return f"docker run -i --rm {gpus} IMAGE "
