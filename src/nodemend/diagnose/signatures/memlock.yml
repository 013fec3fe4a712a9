---
- id: memlock.verbs_out_of_memory
  text: [ibv_reg_mr, ibv_create_, ibv_exp_reg_mr, ibv_exp_create_, umem_reg, mlx5dv_create_]
  match: '\b(?P<call>ibv_\w+|mlx5dv_\w+).*(?:Cannot allocate memory|Out of memory|ENOMEM|errno[ =:]+-?12\b)'
  unless: alloc_uar|reg_mr_dm
  summary: "{call} ran out of lockable memory: the job's locked-memory limit (ulimit -l) is too low for RDMA"
  advice: &raise
    - if: [kubernetes]
      say: >-
        A pod inherits the limit from the node's container engine. Set LimitMEMLOCK=infinity for containerd or CRI-O
        and recreate the pod, or give a pod that runs as root the capability IPC_LOCK.
    - if: [docker]
      say: >-
        A container takes its limit from the engine. Start it with --ulimit memlock=-1, or set default-ulimits in the
        engine's configuration.
    - if: [slurm]
      say: &slurm >-
        Under Slurm the limit comes from slurmd's unit and the submit host, not the compute node's limits.conf. Raise it
        there; `srun bash -c 'ulimit -l'` shows what a job gets.
    - {if: [pyxis], say: *slurm}
    - if: [apptainer]
      say: Apptainer passes on the limit of the shell or scheduler that starts it. Raise it there, not in the image.
    - if: [ray]
      say: Ray's workers inherit the limit of `ray start`. Raise it on every node, and then restart Ray there.
    - if: [mpi]
      say: >-
        Ranks inherit the limit from what starts them on each host: an SSH login (limits.conf) or a scheduler's daemon.
        Raise it there; `mpirun bash -c 'ulimit -l'` shows what they get.
    - say: >-
        Raise the limit where the job inherits it: limits.conf for a login, LimitMEMLOCK for a service or a scheduler's
        daemon, the engine for a container. `ulimit -l` inside the job shows what it gets.
  runner_up: &exhausted >-
    rdma: if `ulimit -l` inside the job says unlimited, the adapter or its driver is out of resources
  cases: &context
    - &outlived
      if: [outlived]
      confidence: possible
      fatal: false
      summary: The locked-memory limit (ulimit -l) looks too low for RDMA, but the job went on, perhaps without it
    - if: [memlock_unlimited]
      confidence: possible
      advice: >-
        The log also shows an unlimited limit. If that was taken inside the job, look at the adapter's own limits and
        at GPU BAR1 space instead.
    - if: [memlock_small, failed]
      confidence: certain
      runner_up: ""
  source: NCCL misc/ibvwrap.cc from 2.13.4; UCX uct/ib
  examples:
    - "gpu03:71:92 [0] misc/ibvwrap.cc:262 NCCL WARN Call to ibv_reg_mr_iova2 failed with error Cannot allocate memory"
    - "Call to ibv_create_cq failed with error Cannot allocate memory errno 12"
    - "[1700000000.1] [gpu03:4711 :0] ib_iface.c:1060 UCX  ERROR ibv_create_cq(cqe=4096) failed: Cannot allocate memory"

- id: memlock.verbs_not_permitted
  text: [ibv_reg_mr, ibv_create_cq]
  match: '(?P<call>ibv_\w+).*Operation not permitted'
  summary: "{call} was not permitted, which is the kernel's answer when the locked-memory limit is 0"
  advice: *raise
  cases: *context
  source: NCCL misc/ibvwrap.cc
  examples: ["NCCL WARN Call to ibv_reg_mr failed with error Operation not permitted"]

