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
  - driver.versions
  - driver.libcuda
  - driver.uvm
  - driver.devices
  - driver.persistence
  - driver.next_kernel
  - slurmd.gres
  - slurmd.order
  - fabric_manager.service
  - fabric_manager.fabric
  - container_runtime.toolkit
  - container_runtime.docker_gpus
  - container_runtime.reload
warn: [memlock.docker, container_runtime.docker, shm.docker]
facts: {gpus: 8, adapters: 0}
