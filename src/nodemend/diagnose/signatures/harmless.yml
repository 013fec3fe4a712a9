---
# Lines that look alarming in a healthy job. Those whose meaning depends on the job are with their area.

- id: harmless.optional_plugin
  text: [/Plugin]
  match: >-
    /Plugin ?: .*(?:No plugin found|Could not find|load.* returned|Failed to (?:find|load)|Using internal|cannot
    open|Unable to find)
  summary: NCCL looked for optional plugins and uses its built-in code instead
  source: NCCL plugin/
  examples:
    - >-
      gpu01:71:71 [0] NCCL INFO NET/Plugin : Plugin load (libnccl-net.so) returned 2 : libnccl-net.so: cannot open
      shared object file

- id: harmless.optional_feature
  text:
    - Failed to open libmlx5
    - not open libmlx5
    - Failed to initialize any GIN plugin
    - NVLS multicast support is not available
    - Could not get speed from
    - INFO dlvsym failed
    - Failed to initialize GDRCopy
    - Failed to open libgdrapi
    - cuMem host allocations do not appear to be working
    - INFO Could not find real path
    - is unsafe; will use
    - Failed to open mlx5dv symbols
    - Failed to initialize any plugin
    - Symmetric memory is not supported.
    - Continue without profiler
    - RAS failed to establish a client listening
    - in spite of a RAS initialization error
    - thread context due to old driver
    - No NVML device handle
    - No NVML, trying to use CUDA
    - relaxed order memory access requested but
    - Multi-GPU CC Off
    - falling back to simple order
    - falling back on simple ring
    - Trying a different method
    - GDRCopy library not found
    - GDRCopy open call failed
    - gdrcopy initialization failed
    - gdrcopy_dl_hmem_init failed
    - gdr_open failed!
    - Could not load libgdrapi
    - Failed to open gdr handle
    - Could not open the KNEM device file
    - On Device Memory registration failed
    - Unable to dlopen libmlx5dv
    - Detection of MNNVL environment will not be attempted
    - infiniband ports on a device
    - Error in initializing MVAPICH2 ptmalloc
    - ibv_fork_init() was disabled or failed
  summary: A communication library probed for an optional feature and went on without it
  source: NCCL; aws-ofi-nccl; NVSHMEM; libfabric; UCX; Open MPI; MVAPICH
  examples:
    - gpu01:71:92 [0] NCCL INFO NVLS multicast support is not available on dev 0
    - libfabric:71:1::core:core:cuda_gdrcopy_hmem_init():201<warn> gdr_open failed!

- id: harmless.setting_adjusted
  text:
    - is being ignored because it is not a power of 2
    - is greater than the maximum allowed, setting
    - User asked for a minimum of
    - User asked for a maximum of
    - NCCL_MIN_NRINGS set to a value greater
    - "Max rings reached, limiting"
    - is too big. Limiting value
    - channels upper limit
    - Ignoring SHM locality
    - set by environment is ignored due to
    - "for NCCL_PLUGIN_P2P, using default"
    - "ignoring NCCL_ALGO=COLLNET"
    - "NCCL_NET_MERGE_POLICY: unknown"
    - ", not dumping "
  summary: NCCL corrected or ignored a setting, and went on
  source: NCCL init.cc, graph/, transport/; RCCL; the RDMA SHARP plugin
  examples: ["gpu01:71:92 [0] graph/connect.cc:335 NCCL WARN User asked for a minimum of 64 channels, limiting to 32"]

- id: harmless.no_sharp
  text:
    - SHARP coll init error
    - SHARP group create
    - "SHARP int8,uint8,bfloat16 Datatypes"
    - sharp_coll_caps_query failed
    - No Aggregation Manager (sharp_am) detected
    - Cannot initialize CollNet
    - CollNet currently only supports
  summary: Reduction in the switches (SHARP) is not available to this job, so NCCL does without. That costs only speed
  source: NCCL transport.cc, init.cc; the RDMA SHARP plugin sharp_plugin.c
  examples: ["gpu01:71:92 [0] sharp_plugin.c:320 NCCL WARN NET/IB : SHARP coll init error: Cannot create SHARP job"]

