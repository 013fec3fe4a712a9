---
# NCCL falls back to TCP without a word. That is a fault only between hosts, and only where there is RDMA hardware.

- id: rdma.no_libibverbs
  text:
    - failed to dlopen libibverbs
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
      advice: &visible
        - if: [efa]
          say: >-
            `fi_info -p efa` must list a device where the job runs. That takes an instance with EFA attached, the efa
            module, the EFA installer's libraries and, in a container, /dev/infiniband.
        - if: [slingshot]
          say: >-
            `fi_info -p cxi` must list a device where the job runs. That takes the site's libfabric and libcxi and, in a
            container, /dev/cxi*.
        - if: [kubernetes]
          say: >-
            The pod must request an RDMA resource from the device plugin, and its image needs libibverbs and the
            adapter's provider (ibverbs-providers). `ibv_devinfo` in the pod must show an active port.
        - if: [pyxis]
          say: >-
            Set MELLANOX_VISIBLE_DEVICES=all, or mount /dev/infiniband, and install libibverbs and the adapter's
            provider (ibverbs-providers) in the image. `ibv_devinfo` in the container must show an active port.
        - if: [apptainer]
          say: >-
            Install libibverbs and the adapter's provider (ibverbs-providers) in the image; with --contain, also bind
            /dev/infiniband. `ibv_devinfo` in the container must show an active port.
        - if: [docker]
          say: >-
            Start the container with --device /dev/infiniband, and install libibverbs and the adapter's provider
            (ibverbs-providers) in the image. `ibv_devinfo` in it must show an active port.
        - say: >-
            `ibv_devinfo` must show an active port where the job runs. That takes libibverbs, the adapter's provider
            (ibverbs-providers), the ib_uverbs module and access to /dev/infiniband.
    - if: [multi_host, rdma_hardware]
      as: rdma
      fatal: false
      summary: libibverbs is missing, so the job ran over TCP sockets on hosts with RDMA adapters
      advice: *visible
    - &unproven
      if: [rdma_hardware, not single_host, not rdma_works]
      as: rdma
      confidence: possible
      fatal: false
      summary: The host has an RDMA adapter that NCCL cannot use. If the job spans hosts, it ran over TCP sockets
      advice: *visible
    - &wanted
      <<: *unproven
      if: [rdma_wanted, not single_host, not rdma_works]
      summary: The job is set up for RDMA, but NCCL cannot use it. If the job spans hosts, it ran over TCP sockets
  source: NCCL misc/ibvsymbols.cc (a warning up to 2.10.3); NVSHMEM; MoRI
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
      advice: *visible
      runner_up: &filtered "network: if `ibv_devinfo` does show an active port there, NCCL_IB_HCA matches none of them"
    - if: [multi_host, rdma_hardware]
      as: rdma
      fatal: false
      summary: Verbs found no usable adapter, so the job ran over TCP sockets on hosts that have one
      advice: *visible
      runner_up: *filtered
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
      advice:
        - if: [efa]
          say: NCCL uses EFA only through the aws-ofi-nccl plugin, which must be on the job's library path.
        - if: [slingshot]
          say: NCCL uses Slingshot only through the aws-ofi-nccl plugin, which must be on the job's library path.
        - say: NCCL_NET=IB makes such a fall back an error.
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
    - Couldn't allocate PD
    - Failed to allocate new protection domain
    - failed to open an OpenFabrics device
    - failed to query an OpenFabrics device
    - Failed to open CXI Device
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
    (?x)NET/IB|ibv_\w+.*failed|Failed.to.open.device(?:.mlx|$)|(?:get|device).context|open.a.fabric
    |IB.device.\w+.not.found|allocate.PD|protection.domain|OpenFabrics|CXI.Device
  unless: UCX +(?:DIAG|DEBUG)|Cannot allocate memory|on port .*with GID|Function not implemented
  fatal: false
  shows: [rdma_hardware]
  summary: An RDMA adapter is listed but cannot be opened; its device file is missing or not permitted
  advice:
    - if: [slingshot]
      say: Check that the job may open /dev/cxi* and, for a container, that the devices are passed in.
    - if: [kubernetes]
      say: >-
        A pod sees every adapter in /sys, but may open only those that the device plugin gave it. Request them all, or
        name only those in the job's list of adapters.
    - if: [docker]
      say: Start the container with --device /dev/infiniband. Mounting that directory as a volume does not grant access.
    - say: Check /dev/infiniband/uverbs* (mode 0666) and, for a container, that the devices are passed in.
  cases:
    - if: [rdma_works, not failed]
      as: harmless
      summary: NCCL skipped an adapter that it may not open, and found others to use
    - if: [rdma_works]
      confidence: possible
      secondary: true
    - if: [adapter_skipped, not rdma.tool_finds_nothing]
      confidence: possible
      secondary: true
    # perftest says this after any failure to set up a port.
    - if: [rdma.link_down, not nccl_info]
      confidence: possible
      secondary: true
    - *alone
    - *outlived_alone
    - *not_what_failed
  source: NCCL transport/net_ib.cc; UCX; Mooncake; perftest; Open MPI; libfabric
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
    # A program that only probed, or fell back to something else, goes on.
    - &survived
      if: [outlived]
      confidence: possible
    - if: [container]
      in_job: true
      advice: Install libibverbs and its providers in the image, from one source and at one version.
  source: NCCL misc/ibvsymbols.cc; the dynamic loader
  examples:
    - "NCCL WARN dlvsym failed on ibv_get_device_list - /usr/lib/libibverbs.so: undefined symbol version IBVERBS_1.1"

