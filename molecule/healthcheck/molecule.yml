---
platforms:
  - name: slurm12
    slurm: [controller, compute]
  - name: slurm13
    image: debian13
    slurm: [controller, compute]
  - name: timer
    slurm: [controller, compute]
  - name: nhc
    slurm: [controller, compute]
provisioner:
  inventory:
    group_vars:
      all:
        memlock_limit: 8192
        healthcheck_hook: slurm
        healthcheck_drain: true
        healthcheck_interval: 4
        healthcheck_manage_slurm_conf: true
        nodemend_only: [memlock, slurmd]
    host_vars:
      timer:
        healthcheck_hook: timer
        healthcheck_drain: false
      nhc:
        healthcheck_hook: nhc
