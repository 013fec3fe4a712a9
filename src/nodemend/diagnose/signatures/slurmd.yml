---
- id: slurmd.munge
  text: [Munge decode failed, Munge encode failed, verify that socket file is correct, munge.socket.2]
  match: 'failed|error|verify'
  unless: retrying
  summary: MUNGE authentication fails, so slurmd and the controller do not trust each other
  advice: Check that munge runs, that munge.key is the same everywhere, and that the clocks agree.
  source: Slurm plugins/auth/munge
  examples: ["slurmd[911]: error: Munge decode failed: Invalid credential"]

- id: slurmd.launch
  text: [Task launch for]
  match: 'failed on node (?P<host>[\w.-]+): (?P<reason>.+)'
  unless: already completing|cancelled
  summary: "slurmd did not start the job's tasks: {reason}"
  advice: Read slurmd's own log on that node (journalctl -u slurmd).
  source: Slurm api/step_launch.c
  examples: ["srun: error: Task launch for StepId=81.0 failed on node gpu05: Communication connection failure"]

- id: slurmd.down
  text:
    - "slurmd.service: Failed with result"
    - "slurmd.service: Main process exited"
    - Failed to start Slurm node daemon
    - Failed to start slurmd
    - slurmd initialization failed
    - Unable to determine this slurmd's NodeName
  unless: status=0/
  confidence: certain
  summary: slurmd failed to start, or died
  advice: The lines before this one in its journal give the reason.
  source: systemd; Slurm slurmd/slurmd.c
  examples: ["Mar  3 10:00:01 gpu05 systemd[1]: slurmd.service: Failed with result 'exit-code'."]

- id: slurmd.gpu_count
  text:
    - count reported lower than configured
    - gres/gpu count too low
    - Waiting for gres.conf file
    - stat gres.conf file /dev
  secondary: true
  summary: slurmd found fewer GPUs than slurm.conf gives the node
  advice: If nvidia-smi lists them all, slurmd started before the driver did; restart it. If not, a GPU is missing.
  source: Slurm interfaces/gres.c
  examples:
    - "error: Setting node gpu05 state to INVAL with reason:gres/gpu count reported lower than configured (7 < 8)"

- id: slurmd.protocol
  text:
    - Header lengths are longer than data received
    - Incompatible versions of client and server code
    - Zero Bytes were transmitted or received
    - "Unable to register: "
    - appears to have a different slurm.conf
    - Protocol authentication error
  confidence: possible
  secondary: true
  summary: Slurm's daemons cannot talk to each other; their versions, slurm.conf or MUNGE keys may differ
  source: Slurm common/slurm_errno.c
  examples: ["slurmd: error: Unable to register: Zero Bytes were transmitted or received"]

- id: slurmd.node_failure
  text: [DUE TO NODE FAILURE, "error: Node failure on"]
  match: 'Node failure on (?P<host>[\w.-]+)|DUE TO'
  confidence: possible
  secondary: true
  shows: [failed]
  summary: Slurm lost contact with a node, because slurmd stopped answering or the node went down
  advice: slurmctld's log names the node; that node's journal says why.
  source: Slurm srun; slurmstepd/req.c
  examples: ["srun: error: Node failure on gpu05"]

- id: slurmd.configuration
  text:
    - has low real_memory size
    - Low RealMemory
    - Low socket*core*thread count
    - configured to autodetect nvml functionality
    - cannot create cgroup context
    - Unable to process configuration file
  summary: slurmd's configuration does not fit this node or this build of Slurm
  advice: Compare `slurmd -C` and `slurmd -G` with slurm.conf, gres.conf and cgroup.conf.
  source: Slurm slurmctld/node_mgr.c, interfaces/gpu.c, interfaces/cgroup.c
  examples: ["error: Node gpu05 has low real_memory size (191879 < 192000)"]
