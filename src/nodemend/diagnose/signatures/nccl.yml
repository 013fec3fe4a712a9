---
- id: nccl.shm_name_collision
  text: ["shm.h:42 NCCL WARN Cuda failure"]
  match: invalid argument
  nccl_bug: shm_names
  as: shm
  confidence: possible
  summary: CUDA could not register a shared-memory segment, which happens when /dev/shm is too small
  advice: >-
    Check the free space in /dev/shm where the job runs. On NCCL {bug_first} this is instead a bug, fixed in
    {bug_fixed_in}.
  cases:
    - if: [affected, bundled_nccl]
      in_job: true
      <<: &collision
        as: nccl
        confidence: certain
        summary: NCCL {nccl} has a bug that gives shared-memory segments colliding names. /dev/shm is not at fault
        advice: "{bug_advice} A framework that links NCCL statically must be upgraded or rebuilt."
    - if: [affected, container]
      in_job: true
      <<: *collision
    - if: [affected]
      <<: *collision
    - if: [not version_known]
      as: nccl
      summary: This is how a bug in NCCL {bug_first} shows, but the log does not give the version
      advice: >-
        NCCL_DEBUG=VERSION prints it. {bug_fixed_in} has the fix; on later releases, check the free space in /dev/shm.
  source: NCCL 2.4.2 include/shm.h
  examples: ["gpu01:71:92 [2] include/shm.h:42 NCCL WARN Cuda failure 'invalid argument'"]

- id: nccl.cumem_host
  text:
    - Cuda failure 1 'invalid argument
    - Cuda failure 801 '
    - Cuda failure 800 '
    - Cuda failure 304 '
    - Cuda failure 217 '
  match: (?:alloc\.h|shm\.cc):\d+ (?:\(\S+\) )?NCCL WARN
  nccl_bug: cumem_host
  confidence: possible
  secondary: true
  summary: CUDA refused NCCL's cuMem allocation, which some releases get wrong in containers and VMs
  advice: Try NCCL_CUMEM_HOST_ENABLE=0 or NCCL_CUMEM_ENABLE=0, and a current NCCL.
  runner_up: "driver: if it fails with cuMem turned off too"
  cases:
    - &other_build
      if: [no_gpu_code]
      confidence: possible
      secondary: true
    - if: [affected]
      confidence: likely
      secondary: false
      summary: >-
        NCCL {nccl} allocates host memory through cuMem, which fails without NUMA support (default Docker, some VMs)
      advice:
        - {if: [docker], say: "{bug_advice} --cap-add SYS_NICE avoids it too."}
        - {if: [kubernetes], say: "{bug_advice} Giving the pod the SYS_NICE capability avoids it too."}
        - say: "{bug_advice}"
  source: NCCL include/alloc.h
  examples: ["gpu01:71:92 [0] include/alloc.h:65 NCCL WARN Cuda failure 1 'invalid argument'"]

- id: nccl.empty_segment
  text: [Error while attaching to shared memory segment]
  match: \(size 0\)
  summary: >-
    A rank was handed a shared-memory segment of size 0, so the ranks disagree on how host memory is shared. /dev/shm is
    not at fault
  advice: Set NCCL_CUMEM_HOST_ENABLE=0 for every rank, and give them all the same, current NCCL.
  runner_up: "shm: if the ranks of one host run in containers that do not share /dev/shm"
  source: NCCL transport/shm.cc, misc/shmutils.cc
  examples: ["Error while attaching to shared memory segment /dev/shm/nccl- (size 0), error: No such file (2)"]

- id: nccl.split_socket
  text:
    - "UDS: "
    - ncclProxyCallBlockingUDS
    - ncclProxyClientGetFd
    - ncclProxyClientQueryFd
    - ncclProxyClientConvertFd
  match: failed
  unless: Too many open files
  nccl_bug: split_socket
  as: fallout
  summary: A rank lost the Unix socket to a neighbour's proxy
  cases:
    - if: [affected]
      as: nccl
      summary: NCCL {nccl} has a bug that breaks ncclCommSplit on a Unix socket connection
      advice: "{bug_advice}"
  source: NCCL misc/ipcsocket.cc, proxy.cc
  examples: ["NCCL WARN UDS: Sending data over socket /tmp/nccl-socket-1-5f failed : Connection refused (111)"]

