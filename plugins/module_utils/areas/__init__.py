"""The one list of areas, in the order of reports. Roles, `diagnose` and the generated pages derive from it."""

from __future__ import annotations

from . import (
    container_runtime,
    driver,
    fabric,
    fabric_manager,
    hardware,
    iommu,
    memlock,
    nccl,
    network,
    peermem,
    rdma,
    shm,
    site,
    slurmd,
)

_PACKAGES = (
    memlock,
    slurmd,
    rdma,
    iommu,
    nccl,
    container_runtime,
    shm,
    network,
    peermem,
    driver,
    fabric_manager,
    hardware,
    site,
    fabric,
)
AREAS = {package.AREA.name: package.AREA for package in _PACKAGES}
