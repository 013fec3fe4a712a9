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
  - rdma.verbs
  - rdma.link
  - rdma.rate
  - network.slow_port
  - network.hostname
  - rdma.efa_plugin
  - fabric_manager.service
  - fabric_manager.fabric
facts: {gpus: 8, adapters: 32}
