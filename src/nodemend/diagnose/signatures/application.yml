---
# Failures that no change to the node would mend.

- id: application.gpu_memory
  text:
    - CUDA out of memory
    - "CUDA error: out of memory"
    - "'out of memory'"
    - CUDA_ERROR_OUT_OF_MEMORY
    - cudaErrorMemoryAllocation
    - Failed to CUDA calloc
    - Failed to CUDA malloc
    - OOM when allocating tensor
    - "RESOURCE_EXHAUSTED: Out of memory"
    - CUBLAS_STATUS_ALLOC_FAILED
    - HIP out of memory
    - No available memory for the cache blocks
    - is less than desired GPU memory utilization
  unless: NCCL INFO
  summary: The job ran out of GPU memory
  advice: Use a smaller batch or model, leave room for NCCL's buffers, and check that no other process holds the GPU.
  source: PyTorch; NCCL; TensorFlow; XLA; vLLM
  examples:
    - "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB."
    - "gpu01:71:92 [0] include/alloc.h:124 NCCL WARN Cuda failure 2 'out of memory'"

- id: application.host_memory
  text:
    - oom_kill event
    - oom-kill event
    - "Out of memory: Killed process"
    - OOMKilled
    - running low on memory
    - "can't allocate memory: you tried"
    - ": Out Of Memory"
  unless: 'OOMKilled\W+false|CUDA|GPU|ibv_|NCCL'
  summary: The job ran out of host memory and was killed
  advice: Ask for more memory, or use fewer data-loader workers.
  source: Slurm; the kernel; Kubernetes; Ray; PyTorch
  examples:
    - "slurmstepd: error: Detected 1 oom_kill event in StepId=81.0. Some of the step tasks have been OOM Killed."

- id: application.duplicate_gpu
  text: [Duplicate GPU detected, Multiple Ranks are using the same GPU]
  summary: Two ranks use the same GPU
  advice: Start one rank for each GPU, and select the device from the local rank before the first collective.
  source: NCCL init.cc
  examples: ["NCCL WARN Duplicate GPU detected : rank 1 and rank 0 both on CUDA device 1b000"]

- id: application.no_such_gpu
  text: [invalid device ordinal, Invalid number of GPUs, not enough slots available]
  summary: The job asks for more GPUs or slots than it was given
  advice: Match the ranks on each host to its GPUs and to CUDA_VISIBLE_DEVICES.
  source: CUDA error 101; nccl-tests; Open MPI
  examples: ["RuntimeError: CUDA error: invalid device ordinal"]

- id: application.device_assert
  text: [device-side assert triggered, CUDA_ERROR_ASSERT]
  summary: An assertion failed in a GPU kernel, usually on an index that is out of range
  advice: Run again with CUDA_LAUNCH_BLOCKING=1 to find the call.
  source: CUDA error 710
  examples: ["RuntimeError: CUDA error: device-side assert triggered"]

- id: application.illegal_access
  text: [illegal memory access was encountered, CUDA_ERROR_ILLEGAL_ADDRESS, "CUDA error: misaligned address"]
  summary: A GPU kernel used a bad address
  advice: Run again with CUDA_LAUNCH_BLOCKING=1. Suspect the GPU only if different programs fail on the same one.
  source: CUDA errors 700 and 716
  examples: ["RuntimeError: CUDA error: an illegal memory access was encountered"]

- id: application.xid
  text: ["Xid (", Xid=, " Xid "]
  xid: application
  fatal: false
  summary: The kernel log shows a fault in a GPU program (Xid {xid})
  advice: Suspect the GPU only if different programs fail on the same one.
  source: NVIDIA's Xid catalogue
  examples: ["NVRM: Xid (PCI:0000:3b:00): 31, pid=4711, name=python, Ch 00000008, intr 00000000. MMU Fault"]

- id: application.architecture
  text:
    - no kernel image is available
    - is not compatible with the current PyTorch installation
    - CUDA_ERROR_NO_BINARY_FOR_GPU
    - "error: invalid device function"
  unless: Cuda failure
  summary: The job's build has no code for this GPU's architecture
  advice: Install a build of the framework that supports this GPU.
  source: CUDA error 209; PyTorch
  examples: ["RuntimeError: CUDA error: no kernel image is available for execution on the device"]

- id: application.mismatched_calls
  text:
    - collective mismatch error
    - Mismatched collective detected
    - Detected mismatch between collectives
    - mismatch in rank count from procs
    - has already checked in
    - expects same model across all ranks
    - Expected to have finished reduction
    - One or more tensors were submitted to be
  # Zero parameters is what a rank reads after the exchange itself has timed out.
  unless: inconsistent 0 params
  summary: The ranks did not make the same calls, or disagree about their number
  advice: Look for code that only some ranks run. TORCH_DISTRIBUTED_DEBUG=DETAIL finds it in PyTorch.
  cases:
    - if: [mixed_versions]
      secondary: true
  source: NCCL; PyTorch; Horovod
  examples: ["NCCL WARN Bootstrap Root : mismatch in rank count from procs 8 : 16"]

- id: application.port_in_use
  text: [Address already in use]
  match: Error|failed to listen
  unless: NCCL INFO|\[W
  summary: The job's port is taken, probably by an earlier run
  advice: End that run, or choose another MASTER_PORT.
  source: PyTorch c10d
  examples:
    - >-
      RuntimeError: The server socket has failed to listen on any local network address. (errno: 98 - Address already in
      use).

- id: application.python
  text:
    - "ModuleNotFoundError: "
    - "SyntaxError: "
    - "NameError: "
    - "KeyError: "
    - "IndexError: "
    - "TypeError: "
    - "AttributeError: "
    - "FileNotFoundError: "
    - "ZeroDivisionError: "
  match: '\b(?P<exception>\w+Error): '
  unless: NoneType|warn|ignor
  fallback: true
  secondary: true
  summary: The job's own code raised {exception}
  advice: The traceback above that line shows where.
  source: Python
  examples: ["ModuleNotFoundError: No module named 'flash_attn'"]
