---
# Messages of NCCL and of the frameworks above it that belong to other areas.

- id: rdma.adapter_counts_differ
  text: [Detected mixed local Net device counts]
  unless: NCCL INFO|Ignoring due to
  shows: [failed, rdma_hardware]
  summary: Some ranks have fewer network adapters than others, so a port is down or an adapter is missing on one host
  advice: Compare the adapters that each host lists at start-up with NCCL_DEBUG=INFO.
  runner_up: "network: if the hosts differ by design; then name the adapters that all have in NCCL_IB_HCA"
  source: NCCL init.cc
  examples: ["NCCL WARN Detected mixed local Net device counts across ranks (min 4, max 8)."]

- id: rdma.failover
  text: [marked as failed. Initiating recovery, failed devices out of, Could not find a replacement QP]
  secondary: true
  summary: NCCL gave up on an RDMA adapter and tried to move its traffic to another
  advice: Check the link of that adapter and of the peer's.
  runner_up: "network: if both ports are up, and the path between them lost packets"
  cases:
    - if: [outlived]
      confidence: possible
      fatal: false
    - if: [after_error]
      confidence: possible
  source: NCCL transport/net_ib/p2p_resiliency.cc
  examples: ["NCCL WARN NET/IB: Device 1 marked as failed. Initiating recovery? yes (send comm=0x7f2a)"]

- id: rdma.no_gpu_initiated_networking
  text:
    - No GIN-capable devices found
    - No RMA-capable devices found
    - not all ranks in the communicator support GIN
    - min local net count is zero
    - WARN GIN not supported
    - WARN DOCA failure
    - WARN DOCA Error
  confidence: possible
  secondary: true
  shows: [failed]
  summary: The job needs networking that the GPU drives itself (GIN), and NCCL has no adapter that can do it
  advice: It needs a ConnectX adapter that NCCL lists at start-up, and a recent rdma-core where the job runs.
  runner_up: "peermem: if NCCL lists the adapters, but with GPUDirect RDMA disabled"
  source: NCCL gin/gin_host.cc, rma/rma_proxy.cc, dev_runtime.cc
  examples: ["gpu01:71:92 [0] gin/gin_host.cc:98 NCCL WARN No GIN-capable devices found."]

- id: peermem.gin_needs_it
  text: ["Unable to use GIN: Peermem is not supported", requires DMABUF support with GIN, GIN Symmetric register failed]
  unless: NCCL INFO
  confidence: possible
  secondary: true
  summary: NCCL's GPU-driven networking (GIN) cannot register GPU memory with the adapter
  advice: Load nvidia-peermem, or use the open GPU modules on kernel 5.12 or later for DMA-BUF.
  source: NCCL transport/net_ib/gin.cc, gin/gin_host.cc
  examples: ["NCCL WARN Unable to use GIN: Peermem is not supported, and device 0 does not support DMA-BUF."]

- id: iommu.queue_pair_fault
  text: [local work queue catastrophic error]
  confidence: possible
  secondary: true
  shows: [failed]
  summary: The adapter could not reach a buffer, as when PCIe ACS or a translating IOMMU stands between it and the GPU
  advice: If the job runs with NCCL_NET_GDR_LEVEL=LOC, boot with iommu=pt and turn ACS off on the PCIe switches.
  runner_up: "peermem: if ACS is off already"
  source: NCCL transport/net_ib.cc, with libibverbs' name for IBV_EVENT_QP_FATAL
  examples: ["NCCL WARN NET/IB : Got async event : local work queue catastrophic error"]

- id: iommu.peer_mapping
  text: [mapping of buffer object failed]
  confidence: possible
  secondary: true
  shows: [failed]
  summary: CUDA could not map one GPU's memory for another, so peer-to-peer access is offered but does not work
  advice: If the job runs with NCCL_P2P_DISABLE=1, check the IOMMU mode, ACS and the size of the GPUs' BAR1.
  runner_up: "driver: on GeForce GPUs and in VMs, where some releases offer peer access wrongly"
  source: CUDA error 205, from NCCL transport/p2p.cc
  examples: ["gpu01:71:92 [0] transport/p2p.cc:290 NCCL WARN Cuda failure 205 'mapping of buffer object failed'"]

