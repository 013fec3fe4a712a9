---
- id: hardware.off_the_bus
  text:
    - fallen off the bus
    - GPU is lost
    - GpuIsLost
    - GPU_IS_LOST
    - Unable to determine the device handle for GPU
    - GPU requires reset
    - nvmlDeviceGetHandleBy
    - "detection error: nvml error: unknown error"
    - GPU requires restart
    - NVMLError_ResetRequired
    - ERROR_RESET_REQUIRED
    - GPU lost from the bus
  unless: '\bXid(?: \([^)]*\): |[= ])79\b'
  match: the bus|(?:is.?|GPU )lost|device handle|requires res|Reset_?Required|Unknown Error
  summary: A GPU no longer answers on the PCIe bus
  advice: &reseat Drain and power-cycle the node. If it returns, check power, cooling and seating, then replace the GPU.
  runner_up: "driver: if a reboot brings it back and the kernel log shows a firmware (GSP) timeout, not Xid 79"
  source: the NVIDIA kernel module; nvidia-smi; NVML
  examples:
    - "NVRM: GPU 0000:3b:00.0: GPU has fallen off the bus."
    - "Unable to determine the device handle for GPU0000:3B:00.0: Unknown Error"

- id: hardware.xid_bus
  text: ["Xid (", Xid=, " Xid "]
  xid: bus
  confidence: certain
  summary: A GPU fell off the PCIe bus (Xid {xid})
  advice: *reseat
  source: NVIDIA's Xid catalogue
  examples: ["NVRM: Xid (PCI:0000:3b:00): 79, pid=4711, GPU has fallen off the bus."]

- id: hardware.xid_memory
  text: ["Xid (", Xid=, " Xid "]
  xid: memory
  confidence: certain
  summary: A GPU had an uncorrectable memory error (Xid {xid})
  advice: &reset Drain the node, reset the GPU, and run `dcgmi diag -r 3`. Replace the GPU if the error returns.
  source: NVIDIA's Xid catalogue
  examples: ["NVRM: Xid (PCI:0000:01:00 GPU-I:05): 95, pid=7062, Uncontained: LTC TAG (0x2,0x0). RST: Yes"]

- id: hardware.xid_recovery
  text: ["Xid (", Xid=, " Xid "]
  xid: recovery
  confidence: certain
  secondary: true
  summary: "The driver says that a GPU cannot go on (Xid {xid}: {xid_meaning})"
  advice: *reset
  source: NVIDIA's Xid catalogue
  examples:
    - "NVRM: Xid (PCI:0000:3b:00): 154, GPU recovery action changed from 0x0 (None) to 0x1 (GPU Reset Required)"

- id: hardware.xid_fault
  text: ["Xid (", Xid=, " Xid "]
  xid: suspect
  summary: "A GPU reported a fault of its own or of an NVLink (Xid {xid}: {xid_meaning})"
  advice: *reset
  source: NVIDIA's Xid catalogue
  examples: ["NVRM: Xid (PCI:0000:07:00): 62, pid=4711, 0000(0000) 00000000 00000000"]

- id: hardware.xid_fatal
  text: ["Xid (", Xid=, " Xid "]
  xid: fatal
  confidence: certain
  summary: "A GPU reported a fatal error of its own or of an NVLink (Xid {xid}: {xid_meaning})"
  advice: *reset
  source: NVIDIA's Xid catalogue; the driver's own marking
  examples: ["NVRM: Xid (PCI:0000:07:00): 74, pid=4711, NVLink: fatal error detected on link 3"]

