---
# NVIDIA's NCCL never mentions the IOMMU. It shows as a hang, as a protection error, or in the kernel log.

- id: iommu.protection_error
  text: [Got completion, Got CQE with error]
  match: '(?:with error |status=(?:\w+\()?)4\b|LOC_PROT_ERR'
  summary: >-
    The adapter got a local protection error (status 4) on GPU memory, the mark of PCIe ACS or a translating IOMMU
    between GPU and adapter
  advice: &bypass
    - if: [efa]
      say: A cloud instance's PCIe settings are the provider's. Update the EFA driver, then try another instance.
    - if: [amd]
      say: >-
        On a bare-metal host, boot with iommu=pt and turn ACS off on the PCIe switches; in a VM, enable ATS on the
        adapter. `ib_write_bw --use_rocm=0` tests that path alone.
    - say: >-
        On a bare-metal x86 host, boot with iommu=pt and turn ACS off on the PCIe switches; in a VM, enable ATS on the
        adapter. If an NCCL job runs with NCCL_NET_GDR_LEVEL=LOC, GPUDirect RDMA is the path at fault.
  runner_up: &freed >-
    application: if transfers worked at first or host buffers fail too, a buffer was freed or overrun while in use
  cases:
    - &after_crash
      if: [after_error, application_error]
      confidence: possible
      secondary: true
  source: NCCL transport/net_ib.cc; the RDMA SHARP plugin
  examples:
    - "NCCL WARN NET/IB : Got completion with error 4, opcode 1, len 0, vendor err 81"
    - "NCCL WARN NET/IB: Got completion from peer 192.0.2.2<4711> with status=4 opcode=129 len=0 vendor err 81 (Recv)"
    - >-
      NCCL WARN NET/IB: Got completion from peer 192.0.2.2<4711> with status=IBV_WC_LOC_PROT_ERR(4)
      opcode=IBV_WC_RECV(128)

- id: iommu.local_protection
  text:
    - "syn: 4"
    - Local protection
    - "synd 0x4 "
    - IBV_WC_LOC_PROT_ERR
    - "Failed status 4:"
    - completion with error 4,
    - "failed, status: 4"
    - "status: 4 "
    - "005104 "
  match: protection|synd|PROT_ERR|Failed status|completion|poll_cq|\b0{8} \w{4}5104 \w{8} \w{8}
  unless: 'HINT:|NET/IB|vend(?:or_err)? 0x5[23]|(?:syn|status): 4\w'
  summary: >-
    The adapter got a local protection error. With GPU buffers that is the mark of PCIe ACS or a translating IOMMU
    between GPU and adapter
  advice: *bypass
  runner_up: *freed
  cases: [*after_crash]
  source: UCX uct/ib/mlx5; Open MPI; perftest; NVSHMEM; MVAPICH; Mooncake; MoRI
  examples:
    - "[gpu01:4711 :0:4711] ib_mlx5_log.c:171  Local protection error on mlx5_0:1/IB (synd 0x4 vend 0x51 hw_synd 0/2)"

# Vendor code 0x51 is a failed PCIe access. These two are the adapter's own check of the buffer's key and bounds.
- id: iommu.key_or_bounds
  text: ["vend 0x52", "vend 0x53", "vendor_err 0x52", "vendor_err 0x53"]
  match: Local protection
  confidence: possible
  summary: The adapter got a local protection error, with a vendor code that does not point to PCIe
  advice: *bypass
  runner_up: *freed
  source: UCX uct/ib/mlx5/ib_mlx5_log.c
  examples: ["ib_mlx5_log.c:171  Local protection on mlx5_0:1/IB (synd 0x4 vend 0x53 hw_synd 0/157)"]

- id: iommu.remote_side
  text: [Got completion, "synd 0x14 ", Remote operation error, "Failed status 11:"]
  match: '(?:with error |status=(?:\w+\()?)11\b|Remote op|Failed status'
  confidence: possible
  secondary: true
  shows: [failed]
  blames_peer: true
  summary: The peer's adapter could not complete a write (status 11), often because ACS or the IOMMU blocks it there
  advice: Read the peer's log for status 4, a local protection error.
  runner_up: "application: if the peer had already failed or freed the buffer"
  source: NCCL transport/net_ib.cc; UCX
  examples:
    - "NCCL WARN NET/IB : Got completion from peer 192.0.2.2<4711> with error 11, opcode 0, len 0, vendor err 137"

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

