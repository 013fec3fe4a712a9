---
# Real apt, dnf and ldconfig. The packages are stand-ins with NVIDIA's names and versions.
platforms:
  - name: debian12
    hardware: {gpus: 2, driver: "550.90.07"}
  # Also for the network role, in the node's own network namespace.
  - name: debian13
    image: debian13
    privileged: true
    hardware: {gpus: 2, adapters: 2, driver: "580.65.06"}
  - name: dnf
    variant: dnf
    hardware: {gpus: 2, driver: "535.183.01"}
provisioner:
  inventory:
    group_vars:
      all:
        nccl_version: v2.16.5-1
        nccl_settings:
          NCCL_DEBUG: WARN
          NCCL_SOCKET_IFNAME: "=eth0"
          NCCL_IB_DISABLE: null
    host_vars:
      debian13:
        nccl_version: 2.28.9
        network_manage_arp: true
        nodemend_allow: drain
