"""What to check on a suspect, by what it is suspected for."""

UNREACHABLE = ("network", "rdma")
STOPPED = ("hardware", "driver", "fabric_manager", "iommu", *UNREACHABLE)
LOST = ("slurmd", "hardware", "network")
