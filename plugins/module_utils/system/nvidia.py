"""The NVIDIA driver: what the kernel says about it, and the one place that runs nvidia-smi."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..formats import regex
from ..formats import smi as smi_format
from ..formats.smi import Gpu as Gpu
from ..formats.smi import Report
from ..node import NOT_FOUND, CannotLook, Node, Result, remembered, unless_refused
from . import driver_files, hardware, host, loader

VERSION_FILE = "/proc/driver/nvidia/version"
#: Two or three parts with leading zeros, such as 550.127.05, so versions compare as strings.
VERSION = r"[0-9]{3,}\.[0-9]+(?:\.[0-9]+)?"
#: Where the GPU Operator's driver container shows its root on the host.
OPERATOR_ROOT = "/run/nvidia/driver"
NVML = "libnvidia-ml.so.1"
NOT_LOADED = "the NVIDIA driver is not loaded"
VGA = 0x0300
_FOR_GUESTS = ("vfio-pci", "pci-stub", "pciback", "nvgrace_gpu_vfio_pci")
_CLOUD_SMI = "/usr/local/nvidia/bin/nvidia-smi"
_UNUSABLE = regex.lazy("GPU is lost|GPU requires reset")


def _banner(node: Node) -> str:
    return node.value(VERSION_FILE).partition("\n")[0]


def version_of(library: loader.Library | None) -> str | None:
    """From the name of the file that the soname leads to. A plain copy has none."""
    named = re.search(rf"\.so\.({VERSION})$", library.real) if library else None
    return named[1] if named else None


def nvml_version(node: Node) -> str | None:
    return version_of(loader.resolve(node, NVML))


@remembered
def driver_version(node: Node) -> str | None:
    """The version of the loaded kernel module, or of the one that the next boot will load. None if there is none."""
    installed = None if node.has_booted else nvml_version(node) or driver_files.module_version(node)
    if installed:
        return installed
    found = re.search(rf"\s({VERSION})(?!\S)", _banner(node))
    return found[1] if found else node.value("/sys/module/nvidia/version") or None


def is_open_module(node: Node) -> bool:
    module = None if node.has_booted else driver_files.module(node, node.kernel)
    if module:
        licence = node.run("modinfo", "-F", "license", module)
        if not licence.ok:
            raise CannotLook(f"cannot read the licence of {module}: {licence.complaint}")
        return "MIT" in licence.out
    return "Open Kernel Module" in _banner(node)


def from_operator(node: Node) -> bool:
    """Whether the driver comes in a container, which then also holds its libraries and Fabric Manager."""
    return node.exists(f"{OPERATOR_ROOT}/usr/bin/nvidia-smi")


def host_gpus(node: Node) -> list[hardware.Device]:
    """The GPUs that are meant for this machine's jobs: not those kept for its guests, nor virtual functions."""
    return [
        gpu
        for gpu in hardware.gpus(node)
        if gpu.driver not in _FOR_GUESTS and not hardware.is_virtual_function(node, gpu)
    ]


def why_no_gpus(node: Node) -> str | None:
    if host_gpus(node):
        return None
    return "every GPU is kept for virtual machines" if hardware.gpus(node) else "this node has no NVIDIA GPU"


def only_for_display(node: Node, gpu: hardware.Device) -> bool:
    """Whether this is a graphics card beside other GPUs, which has no need of their driver."""
    driven = {each.device for each in host_gpus(node) if each.driver == "nvidia"}
    return gpu.kind == VGA and bool(driven) and gpu.device not in driven


def in_use(node: Node) -> bool:
    """Every CUDA process holds the unified memory module."""
    return node.value("/sys/module/nvidia_uvm/refcnt") not in ("", "0")


def switches(node: Node) -> list[hardware.Device]:
    """NVSwitches that show on the bus. nForce chipsets have the same vendor and class, and lower device ids."""
    return [
        device
        for device in hardware.pci_devices(node)
        if (device.vendor, device.kind) == (hardware.NVIDIA, hardware.NVSWITCH_CLASS)
        and device.device >= 0x1000
        and device.driver not in _FOR_GUESTS
    ]