- id: memlock.verbs_no_reason
  text: [ibv_reg_mr, ibv_create_qp, ibv_create_cq]
  match: '(?P<call>ibv_\w+)(?:\(\))? failed(?: with(?: error)?$|(?! with| ?[:(]))'
  unless: NCCL INFO|UCX +(?:DIAG|DEBUG)|errno:? \d|UMR CQ|\bGPU (?:buf|mem)|peer_?mem
  summary: "{call} failed. The log gives no reason; the usual one is a locked-memory limit (ulimit -l) that is too low"
  advice: *raise
  runner_up: &gpu_memory >-
    peermem: if the limit is high enough and only GPU buffers fail to register, GPUDirect RDMA does not work
  cases: *context
  source: NCCL misc/ibvwrap.cc before 2.14.3; the RDMA SHARP plugin
  examples:
    - gpu03:71:92 [0] misc/ibvwrap.cc:252 NCCL WARN Call to ibv_reg_mr failed
    - NCCL WARN Call to ibv_reg_mr failed with

- id: memlock.named_limit
  text:
    - set max locked memory
    - memlock limits are set too low
    - RLIMIT_MEMLOCK too small
    - increase the memlock
    - mlockall(MCL_CURRENT | MCL_FUTURE) failed
  unless: Bad address|Invalid argument|Input/output error|UCX +(?:DIAG|DEBUG)
  shows: [memlock_small]
  summary: The communication library could not lock memory and names the locked-memory limit (ulimit -l) as the reason
  advice: *raise
  cases: *context
  source: UCX uct/ib/base/ib_log.c; Open MPI's openib help; Intel MPI; libfabric cxip_iomm.c
  examples:
    - >-
      UCX  ERROR ibv_reg_mr(length=37748736) failed: Cannot allocate memory : Please set max locked memory (ulimit -l)
      to 'unlimited' (current: 64 kbytes)
    - memlock limits are set too low.  For most HPC installations, the

- id: memlock.openmpi_limit
  text: ["Memlock limit:", allocate some locked memory]
  unless: unlimited
  summary: Open MPI could not allocate locked memory for InfiniBand
  advice: *raise
  cases: *context
  source: Open MPI help-mpi-btl-openib.txt
  examples: ["  Memlock limit: 65536"]

- id: memlock.libibverbs_warning
  text: [RLIMIT_MEMLOCK is]
  match: 'RLIMIT_MEMLOCK is (?P<bytes>\d+) bytes'
  shows: [memlock_small]
  summary: The job may lock only {bytes} bytes, too little to register memory for RDMA
  advice: *raise
  cases: &warning
    - *outlived
    - if: [application_error]
      confidence: possible
      fatal: false
  source: rdma-core libibverbs/init.c
  examples: ["libibverbs: Warning: RLIMIT_MEMLOCK is 32768 bytes."]

- id: memlock.slurm_propagation
  text: [propagate RLIMIT_MEMLOCK]
  fatal: false
  shows: [memlock_small]
  cases: *warning
  summary: slurmd's hard locked-memory limit is below the submit host's, so the job got the lower one
  advice: Set LimitMEMLOCK=infinity for slurmd and restart it.
  source: Slurm slurmstepd/ulimits.c
  examples:
    - "slurmstepd-gpu03: error: Can't propagate RLIMIT_MEMLOCK of 'unlimited' from submit host: Operation not permitted"

- id: memlock.slurm_bpf
  text: [Please check your system limits (MEMLOCK)]
  confidence: possible
  summary: slurmstepd could not load the program that confines a job's devices, which counts as locked memory
  advice: Set LimitMEMLOCK=infinity in slurmd's unit.
  runner_up: "slurmd: if it runs in a container that may not load BPF programs"
  source: Slurm plugins/cgroup/v2/ebpf.c
  examples: ["slurmstepd: error: BPF load error (Operation not permitted). Please check your system limits (MEMLOCK)."]

- id: memlock.ulimit_refused
  text: ["max locked memory: cannot modify limit"]
  confidence: possible
  secondary: true
  shows: [memlock_small]
  summary: The job script tried to raise the locked-memory limit, and the hard limit refused it
  advice: *raise
  source: bash
  examples: ["job.sh: line 9: ulimit: max locked memory: cannot modify limit: Operation not permitted"]

