---
- id: container_runtime.no_toolkit
  text: [could not select device driver, failed to discover GPU vendor from CDI]
  confidence: certain
  summary: Docker has no way to pass GPUs. The NVIDIA container toolkit is missing, or Docker has not restarted since
  advice:
    - {if: [amd], say: "--gpus is for NVIDIA's GPUs. Pass AMD's with --device /dev/kfd --device /dev/dri."}
    - say: Install nvidia-container-toolkit, run `nvidia-ctk runtime configure`, and restart Docker.
  source: dockerd
  examples: ['docker: Error response from daemon: could not select device driver "" with capabilities: [[gpu]].']

- id: container_runtime.not_registered
  text:
    - Unknown runtime specified
    - unknown or invalid runtime name
    - no runtime for
    - failed to find runtime handler
    - RuntimeHandler
    - OCI runtime
    - container runtime
  match: '(?:specified|name:|runtime for|handler) \W*nvidia|runtime \W*nvidia\W* not found'
  confidence: certain
  summary: The container engine has no runtime named nvidia
  advice:
    - if: [kubernetes]
      say: >-
        On the node, run `nvidia-ctk runtime configure --runtime=containerd` (or crio) and restart that engine. Under
        the GPU Operator, check that its toolkit pod writes the file that the engine reads.
    - {if: [podman], say: "Podman needs no such runtime: pass --device nvidia.com/gpu=all instead."}
    - say: Run `nvidia-ctk runtime configure` for this engine, and reload it.
  source: dockerd; containerd; CRI-O
  examples:
    - "docker: Error response from daemon: Unknown runtime specified nvidia."
    - 'failed to get sandbox runtime: no runtime for "nvidia" is configured'

- id: container_runtime.binary_missing
  text: [nvidia-container-runtime, nvidia-container-cli, nvidia-container-toolkit, nvidia-ctk, nvidia-cdi-hook]
  match: >-
    nvidia-[a-z-]+\W*(?:executable file not found|no such file or directory|(?:command )?not found)|(?:not found:|find
    binary) \S*nvidia-
  confidence: certain
  summary: The engine is set up to call the NVIDIA container toolkit, but the toolkit's program is not installed
  advice: Install or reinstall nvidia-container-toolkit.
  source: dockerd; runc; enroot conf/hooks/98-nvidia.sh
  examples:
    - 'exec: "nvidia-container-runtime-hook": executable file not found in $PATH'
    - "[ERROR] Command not found: nvidia-container-cli, see https://github.com/NVIDIA/libnvidia-container"
    - "fork/exec /usr/bin/nvidia-container-runtime: no such file or directory"

- id: container_runtime.cdi
  text:
    - unresolvable CDI devices
    - failed to inject CDI devices
    - CDI device injection failed
    - setting up CDI devices
    - CDI Spec
    - failed to stat CDI host device
    - could not resolve CDI devices
    - CDI registry generated errors
  match: unresolvable|fail|error|setting up|invalid|could not
  unless: Driver/library|Driver Not Loaded|ERROR_LIBRARY_NOT_FOUND|ERROR_DRIVER_NOT_LOADED
  summary: The engine has no usable CDI specification for the GPUs. It is missing, stale, or too new for this engine
  advice: &regenerate
    - if: [kubernetes]
      say: Restart the node's toolkit and device plugin pods, which write it, and check that the engine has CDI enabled.
    - say: Write it again with `nvidia-ctk cdi generate`; `nvidia-ctk cdi list` shows what the engine can use.
  source: the CDI library in Podman, containerd and the toolkit
  examples: ["Error: setting up CDI devices: unresolvable CDI devices nvidia.com/gpu=all"]

- id: container_runtime.stale_mount
  text:
    - cannot stat
    - failed to fulfil mount request
    - error mounting
    - error stat'ing file
    - "container init: open /run/nvidia-"
  match: '/(?:lib(?:cuda|\w*nvidia|nv)|nvidia-(?:persist|fabric|smi|cuda-mps|modeset)|nvidia_icd)\S*.*no such file'
  unless: '\b(?:cp|mv|install|ls): |nvidia-container-cli'
  summary: The engine mounts driver files that no longer exist, so its CDI specification predates a driver change
  advice: *regenerate
  source: crun; runc
  examples:
    - "Error: crun: cannot stat `/usr/lib64/libEGL_nvidia.so.550.54.14`: No such file or directory: OCI runtime error"

