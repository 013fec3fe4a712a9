"""The NVIDIA driver is loaded, has the GPUs, and matches its libraries. nodemend never installs one."""

from __future__ import annotations

from ...finding import Area, Comparison
from ...system import nvidia
from . import at_boot, capture, checks, devices, job, libraries, next_kernel, persistence, proof

AREA = Area(
    "driver",
    "Jobs find no GPU, or nvidia-smi says `Driver/library version mismatch` or that it cannot communicate with the "
    "driver. A new kernel came without the module, nouveau took the GPUs first, or an upgrade replaced the libraries "
    "under the loaded module. Or nvidia-smi works and CUDA does not, for want of nvidia_uvm, a device file or the "
    "right libcuda. nodemend blacklists, loads and reboots, but never installs a driver.",
    {
        **checks.CHECKS,
        **libraries.CHECKS,
        **devices.CHECKS,
        **persistence.CHECKS,
        **next_kernel.CHECKS,
        **job.CHECKS,
        **proof.CHECKS,
    },
    skip=lambda node, policy: nvidia.why_no_gpus(node),
    facts=checks.facts,
    comparisons=[
        Comparison("driver.drift", "driver", "driver {}", "the NVIDIA driver's version"),
        Comparison("driver.kernel_drift", "kernel", "kernel {}", "the kernel's version"),
    ],
    role="Keep nouveau off the GPUs, reboot into a matching driver, and provide device files and persistence",
    breaks_most_jobs=True,
    capture=capture.RULES,
    next_boot={**at_boot.CHECKS, persistence.PERSISTENCE: persistence.at_boot},
    acts_with={checks.LOADED.id: "nodemend_provisioning: true, once a driver is installed"},
)
