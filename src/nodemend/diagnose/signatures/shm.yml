---
- id: shm.full
  text: [posix_fallocate failed, failed to extend /dev/shm, Unable to allocate shared memory, shared memory segment]
  match: failed to extend|No space left on device
  unless: retrying
  confidence: certain
  summary: /dev/shm is too small, or full, so NCCL could not create a shared-memory segment
  advice: &enlarge
    - if: [kubernetes]
      say: A pod's /dev/shm is 64 MiB by default. Mount an emptyDir with medium Memory there, of 1 GiB or more.
    - if: [docker]
      say: A container's /dev/shm is 64 MiB by default. Start it with --shm-size=1g or more, or with --ipc=host.
    - if: [apptainer]
      say: >-
        Apptainer uses the host's /dev/shm, except under --contain or --containall, which give it a small one. Bind the
        host's, or enlarge that.
    - if: [slurm]
      say: >-
        Enlarge the node's /dev/shm, and remove the nccl-* files that crashed jobs left there. What a job keeps in it
        counts against its --mem.
    - say: Enlarge /dev/shm where the job runs, and remove the nccl-* files that crashed jobs left there.
  source: NCCL include/shm.h, misc/shmutils.cc
  examples:
    - "gpu01:71:92 [0] include/shm.h:28 NCCL WARN Call to posix_fallocate failed : No space left on device"
    - "misc/shmutils.cc:72 NCCL WARN Error: failed to extend /dev/shm/nccl-Xb3kQ1 to 9637892 bytes"

- id: shm.cannot_create
  text:
    - Error while creating shared memory segment
    - failed to create shared memory file
    - Unable to allocate shared memory
    - Call to shm_open failed
    - Call to posix_fallocate failed
  unless: retrying
  fallback: true
  secondary: true
  summary: NCCL could not create a shared-memory segment; /dev/shm is usually too small, or has the wrong mode
  advice: *enlarge
  runner_up: "nccl: if /dev/shm has room, and the line before reports a CUDA failure"
  source: NCCL misc/shmutils.cc
  examples: ["Error while creating shared memory segment /dev/shm/nccl-Xb3kQ1 (size 9637888)"]

- id: shm.removed
  text:
    - unlink shared memory
    - Error while attaching to shared memory segment
    - Call to open failed
    - Call to shm_unlink failed
  match: attaching|No such file
  unless: NCCL INFO|\(size 0\)
  secondary: true
  summary: >-
    A shared-memory segment vanished while NCCL was starting. logind's RemoveIPC deletes a user's segments at their last
    logout
  advice: &keep
    - if: [kubernetes]
      say: Ranks in separate pods or containers on one host must share /dev/shm, or run with NCCL_SHM_DISABLE=1.
    - if: [docker]
      say: >-
        Ranks in separate containers on one host must share /dev/shm (--ipc=host). If they do, set RemoveIPC=no in the
        host's logind.conf.
    - if: [slurm]
      say: Set RemoveIPC=no in logind.conf, and check that no epilog empties /dev/shm while another job runs.
    - say: Set RemoveIPC=no in logind.conf.
  runner_up: "nccl: if it persists with RemoveIPC off; try another release"
  cases:
    # A program that only probed, or fell back to something else, goes on.
    - &survived
      if: [outlived]
      confidence: possible
    - if: [after_error]
      confidence: possible
    - if: [no_gpu_code]
      confidence: possible
    - if: [interrupted]
      confidence: possible
  source: NCCL misc/shmutils.cc
  examples: ["NCCL WARN unlink shared memory /dev/shm/nccl-Xb3kQ1 failed, error: No such file or directory"]

- id: shm.loader_workers
  text:
    - insufficient shared memory (shm)
    - workers are out of shared memory
    - unable to write to file
    - unable to allocate shared memory(shm)
    - Not enough memory to write total of
    - the shared-memory backing
    - Insufficient space in /dev/shm
    - Failed to allocate shared memory for
  match: shared.memory|/torch_|/dev/shm|write total
  unless: Too many open files|Disk quota
  summary: /dev/shm is too small for what the job's processes share through it
  advice: *enlarge
  source: PyTorch's DataLoader; UCX mm_posix.c; Open MPI's shmem help; vLLM; SGLang
  examples:
    - "ERROR: Unexpected bus error encountered in worker. This might be caused by insufficient shared memory (shm)."
    - "RuntimeError: unable to write to file </torch_476_2936>: No space left on device (28)"

