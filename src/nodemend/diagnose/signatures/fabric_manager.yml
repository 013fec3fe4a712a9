---
- id: fabric_manager.not_ready
  text:
    - system not yet initialized
    - cudaErrorSystemNotReady
    - error 802
    - "error: 802"
    - "failed: 802"
    - returned 802
    - failure 802
    - =802
    - (802)
    - "failure: 802"
    - error code 802
    - CUDA_ERROR_SYSTEM_NOT_READY
  match: not yet init|NOT_?READY|\bcu(?:da|Init|result).{0,60}\b802\b(?!\.\d)
  summary: CUDA waits for the NVSwitch fabric (error 802), so Fabric Manager is stopped or has not finished
  advice: &start
    - if: [kubernetes]
      say: >-
        Start nvidia-fabricmanager on the node, at exactly the driver's version; under the GPU Operator it runs in the
        driver's pod. `nvidia-smi -q` shows each GPU's fabric state.
    - if: [container]
      say: >-
        Start nvidia-fabricmanager on the host, not in the container, at exactly the driver's version. `nvidia-smi -q`
        shows each GPU's fabric state.
    - say: Start nvidia-fabricmanager, at exactly the driver's version. `nvidia-smi -q` shows each GPU's fabric state.
  cases:
    # A program that only probed, or fell back to something else, goes on.
    - &survived
      if: [outlived]
      confidence: possible
  source: CUDA error 802
  examples:
    - "RuntimeError: Unexpected error from cudaGetDeviceCount(). Error 802: system not yet initialized"
    - "cuda driver library init failure: 802"