- id: rdma.library_required
  text:
    - .so not available at runtime
    - "libcxi.so.1: cannot open"
    - "libibumad.so.3: cannot open"
    - "libibverbs.so.1: cannot open"
    - "librdmacm.so.1: cannot open"
    - "libmlx5.so.1: cannot open"
    - "libefa.so.1: cannot open"
  match: cannot open|device detected but
  unless: NCCL INFO|ignored|Plugin|warn|not open libibverbs
  summary: The program needs an RDMA library that is not installed
  advice: Install libibverbs, its providers and librdmacm.
  cases: *image
  source: the dynamic loader; MoRI
  examples: ["ImportError: libibverbs.so.1: cannot open shared object file: No such file or directory"]

- id: rdma.forced_network
  text: ["Error: network ", Failed to initialize any NET]
  match: network .{1,24} not found|any NET plugin
  shows: [rdma_hardware, multi_host]
  summary: >-
    The job demands a network (NCCL_NET) that did not initialise, because its library, plugin or adapter is missing
  advice: *visible
  runner_up: "application: if the hosts have no such network or plugin, NCCL_NET is wrong; the NET/ lines above say why"
  source: NCCL net.cc, plugin/net.cc
  examples: ["gpu01:71:71 [0] net.cc:579 NCCL WARN Error: network IB not found."]

- id: rdma.no_fabric_provider
  text:
    - OFI fi_getinfo() call failed
    - Insufficient Libfabric devices found
    - NET/OFI Failed to initialize
    - NET/OFI initialization failed
    - aws-ofi-nccl initialization failed
    - No eligible providers were found
    - Unable to find a protocol that worked
    - Couldn't find any optimal provider
    - Only EFA provider is supported
    - NET/OFI Couldn't find any
  unless: GDRCopy
  as: harmless
  summary: The libfabric plugin found no EFA or other fabric, which is normal on hosts without one
  cases:
    - *chosen
    - if: [context.efa_instance, multi_host, rdma.sockets]
      as: rdma
      secondary: true
      fatal: false
      summary: The libfabric plugin found no EFA on an instance type that has it, so the job ran over TCP sockets
      advice: &fabric
        - if: [slingshot]
          say: "`fi_info -p cxi` must list a device where the job runs; a container needs /dev/cxi* and libcxi."
        - if: [kubernetes]
          say: "`fi_info` must list the fabric in the pod. For EFA, the pod must request vpc.amazonaws.com/efa."
        - say: >-
            `fi_info` must list the fabric where the job runs, with libfabric on the library path. EFA must be attached
            to the instance, and a container needs /dev/infiniband.
    - if: [not single_host, not rdma_works, not outlived]
      as: rdma
      secondary: true
      fatal: false
      confidence: possible
      summary: >-
        The libfabric plugin found no fabric, so NCCL uses TCP sockets between hosts. On hosts with EFA that is a fault
      advice: *fabric
  source: aws-ofi-nccl
  examples: ["gpu01:71:71 [0] nccl_net_ofi_create_plugin:261 NCCL WARN NET/OFI aws-ofi-nccl initialization failed"]

