---
- id: driver.version_mismatch
  text:
    - Driver/library version mismatch
    - "NVRM: API mismatch"
    - LibRmVersionMismatch
    - LIB_RM_VERSION_MISMATCH
    - does not match DSO version
    - NVML/RM version mismatch
  confidence: certain
  summary: >-
    The driver's libraries and its loaded kernel module have different versions, as after an upgrade without a reboot
  advice:
    - if: [container]
      say: >-
        If nvidia-smi fails on the host too, reboot it. If not, recreate the container, and remove any driver libraries
        that its image holds.
    - say: Reboot, or reload the NVIDIA modules once nothing uses the GPUs.
  cases:
    # A program that only probed, or fell back to something else, goes on.
    - &survived
      if: [outlived]
      confidence: possible
  source: NVML; the NVIDIA kernel module; TensorFlow
  examples:
    - "Failed to initialize NVML: Driver/library version mismatch"
    - "NVRM: API mismatch: the client has the version 535.161.07, but"

- id: driver.unsupported_combination
  text:
    - unsupported display driver / cuda driver combination
    - CUDA_ERROR_SYSTEM_DRIVER_MISMATCH
    - cudaErrorSystemDriverMismatch
    - forward compatibility was attempted on non supported HW
    - COMPAT_NOT_SUPPORTED_ON_DEVICE
    - error 803
    - error 804
    - cudaErrorCompatNotSupportedOnDevice
    - "error: 803"
    - "error: 804"
    - "failure: 803"
    - "failure: 804"
    - returned 803
    - returned 804
    - ERROR (803)
    - ERROR (804)
  match: 'forward compat|COMPAT_?NOT|DRIVER_?MISMATCH|display driver|\bcu(?:da|Init).{0,200}\b80[34]\b(?!\.\d)'
  summary: The libcuda that the job loads does not match the kernel module (CUDA error 803 or 804)
  advice: If the driver was upgraded, reboot. Otherwise take the cuda-compat libraries off the job's library path.
  cases: [*survived]
  source: CUDA errors 803 and 804
  examples:
    - >-
      RuntimeError: Unexpected error from cudaGetDeviceCount(). Error 803: system has unsupported display driver / cuda
      driver combination

- id: driver.too_old
  text:
    - CUDA driver version is insufficient
    - NVIDIA driver on your system is too old
    - CUDA Driver version found is
    - cudaErrorInsufficientDriver
    - compiled with an unsupported toolchain
    - requires a newer CUDA driver
    - container was built for NVIDIA Driver Release
    - CUDA_ERROR_UNSUPPORTED_PTX_VERSION
    - cudaErrorUnsupportedPtxVersion
    - CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER
    - cudaErrorCallRequiresNewerDriver
    - API call is not supported in the installed CUDA driver
    - "CUDA initialization failure with error: 35"
    - "cudart init failure: 35"
    - cudaGetDeviceCount returned 35
  unless: NCCL INFO|Cuda failure.*API call is not supported
  summary: The driver is older than the job's CUDA needs, or the job cannot see a driver at all
  advice: Upgrade the driver, or use builds (framework, NCCL, image) for the CUDA version that nvidia-smi shows.
  runner_up: "container_runtime: if the job runs in a container in which nvidia-smi does not work"
  cases:
    - *survived
    - if: [container_without_driver]
      secondary: true
  source: CUDA errors 35, 36 and 222; PyTorch; TensorRT; NCCL
  examples:
    - "RuntimeError: The NVIDIA driver on your system is too old (found version 11040)."
    - "misc/strongstream.cc:60 NCCL WARN Cuda failure 'CUDA driver version is insufficient for CUDA runtime version'"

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

- id: driver.image_requirement
  text: ["requirement error: unsatisfied condition", "requirements not met: unsatisfied condition"]
  summary: The image requires a newer driver, or another kind of GPU, than this host has
  advice: Upgrade the driver, or use an image for the CUDA version that nvidia-smi shows.
  source: libnvidia-container; the NVIDIA container toolkit
  examples: ["nvidia-container-cli: requirement error: unsatisfied condition: cuda>=12.4, please update your driver"]

