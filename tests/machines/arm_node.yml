---
# Constructed, in support/machines/generic.py.
ok:
  - shm.size
  - shm.free
  - shm.mode
  - driver
  - network.interface
  - container_runtime.cuda_stub
  - nccl.copies
  - nccl.cuda
  - slurmd.service
  - slurmd.munge
  - slurmd.limits
  - slurmd.state
  - memlock.pam
  - memlock.slurmd
  - memlock.propagation
  - rdma.adapter
  - rdma.modules
  - rdma.devices
  - rdma.library
  - rdma.provider
  - rdma.verbs
  - rdma.link
  - rdma.rate
  - rdma.flaps
  - rdma.errors
  - rdma.heat
  - shm.remove_ipc
  - peermem.gpudirect
  - container_runtime.enroot
  - hardware.gpus
  - hardware.xid
  - hardware.recovery
  - hardware.ecc
  - hardware.memory
  - hardware.slowdown
warn: [nccl.known_bugs]
facts: {gpus: 1, adapters: 1, driver: "570.86.15"}
