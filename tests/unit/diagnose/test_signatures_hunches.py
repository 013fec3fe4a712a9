"""Messages that no signature knows get an area from the failed call, their subject or the file that printed them."""

import pytest

NCCL = "gpu01:71:92 [0] {} NCCL WARN Something new went wrong"
LIBFABRIC = "libfabric:71:1700000000::{}:open():210<warn> Something new went wrong\n"
FAILED = "srun: error: gpu01: task 0: Exited with exit code 1\n"


@pytest.mark.parametrize(
    ("line", "area", "grounds"),
    [
        ("fi_endpoint returned -12", "memlock", "fi_endpoint"),
        ("ibv_resize_cq: EPERM", "memlock", "EPERM"),
        ("rdma_create_srq: Operation not permitted", "memlock", "Operation not permitted"),
        ("fi_mr_regv returned -14", "peermem", "fi_mr_regv"),
        ("cxil_map: EFAULT", "peermem", "EFAULT"),
        ("gdr_map_v2 returned 12", "peermem", "gdr_map_v2"),
        ("fi_connect: ret=-110", "network", "110"),
        ("rdma_connect: No route to host", "network", "No route to host"),
        ("bind gave EADDRNOTAVAIL", "network", "EADDRNOTAVAIL"),
        ("connect to the store: errno 113", "network", "113"),
        ("ibv_query_gid_table failed", "network", "ibv_query_gid_table"),
        ("mlx5dv_alloc_var failed, errno 5", "rdma", "mlx5dv_alloc_var"),
        ("fi_ep_bind returned -22", "rdma", "fi_ep_bind"),
        ("posix_fallocate: ENOSPC", "shm", "posix_fallocate"),
        ("sem_open failed", "shm", "sem_open"),
        ("cuMulticastGetGranularity returned 3", "fabric_manager", "cuMulticastGetGranularity"),
        ("cuMemImportFromShareableHandle returned 101", "fabric_manager", "cuMemImport"),
        ("nvmlDeviceGetUUID returned 15", "driver", "nvmlDeviceGetUUID"),
        ("hsa_amd_memory_lock failed: 4096", "driver", "hsa_amd_memory_lock"),
        (NCCL.format("graph/tuning.cc:9"), "nccl", "graph/tuning.cc"),
        (NCCL.format("transport/net_ib/init.cc:9 (ncclIbInit)"), "rdma", "net_ib/init.cc"),
        (NCCL.format("transport/net_ib/connect.cc:9"), "network", "net_ib/connect.cc"),
        (NCCL.format("bootstrap.cc:9"), "network", "bootstrap.cc"),
        (NCCL.format("os/linux.cc:9") + " with a socket", "network", "linux.cc"),
        (NCCL.format("os/linux.cc:9") + " with shared memory", "shm", "linux.cc"),
        (NCCL.format("transport/nvls.cc:9"), "fabric_manager", "nvls.cc"),
        ("rc_mlx5_devx.c:9  UCX  ERROR something new", "rdma", "rc_mlx5_devx.c"),
        ("tcp_ep.c:9  UCX  ERROR something new", "network", "tcp_ep.c"),
        ("mm_posix.c:9  UCX  ERROR something new", "shm", "mm_posix.c"),
        ("src/modules/transport/ibrc/ibrc.cpp:9: non-zero status: 7 something new", "rdma", "ibrc.cpp"),
        ("E0303 10:00:01.000000 71 rdma_endpoint.cpp:9] Something new", "network", "rdma_endpoint.cpp"),
        ("RuntimeError: [gloo/transport/tcp/address.cc:9] something new", "network", "tcp/address.cc"),
        (LIBFABRIC.format("cxi:domain") + FAILED, "rdma", "cxi"),
        (LIBFABRIC.format("efa:mr") + FAILED, "memlock", "mr"),
        (LIBFABRIC.format("shm:ep_ctrl") + FAILED, "shm", "ep_ctrl"),
        # The call says more than the subject, and the subject more than the file.
        (NCCL.format("misc/socket.cc:9") + ": GPUDirect: ibv_resize_cq failed: EPERM", "memlock", "ibv_resize_cq"),
        (NCCL.format("misc/socket.cc:9") + ": GPUDirect failed", "peermem", "GPUDirect"),
    ],
)
def test_an_unknown_error_gets_one_possible_area_and_its_grounds(diagnosed, line, area, grounds):
    (cause,) = diagnosed(line + "\n").causes
    assert (cause.area, cause.confidence) == (area, "possible")
    assert grounds in cause.summary
    assert all(".unknown_" in signature for signature in cause.signatures)


@pytest.mark.parametrize(
    "line",
    [
        NCCL.format("proxy.cc:9"),
        NCCL.format("os/linux.cc:9"),
        "gpu01:71:92 [0] NCCL INFO transport/net_ib.cc:9 -> 2",
        "gpu01:71:92 [0] misc/ibvwrap.cc:9 NCCL WARN Call to ibv_destroy_qp failed with error Device or resource busy",
        LIBFABRIC.format("efa:domain"),
        "ibgda.cpp:9: WARN: something new, going on",
        "ibv_get_cq_event failed: cannot allocate memory for the event",
        '  File "/venv/pynvml.py", line 9, in nvmlDeviceGetErrorCount',
        '    raise RuntimeError("ibv_post_send failed")',
        "fallocate /data/shard.bin failed: No space left on device",
        "Failed to connect to https://example.org: Connection timed out",
        "nvmlDeviceGetFanSpeed failed: Not Supported",
        "cudaDeviceEnablePeerAccess error: peer access is already enabled",
        "I0303 10:00:01.000000 71 rdma_context.cpp:9] Something new",
    ],
)
def test_a_line_that_only_mentions_a_call_or_a_file_gets_none(diagnosed, line):
    assert diagnosed(line + "\n").causes == []
