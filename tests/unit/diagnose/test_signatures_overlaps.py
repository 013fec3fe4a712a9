"""Messages that share words with a signature of another meaning, and lines that change what another one means."""

import pytest

PROGRESS = "step 10 loss: 2.1\n"
AMD = "RCCL version : 2.22.3-HEAD:7d8d67c\n"
WATCHDOG = "[rank1]: Watchdog caught collective operation timeout: WorkNCCL(SeqNum=8812, OpType=ALLREDUCE)\n"
RECEIVE = (
    "gpu01:71:92 [0] socket.cc:1 NCCL WARN Net : Call to recv from 192.0.2.2<4711> failed : Connection timed out\n"
)
BAD_ADDRESS = "NCCL WARN Call to ibv_reg_mr failed with error Bad address\n"
RETRIES = "NCCL WARN NET/IB : Got completion with error 12, opcode 0, len 0, vendor err 129"
REFUSED = "NCCL WARN socketStartConnect: Connect to 192.0.2.2<4711> failed : Connection refused"
BUILD_ERRORS = [
    "98 'invalid device function'",
    "200 'device kernel image is invalid'",
    "209 'no kernel image is available for execution on the device'",
    "218 'a PTX JIT compilation failed'",
    "500 'named symbol not found'",
    "'invalid kernel file'",
]
NCCL_SOURCES = [
    *("init.cc", "enqueue.cc", "proxy.cc", "mnnvl.cc", "dev_runtime.cc", "graph/paths.cc", "gin/gin_host.cc"),
    *("include/alloc.h", "include/shm.h", "misc/shmutils.cc", "misc/cudawrap.cc", "misc/strongstream.cc"),
    *("transport/nvls.cc", "transport/p2p.cc", "transport/shm.cc", "transport/net.cc", "transport/net_ib.cc"),
]


def verdicts(diagnosis):
    return [(cause.area, cause.confidence) for cause in diagnosis.causes]


@pytest.mark.parametrize("error", BUILD_ERRORS)
def test_an_error_of_the_build_blames_no_area_whichever_file_reports_it(diagnosed, error):
    places = [f"{source}:42{function}" for source in NCCL_SOURCES for function in ("", " (ncclSetup)")]
    diagnosis = diagnosed("".join(f"gpu01:71:92 [0] {place} NCCL WARN Cuda failure {error}\n" for place in places))
    assert diagnosis.causes == []
    assert diagnosis.application


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        ("NCCL WARN nvmlDeviceGetHandleByPciBusId() failed: Not Found", [("driver", "possible")]),
        ("NCCL WARN nvmlDeviceGetHandleByPciBusId() failed: GPU is lost", [("hardware", "likely")]),
        ("Cuda failure 'the operation cannot be performed in the present state'", [("fabric_manager", "possible")]),
        (AMD + "Cuda failure 'the operation cannot be performed in the present state'", []),
        ("pcieport 0000:3a:00.0: PCIe Bus Error: severity=Corrected, type=Physical Layer", []),
        ("cudaGetDeviceCount returned 101\n-> invalid device ordinal", [("driver", "possible")]),
        ("cuInit failed: invalid device ordinal", [("driver", "possible")]),
        ("ggml_cuda_init: failed to initialize CUDA: invalid device ordinal", [("driver", "possible")]),
        ("NVRM: nvCheckOkFailedNoLog: Check failed: Out of memory [NV_ERR_NO_MEMORY] (0x00000051)", []),
        ("gpu05 slurmd[911]: slurmd: error: _shutdown_job: cannot signal StepId=81.0: No such process", []),
        ("gpu05 slurmd[911]: slurmd: error: the message thread has gone, aborting", [("slurmd", "possible")]),
        (RECEIVE, [("network", "likely")]),
        (WATCHDOG + RECEIVE, [("network", "possible")]),
        (WATCHDOG + "terminate called after throwing an instance of 'c10::DistBackendError'\n" + RECEIVE, []),
    ],
)
def test_shared_words_do_not_decide(diagnosed, log, expected):
    diagnosis = diagnosed(log + "\n")
    assert (verdicts(diagnosis), diagnosis.application) == (expected, [])


@pytest.mark.parametrize(
    "line",
    [
        "UCX  DIAG  Please make sure nv_peer_mem or amdgpu plugin installed correctly.",
        "Unable to initialize backend 'rocm': module 'jaxlib.xla_extension' has no attribute 'GpuAllocatorConfig'",
        "DEBUG ROCm platform is not available because: No module named 'amdsmi'",
    ],
)
def test_a_probe_for_amd_gpus_does_not_make_the_host_amds(diagnosed, line):
    assert "nvidia-peermem" in diagnosed(f"{line}\n{BAD_ADDRESS}").causes[0].advice


def test_pyxis_implies_slurm(diagnosed):
    assert (
        "--mem" in diagnosed("pyxis: imported docker image: x\nOut of memory: Killed process 7\n").application[0].advice
    )


@pytest.mark.parametrize(
    ("line", "healthy"),
    [
        ("The server is fired up and ready to roll!", True),
        ("Decode batch. #running-req: 4, gen throughput (token/s): 311.20", True),
        ('INFO:     192.0.2.9:4711 - "POST /v1/completions HTTP/1.1" 200 OK', True),
        ('INFO:     192.0.2.9:4711 - "GET /health HTTP/1.1" 200 OK', False),
        ("`Trainer.fit` stopped: `max_epochs=3` reached.", True),
        ("[after training is done] datetime: 2025-03-03 10:00:01", True),
        ('    print("Finished training")', False),
        (PROGRESS + "MPICH Slingshot Network Summary: 0 network timeouts\nrh:nack_sequence_error  103  20", True),
        ("70/70 - 3s 41ms/step", True),
        ("Processed prompts:   0%| | 0/4 [00:00<?, est. speed input: 0.00 toks/s, output: 0.00 toks/s]", False),
    ],
)
def test_signs_that_a_job_works(diagnosed, line, healthy):
    assert diagnosed(line + "\n").healthy == healthy


