"""NVSHMEM, UCX, libfabric, Mooncake and DeepEP, and the advice for memlock, peermem, rdma and iommu."""

import pytest

SLURM = "srun: job 81 has been allocated resources"
DOCKER = "$ docker run --rm trainer"
POD = "MASTER_ADDR=trainer.default.svc.cluster.local"
PYXIS = "pyxis: imported docker image: trainer"
APPTAINER = "$ apptainer exec trainer.sif python train.py"
RAY = "Connected to Ray cluster."
MPI = "$ mpirun -np 16 all_reduce_perf"
AMD = "RCCL version : 2.22.3-HEAD:7d8d67c"
EFA = "NCCL INFO NET/OFI Selected Provider is efa"
SLINGSHOT = "NCCL INFO NET/OFI Selected Provider is cxi"
TRAINS = "step 10 loss: 0.52"
OWN_ERROR = "Traceback (most recent call last):\nValueError: the batch is empty"

LOW_LIMIT = "NCCL WARN Call to ibv_reg_mr failed with error Cannot allocate memory"
BAD_ADDRESS = "NCCL WARN Call to ibv_reg_mr failed with error Bad address"
NO_ADAPTER = "fi_getinfo failed for rail 0: No data available"
PROTECTION = "Local protection error on mlx5_0:1/IB (synd 0x4 vend 0x51 hw_synd 0/2)"
NO_PEERMEM = "ibgda.cpp:3626: neither nv_peer_mem, or nvidia_peermem detected. Skipping transport."
NO_DOORBELL = "WARN: GPU cannot map UAR of device mlx5_0. Skipping..."
NO_IBGDA = "transport.cpp:nvshmemi_transport_init:282: init failed for transport: IBGDA"
NO_PATH = "init.cu:992: non-zero status: 3 building transport map failed"
NO_DEVICES = "ibrc.cpp:1850: NULL value get_device_list failed"
NO_GID = "No suitable GID found on mlx5_5/1\nFailed to open device mlx5_5 on port 1 with GID -1\nDisable device mlx5_5"
NO_PLUGIN = "gpu01:71:71 [0] NCCL WARN NET/OFI OFI fi_getinfo() call failed: No data available"
ON_SOCKETS = "gpu01:71:71 [0] NCCL INFO Using network Socket\ngpu02:71:71 [0] NCCL INFO Using network Socket"
AMD_FAULT = "amdgpu 0000:43:00.0: AMD-Vi: Event logged [IO_PAGE_FAULT domain=0x0021 address=0xf000 flags=0x0020]"


@pytest.fixture
def causes(diagnosed):
    return lambda *lines: diagnosed("\n".join(lines) + "\n").causes


@pytest.mark.parametrize(
    ("setting", "message", "said", "not_said"),
    [
        (SLURM, LOW_LIMIT, "slurmd", "--ulimit"),
        (PYXIS, LOW_LIMIT, "slurmd", "--ulimit"),
        (DOCKER, LOW_LIMIT, "--ulimit memlock=-1", "slurm"),
        (DOCKER, "Couldn't create CQ", "--ulimit memlock=-1", "slurm"),
        (DOCKER, "ulimit: max locked memory: cannot modify limit", "--ulimit memlock=-1", "slurm"),
        (POD, LOW_LIMIT, "containerd", "--ulimit"),
        (APPTAINER, LOW_LIMIT, "Apptainer", "--ulimit"),
        (RAY, LOW_LIMIT, "ray start", "slurm"),
        (MPI, LOW_LIMIT, "mpirun", "slurm"),
        ("", LOW_LIMIT, "limits.conf", "slurm"),
        ("", BAD_ADDRESS, "nvidia-peermem", "amdgpu"),
        (AMD, BAD_ADDRESS, "amdgpu", "nvidia"),
        (AMD, "Couldn't allocate MR with error=14", "amdgpu", "nvidia"),
        (AMD, "ib_write_bw --use_rocm=0\nallocated GPU buffer\nCouldn't allocate MR", "amdgpu", "nvidia"),
        ("", "RegisterRdmaMemoryRegion failed! errno:14 (Bad address)", "amdgpu", "nvidia"),
        (EFA, BAD_ADDRESS, "EFA driver", "nvidia-peermem"),
        (SLINGSHOT, BAD_ADDRESS, "cxi", "nvidia-peermem"),
        (POD, BAD_ADDRESS, "GPU Operator", "amdgpu"),
        (EFA, NO_ADAPTER, "fi_info -p efa", "ibv_devinfo"),
        (SLINGSHOT, NO_ADAPTER, "fi_info -p cxi", "infiniband"),
        (POD, NO_ADAPTER, "device plugin", "--device"),
        (PYXIS, NO_ADAPTER, "MELLANOX_VISIBLE_DEVICES", "--device"),
        (DOCKER, NO_ADAPTER, "--device /dev/infiniband", "pod"),
        (AMD, PROTECTION, "--use_rocm", "NCCL_"),
        (EFA, PROTECTION, "instance", "iommu=pt"),
    ],
)
def test_advice_fits_the_launcher_network_and_vendor(causes, setting, message, said, not_said):
    cause = causes(setting, message)[0]
    assert said in cause.advice
    assert not_said.lower() not in f"{cause.summary} {cause.advice}".lower()


