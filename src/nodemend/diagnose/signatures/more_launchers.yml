---
# What Slurm, pyxis, Apptainer and Ray say about other areas, and about the job itself.

- id: application.slurm_request
  text:
    - Invalid generic resource (gres) specification
    - Requested node configuration is not available
    - More processors requested than permitted
    - Memory specification can not be satisfied
    - CPU binding outside of job step allocation
    - Unable to satisfy cpu bind request
    - Unable to layout tasks on given cpus
    - Invalid partition name specified
    - Invalid account or account/partition
    - Job violates accounting/QOS policy
  secondary: true
  summary: Slurm refused what the job or its step asks for
  advice: >-
    Compare the request with `scontrol show node`. A job submitted from inside another inherits that one's SLURM_*
    variables.
  source: Slurm common/slurm_errno.c, plugins/task/affinity
  examples: ["srun: error: Task launch for StepId=81.0 failed on node gpu05: Unable to satisfy cpu bind request"]

- id: application.no_such_command
  text: ["error: execve(): ", "enroot-switchroot: failed to execute"]
  unless: '\(\): +\S+/slurm_script: (?:No such|Permission|Stale)'
  secondary: true
  summary: The job's command or its interpreter is missing, or cannot be run
  advice: Check the path where the task runs, which under a container is inside the image.
  source: Slurm slurmstepd/task.c; enroot bin/enroot-switchroot.c
  examples: ["slurmstepd: error: execve(): torchrun: No such file or directory"]

- id: application.image
  text:
    - " returned error code: 40"
    - "[ERROR] Invalid image"
    - "[ERROR] No such file or directory: "
    - Image architecture doesn't match
    - Unknown NVIDIA driver capability
    - "--container-mounts: "
    - "enroot-mount: failed to mount: "
    - could not open image
    - "mount source "
    - "the image's architecture ("
  match: >-
    \[ERROR\] (?:URL|Invalid image|Image arch|Unknown NVIDIA)|pyxis: .*(?:\[ERROR\] No such|-mounts:)|enroot-mount: .*No
    such file|FATAL: .*(?:could not open image|doesn't exist|architecture)
  unless: 'failed to mount: /(?:dev/|sys/|proc/|(?:usr|run)/\S*nvidia)'
  summary: The job names an image, a mount or a capability that does not exist, or that it may not have
  advice: Check the image's name, the registry's credentials, and that each mount's source exists on every node.
  source: enroot src/docker.sh, src/runtime.sh, bin/enroot-mount.c; pyxis args.c; Apptainer internal/pkg/runtime
  examples:
    - "pyxis:     [ERROR] URL https://registry.example/v2/app/manifests/1 returned error code: 401 Unauthorized"
    - "FATAL:   container creation failed: while mounting /data: mount source /data doesn't exist"

- id: application.ray_request
  text:
    - No available node types can fulfill resource request
    - "Version mismatch: The cluster was started with"
    - exceeds the total number of available GPUs in the placement group
    - Ray does not allocate any GPUs on the driver node
    - ObjectStoreFullError
  secondary: true
  summary: The job asks for more than its Ray cluster has, or runs another Ray or Python than the cluster
  advice: Compare the request with `ray status`, and run the same environment on every node.
  cases:
    # The autoscaler says so while nodes are still joining.
    - if: [outlived]
      as: harmless
      summary: The job waited for Ray to find resources, and then ran
  source: Ray's autoscaler, _private/utils.py and exceptions.py; vLLM
  examples: ["Error: No available node types can fulfill resource request {'GPU': 16.0}."]

- id: network.ray_head
  text: [Failed to connect to GCS, Unable to connect to GCS, Timed out while waiting for GCS to become available]
  confidence: possible
  secondary: true
  summary: A Ray process cannot reach the head node
  advice: Check the address given to `ray start`, and that the nodes can reach each other on Ray's ports.
  runner_up: "application: if the head was not started, or had already ended"
  cases:
    - if: [outlived]
      as: harmless
      summary: A Ray process waited for the head node, and the job then ran
  source: Ray _private/utils.py, and its GCS client
  examples: ["Failed to connect to GCS at address 192.0.2.1:6379 within 5 seconds."]

- id: rdma.enroot_hook
  text: [99-mellanox.sh exited with return code, Unknown MELLANOX device id, "failed to mount: /dev/infiniband"]
  summary: enroot could not give the container the node's RDMA devices
  advice: Check `ibv_devices` and /dev/infiniband on the node against MELLANOX_VISIBLE_DEVICES. ib_umad must be loaded.
  runner_up: "container_runtime: if the node has no such adapter, so the hook should be off"
  source: enroot conf/hooks/99-mellanox.sh
  examples: ["[ERROR] /etc/enroot/hooks.d/99-mellanox.sh exited with return code 1"]

- id: memlock.slurm_bpf
  text: [Please check your system limits (MEMLOCK)]
  confidence: possible
  summary: slurmstepd could not load the program that confines a job's devices, which counts as locked memory
  advice: Set LimitMEMLOCK=infinity in slurmd's unit.
  runner_up: "slurmd: if it runs in a container that may not load BPF programs"
  source: Slurm plugins/cgroup/v2/ebpf.c
  examples: ["slurmstepd: error: BPF load error (Operation not permitted). Please check your system limits (MEMLOCK)."]

- id: fallout.ray
  text:
    - has been marked dead because
    - the node it was running on is dead
    - The actor died unexpectedly
    - The actor is dead because
    - A worker died or was killed
    - Worker unexpectedly exits with a connection error
    - node was terminated unexpectedly
    - ActorDiedError
    - WorkerCrashedError
  fallback: true
  summary: Ray lost a worker or a node. It does not know why; that node's own logs may
  source: Ray's GCS, raylet and exceptions.py
  examples: ["ray.exceptions.ActorDiedError: The actor died unexpectedly before finishing this task."]

- id: fallout.slurm_step
  text:
    - Failed to invoke spank plugin stack
    - "spank: required plugin"
    - "pyxis: child "
    - "pyxis: failed to import docker image"
    - "Job step aborted: Waiting up to"
    - DUE TO TASK FAILURE
  fallback: true
  summary: Slurm gave the step up after an earlier failure
  source: Slurm srun, slurmstepd/task.c, common/spank.c; pyxis
  examples: ["slurmstepd: error: spank: required plugin spank_pyxis.so: task_init() failed with rc=-1"]