- id: fabric_manager.import_refused
  text: [Cuda failure 800 ', cuMemExportToShareableHandle (FABRIC) failed]
  match: p2p\.cc:\d+ |FABRIC
  shows: [failed]
  summary: CUDA refused to share GPU memory over multi-node NVLink, as it does when the job may not use an IMEX channel
  advice:
    - {if: [kubernetes], say: Give the job's pods a ComputeDomain claim. NCCL_MNNVL_ENABLE=0 avoids it meanwhile.}
    - say: >-
        The job's user must be able to write to a file in /dev/nvidia-caps-imex-channels, and nvidia-imex must run.
        NCCL_MNNVL_ENABLE=0 avoids it meanwhile.
  source: NCCL transport/p2p.cc, mem_manager.cc, and its troubleshooting guide
  examples: ["gpu01:71:92 [0] transport/p2p.cc:277 NCCL WARN Cuda failure 800 'operation not permitted'"]

- id: fabric_manager.no_multicast
  text:
    - Multicast support requested for team but none
    - system does not support multimem
    - MNNVL is not supported on this system
    - NVswitch links mismatch
  confidence: possible
  secondary: true
  summary: The job asks for an NVSwitch feature that this host does not offer
  advice: On a host with NVSwitches, check Fabric Manager, and IMEX for NVLink between hosts.
  runner_up: "application: if the host has no NVSwitch, or GPUs older than Hopper"
  source: NCCL dev_runtime.cc, init.cc
  examples: ["NCCL WARN Multicast support requested for team but none available on system."]

- id: driver.nccl_needs_newer
  text:
    - NCCL cannot be captured in a graph
    - older than the minimum version (R465)
    - One-sided RMA requires CUDA driver
    - Failed to load CUDA missing symbol
    - WARN Retrieve cu
    - ROCr Driver version found is
    - Failed to load ROCr missing symbol
  unless: NCCL INFO|hsa_amd_portable
  confidence: possible
  secondary: true
  summary: The GPU driver is too old for something that NCCL needs
  advice: Upgrade the driver, or use an NCCL built for it.
  runner_up: "nccl: if the driver is recent, and NCCL was built with an old toolkit"
  source: NCCL misc/cudawrap.cc, misc/strongstream.cc, enqueue.cc; RCCL misc/rocmwrap.cc
  examples: ["gpu01:71:71 [0] misc/cudawrap.cc:112 NCCL WARN Retrieve cuMemCreate version 10020 failed with 500"]

- id: driver.nccl_query_failed
  text:
    - nvmlDeviceGetP2PStatus(
    - nvmlDeviceGetCudaComputeCapability(
    - nvmlDeviceGetCount
    - nvmlDeviceGetPciInfo() failed
    - nvmlDeviceGetIndex() failed
    - nvmlDeviceGetMinorNumber() failed
    - nvmlDeviceGetHandleBy
    - nvmlInit() failed
    - nvmlInit_v2() failed
    - ROCm SMI init failure
    - ARSMI failure
    - Failed to open topo/nodes directory
  match: '\) failed: |SMI.* failure|topo/nodes'
  unless: NCCL INFO
  confidence: possible
  fallback: true
  secondary: true
  shows: [failed]
  summary: The GPU driver did not answer NCCL's questions about the GPUs
  advice:
    - {if: [amd], say: Check that rocm-smi lists every GPU where the job runs.}
    - say: Check that `nvidia-smi topo -m` works where the job runs.
  runner_up: "hardware: if one GPU is missing, or shows errors"
  source: NCCL misc/nvmlwrap.cc; RCCL misc/rocm_smi_wrap.cc, misc/alt_rsmi.cc
  examples: ["NCCL WARN nvmlDeviceGetP2PStatus(0,1,NVML_P2P_CAPS_INDEX_READ) failed: Invalid Argument"]

- id: driver.nccl_call_failed
  text: [Cuda failure, HIP failure]
  match: "failure:? (?:\\d+ )?'(?P<reason>unknown error|initialization error)'"
  unless: NCCL INFO
  confidence: possible
  fallback: true
  secondary: true
  shows: [failed]
  summary: The GPU driver failed one of NCCL's calls without saying why ({reason})
  advice: Read the kernel log of that moment, and try a one-GPU program on each GPU.
  runner_up: "hardware: if the kernel log shows a GPU error"
  source: NCCL's CUDACHECK; CUDA errors 3 and 999
  examples: ["gpu01:71:92 [0] init.cc:342 NCCL WARN Cuda failure 999 'unknown error'"]

- id: container_runtime.incomplete_driver
  text: [named symbol not found]
  match: cudaGetDeviceCount|cuInit|initialize CUDA
  confidence: possible
  secondary: true
  summary: CUDA cannot start without a part of the driver, as when an old container toolkit leaves a new library out
  advice: Upgrade the NVIDIA container toolkit, or Docker Desktop.
  runner_up: "driver: outside a container, where the driver's libraries are of mixed versions"
  source: CUDA error 500 from cuInit, as PyTorch and ggml report it
  examples: ["RuntimeError: Unexpected error from cudaGetDeviceCount(). Error 500: named symbol not found"]

- id: driver.amd_memory_sharing
  text: [hipIpcGetMemHandle failed, hipIpcOpenMemHandle failed]
  unless: out of memory
  secondary: true
  shows: [failed, rocm]
  summary: RCCL could not share GPU memory between processes, as when ROCm and the amdgpu module expect different ways
  advice: Try HSA_ENABLE_IPC_MODE_LEGACY=0 with the kernel's own amdgpu, and 1 with AMD's, or match ROCm to the module.
  runner_up: "container_runtime: if the ranks of one host run in separate containers"
  source: RCCL transport/p2p.cc
  examples: ["gpu01:71:92 [0] transport/p2p.cc:235 NCCL WARN hipIpcGetMemHandle failed : invalid argument"]

- id: fallout.nccl_unwinding
  text:
    - Failed to CUDA calloc
    - Failed to CUDA malloc
    - Failed to CUDA host alloc
    - Error encountered progressing operation
    - "[Proxy Service] Poll failed"
    - "[Proxy Service] Failed to set"
    - "[Proxy Progress] Failed"
    - "[Rem Allocator] "
    - is in abort state
    - "commReclaim: "
    - "commDestroySync: "
    - "ncclAsyncJobComplete: "
    - communicator encountered a fatal error
    - communicator was revoked
    - The error is fatal (
    - ": socket state ("
    - ": wrong socket state"
    - ": pass NULL socket"
    - Unexpected connections are not empty
    - "'context is destroyed'"
  unless: NCCL INFO
  fallback: true
  summary: NCCL was giving up or shutting down after an earlier error
  source: NCCL include/alloc.h, proxy.cc, init.cc, misc/socket.cc
  examples: ["NCCL WARN [Service thread] Error encountered progressing operation=Connect, res=3, closing connection"]

- id: fallout.peer_silent
  text:
    - ms for recv operation to complete
    - ms for send operation to complete
    - Socket unexpectedly closed
    - failed to pass monitoredBarrier
    - Did the remote server shutdown or crash
    - flag on TCPStore
    - RAS declaring peer
    - Termination timeout for
    - stopped sending heartbeats
    - JAX distributed service detected fatal errors
    - Watchdog timeout (self.watchdog_timeout
    - NCCL operation timed out
  blames_peer: true
  summary: A rank gave up waiting for another. It does not say why that one stopped
  source: Gloo; PyTorch c10d; NCCL ras/peers.cc; XLA; SGLang
  examples: ["[gloo/transport/tcp/unbound_buffer.cc:81] Timed out waiting 1800000ms for recv operation to complete"]

- id: fallout.framework_report
  text:
    - Last NCCL warning(error) log entry
    - Last NCCL error (maybe unrelated)
    - Failed to create NCCL communicator
    - Failed to initialize NCCL communicator
    - Failed to initialize GPU clique
    - "Error invoking NCCL"
    - Set NCCL_DEBUG=WARN for detail
    - ncclCommInitRank failed
    - NCCL error(
    - "NcclError: "
    - "ncclInvalidArgument:"
    - "EngineDeadError: "
    - WorkerProc failed to start
    - Scheduler hit an exception
    - Received sigquit from a child process
  fallback: true
  summary: The framework passed on a failure of NCCL or of a worker, which alone names no cause
  source: XLA; TensorFlow; Horovod; Paddle; CuPy; PyTorch; vLLM; SGLang
  examples: ["horovod.common.exceptions.HorovodInternalError: ncclCommInitRank failed: invalid usage"]
