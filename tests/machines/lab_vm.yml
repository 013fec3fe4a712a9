---
# The lab's VM, anonymised: Debian 12 on a real kernel, with GRUB, an IOMMU, soft-RoCE and Slurm 22.05.
# One group's memlock limit was lowered.
policy: {iommu_mode: passthrough, iommu_acs: disable}
ok: [slurmd.service, slurmd.munge, slurmd.limits, slurmd.state, memlock.slurmd, rdma.library, rdma.verbs, shm.size]
fault: [memlock.pam, iommu.mode, iommu.acs]
warn: [memlock.propagation, shm.remove_ipc]
