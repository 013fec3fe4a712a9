---
# Each node is named after what files/plant.sh does to it.
platforms:
  - {name: stale, slurm: [controller, compute]}
  - {name: killmode, slurm: [compute]}
  - {name: disabled, slurm: [compute]}
  - {name: dead, image: debian13, slurm: [controller, compute]}
  - {name: masked, image: debian13, slurm: [compute], slurm_controller: dead}
  - {name: fragile, image: debian13, slurm: [controller, compute]}
provisioner:
  inventory:
    group_vars:
      all:
        memlock_limit: 8192
scenario:
  # The role writes no file, so there is nothing to undo.
  test_sequence: [destroy, create, prepare, verify ../_shared/dry_run, converge, idempotence, verify, destroy]
