"""Releases of NCCL with a known bug. `check` and `diagnose` both read this table.

It is Python because Ansible ships nothing else to a node.

Only a bug whose first and last releases are known belongs here. Nearly every release precedes some fix, so "fixed
in X" alone would flag them all, and a release that is newer than this list is not a bad one.
"""

from __future__ import annotations

import enum
from typing import NamedTuple

_TAG = "https://github.com/NVIDIA/nccl/releases/tag/"


class Needs(enum.Enum):
    """What a node must have to meet a bug. `exposure.py` looks for each."""

    ADAPTER_PER_GPU = "an RDMA adapter for each GPU"
    INFINIBAND = "InfiniBand"
    CUDA_12_6 = "a driver for CUDA 12.6 or later"
    RTX_BLACKWELL = "an RTX 50 or RTX PRO Blackwell card"


class Bug(NamedTuple):
    #: A log signature refers to it by this.
    name: str
    first: tuple[int, int, int]
    fixed_in: tuple[int, int, int]
    symptom: str
    #: Whether ordinary jobs meet it, which makes it a fault. Where the hardware can be seen, `needs` decides instead.
    common: bool
    #: Settings for nccl.conf, each of which avoids it.
    workarounds: tuple[str, ...]
    source: str
    needs: Needs | None = None


BUGS = (
    Bug(
        name="shm_names",
        first=(2, 4, 2),
        fixed_in=(2, 4, 6),
        symptom="crashes or hangs when the tree algorithm runs over shared memory",
        common=True,
        workarounds=("NCCL_TREE_THRESHOLD=0", "NCCL_SHM_DISABLE=1"),
        source=f"{_TAG}v2.4.6-1",
    ),
    Bug(
        name="ll128_corruption",
        first=(2, 18, 1),
        fixed_in=(2, 18, 3),
        symptom="corrupts data with the LL128 protocol where each GPU has its own adapter, as on HGX H100",
        common=True,
        workarounds=("NCCL_PROTO=^LL128", "NCCL_IB_PCI_RELAXED_ORDERING=0"),
        source=f"{_TAG}v2.18.3-1",
        needs=Needs.ADAPTER_PER_GPU,
    ),
    Bug(
        name="sharp",
        first=(2, 18, 1),
        fixed_in=(2, 18, 3),
        symptom="hangs on bfloat16, or corrupts data, in jobs that use InfiniBand SHARP",
        common=False,
        workarounds=(),
        source=f"{_TAG}v2.18.3-1",
        needs=Needs.INFINIBAND,
    ),
    Bug(
        name="split_socket",
        first=(2, 20, 3),
        fixed_in=(2, 20, 5),
        symptom="fails in ncclCommSplit on a Unix socket connection",
        common=True,
        workarounds=(),
        source=f"{_TAG}v2.20.5-1",
    ),
    Bug(
        name="cumem_host",
        first=(2, 24, 0),
        fixed_in=(2, 26, 3),
        symptom="cannot allocate host memory without NUMA support, as in default Docker, on drivers from CUDA 12.6",
        common=False,
        workarounds=("NCCL_CUMEM_HOST_ENABLE=0",),
        source=f"{_TAG}v2.26.3-1",
        needs=Needs.CUDA_12_6,
    ),
    Bug(
        name="rtx_blackwell",
        first=(2, 25, 1),
        fixed_in=(2, 26, 2),
        symptom="fails on RTX 50 and RTX PRO Blackwell cards, which have less shared memory than it asks for",
        common=False,
        workarounds=(),
        source=f"{_TAG}v2.26.2-1",
        needs=Needs.RTX_BLACKWELL,
    ),
    Bug(
        name="graph_capture",
        first=(2, 26, 2),
        fixed_in=(2, 26, 3),
        symptom="is slow to capture large CUDA graphs",
        common=False,
        workarounds=(),
        source=f"{_TAG}v2.26.3-1",
    ),
)