- id: shm.path_error
  text: [/dev/shm]
  match: >-
    (?:No space left on device|Permission denied|Read-only file system)\W+/dev/shm|/dev/shm\S* (?:No space
    left|Permission denied)
  summary: A write to /dev/shm failed, because it is full or has the wrong mode
  advice: &usable
    - if: [kubernetes]
      say: Mount an emptyDir with medium Memory at /dev/shm, large enough for the job.
    - if: [docker]
      say: /dev/shm needs free space and mode 1777. A container's is 64 MiB unless --shm-size or --ipc=host is given.
    - say: /dev/shm must be a writable tmpfs with free space and mode 1777.
  cases: [*survived]
  source: Python; the C library
  examples: ["OSError: [Errno 28] No space left on device: '/dev/shm/psm_41c2'"]

- id: shm.bus_error
  text:
    - Bus error
    - SIGBUS
    - "exitcode: -7"
    - Caught signal 7
    - "exitcode  : -7"
    - exit code -7
    - return code = -7
    - "exit code: -7"
    - exit code 135
    - exit status 135
  unless: PCIe? Bus Error
  confidence: possible
  fallback: true
  secondary: true
  shows: [failed]
  summary: A process died of a bus error, which is how a full /dev/shm shows when a mapped page is first touched
  advice: *enlarge
  runner_up: "application: if it maps a file that was cut short or replaced, such as a data set or a library"
  cases:
    - if: [after_error, not shm_peer]
      confidence: possible
    - if: [container]
      confidence: likely
    - if: [shm_peer]
      confidence: likely
  source: the shell; torchrun; UCX; Open MPI
  examples: ["[gpu01:4711 :0:4720] Caught signal 7 (Bus error: nonexistent physical address)"]

- id: shm.docker_default
  text: [SHMEM allocation limit is set to the default]
  as: harmless
  shows: [container]
  summary: The container has Docker's default 64 MiB of /dev/shm, and nothing here shows that it ran out
  source: the entry point of NVIDIA's images
  examples: ["NOTE: The SHMEM allocation limit is set to the default of 64MB.  This may be"]

- id: shm.not_writable
  text: [shm_open, shared memory file, shared memory segment, shared memory object]
  match: Permission denied|Read-only file system
  summary: The job may not write to /dev/shm
  advice: *usable
  cases: [*survived]
  source: NCCL include/shm.h, misc/shmutils.cc; UCX; PyTorch
  examples: ["NCCL WARN Error: failed to create shared memory file /dev/shm/nccl-Xb3kQ1, error Permission denied (13)"]

- id: shm.other_user
  text: [shm_open, shmget, shared memory, shared_memory, shmem, shmutils.cc]
  match: No space left on device
  fallback: true
  summary: There was no room for a shared-memory segment
  advice: *enlarge
  cases: [*survived]
  source: UCX; Open MPI; libfabric; Triton
  examples:
    - "mm_sysv.c:114  UCX  ERROR shmget(size=2097152 flags=0x7b0) for mm_recv_desc failed: No space left on device"

- id: shm.system_v_limits
  text: [please check shared memory limits by]
  unless: UCX +(?:DIAG|DEBUG)|HUGETLB
  secondary: true
  summary: UCX could not create a System V shared-memory segment
  advice: Compare `ipcs -u` with `ipcs -l`. Remove the segments of dead jobs, or raise kernel.shmmni and kernel.shmall.
  cases:
    - if: [outlived]
      confidence: possible
      fatal: false
  source: UCX ucs/sys/sys.c
  examples:
    - >-
      UCX  ERROR shmget(size=4296704 flags=0x7b0) for mm_recv_desc failed: Invalid argument, please check shared memory
      limits by 'ipcs -l'

