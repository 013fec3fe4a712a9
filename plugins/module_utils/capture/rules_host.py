"""What a capture keeps of the operating system, for all areas: processes, mounts, packages and the kernel."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator

from ..formats.excerpt import WITHHELD, Filter, lines, safe, whole
from ..formats.excerpt_settings import json_output
from ..maintenance import marker
from ..node import Node, keep
from ..node.keep import Command, File, Variable
from ..system import host, kernel_log, packages
from .recorder import Recorder

_MOUNT = re.compile(r"([ \t]*[^#\s]\S*[ \t]+(\S+)[ \t]+\S+[ \t]*)(\S*)([ \t0-9]*)")
#: A password may hold commas, so a word without `=` can be a part of one.
_MOUNT_OPTION = re.compile(
    r"(?:size|mode|nr_inodes|nr_blocks|uid|gid|huge|upperdir)=.*|r[ow]|defaults|r?bind|inode(?:32|64)|seclabel|_netdev|"
    r"|(?:no)?(?:exec|suid|dev|auto|fail|swap|users?|(?:rel|strict|dir)?atime)"
)
_MODULES = r"nv|gdrdrv|nouveau|nova|mlx|ib_|iw_|rdma|efa|irdma|erdma|ionic|bnxt_re|qedr|hfi1|siw|vfio"
_MODPROBE = lines(
    r"^\s*(?:blacklist\s+\S+|alias\s+\S+\s+off\b|install\s+\S+\s+\S*\b(?:true|false)\b"
    rf"|(?:options|softdep)\s+(?:{_MODULES})[^#]*)"
)
_MODULE_NAMES = lines(r"^\s*[\w-]+(?!\S)")
_MARKER = json_output(
    *((key,) for key in ("format", "run", "boot_id", "task", "ids", "disruption", "failure")), ("baseline", "statuses")
)
#: The kernel's command line is in its log too, so the drivers' lines are known by how they start.
_KERNEL_LINE = re.compile(
    r"^(?:\[[^\]]*\] )?(?:Linux version \S+|(?:.{0,80}?NVRM:|nvidia|nouveau|mlx[45]_|infiniband|efa |pcieport"
    r"|DMAR|AMD-Vi|iommu).{0,400})"
)
_MOST_KERNEL_LINES = 600
_VARIABLES = (
    "PATH", "HOME", "LD_LIBRARY_PATH", "VIRTUAL_ENV", "CONDA_PREFIX", "NCCL_*", "CUDA_VISIBLE_DEVICES",
    "NVIDIA_VISIBLE_DEVICES", "NVIDIA_DRIVER_CAPABILITIES", "container", "KUBERNETES_SERVICE_HOST",
    "APPTAINER_CONTAINER", "SINGULARITY_CONTAINER",
)  # fmt: skip


def _mounts(node: Recorder, text: str) -> str:
    """Only the file systems that hold something which was looked at, so none of a job or a user."""

    def line(written: str) -> str:
        mount = _MOUNT.match(written)
        point = mount and (mount[2].rstrip("/") or "/")
        # enroot is known by its lock.
        if not mount or not (point in node.entries or point == "/.lock"):
            return ""
        options = (each if _MOUNT_OPTION.fullmatch(each) else WITHHELD for each in mount[3].split(","))
        return safe(re.sub(r"[^\s/]+:[^\s@]*@(?!tcp|o2ib)", f"{WITHHELD}@", mount[1])) + ",".join(options) + mount[4]

    return "\n".join(map(line, text.split("\n")))


def _mount_table(node: Recorder, text: str) -> str:
    return "".join(f"{line}\n" for line in _mounts(node, text).split("\n") if line)


def _only_lines(pattern: str) -> Filter:
    """For a long list whose line numbers mean nothing."""
    return lambda text: "".join(f"{match[0]}\n" for match in re.finditer(pattern, text, re.MULTILINE))


def _kernel_lines(text: str) -> str:
    """A sick GPU can fill the log. Then each kind of message keeps its first and its last line."""
    kept = [safe(match[0]) for match in map(_KERNEL_LINE.match, text.split("\n")) if match]
    if len(kept) > _MOST_KERNEL_LINES:
        # An Xid's kind is its GPU and number, and whether it is fatal.
        kinds = [(re.sub(r"^\[.*?\] |, .*", "", line), "onfatal" in line) for line in kept]
        ends = {*dict(zip(kinds, range(len(kept)))).values(), *dict(zip(kinds[::-1], range(len(kept))[::-1])).values()}
        chosen = sorted(ends, key=lambda index: ("Xid" in kept[index], index))[-_MOST_KERNEL_LINES:]
        kept = [kept[index] for index in sorted(chosen)]
    # An empty log would read as one that cannot be seen.
    return "".join(f"{line}\n" for line in kept) or (f"{WITHHELD}\n" if text.strip() else "")


def _packages(node: Node) -> Iterator[keep.Rule]:
    locks = packages.lock_list(node)
    if locks:
        yield File(keep.literal(locks), lines(r"^[^#\s]+\s*$"))
    packages.inventory(node)


def _kernel(node: Node) -> None:
    host.loaded_modules(node)
    kernel_log.driver_lines(node)


def rules(node: Recorder) -> keep.Rules:
    release = lines(r"^(?:ID|ID_LIKE|VERSION_ID|VERSION_CODENAME|PRETTY_NAME)=.*")
    dpkg = _only_lines(r"^(?:(?:Package|Status|Architecture|Version): .*|$)")
    modules = _only_lines(rf"^(?:\S*/)?(?:{_MODULES})[^\s/:]*(?::|$)")
    return (
        *map(Variable, _VARIABLES),
        # The kernel's own attributes, as far as a check reads them.
        *(File(f"{top}/*", whole, always=False) for top in ("/sys", "/proc/sys", "/proc/driver")),
        *(File(f"/sys/class/dmi/id/{name}", whole) for name in ("sys_vendor", "product_name", "bios_version")),
        *(File(f"{top}/os-release", release) for top in ("/etc", "/usr/lib")),
        File("/proc/meminfo", whole),
        File("/proc/stat", _only_lines(r"^btime .*")),
        *(File(f"/proc/{pid}/{name}", whole) for pid in ("self", "[0-9]*") for name in ("comm", "limits", "uid_map")),
        *(File(f"/proc/{pid}/status", _only_lines(r"^(?:State|NSpid|Cap\w+):.*")) for pid in ("self", "[0-9]*")),
        File("/proc/self/cgroup", lines(r"/job_")),
        File("/proc/mounts", functools.partial(_mount_table, node)),
        File("/etc/fstab", functools.partial(_mounts, node)),
        File(marker.PATH, _MARKER),
        File(f"{packages.DPKG}/status", dpkg),
        File(f"{packages.DPKG}/updates/[0-9]*", dpkg),
        File(packages.VERSIONLOCK, lines(r"^(?:enabled|locklist)\b.*")),
        Command("rpm -qa *", whole),
        _packages,
        *(File(f"/lib/modules/*/{name}", modules) for name in ("modules.dep", "modules.builtin")),
        Command("dmesg", _kernel_lines),
        Command("journalctl --dmesg *", _kernel_lines),
        Command("modinfo -F version *", whole),
        Command("modprobe --show-depends *", lines(r"^(?:insmod|builtin) \S+")),
        *(
            rule
            for top in ("/etc", "/run", "/usr/local/lib", "/usr/lib", "/lib")
            for rule in (
                File(f"{top}/modprobe.d/*.conf", _MODPROBE),
                File(f"{top}/modules-load.d/*.conf", _MODULE_NAMES),
            )
        ),
        File("/etc/modules", _MODULE_NAMES),
        _kernel,
    )
