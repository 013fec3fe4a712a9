---
# Constructed, in support/machines.py.
ok:
  - driver
  - container_runtime.cuda_stub
  - nccl.copies
  - nccl.cuda
  - slurmd
  - memlock.pam
  - memlock.slurmd
  - memlock.propagation
  - container_runtime.toolkit
  - container_runtime.security
  - container_runtime.no_cgroups
  - container_runtime.ldconfig
  - container_runtime.docker
  - container_runtime.docker_gpus
  - memlock.docker
  - rdma
  - iommu
  - shm
  - network
  - peermem
  - fabric_manager.service
  - fabric_manager.version
  - fabric_manager.fabric
  - hardware
facts: {gpus: 8, adapters: 10, driver: "550.127.05"}
