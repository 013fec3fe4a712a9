---
# No catalogue knows every message, but the call that failed and its error still say where to look first.
# Only the first hunch that fits a line counts: these, then unknown_subjects.yml, then unknown_writers.yml.

- id: memlock.unknown_call
  text: &verbs
    - ibv_
    - mlx5dv_
    - efadv_
    - rdma_
    - cxil_
    - fi_mr_
    - fi_cq_
    - fi_av_
    - fi_ep_
    - fi_endpoint
    - fi_enable
    - fi_domain
    - fi_fabric
    - fi_connect
    - fi_send
    - fi_recv
    - fi_tsend
    - fi_trecv
    - fi_read
    - fi_write
  match: >-
    (?x)\b(?P<call>(?:ibv|mlx5dv|efadv|rdma|cxil|fi)_\w*?(?:reg|mr|cq|qp|srq|wq|umem|endpoint|enable|map)\w*)(?!\w*\.c)
    .*?(?P<reason>Cannot.allocate.memory(?!.for)|Operation.not.permitted|ENOMEM|EPERM|errno\W{1,3}1\b
    |(?:errno|error|rc|ret\w*|failed)\W{1,4}12\b|[(\[]-?12[)\]])
  <<: &guess
    hunch: true
    confidence: possible
    unless: >-
      (?x)NCCL.INFO|UCX\ +(?:DIAG|DEBUG|WARN)|<(?:debug|info|trace)>|File."|\braise.\w+\(|retrying|fall(?:ing)?.?back
      |skipping|(?:error|fail)\w*\W+(?:0|none|null|false)\b|\b(?:0|no).(?:error|fail)|https?://|urllib|out.of.memory
    source: any program
  summary: An unknown error names {call} and '{reason}'. It pins memory, so the locked-memory limit may be too low
  examples: ["ibv_rereg_mr: ret=-12"]

- id: memlock.unknown_lock
  text: [mlock, MAP_LOCKED]
  match: '\b(?P<call>mlock(?:all|2)?|MAP_LOCKED)\b.*(?:fail|error|Cannot allocate|not permitted|ENOMEM|EPERM|EAGAIN)'
  <<: *guess
  summary: An unknown error names {call}, which the locked-memory limit bounds
  examples: ["mlock(0x7f00, 4096) failed: Resource temporarily unavailable"]

- id: memlock.unknown_step
  text: [registering, registration, completion queue, queue pair, memory region]
  match: >-
    (?x)^(?=.*(?:Cannot.allocate.memory(?!.for)|ENOMEM|(?:errno|error)\W{1,3}12\b))
    .*?(?P<step>regist(?:ering|ration)|completion.queue|queue.pair|memory.region)
  <<: *guess
  summary: An unknown error names '{step}' and a lack of memory. RDMA pins it, so the locked-memory limit may be too low
  examples: ["cannot resize completion queue, error: 12"]

- id: peermem.unknown_call
  text: *verbs
  match: >-
    (?x)^(?=.*(?:fail|error|errno|14|Bad.address|EFAULT))
    .*?\b(?P<call>(?:ibv|mlx5dv|rdma|cxil|fi)_\w*?(?:reg|mr|umem|map)\w*)(?!\w*\.c)
    .*?(?P<reason>Bad.address|(?:GPU|CUDA).(?:buffer|memory)
    |EFAULT|(?:errno|error|rc|ret\w*|failed)\W{1,4}14\b|[(\[]-?14[)\]])
  <<: *guess
  summary: An unknown error names {call} and '{reason}', as when GPU memory is registered without GPUDirect RDMA
  examples: ["cxil_map returned -14"]

- id: peermem.unknown_export
  text: [gdr_open, gdr_pin, gdr_map, gdr_get_, gdr_copy_, _dmabuf, GetHandleForAddressRange]
  match: >-
    (?x)\b(?P<call>gdr_(?:open|pin|map|get|copy_(?:to|from))\w*|(?:ibv|mlx5dv|hsa)_\w+_dmabuf\w*|\w+ForAddressRange)
    (?!\w*\.c).*(?:fail|error|returned)
  <<: *guess
  summary: An unknown error names {call}, which hands GPU memory to another device
  examples: ["gdr_get_info returned 22"]

- id: network.unknown_rdma_call
  text: *verbs
  match: >-
    (?x)\b(?P<call>(?:ibv|mlx5dv|efadv|rdma|cxil|fi)_\w+)(?!\w*\.c)
    .*?(?P<reason>No.route.to.host|(?:Network|Host).is.(?:unreachable|down)|timed.out|Cannot.assign.requested
    |Connection.refused|E(?:TIMEDOUT|(?:HOST|NET)UNREACH|ADDRNOTAVAIL|CONNREFUSED)
    |(?:errno|error|rc|ret\w*|failed)\W{1,4}(?:99|101|11[013])\b|[(\[]-?(?:99|101|11[013])[)\]])
  <<: *guess
  summary: An unknown error names {call} and '{reason}', so the adapters may not reach each other
  examples: ["rdma_connect: errno 113"]