- id: nccl.mismatch
  text: [Mismatched NCCL version detected, NCCL version mismatch with remote peer]
  confidence: certain
  summary: The ranks run different NCCL versions
  advice: Give every host the same NCCL. If it comes with the job's image or Python environment, align those instead.
  cases: &image
    - if: [container]
      in_job: true
    - if: [bundled_nccl]
      in_job: true
  source: NCCL init.cc from 2.23.4
  examples:
    - >-
      gpu01:71:92 [0] init.cc:720 NCCL WARN Mismatched NCCL version detected : rank 8 version 22304 rank 0 version 22605

- id: nccl.several_versions
  text: [NCCL version]
  match: NCCL version 2\.
  unless: compiled with|mismatch
  nccl_bug: common
  as: context
  cases:
    - if: [mixed_versions, failed]
      as: nccl
      secondary: true
      summary: The logs show different NCCL versions ({nccl}), which cannot work together in one job
      advice: Give every rank the same NCCL, whether it comes from the host, the image or the Python environment.
    - if: [mixed_versions]
      as: nccl
      confidence: possible
      secondary: true
      summary: The logs show different NCCL versions ({nccl}), which cannot work together in one job
    - if: [affected, failed]
      as: nccl
      confidence: possible
      secondary: true
      summary: Nothing here ties the failure to it, but NCCL {nccl} {bug_symptom}
      advice: "{bug_advice}"
  source: NCCL's banner and release notes
  examples: [NCCL version 2.19.3+cuda12.3]

