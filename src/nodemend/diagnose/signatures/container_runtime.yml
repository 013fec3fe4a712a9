---
- id: container_runtime.no_toolkit
  text: [could not select device driver, failed to discover GPU vendor from CDI]
  confidence: certain
  summary: Docker has no way to pass GPUs. The NVIDIA container toolkit is missing, or Docker has not restarted since
  advice: Install nvidia-container-toolkit, run `nvidia-ctk runtime configure`, and restart Docker.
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
  advice: Run `nvidia-ctk runtime configure` for this engine, and reload it.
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

- id: container_runtime.cdi
  text:
    - unresolvable CDI devices
    - failed to inject CDI devices
    - CDI device injection failed
    - setting up CDI devices
    - CDI Spec
    - failed to stat CDI host device
  match: unresolvable|fail|error|setting up|invalid
  unless: Driver/library|Driver Not Loaded|ERROR_LIBRARY_NOT_FOUND|ERROR_DRIVER_NOT_LOADED
  summary: The engine has no usable CDI specification for the GPUs. It is missing, stale, or too new for this engine
  advice: Write it again with `nvidia-ctk cdi generate`; `nvidia-ctk cdi list` shows what the engine can use.
  source: the CDI library in Podman, containerd and the toolkit
  examples: ["Error: setting up CDI devices: unresolvable CDI devices nvidia.com/gpu=all"]

- id: container_runtime.stale_mount
  text: [cannot stat, failed to fulfil mount request, error mounting]
  match: '/(?:lib(?:cuda|nvidia|EGL_nvidia|GLX_nvidia|nv)|nvidia-persistenced)\S*.*no such file'
  summary: The engine mounts driver files that no longer exist, so its CDI specification predates a driver change
  advice: Write it again with `nvidia-ctk cdi generate`.
  source: crun; runc
  examples:
    - "Error: crun: cannot stat `/usr/lib64/libEGL_nvidia.so.550.54.14`: No such file or directory: OCI runtime error"

- id: container_runtime.hook_cannot_load_nvml
  text: ["load library failed: libnvidia-ml.so"]
  summary: >-
    The toolkit cannot load the driver's libnvidia-ml. The engine cannot see the host's driver (Docker Desktop, a snap),
    or no driver is installed
  advice: If nvidia-smi works on the host, use the distribution's or Docker's own engine. If not, install the driver.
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
  source: libnvidia-container
  examples:
    - >-
      nvidia-container-cli: mount error: failed to add device rules: unable to find any existing device filters attached
      to the cgroup
    - "nvidia-container-cli: ldcache error: open failed: /sbin/ldconfig.real: no such file or directory: unknown."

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
  fallback: true
  secondary: true
  summary: The NVIDIA container toolkit refused to start the container
  advice: Check /etc/nvidia-container-runtime/config.toml, and that the toolkit's four packages have one version.
  source: the NVIDIA container toolkit; enroot
  examples: ["[ERROR] /etc/enroot/hooks.d/98-nvidia.sh exited with return code 1"]

- id: container_runtime.gpus_revoked
  text: [Failed to initialize NVML, nvmlInit, NVMLError_Unknown]
  match: Unknown.?Error|NVMLError_Unknown
  summary: >-
    NVML answers 'Unknown Error', as it does in a container that has lost its GPU devices to `systemctl daemon-reload`,
    or that never got them because of no-cgroups
  advice: Recreate the container. To prevent it, pass GPUs by CDI, and keep no-cgroups false under a rootful engine.
  source: nvidia-smi; NCCL misc/nvmlwrap.cc; pynvml
  examples: ["Failed to initialize NVML: Unknown Error", "NCCL WARN nvmlInit_v2() failed: Unknown Error"]

- id: container_runtime.denied
  text: ["NVML: Insufficient Permissions", "NVML: GPU access blocked by the operating system"]
  summary: The process may not open the GPU devices; in a container that is usually SELinux or the device cgroup
  advice: Check the modes of /dev/nvidia*. Under SELinux, set container_use_devices or use --security-opt label=disable.
  source: nvidia-smi
  examples: ["Failed to initialize NVML: Insufficient Permissions"]

