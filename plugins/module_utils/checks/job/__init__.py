"""The node as a container or a job step sees it. These checks run only there, and their remedies are all advice."""

from __future__ import annotations

from ...finding import Check, Judge
from . import fabric, gpu, memory, variables

CHECKS: dict[Check, Judge] = {
    memory.MEMLOCK: memory.memlock,
    fabric.DEVICES: fabric.devices,
    fabric.LIBRARY: fabric.library,
    variables.VARIABLES: variables.variables,
    gpu.GPUS: gpu.gpus,
    memory.SHM: memory.shared_memory,
    gpu.LIBCUDA: gpu.libcuda,
}
