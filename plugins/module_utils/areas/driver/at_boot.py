"""The driver area's checks of a system that has yet to boot. `node.kernel` is the kernel of that boot."""

from __future__ import annotations

from ...finding import Check, Finding, Judge, Remedy
from ...node import Node
from ...policy import Policy
from ...system import driver_files, gpu_devices, kmod, nvidia
from . import devices, installation
from .checks import LOADED, NOUVEAU, VERSIONS
from .devices import DEVICES

_NO_MODULE = f"the kernel has no NVIDIA module; see {LOADED.id}"


def loaded(node: Node, policy: Policy) -> Finding:
    if not node.kernel:
        return LOADED.skipped("this system has no kernel of its own")
    module, ban = driver_files.module(node, node.kernel), kmod.ban(node, "nvidia")
    if module:
        return LOADED.ok(f"kernel {node.kernel} has the NVIDIA module", filter(None, (module, ban)))
    remedy = Remedy(installation.build_for(node, node.kernel))
    others = [f"kernel {kernel} has the module" for kernel in driver_files.kernels_with_module(node)]
    # Without any driver, a later step of the build or the GPU Operator may be meant to bring it.
    verdict = LOADED.fault if others else LOADED.warn
    return verdict(f"kernel {node.kernel} has no NVIDIA module, so jobs will see no GPU", others, remedy)


def nouveau(node: Node, policy: Policy) -> Finding:
    if not driver_files.module(node, node.kernel):
        return NOUVEAU.skipped(_NO_MODULE)
    rivals = [name for name in sorted(set(driver_files.RIVALS.values())) if not kmod.loading(node, name).obstacle]
    if not rivals:
        return NOUVEAU.ok("neither nouveau nor nova can load")
    rebuild = "have the provisioner rebuild the ramdisk" if node.image else "rebuild the initramfs"
    text = f"Blacklist them in {driver_files.BLACKLIST}, and {rebuild}"
    remedy = Remedy(text, "driver", paths=[driver_files.BLACKLIST], params={"blacklist": True})
    return NOUVEAU.fault(f"{' and '.join(rivals)} can take the GPUs before the NVIDIA driver does", remedy=remedy)


def versions(node: Node, policy: Policy) -> Finding:
    library = nvidia.nvml_version(node)
    module = driver_files.module_version(node) if library else None
    if module is None:
        return VERSIONS.skipped("the module and the libraries do not both give a version")
    if module == library:
        return VERSIONS.ok(f"the module and its libraries are both {module}")
    seen = f"the module of kernel {node.kernel} is {module} but the libraries are {library}; jobs cannot use the GPUs"
    return VERSIONS.fault(seen, installation.of(node).evidence, Remedy(installation.reinstall(node)))


def device_files(node: Node, policy: Policy) -> Finding:
    if not driver_files.module(node, node.kernel):
        return DEVICES.skipped(_NO_MODULE)
    if gpu_devices.made_at_boot(node, gpu_devices.UVM) or gpu_devices.made_on_first_use(node):
        return DEVICES.ok("the boot or a setuid nvidia-modprobe makes the device files")
    # A script of the site's may do it, so this is not certain.
    seen = "nothing known loads nvidia_uvm and makes the device files, so CUDA fails until root has used a GPU"
    return DEVICES.warn(seen, remedy=devices.providing(node))


CHECKS: dict[Check, Judge] = {LOADED: loaded, NOUVEAU: nouveau, VERSIONS: versions, DEVICES: device_files}
