"""How the driver came onto the node, and the advice that follows from that."""

from __future__ import annotations

import contextlib
import enum
import fnmatch
from typing import NamedTuple

from ...node import CannotLook, Node, remembered
from ...system import driver_files, nvidia, packages

#: Debian's, Ubuntu's and NVIDIA's names.
_DKMS_PACKAGES = ("nvidia-dkms*", "nvidia-*kernel*-dkms", "kmod-nvidia*-dkms")
_PREBUILT_PACKAGES = ("linux-modules-nvidia-*", "kmod-nvidia*", "nvidia-*kernel-[0-9]*", "nvidia-*-kmp-*")
#: GPUDirect Storage's module has packages of the same pattern.
_OTHER_MODULES = "*nvidia-fs*"
_DRIVER_POD = "the GPU Operator's nvidia-driver-daemonset pod on this node"


class Way(enum.Enum):
    """The value completes "the driver comes from"."""

    OPERATOR = "the GPU Operator"
    RUNFILE = "NVIDIA's .run installer, without DKMS"
    RUNFILE_DKMS = "NVIDIA's .run installer, with DKMS"
    DKMS = "a DKMS package"
    AKMOD = "an akmod package"
    PREBUILT = "a package of prebuilt modules"
    UNKNOWN = ""


class Installation(NamedTuple):
    way: Way
    #: The package that brings the kernel modules.
    package: str = ""
    #: The .run installer has been used on top of that package, or the other way round.
    is_mixed: bool = False

    @property
    def is_runfile(self) -> bool:
        return self.way in (Way.RUNFILE, Way.RUNFILE_DKMS)

    @property
    def evidence(self) -> list[str]:
        package = f" ({self.package})" if self.package else ""
        mixed = ", and NVIDIA's .run installer has been used as well" if self.is_mixed else ""
        return [] if self.way is Way.UNKNOWN else [f"the driver comes from {self.way.value}{package}{mixed}"]


def _from_package(node: Node) -> Installation | None:
    # akmods makes packages that look prebuilt, and a DKMS package serves every kernel, so those two come first.
    ways = {Way.AKMOD: ("akmod-nvidia*",), Way.DKMS: _DKMS_PACKAGES, Way.PREBUILT: _PREBUILT_PACKAGES}
    for way, patterns in ways.items():
        # A package whose build has failed is left half installed, and counts.
        names = [name for pattern in patterns for name in fnmatch.filter(packages.inventory(node), pattern)]
        names = [name for name in names if not fnmatch.fnmatchcase(name, _OTHER_MODULES)]
        if names:
            kernels = tuple(driver_files.kernels_with_module(node))
            package = max(names, key=lambda name: (name.endswith(kernels), name))
            return Installation(way, package, is_mixed=bool(node.which("nvidia-uninstall")))
    return None


def _known_to_dkms(node: Node) -> bool:
    return bool(node.which("dkms") and node.glob("/var/lib/dkms/nvidia/[0-9]*"))


def _find(node: Node) -> Installation:
    if nvidia.from_operator(node):
        return Installation(Way.OPERATOR)
    packaged = _from_package(node)
    if packaged:
        return packaged
    if node.which("nvidia-uninstall") or node.which("nvidia-installer"):
        return Installation(Way.RUNFILE_DKMS if _known_to_dkms(node) else Way.RUNFILE)
    # The Operator makes this directory before its driver is up, and also where it uses the host's.
    awaits_operator = node.exists(nvidia.OPERATOR_ROOT) and not driver_files.kernels_with_module(node)
    return Installation(Way.OPERATOR if awaits_operator else Way.UNKNOWN)


@remembered
def of(node: Node) -> Installation:
    """This only words the advice, so what cannot be seen must not cost a finding."""
    with contextlib.suppress(CannotLook):
        return _find(node)
    return Installation(Way.UNKNOWN)


def _with_headers(node: Node, kernel: str, step: str) -> str:
    with contextlib.suppress(CannotLook):
        if not node.exists(f"/lib/modules/{kernel}/build"):
            headers = "linux-headers" if packages.uses_dpkg(node) else "kernel-devel"
            return f"Install {headers}-{kernel}, then {step}"
    return step[0].upper() + step[1:]


def _prebuilt_for(node: Node, package: str, kernel: str) -> str:
    """Ubuntu's packages end in their kernel's release, so the name of the missing one is known."""
    for other in driver_files.kernels_with_module(node):
        if other != kernel and package.endswith(other):
            return f"Install {package[: -len(other)]}{kernel}"
    return f"Install the counterpart of {package} for kernel {kernel}"


def build_for(node: Node, kernel: str) -> str:
    """How to get the modules for a kernel that lacks them."""
    found = of(node)
    if found.way is Way.OPERATOR:
        return f"Read the log of {_DRIVER_POD}, which builds and loads the driver. Install none on the host"
    if found.way is Way.PREBUILT:
        return f"{_prebuilt_for(node, found.package, kernel)}. If there is none yet, stay on a kernel that has one"
    if found.way is Way.RUNFILE:
        target = "" if kernel == node.kernel else f" --kernel-name={kernel} -K"
        later = "" if target else ". With dkms installed and `--dkms`, later kernels get the module by themselves"
        return _with_headers(node, kernel, f"run NVIDIA's installer again: `sh NVIDIA-Linux-*.run{target}`{later}")
    if found.way is Way.AKMOD:
        return _with_headers(node, kernel, f"run `akmods --force --kernels {kernel}`")
    dkms = f"run `dkms autoinstall -k {kernel}`"
    if found.way is not Way.UNKNOWN:
        return _with_headers(node, kernel, f"{dkms}. If the build fails, see make.log below /var/lib/dkms")
    if driver_files.kernels_with_module(node):
        return f"Install the driver for kernel {kernel} the way the other kernels got it; if that was DKMS, {dkms}"
    return "Install the NVIDIA driver, or see why the GPU Operator has not; nodemend installs none"


def reinstall(node: Node) -> str:
    """How to get a whole driver of one version."""
    found = of(node)
    if found.is_mixed:
        return f"Run `nvidia-uninstall`, then reinstall {found.package} and the driver's other packages"
    if found.way is Way.OPERATOR:
        return f"Delete {_DRIVER_POD}, so that it installs the driver anew"
    if found.is_runfile:
        return "Run NVIDIA's .run installer again, and remove any package that has brought another version"
    if found.package:
        return f"With the package manager, reinstall {found.package} and the driver's libraries at one version"
    return "Install the driver's modules and libraries again, at one version"


def sign(node: Node) -> str:
    """How to get a module that Secure Boot trusts."""
    way = of(node).way
    if way is Way.RUNFILE:
        return "run NVIDIA's installer again with `--module-signing-secret-key` and an enrolled key"
    if way in (Way.DKMS, Way.RUNFILE_DKMS, Way.AKMOD):
        return f"enrol the key that {'akmods' if way is Way.AKMOD else 'DKMS'} signs with, by `mokutil --import`"
    return "enrol the key of whoever built it, by `mokutil --import`"
