"""A stub libcuda that the loader finds before the driver's."""

from __future__ import annotations

import os

from ...finding import Check, Finding, Judge, Remedy
from ...node import Node
from ...policy import Policy
from ...system import cuda_stub, host, loader
from .common import mend

CUDA_STUB = Check(
    "container_runtime.cuda_stub",
    "The loader finds the driver's libcuda, not the CUDA toolkit's stub",
    "The stub is for linking only, and answers every call with `CUDA driver is a stub library`. The loader's search is "
    "followed without loading anything: LD_LIBRARY_PATH, its cache, then the default directories.",
    in_job=True,
    breaks_most_jobs=True,
)
_EFFECT = "so CUDA fails with `CUDA driver is a stub library`"


def _remedy(node: Node, stub: loader.Library) -> Remedy:
    directory, lines = os.path.dirname(stub.path), cuda_stub.configuring(node)
    if stub.origin == loader.ENVIRONMENT:
        return Remedy(f"Take {directory} out of LD_LIBRARY_PATH; it belongs only on the linker's command line")
    if not any(node.realpath(line.text) == node.realpath(directory) for line in lines):
        linked = "/stubs/" not in stub.path
        return Remedy(f"Remove {stub.path}, and run ldconfig" if linked else "Run ldconfig: its cache is out of date")
    paths = list(dict.fromkeys(line.path for line in lines))
    text = f"Comment out the stubs directory in {' and '.join(paths)}, and run ldconfig"
    return Remedy(text) if host.in_job(node) else mend(text, paths=paths)


def _evidence(node: Node, stub: loader.Library) -> list[str]:
    link = f" -> {stub.real}" if stub.real != stub.path else ""
    return [f"{stub.path}{link}, found through {stub.origin}", *map(str, cuda_stub.configuring(node))]


def stub_first(node: Node, policy: Policy) -> Finding:
    library, unversioned = loader.resolve(node, "libcuda.so.1"), loader.resolve(node, "libcuda.so")
    if library and cuda_stub.is_stub(node, library.path):
        return CUDA_STUB.fault(f"libcuda.so.1 is a stub, {_EFFECT}", _evidence(node, library), _remedy(node, library))
    # A job's own environment was judged above. On the host, what logins export is only read, never run.
    exports = [] if host.in_job(node) else cuda_stub.exporting(node)
    if exports:
        remedy = Remedy("Take the stubs directory out of LD_LIBRARY_PATH there")
        return CUDA_STUB.fault(f"logins get a stub libcuda.so.1 first, {_EFFECT}", map(str, exports), remedy)
    if library is None:
        return CUDA_STUB.skipped("there is no libcuda.so.1 on the loader's path")
    if unversioned and cuda_stub.is_stub(node, unversioned.path):
        summary = "libcuda.so is a stub; most programs open libcuda.so.1, but NCCL 2.14 and some others fail"
        return CUDA_STUB.warn(summary, _evidence(node, unversioned), _remedy(node, unversioned))
    return CUDA_STUB.ok("libcuda.so.1 is not a stub", [library.real])


CHECKS: dict[Check, Judge] = {CUDA_STUB: stub_first}
