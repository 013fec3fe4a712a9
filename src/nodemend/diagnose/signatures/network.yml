---
- id: network.no_interface
  text:
    - no socket interface found
    - "NET/Socket : no interface found"
    - No usable listening interface found
    - "NET/IB : No IP interface found"
    - verify NCCL_OOB
  confidence: certain
  summary: NCCL found no network interface to use, almost always because NCCL_SOCKET_IFNAME names none that is up here
  advice:
    - if: [kubernetes]
      say: >-
        Compare NCCL_SOCKET_IFNAME with `ip -br addr` in the pod. A pod has eth0, and the host's names only with
        hostNetwork.
    - if: [docker]
      say: >-
        Compare NCCL_SOCKET_IFNAME with `ip -br addr` in the container. It has eth0, and the host's names only with
        --network host.
    - say: >-
        Compare NCCL_SOCKET_IFNAME, from the job's environment or /etc/nccl.conf, with `ip -br addr` where the job runs.
  cases:
    - if: [context.ifname]
      summary: NCCL_SOCKET_IFNAME matches no interface that is up on this host
  source: NCCL bootstrap.cc, transport/net_socket.cc
  examples: ["gpu01:71:71 [0] bootstrap.cc:114 NCCL WARN Bootstrap : no socket interface found"]

- id: network.gloo_interface
  text:
    - Unable to find address for
    - Unable to find a set of common task-to-task communication interfaces
    - No interface found in the same subnet
    - Horovod was unable to connect to
    - "Unable to find interface for:"
  unless: NCCL INFO
  summary: The job names an interface that this host lacks, or the hosts share none
  advice: Compare GLOO_SOCKET_IFNAME and NCCL_SOCKET_IFNAME with `ip -br addr` on every host.
  cases:
    - if: [outlived]
      as: harmless
      summary: One choice of interface failed, and the job ran on another
  source: Gloo; Horovod; vLLM; NCCL misc/socket.cc
  examples:
    - "RuntimeError: [enforce fail at gloo/transport/tcp/device.cc:83] ifa != nullptr. Unable to find address for: eth0"
    - "NoValidAddressesFound: Horovod was unable to connect to horovod task service #1 on any of the following"

- id: network.mixed_families
  text: [ss1.ss_family ==, addr1.ss_family ==]
  summary: Gloo chose an IPv4 address on one host and an IPv6 address on another
  advice: Name an interface with an IPv4 address on every host in GLOO_SOCKET_IFNAME, and compare their /etc/hosts.
  source: Gloo transport/tcp/device.cc
  examples: ["RuntimeError: [enforce fail at gloo/transport/tcp/device.cc:276] ss1.ss_family == ss2.ss_family. 2 vs 10"]

- id: network.own_address
  text:
    - Every node should have a unique IP address
    - "Cannot assign requested address (addr="
    - "ZMQError: Cannot assign requested address"
  summary: The framework took an address for this host that is not its own, or that another host uses too
  advice: Set VLLM_HOST_IP or SGLANG_HOST_IP on each host to its own address on the network that the hosts share.
  runner_up: "application: if the job's own arguments give that address"
  cases:
    # A program that only probed, or fell back to something else, goes on.
    - &survived
      if: [outlived]
      confidence: possible
  source: vLLM's Ray executor; ZeroMQ under vLLM and SGLang
  examples: ["zmq.error.ZMQError: Cannot assign requested address (addr='tcp://192.0.2.1:4711')"]

- id: network.loopback_fallback
  text: [Using the loopback address as fallback, "Failed to get the IP address, using 0.0.0.0"]
  as: harmless
  summary: The host's name gives no usable address, so the framework uses loopback. That is enough on one host
  cases:
    - if: [multi_host, not running]
      <<: &unresolved
        as: network
        confidence: possible
        secondary: true
        summary: The host's name gives no usable address, so the framework offers its peers one that they cannot reach
        advice: Make the name resolve to the host's real address, or name the interface in GLOO_SOCKET_IFNAME.
    - if: [failed, not single_host, not running, not application_error]
      <<: *unresolved
  source: PyTorch ProcessGroupGloo.cpp; vLLM
  examples: ["Warning: Unable to resolve hostname to a (local) address. Using the loopback address as fallback."]

