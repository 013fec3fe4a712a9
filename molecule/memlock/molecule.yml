---
platforms:
  - name: debian12
    slurm: [controller, compute]
    slurm_conf:
      PropagateResourceLimitsExcept: NOFILE
    groups: [slurm]
  - name: debian13
    image: debian13
    slurm: [controller, compute]
    groups: [slurm]
  - name: engines
    image: debian13
    variant: docker
    privileged: true
    hardware: {gpus: 1, adapters: 1}
provisioner:
  inventory:
    group_vars:
      all:
        # The ceiling of a lab container. The VM proves `unlimited`.
        memlock_limit: 8192
        memlock_manage_slurm_conf: true