- id: rdma.tool_finds_nothing
  text:
    - Unable to find the Infiniband/RoCE device
    - No available EFA devices
    - No available CXI devices
    - no active RDMA device
    - No providers matched fi_getinfo
    - IB device can't be found
    - No network devices found with any provider
    - couldn't read uverbs ABI version
    - Failed to initialize the libfabric state
    - No IB devices found
    - Failed to get IB devices list
    - Did not detect devices
    - no active IB device
    - get_device_list failed
    - No IB device found
    - 0 HCAs found
    - unable to open RDMA device
    - No available RNIC
    - can't open UMAD port
    - No active HCAs found
    - "fi_getinfo() failed"
    - "fi_getinfo: -61"
    - can't read ABI version from /sys/class/infiniband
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
  unless: >-
    (?x)\d0.HCAs|falling.back|found.for.PCI|for.PCIe.mapping|urma_|UbTransport|value.get_device_list
    |<(?:debug|info|trace)>|UCX\ +(?:DIAG|DEBUG)
  secondary: true
  summary: No RDMA adapter with an active port is visible
  advice: *visible
  runner_up: "application: if the host has no such adapter, the job asks for the wrong transport or device"
  cases:
    - if: [outlived]
      confidence: possible
    - if: [rdma.tcp_instead]
      confidence: possible
      fatal: false
    - *not_what_failed
  source: ibv_devinfo; ibstat; perftest; NVSHMEM; MVAPICH; Open MPI; fi_info; Mooncake; NIXL; MoRI
  examples:
    - No IB devices found
    - "Failed to get IB devices list: Function not implemented"
    - efa_device_list_initialize():173<warn> No EFA devices found
    - OFI addrinfo() failed (ofi_init.c:1126:MPIDI_OFI_mpi_init_hook:No data available)

- id: rdma.looked_in_vain
  text:
    - NULL value get_device_list failed
    - No RDMA devices found
    - Found 0 HCAs
    - No RDMA NIC found
    - No CXI devices were found
    - unable to get RDMA device list
    - rdma_create_event_channel failed
    - falling back to XGMI-only
    - accelerated IB support was not found
    - "Fatal: no RDMA devices"
  unless: UCX +(?:DIAG|DEBUG)|NCCL INFO
  confidence: possible
  fatal: false
  secondary: true
  summary: A library looked for RDMA and found none that it can use. That is a fault only if the job needs it
  advice: *visible
  cases:
    - if: [outlived, not rdma_hardware]
      as: harmless
      summary: A library found no RDMA adapter, and the job went on without one
    - &needed
      if: [rdma.transport_failed]
      confidence: likely
      fatal: true
      summary: The job needs RDMA, and no adapter is visible to it
    - <<: *needed
      if: [rdma.nvshmem_no_path]
  source: Mooncake topology.cpp; NVSHMEM; rdma-core librdmacm; UCX rdmacm_cm.c; MoRI; NIXL
  examples:
    - "topology.cpp:58] No RDMA devices found, check your device installation"
    - "librdmacm: Fatal: unable to get RDMA device list"

