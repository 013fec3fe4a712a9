---
# Partly recorded, in support/machines/generic.py.
ok:
  - shm.size
  - shm.free
  - shm.mode
  - driver.loaded
  - driver.nouveau
  - driver.versions
  - driver.responds
  - driver.uvm
  - driver.devices
  - network.interface
  - container_runtime.cuda_stub
  - nccl.copies
  - nccl.cuda
  - hardware.gpus
  - hardware.xid
  - hardware.recovery
  - hardware.ecc
  - hardware.memory
  - hardware.slowdown
  - hardware.pcie
warn: [memlock.pam, shm.remove_ipc]
facts: {gpus: 1, adapters: 0, driver: "580.178.04"}