- id: driver.not_loaded
  text:
    - couldn't communicate with the NVIDIA driver
    - NVIDIA-SMI has failed
    - Unable to load the kernel module 'nvidia
    - Failed to load the NVIDIA kernel module
    - Failed to insert module 'nvidia'
    - Driver Not Loaded
    - DriverNotLoaded
    - DRIVER_NOT_LOADED
    - "error: driver error: "
    - Module nvidia not found
    - could not insert 'nvidia'
    - could not insert 'nvidia_uvm'
    - could not insert 'nvidia_current'
    - Failed to query NVIDIA devices
    - "NVRM: No NVIDIA GPU found"
    - No NVIDIA devices probed
    - /var/lib/dkms/nvidia/
    - See /var/log/nvidia-installer.log for details
    - Module nvidia-uvm not found
    - Module nvidia_uvm not found
    - Module nvidia-current not found
    - error validating driver installation
  unless: /var/lib/dkms/(?!.*make\.log)|AMDSMI|kfd driver
  summary: The NVIDIA kernel module is not loaded
  advice:
    - if: [kubernetes]
      say: >-
        Under the GPU Operator, read the log of the node's driver pod. Otherwise the module may not have been built for
        the node's kernel (`dkms status`), or Secure Boot may reject it.
    - say: After a kernel upgrade it may not have been built (`dkms status`), or Secure Boot may reject it.
  runner_up: "hardware: if lspci shows no GPU"
  cases:
    - if: [outlived]
      confidence: possible
    # Programs that run on either vendor's GPUs look for NVIDIA's first.
    - if: [amd]
      confidence: possible
  source: nvidia-smi; NVML; libnvidia-container; modprobe; TensorFlow; the GPU Operator's validator
  examples:
    - NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.
    - "nvidia-container-cli: initialization error: nvml error: driver not loaded: unknown."
    - "ERROR: An error occurred while building kernel modules. See /var/log/nvidia-installer.log for details."

- id: driver.module_rejected
  text:
    - unsigned module is rejected
    - module with unavailable key is rejected
    - unsigned module loading is restricted
    - Failed to start NVIDIA Persistence Daemon
    - Failed to start nvidia-persistenced
  confidence: possible
  secondary: true
  summary: The GPU driver may not have loaded at boot, as when Secure Boot rejects a module that is not signed
  advice: Check `lsmod` and `mokutil --sb-state`. Enrol the key that signs the module, or install signed packages.
  cases:
    - if: [outlived]
      as: harmless
      summary: A module or service did not start at boot, and the job ran
  source: the kernel's module/signing.c and lockdown.c; systemd
  examples: ["[    5.204113] Loading of unsigned module is rejected"]

- id: driver.no_device_file
  text: [error gathering device information, "Error: stat /dev/"]
  match: /dev/(?:nvidia|kfd)
  summary: The container is to get a GPU device file that the host does not have
  advice:
    - {if: [amd], say: "Load amdgpu on the host, which makes /dev/kfd. Docker Desktop cannot pass it on."}
    - say: Load the driver on the host, and make its device files with `nvidia-modprobe -c 0 -u`.
  runner_up: "container_runtime: if the host has the file, and the engine runs in a VM or a snap"
  source: dockerd; Podman
  examples:
    - 'error gathering device information while adding custom device "/dev/nvidia-uvm": no such file or directory'

- id: driver.no_uvm
  text: [Kernel module nvidia_uvm is not loaded, /dev/nvidia-uvm]
  match: 'not loaded|/dev/nvidia-uvm[^-\w]{0,3}.{0,30}(?:No such (?:file|device)|Input/output error|ENOENT|\bEIO)'
  unless: gathering device|CDI|uvm-tools|nvidia-container-cli
  secondary: true
  summary: The nvidia_uvm module or its device file is missing, and CUDA cannot start without them
  advice: Run `nvidia-modprobe -c 0 -u` on the host, now and at every boot. A container cannot load it.
  cases:
    - if: [outlived]
      as: harmless
      summary: nvidia_uvm was not loaded as the job started, and the job ran
  source: enroot conf/hooks/98-nvidia.sh; ls; strace
  examples:
    - "[WARN] Kernel module nvidia_uvm is not loaded. Make sure the NVIDIA device driver is installed and loaded."

