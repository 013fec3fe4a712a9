---
- id: peermem.registration
  text: [ibv_reg_mr, ibv_reg_dmabuf_mr, umem_reg, mem registration failed, ibv_exp_reg_mr]
  match: >-
    failed.*?(?P<reason>Bad address|Invalid argument|Operation not supported|Protocol not supported|Input/output error)
  unless: UCX +(?:DIAG|DEBUG)|NCCL INFO
  summary: >-
    The adapter could not register GPU memory ({reason}): neither nvidia-peermem nor DMA-BUF serves GPUDirect RDMA
  advice: &load >-
    Load nvidia-peermem, or use the open GPU modules on kernel 5.12 or later for DMA-BUF. NCCL_NET_GDR_LEVEL=LOC avoids
    GPUDirect meanwhile. The locked-memory limit does not cause this error.
  source: NCCL misc/ibvwrap.cc; UCX; NVSHMEM
  examples:
    - "NCCL WARN Call to ibv_reg_mr_iova2 failed with error Bad address"
    - "ib_md.c:309  UCX  ERROR ibv_reg_mr(address=0x7f2c40000000, length=4194304, access=0xf) failed: Bad address"

- id: peermem.libfabric_registration
  text: [Unable to register memory (type = 2), GDR disabled on GDR-supported instance]
  unless: Cannot allocate memory
  summary: libfabric could not register GPU memory, so GPUDirect RDMA does not work on this host
  advice: Check that the EFA or adapter driver was built with GPUDirect support for the running GPU driver.
  source: aws-ofi-nccl
  examples: ["NCCL WARN NET/OFI Unable to register memory (type = 2) for device 0. RC: -14, Error: Bad address"]

- id: peermem.not_loaded
  text:
    - or nvidia_peermem detected
    - Couldn't enable GPUDirect RDMA
    - Couldn't allocate MR with error=14
    - CUDA GPU Direct RDMA support but this
  summary: The job needs GPUDirect RDMA, and no peer-memory module is loaded
  advice: *load
  cases:
    - if: [outlived]
      confidence: possible
  source: NVSHMEM; UCX; perftest
  examples:
    - ibgda.cpp 3626 neither nv_peer_mem, or nvidia_peermem detected. Skipping transport.
    - You requested to run with CUDA GPU Direct RDMA support but this OFED

- id: peermem.will_not_load
  text: [nvidia_peermem, nvidia-peermem, nv_peer_mem]
  match: >-
    could not insert|Unknown symbol|disagrees about version|Module \S+ not found|Failed to (?:insert|find|load|start)|is
    not loaded|modprobe.*(?:ERROR|FATAL|fail)|make\.log
  summary: The peer-memory module is not loaded. It is missing, or was built without the adapter driver's symbols
  advice: Rebuild the GPU driver after installing OFED, or use DMA-BUF, which needs no such module.
  cases:
    - if: [outlived]
      confidence: possible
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
  text: [Bad address, " EFAULT", (-14), errno 14, errno=14, failed to register address]
  match: >-
    (?:regist|reg_?mr|_mr_|\bMR\b|umem|\bibv|rdma).*(?:Bad address|\bEFAULT|\(-14\)|errno.14\b|\(cuda\).*(?:mlx|ib))
  unless: UCX +(?:DIAG|DEBUG)|NCCL INFO
  fallback: true
  summary: >-
    The adapter's driver did not know the address that it was to register, as with GPU memory without GPUDirect RDMA
  advice: *load
  source: Mooncake; libfabric; MPI libraries
  examples: ["rdma_context.cpp:203] Failed to register memory 0x7f0000000000: Bad address [14]"]

- id: peermem.gpu_registration
  text:
    - register GPU
    - register CUDA
    - register device memory
    - nvidia_p2p_get_pages
    - nvidia_p2p_dma_map_pages
    - Failed to register dmabuf
    - "PeerDirect : Disabled"
  match: >-
    (?:fail|n't|not|unable)\w* (?:to )?register (?:GPU|CUDA|device|dmabuf)
    ?(?:MR|mem|buf|$)|error.*nvidia_p2p|nvidia_p2p\w+.*fail|PeerDirect
  unless: Cannot allocate memory
  summary: GPU memory could not be registered with the adapter, so GPUDirect RDMA does not work on this host
  advice: *load
  source: GPUDirect test programs; nvidia-peermem; gdscheck
  examples:
    - nvidia-peermem nv_mem_get_pages:443 ERROR error -22 while calling nvidia_p2p_get_pages()
    - Couldn't register GPU MR

- id: peermem.doorbell_mapping
  text: [GPU cannot map UAR, cudaHostRegister with IoMemory failed]
  confidence: possible
  secondary: true
  summary: The GPU may not map the adapter's registers, which GPU-initiated RDMA (IBGDA) needs
  advice: Load the nvidia module with NVreg_RegistryDwords="PeerMappingOverride=1;", or install GDRCopy.
  source: NVSHMEM ibgda.cpp
  examples:
    - "WARN: GPU cannot map UAR of device mlx5_0. Skipping..."
    - "WARN: cudaHostRegister with IoMemory failed with error=800."
