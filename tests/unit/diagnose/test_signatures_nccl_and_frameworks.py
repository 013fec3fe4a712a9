"""What the messages of NCCL, Gloo and the frameworks above them mean in different jobs."""

import pytest

WARN = "gpu01:71:92 [0] {} NCCL WARN {}\n"
PROGRESS = "step 10 loss: 2.1\n"
OWN_ERROR = "Traceback (most recent call last):\nValueError: unknown model type\n"
SHM_FULL = "Error: failed to extend /dev/shm/nccl-a to 9637892 bytes\n"
NO_ROUTE = "Net : Connect to 192.0.2.2<4711> failed : No route to host\n"
RETRIES = "NET/IB : Got completion with error 12, opcode 0, len 0, vendor err 129\n"
STORE = "[c10d] The client socket has failed to connect to {} (errno: {}).\n"
SETTINGS = {
    "docker": "$ docker run --gpus all trainer\n",
    "kubernetes": "MASTER_ADDR=trainer.default.svc.cluster.local\n",
    "slurm": "srun: job 81 has been allocated resources\n",
    "apptainer": "$ apptainer exec --nv torch.sif python train.py\n",
    "efa": "NCCL INFO NET/OFI Selected Provider is efa\n",
    "infiniband": "NCCL INFO NET/IB : Using [0]mlx5_0:1/IB\n",
    "roce": "NCCL INFO NET/IB : Using [0]mlx5_0:1/RoCE\n",
    "amd": "RCCL version : 2.22.3-HEAD:7d8d67c\n",
    "unknown": "",
}


def verdicts(diagnosis):
    return [(cause.area, cause.confidence) for cause in diagnosis.causes]


@pytest.mark.parametrize(
    "error",
    [
        WARN.format("enqueue.cc:102", "Cuda failure 'invalid device function'"),
        WARN.format("enqueue.cc:102", "Cuda failure 500 'named symbol not found'"),
        WARN.format("enqueue.cc:102", "HIP failure 'hipErrorNoBinaryForGpu'"),
        "RuntimeError: CUDA error: no kernel image is available for execution on the device\n",
        "InternalError: Failed to load in-memory CUBIN: CUDA_ERROR_NO_BINARY_FOR_GPU\n",
        "RuntimeError: Triton Error [CUDA]: device kernel image is invalid\n",
        "nvcc fatal   : Unsupported gpu architecture 'compute_120'\n",
        "ERROR: ggml-cuda.cu was compiled without support for the current GPU architecture.\n",
    ],
)
def test_a_build_without_code_for_the_gpu_blames_no_area(diagnosed, error):
    fallout = (
        WARN.format("socket.cc:484", "socketStartConnect: Connect to 192.0.2.2<4711> failed : Connection refused")
        + WARN.format("shmutils.cc:93", "Call to open failed: No such file or directory")
        + WARN.format("enqueue.cc:1451", "Cuda failure 'invalid argument'")
        + RETRIES
        + "RuntimeError: NCCL error: unhandled cuda error\n"
    )
    for log in (error + fallout, fallout + error):
        diagnosis = diagnosed(log)
        assert diagnosis.causes == []
        assert diagnosis.application


def test_a_warning_about_the_build_counts_unless_the_job_ran(diagnosed):
    warning = "A GPU with CUDA capability sm_120 is not compatible with the current PyTorch installation.\n"
    failed = diagnosed(warning + WARN.format("enqueue.cc:1451", "Cuda failure 'invalid argument'"))
    assert (failed.causes, len(failed.application)) == ([], 1)
    assert diagnosed(warning + PROGRESS).application == []


@pytest.mark.parametrize("reason", ["Error 500: named symbol not found", "Error 101: invalid device ordinal"])
def test_an_error_while_cuda_starts_is_not_the_programs(diagnosed, reason):
    assert diagnosed(f"RuntimeError: CUDA {reason}\n").application
    assert not diagnosed(f"RuntimeError: Unexpected error from cudaGetDeviceCount(). {reason}\n").application


@pytest.mark.parametrize(
    ("log", "area"),
    [
        ("Bootstrap Root : mismatch in info from procs, nranks 8 vs 1936548722, nroots 1 vs 0\n", "nccl"),
        ("Bootstrap Root : mismatch in info from procs, nranks 8 vs 16, nroots 1 vs 1\n", None),
        ("Error while attaching to shared memory segment /dev/shm/nccl-a (size 4096)\n", "shm"),
        ("Call to open failed: No such file\nError while attaching to shared memory segment x (size 0)\n", "nccl"),
        (WARN.format("alloc.h:124", "Cuda failure 'invalid argument'\nFailed to CUDA calloc 64 bytes"), "nccl"),
        (WARN.format("shmutils.cc:103 (ncclShmOpen)", "Cuda failure 'invalid argument'"), "shm"),
        (WARN.format("transport/p2p.cc:277", "Cuda failure 800 'operation not permitted'"), "fabric_manager"),
        (STORE.format("[gpu01]:29500", "113 - No route to host"), "network"),
        (STORE.format("any network address of (gpu01, 29500)", "101 - Network is unreachable"), "network"),
        ("RuntimeError: Socket Timeout\n", "network"),
        (PROGRESS + "RuntimeError: Socket Timeout\n", None),
        ("Error: failed to create shared memory file /dev/shm/nccl-a, error Too many open files (24)\n", None),
    ],
)
def test_the_details_decide_the_area(diagnosed, log, area):
    assert next((cause.area for cause in diagnosed(log).causes), None) == area


