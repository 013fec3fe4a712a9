---
- id: peermem.registration
  text: [ibv_reg_mr, ibv_reg_dmabuf_mr, mlx5dv_reg_dmabuf_mr, umem_reg, mem registration failed, ibv_exp_reg_mr]
  match: >-
    failed.*?(?P<reason>Bad address|Invalid argument|Operation not supported|Protocol not supported|Input/output error)
  unless: UCX +(?:DIAG|DEBUG)|NCCL INFO|Device Memory registration|opaque buffer|RegisterRdmaMemoryRegion
  summary: >-
    The adapter could not register GPU memory ({reason}): neither a peer-memory module nor DMA-BUF serves GPUDirect RDMA
  advice: &load
    - if: [amd]
      say: >-
        AMD GPUs need an amdgpu driver built with peer-memory support after the RDMA stack was installed, or a kernel
        with CONFIG_PCI_P2PDMA and CONFIG_DMABUF_MOVE_NOTIFY for DMA-BUF. Both need a large BAR.
    - if: [efa]
      say: >-
        EFA reaches GPU memory through its own kernel driver or DMA-BUF. Install a current EFA driver on the host, and
        check that the instance type supports GPUDirect RDMA.
    - if: [slingshot]
      say: >-
        Slingshot reaches GPU memory through its own cxi driver. Have that built for the running GPU driver, and use a
        libfabric with GPU support.
    - if: [kubernetes]
      say: >-
        Load the peer-memory module on the node (with NVIDIA's GPU Operator, driver.rdma.enabled=true), or set up
        DMA-BUF: the open GPU modules and kernel 5.12 or later.
    - say: >-
        On the host, load the peer-memory module (nvidia-peermem with NVIDIA GPUs), or set up DMA-BUF: the open GPU
        modules and kernel 5.12 or later. For NCCL, NCCL_NET_GDR_LEVEL=LOC avoids GPUDirect meanwhile.
  runner_up: &buffer >-
    application: if `ib_write_bw` can use GPU memory here, the job's buffer is at fault: freed, managed, or from
    PyTorch's expandable segments
  cases: &registration
    - if: [transport_without_gpu]
      as: application
      summary: A GPU buffer was registered as host memory, because the job's library was built without GPU support
      advice: Use a build of it that supports these GPUs.
    - &outlived
      if: [outlived]
      confidence: possible
  source: NCCL misc/ibvwrap.cc; UCX; NVSHMEM
  examples:
    - "NCCL WARN Call to ibv_reg_mr_iova2 failed with error Bad address"
    - "ib_md.c:309  UCX  ERROR ibv_reg_mr(address=0x7f2c40000000, length=4194304, access=0xf) failed: Bad address"

- id: peermem.libfabric_registration
  text:
    - Unable to register memory (type = 2)
    - GDR disabled on GDR-supported instance
    - fi_mr_regattr failed for GPU memory
    - GDR support reported to NCCL but then couldn't
  unless: Cannot allocate memory
  summary: libfabric could not register GPU memory, so GPUDirect RDMA does not work on this host
  advice: *load
  runner_up: >-
    application: if the log has `FI_HMEM cannot be supported`, the job's libfabric or its settings rule it out
  cases: *registration
  source: aws-ofi-nccl; Mooncake
  examples: ["NCCL WARN NET/OFI Unable to register memory (type = 2) for device 0. RC: -14, Error: Bad address"]

- id: peermem.libfabric_probe
  text: [buffer with the EFA device, Could not register dmabuf fd, ofi_hmem_get_dmabuf_fd failed]
  confidence: possible
  fatal: false
  secondary: true
  summary: libfabric tried to register GPU memory and could not, so it has to copy through host memory or fail
  advice: *load
  source: libfabric efa_hmem.c, efa_mr.c
  examples:
    - >-
      libfabric:71:1::efa:core:efa_hmem_info_check_p2p_support_cuda():150<warn> Failed to register CUDA buffer with the
      EFA device, FI_HMEM transfers that require peer to peer support will fail.

- id: peermem.not_loaded
  text:
    - required for GPU RDMA without nvidia-peermem
    - Couldn't allocate MR with error=14
    - CUDA GPU Direct RDMA support but this
  summary: The job needs GPUDirect RDMA, and no peer-memory module is loaded
  advice: *load
  cases: [*outlived]
  source: Mooncake; Open MPI; perftest
  examples:
    - Couldn't allocate MR with error=14
    - You requested to run with CUDA GPU Direct RDMA support but this OFED

- id: peermem.nvshmem_skips_transport
  text: [or nvidia_peermem detected]
  confidence: possible
  shows: [nvidia]
  summary: NVSHMEM found neither a peer-memory module nor DMA-BUF, so it has no RDMA transport between hosts
  advice: *load
  cases:
    - if: [outlived]
      as: harmless
      summary: NVSHMEM has no RDMA transport here, and the job went on without one
    - if: [rdma.nvshmem_no_path]
      confidence: likely
    - if: [failed, not single_host, not application_error]
      confidence: likely
  source: NVSHMEM ibrc.cpp, ibgda.cpp, ibdevx.cpp
  examples: ["ibgda.cpp 3626 neither nv_peer_mem, or nvidia_peermem detected. Skipping transport."]

# The message names every vendor's module, so it does not show whose GPUs these are.
- id: peermem.demanded_of_ucx
  text: [Couldn't enable GPUDirect RDMA]
  summary: The job demands GPUDirect RDMA of UCX, which found neither a peer-memory module nor DMA-BUF
  advice: Load the GPU driver's peer-memory module on the host, or unset UCX_IB_GPU_DIRECT_RDMA to go without.
  cases: [*outlived]
  source: UCX uct/ib/base/ib_md.c
  examples: ["UCX  ERROR mlx5_0: Couldn't enable GPUDirect RDMA. Please make sure nv_peer_mem is installed correctly."]

- id: peermem.will_not_load
  text: [nvidia_peermem, nvidia-peermem, nv_peer_mem]
  match: >-
    could not insert|Unknown symbol|disagrees about version|Module \S+ not found|Failed to (?:insert|find|load|start)|is
    not loaded|modprobe.*(?:ERROR|FATAL|fail)|make\.log
  summary: The peer-memory module is not loaded. It is missing, or was built without the adapter driver's symbols
  advice: Rebuild the GPU driver after installing OFED, or use DMA-BUF, which needs no such module.
  cases: [*outlived]
  source: modprobe; the kernel's module loader
  examples:
    - "modprobe: ERROR: could not insert 'nvidia_peermem': Invalid argument"
    - Consult /var/lib/dkms/nv_peer_mem/1.3/build/make.log for more information.

- id: peermem.disabled
  text: [GPU Direct RDMA Disabled]
  as: harmless
  summary: GPUDirect RDMA is off for an adapter, which costs speed but fails nothing
  cases:
    - if: [not single_host, rdma_works, peermem.adapter_without, not gpudirect]
      as: peermem
      confidence: possible
      fatal: false
      secondary: true
      summary: GPUDirect RDMA is off for the adapters, so any traffic between hosts is copied through host memory
      advice: *load
  source: NCCL graph/paths.cc, init.cc
  examples: ["gpu01:71:92 [0] NCCL INFO GPU Direct RDMA Disabled for GPU 1b000 / HCA 0 (distance 7 > 4)"]

- id: peermem.adapter_without
  text: [GPU Direct RDMA Disabled for HCA, (no module)]
  match: GPU Direct
  as: context
  source: NCCL graph/topo.cc
  examples: ["gpu01:71:92 [0] NCCL INFO NET/IB : GPU Direct RDMA Disabled for HCA 0 'mlx5_0'"]

- id: peermem.bad_address
  text: [Bad address, " EFAULT", (-14), errno 14, errno=14, "errno: 14", "RC: -14", failed to register address]
  match: >-
    (?x)(?:regist|reg_?mr|_mr_|\bMR\b|umem|\bibv|rdma)
    .*(?:Bad.address|\bEFAULT|\(-14\)|RC:.-14|errno\W{1,2}14\b|\((?:cuda|rocm)\).*=(?:mlx|ib|roce|bnxt|ionic|rdma))
  unless: UCX +(?:DIAG|DEBUG)|NCCL INFO
  fallback: true
  summary: >-
    The adapter's driver did not know the address that it was to register, as with GPU memory without GPUDirect RDMA
  advice: *load
  runner_up: *buffer
  cases: *registration
  source: Mooncake; libfabric; aws-ofi-nccl; UCX; MoRI; MPI libraries
  examples: ["rdma_context.cpp:203] Failed to register memory 0x7f0000000000: Bad address [14]"]

- id: peermem.invalid_buffer
  text:
    - Failed to register memory
    - Unable to register MR
    - Couldn't register memory region
    - Error registering memory region
    - RegisterRdmaMemoryRegion
    - Couldn't allocate MR with error=
  match: Invalid argument|Operation not supported|error=(?:22|95)\b
  unless: Auto \S+ registration failed
  confidence: possible
  fallback: true
  summary: The adapter's driver refused a buffer, as some do with GPU memory when GPUDirect RDMA is not set up
  advice: *load
  runner_up: >-
    rdma: if host buffers fail too, the buffer is larger than the adapter allows (max_mr_size in ibv_devinfo -v)
  source: Mooncake; libfabric; aws-ofi-nccl; NVSHMEM; MoRI; perftest
  examples: ["RegisterRdmaMemoryRegion failed! addr:0x7f00, size:4096, accessFlag:15, errno:22 (Invalid argument)"]

- id: peermem.no_dmabuf
  text:
    - Failed to retrieve dmabuf for
    - Failed to export dma_buf for
    - failed to export dmabuf handle
    - dmabuf support requested but not found
    - DMA-BUF is not supported on this GPU
    - OFED stack does not support DMA-BUF
    - cuMemGetHandleForAddressRange error
    - GPUDirect RDMA with CUDA VMM is not supported
  unless: UCX +(?:DIAG|DEBUG|WARN)|NCCL INFO|<(?:warn|info)>
  secondary: true
  summary: GPU memory could not be handed to the adapter as a DMA-BUF
  advice: *load
  runner_up: *buffer
  cases:
    - *outlived
    - if: [application_error]
      confidence: possible
  source: Mooncake rdma_context.cpp; UCX; libfabric; perftest; DeepEP
  examples: ["rdma_context.cpp:260] Failed to retrieve dmabuf for 0x7f00 base=0x7f00 size=4096 cuda error=801"]

- id: peermem.kernel_without_dmabuf
  text: [Kernel lacks CONFIG_PCI_P2PDMA]
  confidence: possible
  fatal: false
  secondary: true
  shows: [rocm]
  summary: The kernel cannot share AMD GPU memory as a DMA-BUF, so GPUDirect RDMA depends on the peer-memory driver
  advice: *load
  source: Mooncake rdma_context.cpp
  examples: ["Kernel lacks CONFIG_PCI_P2PDMA / CONFIG_DMABUF_MOVE_NOTIFY (p2pdma=0 move_notify=0)"]

- id: peermem.gpu_registration
  text:
    - register GPU
    - register CUDA
    - register device memory
    - nvidia_p2p_get_pages
    - nvidia_p2p_dma_map_pages
    - Failed to register dmabuf
    - "PeerDirect : Disabled"
    - Could not DMA map EXT memory
  match: >-
    (?:fail|n't|not|unable)\w* (?:to )?register (?:GPU|CUDA|device|dmabuf)
    ?(?:MR|mem|buf|$)|error.*nvidia_p2p|nvidia_p2p\w+.*fail|PeerDirect|DMA map
  unless: Cannot allocate memory|with the EFA device|GDRCopy support|gdrdrv
  summary: GPU memory could not be registered with the adapter, so GPUDirect RDMA does not work on this host
  advice: *load
  runner_up: *buffer
  cases: [*outlived]
  source: GPUDirect test programs; nvidia-peermem; gdscheck
  examples:
    - nvidia-peermem nv_mem_get_pages:443 ERROR error -22 while calling nvidia_p2p_get_pages()
    - Couldn't register GPU MR

- id: peermem.doorbell_mapping
  text:
    - GPU cannot map UAR
    - cudaHostRegister with IoMemory failed
    - ibgda_nic_mem_gpu_map failed
    - ibgda_alloc_and_map_qp_uar failed
  confidence: possible
  secondary: true
  summary: The GPU may not map the adapter's registers, which GPU-initiated RDMA (IBGDA) needs
  advice: >-
    On the host, load the nvidia module with NVreg_EnableStreamMemOPs=1 NVreg_RegistryDwords="PeerMappingOverride=1;",
    or install GDRCopy so that the CPU can ring the adapter instead.
  cases:
    - if: [outlived]
      as: harmless
      summary: The GPU may not map the adapter's registers, and NVSHMEM went on with the CPU's help
    - if: [rdma.nvshmem_transport_failed, failed, not single_host, not application_error]
      confidence: likely
  source: NVSHMEM ibgda.cpp
  examples:
    - "WARN: GPU cannot map UAR of device mlx5_0. Skipping..."
    - "WARN: cudaHostRegister with IoMemory failed with error=800."

- id: peermem.queues_on_gpu
  text:
    - cannot allocate buffer on the specified memory type
    - cannot register cq buf
    - cannot register wq buf
    - cannot register dbr buf
    - Unable to register memory for IBGDA
    - Control UMEM registration failed
  unless: for qpair
  confidence: possible
  secondary: true
  summary: The adapter cannot use GPU memory for its queues, which GPU-initiated RDMA (IBGDA) needs
  advice: *load
  runner_up: "memlock: if `ulimit -l` inside the job is not unlimited"
  cases:
    - if: [rdma.nvshmem_transport_failed, failed, not single_host, not application_error]
      confidence: likely
  source: NVSHMEM ibgda.cpp; Mooncake ibgda_device_transport.cpp
  examples: ["WARN: device mlx5_0 cannot allocate buffer on the specified memory type. Skipping..."]

- id: peermem.gin_needs_it
  text: ["Unable to use GIN: Peermem is not supported", requires DMABUF support with GIN, GIN Symmetric register failed]
  unless: NCCL INFO
  confidence: possible
  secondary: true
  summary: NCCL's GPU-driven networking (GIN) cannot register GPU memory with the adapter
  advice: *load
  source: NCCL transport/net_ib/gin.cc, gin/gin_host.cc
  examples: ["NCCL WARN Unable to use GIN: Peermem is not supported, and device 0 does not support DMA-BUF."]

- id: peermem.gdrcopy
  text:
    - gdr_pin_buffer failed
    - gdr_map failed
    - gdrcopy pin_buffer failed
    - gdrcopy map failed
    - failed to open gdr copy
    - gdr_open error
    - error opening driver (errno=
    - minimum required gdrdrv driver version
    - gdrdrv driver requires libgdrapi
    - gdrcopy requires gdrdrv
    - =cpu requires GDRCopy
    - "=gdr_copy: "
    - GDRCopy support not enabled
    - insert 'gdrdrv'
  unless: NCCL INFO|UCX +(?:DIAG|DEBUG)
  confidence: possible
  secondary: true
  summary: GDRCopy could not map GPU memory. Its gdrdrv module is not loaded, or does not suit the library or GPU driver
  advice:
    - if: [container]
      say: Load gdrdrv on the host, built for the running GPU driver, and pass /dev/gdrdrv to the container.
    - say: Load gdrdrv, built for the running GPU driver, and check that the job may open /dev/gdrdrv.
  runner_up: "application: if gdrcopy_sanity passes, the buffer cannot be pinned, or the job has used up the GPU's BAR1"
  cases:
    - if: [outlived]
      as: harmless
      summary: GDRCopy does not work, and the job went on without it
  source: GDRCopy gdrapi.c; UCX gdr_copy_md.c; NVSHMEM; aws-ofi-nccl; libfabric
  examples:
    - "gdr_copy_md.c:141  UCX  ERROR gdr_pin_buffer failed. length :65536 ret:22"
    - "ERR:  error opening driver (errno=2/No such file or directory)"

- id: peermem.nvshmem_heap
  text: [ibrc.cpp, ibgda.cpp, ibdevx.cpp, mem_heap.cpp, transport_ib_common.cpp]
  as: context
  shows: [gpu_buffers, nvidia]
  source: NVSHMEM's source files, which a message may name without naming NVSHMEM
  examples: ["src/host/mem/mem_heap.cpp:940: non-zero status: 7 register heap handle failed"]

- id: peermem.amd_library
  text: [RegisterRdmaMemoryRegion, MORI_SOCKET_IFNAME, MORI_IB_GID_INDEX]
  as: context
  shows: [rocm]
  source: MoRI, which runs only on AMD GPUs
  examples: ["export MORI_SOCKET_IFNAME=eth0"]