- id: container_runtime.hook_cannot_load_nvml
  text: ["load library failed: libnvidia-ml.so"]
  summary: >-
    The toolkit cannot load the driver's libnvidia-ml. The engine cannot see the host's driver (Docker Desktop, a snap),
    or no driver is installed
  advice:
    - {if: [docker], say: "If nvidia-smi works on the host, use the distribution's or Docker's own engine."}
    - say: If nvidia-smi works on the host, check `root` in /etc/nvidia-container-runtime/config.toml, and run ldconfig.
  runner_up: "driver: if nvidia-smi fails on the host too"
  source: libnvidia-container
  examples:
    - >-
      nvidia-container-cli: initialization error: load library failed: libnvidia-ml.so.1: cannot open shared object file

- id: container_runtime.hook_failed
  text: ["nvidia-container-cli: ", "nvidia-container-cli.real: "]
  match: ': (?P<stage>[a-z]+) error: (?P<reason>.*)'
  fallback: true
  summary: "The NVIDIA container toolkit could not set the container up ({stage} error: {reason})"
  advice: >-
    `nvidia-container-cli -k -d /dev/tty info` on the host shows more. Check /etc/nvidia-container-runtime/config.toml.
  runner_up: "driver: if nvidia-smi fails or takes many seconds on the host"
  source: libnvidia-container
  examples:
    - >-
      nvidia-container-cli: mount error: failed to add device rules: unable to find any existing device filters attached
      to the cgroup
    - "nvidia-container-cli: ldcache error: open failed: /sbin/ldconfig.real: no such file or directory: unknown."

