---
- id: shm.full
  text: [posix_fallocate failed, failed to extend /dev/shm, Unable to allocate shared memory, shared memory segment]
  match: failed to extend|No space left on device
  confidence: certain
  summary: /dev/shm is too small, or full, so NCCL could not create a shared-memory segment
  advice: &enlarge Enlarge /dev/shm, and remove the /dev/shm/nccl-* files that crashed jobs left behind.
  cases: &where
    - if: [container]
      advice: >-
        A container has its own /dev/shm, 64 MiB by default. Start it with --shm-size=1g or more, or --ipc=host; in a
        pod, mount an emptyDir with medium Memory there.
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
  fallback: true
  secondary: true
  summary: NCCL could not create a shared-memory segment; /dev/shm is usually too small, or has the wrong mode
  advice: *enlarge
  cases: *where
  source: NCCL misc/shmutils.cc
  examples: ["Error while creating shared memory segment /dev/shm/nccl-Xb3kQ1 (size 9637888)"]

- id: shm.removed
  text:
    - unlink shared memory
    - Error while attaching to shared memory segment
    - Call to open failed
    - Call to shm_unlink failed
  match: attaching|No such file
  secondary: true
  summary: >-
    A shared-memory segment vanished while NCCL was starting. logind's RemoveIPC deletes a user's segments at their last
    logout
  advice: Set RemoveIPC=no in logind.conf. Ranks in separate containers on one host must share /dev/shm.
  cases:
    - if: [after_error]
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
  match: shared.memory|/torch_|/dev/shm|write total
  summary: /dev/shm is too small for what the job's processes share through it
  advice: *enlarge
  cases: *where
  source: PyTorch's DataLoader; UCX mm_posix.c; Open MPI's shmem help; vLLM
  examples:
    - "ERROR: Unexpected bus error encountered in worker. This might be caused by insufficient shared memory (shm)."
    - "RuntimeError: unable to write to file </torch_476_2936>: No space left on device (28)"

- id: shm.path_error
  text: [/dev/shm]
  match: >-
    (?:No space left on device|Permission denied|Read-only file system)\W+/dev/shm|/dev/shm\S* (?:No space
    left|Permission denied)
  summary: A write to /dev/shm failed, because it is full or has the wrong mode
  advice: /dev/shm needs free space and mode 1777.
  cases: *where
  source: Python; the C library
  examples: ["OSError: [Errno 28] No space left on device: '/dev/shm/psm_41c2'"]

- id: shm.bus_error
  text: [Bus error, SIGBUS, "exitcode: -7", Caught signal 7]
  confidence: possible
  fallback: true
  secondary: true
  shows: [failed]
  summary: A process died of a bus error, which is how a full /dev/shm shows when a mapped page is first touched
  advice: *enlarge
  cases:
    - if: [container]
      confidence: likely
      advice: A container's /dev/shm is 64 MiB by default. Start it with --shm-size=1g or more, or --ipc=host.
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
  advice: /dev/shm must be a writable tmpfs with mode 1777.
  source: NCCL include/shm.h, misc/shmutils.cc; UCX; PyTorch
  examples: ["NCCL WARN Error: failed to create shared memory file /dev/shm/nccl-Xb3kQ1, error Permission denied (13)"]

- id: shm.other_user
  text: [shm_open, shmget, shared memory, shared_memory, shmem, shmutils.cc]
  match: No space left on device
  fallback: true
  summary: There was no room for a shared-memory segment
  advice: *enlarge
  cases: *where
  source: UCX; Open MPI; libfabric; Triton
  examples:
    - "mm_sysv.c:114  UCX  ERROR shmget(size=2097152 flags=0x7b0) for mm_recv_desc failed: No space left on device"

- id: shm.python_objects_removed
  text:
    - could not unlink the shared memory file
    - SemLock._rebuild
    - "directory: '/psm_"
    - unable to open shared memory object
  unless: Too many open files|Permission denied
  confidence: possible
  secondary: true
  summary: A file in /dev/shm vanished under the job. logind's RemoveIPC deletes a user's at their last logout
  advice: Set RemoveIPC=no in logind.conf.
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
  match: /dev/shm|/torch_|UCX +ERROR|initialization|filename not specified
  confidence: possible
  fallback: true
  secondary: true
  summary: A shared-memory segment could not be opened or mapped
  advice: Check the size of /dev/shm, and that all ranks of a host share the same one.
  source: NCCL misc/shmutils.cc; Ray; PyTorch; UCX
  examples:
    - "NCCL WARN Error: Could not map /dev/shm/nccl-Xb3kQ1 size 9637888, error: Cannot allocate memory (12)"
    - A system call failed during shared memory initialization that should

- id: shm.python_object
  text: [_multiprocessing.SemLock(, _posixshmem.shm_open(, _share_fd_cpu_, _share_filename_cpu_, ._new_shared(]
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
      advice: /dev/shm must be a tmpfs with free space and mode 1777.
  source: Python, which names no path for these
  examples: ["OSError: [Errno 28] No space left on device"]