- id: fabric_manager.version_mismatch
  text: [don't match with driver version, Please update with matching NVIDIA driver package]
  confidence: certain
  summary: Fabric Manager's version differs from the driver's, so it refuses to start
  advice: Install the Fabric Manager package with exactly the driver's version, and hold the two together.
  source: nv-fabricmanager
  examples:
    - >-
      nv-fabricmanager[911]: fabric manager NVIDIA GPU driver interface version 550.54.15 don't match with driver
      version 550.90.07.

- id: fabric_manager.no_switch
  text: [NV_WARN_NOTHING_TO_DO]
  as: harmless
  summary: Fabric Manager found no NVSwitch, so this host does not need it
  source: nv-fabricmanager
  examples:
    - >-
      request to query NVSwitch device information from NVSwitch driver failed with error:WARNING Nothing to do
      [NV_WARN_NOTHING_TO_DO]

- id: fabric_manager.service_failed
  text:
    - "nvidia-fabricmanager.service: Failed"
    - Failed to start NVIDIA fabric manager
    - Failed to start nvidia-fabricmanager
    - NVSwitch driver failed with error
    - failed to configure all the available GPUs or NVSwitches
    - Fabric Manager is not loaded
    - nvidia-fabricmanager.service failed
    - fabric manager cannot be started
    - doesn't have a fabric address
    - failed to open /dev/nvidia-nvswitch
    - "nvidia-fabricmanager.service: Control process exited"
    - "nvidia-fabricmanager.service: Start request repeated"
    - nvidia-fabricmanager.service is masked
    - aborting fabric manager
    - failed to acquire required privileges to access NVSwitch
    - failed to allocate handle (client) to NVIDIA GPU driver
    - Ensure that the FabricManager is running
  unless: NOTHING_TO_DO
  secondary: true
  summary: Fabric Manager failed. On a host with NVSwitches, CUDA cannot start without it
  advice: *start
  cases:
    - if: [fabric_manager.no_switch]
      as: harmless
      summary: Fabric Manager does not start on a host without NVSwitches, and is not needed there
  source: systemd; nv-fabricmanager, as gpud quotes it and from memory; DCGM dcgm_errors.h; the NVIDIA kernel module
  examples: ["systemd[1]: nvidia-fabricmanager.service: Failed with result 'exit-code'."]

- id: fabric_manager.topology
  text:
    - match with any supported system topology
    - NVLink initialization failed for
    - not all the required NVLink
    - Fabric Manager training failed
    - Fabric Manager training has not started
    - "Fabric Probe failed: "
    - ": Fabric State is "
  unless: State is (?:Completed|Success|Not Supported)
  summary: Fabric Manager could not bring the NVLink fabric up
  advice: >-
    Read /var/log/fabricmanager.log. With the node idle, reset the GPUs and restart nvidia-fabricmanager. A VM needs
    every GPU and NVSwitch of the baseboard, or a partition.
  runner_up: "hardware: if lspci lacks a GPU or an NVSwitch, or the same link fails after a power cycle"
  source: >-
    nv-fabricmanager, as gpud quotes it and from memory; DCGM's health watch; the NVIDIA kernel module,
    gpu_fabric_probe.c
  examples:
    - >-
      nv-fabricmanager[911]: detected number of NVSwitches don't match with any supported system topology, aborting
      fabric manager
    - "GPU 3: Fabric State is In Progress (2)."

- id: fabric_manager.stale_team
  text: [in the multicast team request setup, All GPUs in the partition need to be reset]
  match: failed|need to be reset
  summary: Fabric Manager does not know a GPU that asks for multicast, as when it restarts without a GPU reset
  advice: With the node idle, stop nvidia-fabricmanager, reset the GPUs, and start it again.
  source: nv-fabricmanager, as gpud quotes it
  examples:
    - "[ERROR] [tid 911] failed to find the GPU handle 4711 in the multicast team request setup 4712."

- id: fabric_manager.multicast
  text:
    - Failed to bind NVLink SHARP
    - nvls.cc
    - cuMulticastBindMem failed
    - cuMulticastCreate failed
    - cuMulticastAddDevice failed
  match: Failed to bind|nvls\.cc:\d+ (?:\(\S+\) )?NCCL WARN Cuda failure|cuMulticast\w+ failed
  # A sticky error, or one of the build, surfaces in whichever call comes next.
  unless: >-
    out of memory|Proceeding without|NCCL INFO|illegal|shutting down|assert|ECC|launch fail|kernel (?:image|file)|device
    function|named symbol|PTX|hipError
  summary: NVLink SHARP (NVLS) multicast could not be set up, which points to Fabric Manager or the NVSwitches
  advice: With the node idle, reset the GPUs and restart nvidia-fabricmanager. NCCL_NVLS_ENABLE=0 avoids it meanwhile.
  runner_up: "driver: if Fabric Manager is healthy, and the driver is too old for this NCCL's use of multicast"
  cases: [*survived]
  source: NCCL transport/nvls.cc; NVSHMEM
  examples:
    - "gpu01:71:92 [0] transport/nvls.cc:158 NCCL WARN Cuda failure 1 'invalid argument'"
    - >-
      Failed to bind NVLink SHARP (NVLS) Multicast memory of size 2097152 : CUDA error 401 'the operation cannot be
      performed in the present state'.

- id: fabric_manager.multicast_skipped
  text: [Failed to bind NVLink SHARP, Proceeding without NVLS support]
  match: Proceeding without|NCCL INFO
  confidence: possible
  fatal: false
  secondary: true
  summary: NCCL could not set up NVLink SHARP (NVLS) and went on without it, more slowly
  advice: With the node idle, reset the GPUs and restart nvidia-fabricmanager.
  source: NCCL transport/nvls.cc, 2.27.3 to 2.28.9
  examples:
    - >-
      NCCL INFO Failed to bind NVLink SHARP (NVLS) Multicast memory of size 2097152 : CUDA error 1 'invalid argument'.
      Proceeding without NVLS support.

- id: fabric_manager.no_multicast
  text:
    - Multicast support requested for team but none
    - system does not support multimem
    - MNNVL is not supported on this system
    - NVswitch links mismatch
  confidence: possible
  secondary: true
  summary: The job asks for an NVSwitch feature that this host does not offer
  advice: On a host with NVSwitches, check Fabric Manager, and IMEX for NVLink between hosts.
  runner_up: "application: if the host has no NVSwitch, or GPUs older than Hopper"
  source: NCCL dev_runtime.cc, init.cc
  examples: ["NCCL WARN Multicast support requested for team but none available on system."]

- id: fabric_manager.imex
  text: [is available but not working on this system, is available but not supported on this system]
  match: MNNVL
  summary: Multi-node NVLink is present but does not work, so the IMEX service or its channels are not set up
  advice: &imex
    - if: [kubernetes]
      say: Give the pods a channel by claiming a ComputeDomain, and check that its IMEX daemons are ready.
    - if: [slurm]
      say: Set SwitchType=switch/nvidia_imex, which gives each job a channel, and check `nvidia-imex-ctl -N`.
    - if: [docker]
      say: Start the container with NVIDIA_IMEX_CHANNELS=0, and check `nvidia-imex-ctl -N` on the host.
    - say: The job's user needs a channel in /dev/nvidia-caps-imex-channels, and `nvidia-imex-ctl -N` every node ready.
  source: NCCL mnnvl.cc from 2.25.1
  examples:
    - NCCL WARN MNNVL (cliqueSize 8) is available but not working on this system. Check the IMEX channel configuration

- id: fabric_manager.imex_refused
  text:
    - CUDA_ERROR_NOT_PERMITTED
    - cudaErrorNotPermitted
    - cuMemCreate
    - cuMemImportFromShareableHandle
    - cuMemExportTo
    - Cuda failure 800 '
  match: >-
    (?x)(?:NOT.?PERMITTED|error\W+800\b).{0,200}(?:cuMem(?:Create|ImportFrom|ExportTo)|fabric|MNNVL)
    |(?:cuMem(?:Create|ImportFrom|ExportTo)|fabric|MNNVL).{0,200}(?:NOT.?PERMITTED|(?:error|failed)\W+800\b)
    |p2p\.cc:\d+\ .*failure\ 800|Handle\ \(FABRIC\)\ failed
  unless: NCCL INFO|UCX +D|warning|captur|fall(?:ing)?.?back|pidfd|POSIX
  secondary: true
  summary: CUDA refused memory for multi-node NVLink (error 800), as it does for a process without an IMEX channel
  advice: *imex
  runner_up: "application: if these GPUs have no NVLink between hosts, so the job should not ask for fabric memory"
  cases:
    - if: [outlived]
      as: harmless
      summary: The job could not have memory for multi-node NVLink, and ran without it
  source: CUDA error 800, as NCCL transport/p2p.cc, nvbandwidth and other users of the driver API print it
  examples:
    - "[CUDA_ERROR_NOT_PERMITTED] operation not permitted in expression cuMemCreate(&h, size, &prop, 0) on gpu05"
    - gpu01:71:92 [0] transport/p2p.cc:277 NCCL WARN Cuda failure 800 'operation not permitted'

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
  advice: *imex
  runner_up: "application: if the hosts share no NVLink domain, the job should not ask for one"
  source: Mooncake nvlink_transport.cpp, p2p_device_transport.cpp; NVSHMEM mem_heap.cpp; UCX cuda_ipc_md.c
  examples: ["src/host/mem/mem_heap.cpp:1361: non-zero status: 800 cuMemCreate failed"]

- id: fabric_manager.peer_not_imported
  text: [Cuda failure 101 ']
  match: p2p\.cc:\d
  as: context
  cases:
    - if: [fabric_manager.spans_hosts]
      as: fabric_manager
      confidence: possible
      summary: CUDA did not know a GPU of another host in the NVLink domain, as when IMEX does not join the two
      advice: *imex
      runner_up: "application: if each rank sees only its own GPU"
  source: NCCL transport/p2p.cc; that IMEX is a cause is from memory
  examples: ["gpu01:71:92 [0] transport/p2p.cc:281 NCCL WARN Cuda failure 101 'invalid device ordinal'"]

- id: fabric_manager.spans_hosts
  text: [MNNVL 1 cliqueId]
  as: context
  source: NCCL mnnvl.cc
  examples: ["gpu01:71:92 [0] NCCL INFO MNNVL 1 cliqueId 7ffe cliqueSize 8 cliqueRank 0"]

- id: fabric_manager.imex_down
  text:
    - "nvidia-imex.service: Failed"
    - Failed to start nvidia-imex
    - IMEX daemon not ready
    - IMEX daemon check failed
    - IMEX daemon status is
    - IMEX domain status is
    - nv-caps-imex failed
    - IMEX channel
  match: 'fail|not ready|no more|DEGRADED|DOWN|channel \S+ not found'
  unless: NCCL
  confidence: possible
  secondary: true
  summary: The IMEX service or its channels are not ready. Only NVLink between hosts needs them
  advice: *imex
  source: systemd; DCGM; NVIDIA's DRA driver; the container toolkit; Slurm switch/nvidia_imex; the NVIDIA kernel module
  examples: ["systemd[1]: nvidia-imex.service: Failed with result 'exit-code'."]

- id: fabric_manager.hints
  text:
    - operation cannot be performed in the present state
    - ": In Progress"
    - ": Not Started"
    - ": Insufficient Resources"
  match: 'Cuda failure|\bStat(?:e|us) +: '
  confidence: possible
  fallback: true
  secondary: true
  summary: The NVLink fabric may not be ready, so Fabric Manager may be stopped or stuck
  advice: *start
  cases:
    # AMD has no Fabric Manager, and older RCCL says "Cuda failure" too.
    - if: [amd]
      as: error
  source: NCCL's last error, as PyTorch repeats it; nvidia-smi -q
  examples: ["        State                             : In Progress"]

- id: fabric_manager.status_shown
  text: [nvidia-fabricmanager.service - NVIDIA]
  as: context
  source: systemctl status
  examples: ["* nvidia-fabricmanager.service - NVIDIA fabric manager service"]

- id: fabric_manager.inactive
  text: ["Active: failed", "Active: inactive"]
  as: context
  cases:
    - if: [fabric_manager.status_shown, not fabric_manager.no_switch]
      as: fabric_manager
      secondary: true
      summary: Fabric Manager is not running. On a host with NVSwitches, CUDA cannot start without it
      advice: *start
  source: systemctl status
  examples: ["     Active: failed (Result: exit-code) since Tue 2024-03-05 10:00:00 UTC; 2h ago"]
