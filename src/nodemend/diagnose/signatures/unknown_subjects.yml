---
# An unknown error that names one area's software says where to look first.

- id: peermem.unknown_error
  text: [peermem, peer_mem, GPUDirect, GPU Direct, gdrdrv, dmabuf, dma-buf, dma_buf]
  <<: &unknown
    hunch: true
    confidence: possible
    match: >-
      (?x)error|fail|fatal|unable|can.?not|can't|could.?not|couldn't|no.such|denied|unsupported|missing|exception
      |not.(?:found|loaded|supported|available|installed|running|ready)|mismatch|insufficient|too.(?:small|low|old)
      |CrashLoopBackOff
    unless: >-
      (?x)NCCL.INFO|UCX\ +(?:DIAG|DEBUG)|<(?:warn|info|debug)>|File."|\braise.\w+\(|\(ignored\)|tainting
      |(?:error|fail)\w*\W+(?:0|none|null|false)\b|\b(?:0|no).(?:error|fail|uncorr)|allocate.memory.for
    source: any program
  summary: An error that nodemend does not know concerns GPUDirect RDMA
  examples: ["GPU Direct RDMA is not supported on this device"]

- id: fabric_manager.unknown_error
  text:
    - fabricmanager
    - fabric manager
    - fabric-manager
    - nvswitch
    - nvlsm
    - nvidia-imex
    - imex channel
    - fabric probe
    - "[ERROR] [tid "
    - NVLink inband
    - NVLink fabric
    - NVLink SHARP
  <<: *unknown
  summary: An error that nodemend does not know concerns Fabric Manager or the NVSwitches
  cases:
    - if: [fabric_manager.no_switch]
      as: context
  examples: ["nv-fabricmanager[911]: failed to read the topology file"]

- id: hardware.unknown_error
  text: [field diagnostic, uncorrectable, hardware fault, hardware failure, faulty GPU, unhealthy GPU, XidCriticalError]
  <<: *unknown
  summary: An error that nodemend does not know concerns a failing part
  examples: ["error: the health check reports an unhealthy GPU"]

- id: container_runtime.unknown_error
  text:
    - nvidia-container
    - nvidia-docker
    - nvidia-ctk
    - nvidia.com/gpu
    - nvidia runtime
    - NVIDIA Container
    - nvidia-device-plugin
    - restart containerd
    - nvidia-operator-validator
    - nvidia-cdi
    - CDI device
  <<: *unknown
  summary: An error that nodemend does not know concerns the NVIDIA container toolkit
  examples: ["error looking up volume plugin nvidia-docker: plugin not found"]

- id: container_runtime.unknown_denial
  text: [":container_t:"]
  <<: *unknown
  match: denied.*(?:nvidia|kfd)
  summary: SELinux kept a container from a GPU's files
  examples: ['avc:  denied  { read } for comm="python" name="nvidiactl" scontext=system_u:system_r:container_t:s0']

- id: memlock.unknown_error
  text: [memlock, locked memory, ulimit -l]
  <<: *unknown
  summary: An error that nodemend does not know concerns locked memory
  examples: ["failed to raise RLIMIT_MEMLOCK: operation not permitted"]

- id: shm.unknown_error
  text:
    - /dev/shm
    - shared memory file
    - shared-memory
    - shm-size
    - interprocess_exception
    - shared memory region
    - shared memory segment
    - map shared memory
    - create shared memory
    - open shared memory
  <<: *unknown
  summary: An error that nodemend does not know concerns /dev/shm
  examples: ["Unable to create /dev/shm/queue.0"]

- id: rdma.unknown_error
  text:
    - ibverbs
    - infiniband
    - librdmacm
    - IB device
    - openibd
    - opensm
    - ibwarn
    - ibpanic
    - uverbs
    - " RDMA "
    - mlx5_core
    - mlx5_ib
    - OpenFabrics
  <<: *unknown
  summary: An error that nodemend does not know concerns the RDMA stack
  examples: ["ibpanic: [4711] main: stat of IB device 'mlx5_0' failed: No such file or directory"]

- id: driver.unknown_error
  text:
    - "NVRM: "
    - /dev/nvidia
    - NVIDIA driver
    - CUDA driver
    - nvidia.ko
    - nvidia-uvm
    - nvidia_uvm
    - "NVML "
    - "NVML:"
    - NVMLError
    - nvidia-dkms
    - nouveau
    - NVIDIA kernel module
    - nvidia-installer
    - nvidia-driver
    - nvidia-modprobe
    - GPU driver
    - libcuda.so
    - libnvidia-ml
    - amdgpu-dkms
    - NvRmMemInit
    - NvRmGpuLibOpen
  <<: *unknown
  fatal: false  # NVRM prefixes the other areas' kernel messages too, so this one ranks last.
  summary: An error that nodemend does not know concerns the GPU driver
  examples: ["could not open the device file /dev/nvidiactl (No such device or address)"]

- id: iommu.unknown_error
  text: ["AMD-Vi: ", "DMAR: ", arm-smmu]
  <<: *unknown
  summary: An error that nodemend does not know concerns the IOMMU
  examples: ["DMAR: ERROR: DMA PTE for vPFN 0x7f4 already set"]

- id: nccl.unknown_error
  text:
    - libnccl2
    - libnccl-dev
    - libnccl.so
    - nvidia-nccl
    - nccl.h
    - NCCL library
    - find NCCL
    - NCCL installation
    - NCCL_VERSION
    - NCCL_HOME
    - librccl.so
    - USE_NCCL
    - " NCCL 2."
  <<: *unknown
  summary: An error that nodemend does not know concerns the NCCL installation
  examples: ["fatal error: nccl.h: No such file or directory"]

- id: network.unknown_error
  text:
    - SOCKET_IFNAME
    - GID index
    - gid_index
    - btl_tcp
    - oob_tcp
    - getaddrinfo
    - network interface
    - UCX_NET_DEVICES
    - resolve host
    - NCCL_IB_HCA
    - No route to host
  <<: *unknown
  summary: An error that nodemend does not know concerns the addresses between hosts
  examples: ["Could not use GID index 7"]

- id: slurmd.unknown_error
  text: ["slurmd: ", "slurmd["]
  <<: *unknown
  # A healthy slurmd logs many errors about single jobs and stray connections.
  match: >-
    (?x)fatal|abort|panic|segfault|core.dump|unable.to.(?:init|start|open.(?:pid|log)file)
    |/spool/\S+.(?:Permission|Read-only|No.space)
  summary: An error that nodemend does not know comes from slurmd
  examples: ["slurmd: error: mkdir (/var/spool/slurmd): Permission denied"]
