---
# Each node is named after what files/plant.sh does to it. Only on the last does the repair write files.
# With a long SlurmdTimeout, a stopped slurmd keeps its state in Slurm from the live check to the capture.
platforms:
  - {name: stale, slurm: [controller, compute], undo: false, slurm_conf: {SlurmdTimeout: 3600}}
  - {name: killmode, slurm: [compute], undo: false}
  - {name: disabled, slurm: [compute], undo: false}
  - {name: dead, image: debian13, slurm: [controller, compute], undo: false, slurm_conf: {SlurmdTimeout: 3600}}
  - {name: masked, image: debian13, slurm: [compute], slurm_controller: dead, undo: false}
  - {name: fragile, image: debian13, slurm: [controller, compute], undo: false}
  # Real Slurm and systemd. The GPUs, mknod, nvidia-smi and nvidia-persistenced are stand-ins.
  - {name: early, image: debian13, slurm: [controller, compute], privileged: true, hardware: {gpus: 2}}
provisioner:
  inventory:
    group_vars:
      all:
        memlock_limit: 8192
