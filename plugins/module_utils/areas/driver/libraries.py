"""The driver's libraries on the host: their versions, and the libcuda that jobs outside containers get."""

from __future__ import annotations

import os

from ...finding import Check, Finding, Judge, Remedy
from ...formats import regex
from ...formats.package_version import order
from ...node import Node, unless_refused
from ...policy import Policy
from ...system import cuda_stub, loader, nvidia
from ..container_runtime.stub import CUDA_STUB
from . import installation

LIBCUDA = Check(
    "driver.libcuda",
    "The host's libcuda belongs to the loaded module",
    "nvidia-smi works whatever libcuda is, so a copy from another driver goes unseen until CUDA fails with error 803. "
    "The loader's search for libcuda.so.1 is followed without loading it. A newer copy from a forward-compatibility "
    "package is fine, except on GeForce cards.",
)
CUDA = "libcuda.so.1"
FROM_OPERATOR = "the GPU Operator brings the module and its libraries together"
MISMATCH = "Driver/library version mismatch"
_CONSUMER_CARD = regex.lazy("GeForce|TITAN")


def smi_reports_mismatch(node: Node) -> bool:
    with unless_refused():
        report = nvidia.smi(node)
        return report is not None and report.says(MISMATCH)
    return False


def is_newer(version: str, module: str) -> bool:
    return order(version) > order(module)


def has_consumer_cards(node: Node) -> bool:
    return any(_CONSUMER_CARD.search(gpu.name) for gpu in nvidia.answering_gpus(node))


def _advice(node: Node, wrong: loader.Library, module: str) -> Remedy:
    directory = os.path.dirname(wrong.real)
    if wrong.origin == loader.ENVIRONMENT:
        return Remedy(f"Take {os.path.dirname(wrong.path)} out of LD_LIBRARY_PATH")
    if node.exists(f"{directory}/libcuda.so.{module}"):
        return Remedy(f"Remove {wrong.real}, which another driver has left behind, and run ldconfig")
    if "compat" in directory or module in map(nvidia.version_of, loader.candidates(node, CUDA)):
        return Remedy(f"Take {directory} out of /etc/ld.so.conf.d, or remove the libcuda in it, and run ldconfig")
    return Remedy(installation.reinstall(node))


def _absent(node: Node) -> Finding:
    if loader.resolve(node, nvidia.NVML) is None:
        return LIBCUDA.skipped("the driver's libraries are not on the loader's path")
    remedy = Remedy(f"libcuda comes with the driver, not with the CUDA toolkit. {installation.reinstall(node)}")
    return LIBCUDA.warn("the driver has no libcuda.so.1, so CUDA cannot start", installation.of(node).evidence, remedy)


def libcuda(node: Node, policy: Policy) -> Finding:
    module = nvidia.driver_version(node)
    if module is None or nvidia.from_operator(node):
        return LIBCUDA.skipped(FROM_OPERATOR if module else nvidia.NOT_LOADED)
    first = loader.resolve(node, CUDA)
    if first is None:
        return _absent(node)
    if cuda_stub.is_stub(node, first.path):
        return LIBCUDA.skipped(f"libcuda.so.1 is a stub; see {CUDA_STUB.id}")
    version = nvidia.version_of(first)
    if version is None:
        return LIBCUDA.skipped(f"the name of {first.real} does not give its version")
    evidence = [f"{first.real}, found through {first.origin}"]
    if version == module:
        return LIBCUDA.ok(f"libcuda is at the module's version, {module}", evidence)
    if version == nvidia.nvml_version(node) or smi_reports_mismatch(node):
        return LIBCUDA.skipped("all of the driver's libraries differ from the module; see driver.versions")
    is_forward_compatible = is_newer(version, module) and "compat" in first.real
    if is_forward_compatible and not has_consumer_cards(node):
        return LIBCUDA.ok(f"libcuda {version} is a forward-compatibility copy over module {module}", evidence)
    evidence += [f"{each.real}, hidden by it" for each in loader.candidates(node, CUDA)[1:]]
    error = "804, as these cards have no forward compatibility" if is_forward_compatible else "803"
    seen = f"libcuda is {version} but the loaded module is {module}; CUDA fails with error {error}"
    # Jobs need not have this process's LD_LIBRARY_PATH.
    verdict = LIBCUDA.warn if first.origin == loader.ENVIRONMENT else LIBCUDA.fault
    return verdict(seen, evidence, _advice(node, first, module))


CHECKS: dict[Check, Judge] = {LIBCUDA: libcuda}
