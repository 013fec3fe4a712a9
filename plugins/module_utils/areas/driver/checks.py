"""The driver area's checks of the host."""

from __future__ import annotations

import re

from ...disruption import REBOOT
from ...finding import Check, Finding, Judge, Remedy
from ...node import CannotLook, Node, NotRecorded
from ...policy import Policy
from ...system import driver_files, hardware, kernel_log, kmod, loader, nvidia
from . import installation, libraries
from .installation import Way

LOADED = Check(
    "driver.loaded",
    "The NVIDIA kernel module is loaded",
    "Without it no job sees a GPU. /proc/driver/nvidia/version decides. If it is absent, /lib/modules tells a driver "
    "that was never installed from one that was not rebuilt for this kernel, and from one that does not load.",
)
NOUVEAU = Check(
    "driver.nouveau",
    "Neither nouveau nor nova holds a GPU",
    "The kernel's own drivers give no CUDA, and NVIDIA's cannot take a GPU from them. The `driver` link of each GPU in "
    "sysfs decides. They are blacklisted only where an NVIDIA module is installed to take over.",
)
VERSIONS = Check(
    "driver.versions",
    "The driver's libraries have the version of the loaded module",
    "An upgrade replaces the libraries at once and the module only at the next boot. In between, every new job fails "
    "with `Driver/library version mismatch`. The libnvidia-ml.so.1 that the loader resolves is compared with the "
    "loaded module, and with the module on disk to see whether a reboot would help.",
)
RESPONDS = Check(
    "driver.responds",
    "nvidia-smi answers",
    "It is asked once for all checks, and given up on after nodemend_command_timeout, even if it cannot be killed. "
    "A slow answer cannot be told from none, so a time-out is `unknown` and an error is a fault.",
)
_BLACKLIST_ADVICE = (
    f"Put {', '.join(f'`{line}`' for line in driver_files.BLACKLIST_LINES)} in {driver_files.BLACKLIST}, "
    "rebuild the initramfs and reboot"
)


def _held(node: Node) -> list[hardware.Device]:
    return [gpu for gpu in nvidia.host_gpus(node) if gpu.driver in driver_files.RIVALS]


def _load_advice(node: Node) -> Remedy:
    if kmod.ban(node, "nvidia"):
        return Remedy("Remove the setting that switches the module off, unless it is meant, and run `modprobe nvidia`")
    return Remedy(
        "Run `modprobe nvidia` and read its answer. `Key was rejected by service` means that Secure Boot does not "
        f"trust the module's signature: {installation.sign(node)}"
    )


def _absent(node: Node) -> str:
    """Why the running kernel has no module."""
    way = installation.of(node).way
    if way is Way.OPERATOR:
        return "the GPU Operator has not loaded the NVIDIA driver"
    if way is Way.UNKNOWN and not driver_files.kernels_with_module(node):
        return "no NVIDIA driver is installed"
    return f"the NVIDIA driver was not built for kernel {node.kernel}"


def loaded(node: Node, policy: Policy) -> Finding:
    version, gpus = nvidia.driver_version(node), nvidia.host_gpus(node)
    if version:
        return LOADED.ok(f"the {'open' if nvidia.is_open_module(node) else 'NVIDIA'} kernel module {version} is loaded")
    if _held(node):
        return LOADED.skipped("another driver holds the GPUs; see driver.nouveau")
    evidence = [f"GPUs on the bus: {', '.join(gpu.address for gpu in gpus)}", *kernel_log.last_words(node)]
    evidence += installation.of(node).evidence
    module = driver_files.module(node, node.kernel)
    if module and not nvidia.from_operator(node):
        return LOADED.fault(
            "the NVIDIA driver is installed but not loaded; jobs see no GPU",
            [module, *filter(None, [kmod.ban(node, "nvidia")]), *evidence],
            _load_advice(node),
        )
    evidence += [f"kernel {kernel} has the module" for kernel in driver_files.kernels_with_module(node)]
    remedy = Remedy(installation.build_for(node, node.kernel))
    return LOADED.fault(f"{_absent(node)}; jobs see no GPU", evidence, remedy)


def _blacklisting(node: Node, seen: str, evidence: list[str]) -> Finding:
    """A rival holds a GPU, and NVIDIA's module is there to take over."""
    bans = [kmod.ban(node, name) for name in sorted({driver_files.RIVALS[str(gpu.driver)] for gpu in _held(node)})]
    evidence = [*evidence, *filter(None, bans)]
    if not all(bans) or (driver_files.initramfs_is_stale(node) and driver_files.rebuild_initramfs(node)):
        remedy = Remedy(_BLACKLIST_ADVICE, "driver", [REBOOT], [driver_files.BLACKLIST], params={"blacklist": True})
        return NOUVEAU.fault(f"{seen}, so jobs cannot use CUDA", evidence, remedy)
    if driver_files.changed_since_boot(node, [*driver_files.blacklist_files(node), *driver_files.initramfs(node)]):
        remedy = Remedy("Reboot", role="driver", activation=[REBOOT])
        return NOUVEAU.pending(f"{seen} until the next boot, when its blacklist takes effect", evidence, remedy)
    return NOUVEAU.fault(
        f"{seen} although it was blacklisted before this boot, so jobs cannot use CUDA",
        evidence,
        Remedy(
            "Find what loads it by name, in modules-load.d or the initramfs, or add "
            f"`module_blacklist={','.join(driver_files.BANNED)}` to the kernel command line. Then reboot"
        ),
    )


