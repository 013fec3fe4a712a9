---
# NCCL falls back to TCP without a word. That is a fault only between hosts, and only where there is RDMA hardware.

- id: rdma.no_libibverbs
  text:
    - Failed to open libibverbs
    - not open libibverbs.so.1
    - Unable to dlopen libibverbs
    - libibverbs not found on the system
  as: harmless
  summary: >-
    libibverbs is not installed, so NCCL uses TCP between hosts. That matters only for a job on several hosts that have
    InfiniBand or RoCE adapters, and nothing here shows both
  cases:
    - &chosen
      if: [sockets_chosen]
      as: harmless
      summary: RDMA is not in use because the job turned it off (NCCL_IB_DISABLE or NCCL_NET)
    - &plugin
      if: [rdma.plugin_in_use]
      summary: NCCL's own verbs transport is not in use, because a network plugin carries the traffic
    - if: [rdma.nvshmem_no_path]
      as: rdma
      summary: libibverbs is missing, and NVSHMEM has no other way to reach GPUs on other hosts
      advice: Install libibverbs and the adapter's provider where the job runs.
    - if: [multi_host, rdma_hardware, container]
      as: rdma
      fatal: false
      in_job: true
      summary: The image has no libibverbs, so the job ran over TCP sockets on hosts with RDMA adapters
      advice: Install libibverbs1 and ibverbs-providers (libibverbs on RHEL) in the image, and pass it /dev/infiniband.
    - if: [multi_host, rdma_hardware]
      as: rdma
      fatal: false
      summary: libibverbs is missing, so the job ran over TCP sockets on hosts with RDMA adapters
      advice: Install libibverbs and the adapter's provider. NCCL_NET=IB makes such a fall back an error.
    - &unproven
      if: [rdma_hardware, not single_host, not rdma_works]
      as: rdma
      confidence: possible
      fatal: false
      summary: The host has an RDMA adapter that NCCL cannot use. If the job spans hosts, it ran over TCP sockets
      advice: >-
        Where the job runs it needs libibverbs, the adapter's provider (ibverbs-providers), /dev/infiniband and an
        active port. In a container, the first two must be in the image.
    - &wanted
      <<: *unproven
      if: [rdma_wanted, not single_host, not rdma_works]
      summary: The job is set up for RDMA, but NCCL cannot use it. If the job spans hosts, it ran over TCP sockets
  source: NCCL misc/ibvsymbols.cc (a warning up to 2.10.3); NVSHMEM
  examples:
    - "gpu01:71:71 [0] misc/ibvwrap.cc:63 NCCL WARN Failed to open libibverbs.so[.1]"
    - "gpu01:71:71 [0] NCCL INFO Count not open libibverbs.so.1"
    - "ibrc.cpp:1442: libibverbs not found on the system. skipping IB RC transport."

- id: rdma.no_device
  text: ["NET/IB : No device found", "NET/IB: No device found"]
  as: harmless
  summary: >-
    NCCL found no usable RDMA adapter. That matters only for a job on several hosts that have one, and nothing here
    shows both
  cases:
    - *chosen
    - *plugin
    - if: [multi_host, rdma_hardware, container]
      as: rdma
      fatal: false
      summary: Verbs found no adapter in the container, so the job ran over TCP sockets on hosts that have one
      advice: >-
        Pass /dev/infiniband to the container and install the adapter's provider (ibverbs-providers) in the image. Check
        too that a port is active and that NCCL_IB_HCA matches it.
    - if: [multi_host, rdma_hardware]
      as: rdma
      fatal: false
      summary: Verbs found no usable adapter, so the job ran over TCP sockets on hosts that have one
      advice: >-
        Look for a missing provider (ibverbs-providers), a missing ib_uverbs module, ports that are down, or an
        NCCL_IB_HCA that matches nothing.
    - *unproven
    - *wanted
  source: NCCL transport/net_ib.cc
  examples: ["gpu01:71:71 [0] NCCL INFO NET/IB : No device found."]

- id: rdma.sockets
  text: [Using network Socket, Using internal Network Socket, via NET/Socket]
  match: (?P<transport>Socket)
  as: context
  cases:
    - if: [multi_host, rdma_hardware, sockets_chosen]
      as: harmless
      summary: >-
        The hosts have RDMA adapters, but the job chose TCP sockets (NCCL_IB_DISABLE or NCCL_NET), which is slower
    - if: [multi_host, rdma_hardware]
      as: rdma
      fatal: false
      secondary: true
      summary: The job ran over TCP sockets on hosts with RDMA adapters, at a fraction of their speed
      advice: NCCL_NET=IB makes such a fall back an error.
    - <<: *unproven
      if: [rdma_hardware, not single_host, not sockets_chosen, not rdma_works]
      secondary: true
  source: NCCL init.cc
  examples: ["gpu01:71:71 [0] NCCL INFO Using network Socket"]

