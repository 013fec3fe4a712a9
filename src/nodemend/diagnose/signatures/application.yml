---
# Failures that no change to the node would mend.

- id: application.gpu_memory
  text:
    - CUDA out of memory
    - "CUDA error: out of memory"
    - "'out of memory'"
    - CUDA_ERROR_OUT_OF_MEMORY
    - cudaErrorMemoryAllocation
    - OOM when allocating tensor
    - "RESOURCE_EXHAUSTED: Out of memory"
    - CUBLAS_STATUS_ALLOC_FAILED
    - HIP out of memory
    - No available memory for the cache blocks
    - is less than desired GPU memory utilization
    - hipErrorOutOfMemory
    - "HIP error: out of memory"
    - "cudaMalloc failed: out of memory"
    - "[CUDA]: out of memory"
    - CUDNN_STATUS_ALLOC_FAILED
    - Out of memory error on GPU
    - Out of memory allocating
    - larger than the available KV cache memory
    - that can be stored in KV cache
    - try to increase --mem-fraction-static
    - memory capacity is unbalanced
  unless: NCCL INFO
  summary: The job ran out of GPU memory
  advice: Use a smaller batch or model, leave room for NCCL's buffers, and check that no other process holds the GPU.
  source: PyTorch; NCCL; TensorFlow; XLA; vLLM; SGLang; ggml; Triton; CuPy; Paddle
  examples:
    - "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB."
    - "gpu01:71:92 [0] include/alloc.h:124 NCCL WARN Cuda failure 2 'out of memory'"

- id: application.nccl_buffers
  text: [Failed to CUDA calloc, Failed to CUDA malloc]
  unless: NCCL WARN
  secondary: true
  summary: NCCL could not allocate its buffers on the GPU, nearly always because the job has filled it
  advice: Leave a GiB or two of each GPU free. With NCCL_DEBUG=WARN, the line before this one gives CUDA's reason.
  source: NCCL include/alloc.h, as a framework repeats it without the line that gives the reason
  examples: [Failed to CUDA calloc 10485760 bytes]

- id: application.host_memory
  text:
    - oom_kill event
    - oom-kill event
    - "Out of memory: Killed process"
    - OOMKilled
    - running low on memory
    - "can't allocate memory: you tried"
    - ": Out Of Memory"
    - Exceeded job memory limit
    - Exceeded step memory limit
    - Memory cgroup out of memory
    - out-of-memory handler
  unless: OOMKilled\W+false|CUDA|GPU|ibv_|NCCL|NVRM|NVML|amdgpu|\bhip|cuMem
  shows: [rank_ended]
  summary: The job ran out of host memory and was killed
  advice:
    - {if: [kubernetes], say: "Raise the pod's memory limit, or use fewer data-loader workers."}
    - {if: [slurm], say: "Ask for more memory (--mem), or use fewer data-loader workers."}
    - {if: [docker], say: "Raise the container's --memory, or use fewer data-loader workers."}
    - say: Give the job more memory, or use fewer data-loader workers.
  source: Slurm; the kernel; Kubernetes; Ray; PyTorch
  examples:
    - "slurmstepd: error: Detected 1 oom_kill event in StepId=81.0. Some of the step tasks have been OOM Killed."

- id: application.allocation_refused
  text: ["std::bad_alloc", "MemoryError: Unable to allocate", Failed to malloc, "Unrecoverable error detected: malloc"]
  unless: cuda|rmm
  fallback: true
  secondary: true
  summary: A process was refused host memory
  advice: Give the job more memory, and check `ulimit -v` and the size that the program asked for.
  source: the C++ library; NumPy; NCCL include/alloc.h, misc/utils.cc
  examples: ["terminate called after throwing an instance of 'std::bad_alloc'"]

- id: application.duplicate_gpu
  text: [Duplicate GPU detected, Multiple Ranks are using the same GPU]
  summary: Two ranks use the same GPU
  advice: Start one rank for each GPU, and select the device from the local rank before the first collective.
  source: NCCL init.cc
  examples: ["NCCL WARN Duplicate GPU detected : rank 1 and rank 0 both on CUDA device 1b000"]

