---
# Constructed, in support/machines/generic.py.
ok:
  - shm.size
  - shm.free
  - shm.mode
  - driver.loaded
  - driver.versions
  - driver.responds
  - driver.uvm
  - driver.devices
  - hardware.gpus
  - hardware.xid
  - network.interface
  - container_runtime.cuda_stub
  - container_runtime.toolkit
  - container_runtime.security
  - container_runtime.no_cgroups
  - container_runtime.ldconfig
  - container_runtime.docker
  - container_runtime.docker_gpus
  - iommu.mode
  - iommu.acs
  - iommu.arguments
warn: [memlock.pam, memlock.containerd, shm.remove_ipc, shm.docker]
facts: {gpus: 2, adapters: 0, driver: "565.77"}
