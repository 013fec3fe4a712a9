---
# The lab itself: what the other scenarios take for granted. No role runs here.
platforms:
  - name: head
    image: debian12
    slurm: [controller, submit]
  - name: gpu01
    image: debian12
    slurm: [compute]
    slurm_name: n1
    packages: [ibverbs-providers, ibverbs-utils]
    hardware: {gpus: 2, adapters: 1}
  - name: docker01
    image: debian13
    variant: docker
    privileged: true
    slurm: [controller, compute]

scenario:
  test_sequence: [destroy, create, converge, verify, destroy]
