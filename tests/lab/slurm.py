"""Slurm clusters of lab nodes."""

from collections.abc import Sequence

from lab.host import LabError
from lab.node import Node
from lab.spec import NodeSpec

SETTINGS = {
    "ClusterName": "lab",
    "SlurmUser": "slurm",
    "StateSaveLocation": "/var/lib/slurm/slurmctld",
    "SlurmdSpoolDir": "/var/lib/slurm/slurmd",
    "SlurmctldLogFile": "/var/log/slurm/slurmctld.log",
    "SlurmdLogFile": "/var/log/slurm/slurmd.log",
    "SlurmctldPidFile": "/run/slurmctld.pid",
    "SlurmdPidFile": "/run/slurmd.pid",
    "MailProg": "/bin/true",
    "MpiDefault": "none",
    "ProctrackType": "proctrack/linuxproc",
    "TaskPlugin": "task/none",
    # Four job slots a node, whatever this machine has, so that `srun` works beside a long job.
    "SelectType": "select/cons_tres",
    "SelectTypeParameters": "CR_CPU",
    "SlurmdParameters": "config_overrides",
    "SchedulerParameters": "batch_sched_delay=0,sched_interval=1",
    "ReturnToService": "1",
}


def clusters(specs: Sequence[NodeSpec]) -> dict[str, list[NodeSpec]]:
    """The members of each cluster, by its controller's name. A node joins the first controller unless it names one."""
    members = {spec.name: [spec] for spec in specs if "controller" in spec.slurm}
    for spec in specs:
        if spec.slurm and spec.name not in members:
            controller = spec.slurm_controller or next(iter(members), None)
            if controller not in members:
                raise LabError(f"{spec.name} is in a Slurm cluster, but the lab has no such controller")
            members[controller].append(spec)
    return members


def configuration(members: Sequence[NodeSpec]) -> str:
    """slurm.conf for a cluster whose first member is the controller."""
    controller = members[0]
    settings = {"SlurmctldHost": controller.name, **SETTINGS, **controller.slurm_conf}
    lines = [f"{key}={value}" for key, value in settings.items()]
    compute = {spec.slurm_name or spec.name: spec.name for spec in members if "compute" in spec.slurm}
    lines += [f"NodeName={name} NodeHostname={hostname} CPUs=4" for name, hostname in compute.items()]
    if compute:
        lines.append(f"PartitionName=main Nodes={','.join(compute)} Default=YES MaxTime=INFINITE State=UP")
    return "\n".join(lines) + "\n"


def services(spec: NodeSpec) -> list[str]:
    daemons = [unit for role, unit in (("controller", "slurmctld"), ("compute", "slurmd")) if role in spec.slurm]
    return ["munge", *daemons] if spec.slurm else []


def wait_until_idle(controller: Node, members: Sequence[NodeSpec], timeout: float = 60) -> None:
    """Count the idle nodes, because sinfo does not list one whose address slurmctld could not resolve."""
    compute = sum("compute" in spec.slurm for spec in members)
    all_idle = f'states=$(sinfo -hN -o %t) && [ "$(echo "$states" | grep -cx idle)" = {compute} ]'
    controller.wait_for(all_idle, timeout=timeout)
