---
- id: slurmd.munge
  text:
    - Munge decode failed
    - Munge encode failed
    - verify that socket file is correct
    - munge.socket.2
    - Failed to create MUNGE Credential
    - Check for out of sync clocks
    - "munge.service: Failed with result"
    - "munged: Error: "
  match: 'failed|error|verify|clocks'
  unless: retrying
  summary: MUNGE authentication fails, so slurmd and the controller do not trust each other
  advice: Check that munge runs, that munge.key is the same everywhere, and that the clocks agree.
  source: Slurm plugins/auth/munge, plugins/cred/munge; munged; systemd
  examples: ["slurmd[911]: error: Munge decode failed: Invalid credential"]

- id: slurmd.launch
  text: [Task launch for]
  match: 'failed on node (?P<host>[\w.-]+): (?P<reason>.+)'
  unless: already completing|cancelled|credential revoked|cpu bind|layout tasks|generic resource|Invalid job id
  summary: "slurmd did not start the job's tasks: {reason}"
  advice: &own_log Read slurmd's own log on that node (journalctl -u slurmd, or SlurmdLogFile).
  runner_up: "network: if slurmd runs there, and a firewall or a wrong address keeps it and srun apart"
  cases:
    # A step that is launched as the time limit strikes fails on a healthy node.
    - if: [interrupted]
      confidence: possible
  source: Slurm api/step_launch.c
  examples: ["srun: error: Task launch for StepId=81.0 failed on node gpu05: Communication connection failure"]

- id: slurmd.step_not_started
  text:
    - " launch failed: "
    - timeout waiting for task launch
    - Could not confirm batch launch
    - launch failed requeued held
    - launch_failed_requeued_held
    - batch job complete failure
    - JobLaunchFailure
    - Slurmd could not
    - exec of slurmstepd failed
    - Can not read return code from slurmstepd
    - Unable to init slurmstepd
  match: 'srun: |slurm(?:step)?d|requeued.held|batch|JobLaunch|timeout waiting'
  unless: already completing|cancelled|credential revoked|cpu bind|layout tasks|generic resource|Invalid job id
  confidence: possible
  fallback: true
  secondary: true
  summary: A node did not start the job or one of its steps
  advice: *own_log
  runner_up: "application: if the job's output file or working directory cannot be reached on any node"
  source: Slurm api/step_launch.c, srun/launch.c, slurmd/req.c, common/slurm_errno.c
  examples:
    - "srun: error: task 3 launch failed: Slurmd could not execve job"
    - "srun: error: timeout waiting for task launch, started 8 of 16 tasks"
    - "    81  gpu  train  alice PD  0:00  2 (launch failed requeued held)"

- id: slurmd.spool
  text:
    - SlurmdSpoolDir
    - Unable to initialize slurmd spooldir
    - Slurmd could not create a batch directory
    - batch script setup failed
    - Could not create domain socket
    - "error: Domain socket directory"
    - /cred_state
    - /slurm_script'
    - "/slurm_script: No space left"
  match: >-
    SlurmdSpoolDir (?:is full|is not|open error|stat error)|slurmd spooldir|batch (?:dir|script setup)|domain
    socket|error: .*/(?:cred_state|slurm_script)\S* (?:error )?(?:No space|Read-only|Permission|Input/output|Disk quota)
  summary: slurmd cannot write to its spool directory
  advice: &spool >-
    SlurmdSpoolDir (`scontrol show config`) must exist, have free space and mode 0755, and be this node's alone. It must
    not be mounted noexec, nor lie where a cleaner or a job's private /tmp hides it.
  source: Slurm slurmd/slurmd.c, slurmd/cred_context.c, slurmstepd/mgr.c, slurmstepd/req.c
  examples:
    - "error: Setting node gpu05 state to DRAIN with reason:SlurmdSpoolDir is full"
    - "[2025-03-03T10:00:01.000] error: creat(/var/spool/slurmd/cred_state.new): No space left on device"