- id: nccl.missing_symbol
  text:
    - "undefined symbol: nccl"
    - undefined reference to `nccl
    - NCCL library is not backwards compatible
    - "undefined symbol: pnccl"
    - NCCL library is too old
    - NCCL library version is too old
    - compiled with too old version of NCCL
  unless: NCCL INFO|Plugin|nccl(?:Net|CollNet|Tuner|Profiler|Gin|Env)
  confidence: certain
  in_job: true
  summary: The program was built for another NCCL than the one that it loads
  advice: >-
    Install the NCCL that the framework asks for in its environment (pip check), and take any other libnccl off
    LD_LIBRARY_PATH and LD_PRELOAD.
  cases:
    # A program that only probed, or fell back to something else, goes on.
    - &survived
      if: [outlived]
      confidence: possible
  source: the dynamic loader; NCCL dev_runtime.cc
  examples:
    - "ImportError: /venv/lib/python3.11/site-packages/torch/lib/libtorch_cuda.so: undefined symbol: ncclCommRegister"
    - NCCL WARN NCCL library is too old. This application was compiled with NCCL version 2.30.3

- id: nccl.missing_library
  text:
    - "libnccl.so.2: cannot open"
    - "libnccl.so: cannot open"
    - Failed to load NCCL library
    - Unable to load NCCL library
    - "libnccl.so.1: cannot open"
    - cannot find -lnccl
    - "librccl.so.1: cannot open"
    - "librccl.so: cannot open"
    - third-party dynamic library (libnccl.so)
    - NCCL library not found
    - Could NOT find NCCL
    - Unable to dlopen NCCL
    - You may need to install 'nccl2'
  summary: The job cannot find libnccl
  advice:
    - {if: [amd], say: "Install RCCL where the job runs, or add /opt/rocm/lib to the loader's path."}
    - say: Install NCCL where the job runs, or add its directory to the loader's path.
  cases:
    - if: [outlived]
      as: harmless
      summary: One component did not find libnccl, and the job ran without it
    - if: [container]
      in_job: true
  source: the dynamic loader; vLLM; SGLang; TensorFlow and XLA; Paddle; CMake
  examples:
    - "ImportError: libnccl.so.2: cannot open shared object file: No such file or directory"
    - "/usr/bin/ld: cannot find -lnccl"

- id: nccl.topology_bug
  text:
    - does not loop back to start
    - does not contain rank
    - Could not find any local path from gpu
    - Could not find NET with id
    - Could not find NIC for rank
    - No path computed to go from
    - too many Topo links
    - tried to create too many nodes
    - Attribute busid of node
    - "KV Convert to"
    - XML node
    - Could not find rev link
    - could not find CPU close to GPU
    - too many XML subnodes
    - XML Parse
    - Failed to find reverse path from
    - Could not find intermediate GPU between
    - Could not find node of type
    - "WARN Attribute "
    - Could not find gpu rank
    - Could not find GPU with rank
    - Could not find local GPU with rank
    - Could not find net id
    - "Add NVLink error :"
    - "Add XGMI error :"
    - "Add PCI Link error :"
    - "Add C2c error :"
    - ncclTopoRankToIndex could not
    - ncclTopoDevToRank could not
    - could not find CPU numa ID
    - not found in the list of system hostHashes
    - unable to find GPU/CPU for rank
    - but that NIC is not available for rank
    - tree already has
    - ran out of room to store found nodes
    - yet have different netMasks
    - Could not find transport to connect next group
    - Recursive P2P computation cannot
  match: NCCL WARN|Error ?:|Could not find|Attribute|No path|reverse path|hostHashes|NIC is not|netMasks
  unless: NCCL INFO|falling back
  confidence: possible
  secondary: true
  shows: [failed]
  summary: NCCL could not make sense of this topology. Newer releases handle more machines, VMs and mixed nodes
  advice: Try a current NCCL, and check that every host shows the same GPUs and adapters, and any NCCL_TOPO_FILE.
  runner_up: "rdma: if one host shows fewer adapters than the others"
  source: NCCL graph/
  examples:
    - "gpu01:71:92 [0] graph/rings.cc:38 NCCL WARN Error : ring 0 does not loop back to start (3 != 0)"
    - "NCCL WARN Error : XML parser is limited to 1024 nodes"

- id: nccl.topology_file
  text:
    - XML Topology has wrong version
    - XML Graph has wrong version
    - "XML Mismatch :"
    - "XML Import Channel :"
    - Could not open XML graph file
  unless: NCCL INFO
  summary: The file in NCCL_TOPO_FILE or NCCL_GRAPH_FILE is damaged, or is for another machine or another NCCL
  advice: Use the file that the vendor gives for this machine type, or unset the variable. /etc/nccl.conf may set it.
  source: NCCL graph/xml.cc, graph/search.cc
  examples: ["gpu01:71:92 [0] graph/search.cc:780 NCCL WARN XML Import Channel : dev 7 not found."]

- id: nccl.crash
  text:
    - libnccl.so
    - in ncclTopo
    - in ncclProxy
    - ncclTopoCompute(
    - "/src/graph/search.cc:"
    - "/src/graph/topo.cc:"
    - "/src/graph/paths.cc:"
    - librccl.so
    - " in ncclComm"
    - " in ncclGetUniqueId"
    - ncclNetInit(
    - initTransportsRank(
    - ncclIbInit(
  match: >-
    (?x)lib[nr]ccl\.so[.\d]*(?:\(\w*\+0x|\[)|(?:from|in|at)\ \S*lib[nr]ccl\.so[.\d]*$|0x\w+\ (?:in\ )?nccl(?:Topo|Proxy)
    |0x\w+\ (?:in\ )?(?:nccl(?:Net|Ib)Init|initTransportsRank)|,\ line\ \d+\ in\ nccl
  unless: Found nccl|load|INFO|found
  confidence: possible
  secondary: true
  summary: A crash passed through libnccl, which may be a bug in this release
  advice: Try a current NCCL. Older ones can overflow their stack under `ulimit -s unlimited`; use 8192.
  runner_up: "application: if it passed NCCL a freed buffer or communicator"
  source: backtraces from glibc, UCX, gdb and Python's faulthandler; the kernel's segfault line
  examples:
    - "[gpu01:04711] [ 1] /usr/lib/x86_64-linux-gnu/libnccl.so.2(+0x5a1c3)[0x7f2a1c45a1c3]"
    - " 2 0x00000000000f1a2b ncclTopoSearchRec()  /nccl/src/graph/search.cc:612"
    - "  File \"/venv/vllm/pynccl_wrapper.py\", line 256 in ncclCommInitRank"

- id: nccl.settings_differ
  text:
    - message truncated
    - no algorithm/protocol available
    - no symmetric kernel available
    - No transport found
    - has no transport for
    - Error no transport for
    - Failed to determine intra
    - Failed to determine local ranks
    - posted incorrect receive info
  unless: MPI_ERR|PMPI|UCX|NCCL INFO
  fallback: true
  confidence: possible
  secondary: true
  shows: [failed]
  summary: >-
    The ranks disagree about sizes, algorithms or transports. Their NCCL versions or NCCL_* settings differ, or their
    calls do
  advice: Compare the NCCL version, /etc/nccl.conf and the NCCL_* variables on every host.
  runner_up: &calls "application: if the ranks make different calls, or pass different sizes"
  source: NCCL transport/net_socket.cc, transport.cc, enqueue.cc, init.cc, proxy.cc
  examples: ["NCCL WARN NET/Socket : peer 192.0.2.2<4711> message truncated : receiving 1048576 bytes instead of 65536"]

- id: nccl.bootstrap_truncated
  text: ["Message truncated : received"]
  secondary: true
  shows: [failed]
  summary: The ranks disagree about the size of NCCL's own start-up messages, as different NCCL versions do
  advice: Compare the NCCL version, /etc/nccl.conf and the NCCL_* variables on every host.
  runner_up: *calls
  cases:
    - *other_build
    - if: [after_error]
      confidence: possible
  source: NCCL bootstrap.cc
  examples: ["gpu01:71:92 [0] bootstrap.cc:77 NCCL WARN Message truncated : received 1024 bytes instead of 256"]

- id: nccl.wire_format
  text: [is neither AF_INET, ": wrong type ", mismatch in info from procs, "Bootstrap Root : localId"]
  match: AF_INET|socketFinalizeAccept|from procs.*(?:\d{7}|-\d)|localId
  secondary: true
  shows: [failed]
  summary: A rank could not decode what a peer sent while connecting, as happens when their NCCL versions differ
  advice: Compare the NCCL version on every host (NCCL_DEBUG=VERSION), including any in the job's Python environment.
  runner_up: "network: if the versions are the same, and a rank reached another job or another host's address"
  cases: [*other_build]
  source: NCCL misc/socket.cc, bootstrap.cc
  examples:
    - "NCCL WARN Net : connecting to address with family 63492 is neither AF_INET(2) nor AF_INET6(10)"
    - "NCCL WARN socketFinalizeAccept: wrong type 3 != 4"
    - "NCCL WARN socketFinalizeAccept from 192.0.2.2<4711>: wrong type 3 != 4"

- id: nccl.older_than_gpu
  text: [exceeds device/fn maxSharedMem]
  unless: NCCL INFO
  confidence: possible
  secondary: true
  summary: This NCCL asks for more on-chip shared memory than the GPU has, as older releases do on some Blackwell GPUs
  advice: Move to NCCL 2.26.5 or later.
  cases:
    - *other_build
    - if: [failed]
      confidence: likely
      secondary: false
  source: NCCL enqueue.cc
  examples: ["NCCL WARN cudaArch 1200 ncclMaxSharedMem 82240 exceeds device/fn maxSharedMem 79856"]

- id: nccl.refused_by_cuda
  text: [Cuda failure, HIP failure, failed to peer with device]
  match: >-
    (?P<reason>invalid argument|operation not supported|peer access is not supported|API call is not supported|invalid
    resource handle|OS call failed|invalid device pointer|invalid device context)
  unless: NCCL INFO|Test (?:CUDA|HIP) failure
  confidence: possible
  fallback: true
  secondary: true
  shows: [failed]
  summary: The GPU runtime refused one of NCCL's own calls ({reason}), so this NCCL may not suit the driver or the GPU
  advice:
    - {if: [amd], say: Use the RCCL of the ROCm release that the host's amdgpu driver belongs to.}
    - say: >-
        Try a current NCCL built for the driver's CUDA version. NCCL_CUMEM_ENABLE=0 or NCCL_P2P_DISABLE=1 shows which
        path fails.
  runner_up: "driver: if every NCCL fails here, as on a vGPU or a driver older than the job's runtime"
  source: NCCL's CUDACHECK
  examples:
    - >-
      gpu01:71:92 [0] transport/p2p.cc:275 NCCL WARN Cuda failure 217 'peer access is not supported between these two
      devices'

- id: nccl.too_old_for_program
  text:
    - requires NCCL
    - need NCCL 2
    - NCCL version is too old
    - Distributed package doesn't have NCCL built in
    - has not been built with NCCL
    - NCCL support has not been built
    - NCCL version mismatch
    - not supported in this NCCL version
    - NCCL is not available
    - not compiled with NCCL
    - NCCL is not enabled
    - NCCL version must be
  match: Error
  fallback: true
  in_job: true
  summary: The framework was built without NCCL, or with another one than the job needs
  advice: Install a build of the framework with a recent NCCL.
  cases: [*survived]
  source: PyTorch; Horovod
  examples: ["RuntimeError: Distributed package doesn't have NCCL built in"]

- id: nccl.bad_setting
  text:
    - Unrecognized element token
    - Unrecognized prefix token
    - Could not open XML topology file
    - Invalid NCCL_
    - All entries except the first must have a prefix
    - Could not force merge NICs
    - Specified fused NIC
    - Tried to merge too many NICs
    - merging multiple devices together and failed
    - together when NCCL_IB_MERGE_NICS=0
    - Fusing NET devices from different NUMA
    - OOO RQ is force enabled
    - is out of range [1,32]
    - not compatible with NCCL_NVLS_ENABLE=1
    - Cannot use cuda/gdr transports as part of
    - _POOL_SIZE has invalid value
  unless: NCCL INFO
  confidence: possible
  shows: [failed]
  secondary: true
  summary: This NCCL does not accept one of the NCCL_* settings
  advice: Look for it in the job's environment, ~/.nccl.conf and /etc/nccl.conf.
  runner_up: "application: if the job sets the variable itself"
  source: NCCL graph/, misc/socket.cc, transport/net_ib/; the RDMA SHARP plugin
  examples: ['NCCL WARN Unrecognized element token "NVLSTREE" when parsing "NVLSTREE"']

- id: nccl.other_than_built
  text: [does not match runtime version, NCCL runtime version, NCCL versions do not match, Incompatible NCCL version]
  match: NCCL.*(?:match|differ|older|incompatible)|Incompatible NCCL
  confidence: possible
  in_job: true
  summary: The program loaded another NCCL than the one that it was built for
  advice: Install the NCCL that the framework asks for, and take any other libnccl off LD_LIBRARY_PATH.
  source: frameworks that compare the two
  examples: ["UserWarning: NCCL build version 2.16.2 does not match runtime version 2.8.4"]

- id: nccl.plugin_unsuitable
  text: [plugin has incompatible version, GIN plugin does not support, requires GIN PROXY type]
  unless: NCCL INFO
  confidence: possible
  secondary: true
  summary: The network plugin was built for another NCCL, or lacks a feature that the job needs
  advice: Install the plugin release that goes with this NCCL. NCCL_NET_PLUGIN=none runs without it.
  cases: *image
  source: NCCL plugin/net.cc, gin/
  examples: ["NCCL WARN GIN strong signals are required, but the GIN plugin does not support them."]
