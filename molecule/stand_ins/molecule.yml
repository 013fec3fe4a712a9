---
# The roles driver, fabric_manager, peermem and shm. Real kmod, systemd, tmpfs, logind, PAM and dockerd.
# The GPUs, the NVSwitches, Fabric Manager, NVIDIA's modules and update-initramfs are stand-ins, and nothing is loaded.
platforms:
  # Debian 12 restarts logind, and Debian 13 reloads it.
  - name: debian12
    variant: docker
    packages: [libpam-systemd]
    privileged: true
    slurm: [controller, compute]
    hardware: {gpus: 2, nvswitches: 2, adapters: 1, driver: "550.90.07"}
    groups: [hgx]
  - name: debian13
    image: debian13
    variant: docker
    packages: [libpam-systemd]
    privileged: true
    slurm: [controller, compute]
    # Its second adapter becomes the bridge to the NVSwitches.
    hardware: {gpus: 2, adapters: 2, driver: "550.90.07"}
    groups: [hgx, b200]
  # The open kernel modules, so DMA-BUF serves.
  - name: dmabuf
    packages: [ibverbs-providers, ibverbs-utils]
    hardware: {gpus: 1, adapters: 1}
  # These keep the real modprobe, which reads the blacklist.
  - name: nouveau12
    hardware: {gpus: 1, driver: null}
    groups: [nouveau]
  - name: nouveau13
    image: debian13
    hardware: {gpus: 1, driver: null}
    groups: [nouveau]

scenario:
  test_sequence:
    - destroy
    - create
    - prepare
    - verify ../_shared/dry_run
    - converge
    - idempotence
    - verify
    - verify ../_shared/undo
    - verify undone
    - destroy