- id: application.no_such_gpu
  text:
    - invalid device ordinal
    - Invalid number of GPUs
    - not enough slots available
    - Invalid device id
    - GPUs exceeds the total number of available
    - is larger than the number of available GPUs
    - But your machine only has
    - CUDA_ERROR_INVALID_DEVICE
  # While CUDA starts, the program has not yet named a GPU.
  unless: NCCL INFO|cuInit|GetDeviceCount|initialize CUDA
  summary: The job asks for more GPUs or slots than it was given
  advice:
    - if: [slurm]
      say: >-
        Match the ranks on each host to its GPUs. --gpus-per-task and --gpu-bind hide a rank's neighbours from NCCL;
        ask with --gpus-per-node instead.
    - {if: [amd], say: Match the ranks on each host to its GPUs and to HIP_VISIBLE_DEVICES.}
    - say: Match the ranks on each host to its GPUs and to CUDA_VISIBLE_DEVICES.
  cases:
    # The samples print CUDA's reason on a line of its own.
    - if: [driver.cannot_count_gpus]
      as: fallout
      summary: CUDA could not count the GPUs
  source: CUDA error 101; nccl-tests; Open MPI; PyTorch; Lightning; vLLM
  examples: ["RuntimeError: CUDA error: invalid device ordinal"]

