---
# The weakest hunch about an unknown error: the part of a library that printed it.
# Files that mostly pass on others' failures, such as NCCL's proxy.cc and Gloo's pair.cc, are left out.

- id: memlock.unknown_writer
  text: [net_ib/reg.cc]
  match: (?P<file>net_ib/reg\.cc):\d
  <<: &guess
    hunch: true
    confidence: possible
    secondary: true
    # The line must be an error, as NCCL, UCX, NVSHMEM, glog or Gloo marks one.
    unless: >-
      (?x)NCCL.INFO|retrying|fall(?:ing)?.?back|skipping|ignoring|allocate.memory.for|out.of.memory
      |^(?!.*(?:NCCL.WARN|\d.WARN\b|UCX\ +ERROR|non-zero.status|NULL.value|error.status
      |\b[EF]\d{4,8}.\d\d:|gloo/transport))
    source: the source trees of NCCL, RCCL, aws-ofi-nccl, UCX, NVSHMEM, Mooncake and Gloo
  summary: An unknown error comes from {file}, which registers memory for RDMA
  examples: ["gpu01:71:92 [0] transport/net_ib/reg.cc:40 NCCL WARN The cache has no free slot"]

- id: peermem.unknown_writer
  text: [net_ib/gdr.cc, gdrwrap., gdr_copy_, transport_gdr_common.cpp, mem_transport.cpp]
  match: (?P<file>(?:net_ib/gdr|gdrwrap|gdr_copy_\w+|transport_gdr_common|mem_transport)\.\w+):\d
  <<: *guess
  summary: An unknown error comes from {file}, which gives the adapter access to GPU memory
  examples: ["gdr_copy_ep.c:77  UCX  ERROR the mapping has the wrong size"]

- id: fabric_manager.unknown_writer
  text: ["nvls.cc:", "mnnvl.cc:", "_nvls.cpp:", "nvlink_transport.cpp:"]
  match: (?P<file>\b(?:\w*nvls|mnnvl|nvlink_transport)\.\w+):\d
  <<: *guess
  summary: An unknown error comes from {file}, which uses the NVSwitch fabric
  examples: ["gpu01:71:92 [0] mnnvl.cc:60 (ncclMnnvlCheck) NCCL WARN The clique is incomplete"]

- id: shm.unknown_writer
  text: [shmutils.cc, "shm.cc:", "shm.h:", os/linux.cc, mm_posix.c, mm_sysv.c, mm_iface.c, mm_ep.c, shared_memory.cpp]
  match: >-
    (?P<file>\b(?:shm(?:utils)?|mm_\w+|shared_memory|linux(?=.*(?:shm|shared.memory)))\.\w+):\d
  <<: *guess
  summary: An unknown error comes from {file}, which sets up shared memory
  examples: ["gpu01:71:92 [0] transport/shm.cc:140 NCCL WARN The segment has the wrong size"]

- id: network.unknown_writer
  text:
    - socket.c
    - "socket.h:"
    - bootstrap.cc
    - os/linux.cc
    - net_ib/connect.cc
    - net_ib/p2p
    - "sock.c:"
    - tcp_ep.c
    - tcp_cm.c
    - tcp_iface.c
    - rdmacm_
    - wireup.c
    - bootstrap_uid.cpp
    - rdma_endpoint.cpp
    - worker_pool.cpp
    - tcp_transport.cpp
    - transport/tcp/
  match: >-
    (?x)(?P<file>\b(?:(?:net_)?socket\.(?:cc|h)|bootstrap\.cc|linux\.cc(?=.*(?:socket|interface))
    |net_ib/(?:connect|p2p\w*)\.cc|(?:sock|wireup|(?:tcp|rdmacm)_\w+)\.c|tcp/(?:device|address|listener)\.cc
    |(?:bootstrap_uid|ncclsocket_socket|rdma_endpoint|worker_pool|tcp_transport)\.cpp)):\d
  <<: *guess
  summary: An unknown error comes from {file}, which connects hosts to each other
  examples: ["gpu01:71:92 [0] misc/socket.cc:212 NCCL WARN The address has no scope"]

- id: rdma.unknown_writer
  text:
    - /net_ib
    - ibvwrap.
    - ibvsymbols.cc
    - mlx5dvwrap.cc
    - WARN NET/
    - _iface.c
    - "ib_md.c:"
    - ib_device.c
    - _mlx5
    - _verbs
    - ibrc.cpp
    - ibgda.cpp
    - ibdevx.cpp
    - libfabric.cpp
    - transport_ib_common.cpp
    - _context.cpp
    - rdma_transport.cpp
    - efa_transport.cpp
  match: >-
    (?x)(?P<file>\b(?:(?:net_ib[\w/]*|ibvwrap|ibvsymbols|mlx5dvwrap)\.(?:cc|cu|h)|(?:ib|rc|dc|ud|srd)_\w+\.c
    |(?:ibrc|ibgda|ibdevx|libfabric|transport_(?:ib|mlx5)_common|(?:rdma|efa|cxi)_(?:context|transport))\.cpp)(?=:\d)
    |NET/(?:IB|OFI))
  <<: *guess
  summary: An unknown error comes from {file}, which drives the RDMA adapters
  examples: ["gpu01:71:92 [0] NCCL WARN NET/OFI The rails have different speeds"]

