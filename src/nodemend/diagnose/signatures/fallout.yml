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
  fallback: true
  summary: The program or its launcher reported that a process had failed
  source: torchrun; Slurm; Open MPI; MPICH; vLLM; Python
  examples: ["srun: error: gpu01: task 0: Exited with exit code 1"]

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
