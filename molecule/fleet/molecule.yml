---
# A cluster in use. gpu01 is healthy; the others have a fault whose remedy needs a drain.
platforms:
  - name: ctl
    slurm: [controller]
  - name: gpu01
    slurm: [compute]
  - name: gpu02  # runs a job that ends in time
    slurm: [compute]
    groups: [broken]
  - name: gpu03  # runs a job that does not
    slurm: [compute]
    groups: [broken]
  - name: gpu04
    slurm: [compute]
    slurm_name: rack2-a
    groups: [broken]
  - name: gpu05  # drained by an admin
    slurm: [compute]
    groups: [broken]
  - name: gpu06
    slurm: [compute]
    groups: [broken]
  - name: gpu07
    slurm: [compute]
    groups: [broken]
  - name: gpu08
    slurm: [compute]
    groups: [broken]
provisioner:
  inventory:
    group_vars:
      all:
        memlock_limit: 8192
        nodemend_drain_timeout: 120
    host_vars:
      gpu03:
        nodemend_drain_timeout: 3
scenario:
  # The tests run the rollouts themselves, because some must fail.
  test_sequence: [destroy, create, prepare, verify, destroy]
