"""A FakeNode as a job sees it: from inside a container or a Slurm step."""

from support import driver, rdma, shm
from support.slurmd import process

_FILES = {
    "Docker": "/.dockerenv",
    "Podman": "/run/.containerenv",
    "Apptainer": "/.singularity.d/runscript",
}
_VARIABLES = {
    "Kubernetes": {"KUBERNETES_SERVICE_HOST": "192.0.2.1"},
    "Slurm": {"SLURM_JOB_ID": "7", "SLURM_STEP_ID": "0"},
}
LAUNCHERS = ("Docker", "Podman", "Kubernetes", "enroot", "Apptainer", "Slurm")


def inside(node, launcher="Docker"):
    """Leave the one trace that the launcher leaves."""
    if launcher != "Slurm":
        rdma.delete(node, "/run/systemd")
    if launcher in _FILES:
        node.put(_FILES[launcher])
    if launcher == "enroot":
        node.put("/.lock")
        node.put("/proc/mounts", node.read("/proc/mounts") + "/dev/sda1 /.lock ext4 ro,nosuid,nodev,noexec 0 0\n")
    node.environ.update(_VARIABLES.get(launcher, {}))
    memlock(node, "unlimited")


def memlock(node, limit):
    process(node, "self", "/usr/bin/python3", MEMLOCK=limit)


def gpu_files(node, count=2):
    for name in ("nvidiactl", *(f"nvidia{index}" for index in range(count))):
        node.put(f"/dev/{name}", mode=0o666)


def healthy(node, launcher="Docker"):
    """A job that was given two GPUs, an adapter and all that they need."""
    inside(node, launcher)
    driver.healthy(node)
    gpu_files(node)
    rdma.healthy(node)
    shm.tmpfs(node, 8 * shm.GIB)
