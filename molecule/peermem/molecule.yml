---
platforms:
  - name: debian12
    hardware: {gpus: 1, adapters: 1}
  - name: debian13
    image: debian13
    hardware: {gpus: 1, adapters: 1}
  # The open kernel modules, so DMA-BUF serves.
  - name: dmabuf
    packages: [ibverbs-providers, ibverbs-utils]
    hardware: {gpus: 1, adapters: 1}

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