def nouveau(node: Node, policy: Policy) -> Finding:
    held = _held(node)
    if not held:
        return NOUVEAU.ok("neither nouveau nor nova holds a GPU")
    rivals = " and ".join(sorted({driver_files.RIVALS[str(gpu.driver)] for gpu in held}))
    evidence = [f"{gpu.path}/driver -> {gpu.driver}" for gpu in held]
    if all(nvidia.only_for_display(node, gpu) for gpu in held):
        return NOUVEAU.ok(f"{rivals} holds only a graphics card; the NVIDIA driver has the other GPUs", evidence)
    seen = f"{rivals} holds {len(held)} of {len(nvidia.host_gpus(node))} GPUs"
    if driver_files.module(node, node.kernel):
        return _blacklisting(node, seen, evidence)
    if installation.of(node).way is Way.OPERATOR:
        return NOUVEAU.fault(f"{seen}, so the GPU Operator cannot load its driver", evidence, Remedy(_BLACKLIST_ADVICE))
    # A machine that only ever had a graphics card for its screen is not a broken GPU node.
    display = all(gpu.kind == nvidia.VGA for gpu in held) and not driver_files.kernels_with_module(node)
    return (NOUVEAU.warn if display else NOUVEAU.fault)(
        f"{seen} and kernel {node.kernel} has no NVIDIA driver to take over, so jobs cannot use CUDA",
        [*evidence, *installation.of(node).evidence],
        Remedy(installation.build_for(node, node.kernel)),
    )


def _mismatch(node: Node, library: str | None, evidence: list[str]) -> Finding:
    live, on_disk = nvidia.driver_version(node), driver_files.module_version(node)
    seen = f"the loaded module is {live} but the libraries are {library or 'not'}; new jobs cannot use the GPUs"
    evidence = [*evidence, f"the module on disk for kernel {node.kernel} is {on_disk or 'missing'}"]
    if on_disk is None or on_disk == live or library not in (None, on_disk):
        remedy = Remedy(f"{installation.reinstall(node)}. Then reboot")
        return VERSIONS.fault(seen, [*evidence, *installation.of(node).evidence], remedy)
    if not driver_files.modules_changed_since_boot(node):
        rebuild = driver_files.rebuild_initramfs(node)
        how = f"Run `{' '.join(rebuild)}`" if rebuild else "Rebuild that"
        advice = f"The last boot loaded the old module again, most likely from the initramfs. {how}, then reboot"
        return VERSIONS.fault(seen, evidence, Remedy(advice))
    remedy = Remedy(f"Reboot, to load module {on_disk}", role="driver", activation=[REBOOT])
    return VERSIONS.pending(seen, evidence, remedy)


def versions(node: Node, policy: Policy) -> Finding:
    live = nvidia.driver_version(node)
    if live is None:
        return VERSIONS.skipped(nvidia.NOT_LOADED)
    if nvidia.from_operator(node):
        return VERSIONS.skipped(libraries.FROM_OPERATOR)
    library = loader.resolve(node, nvidia.NVML)
    version = nvidia.version_of(library)
    if library and version:
        evidence = [f"{library.path} -> {library.real}"]
        if version != live:
            return _mismatch(node, version, evidence)
        return VERSIONS.ok(f"the module and its libraries are both {live}", evidence)
    # The library is a plain copy or lies off the loader's path, so its name says nothing.
    report = nvidia.smi(node)
    if report and report.says(libraries.MISMATCH):
        stated = re.search(rf"library version: ({nvidia.VERSION})", "\n".join(report.complaints))
        on_disk = driver_files.module_version(node) or ""
        # nvidia-smi leaves out the third part of the version.
        full = stated and (on_disk if on_disk.startswith(f"{stated[1]}.") else stated[1])
        return _mismatch(node, full, report.evidence)
    if report and report.gpus:
        return VERSIONS.ok(f"nvidia-smi works with module {live}")
    return VERSIONS.skipped("no libnvidia-ml.so.1 on the loader's path gives its version")


def responds(node: Node, policy: Policy) -> Finding:
    try:
        report = nvidia.smi(node)
    except NotRecorded:
        raise
    except CannotLook as error:
        why = f"{error}; a GPU or the driver may be hung, or slow to wake without persistence mode"
        return RESPONDS.unknown(why, kernel_log.last_words(node))
    if report is None:
        return RESPONDS.skipped(nvidia.why_no_smi(node))
    if report.ok and report.gpus:
        return RESPONDS.ok("nvidia-smi answers")
    if report.says(libraries.MISMATCH) and versions(node, policy).status.broken:
        return RESPONDS.skipped("nvidia-smi cannot start; see driver.versions")
    if nvidia.lost_gpus(node):
        return RESPONDS.skipped("nvidia-smi cannot reach every GPU; see hardware.gpus")
    if report.gpus:
        return RESPONDS.warn("nvidia-smi lists the GPUs, but ends with an error", report.evidence)
    if nvidia.sees_only_some_gpus(node) and report.says("No devices were found"):
        return RESPONDS.unknown("this login or container has been given no GPU to look at", report.evidence)
    if report.says("Insufficient Permissions") and not node.is_root:
        return RESPONDS.unknown("nvidia-smi may not open the GPUs; run as root", report.evidence)
    first = (
        "Read the log of the GPU Operator's driver pod and" if nvidia.from_operator(node) else "Run nvidia-smi and read"
    )
    return RESPONDS.fault(
        "the driver is loaded but nvidia-smi fails; jobs cannot use the GPUs",
        [*report.evidence, *kernel_log.last_words(node)],
        Remedy(f"{first} the kernel log. Unless they name the cause, drain the node and reboot it"),
    )


def facts(node: Node, policy: Policy) -> dict[str, str]:
    version = nvidia.driver_version(node)
    return {"driver": version} if version else {}


CHECKS: dict[Check, Judge] = {LOADED: loaded, NOUVEAU: nouveau, VERSIONS: versions, RESPONDS: responds}
