---
- id: memlock.verbs_out_of_memory
  text: [ibv_reg_mr, ibv_create_, ibv_exp_reg_mr, ibv_exp_create_, umem_reg, mlx5dv_create_]
  match: '\b(?P<call>ibv_\w+|mlx5dv_\w+).*(?:Cannot allocate memory|Out of memory|ENOMEM|errno[ =:]+-?12\b)'
  summary: "{call} ran out of lockable memory: the job's locked-memory limit (ulimit -l) is too low for RDMA"
  advice: &raise >-
    Raise the limit where the job inherits it. Under Slurm that is slurmd's unit and the submit host, not the compute
    node's limits.conf; `srun bash -c 'ulimit -l'` shows what a job gets.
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
    - &container
      if: [container, not slurm, not pyxis]
      advice: >-
        A container takes its limit from the engine. Start it with --ulimit memlock=-1; for pods, raise LimitMEMLOCK
        for containerd.
    - if: [memlock_small, failed]
      confidence: certain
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
  unless: NCCL INFO|UCX +(?:DIAG|DEBUG)
  summary: "{call} failed. The log gives no reason; the usual one is a locked-memory limit (ulimit -l) that is too low"
  advice: *raise
  cases: *context
  source: NCCL misc/ibvwrap.cc before 2.14.3; the RDMA SHARP plugin
  examples:
    - gpu03:71:92 [0] misc/ibvwrap.cc:252 NCCL WARN Call to ibv_reg_mr failed
    - NCCL WARN Call to ibv_reg_mr failed with

- id: memlock.named_limit
  text: [set max locked memory, memlock limits are set too low, RLIMIT_MEMLOCK too small, increase the memlock]
  unless: Bad address|Invalid argument|Input/output error|UCX +(?:DIAG|DEBUG)
  shows: [memlock_small]
  summary: The communication library could not lock memory and names the locked-memory limit (ulimit -l) as the reason
  advice: *raise
  cases: *context
  source: UCX uct/ib/base/ib_log.c; Open MPI's openib help; Intel MPI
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
    - *container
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
  text: [Cannot allocate memory, ENOMEM, "RC: -12", "(-12)", "errno=12", "errno 12"]
  match: >-
    (?x)(?:regist|reg_?mr|_mr_|\bMR\b|\b[CS]R?Q\b|_cq|\bQP\b|_qp|completion.queue|queue.pair|umem|\bibv|
    verbs|rdma|NET/OFI|NET/IB|libfabric|\bOFI|\befa|\bfi_|\bpsm|\bmlx).*(?:Cannot.allocate.memory|ENOMEM|-12\b|errno.12\b)
  unless: fork|huge ?page|UCX +(?:DIAG|DEBUG)|NCCL INFO
  fallback: true
  summary: An RDMA library could not pin memory for its queues or buffers; the usual reason is a low locked-memory limit
  advice: *raise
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
  unless: Bad address|\bEFAULT
  summary: >-
    MPI or libfabric could not create RDMA queues or register buffers; the usual reason is a low locked-memory limit
  advice: *raise
  cases: *context
  source: MVAPICH; Intel MPI; Open MPI; libfabric's EFA provider
  examples:
    - "[gpu03:mpi_rank_0][allocate_vbuf_pool] vbuf.c:397: Cannot register vbuf region"
    - "ofa-v2-mlx4_0-1: could not register memory for internal RDMA buffers: DAT_INSUFFICIENT_RESOURCES()"

- id: memlock.registration
  text:
    - mem registration failed
    - memory registration failed
    - Couldn't allocate MR
    - Couldn't register MR
    - failed to create mr
    - Failed to register memory
    - Couldn't create CQ
    - Unable to create QP
    - Unable to register memory
    - Failed to create CQ
    - Failed to create QP
    - Failed to create completion queue
    - Couldn't open CQ
    - fi_mr_reg failed
    - ibv_reg_mr() returned
    - Failed to allocate memory pool
    - umem_reg failed
  unless: Bad address|Invalid argument|=14\b|Cannot allocate|type = 2|name=mm_|NCCL INFO|<(?:debug|info|trace)>
  confidence: possible
  fallback: true
  secondary: true
  summary: >-
    Registering memory for RDMA failed. For host memory that is the locked-memory limit; for GPU memory, GPUDirect
  advice: *raise
  cases:
    - if: [memlock_small]
      confidence: likely
    - if: [gpu_buffers]
      as: peermem
      confidence: likely
      summary: Registering GPU memory for RDMA failed, as it does when neither nvidia-peermem nor DMA-BUF is there
      advice: Load nvidia-peermem, or use the open GPU modules on kernel 5.12 or later for DMA-BUF.
  source: NVSHMEM; perftest; Mooncake
  examples:
    - "ibrc.cpp:498: NULL value mem registration failed"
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
