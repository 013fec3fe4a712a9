"""Whether the driver will still be there after the next boot."""

from __future__ import annotations

from ...finding import Check, Finding, Judge, Remedy
from ...formats.boot_entry import version_key
from ...node import Node, recorded, unless_refused
from ...policy import Policy
from ...system import boot, driver_files, host, nvidia, systemd
from . import installation
from .installation import Way

NEXT_KERNEL = Check(
    "driver.next_kernel",
    "The kernel of the next boot has the NVIDIA module",
    "A kernel update without the module does no harm until the next boot, which then comes up without GPUs. The boot "
    "loader's default entry names the kernel; if that cannot be read, the newest installed one is taken. Today's jobs "
    "run, so this is a warning.",
)
#: The units that build missing modules early in a boot.
_BUILDERS = {Way.DKMS: "dkms", Way.RUNFILE_DKMS: "dkms", Way.AKMOD: "akmods"}


def _chosen_by_loader(node: Node) -> str | None:
    with unless_refused():  # Only root may read grub.cfg on some systems.
        loader = boot.loader(node)
        return boot.release_of(node, loader.default) if loader and loader.default and loader.default.image else None
    return None


def _newest(node: Node) -> str:
    kernels = [each for each in node.listdir("/lib/modules") if driver_files.has_modules(node, each)]
    # A kernel that was removed often leaves its directory of modules behind.
    with unless_refused():
        images = node.glob("/boot/vmlinu[xz]-*")
        kernels = [each for each in kernels if not images or any(image.endswith(f"-{each}") for image in images)]
    return max([node.kernel, *kernels], key=version_key)


def _is_built_at_boot(node: Node, kernel: str) -> bool:
    builder = _BUILDERS.get(installation.of(node).way)
    return bool(builder and node.exists(f"/lib/modules/{kernel}/build") and systemd.service(node, builder).enabled)


@recorded("boots_from_network")
def _boots_from_network(node: Node) -> bool:
    """A capture withholds the kernel arguments that show it, since they name a server."""
    return bool(boot.from_network(node))


def _why_not_ours_to_know(node: Node) -> str | None:
    if nvidia.driver_version(node) is None:
        return nvidia.NOT_LOADED
    if nvidia.from_operator(node):
        return "the GPU Operator brings the module anew after each boot"
    if host.is_container(node):
        return "the node is a container, and has its host's kernel"
    if not driver_files.kernels_with_module(node) and not installation.of(node).package:
        return "the module was not loaded from /lib/modules"
    return "the node boots from the network, so a server chooses its kernel" if _boots_from_network(node) else None


def next_kernel(node: Node, policy: Policy) -> Finding:
    reason = _why_not_ours_to_know(node)
    if reason:
        return NEXT_KERNEL.skipped(reason)
    chosen = _chosen_by_loader(node)
    kernel = chosen or _newest(node)
    starts = f"the next boot {'starts' if chosen else 'probably starts'} kernel {kernel}"
    if not driver_files.module(node, kernel):
        evidence = installation.of(node).evidence
        if _is_built_at_boot(node, kernel):
            return NEXT_KERNEL.ok(f"{starts}, and builds the NVIDIA module for it", evidence)
        remedy = Remedy(f"Do not reboot yet. {installation.build_for(node, kernel)}")
        return NEXT_KERNEL.warn(f"{starts}, which has no NVIDIA module; jobs would see no GPU", evidence, remedy)
    # driver.versions judges the running kernel's module.
    module = driver_files.module_version(node, kernel) if kernel != node.kernel else None
    library = nvidia.nvml_version(node)
    if module and library and module != library:
        seen = f"{starts}, whose NVIDIA module is {module} while the libraries are {library}"
        remedy = Remedy(f"Do not reboot yet. {installation.reinstall(node)}")
        return NEXT_KERNEL.warn(seen, installation.of(node).evidence, remedy)
    return NEXT_KERNEL.ok(f"{starts}, which has the NVIDIA module")


CHECKS: dict[Check, Judge] = {NEXT_KERNEL: next_kernel}
