---
# Lines that look alarming in a healthy job. Those whose meaning depends on the job are with their area.

- id: harmless.optional_plugin
  text: [/Plugin]
  match: >-
    /Plugin ?: .*(?:No plugin found|Could not find|load.* returned|Failed to find|Using internal|cannot open|Unable to
    find)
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
  summary: NCCL probed for an optional feature and went on without it
  source: NCCL; aws-ofi-nccl
  examples: ["gpu01:71:92 [0] NCCL INFO NVLS multicast support is not available on dev 0"]

- id: harmless.no_peer_access
  text: [Could not enable P2P, P2P is disabled between connected GPUs]
  summary: These GPUs have no direct peer access, so NCCL goes through host memory. That costs only speed
  source: NCCL graph/paths.cc, transport/p2p.cc
  examples:
    - >-
      gpu01:71:92 [0] NCCL INFO P2P is disabled between connected GPUs 1 and 0. You can repress this message with
      NCCL_IGNORE_DISABLED_P2P=1.

- id: harmless.retry
  text: [retrying]
  match: NCCL|socket
  unless: exceeded|timed out|No route|unreachable
  summary: A connection was retried, which is normal while ranks start
  source: NCCL misc/socket.cc, misc/ibvwrap.cc
  examples: ["gpu01:71:92 [0] NCCL INFO Call to connect returned Connection refused, retrying"]

- id: harmless.fabric_event
  text:
    - client reregistration
    - GID table change
    - "event : port active"
    - "event: port active"
    - SM change
    - P_Key change
    - LID change
  match: async|NET/IB
  summary: The fabric announced a routine change
  source: NCCL transport/net_ib.cc
  examples:
    - "NCCL WARN NET/IB : Got async event : client reregistration"
    - "NCCL WARN NET/IB : mlx5_0:1 GID table changed"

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
  summary: The framework prints this on healthy nodes too
  source: TensorFlow; PyTorch; vLLM
  examples:
    - >-
      [W socket.cpp:426] [c10d] The server socket cannot be initialized on [::]:29500 (errno: 97 - Address family not
      supported by protocol).

- id: harmless.xid
  text: ["Xid (", Xid=, " Xid "]
  xid: corrected
  match: '\bXid(?: \([^)]*\): |[= ])\d{1,4}\b|SXid \(.*Non-?fatal'
  summary: The GPU or switch corrected an error by itself. It matters only if it keeps coming
  source: NVIDIA's Xid catalogue
  examples: ["nvidia-nvswitch0: SXid (PCI:0000:05:00.0): 12028, Non-fatal, Link 32 egress non-posted PRIV error"]

- id: harmless.no_cross_memory_attach
  text: ["Read -1, expected"]
  summary: >-
    Open MPI may not read other processes' memory here, as in most containers, and copies through /dev/shm instead
  source: Open MPI's shared-memory transport
  examples: ["[gpu01:04711] Read -1, expected 4096, errno = 1"]