- id: container_runtime.unknown_device
  text: ["nvidia-container-cli: device error: ", "nvidia-container-cli.real: device error: "]
  match: unknown device
  summary: The container asks for a GPU that this host does not list
  advice:
    - {if: [kubernetes], say: Restart the node's device plugin if its GPUs or MIG slices have changed.}
    - say: Compare the container's NVIDIA_VISIBLE_DEVICES with `nvidia-smi -L` on the host.
  runner_up: "hardware: if the host had that GPU before"
  source: libnvidia-container, from memory
  examples: ["nvidia-container-cli: device error: GPU-0a1b2c3d: unknown device: unknown"]

- id: container_runtime.driver_in_image
  text: ["mount error: file creation failed"]
  match: file exists
  in_job: true
  summary: The image holds driver files of its own, where the toolkit must mount the host's
  advice: Remove libcuda.so.1 and libnvidia-* from the image, and build it without the NVIDIA runtime.
  source: libnvidia-container, from memory
  examples:
    - "nvidia-container-cli: mount error: file creation failed: /merged/usr/lib64/libnvidia-ml.so.1: file exists"

- id: container_runtime.host_libraries
  text: [/.singularity.d/libs/, not found (required by]
  match: >-
    (?x)GLIBC\w*_[\d.]+\W+not\ found\ \(required\ by\ (?:/\.singularity\.d/libs|\S*nvidia-(?:smi|ml\.so))
    |\.d/libs/\S+\ (?:undefined\ symbol|file\ too)
  in_job: true
  summary: The host's GPU libraries and tools, which are bound into the container, need a newer glibc than the image's
  advice:
    - if: [apptainer]
      say: >-
        Use an image at least as new as the host's distribution, or leave that library out of nvliblist.conf (for
        --rocm, rocmliblist.conf).
    - say: Use an image at least as new as the host's distribution.
  cases:
    # A program that only probed, or fell back to something else, goes on.
    - &survived
      if: [outlived]
      confidence: possible
  source: the dynamic loader, on what Apptainer's and Singularity's --nv and --rocm bind
  examples: ["python: /lib64/libc.so.6: version `GLIBC_2.38' not found (required by /.singularity.d/libs/libGLX.so.0)"]

- id: container_runtime.nothing_to_bind
  text:
    - Could not find any nv files on this host
    - Could not find any nv libraries on this host
    - Could not find any NVIDIA libraries on this host
    - Could not find any rocm files on this host
    - Could not find any rocm libraries on this host
    - While finding nv bind points
    - While finding ROCm bind points
    - Unable to capture nv bind points
    - could not retrieve ld cache
  confidence: possible
  secondary: true
  shows: [apptainer, container_without_driver]
  summary: Apptainer found no GPU libraries on the host, so the container has none
  advice: >-
    `ldconfig -p` on the host must list the driver's libraries. Check `binary path` in apptainer.conf, or `ldconfig
    path` in singularity.conf.
  runner_up: "driver: if the host has no GPU driver, as a login node has not"
  cases:
    - if: [outlived]
      as: harmless
      summary: Apptainer found no GPU libraries on the host, and the job ran without them
  source: Apptainer internal/pkg/runtime/launch, internal/pkg/util/paths; Singularity 3's wording from memory
  examples: ["WARNING: Could not find any nv files on this host!"]

- id: container_runtime.no_user_namespace
  text:
    - failed to create user namespace
    - Failed to create mount namespace
    - Could not write info to setgroups
    - user namespace needed but not allowed
    - User namespace required but not allowed
    - starter-suid doesn't have setuid bit set
    - "enroot-nsenter: failed to"
    - kernel lacks support for ambient capabilities
    - "enroot-mount: failed to drop privileges"
  unless: failed to (?:execute|join)
  summary: This node does not let an ordinary user create the namespaces of a container
  advice: >-
    Check the sysctls user.max_user_namespaces, kernel.unprivileged_userns_clone and, from Ubuntu 23.10,
    kernel.apparmor_restrict_unprivileged_userns, for which the runtime needs an AppArmor profile.
  source: enroot bin/enroot-nsenter.c; Apptainer cmd/starter/c/starter.c
  examples:
    - "slurmstepd: error: pyxis:     enroot-nsenter: failed to create user namespace: Permission denied"
    - "ERROR  : Could not write info to setgroups: Permission denied"

- id: container_runtime.cannot_unpack
  text:
    - ovlfs whiteout
    - "enroot-mksquashovlfs: failed to"
    - no loop devices available
    - failed to find loop device
    - could not attach image file to loop device
    - filesystem seems not enabled and/or supported by your kernel
    - Failed to open /dev/fuse
    - failed to resolve session directory
  secondary: true
  summary: The container runtime cannot unpack or mount an image on this node
  advice:
    - if: [pyxis]
      say: ENROOT_TEMP_PATH and ENROOT_CACHE_PATH need a local file system, and enroot's helpers their capabilities.
    - say: Check that the loop, squashfs, overlay and fuse modules load, and that the runtime is installed whole.
  source: enroot bin/enroot-aufs2ovlfs.c, bin/enroot-mksquashovlfs.c; Apptainer internal/pkg/runtime, pkg/util/loop
  examples:
    - "enroot-aufs2ovlfs: failed to create opaque ovlfs whiteout: /tmp/enroot.Xb3kQ1/7/etc/: Operation not supported"
    - "FATAL:   container creation failed: failed to find loop device: no loop devices available"

- id: container_runtime.enroot_paths
  text: ["error: pyxis: ", "mkdir: cannot create directory"]
  match: >-
    (?x)pyxis:\ .*(?:mk(?:dir|temp).*(?:Permission|Read-only)|No\ space\ left|Command\ not\ found:\ (?!nvidia))
    |pyxis:\ (?:slurmd:\ )?couldn't\ mkdir|mkdir:\ .*/enroot\b.*(?:Permission\ denied|Read-only|No\ space)
  unless: /dev/shm
  summary: enroot lacks a tool on this node, or cannot write to one of its directories
  advice: >-
    The job's user must be able to create ENROOT_RUNTIME_PATH, ENROOT_DATA_PATH and ENROOT_CACHE_PATH (enroot.conf),
    with room for the image. Slurm makes no /run/user/UID.
  source: enroot, as pyxis repeats its log; pyxis pyxis_slurmstepd.c
  examples: ["slurmstepd: error: pyxis:     mkdir: cannot create directory '/run/enroot': Permission denied"]

- id: container_runtime.not_started
  text:
    - "pyxis: container start failed"
    - "pyxis: couldn't start container"
    - "pyxis: failed to start container"
    - "pyxis: couldn't execute enroot"
    - "pyxis: couldn't get list of"
    - "pyxis: failed to parse configuration"
    - "container creation failed: "
    - "unrecognized option '--container-"
    - "enroot-switchroot: failed to"
    - "enroot-mount: failed to"
  confidence: possible
  fallback: true
  secondary: true
  summary: The job's container did not start
  advice:
    - if: [pyxis]
      say: enroot's own error is in the lines that pyxis indents. pyxis must be in plugstack.conf on every node.
    - say: Run the same command by hand on that node; Apptainer says more with --debug.
  runner_up: "application: if it fails on every node, with this image or these mounts alone"
  source: pyxis pyxis_slurmstepd.c; enroot bin/; srun without pyxis; Apptainer internal/app/starter
  examples: ["slurmstepd: error: pyxis: container start failed with error code: 1"]

- id: container_runtime.misconfigured
  text:
    - is not host-relative
    - error executing hook `/usr/bin/nvidia
    - failed to create the automatic CDI modifier
    - invoking the NVIDIA Container Runtime Hook directly
    - failed to create NVIDIA Container Runtime
    - no runtime binary found from candidate list
    - "98-nvidia.sh exited with return code"
    - nvidia-container-runtime did not terminate successfully
    - "shared libraries: libnvidia-container"
    - could not apply required modification to OCI
    - error constructing low-level runtime
    - couldn't open required configuration file
    - error getting hook config
    - nvidia-container-cli failed with
    - nvidia-container-cli not allowed in setuid mode
    - nvidia-container-cli is not owned by root
    - Unsupported CDI hook
    - No help topic for 'enable-cuda-compat'
    - No help topic for 'disable-device-node
    - failed to get libraries for driver version
    - failed to locate libcuda.so
    - toolkit is not ready
    - error validating toolkit installation
  fallback: true
  secondary: true
  summary: The NVIDIA container toolkit refused to start the container
  advice: Check /etc/nvidia-container-runtime/config.toml, and that the toolkit's four packages have one version.
  source: the NVIDIA container toolkit; enroot; Apptainer with --nvccli; the GPU Operator's validator
  examples: ["[ERROR] /etc/enroot/hooks.d/98-nvidia.sh exited with return code 1"]

- id: container_runtime.gpus_revoked
  text: [Failed to initialize NVML, nvmlInit, NVMLError_Unknown]
  match: Unknown.?Error|NVMLError_Unknown
  summary: >-
    NVML answers 'Unknown Error', as it does in a container that has lost its GPU devices to `systemctl daemon-reload`,
    or that never got them because of no-cgroups
  advice:
    - if: [kubernetes]
      say: Delete the pod. To prevent it, have the device plugin pass GPUs by CDI, or with PASS_DEVICE_SPECS=true.
    - say: Recreate the container. To prevent it, pass GPUs by CDI, and keep no-cgroups false under a rootful engine.
  runner_up: "hardware: if nvidia-smi fails on the host too"
  cases:
    - *survived
    - if: [hardware.off_the_bus]
      secondary: true
    # enroot and Apptainer have no device cgroup of their own to lose.
    - if: [slurm, not docker]
      as: driver
      confidence: possible
      summary: NVML answers 'Unknown Error', so the driver cannot reach a GPU, or the job may not open its device
      advice: Compare nvidia-smi inside the job and outside it, and read the node's kernel log.
  source: nvidia-smi; NCCL misc/nvmlwrap.cc; pynvml
  examples: ["Failed to initialize NVML: Unknown Error", "NCCL WARN nvmlInit_v2() failed: Unknown Error"]

- id: container_runtime.denied
  text:
    - "NVML: Insufficient Permissions"
    - "NVML: GPU access blocked by the operating system"
    - "nvml error: insufficient permissions"
    - "NVML: ERROR_NO_PERMISSION"
  summary: The process may not open the GPU devices; in a container that is usually SELinux or the device cgroup
  advice:
    - if: [kubernetes]
      say: Check the modes of /dev/nvidia* on the node. Under SELinux, set container_use_devices there.
    - if: [docker]
      say: Check the modes of /dev/nvidia*. Under SELinux, set container_use_devices or pass label=disable.
    - say: Check the modes and the group of /dev/nvidia*, and under SELinux the boolean container_use_devices.
  runner_up: "driver: if it fails outside a container too, where NVreg_DeviceFileMode sets the modes"
  cases: [*survived]
  source: nvidia-smi; libnvidia-container; go-nvml
  examples: ["Failed to initialize NVML: Insufficient Permissions"]

- id: container_runtime.stub
  text:
    - CUDA driver is a stub library
    - CUDA_ERROR_STUB_LIBRARY
    - cudaErrorStubLibrary
    - stub version of nvml
    - libnvidia-ml.so in GDK package is a stub
    - "cuInit: UNKNOWN ERROR (34)"
  in_job: true
  summary: The job loaded the CUDA toolkit's stub libcuda instead of the driver's
  advice: >-
    Take the stubs directory off LD_LIBRARY_PATH and out of the loader's cache. The other explanation is a link error:
    a statically linked NCCL 2.12 or later reports the same, so rebuild with shared NCCL (HOROVOD_NCCL_LINK=SHARED).
  runner_up: "application: if it links NCCL statically against another CUDA runtime than its own"
  cases:
    - *survived
    - if: [container]
      in_job: false
      summary: >-
        CUDA found only a stub driver in the container, so the NVIDIA runtime did not put the real one in, or a stub
        shadows it. The other explanation is a static-link error in the job's own build
      advice: >-
        Start the container with its GPUs, so that nvidia-smi works in it. If it does, no host repair can fix this: take
        the stubs directory off the image's library path, or, since a statically linked NCCL 2.12 or later reports the
        same error, rebuild with shared NCCL (HOROVOD_NCCL_LINK=SHARED).
  source: CUDA error 34
  examples: ["gpu01:71:71 [0] init.cc:255 NCCL WARN Cuda failure 'CUDA driver is a stub library'"]

- id: container_runtime.not_injected
  text:
    - The NVIDIA Driver was not detected
    - Detected non-NVML platform
    - Incompatible platform detected
    - Incompatible strategy detected
    - did you configure the NVIDIA Container Toolkit
    - did you set the docker default runtime
    - could not load NVML library
    - failed to load NVML
    - "NVML: ERROR_LIBRARY_NOT_FOUND"
    - "libnvidia-ml.so.1: file too short"
    - "libcuda.so.1: file too short"
    - only supported on NVML-based systems
    - is only supported with NVML
  shows: [container_without_driver]
  summary: The container started without the NVIDIA runtime, so it has no driver libraries and no GPUs
  advice: &give_gpus
    - if: [kubernetes]
      say: >-
        Give the pod a nvidia.com/gpu limit and runtimeClassName nvidia, or make nvidia the default runtime of the
        node's containerd or CRI-O.
    - if: [pyxis]
      say: >-
        enroot adds the driver only if NVIDIA_VISIBLE_DEVICES is set. Set it to all, and NVIDIA_DRIVER_CAPABILITIES to
        compute,utility, in the image or the job.
    - if: [apptainer]
      say: Run it with --nv. If it had that, `ldconfig -p` on the host must list libcuda.so.1.
    - if: [podman]
      say: Start it with --device nvidia.com/gpu=all, after `nvidia-ctk cdi generate`.
    - if: [docker]
      say: Start it with --gpus all. NVIDIA_DRIVER_CAPABILITIES, if set, must include compute and utility.
    - say: Start the container with its GPUs, and check that its engine is set up for the NVIDIA container toolkit.
  runner_up: "driver: if nvidia-smi fails on the host too"
  cases:
    - if: [driver.not_loaded]
      secondary: true
    # A job that needs no GPU gets the image's warning too.
    - if: [outlived]
      confidence: possible
  source: the entry point of NVIDIA's images; the Kubernetes device plugin
  examples: ["WARNING: The NVIDIA Driver was not detected.  GPU functionality will not be available."]

- id: container_runtime.no_nvidia_smi
  text: [nvidia-smi]
  match: 'exec: \W*nvidia-smi\W*executable file not found|executable file \W*nvidia-smi\W* not found'
  summary: nvidia-smi is not in the container, so the NVIDIA runtime did not run for it
  advice: *give_gpus
  source: runc; crun
  examples: ['unable to start container process: exec: "nvidia-smi": executable file not found in $PATH: unknown.']

- id: container_runtime.apt_sources
  text: [Conflicting values set for option Signed-By]
  match: nvidia
  confidence: certain
  summary: Two apt source files name NVIDIA's container repository with different keys, which stops apt altogether
  advice: Remove the leftover nvidia-docker.list, libnvidia-container.list or nvidia-container-runtime.list.
  source: apt
  examples:
    - >-
      E: Conflicting values set for option Signed-By regarding source
      https://nvidia.github.io/libnvidia-container/stable/deb/amd64/

- id: container_runtime.isolated_peers
  text:
    - failed to open CUDA IPC handle
    - Could not find real path of /sys/class/pci_bus
    - cudaIpcGetMemHandle failed
  unless: NCCL INFO|out of memory
  confidence: possible
  secondary: true
  shows: [failed]
  summary: NCCL cannot see a neighbouring GPU's memory or /sys entry, as happens between isolated containers
  advice:
    - {if: [kubernetes], say: "Run the ranks of one node in one pod, or give their pods hostIPC and hostPID."}
    - {if: [slurm], say: "Let each rank see all the node's GPUs: ask with --gpus-per-node, not --gpus-per-task."}
    - say: Run the ranks of one host in one container, or share the host's IPC namespace and /sys with them.
  source: NCCL transport/p2p.cc, graph/xml.cc
  examples: ["gpu01:71:92 [0] transport/p2p.cc:238 NCCL WARN failed to open CUDA IPC handle : 1 invalid argument"]

- id: container_runtime.no_driver_library
  text:
    - "libcuda.so.1: cannot open"
    - "libcuda.so: cannot open"
    - "libnvidia-ml.so.1: cannot open"
    - Failed to open libnvidia-ml.so
    - Failed to find CUDA library
    - NVML Shared Library Not Found
    - couldn't find libnvidia-ml.so
    - "libnvidia-ml.so: cannot open"
    - NVMLError_LibraryNotFound
    - libcuda.so cannot found
    - CUDA driver library cannot be found
  unless: load library failed|NCCL INFO|could not load NVML
  secondary: true
  summary: >-
    The job cannot find the driver's libraries. It runs in a container without the NVIDIA runtime, or has no driver
  advice: Install the driver or, if the job runs in a container, start that with its GPUs.
  runner_up: "driver: if nvidia-smi fails on the host too"
  cases:
    - if: [outlived]
      as: harmless
      summary: One component did not find the driver's libraries, and the job ran without them
    # Programs that run on either vendor's GPUs look for NVIDIA's first.
    - if: [amd]
      confidence: possible
      advice: If this host's GPUs are AMD's, install the program's ROCm build.
    - if: [application_error, container_runtime.optional_driver]
      confidence: possible
    - if: [container]
      summary: The container has no driver libraries, so the NVIDIA runtime did not run for it
      advice: *give_gpus
    - if: [slurm]
      as: driver
      summary: The job cannot find the driver's libraries
      advice: Install the driver, or send the job to a node with GPUs.
    - if: [not failed, container_runtime.optional_driver]
      confidence: possible
  source: the dynamic loader; NCCL; NVML bindings; Triton; Numba
  examples: ["ImportError: libcuda.so.1: cannot open shared object file: No such file or directory"]

- id: container_runtime.incomplete_driver
  text: [named symbol not found]
  match: cudaGetDeviceCount|cuInit|initialize CUDA
  confidence: possible
  secondary: true
  summary: CUDA cannot start without a part of the driver, as when an old container toolkit leaves a new library out
  advice: Upgrade the NVIDIA container toolkit, or Docker Desktop.
  runner_up: "driver: outside a container, where the driver's libraries are of mixed versions"
  source: CUDA error 500 from cuInit, as PyTorch and ggml report it
  examples: ["RuntimeError: Unexpected error from cudaGetDeviceCount(). Error 500: named symbol not found"]

- id: container_runtime.optional_driver
  text: [Could not load dynamic library 'libcuda.so, "Failed to import from vllm._C"]
  as: context
  source: TensorFlow and vLLM, which go on without a GPU
  examples:
    - >-
      W dso_loader.cc:64] Could not load dynamic library 'libcuda.so.1'; dlerror: libcuda.so.1: cannot open shared
      object file

- id: container_runtime.no_gpu_resource
  text:
    - Insufficient nvidia.com/gpu
    - "nvidia-smi: command not found"
    - "nvidia-smi: not found"
    - RuntimeClass
    - Unable to locate package nvidia-container
    - Unable to locate package nvidia-docker
    - No devices found. Waiting indefinitely
    - "unknown flag: --gpus"
  match: Insufficient|Waiting|--gpus|locate|nvidia-smi|RuntimeClass \W*nvidia\W* not found
  confidence: possible
  secondary: true
  summary: No GPU is offered here. In a container or a cluster, the NVIDIA runtime may not be set up
  advice:
    - if: [kubernetes]
      say: "`kubectl describe node` shows how many GPUs it offers. If none, read the log of its device plugin."
    - say: Check that the NVIDIA container toolkit is installed, and that the container is started with its GPUs.
  runner_up: "driver: if nvidia-smi is missing or fails on the host"
  source: Kubernetes; the shell
  examples:
    - "0/3 nodes are available: 3 Insufficient nvidia.com/gpu."
    - No devices found. Waiting indefinitely.

- id: container_runtime.plugin_has_no_gpu
  text:
    - no healthy devices present
    - requested number of devices unavailable
    - cannot allocate unhealthy devices
    - cannot allocate unregistered device
    - has no MIG devices configured
    - "invalid MIG configuration: "
    - Could not register device plugin
  match: /gpu|/mig|MIG|device plugin
  unless: GPU is lost
  confidence: possible
  secondary: true
  shows: [kubernetes]
  summary: The node's device plugin has no healthy GPU to give the pod
  advice: Read the device plugin's log. After a reboot, pods that start before it has registered only need recreating.
  runner_up: "hardware: if the plugin marked a GPU unhealthy after an Xid"
  source: the kubelet's device manager, from memory; NVIDIA's device plugin
  examples:
    - "Allocate failed due to no healthy devices present; cannot allocate unhealthy devices nvidia.com/gpu"

- id: container_runtime.silent_hook
  text: [error running hook, error running prestart hook, error executing hook]
  confidence: possible
  fallback: true
  secondary: true
  summary: A hook failed as the container started. On a GPU node that is usually the NVIDIA container toolkit's
  advice: Turn on `debug` in /etc/nvidia-container-runtime/config.toml to see its reason.
  source: runc; crun
  examples: ["error during container init: error running hook #0: error running hook: exit status 1, stdout: , stderr:"]

- id: container_runtime.podman
  text: ["podman run ", podman-compose, "Error: crun: ", "Error: setting up CDI devices", "Error: OCI runtime error"]
  as: context
  shows: [podman, container]
  source: Podman
  examples: ["$ podman run --rm ubuntu true"]

- id: container_runtime.kubelet
  text:
    - failed to get sandbox runtime
    - Failed to create pod sandbox
    - FailedCreatePodSandBox
    - CreateContainerError
    - RunContainerError
    - CrashLoopBackOff
    - UnexpectedAdmissionError
    - failed to create containerd task
    - " nodes are available: "
    - k8s-device-plugin
  as: context
  shows: [kubernetes]
  source: Kubernetes' events; containerd's CRI plugin; the device plugin
  examples: ["Warning  FailedCreatePodSandBox  kubelet  rpc error: code = Unknown"]