@pytest.mark.parametrize(("peer", "confidence"), [("", "likely"), ("Segmentation fault", "possible")])
def test_a_peer_that_is_lost_in_mid_job_is_the_networks_fault_unless_it_died(diagnosed, peer, confidence):
    start = "gpu0{0}:71:71 [0] NCCL INFO NET/IB : Using [0]mlx5_0:1/IB [RO]; OOB eth0:192.0.2.{0}<0>\n"
    lost = "gpu0{}:71:92 [0] net_ib.cc:1 NCCL WARN NET/IB : Got completion from peer 192.0.2.2<4711> with status=12\n"
    log = "".join(map(start.format, (1, 2, 3))) + PROGRESS + lost.format(1) + lost.format(3)
    assert verdicts(diagnosed(log + f"[gpu02:04711] {peer}\n")) == [("network", confidence)]


def test_a_node_failure_does_not_name_the_batch_host(diagnosed):
    log = "srun: error: Node failure on gpu02\n*** JOB 81 ON gpu01 CANCELLED AT 1 DUE TO NODE FAILURE\n"
    assert diagnosed(log).causes[0].hosts == ["gpu02"]


@pytest.mark.parametrize(
    ("message", "before"),
    [
        (RETRIES, "  traceback : Signal 9 (SIGKILL) received by PID 4711"),
        (RETRIES, "slurmstepd: error: *** JOB 81 ON gpu01 CANCELLED AT 2025-03-03T10:00:01 DUE TO PREEMPTION ***"),
        (RETRIES, "slurmstepd: error: Detected 1 oom_kill event in StepId=81.0."),
        (REFUSED, "Received Signals.SIGINT death signal, shutting down workers"),
        (REFUSED, WATCHDOG),
        (REFUSED, PROGRESS),
        ("NET/IB : Got completion with error 4, opcode 1", "CUDA error: an illegal memory access was encountered"),
        ("Found no NVIDIA driver on your system.", "ValueError: the batch is empty"),
        ("libibverbs: Warning: RLIMIT_MEMLOCK is 32768 bytes.", "hydra.errors.MissingConfigException: no such config"),
        ("libibverbs: Warning: RLIMIT_MEMLOCK is 32768 bytes.", "PermissionError: [Errno 13] Permission denied: 'out'"),
        ("root@0123456789ab:/# python train.py\nBus error", "OSError: [Errno 116] Stale file handle: 'shard.bin'"),
        ("topology.cpp:58] No IB devices found", "tcp_transport.cpp:241] TcpTransport: listen on port 15001"),
    ],
)
def test_a_message_is_no_alarm_when_the_log_has_another_reason_for_it(diagnosed, message, before):
    assert diagnosed(message + "\n").causes[0].firm
    assert not any(cause.firm for cause in diagnosed(f"{before}\n{message}\n").causes)


def test_a_driver_that_is_not_loaded_explains_a_container_without_one(diagnosed):
    log = "Failed to initialize NVML: could not load NVML library.\nmodprobe: FATAL: Module nvidia not found\n"
    assert verdicts(diagnosed(log)) == [("driver", "likely")]


@pytest.mark.parametrize(
    "last", ["LOCAL_RANK: 1 - CUDA_VISIBLE_DEVICES: [0,1]", "[10:00:01 TP1] Init torch distributed begin."]
)
def test_a_log_that_stops_where_a_framework_starts_nccl_may_be_a_hang(diagnosed, last):
    assert verdicts(diagnosed(last + "\n")) == [("iommu", "possible")]


@pytest.mark.parametrize(
    "message",
    [
        "UserWarning: CUDA initialization: The NVIDIA driver on your system is too old (found version 11040).",
        "Failed to initialize NVML: Driver/library version mismatch",
        "Failed to initialize NVML: Unknown Error",
        "cudaGetDeviceCount: system not yet initialized",
        "ImportError: libibverbs.so.1: cannot open shared object file",
        "ImportError: /venv/deep_ep.so: undefined symbol: ncclCommWindowRegister",
        "PermissionError: [Errno 13] Permission denied: '/dev/shm/cache'",
    ],
)
def test_a_fault_that_the_job_survived_is_only_possible(diagnosed, message):
    assert diagnosed(message + "\n").causes[0].firm
    assert not diagnosed(f"{message}\n{PROGRESS}").causes[0].firm


def test_an_unknown_peer_gpu_points_to_imex_only_with_nvlink_between_hosts(diagnosed):
    error = "gpu01:71:92 [0] transport/p2p.cc:281 NCCL WARN Cuda failure 101 'invalid device ordinal'\n"
    assert verdicts(diagnosed(error)) == []
    assert verdicts(diagnosed("NCCL INFO MNNVL 1 cliqueId 7ffe\n" + error)) == [("fabric_manager", "possible")]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("UserWarning: Can't initialize NVML\n", ""),
        ("Namespace(loss=0.5)\nloss: cross_entropy\n", ""),
        ("", "The node has failed to send a keep-alive heartbeat due to an error of type RendezvousConnectionError.\n"),
        ("", "FileNotFoundError: [Errno 2] No such file or directory: '/psm_3f2a'\n"),
    ],
)
@pytest.mark.parametrize(
    ("message", "area"), [("OSError: ibv_alloc_td failed\n", "rdma"), ("RuntimeError: Socket Timeout\n", "network")]
)
def test_common_noise_does_not_displace_a_possible_cause(diagnosed, before, after, message, area):
    assert diagnosed(before + message + after).causes[0].area == area