- id: driver.not_built
  text:
    - Could not resolve Linux kernel version
    - Unable to find the kernel source tree
  summary: The NVIDIA kernel module could not be built for the running kernel
  advice: Install the running kernel's headers, or boot a kernel whose headers the repositories still have.
  source: NVIDIA's driver container; nvidia-installer, from memory
  examples: [Could not resolve Linux kernel version]

- id: driver.amd_not_loaded
  text:
    - ROCk module is NOT loaded
    - amdgpu not found in modules
    - Module amdgpu not found
    - could not insert 'amdgpu'
    - Fatal error during GPU init
    - NOT added due to errors
    - /var/lib/dkms/amdgpu/
  unless: /var/lib/dkms/(?!.*make\.log)
  secondary: true
  summary: The amdgpu kernel module is not loaded, or could not start a GPU
  advice: Check `dkms status` and `journalctl -k -g amdgpu`, and that amdgpu is not blacklisted and has its firmware.
  runner_up: "hardware: if it starts all GPUs but one"
  cases:
    - if: [nvidia]
      confidence: possible
    - if: [outlived]
      confidence: possible
  source: Linux amdgpu_kms.c and amdkfd; rocminfo and rocm-smi, from memory; modprobe; dkms
  examples: ["ROCk module is NOT loaded, possibly no GPU devices"]

- id: driver.amd_denied
  text: [Unable to open /dev/kfd, "/dev/kfd: Permission denied", kfd driver not loaded, permissions not set up properly]
  match: /dev/kfd|kfd driver|render
  secondary: true
  summary: The job cannot open /dev/kfd, through which ROCm reaches every GPU
  advice: Load amdgpu, and put the user in the group that owns /dev/kfd and /dev/dri/renderD*, usually render.
  cases:
    - *survived
    - if: [container]
      as: container_runtime
      advice: &give_amd_gpus
        - {if: [kubernetes], say: "Give the pod an amd.com/gpu limit, and the host's render group."}
        - {if: [apptainer], say: "Run it with --rocm, as a member of the host's render group."}
        - {if: [pyxis], say: "Add --container-mounts=/dev/kfd,/dev/dri."}
        - say: Start it with --device /dev/kfd --device /dev/dri, and --group-add for the group that owns them.
  source: rocminfo and Ollama, from memory
  examples: ["Unable to open /dev/kfd read-write: Permission denied"]

- id: driver.amd_no_gpu_visible
  text:
    - No HIP GPUs are available
    - no ROCm-capable device is detected
    - hipErrorNoDevice
    - hipErrorInsufficientDriver
    - HIP_ERROR_NoDevice
    - hsa_init failed
    - failed to initialize ROCm
    - AMDSMI_STATUS_DRIVER_NOT_LOADED
    - hsa api call failure at
  confidence: possible
  fallback: true
  secondary: true
  summary: ROCm found no GPU that it can use
  advice: Check rocminfo, the user's access to /dev/kfd, ROCR_VISIBLE_DEVICES and HIP_VISIBLE_DEVICES.
  runner_up: "application: if the job was given no GPU, or its ROCm does not support this one"
  cases:
    - if: [container]
      as: container_runtime
      advice: *give_amd_gpus
  source: HIP errors 35 and 100; PyTorch; TensorFlow; ggml; rocminfo; AMD SMI
  examples: ["RuntimeError: No HIP GPUs are available"]

- id: driver.amd_memory_sharing
  text: [hipIpcGetMemHandle failed, hipIpcOpenMemHandle failed]
  unless: out of memory
  secondary: true
  shows: [failed, rocm]
  summary: RCCL could not share GPU memory between processes, as when ROCm and the amdgpu module expect different ways
  advice: Try HSA_ENABLE_IPC_MODE_LEGACY=0 with the kernel's own amdgpu, and 1 with AMD's, or match ROCm to the module.
  runner_up: "container_runtime: if the ranks of one host run in separate containers"
  cases: [*survived]
  source: RCCL transport/p2p.cc
  examples: ["gpu01:71:92 [0] transport/p2p.cc:235 NCCL WARN hipIpcGetMemHandle failed : invalid argument"]