- id: slurmd.batch_script
  text: ["/slurm_script: No such file", "/slurm_script: Permission denied", "/slurm_script: Stale file"]
  match: '(?:execve\(\)|sh): +\S+/slurm_script: '
  summary: slurmd could not run its own copy of the batch script, so its spool directory is unusable
  advice: *spool
  runner_up: "application: if the script runs itself with `srun $0`, since only the job's first node has the copy"
  cases:
    # A script that never started has launched nothing that could fail.
    - if: [failed]
      confidence: possible
  source: Slurm slurmstepd/task.c
  examples: ["slurmstepd: error: execve(): /var/spool/slurmd/job04711/slurm_script: Permission denied"]

- id: slurmd.cgroup
  text:
    - Unable to initialize cgroup plugin
    - cannot create cgroup context
    - cannot find cgroup plugin
    - cannot initialize cgroup directory for stepds
    - cannot setup the scope for
    - Could not create scope directory
    - scope for slurmstepd could not be set
    - slurmstepd scope could not be set
    - cannot connect to dbus system daemon
    - Hybrid mode is not supported. Mounted
    - "' not mounted. aborting"
    - unable to create freezer cgroup namespace
    - is not a valid cgroup2 mountpoint
    - No filesystem mounted on /sys/fs/cgroup
    - Could not move slurmstepd pid
    - unable to move stepd pid to its dedicated cgroup
  summary: slurmd cannot set up its cgroups, so it can start no job
  advice: >-
    CgroupPlugin in cgroup.conf must fit the node (`stat -fc %T /sys/fs/cgroup`). cgroup v2 needs Slurm 22.05 or later
    built with dbus, and Delegate=yes in slurmd's unit.
  source: Slurm interfaces/cgroup.c, plugins/cgroup/v2, plugins/cgroup/v1, common/xcgroup.c before 21.08
  examples:
    - "slurmd: error: cgroup namespace 'freezer' not mounted. aborting"
    - "slurmd: fatal: systemd scope for slurmstepd could not be set."

- id: slurmd.job_cgroup
  text:
    - unable to instantiate
    - unable to create cgroup
    - "task/cgroup: unable to "
    - Could not apply device constrain
    - "proctrack_g_create: "
    - Failed to invoke task plugins
  match: cgroup|constrain|proctrack|task plugins
  unless: unable to remove|debug
  confidence: possible
  secondary: true
  summary: slurmstepd could not put the job into its cgroup
  advice: >-
    Compare slurm.conf's CPUs with `slurmd -C`. 'No space left on device' means that the kernel has run out of cgroups,
    which a reboot mends.
  cases:
    - if: [outlived]
      as: harmless
      summary: slurmstepd could not confine the job to a cgroup, and the job ran
  source: Slurm plugins/cgroup, plugins/task/cgroup, slurmstepd/mgr.c
  examples: ["slurmstepd: error: task/cgroup: unable to add task[pid=4711] to memory cg '(null)'"]

- id: slurmd.plugin
  text:
    - Couldn't load specified plugin name
    - Couldn't find the specified plugin name
    - Incompatible Slurm plugin
    - Couldn't load all plugins
    - Plugin stack initialization failed
    - Plug-in initialization failed
    - Dlopen of plugin file failed
    - Failed to initialize MPI plugins
    - Unable to find slurmstepd file
    - "shared libraries: libslurm"
    - failed to initialize authentication plugin
  # slurmd tries every MPI plugin that it has, and runs without these others.
  unless: mpi[/_]|(?:http|url)_parser|cert(?:gen|mgr)|acct_gather|\btls/|optional|debug|cgroup/v
  secondary: true
  summary: A plugin of Slurm is missing, or was built for another release
  advice: Install the same Slurm packages as elsewhere, rebuild SPANK plugins such as pyxis, and restart slurmd.
  cases:
    - if: [outlived]
      confidence: possible
  source: Slurm common/plugin.c, common/spank.c, slurmstepd/slurmstepd.c
  examples:
    - "srun: error: spank: /usr/lib/slurm/spank_pyxis.so: Dlopen of plugin file failed"
    - "slurmstepd: fatal: Couldn't load all plugins"

