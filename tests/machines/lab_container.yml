---
# A lab container, anonymised: Debian 13 with real Slurm 24.11 and dockerd, and stand-ins for two GPUs and an adapter.
# slurmd's memlock limit was lowered.
policy: {memlock_limit: 8192}
ok: [slurmd.service, slurmd.munge, slurmd.limits, slurmd.state, memlock.pam, driver.loaded, iommu.mode, shm.size]
fault: [memlock.slurmd, rdma.library, container_runtime.toolkit, container_runtime.docker]
warn: [memlock.propagation, shm.remove_ipc, shm.docker, peermem.gpudirect]
facts: {gpus: 2, adapters: 1, driver: "550.90.07"}