- id: application.device_assert
  text:
    - device-side assert triggered
    - CUDA_ERROR_ASSERT
    - Assertion `srcIndex
    - "vectorized_gather_kernel: block"
    - cudaErrorAssert
  summary: An assertion failed in a GPU kernel, usually on an index that is out of range
  advice:
    - &serialise_amd {if: [amd], say: Run again with AMD_SERIALIZE_KERNEL=3 to find the call.}
    - say: Run again with CUDA_LAUNCH_BLOCKING=1 to find the call.
  source: CUDA error 710
  examples: ["RuntimeError: CUDA error: device-side assert triggered"]

- id: application.illegal_access
  text:
    - illegal memory access was encountered
    - CUDA_ERROR_ILLEGAL_ADDRESS
    - "CUDA error: misaligned address"
    - cudaErrorIllegalAddress
    - CUDA_ERROR_MISALIGNED_ADDRESS
    - illegal instruction was encountered
    - Memory access fault by GPU node
    - HSA_STATUS_ERROR_MEMORY_APERTURE_VIOLATION
  summary: A GPU kernel used a bad address or instruction
  advice:
    - *serialise_amd
    - say: Run again with CUDA_LAUNCH_BLOCKING=1. Suspect the GPU only if different programs fail on the same one.
  source: CUDA errors 700, 715 and 716; ROCr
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
    - CUDA_ERROR_NO_BINARY_FOR_GPU
    - NoKernelImageForDevice
    - hipErrorNoBinaryForGpu
    - No compatible code objects found
    - invalid device function
    - InvalidDeviceFunction
    - named symbol not found
    - device kernel image is invalid
    - CUDA_ERROR_INVALID_PTX
    - PTX JIT compilation failed
    - _STATUS_ARCH_MISMATCH
    - HSA_STATUS_ERROR_INVALID_ISA
    - No such file or directory for GPU arch
    - Illegal seek for GPU arch
    - has no device code compatible with
    - compiled without support for the current GPU
    - ", but was built for sm"
    - Unsupported gpu architecture
    - "): Unsupported architecture"
    - for a compute capability less than CUDA device capability
    - Unknown CUDA arch
    - is not defined for option 'gpu-name'
    - invalid value for --gpu-architecture
    - Unsupported .version
    - requires .target sm_
    - does not support .target sm_
    - computeCapability not supported
    - too old to be supported by the triton GPU compiler
    - only supports Ampere GPUs or newer
    - only supported on GPUs with compute capability
    - is not supported for the current GPU
    - requires GPUs with sm75 or higher
  # While CUDA starts, the missing symbol is the driver's own.
  unless: (?:Cuda|HIP) failure|NCCL INFO|cuInit|cudaGetDeviceCount|initialize CUDA|cuGetProcAddress
  shows: [no_gpu_code]
  summary: The job's build has no code for this GPU's architecture
  advice: &rebuild
    - if: [amd]
      say: Install a build for this GPU's gfx target, which rocminfo shows, or rebuild with it in PYTORCH_ROCM_ARCH.
    - say: >-
        Install a build that supports this GPU (`nvidia-smi --query-gpu=compute_cap --format=csv`), or rebuild for it
        with a CUDA toolkit that knows it.
  cases:
    - &other_code_ran
      if: [outlived]
      as: harmless
      summary: Part of the job's build has no code for this GPU, and the job ran without that part
  source: CUDA errors 98, 200, 209, 218 and 500; HIP; rocBLAS; nvcc; ptxas; NVRTC; PyTorch; Triton; ggml; vLLM;
    DeepGEMM
  examples:
    - "RuntimeError: Assertion error (attention.hpp:159): Unsupported architecture"
    - "RuntimeError: No compiled cutlass_scaled_mm for a compute capability less than CUDA device capability: 120"
    - "RuntimeError: CUDA error: no kernel image is available for execution on the device"
    - "RuntimeError: HIP error: invalid device function"
    - "ptxas fatal   : Value 'sm_120' is not defined for option 'gpu-name'"
    - "mmq.cuh:2589: ERROR: CUDA kernel mul_mat_q has no device code compatible with CUDA arch 520."

- id: nccl.built_for_other_gpu
  text: [Cuda failure, HIP failure]
  match: >-
    failure:? (?:\d+ )?'(?P<reason>invalid device function|no kernel image|named symbol not found|invalid kernel
    file|device kernel image is invalid|a PTX JIT compilation failed|hipError(?:NoBinaryForGpu|InvalidDeviceFunction))
  unless: NCCL INFO
  as: application
  shows: [no_gpu_code]
  summary: "The job's NCCL was built without code for this GPU ({reason})"
  advice:
    - {if: [amd], say: "Use an RCCL, or a framework that bundles one, built for this GPU's gfx target."}
    - say: Use an NCCL, or a framework that bundles one, built for this GPU. From source, name it in NVCC_GENCODE.
  source: NCCL and RCCL enqueue.cc
  examples:
    - "gpu01:71:71 [0] enqueue.cc:102 NCCL WARN Cuda failure 'invalid device function'"
    - "gpu01:71:71 [0] enqueue.cc:1556 NCCL WARN Cuda failure 500 'named symbol not found'"

- id: application.architecture_warning
  text:
    - is not compatible with the current PyTorch installation
    - CCs this version of PyTorch was built for
    - PyTorch no longer supports this GPU
    - Minimum and Maximum cuda capability supported
    - not built with CUDA kernel binaries compatible
    - The minimum required Cuda capability is
    - ptxas does not support CC
    - is not yet supported in this version of the container
  summary: The framework warns that it was not built for this GPU
  advice: *rebuild
  cases: [*other_code_ran]
  source: PyTorch cuda/__init__.py; TensorFlow gpu_device.cc; XLA; the entry point of NVIDIA's images
  examples: [NVIDIA H100 PCIe with CUDA capability sm_90 is not compatible with the current PyTorch installation.]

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
    - mismatch in info from procs
    - caused by a collective mismatch
    - op.preamble.length
    - distributed collective mismatch
    - symmetric registration check failed
    - appears not to match
    - Mismatched ALLREDUCE tensor
    - Expected to mark a variable ready only once
    - to self without a matching
  # Zero parameters is what a rank reads after the exchange itself has timed out.
  # Absurd counts come from another NCCL.
  unless: inconsistent 0 params|from procs.*(?:\d{7}|-\d)
  summary: The ranks did not make the same calls, or disagree about their number
  advice: Look for code that only some ranks run. TORCH_DISTRIBUTED_DEBUG=DETAIL finds it in PyTorch.
  cases:
    - if: [mixed_versions]
      secondary: true
  source: NCCL; Gloo; PyTorch; Horovod
  examples:
    - "NCCL WARN Bootstrap Root : mismatch in rank count from procs 8 : 16"
    - "Bootstrap Root : mismatch in info from procs, nranks 8 vs 16, nroots 1 vs 1, iroot 0 vs 0"
    - "[enforce fail at gloo/transport/tcp/pair.cc:446] op.preamble.length <= op.nbytes. 4096 vs 8"

- id: application.nccl_misuse
  text:
    - Attempt to use communicator before
    - Invalid rank requested
    - exceeds ndev=
    - mismatchs with NCCL device
    - is not a valid pointer
    - (root should be in the 0..
    - invalid reduction operation
    - not in a group call
    - has already been destroyed
    - corrupted comm object detected
    - argument not initialized via NCCL_
    - mixing different streams within a group
    - must either be all uncaptured or all captured
    - Blocking and nonblocking communicators are not allowed
    - Too many aggregated operations
    - Too many async operations in progress
    - FP8 reduction support begins with
    - improper usage of ncclCommInitRank
    - Window address must be suitably aligned
    - does not satisfy symmetric registration
    - not supported for NCCL process group
    - not supported by NCCL
  unless: NCCL INFO|(?<![0-9a-f]) has already been destroyed
  secondary: true
  summary: The program called NCCL in a way that it does not allow
  advice: The message names the call or argument.
  source: NCCL init.cc, group.cc, enqueue.cc, misc/argcheck.cc; PyTorch; XLA
  examples:
    - "gpu01:71:71 [0] init.cc:1720 NCCL WARN Invalid rank requested : 8/8"
    - "NCCL WARN AllReduce : sendbuff allocated on device 0 mismatchs with NCCL device 1"

- id: application.cuda_misuse
  text:
    - not permitted when stream is capturing
    - due to a previous error during capture
    - invalid configuration argument
    - too many resources requested for launch
    - Cannot re-initialize CUDA in forked subprocess
    - "out of resource: shared memory"
    - uses too much shared data
    - peer mapping resources exhausted
  unless: NCCL INFO
  summary: The program asked CUDA for something that it does not allow, or that this GPU is too small for
  advice: The traceback shows the call. Shared memory in such a message is the GPU's own, not /dev/shm.
  source: CUDA errors 9, 701, 711, 900 and 901; PyTorch; Triton; ptxas
  examples:
    - "NCCL WARN Cuda failure 'operation not permitted when stream is capturing'"
    - "OutOfResources: out of resource: shared memory, Required: 131072, Hardware limit: 101376."

- id: application.nvshmem_use
  text:
    - NVSHMEM device library version does not match
    - Bootstrap unable to load '
    - NVSHMEM requires the same number of PEs
    - NVSHMEM_SYMMETRIC_SIZE environment variable)
    - API called before nvshmem_init
    - "status: 2 cuMemCreate failed"
    - PCIe GPUs only have pairwise NVLink
  summary: NVSHMEM or DeepEP is installed or called wrongly, or its heap does not fit in GPU memory
  advice: Build and run with one NVSHMEM, put its plugins on the library path, and check the ranks and the heap's size.
  source: NVSHMEM init.cu, bootstrap_loader.cpp, mem_heap.cpp; DeepEP
  examples: [NVSHMEM device library version does not match with NVSHMEM host library version]

- id: application.efa_setting
  text:
    - EFA device has no rdma-read capability
    - EFA provider is operating in a condition
    - env variable detected! The use of this variable
    - FI_EFA_USE_HUGE_PAGE has been set to
    - is too small to hold incoming messages
  shows: [efa]
  summary: libfabric ended the job because one of its FI_EFA settings does not suit this instance or program
  advice: Change the variable that the message names. A program that forks needs FI_EFA_FORK_SAFE=1.
  source: libfabric efa_rdm_util.c, efa_env.c, efa_fork_support.c
  examples: ["FI_EFA_USE_DEVICE_RDMA=1 was set by user, but EFA device has no rdma-read capability."]

- id: application.launch_settings
  text:
    - "using env:// rendezvous: environment variable"
    - Default process group has not been initialized
    - initialize the default process group twice
    - "error: unrecognized arguments"
    - "error: the following arguments are required"
    - must be divisible by tensor parallel size
    - is not equal to micro_batch_per_gpu
    - is not divisible by tensor_model_parallel_size
    - "can't open file '"
    - HSA_NO_SCRATCH_RECLAIM=1 must be set
  summary: The job was started with wrong or missing arguments or variables
  advice: The message names the setting.
  source: PyTorch; argparse; Python; vLLM; DeepSpeed; Megatron; RCCL
  examples: ["train.py: error: unrecognized arguments: --local-rank=1"]

- id: application.slurm_request
  text:
    - Invalid generic resource (gres) specification
    - Requested node configuration is not available
    - More processors requested than permitted
    - Memory specification can not be satisfied
    - CPU binding outside of job step allocation
    - Unable to satisfy cpu bind request
    - Unable to layout tasks on given cpus
    - Invalid partition name specified
    - Invalid account or account/partition
    - Job violates accounting/QOS policy
  secondary: true
  summary: Slurm refused what the job or its step asks for
  advice: >-
    Compare the request with `scontrol show node`. A job submitted from inside another inherits that one's SLURM_*
    variables.
  source: Slurm common/slurm_errno.c, plugins/task/affinity
  examples: ["srun: error: Task launch for StepId=81.0 failed on node gpu05: Unable to satisfy cpu bind request"]

- id: application.ray_request
  text:
    - No available node types can fulfill resource request
    - "Version mismatch: The cluster was started with"
    - exceeds the total number of available GPUs in the placement group
    - Ray does not allocate any GPUs on the driver node
    - ObjectStoreFullError
  secondary: true
  summary: The job asks for more than its Ray cluster has, or runs another Ray or Python than the cluster
  advice: Compare the request with `ray status`, and run the same environment on every node.
  cases:
    # The autoscaler says so while nodes are still joining.
    - if: [outlived]
      as: harmless
      summary: The job waited for Ray to find resources, and then ran
  source: Ray's autoscaler, _private/utils.py and exceptions.py; vLLM
  examples: ["Error: No available node types can fulfill resource request {'GPU': 16.0}."]

- id: application.no_such_command
  text: ["error: execve(): ", "enroot-switchroot: failed to execute"]
  unless: '\(\): +\S+/slurm_script: (?:No such|Permission|Stale)'
  secondary: true
  summary: The job's command or its interpreter is missing, or cannot be run
  advice: Check the path where the task runs, which under a container is inside the image.
  source: Slurm slurmstepd/task.c; enroot bin/enroot-switchroot.c
  examples: ["slurmstepd: error: execve(): torchrun: No such file or directory"]

- id: application.image
  text:
    - " returned error code: 40"
    - "[ERROR] Invalid image"
    - "[ERROR] No such file or directory: "
    - Image architecture doesn't match
    - Unknown NVIDIA driver capability
    - "--container-mounts: "
    - "enroot-mount: failed to mount: "
    - could not open image
    - "mount source "
    - "the image's architecture ("
  match: >-
    \[ERROR\] (?:URL|Invalid image|Image arch|Unknown NVIDIA)|pyxis: .*(?:\[ERROR\] No such|-mounts:)|enroot-mount: .*No
    such file|FATAL: .*(?:could not open image|doesn't exist|architecture)
  unless: 'failed to mount: /(?:dev/|sys/|proc/|(?:usr|run)/\S*nvidia)'
  summary: The job names an image, a mount or a capability that does not exist, or that it may not have
  advice: Check the image's name, the registry's credentials, and that each mount's source exists on every node.
  source: enroot src/docker.sh, src/runtime.sh, bin/enroot-mount.c; pyxis args.c; Apptainer internal/pkg/runtime
  examples:
    - "pyxis:     [ERROR] URL https://registry.example/v2/app/manifests/1 returned error code: 401 Unauthorized"
    - "FATAL:   container creation failed: while mounting /data: mount source /data doesn't exist"

- id: application.libraries
  text:
    - "undefined symbol: _Z"
    - "undefined symbol: __nvJitLink"
    - "undefined symbol: iJIT_"
    - version `GLIBCXX_
    - version `CXXABI_
    - Torch not compiled with CUDA enabled
    - mismatches the version that was used to compile
    - does not match the version torch was compiled with
    - were compiled with different CUDA
    - Loaded runtime CuDNN library
    - cuDNN version incompatibility
    - Could not load library libcudnn
    - Error building extension
    - Ninja is required to load
    - CUDA_HOME environment variable is not set
    - libdevice not found at
    - "ImportError: libcud"
    - "ImportError: libcublas"
    - "ImportError: libcusparse"
    - "ImportError: cannot import name"
  # Such a library that fails on the host's own, or on NCCL, is for another signature.
  unless: warn|NCCL INFO|libcuda\.so|libnvidia|libnccl|\.singularity\.d
  fallback: true
  secondary: true
  summary: The job's own libraries are missing, or were built for other versions of each other
  advice: Install the framework, its extensions and its CUDA libraries together, in a fresh environment.
  source: the dynamic loader; PyTorch; DeepSpeed; TensorFlow; XLA
  examples:
    - "ImportError: /venv/flash_attn_2_cuda.so: undefined symbol: _ZN3c104cuda9SetDeviceEi"
    - "ImportError: libcudnn.so.9: cannot open shared object file: No such file or directory"

- id: application.transport_without_gpu
  text:
    - VRAM memory is detected as host by UCX
    - EFA Provider requires GDRCopy, but it was disabled
    - NVSHMEM is disabled during compilation
    - NVSHMEM is disable during compilation
    - but not compiled with DMA-BUF support
    - but GTL library is not linked
  shows: [transport_without_gpu]
  summary: The job's communication library was built without the GPU support that the job needs
  advice: Use a build of it that supports these GPUs.
  source: NIXL ucx_utils.cpp; NVSHMEM; DeepEP; aws-ofi-nccl; Cray MPICH
  examples:
    - "MPIDI_CRAY_init: GPU_SUPPORT_ENABLED is requested, but GTL library is not linked"
    - "ucx_utils.cpp:570] VRAM memory is detected as host by UCX. UCX is likely not configured with CUDA support."

- id: application.model
  text:
    - shapes cannot be multiplied
    - must match the size of tensor
    - Sizes of tensors must match
    - expects each tensor to be equal size
    - Error(s) in loading state_dict
    - Expected all tensors to be on the same device
    - expected scalar type
    - modified by an inplace operation
    - does not require grad and does not have a grad_fn
    - backward through the graph a second time
    - loss scale already at minimum
    - Minimum loss scale reached
    - found NaN in local
    - returned nan values in its
    - probability tensor contains either
  fallback: true
  secondary: true
  summary: The job's tensors have the wrong shape, type or device, or its numbers diverged
  advice: The traceback shows where. Suspect a GPU only if NaNs keep coming from the same one.
  source: PyTorch; DeepSpeed; Megatron; fairseq
  examples: ["RuntimeError: mat1 and mat2 shapes cannot be multiplied (8x512 and 768x768)"]

- id: application.data
  text:
    - PytorchStreamReader failed
    - PytorchStreamWriter failed
    - "UnpicklingError: "
    - "SafetensorError: "
    - "UnidentifiedImageError: "
    - "JSONDecodeError: "
    - "GatedRepoError: "
    - "RepositoryNotFoundError: "
    - couldn't connect to 'https://huggingface.co'
    - "[Errno 122] Disk quota exceeded"
    - "No space left on device: '/"
  unless: warn|/dev/shm
  fallback: true
  secondary: true
  summary: The job could not fetch, read or write its own files
  advice: Check the file that the message names, and the space and quota where it lies.
  source: PyTorch; Python; safetensors; Pillow; huggingface_hub
  examples: ["RuntimeError: PytorchStreamReader failed reading zip archive: failed finding central directory"]

- id: application.process_limits
  text:
    - Too many open files
    - received 0 items of ancdata
    - can't start new thread
    - Thread creation failed
    - pthread_create failed
  unless: NCCL INFO|not permitted|inotify|fsnotify|level=|systemd|slurmd|kubelet
  summary: The job reached its limit on open files or on threads
  advice:
    - {if: [docker], say: "Raise the container's --ulimit nofile and --pids-limit, or use fewer workers."}
    - say: Raise `ulimit -n` and `ulimit -u` in the job, or use fewer workers.
  source: the C library; Python; PyTorch; NCCL include/checks.h, misc/socket.cc
  examples:
    - "NCCL WARN socketTryAccept: Accept failed: Too many open files"
    - "NCCL WARN Call to pthread_create failed: Resource temporarily unavailable"

- id: application.port_in_use
  text: [Address already in use]
  match: Error|failed to listen|EADDRINUSE
  unless: NCCL INFO|\[W
  summary: The job's port is taken, probably by an earlier run
  advice: End that run, or choose another MASTER_PORT.
  source: PyTorch c10d
  examples:
    - >-
      RuntimeError: The server socket has failed to listen on any local network address. (errno: 98 - Address already in
      use).

- id: application.nccl_port_in_use
  text: [Call to bind failed]
  match: Address already in use
  unless: NCCL INFO
  as: harmless
  summary: A port that NCCL wanted is taken. That is usually the RAS port, and the job goes on without it
  cases:
    - if: [failed, not initialised]
      as: application
      confidence: possible
      secondary: true
      summary: A port that NCCL wanted is taken. That ends a job only if it is the one in NCCL_COMM_ID
      advice: End the earlier run, or choose another port.
  source: NCCL misc/socket.cc, ras/client_support.cc
  examples: ["gpu01:71:92 [0] misc/socket.cc:398 NCCL WARN Call to bind failed: Address already in use"]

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
    - "UnboundLocalError: "
    - "RecursionError: "
    - "IndentationError: "
    - "UnicodeDecodeError: "
    - "IsADirectoryError: "
    - "FileExistsError: "
  match: '\b(?P<exception>\w+Error): '
  unless: NoneType|warn|ignor|/dev/shm|/psm_
  fallback: true
  secondary: true
  summary: The job's own code raised {exception}
  advice: The traceback above that line shows where.
  source: Python
  examples: ["ModuleNotFoundError: No module named 'flash_attn'"]