- id: rdma.plugin_in_use
  text: [Selected Provider is efa, Selected Provider is cxi, Using network AWS Libfabric, Using network Libfabric]
  as: context
  source: aws-ofi-nccl
  examples: ["gpu01:71:71 [0] NCCL INFO NET/OFI Selected Provider is efa"]

- id: rdma.no_provider
  text:
    - no userspace device-specific driver found
    - couldn't open config directory '/etc/libibverbs.d
    - does not support the kernel ABI
  fatal: false
  shows: [rdma_hardware]
  summary: The kernel has an RDMA adapter, but libibverbs has no working provider for it, so jobs cannot use it
  advice: Install the provider that matches the kernel driver (ibverbs-providers, or the vendor's own stack).
  cases:
    - *chosen
    - if: [rdma_works]
      as: harmless
      summary: libibverbs has no provider for one adapter, but NCCL found others to use
    - &alone
      if: [single_host]
      as: harmless
      summary: This host's RDMA adapter cannot be used, but a job on one host does not need it
    - &outlived_alone
      <<: *alone
      if: [outlived, not multi_host]
    - &not_what_failed
      if: [application_error, not multi_host]
      confidence: possible
    - if: [container]
      in_job: true
      advice: Install in the image the provider that matches the host's driver (ibverbs-providers, or the vendor's own).
  source: rdma-core libibverbs/init.c, dynamic_driver.c
  examples:
    - "libibverbs: Warning: no userspace device-specific driver found for /sys/class/infiniband_verbs/uverbs0"
    - >-
      libibverbs: Warning: Driver bnxt_re does not support the kernel ABI of 6 (supports 1 to 1) for device
      /sys/class/infiniband/bnxt_re0

- id: rdma.own_provider
  text: [couldn't load driver]
  match: "load driver '[^']*(?P<provider>mlx[45]|efa|bnxt_re)"
  confidence: possible
  fatal: false
  summary: libibverbs could not load the {provider} provider, so it cannot use adapters of that kind
  advice: Install libibverbs and its providers from one source and at one version.
  cases:
    - if: [rdma_works]
      as: harmless
      summary: libibverbs could not load the {provider} provider, but NCCL found adapters to use
    - if: [rdma.no_device, multi_host]
      confidence: likely
  source: rdma-core libibverbs/dynamic_driver.c
  examples:
    - >-
      libibverbs: Warning: couldn't load driver 'libmlx5-rdmav34.so': libmlx5-rdmav34.so: cannot open shared object file

- id: rdma.cannot_open
  text:
    - Unable to open device
    - ibv_open_device
    - Unable to query device
    - Failed to open device
    - ibv_alloc_pd
    - Couldn't get context for
    - Unable to query port
    - Couldn't open a fabric
    - IB device mlx
    - error obtaining device context
  match: >-
    NET/IB|ibv_\w+.*failed|Failed to open device(?: mlx|$)|(?:get|device) context|open a fabric|IB device \w+ not found
  unless: UCX +(?:DIAG|DEBUG)|Cannot allocate memory
  fatal: false
  shows: [rdma_hardware]
  summary: An RDMA adapter is listed but cannot be opened; its /dev/infiniband node is missing or not permitted
  advice: Check /dev/infiniband/uverbs* (mode 0666) and, for a container, that the devices are passed in.
  cases:
    - if: [rdma_works, not failed]
      as: harmless
      summary: NCCL skipped an adapter that it may not open, and found others to use
    - if: [rdma_works]
      confidence: possible
      secondary: true
    - *alone
    - *outlived_alone
    - *not_what_failed
  source: NCCL transport/net_ib.cc; UCX
  examples:
    - "gpu01:71:71 [0] transport/net_ib.cc:117 NCCL WARN NET/IB : Unable to open device mlx5_0"
    - init_one_device] error obtaining device context for mlx5_0 errno says Permission denied

- id: rdma.unsuitable_library
  text: [dlvsym failed on, IBVERBS_1., IBVERBS_PRIVATE_, MLX5_1.]
  match: dlvsym failed on ibv_|version .?(?:IBVERBS|MLX5)_[\w.]+.? not (?:found|defined)
  unless: NCCL INFO|load driver|ibv_reg_dmabuf_mr|ibv_reg_mr_iova2|ibv_\w+_ece
  summary: The libibverbs that the job loads is too old for it, or does not match its providers
  advice: Install libibverbs and its providers from one source and at one version.
  cases: &image
    - if: [container]
      in_job: true
      advice: Install libibverbs and its providers in the image, from one source and at one version.
  source: NCCL misc/ibvsymbols.cc; the dynamic loader
  examples:
    - "NCCL WARN dlvsym failed on ibv_get_device_list - /usr/lib/libibverbs.so: undefined symbol version IBVERBS_1.1"