- id: harmless.rccl_remark
  text:
    - NUMA auto balancing enabled
    - HSA_FORCE_FINE_GRAIN_PCIE=1
    - "MSCCL++: Cannot enable"
    - "MSCCL++: Feature not enabled"
    - so disabling MSCCL for
    - "Could not read node #"
    - Failed to find ROCm runtime library
    - Failed to load ROCr missing symbol hsa_amd_portable
    - DMA_BUF_SUPPORT Failed
    - NPKIT_DUMP_DIR is empty
    - Disabling clique-based kernels
  summary: RCCL remarks on tuning or on an optional feature, and goes on
  source: RCCL init.cc, misc/alt_rsmi.cc, misc/rocmwrap.cc
  examples:
    - gpu01:71:71 [0] init.cc:122 NCCL WARN NUMA auto balancing enabled which can lead to variability in the RCCL

- id: harmless.no_peer_access
  text: [Could not enable P2P, P2P is disabled between connected GPUs]
  summary: These GPUs have no direct peer access, so NCCL goes through host memory. That costs only speed
  source: NCCL graph/paths.cc, transport/p2p.cc
  examples:
    - >-
      gpu01:71:92 [0] NCCL INFO P2P is disabled between connected GPUs 1 and 0. You can repress this message with
      NCCL_IGNORE_DISABLED_P2P=1.

- id: harmless.retry
  text: [retrying, willRetry=1, is not yet listening]
  match: NCCL|socket|willRetry
  unless: exceeded|timed out|No route|unreachable
  summary: A connection was retried, which is normal while ranks start
  source: NCCL misc/socket.cc, misc/ibvwrap.cc; Gloo; PyTorch c10d
  examples: ["gpu01:71:92 [0] NCCL INFO Call to connect returned Connection refused, retrying"]