- id: network.unreachable
  text: [No route to host, Network is unreachable, Connection timed out, Cannot assign requested address]
  match: >-
    (?x)(?:\d\ WARN|NCCL\ WARN|socket\w*Connect|Net\ :|Connect\ to\ \S+<\d+>|gloo|btl_tcp|Call\ to|UCX\ +ERROR
    |client\ socket|DistNetworkError|c10d|oob_tcp|SO_ERROR)
    .*?(?P<reason>No.route.to.host|Network.is.unreachable|Connection.timed.out|Cannot.assign.requested.address)
  # c10d warns of each address that it cannot use, and then tries the next.
  unless: >-
    NCCL INFO|ibv_|retrying|willRetry=1|Call to bind|server socket|\[c10d\] The client socket has failed to connect to
    (?!any).*errno: (?:99|101)|(?:recv|receive|\bread|socketProgress).*Connection timed out
  secondary: true
  shows: [failed]
  blames_peer: true
  summary: "A rank cannot reach a peer on the interface that was chosen ({reason})"
  advice: &interface
    - if: [kubernetes]
      say: >-
        Name the pod's interface (usually eth0) in NCCL_SOCKET_IFNAME, and let any network policy or service mesh pass
        all ports between the job's pods.
    - if: [docker]
      say: >-
        Start the containers with --network host, name an interface on which all hosts reach each other in
        NCCL_SOCKET_IFNAME, and open the firewall between them.
    - if: [efa]
      say: >-
        Name the instances' main interface in NCCL_SOCKET_IFNAME, and let the security group pass all traffic to and
        from itself.
    - if: [slingshot]
      say: Set NCCL_SOCKET_IFNAME=hsn, so that NCCL starts over the high-speed network.
    - if: [mpi]
      say: >-
        Name an interface on which all hosts reach each other in NCCL_SOCKET_IFNAME, pass it to every rank (mpirun -x),
        and open the firewall between them.
    - say: >-
        Name an interface on which all hosts reach each other in NCCL_SOCKET_IFNAME, and open the firewall between them.
  cases:
    - &peer_may_have_died
      if: [after_error]
      confidence: possible
    - &peer_was_ended
      if: [rank_ended, not silent_peer]
      confidence: possible
    - &was_working
      if: [progress, not silent_peer]
      confidence: possible
  source: NCCL misc/socket.cc; Gloo; Open MPI; UCX
  examples:
    - "gpu01:71:92 [0] include/socket.h:403 NCCL WARN Connect to 192.0.2.2<4711> failed : No route to host"
    - >-
      socketPollConnect: Connect to 192.0.2.2<4711> returned 113(No route to host) errno 115(Operation now in progress)
    - "[c10d] The client socket has failed to connect to [gpu01]:29500 (errno: 113 - No route to host)."

- id: network.receive_timed_out
  text: [Connection timed out]
  match: (?:recv\w*|receive|\bread|socketProgress)\b.*Connection timed out
  unless: NCCL INFO|ibv_|retrying|^(?!.*(?:\d WARN|NCCL WARN|Net :|gloo|btl_tcp|Call to|UCX +ERROR|DistNetwork|c10d))
  secondary: true
  shows: [failed]
  blames_peer: true
  summary: A connection to a peer stopped carrying data, and timed out
  advice: *interface
  runner_up: "application: if a watchdog had already given up on that peer"
  cases:
    - if: [fallout.watchdog, after_error]
      as: fallout
      summary: A connection timed out after a watchdog had given up on the job
    - if: [fallout.watchdog]
      confidence: possible
    - *peer_may_have_died
    - *peer_was_ended
    - *was_working
  source: NCCL misc/socket.cc; Gloo; PyTorch c10d
  examples: ["NCCL WARN Net : Call to recv from 192.0.2.2<4711> failed : Connection timed out"]

- id: network.local_address
  text:
    - Connect to 172.17.
    - Connect to 127.
    - "Connect to fe80:"
    - Connect to 169.254.
    - Connect to 192.168.122.
    - recv from 172.17.
    - recv from 169.254.
    - recv from 192.168.122.
  match: '(?:Connect to|recv from) (?P<address>[\w.:%-]+)<\d+> .*(?:failed|exceeded|returned)'
  unless: NCCL INFO|retrying|reset by peer|Broken pipe
  secondary: true
  summary: >-
    A rank tried to reach its peer at {address}, a bridge, loopback or link-local address that other hosts cannot use
  advice: *interface
  cases:
    - if: [not multi_host, network.loopback]
      as: fallout
      summary: A rank on the same host had already gone
    - &other_build
      if: [no_gpu_code]
      confidence: possible
    - if: [single_host]
      confidence: possible
    - if: [after_error, not multi_host]
      confidence: possible
  source: NCCL misc/socket.cc
  examples: ["NCCL WARN socketStartConnect: Connect to 172.17.0.1<4711> failed : Software caused connection abort"]