- id: shm.python_objects_removed
  text:
    - could not unlink the shared memory file
    - SemLock._rebuild
    - "directory: '/psm_"
    - unable to open shared memory object
  unless: Too many open files|Permission denied|resource_tracker
  confidence: possible
  secondary: true
  summary: A file in /dev/shm vanished under the job. logind's RemoveIPC deletes a user's at their last logout
  advice: *keep
  runner_up: "application: if the process that made the file had already exited"
  cases:
    - if: [after_error]
      as: fallout
      summary: A process looked for shared memory that its failed neighbour had already removed
  source: PyTorch; Python's multiprocessing
  examples: ["RuntimeError: could not unlink the shared memory file /torch_4711_1 : No such file or directory"]

- id: shm.cannot_map
  text:
    - Could not map /dev/shm
    - exceeds /dev/shm size
    - unable to mmap
    - shm_open(
    - call failed during shared memory initialization
    - unable to resize file
    - failure in mmap of
    - shm_open failed to open
    - Call to shm_open from non-root rank
    - Call to ShmObject::Open
  match: /dev/shm|/torch_|UCX +ERROR|initialization|filename not specified|nccl-|ShmObject
  confidence: possible
  fallback: true
  secondary: true
  summary: A shared-memory segment could not be opened or mapped
  advice: Check the size of /dev/shm, and that all ranks of a host share the same one.
  source: NCCL misc/shmutils.cc; RCCL; Ray; PyTorch; UCX
  examples:
    - "NCCL WARN Error: Could not map /dev/shm/nccl-Xb3kQ1 size 9637888, error: Cannot allocate memory (12)"
    - A system call failed during shared memory initialization that should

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

- id: shm.cannot_register
  text: [Cuda failure, failed to register host buffer]
  match: (?:shm\.h:(?!42 )\d+|shmutils\.cc:\d+) (?:\(\S+\) )?NCCL WARN Cuda failure.*invalid argument|host buffer
  confidence: possible
  secondary: true
  shows: [failed]
  summary: CUDA could not pin a shared-memory segment, as happens when /dev/shm is too small or is not a tmpfs
  advice: *enlarge
  runner_up: "nccl: if /dev/shm has room; NCCL_SHM_DISABLE=1 avoids this path"
  source: NCCL include/shm.h, misc/shmutils.cc
  examples: ["gpu01:71:92 [0] misc/shmutils.cc:103 NCCL WARN Cuda failure 'invalid argument'"]

- id: shm.ray_object_store
  text: [instead of /dev/shm because /dev/shm has only]
  as: harmless
  summary: /dev/shm is too small for Ray's object store, which uses a slower directory instead
  cases:
    - if: [failed, not application_error, not running]
      as: shm
      confidence: possible
      secondary: true
      summary: Ray found /dev/shm too small for its object store, so it may be too small for NCCL as well
      advice: *enlarge
  source: Ray _private/services.py
  examples: ["WARNING: The object store is using /tmp instead of /dev/shm because /dev/shm has only 67108864 bytes"]

- id: shm.python_object
  text:
    - _multiprocessing.SemLock(
    - _posixshmem.shm_open(
    - _share_fd_cpu_
    - _share_filename_cpu_
    - ._new_shared(
    - os.ftruncate(self._fd
  as: context
  shows: [shm_call]
  source: the last frame of a traceback from Python's multiprocessing or PyTorch
  examples: ["    sl = self._semlock = _multiprocessing.SemLock("]

- id: shm.python_error
  text: ["[Errno 28]", "[Errno 30]", "[Errno 38]", "[Errno 13]"]
  match: 'Error: \[Errno \d+\] (?P<reason>[A-Za-z -]+)$'
  as: error
  cases:
    - if: [shm_call]
      as: shm
      summary: "Python could not create a semaphore or buffer in /dev/shm ({reason})"
      advice: *usable
  source: Python, which names no path for these
  examples: ["OSError: [Errno 28] No space left on device"]
