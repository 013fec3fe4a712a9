---
# Constructed, in support/machines.py.
ok:
  - shm.size
  - shm.free
  - shm.mode
  - driver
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
  - iommu.next_boot
  - iommu.arguments
warn: [memlock.pam, memlock.containerd, iommu.acs, shm.remove_ipc, shm.docker]
facts: {gpus: 2, adapters: 0, driver: "565.77"}