- id: hardware.ecc
  text:
    - uncorrectable ECC error
    - ECC_UNCORRECTABLE
    - cudaErrorECCUncorrectable
    - uncorrectable double bit error
    - volatile double-bit ECC error
    - double-bit ECC error has
    - hipErrorECCNotCorrectable
    - GPU had an uncontained error
    - SRAM Threshold Count exceeded
    - exceeded uncorrectable row remap limit
    - faulty memory elements on GPU
  unless: '(?:\b0|no) (?:uncorrectable|volatile|faulty)|errors?\W+0\b'
  confidence: certain
  summary: A GPU had an uncorrectable memory (ECC) error
  advice:
    - if: [amd]
      say: &amd_reset Drain and reboot the node, and read `amd-smi metric --ecc`. Replace the GPU if the error returns.
    - say: *reset
  source: CUDA error 214; HIP; DCGM dcgm_errors.h
  examples:
    - "RuntimeError: CUDA error: uncorrectable ECC error encountered"
    - Detected 2 volatile double-bit ECC error(s) in GPU 3.

- id: hardware.nvlink
  text:
    - uncorrectable NVLink error
    - NVLINK_UNCORRECTABLE
    - P2P is disabled between NVLINK connected GPUs
    - cudaErrorNvlinkUncorrectable
    - is currently down
    - NvLinks are up out of the expected
    - Failed to update Rx Detect Link mask
    - postRxDetLinkMask failed
    - uncontained NVLINK error
    - NVLink (should be 0)
  match: NVLink
  unless: NCCL INFO
  summary: An NVLink between two GPUs has failed
  advice: Check `nvidia-smi nvlink -s` and the kernel log for Xids, then reset the GPUs.
  runner_up: "fabric_manager: if every link is down on a host with NVSwitches"
  source: CUDA error 220; NCCL graph/paths.cc; DCGM dcgm_errors.h; the NVIDIA kernel module, kernel_nvlink.c
  examples:
    - "RuntimeError: CUDA error: uncorrectable NVLink error detected during the execution"
    - GPU 3's NvLink link 7 is currently down
    - "NVRM: knvlinkUpdatePostRxDetectLinkMask_IMPL: Failed to update Rx Detect Link mask!"

- id: hardware.peer_access
  text:
    - peer GPU memory over nvlink or a hardware error
    - CUDA_ERROR_CONTAINED
    - cudaErrorContained
    - GPU had a contained error
  confidence: possible
  secondary: true
  summary: A GPU's access to a peer over NVLink failed. That is a hardware error, or the peer had already died
  advice: Look for Xids in the kernel log.
  runner_up: "application: if another rank had crashed first, and the kernel log has no Xid 74, 94, 95 or 145 to 150"
  source: CUDA error 226; DCGM
  examples: ["CUDA error: Invalid access of peer GPU memory over nvlink or a hardware error"]