- id: memlock.pinned_buffers
  text: [Cannot allocate memory, ENOMEM, "RC: -12", "(-12)", "errno=12", "errno 12", "errno: 12", with error=12]
  match: >-
    (?x)(?:regist|reg_?mr|_mr_|\bMR\b|\b[CS]R?Q\b|_cq|\bQP\b|_qp|completion.queue|queue.pair|umem|\bibv|
    verbs|rdma|NET/OFI|NET/IB|libfabric|\bOFI|\befa|\bfi_|\bpsm|\bmlx)
    .*(?:Cannot.allocate.memory(?!.for|.handle)|ENOMEM|-12\b|errno\W{1,2}12\b|error=12\b)
  unless: fork|huge ?page|UCX +(?:DIAG|DEBUG)|NCCL INFO|alloc_uar|reg_mr_dm|create_ah|AH creation
  fallback: true
  summary: An RDMA library could not pin memory for its queues or buffers; the usual reason is a low locked-memory limit
  advice: *raise
  runner_up: *exhausted
  cases: *context
  source: aws-ofi-nccl; libfabric; MPICH; NVSHMEM; Mooncake; the kernel's mlx5_ib
  examples:
    - "NCCL WARN NET/OFI Unable to register memory (type = 1) for device 0. RC: -12, Error: Cannot allocate memory"
    - "NCCL WARN NET/OFI Couldn't open CQ. RC: -12, ERROR: Cannot allocate memory"
    - "transport_ib_common.cpp:96: NULL value mem registration failed. Reason: Cannot allocate memory"
    - "infiniband mlx5_0: create_qp:3192:(pid 4711): ib_umem_get failed (-12)"
    - "Libfabric error: (-12) Cannot allocate memory"

