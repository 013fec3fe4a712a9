"""What kind of machine this is."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..node import CannotLook, Node, remembered
from . import systemd

DEBIAN, REDHAT = "Debian", "RedHat"
_FAMILIES = {"debian": DEBIAN, "ubuntu": DEBIAN, "rhel": REDHAT, "fedora": REDHAT, "centos": REDHAT}
_NETWORK_FILESYSTEMS = ("nfs", "nfs4", "lustre", "gpfs", "beegfs", "ceph", "cifs", "smb3", "fuse.glusterfs", "wekafs")
_MEMORY_FILESYSTEMS = ("tmpfs", "ramfs", "rootfs")


class Mount(NamedTuple):
    source: str
    point: str
    type: str
    options: list[str]

    @property
    def shared(self) -> bool:
        return self.type in _NETWORK_FILESYSTEMS

    def __str__(self) -> str:
        return f"/proc/mounts {self.source} {self.point} {self.type} {','.join(self.options)}"


@remembered
def os_release(node: Node) -> dict[str, str]:
    text = node.read("/etc/os-release") or node.read("/usr/lib/os-release") or ""
    return {key: value.strip().strip("\"'") for key, value in re.findall(r"^(\w+)=(.*)$", text, re.MULTILINE)}


def family(node: Node) -> str | None:
    """`DEBIAN`, `REDHAT`, or None for a family that the roles do not know."""
    release = os_release(node)
    names = f"{release.get('ID', '')} {release.get('ID_LIKE', '')}".split()
    return next((_FAMILIES[name] for name in names if name in _FAMILIES), None)


def boot_id(node: Node) -> str:
    return node.machine.value("/proc/sys/kernel/random/boot_id")


@remembered
def is_container(node: Node) -> bool:
    if not node.has_booted:
        return False  # Whatever it is being built in.
    markers = ["/run/.containerenv", "/run/systemd/container"]
    # A node's image that was made in a container keeps these. Where systemd has booted, it knows better.
    if not systemd.booted(node):
        markers += ["/.dockerenv", "/.singularity.d"]
    variables = ("container", "KUBERNETES_SERVICE_HOST", "APPTAINER_CONTAINER", "SINGULARITY_CONTAINER")
    # enroot leaves no other trace than the lock that it mounts.
    enroot = any(mount.point == "/.lock" for mount in mounts(node))
    return enroot or any(name in node.environ for name in variables) or any(map(node.exists, markers))


def in_job(node: Node) -> bool:
    """Whether this is a job's surroundings. A container that boots systemd is a node like any other."""
    # A batch script has no step id. A prolog or a health check has no task pid, and salloc's shell no node name.
    in_slurm = "SLURM_STEP_ID" in node.environ or {"SLURM_TASK_PID", "SLURMD_NODENAME"} <= set(node.environ)
    return in_slurm or (is_container(node) and not systemd.booted(node))


@remembered
def mounts(node: Node) -> list[Mount]:
    def unescape(field: str) -> str:
        return re.sub(r"\\([0-7]{3})", lambda match: chr(int(match[1], 8)), field)

    rows = (line.split(" ") for line in (node.read("/proc/mounts") or "").split("\n"))
    return [Mount(unescape(row[0]), unescape(row[1]), row[2], row[3].split(",")) for row in rows if len(row) >= 4]


def mount_of(node: Node, path: str) -> Mount | None:
    """The file system that holds `path`. Of those mounted at one place, the last hides the others."""
    real = node.realpath(path).rstrip("/") + "/"
    holding = [mount for mount in mounts(node) if real.startswith(mount.point.rstrip("/") + "/")]
    return max(reversed(holding), key=lambda mount: len(mount.point), default=None)


def is_diskless(node: Node) -> bool:
    """Whether /etc lives in memory, so that a reboot loses every change."""
    mount = mount_of(node, "/etc")
    if mount is None or is_container(node):
        return False
    if mount.type == "overlay":
        upper = next((option[9:] for option in mount.options if option.startswith("upperdir=")), "/")
        mount = mount_of(node, upper)
        # An upper directory that only the initramfs could see is, in practice, its tmpfs.
        return mount is None or mount.type in (*_MEMORY_FILESYSTEMS, "overlay")
    return mount.type in _MEMORY_FILESYSTEMS or mount.source.startswith(("/dev/ram", "/dev/zram", "/dev/mapper/live-"))


@remembered
def loaded_modules(node: Node) -> frozenset[str]:
    """Kernel modules, by their names with underscores. Most built-in ones are listed too."""
    return frozenset(node.listdir("/sys/module"))


def processes(node: Node) -> list[int]:
    return [int(name) for name in node.names_like("/proc", "[0-9]*") if name.isdigit()]


def command_line(node: Node, pid: int) -> list[str]:
    return (node.read(f"/proc/{pid}/cmdline") or "").split("\0")[:-1]


def booted_at(node: Node) -> int | None:
    """On the wall clock."""
    found = re.search(r"^btime ([0-9]+)", node.value("/proc/stat"), re.MULTILINE)
    return int(found[1]) if found else None


def memory(node: Node) -> int:
    """In bytes."""
    match = re.search(r"^MemTotal:\s*([0-9]+) kB", node.value("/proc/meminfo"), re.MULTILINE)
    if not match:
        raise CannotLook("/proc/meminfo does not give the size of memory")
    return int(match[1]) * 1024


def has_capability(node: Node, pid: int | str, bit: int, kind: str = "CapEff") -> bool | None:
    """None if /proc does not say."""
    found = re.search(rf"^{kind}:\s*([0-9a-f]+)", node.value(f"/proc/{pid}/status"), re.MULTILINE)
    return bool(int(found[1], 16) >> bit & 1) if found else None


def has_all_users(node: Node, pid: int | str) -> bool:
    """Whether the process is outside any user namespace. Only there does a capability lift a limit."""
    return node.value(f"/proc/{pid}/uid_map").split() in ([], ["0", "0", "4294967295"])