- id: network.loopback
  text: [Connect to 127.]
  as: context
  source: NCCL misc/socket.cc
  examples: ["NCCL WARN Connect to 127.0.0.1<4711> failed : Connection refused"]

- id: network.connect_failed
  text:
    - "connect to "
    - exceeded retries
    - exceeded timeouts
    - exceeded error retry count
    - Call to connect failed
    - Call to connect timeout
    - socketPollConnect
    - "failed : Connection refused"
    - "timed out connecting: "
    - willRetry=0
    - "] Connect timeout ["
    - "] connect ["
  match: >-
    (?x)connect\ to\ \S+<\d+>.*(?:failed|exceeded|returned)|socket\w+:\ (?:connect\ returned.*)?exceeded
    |Call\ to\ connect\ (?:failed|timeout)|PollConnect\ (?:poll|to)|Call\ to\ (?:recv|send).*refused
    |SO_ERROR|gloo.*\]\ connect\ (?:timeout\ )?\[
  unless: NCCL INFO|retrying|willRetry=1|TryAccept
  fallback: true
  secondary: true
  shows: [failed]
  blames_peer: true
  summary: A rank could not connect to a peer. The interface is wrong or filtered, unless that peer had already died
  advice: *interface
  runner_up: &peer_died "application: if the peer's own log shows that it had already exited"
  cases:
    - *other_build
    - if: [multi_host, network.local_interface]
      summary: A rank could not connect to a peer, and NCCL is using a loopback, bridge or virtual interface
    - *peer_may_have_died
    - *peer_was_ended
    - *was_working
    - if: [fallout.watchdog]
      confidence: possible
    - if: [initialised]
      confidence: possible
    - if: [single_host]
      confidence: possible
  source: NCCL misc/socket.cc; Gloo transport/tcp/
  examples:
    - "NCCL WARN socketStartConnect: Connect to 192.0.2.2<4711> failed : Software caused connection abort"
    - >-
      NCCL WARN socketPollConnect: connect to 192.0.2.2<4711> returned Connection refused, exceeded error retry count
      after 35 attempts
    - NCCL WARN socketPollConnect poll() returned 1, no POLLOUT events
    - "NCCL WARN socketStartConnect: connect returned Connection refused, exceeded error retry count (35)"
    - "NCCL WARN Net : Call to recv from 192.0.2.2<4711> failed : Connection refused"
    - "RuntimeError: [gloo/transport/tcp/pair.cc:799] connect [192.0.2.2]:4711: Connection refused"

- id: network.queue_pair_route
  text:
    - ibv_modify_qp
    - ibv_create_ah
    - Failed to modify QP
    - INIT2RTR_QP
    - init2rtr failed
    - rdma_resolve_addr
    - rdma_resolve_route
    - RDMA_CM_EVENT_ADDR_ERROR
    - RDMA_CM_EVENT_ROUTE_ERROR
    - RDMA_CM_EVENT_UNREACHABLE
  match: 'ibv_\w+.*failed|to RTR|INIT2RTR.*(?:syndrome|failed)|rdma_resolve_\w+.*(?:fail|No such|error)|CM_EVENT'
  unless: NCCL INFO|retrying|Cannot allocate memory
  summary: >-
    An RDMA connection could not be routed. The adapter's address (GID) is wrong, or the two adapters are on networks
    that do not reach each other
  advice:
    - if: [efa]
      say: NCCL's own verbs transport cannot drive EFA. Install aws-ofi-nccl where the job runs.
    - if: [infiniband, not roce]
      say: List in NCCL_IB_HCA only adapters on one InfiniBand subnet, and unset NCCL_IB_GID_INDEX.
    - if: [kubernetes]
      say: >-
        The pod needs an address on each RoCE adapter that it uses. Unset NCCL_IB_GID_INDEX on NCCL 2.21 or later,
        because the index differs between pods, and list only those adapters in NCCL_IB_HCA.
    - say: >-
        List only connected adapters in NCCL_IB_HCA. On RoCE, unset NCCL_IB_GID_INDEX with NCCL 2.21 or later; before
        that, set it to the RoCE v2 entry in show_gids.
  runner_up: "rdma: if one of the two ports is down or has no address"
  cases: [*survived]
  source: NCCL misc/ibvwrap.cc; UCX
  examples:
    - "NCCL WARN Call to ibv_modify_qp failed with error Invalid argument"
    - >-
      NCCL WARN Call to ibv_modify_qp failed with 110 Connection timed out, on dev mlx5_0:1, curr state INIT, next state
      RTR
    - "non-zero status: 7 Error in mlx5dv_devx_obj_modify for INIT2RTR_QP with syndrome 1ffea3"
    - "rdma_resolve_addr: No such device"

- id: network.no_gid
  text: [Call to ibv_query_gid failed]
  unless: NCCL INFO
  summary: The RDMA adapter has no address (GID) at the index that NCCL was told to use
  advice: Unset NCCL_IB_GID_INDEX, or set it to an entry that show_gids lists where the job runs.
  runner_up: "rdma: if the port is down, or lists no address at all"
  source: NCCL misc/ibvwrap.cc
  examples: ["gpu01:71:92 [0] misc/ibvwrap.cc:180 NCCL WARN Call to ibv_query_gid failed with error No data available"]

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

- id: network.mixed_link_layers
  text:
    - different link_layer
    - merge incompatible devices
    - connect incompatible devices
    - device is incompatible with the local
  confidence: certain
  summary: NCCL tried to use InfiniBand and RoCE adapters together
  advice: List adapters of one kind in NCCL_IB_HCA.
  source: NCCL transport/net_ib.cc from 2.20.3
  examples:
    - "NCCL WARN NET/IB : Attempted to connect incompatible devices: [0]mlx5_0:1/IB and [2]mlx5_2:1/RoCE."
    - >-
      NCCL WARN NET/IB : Remote RoCE device is incompatible with the local [0]mlx5_0:1/IB. Try selecting NICs of only
      one link type using NCCL_IB_HCA

- id: network.retries_exceeded
  text:
    - Got completion
    - Transport retry count exceeded
    - RETRY EXCEEDED ERROR
    - transport retry counter exceeded
    - "Failed status 12:"
    - ibv_poll_cq failed, status
    - Got ibdevx completion with error
    - unhandled timeout error
    - Endpoint timeout
    - InfiniBand retry count between two MPI processes
    - "008115 "
    - UNDELIVERABLE
  match: >-
    (?x)(?:with.error.|status=(?:\w+\()?|status:?\ )12\b|Transport.retry|(?<!READY.)RETRY.EXCEEDED|retry.count.between
    |syn:.15\b|UD.endpoint|(?:UCX|ucp|UCC).*Endpoint.timeout|\b0{8}\ \w{4}8115\ \w{8}\ \w{8}|(?-i:UNDELIVERABLE)
  unless: UCX +(?:DIAG|DEBUG)
  secondary: true
  shows: [failed]
  blames_peer: true
  summary: >-
    An adapter gave up on a peer (status 12, retries exceeded). The fabric does not carry traffic between the two,
    unless that peer had already died
  advice:
    - if: [slingshot]
      say: Read the peer's log first. Then have the site check both nodes' Slingshot links and retry handlers.
    - if: [infiniband, not roce]
      say: >-
        Read the peer's log first. Then test the pair with ib_write_bw, and check that the adapters in NCCL_IB_HCA share
        a subnet and a partition. On a large fabric, raise NCCL_IB_TIMEOUT.
    - if: [roce]
      say: >-
        Read the peer's log first. Then test the pair with ib_write_bw, and check the GID index, the MTU, flow control
        (PFC) and the routes between rails. NCCL_CROSS_NIC=0 keeps traffic on one rail.
    - say: >-
        Read the peer's log first. Then test the pair with ib_write_bw, and check NCCL_IB_HCA and, on RoCE, the GID
        index and flow control. On a large fabric, raise NCCL_IB_TIMEOUT.
  runner_up: "rdma: if the peer's port is down, which its kernel log or ibstat shows"
  cases:
    - *other_build
    - *peer_may_have_died
    - *peer_was_ended
    - *was_working
  source: >-
    NCCL transport/net_ib.cc; UCX; Open MPI; perftest; NVSHMEM; rdma-core's mlx5 provider; libfabric's cxi provider
  examples:
    - "NCCL WARN NET/IB : Got completion with error 12, opcode 0, len 0, vendor err 129"
    - >-
      NCCL WARN NET/IB: Got completion from peer 192.0.2.2<4711> with status=IBV_WC_RETRY_EXC_ERR(12)
      opcode=IBV_WC_SEND(0)
    - "ibrc.cpp:962: non-zero status: 12 ibv_poll_cq failed, status: 12"
    - "ud_ep.c:278  Fatal: UD endpoint 0x55d0 to <no debug data>: unhandled timeout error"

- id: network.efa_unreachable
  text: [Unresponsive receiver, Unreachable remote, "Error: 13 (", "Error: 15 ("]
  match: Unresponsive|Unreachable remote|NET/OFI
  secondary: true
  shows: [failed]
  blames_peer: true
  summary: EFA got no answer from a peer. A security group blocks the traffic, unless that peer had already died
  advice: The security group must allow all traffic to and from itself.
  runner_up: *peer_died
  cases:
    - *other_build
    - if: [slingshot]
      confidence: possible
      summary: A transfer over Slingshot failed
      advice: Read the peer's log first. Then compare the job's FI_CXI_* settings with those that the site recommends.
    - *peer_may_have_died
    - *peer_was_ended
    - *was_working
  source: aws-ofi-nccl; libfabric's EFA provider
  examples: ["NCCL WARN NET/OFI Request 0x7f completed with error. RC: 103. Error: 4126 (Unresponsive receiver)."]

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

- id: network.mpi_unreachable
  text:
    - MPI processes are unable to reach each other
    - unable to complete a TCP connection
    - failed to TCP connect to a peer
    - does not know how to route a message
    - Destination is unreachable
    - lost communication with a remote daemon
    - unable to reliably start one or more daemons
    - "connect() to "
  match: MPI|TCP|route|daemon|UCX +ERROR
  confidence: possible
  secondary: true
  summary: MPI or UCX has no working path to a peer
  advice: Check UCX_NET_DEVICES, btl_tcp_if_include and the firewall.
  runner_up: *peer_died
  source: Open MPI's help texts; UCX
  examples:
    - At least one pair of MPI processes are unable to reach each other for
    - ORTE has lost communication with a remote daemon.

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

- id: network.rendezvous
  text:
    - client socket has timed out
    - client socket has failed to connect to any
    - RendezvousConnectionError
    - RendezvousTimeoutError
    - connectFullMesh failed
    - Name or service not known
    - Temporary failure in name resolution
    - seconds waiting for clients
    - error encountered when getting address info
    - retrieving ncclUniqueId from
    - failed to connect to all addresses
    - Barrier timed out
    - Timed out initializing process group in store based barrier
    - TCP client failed to connect/validate
    - connect() timed out.
    - Wait timeout for key(s)
    - Gloo context initialization failed
    - CoordinationService/RegisterTask
    - Timed out waiting for all nodes to join
    - "No available node types can fulfill resource request {'node:"
    - "ssh: connect to host"
    - "ssh: Could not resolve hostname"
    - "Error: Socket Timeout"
    - wait timeout after
    - "waitForInput: socket"
    - No address associated with hostname
    - socket.gaierror
    - Couldn't connect to JAX distributed
    - DNS resolution failed
    - ssh exited with exit code 255
    - "_exchange_identification: "
    - "times with reason: Connection refused"
    - "ECONNREFUSED: connection refused"
  unless: >-
    IPv6 network addresses|urllib|HTTP|huggingface|wandb|retrying|reset by peer|Broken pipe|got 0 bytes|keep-alive|to
    shutdown the
  confidence: possible
  secondary: true
  shows: [failed]
  summary: The ranks did not all reach the rendezvous. Its address or port is wrong or blocked, or a rank never started
  advice:
    - if: [kubernetes]
      say: Check that the first pod's name resolves in the others (a headless service), and that all pods have started.
    - if: [docker]
      say: Start the containers with --network host, and give the first host's real address as MASTER_ADDR.
    - if: [ray]
      say: Check that each host's address is the one that Ray knows it by (`ray list nodes`); open all ports.
    - if: [slurm]
      say: >-
        Take MASTER_ADDR from the first name in `scontrol show hostnames`, start the launcher on every node with srun,
        and check that the port is open.
    - say: Check that MASTER_ADDR resolves to the first host's real address on every host, and that its port is open.
  runner_up: "application: if a rank was never started or was still busy, or the ranks disagree about their number"
  cases:
    - if: [running]
      as: fallout
      summary: A rank waited in vain for another, after the job had begun its work
  source: PyTorch c10d and torchrun; Gloo; JAX's coordination service; vLLM on Ray; ssh under DeepSpeed and mpirun
  examples:
    - "[E socket.cpp:860] [c10d] The client socket has timed out after 900s while trying to connect to (gpu01, 29500)."
    - >-
      retrieving ncclUniqueId from [0] via c10d key-value store by key '0', but store->get('0') got error: Socket
      Timeout

- id: network.ray_head
  text: [Failed to connect to GCS, Unable to connect to GCS, Timed out while waiting for GCS to become available]
  confidence: possible
  secondary: true
  summary: A Ray process cannot reach the head node
  advice: Check the address given to `ray start`, and that the nodes can reach each other on Ray's ports.
  runner_up: "application: if the head was not started, or had already ended"
  cases:
    - if: [outlived]
      as: harmless
      summary: A Ray process waited for the head node, and the job then ran
  source: Ray _private/utils.py, and its GCS client
  examples: ["Failed to connect to GCS at address 192.0.2.1:6379 within 5 seconds."]

- id: network.local_interface
  text: ["INFO Bootstrap :", "INFO Bootstrap:", "INFO NET/Socket : Using", "NET : Using interface"]
  match: '(?:\]|Using |interface )(?P<interface>lo|(?:docker|veth|virbr|br-|cni|flannel|cali|lxc|tun|usb|enx)[\w.-]*):'
  as: context
  cases:
    - if: [multi_host, not initialised, not running]
      <<: &unreachable
        as: network
        confidence: possible
        secondary: true
        summary: NCCL uses the interface {interface}, on which other hosts usually cannot be reached
        advice: *interface
    - if: [failed, not single_host, not initialised, not running, not application_error]
      <<: *unreachable
  source: NCCL misc/socket.cc
  examples: ["gpu01:71:71 [0] NCCL INFO NET/Socket : Using [0]eno1:192.0.2.1<0> [1]docker0:172.17.0.1<0>"]

- id: network.connect_stalls
  text: [returned Connection timed out, returned No route to host, returned Network is unreachable]
  match: connect.*retrying
  confidence: possible
  secondary: true
  blames_peer: true
  summary: Connections to a peer get no answer and are being retried, as behind a firewall or on the wrong interface
  advice: *interface
  cases:
    - if: [outlived]
      as: harmless
      summary: A connection was retried, and the job went on
    - if: [network.local_interface]
      confidence: likely
      summary: Connections to a peer get no answer, and NCCL is using a loopback, bridge or virtual interface
  source: NCCL misc/socket.cc
  examples: ["gpu01:71:92 [0] NCCL INFO Call to connect returned Connection timed out, retrying"]

- id: network.unusable_address
  text: [Socket creation failed, Call to bind failed, ncclIbRoceGetVersionNum]
  match: Address family|Cannot assign|ncclIbRoceGetVersionNum
  unless: NCCL INFO
  summary: NCCL picked an interface or RoCE address that cannot be used where the job runs
  advice:
    - {if: [kubernetes], say: "Name the pod's interface in NCCL_SOCKET_IFNAME. RoCE needs an address in the pod."}
    - {if: [docker], say: "Start the container with --network host, or name its interface in NCCL_SOCKET_IFNAME."}
    - say: Name a usable interface in NCCL_SOCKET_IFNAME. NCCL_SOCKET_FAMILY=AF_INET keeps NCCL off IPv6.
  source: NCCL misc/socket.cc, transport/net_ib.cc
  examples: ["NCCL WARN Net : Socket creation failed : Address family not supported by protocol"]

- id: network.same_address_everywhere
  text:
    - received unexpected process identifier
    - connect [127.
    - remote=[127.
    - remote=[172.17.
    - connect() to 172.17.
    - dest_addr=172.17.
    - but it is from an IP address that is
    - dest_addr=192.168.122.
    - dest_addr=169.254.
    - connect() to 192.168.122.
    - connect() to 169.254.
    - connect() to 127.
  match: identifier|IP address|refused|timed out|failed
  unless: willRetry=1
  secondary: true
  summary: A rank dialled an address that means another machine on each host, such as loopback or Docker's bridge
  advice:
    - if: [mpi]
      say: Name the real interface in btl_tcp_if_include and UCX_NET_DEVICES, and check the host's line in /etc/hosts.
    - say: >-
        Name the real interface to the library that dialled (GLOO_SOCKET_IFNAME, btl_tcp_if_include), and check the
        host's line in /etc/hosts.
  cases:
    - *other_build
    - *peer_may_have_died
    - if: [single_host]
      confidence: possible
  source: Open MPI's TCP transport; Gloo
  examples:
    - "RuntimeError: [gloo/transport/tcp/pair.cc:799] connect [127.0.1.1]:4711: Connection refused"
    - part of this Open MPI job), but it is from an IP address that is

- id: network.other_completion_error
  text:
    - Got completion
    - completed with error
    - Got CQE with error
    - async fatal event on QP
    - socket progress error
    - async fatal event on CQ
    - access violation work queue error
    - invalid request local work queue error
    - Unsupported completion status
    - SHARP allreduce failed
    - SHARP Allgather failed
    - SHARP reduce_scat
    - "Failed: UCX error"
  match: NET/|SHARP|UCX error
  unless: NCCL INFO
  confidence: possible
  fallback: true
  secondary: true
  shows: [failed]
  blames_peer: true
  summary: A transfer between hosts failed. This status mostly follows an earlier error, here or on the peer
  advice:
    - if: [efa]
      say: Read the peer's log first. Then check that the security group passes all traffic to and from itself.
    - if: [slingshot]
      say: Read the peer's log first. Then compare the job's FI_CXI_* settings with those that the site recommends.
    - say: Read the peer's log first. Then check that the adapters that the job uses all reach each other.
  runner_up: *peer_died
  source: NCCL transport/net_ib.cc, transport/net_socket.cc; the RDMA SHARP plugin; aws-ofi-nccl
  examples:
    - "NCCL WARN NET/IB : Got completion from peer 192.0.2.2<4711> with error 5, opcode 0, len 0, vendor err 249"
    - "NCCL WARN NET/IB : mlx5_0:1 async fatal event on QP (0x7f): invalid request local work queue error"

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

- id: network.stray_connection
  text: [": wrong magic "]
  match: socketFinalizeAccept
  confidence: possible
  secondary: true
  summary: Something other than a rank of this job connected to NCCL, as when two hosts use the same address
  advice: *interface
  runner_up: "nccl: if the ranks run different NCCL versions"
  cases:
    - if: [running, not failed]
      as: harmless
      summary: NCCL dropped a connection that was not from this job, such as a port scan, and went on
  source: NCCL misc/socket.cc, 2.16.2 to 2.26.6
  examples: ["gpu01:71:92 [0] misc/socket.cc:441 NCCL WARN socketFinalizeAccept: wrong magic 0 != 5f3c2a9e"]

- id: network.other_subnet
  text: [remote FLID configured as zero]
  confidence: possible
  secondary: true
  summary: Two InfiniBand adapters are on different subnets, and no router address (FLID) is set between them
  advice: List in NCCL_IB_HCA only adapters on one subnet, or have the subnet manager assign FLIDs.
  cases:
    - if: [outlived]
      as: harmless
      summary: Two InfiniBand adapters have different subnet prefixes, and the job ran all the same
  source: NCCL transport/net_ib/connect.cc
  examples: ["NCCL WARN Warning: remote FLID configured as zero even when endpoints are on different subnets"]

- id: network.adapters_differ
  text: [has a different number of devices, Detected mixed local CollNet device counts]
  unless: NCCL INFO
  confidence: possible
  secondary: true
  summary: The hosts use different numbers of adapters, or group their ports differently
  advice: List the same adapters in NCCL_IB_HCA on every host, or set NCCL_IB_MERGE_NICS=0.
  runner_up: "rdma: if a port is down on the host that has fewer"
  cases:
    - if: [outlived]
      as: harmless
      summary: The hosts group their adapters' ports differently, and the job ran all the same
  source: NCCL transport/net_ib.cc
  examples:
    - "NCCL WARN NET/IB : Local mergedDev mlx5_0 has a different number of devices=1 as remote mlx5_0+mlx5_1 2"