@pytest.mark.parametrize(
    ("lines", "area", "confidence"),
    [
        ([NO_PEERMEM, NO_IBGDA], "peermem", "possible"),
        ([NO_PEERMEM, NO_IBGDA, NO_PATH], "peermem", "likely"),
        ([NO_DEVICES, NO_PATH], "rdma", "likely"),
        (['In operator() at tensorpipe/common/ibv.h:172 "": Operation not supported'], "rdma", "possible"),
        (["create an internal queue.  This typically indicates a failed"], "memlock", "likely"),
        ([NO_DOORBELL, NO_IBGDA, NO_PATH], "peermem", "likely"),
        (["WARN: device irdma0 is not enumerated as an mlx5 device. Skipping...", NO_PATH], "rdma", "possible"),
        (["ibrc.cpp:498: NULL value mem registration failed"], "peermem", "likely"),
        (["ibrc.cpp:310: NULL value cq creation failed"], "memlock", "likely"),
        (["ibrc.cpp:962: ibv_poll_cq failed, status: 4"], "iommu", "likely"),
        (["ibrc.cpp:962: ibv_poll_cq failed, status: 12"], "network", "likely"),
        (["Failed to register memory 0x7f00: Cannot allocate memory [12]"], "memlock", "likely"),
        (["Failed to register memory 0x7f00: Bad address [14]"], "peermem", "likely"),
        (["Failed to register memory 0x7f00: Invalid argument [22]"], "peermem", "possible"),
        (["Failed to register memory 0x7f00: Resource temporarily unavailable [11]"], "rdma", "possible"),
        (["NCCL WARN NET/OFI Couldn't register memory region with regattr. RC: -14"], "peermem", "likely"),
        (["efa_qp_create():190<warn> ibv_create_qp failed. errno: 12"], "memlock", "likely"),
        (["efa_qp_create():190<warn> ibv_create_qp failed. errno: 22"], "rdma", "possible"),
        (["UCX  ERROR mlx5dv_devx_alloc_uar(device=mlx5_0) failed: Cannot allocate memory"], "rdma", "possible"),
        (["UCX  ERROR failed to register address 0x7f (rocm) length 8 on md[4]=bnxt_re0: error"], "peermem", "likely"),
        ([PROTECTION.replace("0x51", "0x53")], "iommu", "possible"),
        ([NO_GID, "RdmaTransport: No available RNIC"], "network", "likely"),
        (["No RDMA devices found", "RdmaTransport: cannot initialize RDMA resources"], "rdma", "likely"),
        (["gpu01:71:71 [0] NCCL INFO NET/OFI Running on p5.48xlarge", NO_PLUGIN, ON_SOCKETS], "rdma", "likely"),
        (["RuntimeError: DeepEP error: timeout (dispatch CPU)"], "network", "possible"),
        ([AMD, "# nThread 1 nGpus 4", AMD_FAULT], "iommu", "likely"),
    ],
)
def test_the_reason_and_the_other_lines_decide_the_area(causes, lines, area, confidence):
    cause = causes(*lines)[0]
    assert (cause.area, cause.confidence) == (area, confidence)


@pytest.mark.parametrize(
    "lines",
    [
        [NO_PEERMEM, NO_IBGDA, "[rank 0] Dispatch + combine bandwidth: 41.20 GB/s"],
        [NO_PEERMEM, NO_IBGDA, OWN_ERROR],
        [NO_DOORBELL, NO_IBGDA, TRAINS],
        [NO_GID, OWN_ERROR],
        [NO_DEVICES],
        [NO_ADAPTER, OWN_ERROR],
        ["ibv_open_device(mlx5_3) failed", "Disable device mlx5_3"],
        ["No RDMA devices found, check your device installation", "Topology discovery complete. Found 0 HCAs."],
        ["EfaTransport: No EFA devices found, falling back to all devices"],
        ["librdmacm: Fatal: unable to get RDMA device list"],
        [NO_PLUGIN, ON_SOCKETS],
        ["UCX  WARN  transport 'cuda_copy' is not available, please use one or more of: rc, tcp", BAD_ADDRESS],
        ["UCX  WARN  ibv_reg_mr_dm() error - On Device Memory registration failed, 22 Invalid argument"],
        ["efa_hmem.c:150<warn> Failed to register CUDA buffer with the EFA device"],
        ["libfabric:71:1::efa:av:efa_ah_alloc():90<warn> cannot allocate memory for efa_ah"],
        ["RuntimeError: DeepEP error: CPU recv timeout"],
        [AMD_FAULT],
        ["mlx5_core 0000:0c:00.0: Detected insufficient power on the PCIe slot (27W)."],
    ],
)
def test_a_look_alike_raises_no_alarm(causes, lines):
    assert [cause.signatures for cause in causes(*lines) if cause.firm] == []


@pytest.mark.parametrize(
    ("lines", "runner_up"),
    [
        ([LOW_LIMIT], "rdma"),
        (["NCCL WARN Call to ibv_reg_mr failed"], "peermem"),
        (["ibrc.cpp:498: NULL value mem registration failed"], "memlock"),
        ([BAD_ADDRESS], "application"),
        ([PROTECTION], "application"),
        (["max locked memory       (kbytes, -l) 64", LOW_LIMIT, "srun: task 0: Exited with exit code 1"], None),
    ],
)
def test_a_message_with_several_causes_names_the_next(causes, lines, runner_up):
    named = causes(*lines)[0].runner_up
    assert (named and named.area) == runner_up