@pytest.mark.parametrize(
    "line",
    [
        STORE.format("[localhost]:29500", "99 - Cannot assign requested address"),
        STORE.format("[gpu01]:29500", "101 - Network is unreachable"),
        "failed to connect, willRetry=1, retry=1, error=SO_ERROR: Connection refused, remote=[127.0.0.1]:4711\n",
        "NCCL INFO fallocate: Failed to extend /dev/shm/nccl-a to 4096 bytes, error: Interrupted (4) - retrying\n",
        "NCCL INFO ncclMaxSharedMem 82240 exceeds device/fn maxSharedMem 79856\n",
        "NCCL INFO Detected mixed local Net device counts across ranks (min 4, max 8). Ignoring due to a setting\n",
        "Unable to resolve hostname to a (local) address. Using the loopback address as fallback.\n",
        "UserWarning: resource_tracker: '/psm_1a2b': [Errno 2] No such file or directory: '/psm_1a2b'\n",
        WARN.format("graph/search.cc:885", "Could not find a path for pattern 4, falling back to simple order"),
        WARN.format("sharp_plugin.c:320", "NET/IB : SHARP coll init error: Cannot create SHARP job(-11)"),
    ],
)
@pytest.mark.parametrize("rest", [PROGRESS, OWN_ERROR])
def test_what_a_job_survives_is_not_blamed(diagnosed, line, rest):
    assert diagnosed(line + rest).causes == []


@pytest.mark.parametrize(
    "message",
    [
        "socketFinalizeAccept: wrong magic 0 != 5f3c",
        "NET/IB : Local mergedDev mlx5_0 has a different number of devices=1 as remote mlx5_0+mlx5_1 2",
        "Net : No interface found in the same subnet as remote address 192.0.2.2<4711>",
    ],
)
def test_a_complaint_about_the_network_is_dropped_when_the_job_went_on(diagnosed, message):
    line = WARN.format("socket.cc:1", message)
    assert diagnosed(line).causes[0].area == "network"
    assert diagnosed(line + PROGRESS).causes == []


def test_a_loopback_address_matters_only_between_hosts(diagnosed):
    log = "Using the loopback address as fallback.\nNCCL INFO comm 0x1 rank 0 nRanks 2 nNodes {}\nChildFailedError\n"
    assert verdicts(diagnosed(log.format(2))) == [("network", "possible")]
    assert verdicts(diagnosed(log.format(1))) == []


@pytest.mark.parametrize(
    ("message", "setting", "fits", "does_not_fit"),
    [
        (SHM_FULL, "docker", "--shm-size", "emptyDir"),
        (SHM_FULL, "kubernetes", "emptyDir", "--shm-size"),
        (SHM_FULL, "slurm", "--mem", "--shm-size"),
        (SHM_FULL, "apptainer", "--contain", "--shm-size"),
        (SHM_FULL, "unknown", "Enlarge", "--"),
        (NO_ROUTE, "docker", "--network host", "pod"),
        (NO_ROUTE, "kubernetes", "network policy", "--network host"),
        (NO_ROUTE, "efa", "security group", "--network host"),
        (RETRIES, "infiniband", "partition", "GID"),
        (RETRIES, "roce", "GID", "partition"),
        ("ImportError: librccl.so.1: cannot open shared object file\n", "amd", "RCCL", "NCCL"),
        ("RuntimeError: HIP error: invalid device function\n", "amd", "gfx", "nvidia-smi"),
    ],
)
def test_advice_fits_the_job(diagnosed, message, setting, fits, does_not_fit):
    diagnosis = diagnosed(SETTINGS[setting] + message)
    advice = [*diagnosis.causes, *diagnosis.application][0].advice
    assert fits in advice
    assert does_not_fit not in advice


@pytest.mark.parametrize(
    ("message", "areas"),
    [
        (RETRIES, ("network", "rdma")),
        ("Message truncated : received 1024 bytes instead of 256\n", ("nccl", "application")),
        ("Bus error (core dumped)\n", ("shm", "application")),
        ("Detected mixed local Net device counts across ranks (min 4, max 8).\n", ("rdma", "network")),
    ],
)
def test_a_message_with_several_causes_names_the_next(diagnosed, message, areas):
    cause = diagnosed(message).causes[0]
    assert (cause.area, cause.runner_up.area) == areas