- id: hardware.nvswitch
  text:
    - SXid (
    - detected NVSwitch fatal error
    - Detected fatal errors on NvSwitch
    - Detected fatal NvSwitch SXID
  match: '(?<!non-)(?<!non )fatal'
  summary: An NVSwitch reported a fatal error
  advice: Drain the node, then reset all GPUs and switches, or reboot.
  source: the NVSwitch driver; nv-fabricmanager; DCGM
  examples: ["nvidia-nvswitch3: SXid (PCI:0000:c7:00.0): 20034, Fatal, Link 30 LTSSM Fault Up"]

- id: hardware.will_not_start
  text:
    - RmInitAdapter failed
    - rm_init_adapter failed
    - This PCI I/O region assigned to your NVIDIA device is invalid
    - necessary power cables
    - Node Reboot Required
    - GPU Reset Required
    - The NVIDIA probe routine failed for
    - unexpected WPR2 already up
    - Max GSP-RM boot attempts exceeded
    - Can't find an IRQ for your NVIDIA card
    - No interrupts of any type are available
    - NVMLError_InsufficientPower
    - Insufficient External Power
    - requires a reset to recover from a fault
    - may have left the OS in an inconsistent state
    - requiring os reboot to recover
  unless: '\bXid\b.*recovery action changed'
  secondary: true
  summary: The driver cannot run a GPU. The GPU, its power or the firmware's PCIe address space is at fault
  advice: Power-cycle the node, and check that Above 4G Decoding is on.
  runner_up: "driver: if every GPU fails, or it began when the driver was changed or reloaded"
  source: the NVIDIA kernel module, nv.c, nv-pci.c, osinit.c and kernel_gsp.c; NVML; DCGM
  examples: ["NVRM: GPU 0000:3b:00.0: RmInitAdapter failed! (0x26:0xffff:1290)"]

- id: hardware.no_devices
  text:
    - No devices were found
    - infoROM is corrupted
    - Corrupted infoROM
    - corrupt InfoROM has been detected
    - device marked unhealthy
  confidence: possible
  secondary: true
  summary: A GPU is missing or misbehaves
  advice: Look for Xid and RmInitAdapter lines in `journalctl -k`.
  runner_up: "driver: if no GPU at all is listed, as when this GPU needs the open kernel modules"
  source: nvidia-smi; NVML; DCGM; the Kubernetes device plugin
  examples: [No devices were found]

- id: hardware.launch_failure
  text: [unspecified launch failure, CUDA_ERROR_LAUNCH_FAILED, cudaErrorLaunchFailure, hipErrorLaunchFailure]
  confidence: possible
  secondary: true
  summary: A GPU kernel died. The kernel log tells a failing GPU from a fault of the program
  advice:
    - {if: [amd], say: Look for amdgpu's resets and RAS errors in `journalctl -k`.}
    - say: Look for Xid lines in `journalctl -k`.
  runner_up: "application: if it fails at the same step on other GPUs too"
  source: CUDA and HIP error 719
  examples: ["RuntimeError: CUDA error: unspecified launch failure"]

- id: hardware.amd_error
  text:
    - uncorrectable hardware error
    - Uncorrectable error detected in UMC
    - RAS poison consumption
    - reaches threshold value
    - "GPU Recovery Failed: "
    - ASIC reset failed with error
    - device lost from bus
    - "reason :ECC"
  match: amdgpu|\[drm|kfd|HW Exception
  unless: '(?<![:.])\b0 (?:new )?uncorrectable'
  summary: An AMD GPU had an uncorrectable error, or did not come back from a reset
  advice: *amd_reset
  source: Linux amdgpu_ras.c, amdgpu_ras_eeprom.c, amdgpu_device.c and amdkfd; ROCr runtime.cpp
  examples:
    - "amdgpu 0000:1b:00.0: amdgpu: 2 uncorrectable hardware errors detected in umc block"
    - "HW Exception by GPU node-4 (Agent handle: 0x55d0) reason :ECC"

- id: hardware.amd_hang
  text:
    - "reason :GPU Hang"
    - GPU reset begin
    - timeout, signaled seq=
    - might be in an unrecoverable state
    - might be in unrecoverable state
    - "amdgpu: qcm fence wait loop timeout"
  match: amdgpu|\[drm|kfd|HW Exception
  confidence: possible
  secondary: true
  summary: An AMD GPU hung, and the driver reset it
  advice: Suspect the GPU if different programs hang on the same one, and amdgpu or its firmware if they do on all.
  runner_up: "application: if one program hangs at the same step on any GPU"
  source: ROCr runtime.cpp; Linux amdgpu_job.c, amdgpu_device.c and amdkfd
  examples: ["HW Exception by GPU node-4 (Agent handle: 0x55d0) reason :GPU Hang"]

- id: hardware.adapter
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
    - device's health compromised
    - Fatal error 1 detected
    - High temperature on sensors
    - Cable error, High Temperature
  match: mlx[45]|\befa\b|rdmap|bnxt
  summary: An RDMA adapter's firmware reported a fatal error or overheating, stopped answering, or did not start
  advice:
    - if: [efa]
      say: Stop and start the instance, which moves it to other hardware.
    - say: Power-cycle the node, and check the adapter's cooling and firmware. If it happens again, replace it.
  runner_up: "rdma: if it began with an update, the adapter's kernel driver does not suit its firmware"
  cases:
    - if: [outlived]
      confidence: possible
  source: the kernel's mlx5/core/health.c, cmd.c and main.c, efa_com.c and bnxt_re
  examples:
    - "mlx5_core 0000:0c:00.0: wait_func:1137:(pid 9): QUERY_QP(0x50b) timeout. Will cause a leak of a command resource"
    - "infiniband rdmap16s27: The device didn't send any completion for admin cmd CREATE_QP(1) status 0"
    - "mlx5_core 0000:0c:00.0: poll_health:971:(pid 0): device's health compromised - reached miss count"

- id: hardware.platform
  text:
    - "PCIe Bus Error: severity=Uncorrect"
    - "Hardware Error]: event severity: fatal"
    - Machine Check Exception
    - Uncorrected hardware memory error
  confidence: possible
  secondary: true
  summary: The kernel reported an uncorrected PCIe, processor or memory error
  advice: The BMC's event log names the part.
  source: the kernel's AER, APEI and MCE reports
  examples: ["pcieport 0000:3a:00.0: PCIe Bus Error: severity=Uncorrected (Fatal), type=Transaction Layer"]

- id: hardware.worn_memory
  text:
    - Remapping Failure Occurred
    - DRAM Uncorrectable
    - SRAM Uncorrectable
    - ERR!
    - row remapping failed
    - had uncorrectable memory errors
    - Pending Page Blacklist
    - Double Bit ECC
    - row remappings are pending
    - pending retired page has been detected
    - retired pages have been detected
    - Pending page retirements together
    - memory mismatch was detected on GPU
  match: >-
    (?:Occurred|Blacklist) +: Yes|remapping failed|had uncorr|are pending|page retirements|detected|ECC +:
    [1-9]|Uncorrectable[\w -]*: [1-9]|\| *(?:\S+ +)?ERR!\s
  confidence: possible
  summary: nvidia-smi shows uncorrectable memory errors, a failed row remap, or sensors that it cannot read
  advice: *reset
  source: nvidia-smi; DCGM dcgm_errors.h
  examples:
    - "        Remapping Failure Occurred        : Yes"
    - "|ERR!   38C    P0   ERR! / 300W |      0MiB / 81920MiB |"
    - GPU 3 had uncorrectable memory errors and row remapping failed.

- id: hardware.degraded
  text:
    - HW Thermal Slowdown
    - HW Power Brake Slowdown
    - all links are inActive
    - due to thermal violation in GPU
    - thermal violations totaling
    - PCIe replays per minute
    - is running at PCI link
  match: 'Slowdown +: Active|inactive|thermal violation|replays|PCI link'
  confidence: possible
  fatal: false
  summary: A GPU is slowed down by heat, its power supply or its PCIe link, or has NVLinks that are down
  advice: Check cooling, power and NVLink bridges. A GPU without a bridge shows inactive links too.
  source: nvidia-smi -q; nvidia-smi nvlink -s; DCGM dcgm_errors.h
  examples: ["            HW Thermal Slowdown           : Active"]

- id: hardware.reads_as_absent
  text: [(rev ff), to D0]
  match: 'NVIDIA.*(?:rev ff|D3cold to D0.*inaccessible)'
  summary: A GPU no longer answers on the PCIe bus
  advice: *reseat
  source: lspci; the kernel's pci.c
  examples:
    - "3b:00.0 3D controller: NVIDIA Corporation GV100GL [Tesla V100 PCIe 32GB] (rev ff)"
    - "nvidia 0000:01:00.0: Unable to change power state from D3cold to D0, device inaccessible"

- id: hardware.other_xid
  text: ["NVRM: Xid ("]
  xid: unlisted
  confidence: possible
  fallback: true
  secondary: true
  summary: A GPU reported Xid {xid}, which the GPU, the driver or the program can cause
  advice: Look the number up in NVIDIA's Xid catalogue. Suspect the GPU if different programs fail on it.
  runner_up: "application: if only one program causes it, on any GPU"
  source: NVIDIA's Xid catalogue
  examples: ["NVRM: Xid (PCI:0000:01:00): 8, pid=4711, Channel 00000010"]
