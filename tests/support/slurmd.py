"""Processes and a Slurm compute node on a FakeNode. The answers of scontrol and munge are constructed."""

import os
import time

from ansible_collections.nodemend.gpu.plugins.module_utils.formats.rlimit import ROWS

MIB = 1024 * 1024
PID = 900
#: As an age: the process counts as started after every file that the test writes.
LATER = -3600
CONF = "/etc/slurm/slurm.conf"
UNIT = "/lib/systemd/system/slurmd.service"
CLUSTER = "ClusterName=lab\nSlurmctldHost=head\nNodeName=gpu[01-08] CPUs=64\n"


def process(node, pid, program, *arguments, age=LATER, **limits):
    """A process that started `age` seconds ago: by default after every file that the test writes.

    Each limit, such as `MEMLOCK=65536`, is one value or a pair of soft and hard.
    """
    pairs = {name: value if isinstance(value, tuple) else (value, value) for name, value in limits.items()}
    rows = [(row, *pairs.get(name, ("unlimited", "unlimited"))) for name, row in ROWS.items()]
    node.put(f"/proc/{pid}/limits", "".join(f"{row:26}{soft:<21}{hard:<21}units\n" for row, soft, hard in rows))
    ticks = int((time.clock_gettime(time.CLOCK_BOOTTIME) - age) * os.sysconf("SC_CLK_TCK"))
    name = os.path.basename(program)
    node.put(f"/proc/{pid}/stat", f"{pid} ({name}) S {'0 ' * 18}{ticks} 0\n")
    node.put(f"/proc/{pid}/comm", f"{name}\n")
    node.put(f"/proc/{pid}/cmdline", "".join(f"{word}\0" for word in (program, *arguments)))
    node.symlink(f"/proc/{pid}/exe", program)


def container(node, ceiling=8 * MIB):
    """Make the node one whose process 1 lacks CAP_SYS_RESOURCE."""
    process(node, 1, "/sbin/init", MEMLOCK=ceiling)
    node.put("/proc/1/status", "Name:\tsystemd\nCapEff:\t00000000800405fb\n")


def client(node, settings=""):
    node.put(CONF, CLUSTER + settings)
    node.answer("scontrol show aliases", "gpu01\n")
    node.answer("munge", "MUNGE:credential:\n")


def daemon(node, *arguments, program="/usr/sbin/slurmd", age=LATER, limits=None, **properties):
    """A running slurmd. `properties` are those of `systemctl show`."""
    shown = {"ExecStart": f"{{ path={program} ; argv[]={program} -D }}", **loaded("infinity"), **properties}
    node.service("slurmd", PID, **shown)
    process(node, PID, program, *arguments, age=age, **(limits or {}))


def loaded(value):
    return {"LimitMEMLOCK": value, "LimitMEMLOCKSoft": value}


def drop_in(node, text, name="override.conf", unit="slurmd"):
    node.put(f"/etc/systemd/system/{unit}.service.d/{name}", f"[Service]\n{text}\n")


def healthy(node, settings="PropagateResourceLimitsExcept=MEMLOCK\n"):
    """A compute node with the upstream unit, and a controller elsewhere."""
    client(node, settings)
    node.put(UNIT, "[Service]\nExecStart=/usr/sbin/slurmd -D\nKillMode=process\nLimitMEMLOCK=infinity\n")
    node.service("munge", 800)
    node.answer("scontrol --all show node", "NodeName=gpu01 Arch=x86_64\n   State=IDLE ThreadsPerCore=1\n")
    node.answer("scontrol show slurmd", f"Slurmd PID               = {PID}\n")
    daemon(node)


def with_gres(node, gres, gres_conf):
    """A compute node with this `Gres=`, and this gres.conf or with None none."""
    healthy(node)
    node.put(CONF, f"{node.read(CONF).replace('CPUs=64', f'CPUs=64 Gres={gres}')}GresTypes=gpu\n")
    if gres_conf is not None:
        node.put("/etc/slurm/gres.conf", f"{gres_conf}\n")
