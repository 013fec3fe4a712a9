---
# Real tmpfs, logind, PAM and dockerd. Debian 12 restarts logind, and Debian 13 reloads it.
platforms:
  - name: debian12
    variant: docker
    packages: [libpam-systemd]
    privileged: true
    slurm: [controller, compute]
    hardware: {gpus: 1}
  - name: debian13
    image: debian13
    variant: docker
    packages: [libpam-systemd]
    privileged: true
    slurm: [controller, compute]
    hardware: {gpus: 1}

provisioner:
  inventory:
    group_vars:
      all:
        shm_size: 2G
        nodemend_only: [shm, shm.docker]  # a warning is repaired only when named