- id: rdma.library_required
  text:
    - "libibverbs.so.1: cannot open"
    - "librdmacm.so.1: cannot open"
    - "libmlx5.so.1: cannot open"
    - "libefa.so.1: cannot open"
  unless: NCCL INFO|ignored|Plugin|warn|not open libibverbs
  summary: The program is linked against an RDMA library that is not installed
  advice: Install libibverbs, its providers and librdmacm.
  cases: *image
  source: the dynamic loader
  examples: ["ImportError: libibverbs.so.1: cannot open shared object file: No such file or directory"]

- id: rdma.forced_network
  text: ["Error: network ", Failed to initialize any NET]
  match: network .{1,24} not found|any NET plugin
  shows: [rdma_hardware, multi_host]
  summary: >-
    The job demands a network (NCCL_NET) that did not initialise, because its library, plugin or adapter is missing
  advice: The NET/ lines just before this one say which. Unset NCCL_NET if the hosts have no such network.
  source: NCCL net.cc, plugin/net.cc
  examples: ["gpu01:71:71 [0] net.cc:579 NCCL WARN Error: network IB not found."]

- id: rdma.no_fabric_provider
  text:
    - aws-ofi-nccl initialization failed
    - No eligible providers were found
    - Unable to find a protocol that worked
    - Couldn't find any optimal provider
    - Only EFA provider is supported
    - NET/OFI Couldn't find any
  as: harmless
  summary: The libfabric plugin found no EFA or other fabric, which is normal on hosts without one
  cases:
    - *chosen
    - if: [not single_host, not rdma_works, not outlived]
      as: rdma
      secondary: true
      fatal: false
      confidence: possible
      summary: >-
        The libfabric plugin found no fabric, so NCCL uses TCP sockets between hosts. On hosts with EFA that is a fault
      advice: "`fi_info -p efa` must list a device where the job runs; a container needs /dev/infiniband."
  source: aws-ofi-nccl
  examples: ["gpu01:71:71 [0] nccl_net_ofi_create_plugin:261 NCCL WARN NET/OFI aws-ofi-nccl initialization failed"]

- id: rdma.tool_finds_nothing
  text:
    - No IB devices found
    - Failed to get IB devices list
    - Did not detect devices
    - no active IB device
    - get_device_list failed
    - Call to ibv_get_device_list failed
    - No IB device found
    - 0 HCAs found
    - unable to get RDMA device list
    - unable to open RDMA device
    - No RDMA devices found
    - No available RNIC
    - can't open UMAD port
    - No active HCAs found
    - rdma_create_event_channel failed
    - "fi_getinfo() failed"
    - "fi_getinfo: -61"
    - can't read ABI version from /sys/class/infiniband
    - couldn't read uverbs ABI version
    - Module ib_uverbs not found
    - Module mlx5_ib not found
    - fi_getinfo failed
    - No EFA devices found
    - No IB HCAs found
    - No InfiniBand devices found
    - no usable RDMA device
    - unable to open /dev/infiniband
    - Cannot open IB device
    - Error getting HCA context
    - OFI addrinfo() failed
    - no usable transports/devices
  unless: '\d0 HCAs'
  secondary: true
  summary: No RDMA adapter with an active port is visible
  advice: Look for a missing provider, a missing ib_uverbs module, ports that are down, or no subnet manager.
  cases:
    - if: [outlived]
      confidence: possible
  source: ibv_devinfo; perftest; NVSHMEM; MVAPICH; Open MPI; fi_info
  examples:
    - No IB devices found
    - "Failed to get IB devices list: Function not implemented"
    - efa_device_list_initialize():173<warn> No EFA devices found
    - OFI addrinfo() failed (ofi_init.c:1126:MPIDI_OFI_mpi_init_hook:No data available)

- id: rdma.verbs_rejected
  text: [Call to ibv_create_, Call to ibv_query_, Call to ibv_alloc_pd]
  match: 'Call to (?P<call>ibv_\w+) failed with error (?P<reason>[A-Za-z/ ]+?)(?: errno|$|[^A-Za-z/ ])'
  unless: NCCL INFO|_ece
  fallback: true
  summary: >-
    The adapter's driver rejected {call} ({reason}); the provider may not match the kernel driver or the adapter
  advice: Use the vendor's stack on both sides of a container. EFA needs the aws-ofi-nccl plugin, not NCCL's own verbs.
  source: NCCL misc/ibvwrap.cc
  examples: ["NCCL WARN Call to ibv_create_qp failed with error Operation not supported"]

