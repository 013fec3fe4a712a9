---
# Lines that describe the job.
# The groups version, built_for, transport, rank, world, nodes, host, pid, device and gpu are collected.

- id: context.nccl_version
  text: [NCCL version, using nccl==]
  match: >-
    (?x)(?:NCCL\ version\ (?=\S+\+)|nccl==)(?P<version>[12]\.\d{1,2}\.\d{1,2})\b
    |NCCL\ version:?\ (?P<built_for>[12]\.\d{1,2}\.\d{1,2})\b
  unless: compiled with|mismatch
  source: NCCL's banner; PyTorch's exceptions; vLLM
  examples:
    - NCCL version 2.18.1+cuda12.1
    - "INFO 05-01 10:00:00 pynccl.py:63] vLLM is using nccl==2.20.5"

- id: context.transport
  text: [INFO Using network, INFO Using internal Network]
  match: 'Network (?P<transport>AWS Libfabric|\w{2,24})'
  shows: [nccl_info]
  source: NCCL init.cc
  examples: ["gpu01:71:71 [0] NCCL INFO Using network IB"]

- id: context.remote_peer
  text: [via NET/]
  match: 'via NET/(?P<transport>AWS Libfabric|\w{2,24})'
  shows: [remote_peer, nccl_info]
  source: NCCL transport/net.cc
  examples: ["gpu01:71:71 [0] NCCL INFO Ring 00 : 3 -> 4 [send] via NET/IB/0"]

- id: context.direct_peer
  text: [via P2P/]
  match: 'via (?P<transport>P2P)'
  shows: [p2p, multi_gpu, nccl_info]
  source: NCCL transport/p2p.cc
  examples: ["gpu01:71:71 [0] NCCL INFO Channel 00/0 : 0[0] -> 1[1] via P2P/CUMEM"]

- id: context.shared_memory_peer
  text: [via SHM, via direct shared memory]
  match: 'via (?P<transport>SHM)?'
  shows: [shm_peer, multi_gpu, nccl_info]
  source: NCCL transport/shm.cc
  examples: ["gpu01:71:71 [0] NCCL INFO Channel 00 : 0[0] -> 1[1] via SHM/direct/direct"]

- id: context.p2p_off
  text: [NCCL_P2P_DISABLE set by environment to 1, NCCL_P2P_LEVEL set by environment to LOC]
  shows: [p2p_off]
  source: NCCL graph/paths.cc
  examples: ["gpu01:71:71 [0] NCCL INFO NCCL_P2P_LEVEL set by environment to LOC"]

- id: context.nvlink
  text: [NVLS multicast support is available, -SXM, 80GB HBM3]
  shows: [nvlink]
  source: NCCL transport/nvls.cc; the names of GPUs that sit on NVLink
  examples: ["gpu01:71:71 [0] NCCL INFO NVLS multicast support is available on dev 0"]

- id: context.gpudirect
  text: [/GDRDMA, GPU Direct RDMA Enabled]
  shows: [gpudirect]
  source: NCCL transport/net.cc
  examples: ["gpu01:71:71 [0] NCCL INFO Channel 00/0 : 0[0] -> 8[0] [send] via NET/IB/0/GDRDMA"]

- id: context.rank
  text: [" nranks "]
  match: >-
    (?x)comm\ \S+\ rank\ (?P<rank>\d{1,7})\ nranks\ (?P<world>\d{1,7})
    (?:\ nNodes\ (?P<nodes>\d{1,6})|\ cudaDev\ \d+(?:\ nvmlDev\ \d+)?\ (?:busId|nvmlDev)\ (?P<gpu>\w{1,16}))?
  unless: Init (?:START|COMPLETE)
  shows: [nccl_info]
  source: NCCL init.cc
  examples:
    - "gpu01:71:71 [0] NCCL INFO comm 0x7f0e rank 0 nranks 8 cudaDev 0 busId 1b000 - Abort COMPLETE"
    - "gpu01:71:71 [0] NCCL INFO comm 0x22a2 rank 0 nRanks 16 nNodes 2 localRanks 8 localRank 0 MNNVL 0"

- id: context.bootstrap
  text: ["INFO Bootstrap :", "INFO Bootstrap:", "INFO NET/Socket : Using"]
  shows: [nccl_info]
  source: NCCL bootstrap.cc
  examples: ["gpu01:71:71 [0] NCCL INFO Bootstrap : Using eth0:192.0.2.1<0>"]