- id: container_runtime.stub
  text:
    - CUDA driver is a stub library
    - CUDA_ERROR_STUB_LIBRARY
    - cudaErrorStubLibrary
    - stub version of nvml
    - libnvidia-ml.so in GDK package is a stub
  in_job: true
  summary: The job loaded the CUDA toolkit's stub libcuda instead of the driver's
  advice: >-
    Take the stubs directory off LD_LIBRARY_PATH and out of the loader's cache. The other explanation is a link error:
    a statically linked NCCL 2.12 or later reports the same, so rebuild with shared NCCL (HOROVOD_NCCL_LINK=SHARED).
  cases:
    - if: [container]
      in_job: false
      summary: >-
        CUDA found only a stub driver in the container, so the NVIDIA runtime did not put the real one in, or a stub
        shadows it. The other explanation is a static-link error in the job's own build
      advice: >-
        Start the container with the NVIDIA runtime (--gpus all). If it had that, no host repair can fix this: take the
        stubs directory off the image's library path, or, since a statically linked NCCL 2.12 or later reports the same
        error, rebuild with shared NCCL (HOROVOD_NCCL_LINK=SHARED).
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
  shows: [container_without_driver]
  summary: The container started without the NVIDIA runtime, so it has no driver libraries and no GPUs
  advice: Start it with --gpus all or the nvidia runtime class, and check that the engine has that runtime.
  source: the entry point of NVIDIA's images; the Kubernetes device plugin
  examples: ["WARNING: The NVIDIA Driver was not detected.  GPU functionality will not be available."]

- id: container_runtime.no_nvidia_smi
  text: [nvidia-smi]
  match: 'exec: \W*nvidia-smi\W*executable file not found|executable file \W*nvidia-smi\W* not found'
  summary: nvidia-smi is not in the container, so the NVIDIA runtime did not run for it
  advice: Start it with --gpus all or the nvidia runtime class; NVIDIA_DRIVER_CAPABILITIES must include utility.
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
  advice: Run the ranks of one host in one container, or share the host's IPC namespace and /sys with them.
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
  unless: load library failed|NCCL INFO|could not load NVML
  secondary: true
  summary: >-
    The job cannot find the driver's libraries. It runs in a container without the NVIDIA runtime, or has no driver
  advice: >-
    Start a container with --gpus all or the nvidia runtime class, with NVIDIA_DRIVER_CAPABILITIES=compute,utility.
    Outside a container, install the driver.
  cases:
    - if: [outlived]
      as: harmless
      summary: One component did not find the driver's libraries, and the job ran without them
    - if: [application_error, container_runtime.optional_driver]
      confidence: possible
    - if: [container]
      summary: The container has no driver libraries, so the NVIDIA runtime did not run for it
    - if: [slurm]
      as: driver
      summary: The job cannot find the driver's libraries
      advice: Install the driver, or send the job to a node with GPUs.
    - if: [not failed, container_runtime.optional_driver]
      confidence: possible
  source: the dynamic loader; NCCL; NVML bindings
  examples: ["ImportError: libcuda.so.1: cannot open shared object file: No such file or directory"]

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
    - Could not find any nv files on this host
    - Unable to locate package nvidia-container
    - Unable to locate package nvidia-docker
    - No devices found. Waiting indefinitely
    - "unknown flag: --gpus"
  match: Insufficient|Waiting|--gpus|nv files|locate|nvidia-smi|RuntimeClass \W*nvidia\W* not found
  confidence: possible
  secondary: true
  summary: No GPU is offered here. In a container or a cluster, the NVIDIA runtime may not be set up
  source: Kubernetes; the shell
  examples:
    - "0/3 nodes are available: 3 Insufficient nvidia.com/gpu."
    - No devices found. Waiting indefinitely.

- id: container_runtime.silent_hook
  text: [error running hook, error running prestart hook, error executing hook]
  confidence: possible
  fallback: true
  secondary: true
  summary: A hook failed as the container started. On a GPU node that is usually the NVIDIA container toolkit's
  advice: Turn on `debug` in /etc/nvidia-container-runtime/config.toml to see its reason.
  source: runc; crun
  examples: ["error during container init: error running hook #0: error running hook: exit status 1, stdout: , stderr:"]