- id: rdma.port_error
  text: [Got async, Got non-fatal async, async fatal event, IB Async event]
  match: '(?P<event>port error|port is down|(?:device|local) (?:fatal|catastrophic) error)'
  summary: "An RDMA adapter reported '{event}' while the job ran: its link or the adapter went down"
  advice: Check that port's cable, transceiver and switch port. No setting repairs a link.
  cases:
    - if: [outlived]
      confidence: possible
  source: NCCL transport/net_ib.cc; UCX
  examples:
    - "gpu01:71:92 [0] transport/net_ib.cc:100 NCCL WARN NET/IB : Got async event : port error"
    - "NCCL WARN NET/IB : mlx5_2:1 Got non-fatal async event: port error(10)"

- id: rdma.link_down
  text:
    - Link down
    - "state: PORT_DOWN"
    - PORT_DOWN (1)
    - PORT_INIT (2)
    - "State: Initializing"
    - "Physical state: Polling"
    - state is Down
    - no active ports detected
    - Cable unplugged
  match: 'mlx\d_core.*Link down|PORT_|State:|Port number|no active ports|Port module event'
  confidence: possible
  secondary: true
  summary: An RDMA port is not active. That matters only if jobs use this port
  advice: Polling means no cable or peer; Initializing means no subnet manager.
  source: the kernel's mlx5_core; ibv_devinfo; ibstat; perftest
  examples: ["mlx5_core 0000:0c:00.0 ens1np0: Link down", "        state:   PORT_DOWN (1)"]

- id: rdma.module_mismatch
  text:
    - disagrees about version of symbol ib_
    - disagrees about version of symbol mlx
    - Unknown symbol ib_
    - Unknown symbol mlx
  unless: peer_?mem
  summary: RDMA kernel modules from two builds are mixed, usually the distribution's and OFED's
  advice: Rebuild the vendor stack for the running kernel, and reboot.
  source: the kernel's module loader
  examples: ["mlx5_ib: disagrees about version of symbol ib_unregister_device"]

- id: rdma.ucx_lacks_adapter
  text: ["not available, please use one or more of"]
  match: "'(?:mlx|ib|rc|dc|ud)"
  confidence: possible
  fatal: false
  secondary: true
  summary: UCX was told to use an RDMA adapter or transport that it cannot see
  advice: "`ucx_info -d` must list the adapter where the job runs. If ibv_devinfo does, UCX was built without verbs."
  cases:
    - if: [network.mpi_unreachable]
      confidence: likely
      fatal: true
      secondary: false
  source: UCX ucp/core/ucp_context.c
  examples: ["UCX  WARN  network device 'mlx5_0:1' is not available, please use one or more of: 'eth0'(tcp)"]

- id: rdma.plugin_broken
  text:
    - "libfabric.so.1: cannot open"
    - "libhwloc.so.15: cannot open"
    - Selected Provider is tcp
    - Selected Provider is sockets
  match: NET/
  confidence: possible
  fatal: false
  secondary: true
  summary: The libfabric plugin is installed but cannot load its libraries or find its fabric, so NCCL uses TCP
  advice: "`fi_info -p efa` must list a device where the job runs, and libfabric must be on its library path."
  cases: [*chosen, *alone]
  source: NCCL plugin/net.cc; aws-ofi-nccl
  examples:
    - "NCCL INFO NET/Plugin : Plugin load (libnccl-net.so) returned 2 : libfabric.so.1: cannot open shared object file"

- id: rdma.nvshmem_no_path
  text: [building transport map failed, "is not accessible, exiting"]
  confidence: possible
  secondary: true
  shows: [failed]
  summary: NVSHMEM has no transport to a peer GPU. Between hosts it needs RDMA
  advice: NVSHMEM_DEBUG=INFO shows why each transport was skipped.
  source: NVSHMEM topo.cpp, init.cu
  examples: ["init.cu:992: non-zero status: 3 building transport map failed"]

- id: rdma.no_pod_resource
  text: [Insufficient rdma/, Insufficient vpc.amazonaws.com/efa, Insufficient nvidia.com/hostdev]
  confidence: possible
  secondary: true
  summary: No node offers the pod an RDMA adapter. They are all taken, or the device plugin found none
  source: the Kubernetes scheduler
  examples: ["0/4 nodes are available: 4 Insufficient rdma/hca_shared_devices_a."]

- id: rdma.image_stack_differs
  text: [but this container has version, No matching MOFED driver]
  match: MOFED
  confidence: possible
  fatal: false
  in_job: true
  summary: The image's RDMA libraries do not match the host's MOFED driver, so RDMA may not work in the container
  advice: Use an image with rdma-core, or install the host's MOFED libraries in it.
  cases: [*alone]
  source: the entry point of NVIDIA's older images
  examples: ["ERROR: Detected MOFED driver 4.6-1.0.1, but this container has version 4.4-1.0.0."]