- id: rdma.named_adapter_missing
  text:
    - is not accessible for read/write
    - find user specified HCA name
    - No matched device found
    - nonexistent OpenFabrics devices/ports
    - /dev/infiniband/uverbs
    - "[EP IBGDA] NIC '"
  match: HCA name|matched dev|nonexistent|uverbs\d+\W* (?:does not exist|no such file)|NIC .*not found|Device \S+ is not
  confidence: possible
  secondary: true
  summary: An adapter that the job names is not there, or its device file is missing or not permitted
  advice: *visible
  runner_up: "application: if `ibv_devices` lists the adapters under other names, the job's list of them is wrong"
  source: NVSHMEM; Mooncake; Open MPI
  examples:
    - "WARN: cound not find user specified HCA name: mlx5_9 port: 1, skipping"
    - "topology.cpp:44] Device mlx5_1 path /dev/infiniband/uverbs1 does not exist"

- id: rdma.adapter_skipped
  text: [Disable device, Skipping unavailable device]
  as: context
  shows: [adapter_skipped]
  source: Mooncake, which tries every adapter and goes on with those that work
  examples: ["rdma_transport.cpp:470] Disable device mlx5_3"]

- id: rdma.tcp_instead
  text: ["TcpTransport: listen on"]
  as: context
  source: Mooncake, which uses TCP when it finds no adapter
  examples: ["tcp_transport.cpp:241] TcpTransport: listen on port 15001"]

- id: rdma.transport_failed
  text:
    - cannot initialize RDMA resources
    - cannot initialize EFA resources
    - cannot initialize CXI resources
    - Failed to install RDMA transport
    - Failed to install EFA transport
    - Failed to initialize libfabric backend
    - " with GID "
    - Couldn't create fabric.
    - Couldn't create domain.
    - Couldn't allocate endpoint
    - Couldn't enable endpoint
    - fi_domain failed
    - "Failed to allocate domain:"
    - OFI fi_open domain failed
    - OFI endpoint open failed
    - OFI EP enable failed
    - PSM2 was unable to open an endpoint
    - PSM3 can't open nic unit
    - Failed to modify UD QP to INIT
    - NCCL GIN is unavailable
  match: cannot|fail|n't|unable|unavailable
  unless: Cannot allocate memory|Function not implemented|(?:modify|connect).* with GID
  confidence: possible
  fallback: true
  secondary: true
  summary: A library could not set up its RDMA transport. The lines before this one may say why
  advice: *visible
  runner_up: "memlock: if the adapter is visible, and `ulimit -l` inside the job is not unlimited"
  source: Mooncake; NIXL; aws-ofi-nccl; NVSHMEM; MPICH; Open MPI; libfabric's PSM3 provider; DeepEP
  examples:
    - "rdma_transport.cpp:81] RdmaTransport: cannot initialize RDMA resources"
    - "NCCL WARN NET/OFI Couldn't enable endpoint. RC: -22, ERROR: Invalid argument"

- id: rdma.verbs_rejected
  text: [Call to ibv_create_, Call to ibv_query_, Call to ibv_alloc_pd]
  match: 'Call to (?P<call>ibv_\w+) failed with error (?P<reason>[A-Za-z/ ]+?)(?: errno|$|[^A-Za-z/ ])'
  unless: NCCL INFO|_ece
  fallback: true
  summary: >-
    The adapter's driver rejected {call} ({reason}); the provider may not match the kernel driver or the adapter
  advice: &provider
    - if: [efa]
      say: Use the EFA installer's libraries. NCCL needs the aws-ofi-nccl plugin for EFA, not its own verbs transport.
    - if: [container]
      say: Install in the image the provider that matches the host's driver, and leave other adapters out of the job.
    - say: Install the provider that matches the kernel driver and firmware, and leave other adapters out of the job.
  cases: [*survived]
  source: NCCL misc/ibvwrap.cc
  examples: ["NCCL WARN Call to ibv_create_qp failed with error Operation not supported"]

