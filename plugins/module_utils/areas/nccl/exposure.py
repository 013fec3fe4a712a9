"""What this node's hardware makes of a release: the GPUs that a build must have code for, and the bugs it can meet."""

from __future__ import annotations

import contextlib
import enum
import re
from typing import Callable

from ...node import CannotLook, Node, remembered
from ...policy import Policy
from ...system import hardware, nvidia, rdma
from . import nccl_release
from . import read as nccl
from .bugs import Bug, Needs
from .nccl_release import Numbers

#: For GPUs that nvidia-smi does not describe: the PCI device ids of the generations that a rule here tells apart.
_GENERATIONS = (
    (range(0x1340, 0x15F0), (5, 0)),
    (range(0x15F0, 0x1600), (6, 0)),
    (range(0x1600, 0x1B00), (5, 2)),
    (range(0x1B00, 0x1D80), (6, 1)),
    (range(0x1D80, 0x1E00), (7, 0)),
    (range(0x2B80, 0x3000), (12, 0)),
)
_RTX_BLACKWELL = 12


class Exposure(enum.IntEnum):
    """Which of this node's jobs meet a bug."""

    NONE = 0
    RARE = 1
    COMMON = 2


def _job_gpus(node: Node) -> list[hardware.Device]:
    """A graphics card beside compute GPUs is there for the screen, even if the driver has it."""
    gpus = [gpu for gpu in nvidia.host_gpus(node) if not nvidia.only_for_display(node, gpu)]
    return [gpu for gpu in gpus if gpu.kind != nvidia.VGA] or gpus


@remembered
def capabilities(node: Node) -> list[Numbers]:
    """The compute capability of each GPU that jobs use, or empty for one that does not tell."""
    gpus, reported = _job_gpus(node), {}
    with contextlib.suppress(CannotLook):
        reported = {row.address: row.compute_cap for row in nvidia.answering_gpus(node)} if gpus else {}

    def capability(gpu: hardware.Device) -> Numbers:
        said = re.fullmatch(r"([0-9]+)\.([0-9]+)", reported.get(gpu.address, ""))
        if said:
            return int(said[1]), int(said[2])
        return next((numbers for ids, numbers in _GENERATIONS if gpu.device in ids), ())

    return [capability(gpu) for gpu in gpus]


def _adapter_per_gpu(node: Node, policy: Policy) -> Exposure:
    gpus, adapters = _job_gpus(node), rdma.demand(node, policy).adapters
    if len(adapters) >= len(gpus):
        return Exposure.COMMON
    # A job that takes only some of the GPUs may still have an adapter for each.
    return Exposure.RARE if adapters else Exposure.NONE


def _infiniband(node: Node, policy: Policy) -> Exposure:
    has_it = any(adapter.infiniband for adapter in rdma.demand(node, policy).adapters)
    return Exposure.RARE if has_it else Exposure.NONE


def _cuda_12_6(node: Node, policy: Policy) -> Exposure:
    driver = nccl.driver_branch(node)
    return Exposure.NONE if driver and nccl_release.cuda_of(driver) < (12, 6) else Exposure.RARE


def _rtx_blackwell(node: Node, policy: Policy) -> Exposure:
    has_one = any(each[:1] == (_RTX_BLACKWELL,) for each in capabilities(node))
    return Exposure.COMMON if has_one else Exposure.NONE


_CONDITIONS: dict[Needs, Callable[[Node, Policy], Exposure]] = {
    Needs.ADAPTER_PER_GPU: _adapter_per_gpu,
    Needs.INFINIBAND: _infiniband,
    Needs.CUDA_12_6: _cuda_12_6,
    Needs.RTX_BLACKWELL: _rtx_blackwell,
}


def to(node: Node, policy: Policy, bug: Bug) -> Exposure:
    """A node without GPUs, such as a login node, keeps its copies for hardware that cannot be seen from here."""
    if bug.needs and _job_gpus(node):
        return _CONDITIONS[bug.needs](node, policy)
    return Exposure.COMMON if bug.common else Exposure.RARE
