---
- id: network.no_roce_address
  text:
    - No suitable GID
    - GID is NULL
    - Failed to query GID
    - query_gid failed
    - ibv_query_gid(dev=
    - failed to find a gid which
    - Failed to auto-detect a valid GID
    - Failed to query user-specified gid index
    - failed to select a valid RDMA GID
    - tried to use a GID index that was too large
    - failed in ib_roce_get_version_num
    - Error in ib_roce_get_version_num
  unless: NCCL (?:INFO|WARN)|UCX +(?:DIAG|DEBUG)|while refreshing
  secondary: true
  summary: An adapter has no usable address (GID). Under RoCE its interface has no IP address, or the GID index is wrong
  advice:
    - if: [kubernetes]
      say: Give the pod hostNetwork or an RDMA interface of its own. `show_gids` in the pod lists the valid indexes.
    - if: [docker]
      say: Start the container with --network host. `show_gids` in it lists the valid indexes.
    - say: "`show_gids` lists the valid indexes. Leave adapters that have no address out of the job."
  cases:
    - &outlived
      if: [outlived]
      confidence: possible
      fatal: false
    - if: [adapter_skipped, not rdma.tool_finds_nothing]
      confidence: possible
      fatal: false
  source: Mooncake rdma_context.cpp; UCX ib_device.c; NVSHMEM; MoRI; Open MPI
  examples: ["rdma_context.cpp:510] GID is NULL, please check your GID index by specifying MC_GID_INDEX"]

- id: network.no_partition
  text: [there is no valid pkey to use, unable to find specified pkey, "The requested pkey:", Unable to query P_Key]
  unless: UCX +(?:DIAG|DEBUG)
  summary: The port is not a full member of the InfiniBand partition (P_Key) that the job uses
  advice: Compare /sys/class/infiniband/*/ports/*/pkeys with the subnet manager's partitions and the job's setting.
  cases: [*outlived]
  source: UCX ib_iface.c; libfabric verbs_ep.c
  examples: ["ib_iface.c:1187 UCX  ERROR there is no valid pkey to use on mlx5_0:1/IB"]

- id: network.no_address_handle
  text:
    - Unable to create ah.
    - Unable to set qp to state R2R
    - Unable to modify QP state to RTR
    - Failed to modify UD QP to RTR
    - Failed to create AH
    - Unable to create Address Handle
    - Unable to insert remote address into address vector
    - Unable to insert ep names in address vector
    - fi_av_insert failed
    - Unable to Connect the HCA's through the link
    - two different OpenFabrics transport types
    - times ADDR_ERROR
  unless: Cannot allocate memory
  secondary: true
  summary: An adapter has no route to its peer's RDMA address
  advice:
    - if: [efa]
      say: EFA is not routed. Put all instances in one availability zone, in a security group that allows itself.
    - if: [infiniband]
      say: Use only adapters that are on the same fabric, and none that is in Ethernet mode.
    - say: >-
        Use only adapters that reach each other. Under RoCE, check the GID index and the routes between their subnets.
  cases: [*outlived]
  source: NVSHMEM ibgda.cpp, ibdevx.cpp; libfabric; aws-ofi-nccl; perftest; Mooncake; Open MPI
  examples: ["ibgda.cpp:2210: NULL value Unable to create ah."]

- id: network.peer_silent
  text:
    - ibv_poll_cq failed, status
    - Got ibdevx completion with error
    - unhandled timeout error
    - Endpoint timeout
    - InfiniBand retry count between two MPI processes
    - "008115 "
    - UNDELIVERABLE
  match: >-
    status: 12\b|syn: 15\b|UD endpoint|(?:UCX|ucp|UCC).*Endpoint timeout|retry count|\b0{8} \w{4}8115 \w{8}
    \w{8}|(?-i:UNDELIVERABLE)
  unless: UCX +(?:DIAG|DEBUG)
  secondary: true
  blames_peer: true
  shows: [failed]
  summary: An adapter got no answer from a peer. The fabric does not carry traffic between the two
  advice:
    - if: [slingshot]
      say: Read the peer's log first. Then have the site check both nodes' Slingshot links and retry handlers.
    - say: Read the peer's log first. Then test the pair with `nodemend fabric`; under RoCE, check the GID index.
  runner_up: "application: if the peer had already died"
  cases:
    - if: [after_error]
      confidence: possible
    - if: [running]
      confidence: possible
  source: NVSHMEM ibrc.cpp, ibdevx.cpp; UCX ud_ep.c; Open MPI; rdma-core's mlx5 provider; libfabric's cxi provider
  examples:
    - "ibrc.cpp:962: non-zero status: 12 ibv_poll_cq failed, status: 12"
    - "ud_ep.c:278  Fatal: UD endpoint 0x55d0 to <no debug data>: unhandled timeout error"

- id: network.security_group
  text: [indicates that the security group on either]
  shows: [efa]
  summary: EFA never reached a peer, and the plugin names the security group as the reason
  advice: The security group must allow all traffic to and from itself, in both its inbound and its outbound rules.
  runner_up: "application: if the peer had already died"
  cases:
    - if: [progress]
      confidence: possible
      secondary: true
  source: aws-ofi-nccl platform-aws.cpp
  examples: ["* This error indicates that the security group on either this instance or the peer instance"]

- id: network.slingshot_service
  text:
    - VNI_NOT_FOUND
    - Failed to find valid default rgroup and vni
    - cxip_gen_auth_key failed
    - "domain. RC: -38"
  unless: <(?:debug|info|trace)>
  secondary: true
  shows: [slingshot]
  summary: The job has no Slingshot network id (VNI), or not the same one as its peer
  advice:
    - if: [slurm]
      say: Start all ranks in one srun step. A step on one node needs --network=single_node_vni, and several job_vni.
    - say: Start the ranks with the site's launcher, which hands out the VNI, and pass SLINGSHOT_* on to containers.
  runner_up: "application: if the peer had already ended, and its VNI went with it"
  cases:
    - *outlived
    - if: [after_error]
      confidence: possible
  source: libfabric cxip_nic.c; aws-ofi-nccl
  examples: ["NCCL WARN NET/OFI Couldn't open a fabric access domain. RC: -38, ERROR: Function not implemented"]

- id: network.slingshot_queues
  text: [LE resources not recovered during flow control, Receive LE resources exhausted, Event queue overflow detected]
  in_job: true
  shows: [slingshot]
  summary: The Slingshot adapter ran out of room for the job's messages
  advice: Set FI_CXI_RX_MATCH_MODE=hybrid or software, and raise FI_CXI_DEFAULT_CQ_SIZE.
  runner_up: "application: if it posts far more messages than it receives"
  source: libfabric cxip_msg_hpc.c, cxip_msg_rnr.c
  examples: ["LE resources not recovered during flow control. FI_CXI_RX_MATCH_MODE=[hybrid|software] is required"]

- id: network.side_channel
  text:
    - "SocketHandShakePlugin: connect()"
    - failed to get IP address of peer server
    - Cannot make connection for endpoint
    - not valid LAN address found
    - Failed to find suitable network interface
    - Unable to open file descriptor for socket connection
  confidence: possible
  secondary: true
  summary: The TCP connection on which RDMA peers exchange their addresses could not be made
  advice: Each host must announce an address that its peers can reach, and the firewall must let that port through.
  runner_up: "application: if the peer had died, or had not started yet"
  source: Mooncake transfer_metadata_plugin.cpp, worker_pool.cpp; MoRI; perftest
  examples:
    - "transfer_metadata_plugin.cpp:880] SocketHandShakePlugin: connect()192.0.2.2:15001: Connection refused [111]"

- id: network.ucx_connect
  text: [connect(fd=, ucp_ep_create(]
  match: 'connect\(fd=.*failed: Connection refused|ucp_ep_create.*failed: Destination is unreachable'
  unless: UCX +(?:DIAG|DEBUG)
  confidence: possible
  fallback: true
  secondary: true
  shows: [failed]
  summary: UCX could not connect to a peer. It tries every interface, also those that lead to no other host
  advice: Name only the adapters and interfaces that join the hosts in UCX_NET_DEVICES.
  runner_up: "application: if the peer had already died"
  source: UCX ucs/sys/sock.c; Open MPI pml_ucx.c
  examples: ["sock.c:323  UCX  ERROR connect(fd=61, dest_addr=198.51.100.1:40211) failed: Connection refused"]

- id: network.expert_exchange_stalls
  text:
    - DeepEP timeout
    - "DeepEP error: "
    - DeepEP dispatch
    - DeepEP combine
    - DeepEP RDMA sender
    - DeepEP notify
    - DeepEP hybrid
    - DeepEP Gin barrier
    - DeepEP NVLink barrier
    - received timeout signal from GPU thread
  match: '(?:DeepEP|received) .*timeout'
  unless: timeout(?:_\w+)? ?=|\bINFO\b
  as: fallout
  summary: DeepEP or NVSHMEM gave up waiting for another rank. It does not say why that one sent nothing
  cases:
    - if: [network.expert_exchange_over_rdma, not running]
      as: network
      confidence: possible
      secondary: true
      summary: DeepEP's first transfers between hosts never arrived, so the adapters may not reach each other
      advice: Check NVSHMEM_HCA_LIST and, under RoCE, NVSHMEM_IB_GID_INDEX and NVSHMEM_IB_TRAFFIC_CLASS.
      runner_up: "application: if a rank had died, was still compiling, or made another call than the rest"
  source: DeepEP's kernels; NVSHMEM proxy.cpp
  examples: ["DeepEP timeout check failed: rank = 3, thread = 1, value = 1024)"]

- id: network.expert_exchange_over_rdma
  text: [timeout (dispatch CPU), timeout (RDMA, RDMA sender timeout, RDMA receiver timeout, Gin barrier timeout]
  as: context
  source: DeepEP's waits that only a job on several hosts makes
  examples: ["RuntimeError: DeepEP error: timeout (dispatch CPU)"]

- id: shm.system_v_limits
  text: [please check shared memory limits by]
  unless: UCX +(?:DIAG|DEBUG)|HUGETLB
  secondary: true
  summary: UCX could not create a System V shared-memory segment
  advice: Compare `ipcs -u` with `ipcs -l`. Remove the segments of dead jobs, or raise kernel.shmmni and kernel.shmall.
  cases: [*outlived]
  source: UCX ucs/sys/sys.c
  examples:
    - >-
      UCX  ERROR shmget(size=4296704 flags=0x7b0) for mm_recv_desc failed: Invalid argument, please check shared memory
      limits by 'ipcs -l'

- id: shm.ranks_isolated
  text: [open(file_name=/proc/, shmat(shmid=, process_vm_readv(pid=, process_vm_writev(pid=]
  match: Permission denied|not permitted|No such file|shmat.*Invalid argument
  unless: UCX +(?:DIAG|DEBUG)
  confidence: possible
  secondary: true
  summary: Ranks on one host cannot reach each other's memory, as when each has a namespace of its own
  advice:
    - if: [apptainer]
      say: Use --sharens, or set UCX_POSIX_USE_PROC_LINK=n and UCX_TLS=^cma.
    - say: Let the ranks share their IPC, PID and user namespaces, or set UCX_POSIX_USE_PROC_LINK=n and UCX_TLS=^cma.
  runner_up: "application: if the other rank had already died"
  source: UCX mm_posix.c, mm_sysv.c, cma_ep.c
  examples: ["mm_posix.c:233  UCX  ERROR open(file_name=/proc/4711/fd/21 flags=0x0) failed: Permission denied"]

- id: fabric_manager.fabric_memory
  text:
    - cuMemCreate(FABRIC) failed
    - ShareableHandle(FABRIC) failed
    - "NvlinkTransport: cuMemCreate failed"
    - "NvlinkTransport: cuMemImportFromShareableHandle failed"
    - "status: 800 cuMemCreate failed"
    - cuMemImportFromShareableHandle failed state
    - multi-node NVLINK support is requested but not
  unless: 'out of memory|failed: 2\b'
  confidence: possible
  secondary: true
  summary: GPU memory could not be shared over multi-node NVLink, which takes the IMEX service and one of its channels
  advice: Check `nvidia-imex-ctl -N`, and that the job can open a channel in /dev/nvidia-caps-imex-channels.
  runner_up: "application: if the hosts share no NVLink domain, the job should not ask for one"
  source: Mooncake nvlink_transport.cpp, p2p_device_transport.cpp; NVSHMEM mem_heap.cpp; UCX cuda_ipc_md.c
  examples: ["src/host/mem/mem_heap.cpp:1361: non-zero status: 800 cuMemCreate failed"]

- id: hardware.adapter_firmware
  text:
    - firmware internal error
    - unrecoverable hardware error
    - health recovery failed
    - handling bad device here
    - Will cause a leak of a command resource
    - Firmware over
    - mlx5_init_one failed
    - mlx5_load_one failed
    - mlx5_pci_init failed
    - "mlx5_core: probe of"
    - probe with driver mlx5_core failed
    - didn't send any completion for admin cmd
    - EFA device init failed
    - FW STALL Detected
  match: mlx[45]|\befa\b|rdmap|bnxt
  summary: An RDMA adapter's firmware stopped answering, or did not start
  advice:
    - if: [efa]
      say: Stop and start the instance, which moves it to other hardware.
    - say: Power-cycle the node and update the adapter's firmware. If it happens again, replace the adapter.
  runner_up: "rdma: if it began with an update, the adapter's kernel driver does not suit its firmware"
  cases:
    - if: [outlived]
      confidence: possible
  source: the kernel's mlx5/core/health.c, cmd.c and main.c, efa_com.c and bnxt_re
  examples:
    - "mlx5_core 0000:0c:00.0: wait_func:1137:(pid 9): QUERY_QP(0x50b) timeout. Will cause a leak of a command resource"
    - "infiniband rdmap16s27: The device didn't send any completion for admin cmd CREATE_QP(1) status 0"

- id: application.transport_without_gpu
  text:
    - VRAM memory is detected as host by UCX
    - EFA Provider requires GDRCopy, but it was disabled
    - NVSHMEM is disabled during compilation
    - NVSHMEM is disable during compilation
    - but not compiled with DMA-BUF support
  shows: [transport_without_gpu]
  summary: The job's communication library was built without the GPU support that the job needs
  advice: Use a build of it that supports these GPUs.
  source: NIXL ucx_utils.cpp; NVSHMEM; DeepEP; aws-ofi-nccl
  examples:
    - "ucx_utils.cpp:570] VRAM memory is detected as host by UCX. UCX is likely not configured with CUDA support."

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

- id: fallout.transport_gave_up
  text:
    - Work Request Flushed Error
    - nvshmem initialization failed, exiting
    - nvshmem common init failed
    - nvshmem setup connections failed
    - transport create connect failed
    - connect EPS failed
    - register heap handle failed
    - aborting due to error in
    - not registered by any
    - Transfer Engine initialization failed
    - NIXL_ERR_REMOTE_DISCONNECT
    - NIXL_ERR_BACKEND
    - failed to register user buffer
    - Couldn't create IB resources
  fallback: true
  summary: A communication library passed on an earlier error, of this rank or of a peer
  source: NVSHMEM; Mooncake; NIXL; UCX; perftest
  examples: ["init.cu:nvshmemi_check_state_and_init:1080: nvshmem initialization failed, exiting"]

- id: harmless.transport_probe
  text:
    - GDRCopy library not found
    - GDRCopy open call failed
    - gdrcopy initialization failed
    - gdrcopy_dl_hmem_init failed
    - gdr_open failed!
    - Could not load libgdrapi
    - Failed to open gdr handle
    - Could not open the KNEM device file
    - On Device Memory registration failed
    - Unable to dlopen libmlx5dv
    - Detection of MNNVL environment will not be attempted
    - infiniband ports on a device
    - Error in initializing MVAPICH2 ptmalloc
  summary: A communication library probed for an optional feature and went on without it
  source: NVSHMEM; libfabric; aws-ofi-nccl; UCX; Open MPI; MVAPICH
  examples: ["libfabric:71:1::core:core:cuda_gdrcopy_hmem_init():201<warn> gdr_open failed!"]

- id: harmless.adapter_notice
  text: [Detected insufficient power on the PCIe slot, PCIe slot power capability was not advertised]
  summary: Many servers advertise less slot power than they give, and the adapter works all the same
  source: the kernel's mlx5/core/events.c
  examples: ["mlx5_core 0000:0c:00.0: mlx5_pcie_event:301:(pid 9): Detected insufficient power on the PCIe slot (27W)."]

- id: context.ucx_without_gpu
  text: ["not available, please use one or more of", UCX CUDA support was not found]
  match: "'(?:cuda|rocm)(?:_copy)?'.*not available|CUDA support"
  shows: [transport_without_gpu]
  source: UCX ucp_context.c; NIXL. Such a UCX takes GPU memory for host memory
  examples: ["UCX  WARN  transport 'cuda_copy' is not available, please use one or more of: mm, posix, rc, tcp"]

- id: context.expert_benchmark
  text: [Dispatch + combine bandwidth, "[tuning] Best "]
  shows: [progress, running]
  source: DeepEP's tests
  examples: ["[rank 0] Dispatch + combine bandwidth: 41.20 GB/s, avg_t=530.10 us"]