- id: network.unknown_socket_call
  text:
    - No route to host
    - Network is unreachable
    - Connection timed out
    - Cannot assign requested address
    - ETIMEDOUT
    - HOSTUNREACH
    - NETUNREACH
    - EADDRNOTAVAIL
    - errno 11
    - errno=11
    - "errno: 11"
    - errno 101
    - errno=101
    - "errno: 101"
  match: >-
    (?x)^(?!.*ibwarn).*?\b(?P<call>connect(?!ion)\w*|bind|send(?:to|msg)?|recv(?:from|msg)?|getsockopt)\b
    .*?(?P<reason>No.route.to.host|Network.is.unreachable|Connection.timed.out|Cannot.assign.requested.address
    |E(?:TIMEDOUT|(?:HOST|NET)UNREACH|ADDRNOTAVAIL)|errno\W{1,2}(?:101|11[03])\b)
  <<: *guess
  summary: An unknown error names {call} and '{reason}', so the hosts may not reach each other
  examples: ["sendmsg to 192.0.2.2 gave EHOSTUNREACH"]

- id: network.unknown_address_call
  text: [rdma_resolve, rdma_bind_addr, _create_ah, _query_gid, fi_av_insert, getifaddrs, getnameinfo, gethostbyname]
  match: >-
    (?x)\b(?P<call>rdma_(?:resolve|bind)_\w+|ibv_(?:create_ah|query_gid)\w*|fi_av_insert\w*|get(?:if|name|host)\w+)
    .*(?:fail|error)
  <<: *guess
  summary: An unknown error names {call}, which looks up a host's or an adapter's address
  examples: ["rdma_bind_addr failed: No such device"]

- id: rdma.unknown_call
  text: *verbs
  match: >-
    (?x)^(?=.*(?:fail|error|errno|unable|can.?not|could.?n.t|returned.(?:-?[1-9]|NULL)|No.such|denied|Invalid.arg))
    (?!.*(?:memlock|locked.memory|peer_?mem|GPU.?Direct|GID.index))
    .*?\b(?P<call>(?-i:(?:ibv|mlx5dv|efadv|cxil|fi)_[a-z]\w+|rdma_(?:create|get|listen|accept|connect|post)\w*))
    (?!\w*\.c)(?!.*allocate.memory.for)
  <<: *guess
  summary: An unknown error names {call}, a call into the RDMA stack
  examples: ["ibv_alloc_td returned 95"]

- id: shm.unknown_call
  text: [shm_open, shmget, sem_open, memfd_create, fallocate, ftruncate, "mmap(", "mmap failed", "mmap: "]
  match: >-
    (?x)\b(?P<call>shm_open|shmget|sem_open|memfd_create
    |(?:posix_)?(?:fallocate|ftruncate|mmap)(?!.*/(?:home|data|scratch|mnt|tmp|var)/)(?=.*(?:No.space|ENOSPC|\b28\b)))
    .*(?:fail|error|errno|No.space|ENOSPC|denied|No.such)
  <<: *guess
  summary: An unknown error names {call}, which sets up shared memory
  examples: ["ftruncate(7, 9637888) failed with errno 28"]

- id: fabric_manager.unknown_call
  text: [cuMulticast, ShareableHandle, GpuFabricInfo]
  match: >-
    (?x)^(?=.*(?:fail|error|returned.[1-9]))
    .*?\b(?P<call>cuMulticast\w+|cuMem(?:Export|Import)\w+|nvml\w+FabricInfo\w*)
  <<: *guess
  summary: An unknown error names {call}, which needs Fabric Manager or IMEX on hosts with NVSwitches
  examples: ["cuMulticastBindAddr returned 401"]

- id: iommu.unknown_call
  text: [EnablePeerAccess, MemcpyPeer]
  match: '^(?=.*(?:fail|error))(?!.*already.?enabled).*?\b(?P<call>(?:cu|hip)\w+(?:EnablePeerAccess|cpyPeer\w*))'
  <<: *guess
  summary: An unknown error names {call}, which goes from GPU to GPU
  examples: ["cudaMemcpyPeerAsync failed with code 1"]

- id: driver.unknown_call
  text:
    - nvmlInit
    - nvmlDevice
    - nvmlSystem
    - cuInit
    - cuDevice
    - cuDriver
    - cuCtxCreate
    - hipInit
    - hsa_init
    - hsa_amd_
    - hsa_queue_
    - hsa_agent_
    - rsmi_init
    - amdsmi_init
  match: >-
    (?x)^(?=.*(?:fail|error|returned.[1-9]))(?!.*Not.?Supported)
    .*?\b(?P<call>(?-i:nvml[A-Z]\w+|cu(?:Init|Device|Driver|CtxCreate)\w*|hipInit|(?:hsa|rsmi|amdsmi)_[a-z]\w+))
  <<: *guess
  summary: An unknown error names {call}, a call into the GPU driver
  examples: ["hsa_queue_create failed: 4104"]
