---
platforms:
  # No libibverbs, and no RDMA module loaded.
  - name: debian12
    packages: [udev]
    hardware: {adapters: 2}
    # libibverbs1 adds the group `rdma`, and leaves it when it is purged.
    undo_except: [/etc/group, /etc/group-, /etc/gshadow, /etc/gshadow-, /etc/ld.so.cache]
  # libibverbs without the providers, as `--no-install-recommends` leaves it.
  - name: debian13
    image: debian13
    packages: [libibverbs1, udev]
    hardware: {adapters: 2}
    undo_except: [/etc/ld.so.cache]
provisioner:
  inventory:
    host_vars:
      debian13: {rdma_install_perftest: true}