- id: rdma.queue_rejected
  text:
    - tensorpipe/common/ibv.h
    - mlx5dv_devx_obj_create(
    - mlx5dv_devx_general_cmd
    - mlx5dv_create_
    - ibv_create_qp
    - ibv_create_cq
    - ibv_create_srq
    - failed to create UD QP
    - failed to create RC QP
    - Failed to create QP
    - Unable to create QP
    - Couldn't open CQ
    - Unable to create extended CQ
    - Failed to create completion queue
    - DEVX requested but not supported
    - Unable to allocate SRQ for your device
    - installed libmlx5 version matches
  match: >-
    Invalid argument|not supported|Remote I/O error|Input/output error|errno\W+(?:22|95)\b|general_cmd.*failed|SRQ
    for|libmlx5
  unless: Call to ibv_|UCX +(?:DIAG|DEBUG)|NCCL INFO|<(?:debug|info|trace)>
  confidence: possible
  fallback: true
  secondary: true
  summary: The adapter refused a kind of queue or command. Its provider, kernel driver or firmware may be too old for it
  advice: *provider
  source: UCX uct/ib; NVSHMEM ibdevx.cpp; libfabric; aws-ofi-nccl; Mooncake; MoRI; TensorPipe
  examples:
    - "UCX  ERROR mlx5dv_devx_obj_create(QP) failed on mlx5_0, syndrome 0x2a1b3c: Remote I/O error"
    - "libfabric:71:1::efa:ep_ctrl:efa_qp_create():190<warn> ibv_create_qp failed. errno: 22"

- id: rdma.adapter_exhausted
  text:
    - mlx5dv_devx_alloc_uar
    - cannot allocate mlx5dv_devx_uar
    - status no resources
    - status limits exceeded
    - Out of mr size
    - Failed to register memory
    - per-NIC PTE budget
    - Failed to process command REG_MR
  match: >-
    _uar.*failed|cannot allocate mlx5|(?:CREATE|ALLOC)_.*status|mr size|temporarily unavailable|error \[5\]|is
    exceeded|REG_MR
  unless: UCX +(?:DIAG|DEBUG)|fallback to
  confidence: possible
  summary: The adapter has run out of memory keys, queues or doorbell pages, whatever the locked-memory limit
  advice: >-
    `rdma resource show` lists who holds them. End leftover processes, or run fewer ranks for each adapter; what the
    firmware has leaked comes back with a reboot.
  runner_up: "application: if the node is otherwise idle, the job registers more memory than the adapter can map"
  source: UCX ib_mlx5.c; NVSHMEM; Mooncake; the kernel's mlx5_core and efa
  examples:
    - "UCX  ERROR mlx5dv_devx_alloc_uar(device=mlx5_0, flags=0x0) type=WC failed: Cannot allocate memory."
    - "mlx5_core 0000:0c:00.0: CREATE_MKEY(0x200) op_mod(0x0) failed, status no resources(0xf), syndrome (0x1a2b3c)"

- id: rdma.bad_cable
  text: ["Port module event[error]"]
  confidence: possible
  secondary: true
  summary: An RDMA adapter rejects its cable or transceiver, or cannot power or cool it
  advice: Reseat or replace that port's cable or transceiver. No setting repairs a link.
  source: the kernel's mlx5/core/events.c
  examples: ["mlx5_core 0000:0c:00.0: Port module event[error]: module 0, Cable error, Bad or shorted cable/module"]

- id: rdma.port_error
  text: [Got async, Got non-fatal async, async fatal event, IB Async event, context async event, " IBV_EVENT_"]
  match: '(?P<event>port error|port is down|(?:device|local) (?:fatal|catastrophic) error|PORT_ERR\b|DEVICE_FATAL\b)'
  unless: case IBV_EVENT
  summary: "An RDMA adapter reported '{event}' while the job ran: its link or the adapter went down"
  advice: Check that port's cable, transceiver and switch port. No setting repairs a link.
  cases:
    - if: [outlived]
      confidence: possible
  source: NCCL transport/net_ib.cc; UCX; Mooncake; Open MPI
  examples:
    - "gpu01:71:92 [0] transport/net_ib.cc:100 NCCL WARN NET/IB : Got async event : port error"
    - "NCCL WARN NET/IB : mlx5_2:1 Got non-fatal async event: port error(10)"

- id: rdma.failover
  text: [marked as failed. Initiating recovery, failed devices out of, Could not find a replacement QP]
  secondary: true
  summary: NCCL gave up on an RDMA adapter and tried to move its traffic to another
  advice: Check the link of that adapter and of the peer's.
  runner_up: "network: if both ports are up, and the path between them lost packets"
  cases:
    - if: [outlived]
      confidence: possible
      fatal: false
    - if: [after_error]
      confidence: possible
  source: NCCL transport/net_ib/p2p_resiliency.cc
  examples: ["NCCL WARN NET/IB: Device 1 marked as failed. Initiating recovery? yes (send comm=0x7f2a)"]

- id: rdma.link_down
  text:
    - port not active
    - has no active ports
    - there are no active ports
    - "Physical state: Disabled"
    - state is Init
    - Link down
    - "state: PORT_DOWN"
    - PORT_DOWN (1)
    - PORT_INIT (2)
    - "State: Initializing"
    - "Physical state: Polling"
    - state is Down
    - no active ports detected
    - Cable unplugged
    - Couldn't get local LID
  match: mlx\d_core.*Link down|PORT_|State:|Port number|no active ports|Port module event|Device \S+ port not|local LID
  confidence: possible
  secondary: true
  summary: An RDMA port is not active. That matters only if jobs use this port
  advice:
    - if: [roce]
      say: Bring the adapter's Ethernet interface up, and check its cable and switch port.
    - say: Polling means no cable or peer. On InfiniBand, Initializing means no subnet manager.
  source: the kernel's mlx5_core; ibv_devinfo; ibstat; perftest; Mooncake; libfabric
  examples: ["mlx5_core 0000:0c:00.0 ens1np0: Link down", "        state:   PORT_DOWN (1)"]

- id: rdma.adapter_counts_differ
  text: [Detected mixed local Net device counts]
  unless: NCCL INFO|Ignoring due to
  shows: [failed, rdma_hardware]
  summary: Some ranks have fewer network adapters than others, so a port is down or an adapter is missing on one host
  advice: Compare the adapters that each host lists at start-up with NCCL_DEBUG=INFO.
  runner_up: "network: if the hosts differ by design; then name the adapters that all have in NCCL_IB_HCA"
  source: NCCL init.cc
  examples: ["NCCL WARN Detected mixed local Net device counts across ranks (min 4, max 8)."]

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

- id: rdma.stack_does_not_load
  text: [Loading HCA driver and Access Layer, Failed loading kernel module, openibd.service, "could not insert '"]
  match: (?:Layer|(?:ib_|mlx|rdma_)\w+):\s+\[FAILED\]|openibd.service.? Failed|insert '(?:ib_|mlx[45]_|rdma_|efa')
  unless: peer_?mem|ib_(?:isert?|srpt?)
  secondary: true
  summary: The RDMA kernel modules did not load
  advice: Rebuild the adapter's driver for the running kernel, sign it under Secure Boot, and reboot.
  cases:
    - if: [outlived]
      confidence: possible
  source: OFED's openibd; modprobe
  examples:
    - "Loading HCA driver and Access Layer:                       [FAILED]"
    - "modprobe: ERROR: could not insert 'mlx5_ib': Invalid argument"