- id: context.initialised
  text: [Init COMPLETE]
  shows: [initialised]
  source: NCCL init.cc
  examples: ["gpu01:71:71 [0] NCCL INFO comm 0x7f0e rank 0 nranks 1 cudaDev 0 busId 1b000 - Init COMPLETE"]

- id: context.world_size
  text: ["MEMBER: ", "distributed processes registered"]
  match: '(?:MEMBER: \d+/|Starting with )(?P<world>\d{1,7})'
  source: PyTorch Lightning
  examples: ["initializing distributed: GLOBAL_RANK: 1, MEMBER: 2/2"]

- id: context.progress
  text:
    - Avg bus bandwidth
    - "loss:"
    - loss=
    - "loss':"
    - Training complete
    - Application startup complete
    - img/sec
    - images/sec
    - samples/sec
    - examples/sec
    - steps/sec
    - Avg prompt throughput
    - Dispatch + combine bandwidth
    - "[tuning] Best "
  # A job's settings name a loss too.
  unless: Namespace\(|Arguments\(|packet loss|^(?!.*loss'?[:=]\W*(?:\d|nan|tensor)).*loss'?[:=]
  shows: [progress, running]
  source: nccl-tests; training loops; vLLM; DeepEP's tests
  examples:
    - "# Avg bus bandwidth    : 181.2"
    - "Epoch 3: 70/70 - loss: 0.1503"
    - "[rank 0] Dispatch + combine bandwidth: 41.20 GB/s, avg_t=530.10 us"

- id: context.serving
  text:
    - fired up and ready
    - gen throughput (token/s)
    - Avg generation throughput
    - Started GRPCInferenceService
    - all slots are idle
    - " eval time ="
    - " 200 OK"
    - Uvicorn running on
  # A server answers health checks while its engine is stuck.
  match: '^(?!.* 200 OK)|POST /(?:v1/|generate|invocations)'
  shows: [progress, running]
  source: SGLang; vLLM; Triton; llama.cpp
  examples:
    - The server is fired up and ready to roll!
    - 'INFO:     192.0.2.9:4711 - "POST /v1/chat/completions HTTP/1.1" 200 OK'

- id: context.finished
  text:
    - Finished training
    - Training finished
    - Training is complete
    - after training is done
    - train_runtime
    - "stopped: `max_"
    - Saving model checkpoint to
    - successfully saved checkpoint
    - worker group successfully finished
    - "Out of bounds values : 0 OK"
  unless: print\(|logg\w+\.\w+\(
  shows: [progress, running]
  source: training scripts; Megatron; Transformers; Lightning; torchrun; nccl-tests
  examples: ["`Trainer.fit` stopped: `max_epochs=3` reached."]

- id: context.step
  text: [" loss ", tokens/s, TFLOP/s, samples/s, tok/s, toks/s, iter/s, s/step]
  match: >-
     loss +(?:= )?\d+\.\d|[1-9][\d.]* ?(?:tokens|toks?|TFLOP|samples|iter)/s|(?:tokens|tok|TFLOP)/s\S*: \d|\d ?m?s/step
  unless: packet|shard|Load
  shows: [progress, running]
  source: training loops
  examples: [step 100 loss 2.31, "iter 12 | 41200 tokens/s"]

- id: context.closed
  text: [Destroy COMPLETE]
  shows: [progress]
  source: NCCL init.cc; it rules out a hang, but follows failures too
  examples: ["gpu01:71:71 [0] NCCL INFO comm 0x7f0e rank 0 nranks 1 cudaDev 0 busId 1b000 - Destroy COMPLETE"]

- id: context.infiniband_interface
  # One phrase of three bytes would slow the search for all the others.
  text: ["]ibo", "]ibp", "]ibs", "]ib0", "]ib1", "]ib2", "]ib3", "]ib4", "]ib5", "]ib6", "]ib7", "]ib8", "]ib9",
         Using ib, OOB ib, Using interface ib]
  match: '(?:\[\d+\]|Using |OOB |interface )ib[ops]?\d'
  shows: [rdma_hardware]
  source: NCCL's interface lists; the kernel names IP-over-InfiniBand interfaces ib*
  examples: ["gpu01:71:71 [0] NCCL INFO NET/Socket : Using [0]eth0:192.0.2.1<0> [1]ibp12s0:198.51.100.1<0>"]

- id: context.rdma_adapter
  text: ["NET/IB : Using [0]", "NET/IB: Using [0]"]
  shows: [rdma_hardware, rdma_works]
  source: NCCL transport/net_ib.cc
  examples: ["gpu01:71:71 [0] NCCL INFO NET/IB : Using [0]mlx5_0:1/IB [RO]; OOB eth0:192.0.2.1<0>"]

- id: context.rdma_expected
  text:
    - NCCL_IB_HCA set to
    - NCCL_IB_HCA set by
    - "hca_id:"
    - CA 'mlx
    - NCCL_NET set by environment to IB
  unless: set to \^
  shows: [rdma_hardware]
  source: NCCL transport/net_ib.cc; ibv_devinfo; ibstat
  examples: ["gpu01:71:71 [0] NCCL INFO NCCL_IB_HCA set to mlx5_0,mlx5_1"]

- id: context.sockets_chosen
  text: [NCCL_IB_DISABLE set by environment to 1, NCCL_IB_DISABLE=1, NCCL_NET set by environment to Socket]
  unless: try|setting
  shows: [sockets_chosen]
  source: NCCL misc/param.cc
  examples: ["gpu01:71:71 [0] NCCL INFO NCCL_IB_DISABLE set by environment to 1."]

- id: context.ifname
  text: [NCCL_SOCKET_IFNAME set]
  source: NCCL misc/socket.cc
  examples: ["gpu01:71:71 [0] NCCL INFO NCCL_SOCKET_IFNAME set by environment to ib7"]

- id: context.memlock_unlimited
  text: [max locked memory]
  match: 'max locked memory +(?:\(\w+, -l\) +)?unlimited'
  shows: [memlock_unlimited]
  source: ulimit -a; /proc/PID/limits
  examples: ["max locked memory       (kbytes, -l) unlimited"]

- id: context.memlock_small
  text: [max locked memory]
  match: 'max locked memory +\(\w+, -l\) +\d{1,5}\b'
  shows: [memlock_small]
  source: ulimit -a
  examples: ["max locked memory       (kbytes, -l) 64"]

- id: context.bundled_nccl
  text: [nccl_archive/, third_party/nccl, site-packages/nvidia/nccl, /pytorch/torch/, /conda-bld/pytorch]
  shows: [bundled_nccl]
  source: build paths of TensorFlow, Horovod and PyTorch, which bring their own NCCL
  examples: ["gpu01:71:71 [0] NCCL INFO external/nccl_archive/src/init.cc:310 -> 2"]

- id: context.slurm
  text: ["srun: ", slurmstepd, SLURM_JOB_ID, SLURM_PROCID, "#SBATCH ", "sbatch: ", /slurm_script]
  shows: [slurm]
  source: Slurm
  examples: ["srun: job 81 has been allocated resources"]

- id: context.pyxis
  text: ["pyxis: ", -container-image]
  shows: [pyxis, slurm]
  source: pyxis
  examples: ["pyxis: imported docker image: pytorch:24.05"]

- id: context.enroot
  text: [enroot-mount, /etc/enroot/, enroot start]
  shows: [pyxis]
  source: enroot, which also runs without Slurm
  examples: ["$ enroot start pytorch nvidia-smi"]

- id: context.kubernetes
  text: [.svc.cluster.local, KUBERNETES_SERVICE_HOST, "kubectl ", /var/lib/kubelet/, /kubepods]
  shows: [kubernetes]
  source: Kubernetes service names and variables
  examples: ["MASTER_ADDR=trainer.default.svc.cluster.local"]

- id: context.docker
  text: ["docker run ", "podman run ", "docker compose ", "docker-compose ", Error response from daemon]
  shows: [docker, container]
  source: a pasted command line; Docker
  examples: ["docker: Error response from daemon: conflict"]

- id: context.apptainer
  text: [apptainer, "singularity ", .singularity.d/, .sif]
  match: 'apptainer|singularity(?: (?:exec|run|shell)|\.d/)|\w\.sif\b'
  shows: [apptainer]
  source: Apptainer's and Singularity's command lines, prompts and paths
  examples: ["$ singularity exec --nv torch.sif python train.py"]

- id: context.ray
  text: [(raylet), "ray::", RayTaskError, Ray cluster, (RayWorker, (RayTrainWorker, local Ray instance]
  shows: [ray]
  source: Ray
  examples: ["INFO worker.py:1841 -- Connected to Ray cluster."]

- id: context.mpi
  text: ["mpirun ", "mpiexec ", "horovodrun ", MPI_ABORT, MPI_Init, Open MPI]
  shows: [mpi]
  source: MPI's launchers and help texts
  examples: ["$ mpirun -np 16 all_reduce_perf"]

- id: context.infiniband
  text: [":1/IB", ":2/IB", "Link layer: InfiniBand"]
  shows: [infiniband]
  source: NCCL's and UCX's names for a port; ibstat
  examples: ["gpu01:71:71 [0] NCCL INFO NET/IB : Using [0]mlx5_0:1/IB [RO]; OOB eth0:192.0.2.1<0>"]

- id: context.roce
  text: [":1/RoCE", ":2/RoCE", "Link layer: Ethernet"]
  shows: [roce]
  source: NCCL's and UCX's names for a port; ibstat
  examples: ["gpu01:71:71 [0] NCCL INFO NET/IB : Using [0]mlx5_0:1/RoCE [RO]; OOB eth0:192.0.2.1<0>"]

- id: context.efa
  text: [Provider is efa, FI_PROVIDER=efa, "FI_EFA_", ":efa:", /opt/amazon/efa, rdmap]
  match: efa|rdmap\d+s\d
  shows: [efa]
  source: aws-ofi-nccl; libfabric
  examples: ["gpu01:71:71 [0] NCCL INFO NET/OFI Selected Provider is efa (found 32 nics)"]

- id: context.slingshot
  text: [Provider is cxi, FI_PROVIDER=cxi, FI_CXI_, ":cxi:", "hsn0:"]
  shows: [slingshot]
  source: aws-ofi-nccl; libfabric; the names of Slingshot's interfaces
  examples: ["gpu01:71:71 [0] NCCL INFO NET/OFI Selected Provider is cxi (found 4 nics)"]

- id: context.rocm
  text: [RCCL version, librccl, /rccl/, rocm, amdgpu, hipError, HIP error, "HIP version", AMD Instinct, /dev/kfd, +hip]
  match: '(?<![a-z])(?:lib)?(?:rccl|rocm|amdgpu|hip)|Instinct|kfd'
  # Programs that run on either vendor's GPUs print these on NVIDIA's too.
  unless: >-
    (?x)NCCL.INFO.*(?:plugin|not.find)|ROCM.used.to.build.PyTorch|HIP.runtime.version|ROCM.Version
    |amdgpu.plugin|amdgpu\.ids|backend.'rocm'|ROCm.platform.is
  shows: [rocm]
  source: RCCL; ROCm's paths and errors; the kernel
  examples: ["RCCL version : 2.22.3-HEAD:7d8d67c", "RuntimeError: HIP error: invalid device function"]

- id: context.nvidia
  text: [cudaDriverVersion, +cuda1, NVIDIA UNIX, NVIDIA-SMI, nvidia-container, NVIDIA GeForce]
  shows: [nvidia]
  source: NCCL; NVIDIA's driver and tools
  examples: ["gpu01:71:71 [0] NCCL INFO cudaDriverVersion 12040"]

- id: context.container
  text: [NVIDIA Deep Learning Container License, "docker run ", "podman run ", /usr/local/nvidia/lib, root@]
  match: License|(?:docker|podman) run|/usr/local/nvidia/|root@[0-9a-f]{12}\b
  shows: [container]
  source: the banner and library path of NVIDIA's images; a pasted command line or prompt
  examples: ["$ docker run --rm --gpus all ubuntu nvidia-smi"]

- id: context.named_host
  text: ["Local host:", "  host      : ", " CANCELLED AT "]
  match: '(?:host *: +|\bON )(?P<host>[\w.-]+)(?:$| CANCELLED)'
  unless: ': +localhost'
  source: Open MPI's help texts; torchrun's summary; Slurm
  examples: ["  Local host:    gpu07"]

- id: context.benchmark_rank
  text: [" Pid "]
  match: 'Rank +\d+ (?:Group +\d+ )?Pid +(?P<pid>\d+) on +(?P<host>[\w.-]+) device +(?P<device>\d+)'
  source: nccl-tests
  examples: ["#  Rank  1 Group  0 Pid   4711 on      gpu02 device  1 [0x1b] NVIDIA A40"]

- id: context.mpi_running
  text: ["# OSU MPI", Hello world from]
  shows: [running]
  source: the OSU benchmarks and MPI's first example, which print once MPI_Init has succeeded
  examples: ["# OSU MPI Allreduce Latency Test v7.3"]

- id: context.gpu_buffers
  text: [allocated GPU buffer, cuMemAlloc() of, GPU buffer address, -use_cuda, NVSHMEM]
  shows: [gpu_buffers]
  source: perftest; NVSHMEM, whose heap is GPU memory
  examples: ["cuMemAlloc() of a 131072 bytes GPU buffer"]

- id: context.ucx_without_gpu
  text: ["not available, please use one or more of", UCX CUDA support was not found]
  match: "'(?:cuda|rocm)(?:_copy)?'.*not available|CUDA support"
  shows: [transport_without_gpu]
  source: UCX ucp_context.c; NIXL. Such a UCX takes GPU memory for host memory
  examples: ["UCX  WARN  transport 'cuda_copy' is not available, please use one or more of: mm, posix, rc, tcp"]

- id: context.rdma_wanted
  text: [NCCL_IB_DISABLE set by environment to 0, NCCL_IB_DISABLE=0, NCCL_IB_GID_INDEX, NCCL_IB_HCA=, FI_PROVIDER=efa]
  shows: [rdma_wanted]
  source: NCCL misc/param.cc; job scripts
  examples: ["gpu01:71:71 [0] NCCL INFO NCCL_IB_DISABLE set by environment to 0."]

- id: context.efa_instance
  text: [Running on p4, Running on p5, Running on p6]
  match: NET/OFI
  shows: [rdma_hardware]
  source: aws-ofi-nccl
  examples: ["gpu01:71:71 [0] NCCL INFO NET/OFI Running on p5.48xlarge platform, Setting NCCL_TOPO_FILE"]

- id: context.interrupted
  text: [KeyboardInterrupt, DUE TO TIME LIMIT, WorkNCCL(OpType=]
  shows: [interrupted]
  source: Python; Slurm; the watchdog of PyTorch before it numbered collectives
  examples: [KeyboardInterrupt]

- id: context.rank_ended
  text:
    - DUE TO PREEMPTION
    - DUE TO JOB REQUEUE
    - (SIGKILL) received
    - (SIGSEGV) received
    - "killed by signal: Killed"
    - on signal 9 (Killed)
    - "failed (exitcode: -9)"
  shows: [rank_ended]
  source: Slurm; torchrun; PyTorch's DataLoader; Open MPI. The other ranks then find it unreachable
  examples: ["  traceback : Signal 9 (SIGKILL) received by PID 4711"]

- id: context.own_error
  text:
    - "ValueError: "
    - "AssertionError: "
    - "NotImplementedError: "
    - "RuntimeError: "
    - "PermissionError: "
    - "ValidationError: "
    - "InvalidArgumentError: "
    - "errors_impl.NotFoundError: "
    - "MisconfigurationException: "
    - hydra.errors.
    - omegaconf.errors.
    - datasets.exceptions.
    - pyarrow.lib.Arrow
    - huggingface_hub.errors.
    - not a valid model identifier
    - error loading model
  match: "^(?!.*RuntimeError: )|(?:Value|Assertion)Error: |tensor|shape|size mismatch|state_dict|dtype|scalar type"
  unless: NCCL|gloo|GPU|CUDA(?!:\d)|driver|shared memory|RDMA|tensorpipe|/dev/
  shows: [application_error]
  source: Python errors that are about the model or its data, not about a device or a peer
  examples: ["ValueError: Attempting to unscale FP16 gradients."]

- id: context.finished_loop
  text: ["it/s]", "s/it]"]
  match: 100%
  unless: shard|load|fetch|map
  shows: [running]
  source: tqdm
  examples: ["Epoch 1: 100%|##########| 500/500 [01:02<00:00,  8.01it/s]"]

- id: context.several_gpus
  text: [" nGpus ", tensor_parallel_size=, (VllmWorker, (Worker_TP, (RayWorker, " TP1] ", "[rank1]", "LOCAL_RANK: 1 "]
  unless: '(?:nGpus |tensor_parallel_size=)1\b'
  shows: [multi_gpu]
  source: nccl-tests; vLLM; SGLang; PyTorch
  examples: ["# nThread 1 nGpus 2 minBytes 8 maxBytes 134217728"]
