---
- id: driver.version_mismatch
  text:
    - Driver/library version mismatch
    - "NVRM: API mismatch"
    - LibRmVersionMismatch
    - LIB_RM_VERSION_MISMATCH
    - RM has detected an NVML/RM version mismatch
    - does not match DSO version
  confidence: certain
  summary: >-
    The driver's libraries and its loaded kernel module have different versions, as after an upgrade without a reboot
  advice: Reboot, or reload the NVIDIA modules once nothing uses the GPUs.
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
  match: cuda|forward|COMPAT
  summary: The libcuda that the job loads does not match the kernel module (CUDA error 803 or 804)
  advice: If the driver was upgraded, reboot. Otherwise take the cuda-compat libraries off the job's library path.
  source: CUDA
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
  unless: NCCL INFO
  summary: The driver is older than the job's CUDA needs, or the job cannot see a driver at all
  advice: Upgrade the driver, or use builds (framework, NCCL, image) for the CUDA version that nvidia-smi shows.
  cases:
    - if: [container_without_driver]
      secondary: true
  source: CUDA error 35; PyTorch; NCCL
  examples:
    - "RuntimeError: The NVIDIA driver on your system is too old (found version 11040)."
    - "misc/strongstream.cc:60 NCCL WARN Cuda failure 'CUDA driver version is insufficient for CUDA runtime version'"

- id: driver.image_requirement
  text: ["requirement error: unsatisfied condition"]
  summary: The image requires a newer driver, or another kind of GPU, than this host has
  advice: Upgrade the driver, or use an image for the CUDA version that nvidia-smi shows.
  source: libnvidia-container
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
  unless: /var/lib/dkms/(?!.*make\.log)
  summary: The NVIDIA kernel module is not loaded
  advice: After a kernel upgrade it may not have been built (`dkms status`), or Secure Boot may reject it.
  cases:
    - if: [outlived]
      confidence: possible
  source: nvidia-smi; NVML; libnvidia-container; modprobe; TensorFlow
  examples:
    - NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.
    - "nvidia-container-cli: initialization error: nvml error: driver not loaded: unknown."
    - "ERROR: An error occurred while building kernel modules. See /var/log/nvidia-installer.log for details."

- id: driver.owned_by_another
  text:
    - probe routine was not called
    - is already bound to
    - Nouveau kernel driver is currently in use
    - obtained ownership of the NVIDIA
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
  summary: The installed driver does not fit this GPU or kernel, or lacks its firmware
  advice: Install a driver branch and flavour (open or proprietary) that supports both.
  source: the NVIDIA kernel module; the kernel's module and firmware loaders
  examples: ["NVRM: installed in this system is not supported by the"]

- id: driver.not_found
  text: [Found no NVIDIA driver on your system]
  secondary: true
  summary: The job found no NVIDIA driver
  advice: Install the driver. If the job runs in a container, start it with the NVIDIA runtime instead.
  cases:
    - if: [outlived]
      confidence: possible
    - if: [container]
      as: container_runtime
      summary: The container has no driver, so the NVIDIA runtime did not run for it
      advice: Start it with --gpus all or the nvidia runtime class.
  source: PyTorch
  examples: ["RuntimeError: Found no NVIDIA driver on your system. Please check that you have an NVIDIA GPU"]

- id: driver.no_gpu_visible
  text:
    - no CUDA-capable device is detected
    - No CUDA GPUs are available
    - CUDA_ERROR_NO_DEVICE
    - no GPUs found!
    - CUDA unknown error
    - CUDA driver initialization failed
    - "cuInit: CUDA_ERROR_UNKNOWN"
    - Can't initialize NVML
    - Failed to infer device type
    - CUDA-capable device(s) is/are busy or unavailable
    - all CUDA-capable devices are busy
    - /proc/driver/nvidia/version does not exist
    - unknown chipset
    - failed to initialize CUDA
    - "cuInit: UNKNOWN ERROR"
    - cudaGetDeviceCount returned
    - cudaGetDeviceCount() failed
  confidence: possible
  fallback: true
  secondary: true
  summary: CUDA found no GPU that it can use. The driver may be down, or the job was given none
  advice: Check nvidia-smi, CUDA_VISIBLE_DEVICES and the job's GPU request.
  cases:
    - if: [container]
      as: container_runtime
      summary: CUDA found no GPU that it can use in the container
  source: CUDA; PyTorch; TensorFlow
  examples: ["RuntimeError: No CUDA GPUs are available"]

- id: driver.firmware_error
  text: ["Xid (", Xid=, " Xid "]
  xid: firmware
  summary: The GPU's firmware (GSP) hung or failed (Xid {xid})
  advice: Reset the GPU or reboot. If it returns, try another driver release, then suspect the GPU.
  source: NVIDIA's Xid catalogue
  examples:
    - >-
      NVRM: Xid (PCI:0000:3b:00): 119, pid=4711, name=python, Timeout after 6s of waiting for RPC response from GPU0
      GSP!

- id: driver.lacks_function
  text:
    - "undefined symbol: cu"
    - "undefined symbol: nvml"
    - PTX JIT compiler library not found
    - NVMLError_FunctionNotFound
    - some PFN functions not found
  match: '(?-i:symbol: (?:cu|nvml)[A-Z])|PTX|PFN|FunctionNotFound'
  unless: NCCL INFO|warning|level=INFO
  confidence: possible
  summary: The driver's libraries lack something that the program needs, so they are too old or incomplete
  advice: Upgrade or reinstall the driver, and take stale copies of libcuda off the job's library path.
  source: the dynamic loader; CUDA error 221; pynvml
  examples:
    - "ImportError: /usr/lib/libtorch_cuda.so: undefined symbol: cuTensorMapEncodeTiled"
    - NCCL WARN CUDA some PFN functions not found in the library