- id: rdma.ucx_lacks_adapter
  text: ["not available, please use one or more of", no usable transports/devices]
  match: "'(?:mlx|ib|rc|dc|ud|bnxt|roce|srd).*available|asked"
  confidence: possible
  fatal: false
  secondary: true
  summary: UCX was told to use an RDMA adapter or transport that it cannot see
  advice: "`ucx_info -d` must list the adapter where the job runs. If ibv_devinfo does, UCX was built without verbs."
  runner_up: "application: if the host has no such adapter, UCX_NET_DEVICES or UCX_TLS is wrong"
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
  advice: *fabric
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

- id: rdma.nvshmem_transport_failed
  text:
    - "init failed for transport: IBGDA"
    - init failed for remote transport
    - Unable to initialize any transports
    - No NICs were assigned to our PE
    - Unable to open the nvshmem_transport_
    - IBGDA unavailable and P2P not
    - num_rc_per_pe
  match: fail|Unable|No NICs|unavailable
  confidence: possible
  fatal: false
  secondary: true
  summary: NVSHMEM or DeepEP could not start an RDMA transport, which it needs between hosts
  advice: NVSHMEM_DEBUG=INFO shows why each adapter was skipped. IBGDA needs a ConnectX adapter with an active port.
  runner_up: "peermem: if the adapters are there, the GPU driver lacks nvidia-peermem or PeerMappingOverride=1"
  cases: [*alone, *outlived_alone]
  source: NVSHMEM transport.cpp, topo.cpp; DeepEP's assertions on IBGDA's state; Mooncake
  examples: ["src/host/transport/transport.cpp:nvshmemi_transport_init:282: init failed for transport: IBGDA"]