- id: memlock.mpi_queue
  text:
    - create an internal queue.
    - NULL value cq creation failed
    - NULL value srq creation failed
    - cannot create cq
    - Cannot register vbuf region
    - vbuf pool allocation failed
    - Failed to register memory for vbuf
    - Failed to create qp for rank
    - Failure to post internal receive buffers
    - Failed to create a completion queue (CQ)
    - Failed to create a queue pair (QP)
    - could not register memory for internal RDMA
    - Fail to register required buffers
    - Unable to register vbuf
    - dreg_register failed
    - Cannot allocate vbuf
    - Failed to register memory region
    - Couldn't create SRQ
    - Error creating SRQ
  unless: Bad address|\bEFAULT|region \(?chunk|Invalid argument|not supported
  summary: >-
    A library could not create RDMA queues or register buffers; the usual reason is a low locked-memory limit
  advice: *raise
  runner_up: *exhausted
  cases: *context
  source: MVAPICH; Intel MPI; Open MPI; libfabric's EFA provider; NVSHMEM ibrc.cpp
  examples:
    - "[gpu03:mpi_rank_0][allocate_vbuf_pool] vbuf.c:397: Cannot register vbuf region"
    - "ofa-v2-mlx4_0-1: could not register memory for internal RDMA buffers: DAT_INSUFFICIENT_RESOURCES()"

- id: memlock.registration
  text:
    - Could not register memory
    - Couldn't register memory region
    - Could not register dummy buffer
    - Unable to register MR
    - Error registering memory region
    - fi_mr_regattr failed
    - RegisterRdmaMemoryRegion
    - failed to register address
    - cxil_map lni
    - "cxil_map: write error"
    - mem registration failed
    - memory registration failed
    - Couldn't allocate MR
    - Couldn't register MR
    - failed to create mr
    - Failed to register memory
    - Unable to register memory
    - fi_mr_reg failed
    - ibv_reg_mr() returned
    - umem_reg failed
    - Fail to create MR
  match: fail|error|unable|n't|not |returned
  unless: >-
    (?x)Bad.address|\bEFAULT|Invalid.argument|(?:=|:.-)(?:12|14)\b|Cannot.allocate|temporarily.unavailable|error.\[5\]
    |type.=.2|\((?:cuda|rocm)\)|GPU.memory|NCCL.INFO|UCX\ +(?:DIAG|DEBUG)|<(?:debug|info|trace)>
  confidence: possible
  fallback: true
  secondary: true
  summary: >-
    Registering memory for RDMA failed. For host memory that is the locked-memory limit; for GPU memory, GPUDirect
  advice: *raise
  runner_up: *gpu_memory
  cases:
    - if: [memlock_small]
      confidence: likely
    - if: [outlived]
      fatal: false
    - if: [gpu_buffers]
      as: peermem
      confidence: likely
      summary: Registering GPU memory for RDMA failed, as it does with neither a peer-memory module nor DMA-BUF
      advice:
        - if: [efa]
          say: Install a current EFA driver, and use GPU modules and a kernel that support DMA-BUF.
        - if: [amd]
          say: Use an amdgpu driver with peer-memory support, or a kernel and ROCm that support DMA-BUF.
        - say: On the host, load the peer-memory module (nvidia-peermem with NVIDIA GPUs), or set up DMA-BUF.
      runner_up: "memlock: if host buffers fail to register too, the locked-memory limit (ulimit -l) is too low"
  source: NVSHMEM; perftest; Mooncake; aws-ofi-nccl; libfabric; UCX; MoRI
  examples:
    - "ibrc.cpp:498: NULL value mem registration failed"
    - "NCCL WARN NET/OFI Could not register memory on data rail 0 with flag 3840"

- id: memlock.queues
  text:
    - Couldn't create CQ
    - Couldn't open CQ
    - Failed to create CQ
    - Unable to create CQ
    - Unable to create extended CQ
    - Unable to create verbs CQ
    - Failed to create completion queue
    - Couldn't create completion queue
    - Unable to open completion queue
    - fi_cq_open failed
    - Failed to create QP
    - Unable to create QP
    - qp creation failed
    - Failed to allocate memory pool
  unless: Invalid argument|Cannot allocate|not supported|name=mm_|NCCL INFO|<(?:debug|info|trace)>
  confidence: possible
  fallback: true
  secondary: true
  summary: An RDMA queue could not be created. Queues are pinned, so the usual reason is a low locked-memory limit
  advice: *raise
  runner_up: "rdma: if `ulimit -l` inside the job says unlimited, the provider may not suit the adapter or its driver"
  cases:
    - if: [memlock_small]
      confidence: likely
  source: perftest; Mooncake; NVSHMEM; libfabric; aws-ofi-nccl; UCX
  examples:
    - "rdma_context.cpp:120] Failed to create completion queue"
    - "mpool.c:192  UCX  ERROR Failed to allocate memory pool (name=ud_recv_skb) chunk: Input/output error"

- id: memlock.hints
  text: [allow registering part of your physical memory, "hfi_userinit: mmap", error setting rlimit type 8]
  confidence: possible
  secondary: true
  summary: Less memory can be locked than was asked for
  advice: *raise
  source: Open MPI's openib help; PSM2; runc
  examples: ["gpu03.4711 hfi_userinit: mmap of rcvhdrq at dabbad0004030000 failed: Resource temporarily unavailable"]

- id: memlock.openmpi_fabric_call
  text: [failed an OFI Libfabric library call]
  as: fallout
  summary: A libfabric call failed in Open MPI. The Error line below it gives the reason
  source: Open MPI help-mtl-ofi.txt
  examples: ["Open MPI failed an OFI Libfabric library call (fi_endpoint).  This is highly"]

- id: memlock.reason_on_its_own_line
  text: ["Error: Cannot allocate memory"]
  as: context
  cases:
    - if: [memlock.openmpi_fabric_call]
      as: memlock
      summary: libfabric could not pin memory for Open MPI; the usual reason is a low locked-memory limit
      advice: *raise
  source: Open MPI help-mtl-ofi.txt
  examples: ["  Error: Cannot allocate memory (12)"]
