---
# What a failure does to the other ranks, and then errors that nothing above explains. None of it names a cause.

- id: fallout.peer_gone
  text:
    - Connection closed by remote peer
    - Connection reset by peer
    - Connection closed by peer
    - remote process exited
    - Broken pipe
    - Horovod has been shut down
    - failed to recv, got 0 bytes
    - Socket recv failed while polling
  unless: NCCL INFO|sshd
  summary: A connection closed because the rank at its other end had already failed
  source: NCCL misc/socket.cc; Gloo; Horovod; PyTorch
  examples: ["gpu02:71:92 [0] misc/socket.cc:50 NCCL WARN socketProgress: Connection closed by remote peer gpu01<4711>"]

- id: fallout.watchdog
  text:
    - Watchdog caught collective operation timeout
    - Some NCCL operations have failed or timed out
    - watchdog got stuck
    - NCCL communicator was aborted
    - taking the entire process down
  unless: 'SeqNum=[1-4],'
  summary: A watchdog ended ranks that were waiting for another. It does not say why that one stopped
  source: PyTorch ProcessGroupNCCL.cpp
  examples:
    - >-
      [Rank 3] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=8812, OpType=ALLREDUCE) ran for 600012
      milliseconds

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
    - failed to send a keep-alive heartbeat
    - failed to shutdown the rendezvous
  blames_peer: true
  summary: A rank gave up waiting for another. It does not say why that one stopped
  source: Gloo; PyTorch c10d; NCCL ras/peers.cc; XLA; SGLang
  examples: ["[gloo/transport/tcp/unbound_buffer.cc:81] Timed out waiting 1800000ms for recv operation to complete"]

- id: fallout.result_code
  text:
    - unhandled system error
    - unhandled cuda error
    - "NCCL error in:"
    - "NCCL error: "
    - "NCCL failure "
    - "ncclInternalError:"
    - "ncclSystemError:"
    - "ncclUnhandledCudaError:"
    - "ncclInvalidUsage:"
    - "ncclRemoteError:"
    - Failed to execute operation
    - Proxy Call to rank
    - comm argument is NULL
  fallback: true
  summary: NCCL returned an error code, which alone names no cause
  source: NCCL; PyTorch; nccl-tests; vLLM
  examples: ["RuntimeError: NCCL error: unhandled system error (run with NCCL_DEBUG=INFO for details)"]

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

- id: fallout.cleanup
  text: [ibv_destroy_, ibv_dealloc_, ibv_dereg_mr, ibv_close_device, rdma_destroy_, fi_close, cuMulticastUnbind]
  match: fail|error
  unless: NCCL INFO|UCX +(?:DIAG|DEBUG)|<(?:warn|info|debug)>
  fallback: true
  summary: A resource could not be given back as the job ended, because it was still in use
  source: any user of libibverbs, librdmacm, libfabric or CUDA's multicast
  examples: ["NCCL WARN Call to ibv_dealloc_pd failed with error Device or resource busy"]

- id: fallout.transport_gave_up
  text:
    - Work Request Flushed Error
    - nvshmem initialization failed, exiting
    - nvshmem common init failed
    - nvshmem setup connections failed
    - transport create connect failed
    - connect EPS failed
    - register heap handle failed
    - aborting due to error in
    - not registered by any
    - Transfer Engine initialization failed
    - NIXL_ERR_REMOTE_DISCONNECT
    - NIXL_ERR_BACKEND
    - failed to register user buffer
    - Couldn't create IB resources
  fallback: true
  summary: A communication library passed on an earlier error, of this rank or of a peer
  source: NVSHMEM; Mooncake; NIXL; UCX; perftest
  examples: ["init.cu:nvshmemi_check_state_and_init:1080: nvshmem initialization failed, exiting"]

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

- id: fallout.launcher
  text:
    - ChildFailedError
    - "failed (exitcode:"
    - Exited with exit code
    - mpirun detected that one or more processes exited
    - mpirun noticed that process rank
    - Primary job  terminated normally
    - MPI_ABORT was invoked
    - Fatal error in MPI_Init
    - Fatal error in PMPI_Init
    - BAD TERMINATION OF ONE OF YOUR APPLICATION
    - Failed to create UCP worker
    - will now abort
    - Engine core initialization failed
    - Traceback (most recent call last)
    - Failed to invoke spank plugin stack
    - "spank: required plugin"
    - "pyxis: child "
    - "pyxis: failed to import docker image"
    - "Job step aborted: Waiting up to"
    - DUE TO TASK FAILURE
  fallback: true
  summary: The program or its launcher reported that a process had failed
  source: torchrun; Slurm; pyxis; Open MPI; MPICH; vLLM; Python
  examples:
    - "srun: error: gpu01: task 0: Exited with exit code 1"
    - "slurmstepd: error: spank: required plugin spank_pyxis.so: task_init() failed with rc=-1"

- id: fallout.xid
  text: ["Xid (", Xid=, " Xid "]
  xid: fallout
  summary: The driver cleaned up after an earlier error or a killed process
  source: NVIDIA's Xid catalogue
  examples: ["NVRM: Xid (PCI:0000:3b:00): 45, pid=4711, Ch 00000010"]

- id: error.nccl
  text: [" WARN "]
  match: 'NCCL WARN|\.(?:cu|h):\d+ WARN'
  source: NCCL
  examples: ["gpu01:71:92 [0] init.cc:1 NCCL WARN Something that no release has printed yet"]

- id: error.exception
  text:
    - "Error: "
    - "Exception: "
    - UCX  ERROR
    - "NVRM: Xid"
    - Segmentation fault
    - terminate called
    - core dumped
    - Caught signal
    - Test CUDA failure
    - "FATAL: "
    - DUE TO TIME LIMIT
  match: >-
    (?-i:\w(?:Error|Exception): |\b(?:Error|error|ERROR|FATAL|fatal): |UCX|Xid|Segm|terminate|core d|Caught|Test
    CUDA|DUE TO)
  unless: >-
    NCCL INFO|Last error|(?:mean|relative|abs\w*|val\w*|test|train\w*|squared|max)\W+error|error: [\d.]+(?:$|[ ,%])|warn
  source: Python; UCX; the kernel; the shell
  examples: ["RuntimeError: shape '[4, 8]' is invalid for input of size 31"]

- id: error.signalled
  text: [" death signal, shutting down"]
  fallback: true
  source: torchrun. What its workers report afterwards follows from it
  examples: ["Received Signals.SIGINT death signal, shutting down workers"]