def smi_command(node: Node) -> tuple[str, ...]:
    """The GPU Operator and some cloud images keep nvidia-smi off the host's PATH."""
    if not node.which("nvidia-smi"):
        if from_operator(node) and node.is_root:
            return ("chroot", OPERATOR_ROOT, "nvidia-smi")
        if node.which(_CLOUD_SMI):
            return (_CLOUD_SMI,)
    return ("nvidia-smi",)


def query(node: Node, names: Sequence[str], option: str = "--query-gpu") -> tuple[list[str], Result]:
    """The fields that the driver knows, and its answer. It refuses the whole query for any other, and names that."""
    known = list(names)
    while True:
        result = node.run(*smi_command(node), f"{option}={','.join(known)}", "--format=csv,noheader")
        refused = smi_format.refused_field(result.out + result.err)
        if refused not in known[1:]:
            return known, result
        known.remove(refused)


def _report(node: Node, fields: Sequence[smi_format.Field], option: str) -> Report | None:
    known, result = query(node, [field.name for field in fields], option)
    if result.rc == NOT_FOUND:
        return None
    return smi_format.parse(f"{result.out}\n{result.err}", [it for it in fields if it.name in known], result.ok)


@remembered
def smi(node: Node) -> Report | None:
    """What nvidia-smi says, or None if there is none to ask. One that hangs raises `CannotLook`."""
    version = driver_version(node)
    # Without a driver nvidia-smi would load one, and a check changes nothing.
    if version is None or not node.has_booted:
        return None
    report = _report(node, smi_format.fields_of(version), "--query-gpu")
    # Each refusal costs a live node another run. A capture refuses nothing, and so is asked for all that it has.
    return _report(node, smi_format.FIELDS, "--query-gpu") if report and report.gpus and not node.is_live else report


def remapped_rows(node: Node) -> list[Gpu]:
    """Rows with only the address and the state of row remapping, from the drivers whose `smi` lacks that."""
    report = _report(node, smi_format.REMAP_FIELDS, "--query-remapped-rows")
    return report.gpus if report else []


def memory_in_use(node: Node) -> list[int]:
    """MiB on each GPU, or nothing if nvidia-smi does not tell for all of them."""
    if smi(node) is None:
        return []
    result = node.run(*smi_command(node), "--query-gpu=memory.used", "--format=csv,noheader,nounits")
    used = result.out.split() if result.ok else []
    return list(map(int, used)) if all(each.isdecimal() for each in used) else []


def why_no_smi(node: Node) -> str:
    return "nvidia-smi is not installed" if driver_version(node) else NOT_LOADED


def answering_gpus(node: Node) -> list[Gpu]:
    """The rows of `smi`, for checks that leave it to `driver.responds` to say why there are none."""
    with unless_refused():
        report = smi(node)
        return report.gpus if report else []
    return []


def sees_only_some_gpus(node: Node) -> bool:
    """A container is given some devices. So is a login that pam_slurm_adopt or a slice confines."""
    denied = any(not node.may_access(path, "r") for path in node.glob("/dev/nvidia[0-9]*"))
    return denied or host.is_container(node) or "/job_" in node.value("/proc/self/cgroup")


def lost_gpus(node: Node) -> list[hardware.Device]:
    """GPUs that the driver has claimed but cannot use. nvidia-smi names some, and silently leaves out others."""
    report = smi(node)
    if report is None:
        return []
    usable = {gpu.address: not _UNUSABLE.search(" ".join(gpu)) for gpu in report.gpus}
    complete = (bool(usable) or report.says("No devices were found")) and not sees_only_some_gpus(node)
    return [
        gpu
        for gpu in host_gpus(node)
        if gpu.driver == "nvidia"
        and not usable.get(gpu.address, not complete and not report.says(gpu.address))
        and not re.search(r"Excluded:\s*Yes", node.value(f"/proc/driver/nvidia/gpus/{gpu.address}/information"))
    ]
