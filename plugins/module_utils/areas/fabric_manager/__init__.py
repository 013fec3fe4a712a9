"""NVSwitches carry no traffic, and CUDA does not start, until Fabric Manager has set them up."""

from __future__ import annotations

from ...finding import Area
from . import capture, checks, fabric, imex

AREA = Area(
    "fabric_manager",
    "On a DGX or HGX node nvidia-smi looks fine, but CUDA fails with error 802, `system not yet initialized`, or NCCL "
    "cannot bind NVLS memory. Fabric Manager has not set up the NVSwitches: it is stopped, or an upgrade has left it "
    "at another version than the driver. In a rack such as GB200 the switches manage themselves, and NCCL needs IMEX.",
    {**checks.CHECKS, **fabric.CHECKS, **imex.CHECKS},
    skip=checks.skip,
    role="Start Fabric Manager on nodes with NVSwitches, with the kernel modules that it needs",
    capture=capture.RULES,
    next_boot=checks.AT_BOOT,
    acts_with={checks.SERVICE.id: "nodemend_provisioning: true, and a node with NVSwitches in nodemend_like"},
)
