"""What CUDA needs beyond what nvidia-smi does: the module nvidia_uvm, and device files that jobs can open."""

from __future__ import annotations

from ...finding import Check, Finding, Judge, Remedy
from ...formats.text import first_few
from ...node import Node
from ...policy import Policy
from ...system import driver_files, gpu_devices, host, kmod, nvidia
from . import installation

UVM = Check(
    "driver.uvm",
    "nvidia_uvm is loaded, or CUDA can have it loaded",
    "nvidia-smi works without this module, but CUDA fails with error 999, `unknown error`. A setuid nvidia-modprobe "
    "loads it on first use, which a process in a container cannot do.",
)
DEVICES = Check(
    "driver.devices",
    "The GPUs' device files exist, and will after the next boot",
    "The kernel does not make /dev/nvidiactl, /dev/nvidiaN or /dev/nvidia-uvm. nvidia-smi as root does, so they are "
    "looked for after it has run. Files that came long after the boot are a warning, if neither a setuid "
    "nvidia-modprobe nor anything known at boot would make them again.",
)
#: These pass on only the device files that exist already. Docker's hook makes them itself.
_PASSIVE_ENGINES = ("apptainer", "singularity", "enroot", "podman")
_NAMED = 4


def providing(node: Node) -> Remedy:
    obstacle = gpu_devices.obstacle(node)
    if obstacle:
        return Remedy(f"Load nvidia_uvm and make the device files at boot. nodemend does not, because {obstacle}")
    text = f"Load nvidia_uvm and make the device files, now and at every boot through {gpu_devices.UNIT}"
    return Remedy(text, "driver", paths=gpu_devices.BOOT_FILES)


def _why_not_applicable(node: Node) -> str | None:
    if nvidia.driver_version(node) is None:
        return nvidia.NOT_LOADED
    if nvidia.from_operator(node):
        return "the GPU Operator loads the modules, and keeps the device files in its container"
    return "a vGPU host runs no CUDA itself" if "nvidia_vgpu_vfio" in host.loaded_modules(node) else None


def _until_first_use(node: Node, check: Check, seen: str) -> Finding:
    """The verdict on something that is absent, and that root could bring about."""
    if not gpu_devices.made_on_first_use(node):
        evidence = ["no setuid /usr/bin/nvidia-modprobe would make up for it on first use"]
        return check.fault(f"{seen}, so CUDA cannot start for an ordinary user", evidence, providing(node))
    engine = next(filter(node.which, _PASSIVE_ENGINES), None)
    if engine:
        return check.warn(f"{seen}, so CUDA fails under {engine} until it has run on the host", remedy=providing(node))
    return check.ok(f"{seen}, which the setuid nvidia-modprobe mends on first use")


def uvm(node: Node, policy: Policy) -> Finding:
    reason = _why_not_applicable(node)
    if reason:
        return UVM.skipped(reason)
    if not gpu_devices.uvm_is_loaded(node):
        nvidia.answering_gpus(node)  # It may load the module; see `gpu_devices.missing`.
    if gpu_devices.uvm_is_loaded(node):
        return UVM.ok("nvidia_uvm is loaded")
    fails = "so CUDA cannot start although nvidia-smi may work"
    if not driver_files.has_uvm(node):
        has_the_rest = driver_files.module(node, node.kernel)
        advice = installation.reinstall(node) if has_the_rest else installation.build_for(node, node.kernel)
        seen = f"kernel {node.kernel} has no module nvidia_uvm, {fails}"
        return UVM.fault(seen, installation.of(node).evidence, Remedy(f"The driver lacks nvidia-uvm.ko. {advice}"))
    on_disk, live = driver_files.module_version(node), nvidia.driver_version(node)
    if on_disk not in (None, live):
        seen = f"nvidia_uvm is not loaded, and the one on disk is {on_disk} while the driver is {live}, {fails}"
        # With new libraries as well, driver.versions has the fault and the reboot that mends it.
        if nvidia.nvml_version(node) not in (None, live):
            return UVM.skipped("the driver on disk is not the loaded one; see driver.versions")
        return UVM.fault(seen, installation.of(node).evidence, Remedy(f"{installation.reinstall(node)}. Then reboot"))
    ban = kmod.ban(node, gpu_devices.UVM_MODULE)
    # nvidia-modprobe asks for the module by name, which a mere blacklist does not stop.
    if ban and " blacklist " not in ban and "modprobe.blacklist" not in ban:
        remedy = Remedy("Remove the setting that switches it off, and run `modprobe nvidia_uvm`")
        return UVM.fault(f"nvidia_uvm is switched off, {fails}", [ban], remedy)
    return _until_first_use(node, UVM, "nvidia_uvm is not loaded")


def _only_for_root(node: Node, path: str) -> bool:
    """A site may keep the GPUs for a group, or hand them to a job's user."""
    status = node.stat(path)
    return status is not None and (status.st_uid, status.st_gid) == (0, 0) and not status.st_mode & 0o006


def _has_lost_a_gpu(node: Node) -> bool:
    return bool(nvidia.answering_gpus(node) and nvidia.lost_gpus(node))


def devices(node: Node, policy: Policy) -> Finding:
    reason = _why_not_applicable(node)
    if reason:
        return DEVICES.skipped(reason)
    needed = gpu_devices.needed(node)
    missing = gpu_devices.missing(node, needed)
    if missing and _has_lost_a_gpu(node):
        return DEVICES.skipped(
            f"there is no {first_few(missing, _NAMED)}, and a GPU does not answer; see hardware.gpus"
        )
    if missing:
        return _until_first_use(node, DEVICES, f"there is no {first_few(missing, _NAMED)}")
    majors = gpu_devices.uvm_majors(node)
    if len(set(majors)) > 1:
        seen = f"{gpu_devices.UVM} has major number {majors[0]} from an earlier load, but the module has {majors[1]}"
        return _until_first_use(node, DEVICES, seen)
    closed = [path for path in needed if _only_for_root(node, path)]
    if closed:
        remedy = Remedy("Unless that is meant, correct NVreg_DeviceFileMode or the udev rule that sets the mode")
        return DEVICES.warn(f"only root may open {first_few(closed, _NAMED)}", remedy=remedy)
    late = [] if gpu_devices.made_on_first_use(node) else gpu_devices.made_by_chance(node, needed)
    if late:
        seen = (
            f"{first_few(late, _NAMED)} came long after the boot; after the next one CUDA fails until root uses a GPU"
        )
        return DEVICES.warn(seen, ["nvidia-smi as root makes device files, and this check runs it"], providing(node))
    return DEVICES.ok("the device files exist")


CHECKS: dict[Check, Judge] = {UVM: uvm, DEVICES: devices}