- id: driver.owned_by_another
  text:
    - probe routine was not called
    - is already bound to
    - Nouveau kernel driver is currently in use
    - obtained ownership of the NVIDIA
    - "NVRM: request_mem_region failed"
  match: NVRM|Nouveau kernel
  confidence: certain
  summary: Another driver, such as nouveau or nova, owns the GPU, so NVIDIA's cannot
  advice: Blacklist it, rebuild the initramfs and reboot. vfio-pci means that the GPU is set aside for a VM.
  source: the NVIDIA kernel module, nv.c and nv-pci.c
  examples:
    - "NVRM: The NVIDIA probe routine was not called for 8 device(s)."
    - "NVRM: GPU 0000:01:00.0 is already bound to nouveau."

- id: driver.unsupported_gpu
  text:
    - installed in this system is not supported by
    - installed in this system is supported through
    - requires use of the NVIDIA open kernel modules
    - Direct firmware load for nvidia/
    - "nvidia: disagrees about version"
    - "nvidia: Unknown symbol"
    - "nvidia: version magic"
    - "nvidia_uvm: Unknown symbol"
    - "nvidia_uvm: disagrees about version"
    - "RmFetchGspRmImages: No firmware image found"
    - installed in this vGPU host system is not supported
    - because it does not include the required GPU
  summary: The installed driver does not fit this GPU or kernel, or lacks its firmware
  advice: Install a driver branch and flavour (open or proprietary) that supports both.
  source: the NVIDIA kernel module; the kernel's module and firmware loaders
  examples: ["NVRM: installed in this system is not supported by the"]

- id: driver.not_found
  text: [Found no NVIDIA driver on your system]
  secondary: true
  summary: The job found no NVIDIA driver
  advice:
    - {if: [amd], say: "If this host's GPUs are AMD's, install the framework's ROCm build; this one is for CUDA."}
    - say: Install the driver or, if the job runs in a container, start that with its GPUs.
  runner_up: "container_runtime: if the job runs in a container, and nvidia-smi works on the host"
  cases:
    - if: [outlived]
      confidence: possible
    # PyTorch only warns of it on a host without GPUs.
    - if: [application_error, not container]
      confidence: possible
    - if: [container]
      as: container_runtime
      summary: The container has no driver, so the NVIDIA runtime did not run for it
      advice: &give_gpus
        - {if: [amd], say: "If this host's GPUs are AMD's, use an image with the framework's ROCm build."}
        - {if: [kubernetes], say: Give the pod a nvidia.com/gpu limit and runtimeClassName nvidia.}
        - {if: [pyxis], say: "Ask Slurm for GPUs, and set NVIDIA_VISIBLE_DEVICES=all in the image or the job."}
        - {if: [apptainer], say: Run it with --nv.}
        - {if: [podman], say: Start it with --device nvidia.com/gpu=all.}
        - {if: [docker], say: Start it with --gpus all.}
        - say: Start the container with its GPUs, so that nvidia-smi works in it.
      runner_up: "driver: if nvidia-smi fails on the host too"
  source: PyTorch
  examples: ["RuntimeError: Found no NVIDIA driver on your system. Please check that you have an NVIDIA GPU"]

- id: driver.no_gpu_visible
  text:
    - no CUDA-capable device is detected
    - No CUDA GPUs are available
    - CUDA_ERROR_NO_DEVICE
    - no GPUs found!
    - CUDA driver initialization failed
    - Failed to infer device type
    - CUDA-capable device(s) is/are busy or unavailable
    - all CUDA-capable devices are busy
    - /proc/driver/nvidia/version does not exist
    - unknown chipset
    - failed to initialize CUDA
    - cudaGetDeviceCount returned
    - cudaGetDeviceCount() failed
    - cudaErrorNoDevice
    - cudaErrorDevicesUnavailable
    - CUDA_ERROR_DEVICE_UNAVAILABLE
    - Unexpected error from cudaGetDeviceCount
    - failed call to cuInit
    - Call to cuInit results in
    - cuInit(0) failed
    - CUDA initialization failure with error
    - cuda driver library init failure
    - No visible GPU devices
    - kernel driver does not appear to be running
  unless: ROCm-capable|HIP GPUs
  confidence: possible
  fallback: true
  secondary: true
  summary: CUDA found no GPU that it can use. The driver may be down, or the job was given none
  advice:
    - {if: [amd], say: "Check rocminfo, ROCR_VISIBLE_DEVICES, and that the framework is its ROCm build."}
    - {if: [slurm], say: "Check that the job asks for GPUs (--gpus-per-node), and nvidia-smi inside it."}
    - {if: [ray], say: "Check that the task or actor asks for GPUs (num_gpus); Ray hides them from one that does not."}
    - say: Check nvidia-smi, CUDA_VISIBLE_DEVICES and the job's GPU request.
  runner_up: "application: if the job asked for no GPU, or another process holds one in exclusive mode"
  cases:
    - if: [container]
      as: container_runtime
      summary: CUDA found no GPU that it can use in the container
      advice: *give_gpus
      runner_up: "driver: if CUDA fails on the host too"
  source: CUDA errors 3, 46 and 100; PyTorch; TensorFlow; JAX; Numba; CuPy; TensorRT; ggml
  examples: ["RuntimeError: No CUDA GPUs are available"]

