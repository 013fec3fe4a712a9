"""What like nodes should share. One node cannot judge that: the controller compares the facts of many."""

from __future__ import annotations

from typing import NamedTuple

from ..finding import Check


class Comparison(NamedTuple):
    check: Check
    fact: str
    #: How a value is put in a sentence.
    wording: str


def _compare(finding_id: str, fact: str, wording: str, what: str) -> Comparison:
    explanation = (
        f"Compares {what} among nodes with the same architecture, machine model and GPU model, and warns about the "
        "minority. Ranks that differ can hang or run slowly together. It needs several nodes in one report, and never "
        "triggers a repair."
    )
    return Comparison(Check(finding_id, f"Like nodes agree on {what}", explanation), fact, wording)


COUNTS = (
    _compare("hardware.gpu_drift", "gpus", "a GPU count of {}", "the number of GPUs"),
    _compare("rdma.adapter_drift", "adapters", "an RDMA adapter count of {}", "the number of RDMA adapters"),
)
SETTINGS = (
    _compare("nccl.drift", "nccl", "NCCL {}", "the NCCL release"),
    _compare("driver.drift", "driver", "driver {}", "the NVIDIA driver's version"),
    _compare("driver.kernel_drift", "kernel", "kernel {}", "the kernel's version"),
    _compare("container_runtime.drift", "toolkit", "container toolkit {}", "the container toolkit's version"),
    _compare("rdma.drift", "rdma_core", "rdma-core {}", "the rdma-core release"),
    _compare("iommu.drift", "iommu", "IOMMU mode {}", "the IOMMU mode"),
)
CHECKS = [comparison.check for comparison in (*COUNTS, *SETTINGS)]