- id: iommu.dma_fault
  text: [IO_PAGE_FAULT, Request device]
  match: IO_PAGE_FAULT|DMAR.*fault
  unless: INTR-REMAP|\[(?:0x)?00:(?:0x)?(?:02|1[4-9a-f])\.|(?:xhci|ahci|nvme|amdgpu|snd_hda|iwlwifi|ehci|i915)\w* 0000
  summary: The IOMMU blocked a device's DMA, as it does to peer-to-peer GPU traffic when it translates addresses
  advice: Check with lspci that the device is a GPU or an RDMA adapter. On a bare-metal host, boot with iommu=pt.
  runner_up: "driver: if the host already boots with iommu=pt, or the job uses one GPU, the driver used a stale mapping"
  source: the kernel's iommu/intel/dmar.c and iommu/amd/iommu.c
  examples:
    - >-
      DMAR: [DMA Write NO_PASID] Request device [3b:00.0] fault addr 0xc0139000 [fault reason 0x05] PTE Write access is
      not set
    - "nvidia 0000:41:00.0: AMD-Vi: Event logged [IO_PAGE_FAULT domain=0x0011 address=0xe0139070 flags=0x0020]"

# Desktops with a Radeon log these for the display too, so they count only beside a job on several GPUs.
- id: iommu.amd_gpu_fault
  text: [IO_PAGE_FAULT]
  match: amdgpu 0000
  as: context
  cases:
    - if: [multi_gpu, amd]
      as: iommu
      summary: The IOMMU blocked an AMD GPU's DMA, as it does to peer-to-peer traffic when it translates addresses
      advice: On a bare-metal host, boot with iommu=pt.
  source: the kernel's iommu/amd/iommu.c
  examples: ["amdgpu 0000:43:00.0: AMD-Vi: Event logged [IO_PAGE_FAULT domain=0x0021 address=0xf0000000 flags=0x0020]"]

- id: iommu.acs_violation
  text: [ACSViol]
  match: '\] ACSViol|UESta:.*ACSViol\+'
  summary: A PCIe port blocked peer-to-peer traffic as an ACS violation
  advice: *bypass
  source: the kernel's AER report; lspci
  examples: ["pcieport 0000:17:00.0:    [21] ACSViol                (First)"]

- id: iommu.acs_enabled
  text:
    - ACS redirect is set between
    - "ACSCtl:"
    - Found ACS enabled for switch
  match: SrcValid\+|Found ACS|ACS redirect
  confidence: possible
  secondary: true
  summary: ACS is on, so peer-to-peer traffic is sent through the root complex, where it may crawl or hang
  advice: *bypass
  source: lspci -vvv; gdscheck; the kernel's pci/p2pdma.c
  examples:
    - "ACSCtl: SrcValid+ TransBlk- ReqRedir+ CmpltRedir+ UpstreamFwd+ EgressCtrl- DirectTrans-"
    - Found ACS enabled for switch 0000:80:01.1

- id: iommu.rccl_warning
  text: [from kernel command line which can lead]
  match: iommu=pt
  confidence: possible
  secondary: true
  summary: AMD's RCCL did not find iommu=pt on the kernel command line. It prints this on healthy hosts too
  advice: The check reads the live IOMMU mode, which decides.
  cases:
    - if: [outlived]
      as: harmless
  source: RCCL init.cc
  examples: ['NCCL WARN Missing "iommu=pt" from kernel command line which can lead to system instablity or hang!']

- id: iommu.wrong_copy
  text: [Verification error @ element]
  summary: Peer-to-peer copies between GPUs deliver wrong data, as they do through a translating IOMMU
  advice: &local >-
    If the job runs with NCCL_P2P_DISABLE=1, peer-to-peer is at fault: on a bare-metal x86 host, boot with iommu=pt and
    turn ACS off.
  runner_up: >-
    driver: if the IOMMU is off, the driver offers peer access that these GPUs lack, as some did for GeForce cards
  source: CUDA's simpleP2P sample
  examples: ["Verification error @ element 1: val = 0.000000, ref = 4.000000"]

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

- id: iommu.first_collective_hangs
  text: [WorkNCCL(SeqNum=]
  match: SeqNum=[1-4],.*(?:timing out|timeout)
  as: fallout
  summary: One of the job's first collectives never finished
  cases:
    - if: [not multi_host, not p2p_off, not nvlink]
      as: iommu
      confidence: possible
      secondary: true
      summary: >-
        One of the first collectives never finished. Between PCIe GPUs that is how a translating IOMMU or ACS shows
      advice: *local
      runner_up: &diverged "application: if a rank was still loading, or called another collective than the rest"
    - if: [multi_host]
      as: network
      confidence: possible
      secondary: true
      summary: One of the first collectives between the hosts never finished, so a path between them may be blocked
      advice:
        - if: [efa]
          say: Name the right interface in NCCL_SOCKET_IFNAME. The security group must allow all traffic within itself.
        - if: [slingshot]
          say: Name the hsn interfaces in NCCL_SOCKET_IFNAME, and use the site's FI_CXI settings for NCCL.
        - say: Name the right interface in NCCL_SOCKET_IFNAME and, with RDMA, the right adapters in NCCL_IB_HCA.
      runner_up: *diverged
  source: PyTorch ProcessGroupNCCL.cpp
  examples:
    - >-
      [Rank 1] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=1, OpType=ALLGATHER) ran for 600021
      milliseconds before timing out.

- id: iommu.log_stops
  last_line: true
  text:
    - NCCL INFO
    - NCCL version
    - using nccl==
    - open libibverbs
    - distributed processes registered
    - "] INFO "
    - Using devices
    - (us)
    - algbw
    - " - CUDA_VISIBLE_DEVICES: ["
    - Init torch distributed begin
    - Initializing TorchBackend
    - GPU P2P access cache
  match: >-
    NCCL|libibverbs|registered|:\d+ \[\d+\] INFO|\(us\)|algbw|Using devices|LOCAL_RANK|distributed
    begin|TorchBackend|generating GPU P2P
  unless: 'Destroy|Abort|Closing|Unloading|-> \d+(?: \[\w+ thread\])?$'
  as: context
  cases:
    - if: [multi_gpu, not multi_host, not failed, not progress, not p2p_off, not nvlink]
      as: iommu
      confidence: possible
      secondary: true
      summary: >-
        GPUs on one host fall silent as NCCL starts, with no error. If the job hung here, a translating IOMMU or ACS is
        the usual reason. The line below is only where the log stops, not the fault
      advice: *local
    - if: [multi_host, not initialised, not failed, not progress]
      as: network
      confidence: possible
      secondary: true
      summary: >-
        The log stops while the hosts connect, with no error. If the job hung here, NCCL may have picked an interface on
        which they cannot reach each other. The line below is only where the log stops, not the fault
      advice: Name the right interface in NCCL_SOCKET_IFNAME, and check the firewall.
  source: the last line of a log
  examples: ["gpu01:71:71 [0] NCCL INFO Launch mode Parallel"]

- id: iommu.interrupted_start
  text: [via P2P/]
  as: context
  cases:
    - if: [interrupted, not multi_host, not progress, not nvlink]
      as: iommu
      confidence: possible
      secondary: true
      summary: GPUs on one host connected peer-to-peer, and the job was stopped before it did any work
      advice: *local
      runner_up: *diverged
    - if: [iommu.wrong_results, not nvlink]
      as: iommu
      confidence: possible
      secondary: true
      summary: GPUs that are connected peer-to-peer gave wrong results, as they do through a translating IOMMU
      advice: *local
  source: NCCL transport/p2p.cc
  examples: ["gpu01:71:71 [0] NCCL INFO Channel 00 : 0[1000] -> 1[2000] via P2P/IPC"]

- id: iommu.wrong_results
  text: [Out of bounds values]
  match: FAILED
  as: error
  source: nccl-tests
  examples: ["# Out of bounds values : 12 FAILED"]

- id: iommu.translating
  text: ["Default domain type: Translated", "DMAR: IOMMU enabled"]
  as: context
  cases:
    - if: [failed, not iommu.passthrough]
      as: iommu
      confidence: possible
      secondary: true
      summary: The host booted with a translating IOMMU, which breaks peer-to-peer traffic between PCIe GPUs
      advice: *local
  source: the kernel's iommu/iommu.c
  examples: ["[    1.204113] iommu: Default domain type: Translated"]

- id: iommu.passthrough
  text: ["Default domain type: Passthrough"]
  as: context
  source: the kernel's iommu/iommu.c
  examples: ["[    1.204113] iommu: Default domain type: Passthrough (set via kernel command line)"]

- id: iommu.unnamed_fault
  text:
    - VT-d detected Invalidation
    - ILLEGAL_DEV_TABLE_ENTRY
    - INVALID_DEVICE_REQUEST
    - CMD_SYNC timeout
    - "DRHD: handling fault status"
    - event 0x10 received
    - Completion-Wait loop timed out
    - IOTLB_INV_TIMEOUT
  confidence: possible
  secondary: true
  summary: The IOMMU blocked a device's DMA or timed out. The next lines of the kernel log may name the device
  source: the kernel's iommu/intel/dmar.c, iommu/amd/iommu.c and arm-smmu-v3.c
  examples: ["DMAR: DRHD: handling fault status reg 402"]

- id: iommu.kernel_trace
  text: [alloc_iova+0x, intel_map_page+0x, __domain_mapping+0x, dma_map_resource+0x]
  confidence: possible
  summary: The kernel stalled or warned while it mapped memory through a translating IOMMU
  advice: *local
  source: the kernel's stack traces
  examples: ["RIP: 0010:alloc_iova+0x11f/0x140"]