# A hunch, so that it yields to anything else in the log.
- id: driver.nvml_warning
  text: [Can't initialize NVML]
  hunch: true
  confidence: possible
  fatal: false
  summary: PyTorch could not start NVML. It goes on without, but the driver may be down
  advice: Check nvidia-smi where the job runs.
  cases:
    - if: [container]
      as: container_runtime
      summary: PyTorch could not start NVML in the container, which may have lost its GPUs or never had them
      advice: *give_gpus
  source: PyTorch cuda/__init__.py
  examples: ["UserWarning: Can't initialize NVML"]

- id: driver.cuda_unknown
  text:
    - CUDA unknown error
    - "CUDA error: unknown error"
    - CUDA_ERROR_UNKNOWN
    - cudaErrorUnknown
    - cuda runtime error (999)
    - cuda runtime error (30)
    - "CUDA: unknown error"
    - "CUDA failure 999"
    - "failure: 999"
    - "with error: 999"
    - returned 999
  match: cuda
  unless: NCCL
  confidence: possible
  secondary: true
  summary: CUDA answers 'unknown error' (999). At start-up that is usually nvidia_uvm, which is missing or stuck
  advice: Run `nvidia-modprobe -c 0 -u` on the host. If the module was loaded, reload it while the GPUs are idle.
  runner_up: "hardware: if it came in the middle of a job, and the kernel log has an Xid"
  cases:
    - if: [container]
      runner_up: "container_runtime: if CUDA works on the host, and the container lacks /dev/nvidia-uvm"
  source: CUDA error 999, which was 30 before CUDA 10.1
  examples: ["cupy_backends.cuda.api.runtime.CUDARuntimeError: cudaErrorUnknown: unknown error"]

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

- id: driver.os_call
  text: [OS call failed or operation not supported, CUDA_ERROR_OPERATING_SYSTEM, cudaErrorOperatingSystem]
  match: cuInit|GetDeviceCount|initializ
  unless: NCCL
  confidence: possible
  secondary: true
  summary: A system call failed as CUDA started (error 304), so something keeps the job from the driver's files
  advice: Check the modes of /dev/nvidia*, and any sandbox around the job. `strace -f -e trace=file` shows the call.
  runner_up: "container_runtime: if it fails only in a container, under its seccomp or AppArmor profile"
  source: CUDA error 304
  examples: ["failed call to cuInit: CUDA_ERROR_OPERATING_SYSTEM: OS call failed or operation not supported on this OS"]

- id: driver.cannot_count_gpus
  text: [invalid device ordinal, CUDA_ERROR_INVALID_DEVICE, cudaGetDeviceCount returned 101]
  match: GetDeviceCount|cuInit|initialize CUDA
  confidence: possible
  summary: CUDA failed while it only counted the GPUs (error 101), so the driver lists one that it cannot start
  advice: Compare `nvidia-smi -L` with lspci, and look for RmInitAdapter in the kernel log.
  runner_up: "application: if CUDA_VISIBLE_DEVICES names one GPU twice"
  source: CUDA error 101, from cuInit
  examples: ["Unexpected error from cudaGetDeviceCount(). Error 101: invalid device ordinal"]

- id: driver.mps
  text:
    - MPS client failed to connect
    - MPS server is not ready
    - between the MPS server and the MPS client failed
    - CUDA_ERROR_MPS_CONNECTION_FAILED
    - CUDA_ERROR_MPS_SERVER_NOT_READY
    - CUDA_ERROR_MPS_RPC_FAILURE
    - cudaErrorMpsConnectionFailed
  confidence: possible
  summary: CUDA cannot reach the MPS daemon that shares this GPU (errors 805 to 807)
  advice: Restart nvidia-cuda-mps-control, or end it and clear CUDA_MPS_PIPE_DIRECTORY. It serves one user at a time.
  runner_up: "application: if the job starts MPS itself"
  source: CUDA errors 805, 806 and 807
  examples: ["RuntimeError: CUDA error: MPS client failed to connect to the MPS control daemon or the MPS server"]

- id: driver.unlicensed
  text: [have valid Grid license, CUDA_ERROR_DEVICE_NOT_LICENSED, cudaErrorDeviceNotLicensed]
  summary: The virtual GPU has no licence (CUDA error 102)
  advice: Check nvidia-gridd and its token. `nvidia-smi -q` shows the licence's state.
  source: CUDA error 102
  examples: ["RuntimeError: CUDA error: device doesn't have valid Grid license"]

- id: driver.firmware_error
  text: ["Xid (", Xid=, " Xid "]
  xid: firmware
  summary: The GPU's firmware (GSP) hung or failed (Xid {xid})
  advice: Reset the GPU or reboot. If it returns, try another driver release, then suspect the GPU.
  runner_up: "hardware: if it returns on the same GPU under another driver release"
  source: NVIDIA's Xid catalogue
  examples:
    - >-
      NVRM: Xid (PCI:0000:3b:00): 119, pid=4711, name=python, Timeout after 6s of waiting for RPC response from GPU0
      GSP!

- id: driver.firmware_silent
  text: ["* GSP Timeout *", GSP RM heartbeat timed out, Cannot initialize GSP firmware RM]
  confidence: possible
  secondary: true
  summary: The GPU's firmware (GSP) did not start or stopped answering
  advice: Reset the GPU or reboot. If it returns, try another driver release.
  runner_up: "hardware: if it is always the same GPU"
  source: the NVIDIA kernel module, kernel_gsp.c and osinit.c
  examples: ["NVRM: RmInitAdapter: Cannot initialize GSP firmware RM"]

- id: driver.lacks_function
  text:
    - "undefined symbol: cu"
    - "undefined symbol: nvml"
    - PTX JIT compiler library not found
    - NVMLError_FunctionNotFound
    - some PFN functions not found
    - CUDA_ERROR_JIT_COMPILER_NOT_FOUND
    - cudaErrorJitCompilerNotFound
  match: '(?-i:symbol: (?:cu|nvml)[A-Z])|PTX|PFN|FunctionNotFound|JIT_?Compiler'
  unless: NCCL INFO|warning|level=INFO
  confidence: possible
  summary: The driver's libraries lack something that the program needs, so they are too old or incomplete
  advice: Upgrade or reinstall the driver, and take stale copies of libcuda off the job's library path.
  runner_up: "application: if the symbol is one of CUDA's toolkit, and the job mixes two releases of that"
  source: the dynamic loader; CUDA error 221; pynvml
  examples:
    - "ImportError: /usr/lib/libtorch_cuda.so: undefined symbol: cuTensorMapEncodeTiled"
    - NCCL WARN CUDA some PFN functions not found in the library

- id: driver.routine_message
  text:
    - nvAssertFailedNoLog
    - nvAssertOkFailedNoLog
    - nvCheckFailedNoLog
    - nvCheckOkFailedNoLog
    - NV_ERR_NOT_SUPPORTED
    - "NVRM: rpcRmApi"
    - "NVRM: serverFreeResourceTree"
    - "NVRM: Persistence mode is deprecated"
    - "NVRM: Going over RM unhandled interrupt threshold"
    - failed to allocate page table
    - "NVRM: VM: invalid mmap"
    - uses symbols from proprietary module
  match: NVRM|nvidia
  as: harmless
  fallback: true
  summary: The NVIDIA kernel module logs this on healthy nodes too, when a program asks for what it cannot have
  source: the NVIDIA kernel module, nvassert.c, nv.c and nv-mmap.c
  examples: ["NVRM: nvAssertFailedNoLog: Assertion failed: pKernelBus != NULL @ kern_bus.c:711"]
