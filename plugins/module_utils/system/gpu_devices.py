"""NVIDIA's files in /dev. The kernel does not make them: whichever privileged program first wants a GPU does."""

from __future__ import annotations

import re
import stat

from ..node import Node, recorded
from . import host, kmod, nvidia, systemd

CONTROL, UVM = "/dev/nvidiactl", "/dev/nvidia-uvm"
UVM_MODULE = "nvidia_uvm"
SCRIPT = "/usr/local/sbin/nodemend-gpu-devices"
UNIT = "/etc/systemd/system/nodemend-gpu-devices.service"
UNIT_LINK = "/etc/systemd/system/multi-user.target.wants/nodemend-gpu-devices.service"
#: All that the repair writes.
BOOT_FILES = (SCRIPT, UNIT, UNIT_LINK)
#: Seconds. What was made later than this after the kernel's start was no part of the boot.
_LONGEST_BOOT = 15 * 60


def _information(node: Node) -> list[str]:
    """What the driver says of each GPU that it has and does not exclude."""
    texts = map(node.value, node.glob("/proc/driver/nvidia/gpus/*/information"))
    return [text for text in texts if not re.search(r"(?:Excluded|Blacklisted):\s*Yes", text)]


def of_gpus(node: Node) -> list[str]:
    """The file of each GPU that the driver has. The numbers can have gaps."""
    texts = _information(node)
    minors = re.findall(r"^Device Minor:\s*([0-9]+)", "\n".join(texts), re.MULTILINE)
    if len(minors) == len(texts):
        return [f"/dev/nvidia{minor}" for minor in sorted(map(int, minors))]
    present = node.glob("/dev/nvidia[0-9]*")
    return present if len(present) >= len(texts) else [f"/dev/nvidia{minor}" for minor in range(len(texts))]


def uvm_is_loaded(node: Node) -> bool:
    """Looked up anew each time, since nvidia-smi may load it during a survey."""
    return node.exists(f"/sys/module/{UVM_MODULE}")


def needed(node: Node) -> list[str]:
    """The files that CUDA opens, of the modules that are loaded."""
    return [CONTROL, *of_gpus(node), *([UVM] if uvm_is_loaded(node) else [])]


def missing(node: Node, paths: list[str]) -> list[str]:
    """Those that are absent even after nvidia-smi.

    As root that makes them, and other checks run it side by side with this one. So to look first would give an answer
    that depends on who is quicker, and that no second look confirms.
    """
    if not all(map(node.exists, paths)):
        nvidia.answering_gpus(node)
    return [path for path in paths if not node.exists(path)]


@recorded("uvm_majors")
def uvm_majors(node: Node) -> list[int]:
    """The major number of /dev/nvidia-uvm and that of the module, which gets a free one at each load; or nothing."""
    status = node.stat(UVM)
    if status is None or not stat.S_ISCHR(status.st_mode) or not status.st_rdev:
        return []
    module = re.search(r"^ *([0-9]+) nvidia-uvm$", node.value("/proc/devices"), re.MULTILINE)
    return [status.st_rdev >> 8 & 0xFFF, int(module[1])] if module else []


def made_on_first_use(node: Node) -> bool:
    """Whether libcuda can have nvidia-modprobe load the modules and make the files for an ordinary user."""
    # libcuda looks nowhere else.
    helper = node.stat("/usr/bin/nvidia-modprobe")
    return helper is not None and bool(helper.st_mode & stat.S_ISUID) and helper.st_uid == 0


def has_boot_unit(node: Node) -> bool:
    return all(map(node.exists, BOOT_FILES))


def made_at(node: Node, path: str) -> float:
    """Using a device or changing its mode leaves this time as it is."""
    status = node.stat(path)
    return status.st_mtime if status else 0


def made_at_boot(node: Node, path: str) -> bool:
    """Whether something known would make the file: our unit, a packaged udev rule or the persistence daemon."""
    rules = (node.glob(f"{top}/udev/rules.d/*nvidia*.rules") for top in ("/etc", "/usr/lib", "/lib"))
    return has_boot_unit(node) or any(rules) or (path != UVM and systemd.service(node, "nvidia-persistenced").enabled)


def made_by_chance(node: Node, paths: list[str]) -> list[str]:
    """Those that came long after the boot, by somebody's nvidia-smi or ours, and that the next boot will lack."""
    booted = host.booted_at(node)
    if booted is None or host.is_container(node):
        return []
    return [path for path in paths if made_at(node, path) > booted + _LONGEST_BOOT and not made_at_boot(node, path)]


def obstacle(node: Node) -> str | None:
    """Why nodemend must leave the modules and the files to someone else."""
    if nvidia.from_operator(node):
        return "the GPU Operator loads the modules and makes their device files"
    if re.search(r"^ModifyDeviceFiles: 0$", node.value("/proc/driver/nvidia/params"), re.MULTILINE):
        return "NVreg_ModifyDeviceFiles=0 says that the site makes the device files itself"
    for name in ("nvidia", UVM_MODULE):
        ban = kmod.ban(node, name)
        if ban:
            return f"{name} is switched off by {ban}"
    return None