- id: slurmd.prolog
  text:
    - prolog failed
    - Prolog failure
    - Prolog error
    - Prolog hung on node
    - Prolog launch failure
    - Prolog/Epilog failure
    - REQUEST_LAUNCH_PROLOG notification failed
  match: 'status=|rc:|srun: |Job prolog|reason|drain|JobId|LAUNCH_PROLOG'
  unless: --task-prolog|srun prolog|PrologSlurmctld
  secondary: true
  summary: The node's prolog failed or hung, so the job did not start
  advice: Run the script that Prolog or TaskProlog names in slurm.conf by hand on that node; it often tests the GPUs.
  source: Slurm slurmd/req.c, plugins/prep/script, slurmctld/node_mgr.c
  examples: ["[2025-03-03T10:00:01.000] error: [job 81] prolog failed status=1:0"]

- id: slurmd.site_script
  text: [epilog failed, Epilog error, health_check failed, health_check killed]
  match: 'status=|rc:|reason|drain|JobId|signal'
  unless: --task-epilog|srun epilog
  confidence: possible
  fatal: false
  secondary: true
  summary: The node's epilog or health check failed
  advice: "`sinfo -R` and slurmd's log say what it found."
  source: Slurm slurmd/req.c, slurmd/slurmd.c
  examples: ["[2025-03-03T10:00:01.000] error: health_check failed: rc:1 output:ERROR:  nhc:  Health check failed"]

- id: slurmd.unknown_user
  text: [Slurmd could not set UID or GID, User not found on host, _become_user failed, " not found on system"]
  match: 'UID or GID|on host|_become_user|error: uid \d+ not'
  summary: The node does not know the job's user, or cannot switch to them
  advice: Compare `id USER` there and on the login node, and check sssd or whatever else serves the accounts.
  source: Slurm slurmstepd/mgr.c, common/slurm_errno.c
  examples: ["slurmstepd: error: uid 4711 not found on system"]

- id: slurmd.file_system
  text: [Could not open stdout file, Could not open stderr file, "IO setup failed: ", "couldn't chdir to"]
  match: Stale file|Input/output error|endpoint is not connected|transport endpoint shutdown|Read-only file
  confidence: possible
  secondary: true
  summary: slurmstepd could not reach the job's output file or directory, so a shared file system is broken on the node
  advice: Check that file system's mount on the node, and remount it.
  source: Slurm slurmstepd/io.c, slurmstepd/mgr.c, slurmstepd/task.c
  examples: ["slurmstepd: error: Could not open stdout file /home/alice/slurm-81.out: Stale file handle"]

- id: slurmd.unkillable
  text: [DUE TO JOB NOT ENDING WITH SIGNALS, Kill task failed]
  confidence: possible
  fatal: false
  secondary: true
  summary: A process outlasted SIGKILL, so Slurm drained the node. That follows the job's end, and does not explain it
  advice: Look for processes in state D. Raise UnkillableStepTimeout if they only take long to free their memory.
  runner_up: "hardware: if the process is stuck in the GPU's driver, which the kernel log shows"
  source: Slurm slurmstepd/step_terminate_monitor.c
  examples:
    - >-
      slurmstepd: error: *** STEP 81.0 STEPD TERMINATED ON gpu05 AT 2025-03-03T10:00:01 DUE TO JOB NOT ENDING WITH
      SIGNALS ***