- id: driver.unknown_writer
  text: [nvmlwrap., cudawrap., rocmwrap.cc, smi_wrap.cc, cuda_nvml.c, rocm_base.c]
  match: (?P<file>\b(?:(?:nvml|cuda|rocm|\w+smi_)wrap|cuda_nvml|rocm_base)\.\w+):\d
  <<: *guess
  summary: An unknown error comes from {file}, which calls the GPU driver
  examples: ["gpu01:71:92 [0] misc/nvmlwrap.cc:101 NCCL WARN The table of functions is incomplete"]

- id: iommu.unknown_writer
  text: [transport/p2p.cc]
  match: (?P<file>transport/p2p\.cc):\d
  <<: *guess
  summary: An unknown error comes from {file}, which connects GPUs peer-to-peer
  examples: ["gpu01:71:92 [0] transport/p2p.cc:180 NCCL WARN The test pattern did not arrive"]

- id: nccl.unknown_writer
  text: [" graph/", /src/graph/, " plugin/", " devcomm/"]
  match: (?P<file>\b(?:graph|plugin|devcomm)/\w+\.cc):\d+ (?:\(\S+\) )?NCCL WARN
  <<: *guess
  summary: An unknown error comes from NCCL's {file}, so this release may not suit the machine or its plugins
  examples: ["gpu01:71:92 [0] graph/trees.cc:31 NCCL WARN The tree has two roots"]

- id: container_runtime.unknown_writer
  text: [" nvc.c:", " nvc_", " nvcgo.c:", " ldcache.c:"]
  match: '\b[EF]\d{4} .*?\b(?P<file>(?:nvc\w*|ldcache)\.c):\d'
  <<: *guess
  summary: An unknown error comes from {file}, a part of the NVIDIA container toolkit
  source: libnvidia-container's log
  examples: ["E0303 10:00:01.000000 4711 nvc_mount.c:112] the target is not a directory"]

- id: slurmd.unknown_writer
  text: [slurmstepd]
  match: 'slurmstepd(?:-[\w.-]+)?: (?:fatal: |error: +(?=task/|cgroup|gres/|proctrack|job_container|switch/))'
  <<: *guess
  unless: unable to remove|still in the|Permission denied
  summary: An unknown error comes from slurmstepd, as it sets up or confines the job
  source: Slurm slurmstepd/ and its plugins
  examples: ["slurmstepd: error: job_container/tmpfs: the base path is not a directory"]

# libfabric logs only warnings, and survives most. One counts when the job has failed.
- id: rdma.unknown_provider_warning
  text: [":efa:", ":verbs:", ":cxi:", ":psm2:", ":psm3:", ":opx:"]
  match: 'libfabric:[\d:]+(?P<provider>efa|verbs|cxi|psm[23]|opx):(?!av:|mr:)(?P<part>\w+):\S+<warn>'
  <<: &warning
    hunch: true
    as: harmless
    confidence: possible
    secondary: true
    unless: fall(?:ing)?.?back|skipping|ignoring|allocate memory for
    summary: libfabric's {provider} provider warned, as it does in jobs that work
    source: libfabric log.c
  cases:
    - &failed
      if: [failed, not application_error]
      as: rdma
      summary: The job failed, and an unknown warning comes from libfabric's {provider} provider ({part})
  examples: ["libfabric:71:1::efa:domain:efa_domain_open():210<warn> The device is in use"]

- id: memlock.unknown_provider_warning
  text: [":efa:mr:", ":verbs:mr:", ":cxi:mr:"]
  match: 'libfabric:[\d:]+(?P<provider>\w+):(?P<part>mr):\S+<warn>'
  <<: *warning
  cases: [{<<: *failed, as: memlock}]
  examples: ["libfabric:71:1::verbs:mr:vrb_mr_cache_add_region():140<warn> The region was refused"]

- id: network.unknown_provider_warning
  text: [":efa:av:", ":verbs:av:", ":cxi:av:", ":tcp:ep_", ":sockets:ep_"]
  match: 'libfabric:[\d:]+(?P<provider>\w+):(?P<part>\w+):\S+<warn>'
  <<: *warning
  cases: [{<<: *failed, as: network}]
  examples: ["libfabric:71:1::efa:av:efa_conn_alloc():430<warn> The address is not valid"]

- id: shm.unknown_provider_warning
  text: [":shm:ep_", ":shm:av:", ":sm2:ep_"]
  match: 'libfabric:[\d:]+(?P<provider>shm|sm2):(?P<part>\w+):\S+<warn>'
  <<: *warning
  cases: [{<<: *failed, as: shm}]
  examples: ["libfabric:71:1::shm:ep_ctrl:smr_create():260<warn> The region is too small"]