- id: harmless.next_address
  text:
    - The client socket has failed to connect to
    - The client socket cannot be initialized
    - network addresses of (
    - The server socket has failed to bind to
    - so ignoring the error
  match: 'errno: (?:22|97|98|99|101)\b|system error: 10049|IPv6 network|ignoring'
  unless: any (?:local )?network address
  summary: One of the store's addresses, usually the IPv6 one, cannot be used here, so PyTorch tried the next
  source: PyTorch c10d/socket.cpp
  examples:
    - >-
      [W socket.cpp:663] [c10d] The client socket has failed to connect to [localhost]:29500 (errno: 99 - Cannot assign
      requested address).

- id: harmless.slow_step
  text:
    - No available shared memory broadcast block found
    - seconds and may be stuck
    - thread is unstuck
  summary: A process has waited long for another, as it does while that one compiles. This is not about /dev/shm
  source: vLLM shm_broadcast.py; XLA rendezvous.cc
  examples: ["[shm_broadcast.py:466] No available shared memory broadcast block found in 60 seconds."]

- id: harmless.teardown
  text: ["[Service thread] Accept failed", Could not receive type from localRank, driver shutting down]
  unless: Too many open files
  fallback: true
  summary: A thread noticed that its process, or a neighbour, was exiting. That happens after good runs too
  source: NCCL proxy.cc; CUDA error 4
  examples: ["gpu01:71:92 [0] proxy.cc:1458 NCCL WARN [Service thread] Accept failed Resource temporarily unavailable"]

- id: harmless.fabric_event
  text:
    - client reregistration
    - GID table change
    - "event : port active"
    - "event: port active"
    - SM change
    - P_Key change
    - LID change
    - communication established
    - path migrated
  match: async|NET/IB
  summary: The fabric announced a routine change
  source: NCCL transport/net_ib.cc
  examples:
    - "NCCL WARN NET/IB : Got async event : client reregistration"
    - "NCCL WARN NET/IB : mlx5_0:1 GID table changed"

- id: harmless.adapter_notice
  text: [Detected insufficient power on the PCIe slot, PCIe slot power capability was not advertised]
  summary: Many servers advertise less slot power than they give, and the adapter works all the same
  source: the kernel's mlx5/core/events.c
  examples: ["mlx5_core 0000:0c:00.0: mlx5_pcie_event:301:(pid 9): Detected insufficient power on the PCIe slot (27W)."]

- id: harmless.slingshot_counters
  text: [Slingshot Network Summary, "rh:nack_", "rh:sct_timeouts", "rh:spt_timeouts"]
  summary: Cray MPICH lists the adapters' counters as a job ends. Retries among them are normal
  source: Cray MPICH
  examples: ["MPICH Slingshot Network Summary: 0 network timeouts"]

- id: harmless.other_provider
  text: [couldn't load driver]
  fallback: true
  summary: libibverbs could not load the provider for some other make of adapter
  source: rdma-core libibverbs/dynamic_driver.c
  examples: ["libibverbs: Warning: couldn't load driver 'libvmw_pvrdma-rdmav34.so': cannot open shared object file"]

- id: harmless.openib
  text:
    - error initializing an OpenFabrics device
    - No preset parameters were found for the device
    - No OpenFabrics connection schemes
    - unable to find any relevant network interfaces
  summary: Open MPI's old openib transport stepped aside for another. `--mca btl ^openib` silences it
  source: Open MPI help-mpi-btl-openib.txt
  examples: ["WARNING: There was an error initializing an OpenFabrics device."]

- id: harmless.framework_noise
  text:
    - Unable to register cuDNN factory
    - Unable to register cuFFT factory
    - Unable to register cuBLAS factory
    - Could not find TensorRT
    - NUMA node read from SysFS had negative value
    - "97 - Address family not supported"
    - hostname of the client socket cannot be retrieved
    - P2P capability or P2P test failed
    - destroy_process_group() was not called
    - process group has NOT been destroyed
    - NCCL communicator hasn't been destroyed
    - to perform barrier as devices used
    - Guessing device ID based on global rank
    - is deprecated, use TORCH_NCCL_
    - Custom allreduce is disabled
    - Setup Custom allreduce failed
    - "SymmMemCommunicator: "
    - leaked shared_memory objects
    - leaked semaphore objects
    - Ignore above cudart dlerror
    - dynamic library 'libnvinfer
    - computation placer already registered
    - Unable to initialize backend 'tpu'
    - Unable to initialize backend 'rocm'
    - Failed to load image Python extension
    - async_io requires the dev libaio
    - Producer process has been terminated before all shared
    - OVERFLOW! Rank
    - Gradient overflow.
    - "amdgpu.ids: No such file"
    - which is older than the ptxas CUDA version
    - which is older than the PTX compiler version
  summary: The framework prints this on healthy nodes too
  source: TensorFlow; JAX; PyTorch; DeepSpeed; Apex; vLLM; SGLang; Python's multiprocessing; libdrm
  examples:
    - >-
      [W socket.cpp:426] [c10d] The server socket cannot be initialized on [::]:29500 (errno: 97 - Address family not
      supported by protocol).

- id: harmless.memory_report
  text: [omitting per-process memory info]
  summary: PyTorch could not list the GPU's processes for a message about memory
  source: PyTorch CUDACachingAllocator.cpp
  examples:
    - "Warning: nvmlDeviceGetComputeRunningProcesses failed; omitting per-process memory info from CUDA out-of-memory"

- id: harmless.xid
  text: ["Xid (", Xid=, " Xid "]
  xid: corrected
  match: '\bXid(?: \([^)]*\): |[= ])\d{1,4}\b|SXid \(.*Non-?fatal'
  summary: The GPU or switch corrected an error by itself. It matters only if it keeps coming
  source: NVIDIA's Xid catalogue
  examples: ["nvidia-nvswitch0: SXid (PCI:0000:05:00.0): 12028, Non-fatal, Link 32 egress non-posted PRIV error"]

- id: harmless.switch_error
  text: [NVSwitch non-fatal error]
  summary: The switch corrected an error by itself. It matters only if it keeps coming
  source: Fabric Manager's log, as GPUd quotes it
  examples: ["[ERROR] [tid 71] detected NVSwitch non-fatal error 12028 on fid 0 on NVSwitch pci bus id 0000:86:00.0"]

- id: harmless.restricted_register
  text: [ACCESS_REG(0x805) op_mod(0x1) failed]
  match: bad resource|failed\s*$
  summary: The adapter's firmware refused a read of a counter, as it does for some ports when they are monitored
  source: Linux mlx5_core; GPUd's notes on it
  examples: ["mlx5_core 0000:d2:00.0: ACCESS_REG(0x805) op_mod(0x1) failed, status bad resource(0x5), err(-22)"]

- id: harmless.no_cross_memory_attach
  text: ["Read -1, expected"]
  summary: >-
    Open MPI may not read other processes' memory here, as in most containers, and copies through /dev/shm instead
  source: Open MPI's shared-memory transport
  examples: ["[gpu01:04711] Read -1, expected 4096, errno = 1"]