- id: slurmd.silent_node
  text:
    - unexpectedly rebooted
    - not responding
    - ResumeTimeout reached
    - Something is wrong with the boot of the nodes
    - are still not ready
    - io error with slurmstepd on node
    - missing step on node
    - step missing and io error
    - can not test connection to node
  match: >-
    Node (?:\S+ )?unexpectedly|Nodes \S+ (?:not responding|are still)|(?-i:Not responding)(?: \[|\s+slurm|\s+root)|boot
    of|ResumeTimeout|aborting,
  confidence: possible
  secondary: true
  summary: A node rebooted or did not come up, or its slurmd or slurmstepd stopped answering
  advice: "`sinfo -R` names the node. Check that slurmd runs there, and read `journalctl -b -1` if it has rebooted."
  runner_up: "network: if slurmd runs, and slurmctld cannot reach its port"
  source: Slurm slurmctld/node_mgr.c, srun/allocate.c, api/step_launch.c; sinfo -R
  examples:
    - "[2025-03-03T10:00:01.000] error: Nodes gpu05 not responding, setting DOWN"
    - "srun: error: step_launch_notify_io_failure: aborting, io error with slurmstepd on node 3"

- id: slurmd.down
  text:
    - "slurmd.service: Failed with result"
    - "slurmd.service: Main process exited"
    - Failed to start Slurm node daemon
    - Failed to start slurmd
    - slurmd initialization failed
    - Unable to determine this slurmd's NodeName
    - "slurmd.service: Start request repeated"
    - Job for slurmd.service failed
    - "slurmd.service: Start operation timed out"
    - "slurmd.service: Control process exited"
    - You are running slurmd as something other
  unless: status=0/
  confidence: certain
  summary: slurmd failed to start, or died
  advice: The lines before this one in its journal give the reason.
  source: systemd; Slurm slurmd/slurmd.c
  examples: ["Mar  3 10:00:01 gpu05 systemd[1]: slurmd.service: Failed with result 'exit-code'."]

- id: slurmd.fatal
  text: ["slurmd: fatal: ", "]: fatal: "]
  match: 'slurmd(?:\[\d+\])?: fatal: '
  fallback: true
  secondary: true
  summary: slurmd stopped with a fatal error
  advice: "`slurmd -D -vv` on that node repeats it with more detail."
  source: Slurm slurmd/slurmd.c
  examples: ["slurmd: fatal: Unable to bind listen port (6818): Address already in use"]

- id: slurmd.gpu_count
  text:
    - count reported lower than configured
    - stat gres.conf file /dev
    - Ignoring file-less GPU
    - Discarding the following config-only GPU
    - MIG mode is enabled, but no MIG devices were found
    - gres/gpu count repor  # sinfo -R cuts a reason at 20 characters.
    - gres/gpu count too
  match: gres|GPU|MIG
  secondary: true
  summary: slurmd found fewer GPUs than slurm.conf gives the node
  advice: >-
    If the node has them all (nvidia-smi, amd-smi), slurmd started before the driver did, or gres.conf does not list
    them; mend that and restart it.
  runner_up: "hardware: if a GPU is missing from lspci too"
  source: Slurm interfaces/gres.c, plugins/gres/gpu, plugins/gpu/nvml
  examples:
    - "error: Setting node gpu05 state to INVAL with reason:gres/gpu count reported lower than configured (7 < 8)"

- id: slurmd.waits_for_gpu
  text: [Waiting for gres.conf file]
  secondary: true
  summary: slurmd started before the device files in gres.conf existed
  advice: Have the driver make its device files before slurmd starts, and check the paths in gres.conf.
  cases:
    - if: [slurmd.gpu_appeared]
      as: harmless
      summary: slurmd waited for a device file, which then appeared
  source: Slurm interfaces/gres.c
  examples: ["slurmd: error: Waiting for gres.conf file /dev/nvidia3"]

- id: slurmd.gpu_appeared
  text: [now exists]
  match: gres\.conf file
  as: context
  source: Slurm interfaces/gres.c
  examples: ["slurmd: gres.conf file /dev/nvidia3 now exists"]

- id: slurmd.protocol
  text:
    - Header lengths are longer than data received
    - Incompatible versions of client and server code
    - Zero Bytes were transmitted or received
    - "Unable to register: "
    - appears to have a different slurm.conf
    - Protocol authentication error
    - Invalid authentication credential
    - Invalid job credential
    - Unable to contact slurm controller
    - Socket timed out on send/recv operation
    - Can't find an address, check slurm.conf
    - can't find address for host
    - Unable to establish control
    - Do you have SlurmUser configured as
  # Daemons log the others for every port scan and every srun that has gone, so only a command's complaint counts.
  match: >-
    \b(?:srun|sbatch|salloc|sinfo|squeue|scontrol|slurm_load_\w+)(?: error)?:|Unable to (?:register|establish)|different
    slurm|Incompatible|authentication|job credential|check slurm\.conf|SlurmUser
  confidence: possible
  secondary: true
  summary: Slurm's daemons cannot talk to each other; their versions, slurm.conf or MUNGE keys may differ
  advice: Compare `slurmd -V`, slurm.conf, munge.key and the clock with the controller's, and try `scontrol ping`.
  runner_up: "network: if a firewall or a wrong address keeps the node and the controller apart"
  source: Slurm common/slurm_errno.c, common/forward.c, slurmd/slurmd.c
  examples: ["slurmd: error: Unable to register: Zero Bytes were transmitted or received"]

- id: slurmd.node_failure
  text: [DUE TO NODE FAILURE, "error: Node failure on"]
  # The second line names the batch host, which is not the one that failed. A list of hosts is left to the suspects.
  match: 'Node failure on (?:(?P<host>[\w.-]+)(?![\w.\[-]|,\w))?|DUE TO'
  confidence: possible
  secondary: true
  shows: [failed]
  summary: Slurm lost contact with a node, because slurmd stopped answering or the node went down
  advice: "`sinfo -R` and slurmctld's log name the node. Its journal says why; after a reboot, `journalctl -b -1`."
  source: Slurm srun; slurmstepd/req.c
  examples: ["srun: error: Node failure on gpu05"]

- id: slurmd.configuration
  text:
    - has low real_memory size
    - Low RealMemory
    - Low socket*core*thread count
    - configured to autodetect nvml functionality
    - Unable to process configuration file
    - Low CPUs
    - Low TmpDisk
    - has low cpu count
    - has low tmp_disk size
    - configured with nvml functionality, but
    - Configured with rsmi, but
    - Could not establish a configuration source
    - failed to load configs. Retrying
    - Could not open/read/parse cgroup.conf
    - "fatal: gres.conf"
    - Invalid GRES record for
    - Invalid GRES data for
    - doesn't match socket boundaries
    - state to INVAL with reason
    - _slurm_rpc_node_registration node=
  unless: count reported lower|count too low|(?:be|al|s|f)low CPUs
  summary: slurmd's configuration does not fit this node or this build of Slurm
  advice: Compare `slurmd -C` and `slurmd -G` with slurm.conf, gres.conf and cgroup.conf.
  source: Slurm slurmctld/node_mgr.c, interfaces/gpu.c, interfaces/gres.c, interfaces/cgroup.c, common/read_config.c
  examples: ["error: Node gpu05 has low real_memory size (191879 < 192000)"]

- id: slurmd.routine_error
  text:
    - Zero Bytes were transmitted or received
    - Header lengths are longer than data received
    - Insane message length
    - Unexpected missing socket error
    - Socket timed out on send/recv operation
    - Transport endpoint is not connected
    - Failed to send MESSAGE_TASK_EXIT
    - Failed to send RESPONSE_LAUNCH_TASKS
    - failed sending step completion message
    - stepd_connect to
    - _step_connect
    - stat_jobacct for invalid
    - stat_pid for invalid
    - "memory limits from slurmstepd"
    - already killed, do not launch
    - Job credential revoked
    - Node configuration differs from hardware
    - Setting TMPDIR to /tmp
    - Unable to create TMPDIR
    - "going to /tmp instead"
    - can not load PMIx library
    - Cannot create context for mpi/
    - plugin name for mpi/
    - "NVML: Failed to get "
    - Failed to get supported
    - "Can't get energy data"
    - is still in the
    - _cgroup_procs_check
    - Cannot write to cgroup.procs
    - Unable to move pid
    - to become empty
    - problem with oom_pipe
    - "error: Controller "
    - "error: Cannot read "
    - "eio_handle_mainloop: Abandoning IO"
    - _is_a_lwp
    - "CANCELLED AT "
    - failed connecting to specified socket
    - slurm_send_node_msg
    - Could not launch job
    - Ignoring gres.conf record
    - "slurmd: debug"
  # As the daemons' logs have them. In a job's own output the same words may be its only error.
  match: 'slurm(?:step)?d\[\d+\]: |slurmd: |\[\d{4}-\d\d-\d\dT[\d:.]+\] |TMPDIR'
  unless: 'DUE TO (?:TIME|NODE)|fatal: '
  as: harmless
  fallback: true
  summary: slurmd and slurmstepd log this on healthy nodes too, mostly as steps end
  source: Slurm slurmd/, slurmstepd/, plugins/cgroup, plugins/gpu/nvml, plugins/mpi/pmix
  examples:
    - "slurmd[911]: slurmd: error: service_connection: slurm_receive_msg: Zero Bytes were transmitted or received"
    - "[2025-03-03T10:00:01.000] [81.0] error: Failed to send MESSAGE_TASK_EXIT: Connection refused"