- id: rdma.nvshmem_skips_adapter
  text:
    - is not enumerated as an mlx5 device
    - is not supported (expected HCA interface
    - does not support all necessary atomic operations
    - found inactive port or port with non
  as: harmless
  summary: NVSHMEM passed over an adapter or port that it cannot use
  cases:
    - if: [rdma.nvshmem_no_path]
      as: rdma
      confidence: possible
      secondary: true
      summary: NVSHMEM passed over adapters that it cannot use, and was left with no path to a peer
      advice: IBGDA and IBDEVX need a ConnectX adapter with an active port. With another make, use another transport.
  source: NVSHMEM ibgda.cpp, ibdevx.cpp
  examples: ["WARN: device irdma0 is not enumerated as an mlx5 device. Skipping..."]

- id: rdma.no_gpu_initiated_networking
  text:
    - No GIN-capable devices found
    - No RMA-capable devices found
    - not all ranks in the communicator support GIN
    - min local net count is zero
    - WARN GIN not supported
    - WARN DOCA failure
    - WARN DOCA Error
  confidence: possible
  secondary: true
  shows: [failed]
  summary: The job needs networking that the GPU drives itself (GIN), and NCCL has no adapter that can do it
  advice: It needs a ConnectX adapter that NCCL lists at start-up, and a recent rdma-core where the job runs.
  runner_up: "peermem: if NCCL lists the adapters, but with GPUDirect RDMA disabled"
  source: NCCL gin/gin_host.cc, rma/rma_proxy.cc, dev_runtime.cc
  examples: ["gpu01:71:92 [0] gin/gin_host.cc:98 NCCL WARN No GIN-capable devices found."]

- id: rdma.mpi_without_ucx
  text: [PML ucx cannot be selected]
  confidence: possible
  secondary: true
  shows: [failed]
  summary: Open MPI was told to use UCX, which did not start on a host, as when it has no usable RDMA adapter
  advice: *visible
  runner_up: "application: if `ompi_info` lists no ucx component, this Open MPI was built without it"
  source: Open MPI pml_base_select.c
  examples: ["[gpu01:04711] PML ucx cannot be selected"]

- id: rdma.no_pod_resource
  text: [Insufficient rdma/, Insufficient vpc.amazonaws.com/efa, Insufficient nvidia.com/hostdev]
  confidence: possible
  secondary: true
  summary: No node offers the pod an RDMA adapter. They are all taken, or the device plugin found none
  advice: "`kubectl describe node` shows how many each node offers, and who holds them."
  runner_up: "application: if the nodes offer the resource under another name, or other pods hold them all"
  source: the Kubernetes scheduler
  examples: ["0/4 nodes are available: 4 Insufficient rdma/hca_shared_devices_a."]

- id: rdma.enroot_hook
  text: [99-mellanox.sh exited with return code, Unknown MELLANOX device id, "failed to mount: /dev/infiniband"]
  summary: enroot could not give the container the node's RDMA devices
  advice: Check `ibv_devices` and /dev/infiniband on the node against MELLANOX_VISIBLE_DEVICES. ib_umad must be loaded.
  runner_up: "container_runtime: if the node has no such adapter, so the hook should be off"
  source: enroot conf/hooks/99-mellanox.sh
  examples: ["[ERROR] /etc/enroot/hooks.d/99-mellanox.sh exited with return code 1"]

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
