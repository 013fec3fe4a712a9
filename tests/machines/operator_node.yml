---
# Constructed, in support/machines/products.py.
ok:
  - hardware.gpus
  - hardware.xid
  - hardware.recovery
  - hardware.ecc
  - hardware.memory
  - hardware.slowdown
  - hardware.nvlink
  - driver.loaded
  - driver.responds
  - hardware.pcie
  - fabric_manager.service
  - fabric_manager.fabric
  - container_runtime.cgroup_driver
  - container_runtime.reload
  - iommu
warn: [memlock.containerd]
facts: {gpus: 8, adapters: 0}
