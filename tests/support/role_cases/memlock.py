"""Faults that the memlock role repairs."""

from support import container_runtime as engines
from support import memlock, slurmd
from support.role_cases.case import case


@case("memlock.pam", "memlock unlimited", "/etc/security/limits.d/zz-nodemend-memlock.conf")
def low_logins(node):
    memlock.stock(node)
    memlock.limits(node, "* - memlock 64")


@case("memlock.slurmd", "LimitMEMLOCK=infinity", "/etc/systemd/system/slurmd.service.d/zz-nodemend-memlock.conf")
def low_slurmd(node):
    slurmd.healthy(node)
    slurmd.drop_in(node, "LimitMEMLOCK=64K")
    slurmd.daemon(node, limits={"MEMLOCK": 65536}, **slurmd.loaded("65536"))


@case("memlock.slurmd")
@case("slurmd.limits")
def slurmd_older_than_its_unit(node):
    slurmd.healthy(node)
    slurmd.daemon(node, limits={"MEMLOCK": 65536})


@case("memlock.docker", "LimitMEMLOCK=infinity")
def low_dockerd(node):
    engines.docker(node)
    slurmd.drop_in(node, "LimitMEMLOCK=64K", unit="docker")
    slurmd.process(node, engines.DOCKER_PID, "/usr/bin/dockerd", MEMLOCK=65536)


@case("memlock.docker", '"Soft": -1', '"Hard": -1', engines.DAEMON_JSON)
def low_default_ulimits(node):
    engines.docker(node, {"default-ulimits": {"memlock": {"Name": "memlock", "Soft": 65536, "Hard": 65536}}})


@case("memlock.containerd", "LimitMEMLOCK=infinity")
def low_containerd(node):
    engines.containerd(node)
    slurmd.drop_in(node, "LimitMEMLOCK=64K", unit="containerd")
    slurmd.process(node, engines.CONTAINERD_PID, "/usr/bin/containerd", MEMLOCK=65536)


@case("memlock.propagation", "PropagateResourceLimitsExcept=MEMLOCK", slurmd.CONF, memlock_manage_slurm_conf=True)
def propagated(node):
    slurmd.healthy(node, settings="")
