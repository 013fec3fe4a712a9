"""Whether the GPUs copy to one another over the bus at all. Without that, neither the IOMMU nor ACS is in their way."""

from __future__ import annotations

import contextlib
import re

from ...formats import regex
from ...node import CannotLook, Node
from ...policy import Policy
from ...system import nvidia, rdma
from . import read as iommu

QUESTION = ("topo", "-p2p", "r")
NONE_OFFERED = "the driver offers no peer access between these GPUs"
_ROW = regex.lazy(r"^[ \t]*GPU[0-9]+((?:[ \t]+[A-Z]{1,3})+)[ \t]*$", re.MULTILINE)
_ITSELF, _OFFERED, _UNDECIDED = "X", "OK", "U"


def only_geforce(node: Node) -> bool:
    """Current GeForce cards have no peer access. Older ones and patched drivers do, so this is only a guess."""
    cards = (node.value(f"/proc/driver/nvidia/gpus/{gpu.address}/information") for gpu in iommu.job_gpus(node))
    models = [model for card in cards for model in re.findall(r"^Model:.*", card, re.MULTILINE)]
    with contextlib.suppress(CannotLook):
        models = models or [gpu.name for gpu in nvidia.answering_gpus(node)]
    return bool(models) and all("GeForce" in model for model in models)


def _between_gpus(node: Node) -> bool | None:
    # An nvidia-smi that has failed or hung is asked no more.
    if not nvidia.answering_gpus(node):
        return None
    rows = [row.split() for row in _ROW.findall(node.run(*nvidia.smi_command(node), *QUESTION).out)]
    cells = {cell for row in rows for cell in row} - {_ITSELF}
    if _OFFERED in cells:
        return True
    covers_every_gpu = len(rows) >= len(iommu.job_gpus(node))
    return False if covers_every_gpu and _UNDECIDED not in cells else None


def offered(node: Node, policy: Policy) -> bool | None:
    """None if the driver does not say. This may cost a run of nvidia-smi, so ask only where the verdict hangs on it."""
    demand = rdma.demand(node, policy)
    # NCCL takes up a ConnectX that was meant as plain Ethernet too, but GeForce cards have no GPUDirect RDMA.
    if demand.adapters and (demand.certain or not only_geforce(node)):
        return True
    if nvidia.switches(node):
        return True
    if len(iommu.job_gpus(node)) < 2:
        return False
    with contextlib.suppress(CannotLook):
        return _between_gpus(node)
    return None
