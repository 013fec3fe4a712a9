import os

import pytest

from nodemend.diagnose import diagnose
from nodemend.diagnose.model import Host

REG_MR = "{}:7:7 [0] misc/ibvwrap.cc:9 NCCL WARN Call to ibv_reg_mr failed with error {}\n"
MEMLOCK = REG_MR.format("gpu03", "Cannot allocate memory")
RETRIES = "gpu04:8:8 [0] net_ib.cc:9 NCCL WARN NET/IB : Got completion with error 12, opcode 0, len 0, vendor err 129\n"
SHM_FULL = "gpu05:9:9 [0] shmutils.cc:9 NCCL WARN Error: failed to extend /dev/shm/nccl-a to 9637892 bytes\n"
OUT_OF_MEMORY = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB.\n"


def verdicts(diagnosis):
    return [(cause.area, cause.confidence, cause.hosts) for cause in diagnosis.causes]


def signatures(notes):
    return [note.signature for note in notes]


@pytest.mark.parametrize(
    ("log", "causes", "application"),
    [
        ("harmless-libibverbs", [], []),
        ("memlock-slurm", [("memlock", "likely", ["gpu03"])], []),
        ("iommu-hang", [("iommu", "possible", ["desk"])], []),
        ("nccl-2.4.2", [("nccl", "certain", ["gpu05"])], []),
        ("stub-in-container", [("container_runtime", "likely", ["9f3c2ab41d07"])], []),
        ("sockets-over-infiniband", [("rdma", "likely", ["gpu01", "gpu02"])], []),
        ("kernel", [("hardware", "certain", ["gpu06"])], []),
        ("h200/healthy-ctypes", [], []),
        ("h200/healthy-torchrun", [], []),
        ("h200/healthy-two-ranks-socket", [], []),
        ("h200/duplicate-gpu", [], ["application.duplicate_gpu"]),
        ("h200/oom", [], ["application.gpu_memory"]),
        ("h200/stub-ctypes", [("container_runtime", "likely", ["gpu01"])], []),
        ("h200/stub-torchrun", [("container_runtime", "likely", [])], []),
        ("h200/wrong-ifname", [("network", "certain", ["gpu01"])], []),
    ],
)
def test_whole_logs(logs, log, causes, application):
    diagnosis = diagnose([str(logs / f"{log}.log")])
    assert verdicts(diagnosis) == causes
    assert signatures(diagnosis.application) == application
    assert diagnosis.unexplained is None


@pytest.mark.parametrize("log", ["harmless-libibverbs", "iommu-hang", "stub-in-container"])
def test_the_libibverbs_warning_is_explained_as_harmless(logs, log):
    assert "rdma.no_libibverbs" in signatures(diagnose([str(logs / f"{log}.log")]).harmless)


@pytest.mark.parametrize(
    ("reason", "area"),
    [("Cannot allocate memory", "memlock"), ("Operation not permitted", "memlock"), ("Bad address", "peermem")],
)
def test_errno_decides_why_registration_failed(diagnosed, reason, area):
    assert verdicts(diagnosed(REG_MR.format("gpu03", reason))) == [(area, "likely", ["gpu03"])]


def test_the_version_decides_whether_the_shm_failure_is_nccls_bug(logs, diagnosed):
    text = (logs / "nccl-2.4.2.log").read_text()
    advice = diagnosed(text).causes[0].advice
    assert "2.4.6" in advice
    assert "NCCL_TREE_THRESHOLD=0" in advice
    assert verdicts(diagnosed(text.replace("2.4.2", "2.4.8"))) == [("shm", "possible", ["gpu05"])]


@pytest.mark.parametrize(
    ("version", "firm"), [("2.23.4", False), ("2.24.3", True), ("2.26.2", True), ("2.26.5", False)]
)
def test_a_known_bug_is_blamed_only_on_its_releases(diagnosed, version, firm):
    log = f"NCCL version {version}+cuda12.6\ng:1:1 [0] include/alloc.h:65 NCCL WARN Cuda failure 1 'invalid argument'\n"
    assert diagnosed(log).causes[0].firm is firm


def test_a_stub_in_a_container_names_the_link_error_too(logs):
    (cause,) = diagnose([str(logs / "stub-in-container.log")]).causes
    assert "static-link" in cause.summary
    assert cause.next == "nodemend probe | docker run -i --rm --gpus all IMAGE python3 - --only container_runtime"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("ib0", "eth0"),
        ("nNodes 2", "nNodes 1"),
        ("Using network Socket", "Using network Socket\nNCCL INFO NCCL_IB_DISABLE set by environment to 1."),
    ],
)
def test_sockets_are_no_fault_without_infiniband_on_one_host_or_by_choice(logs, diagnosed, old, new):
    assert diagnosed((logs / "sockets-over-infiniband.log").read_text().replace(old, new)).causes == []


def test_a_library_missing_from_the_image_is_not_for_the_host_to_repair(logs, diagnosed):
    text = (logs / "sockets-over-infiniband.log").read_text()
    text = text.replace("NET/IB : No device found.", "Failed to open libibverbs.so[.1]")
    assert not diagnosed(text).causes[0].in_job
    (cause,) = diagnosed("pyxis: imported docker image\n" + text).causes
    assert cause.in_job
    assert cause.advice.startswith("No host repair can fix this")
    assert cause.next == "nodemend probe | srun --gpus=1 --container-image=IMAGE python3 - --only rdma"
    assert cause.then == "nodemend check --only rdma -i 'gpu01,gpu02,'"


def test_a_pod_is_probed_and_never_taken_for_a_node(diagnosed):
    (cause,) = diagnosed(SHM_FULL.replace("gpu05", "llm-worker-0")).causes
    assert cause.next == "nodemend probe | kubectl exec -i llm-worker-0 -- python3 - --only shm"
    assert cause.then == "nodemend check --only shm"


@pytest.mark.parametrize("ending", ["step 1 loss=2.3\n", "Model saved\n"])
def test_a_job_that_went_on_did_not_hang(logs, diagnosed, ending):
    assert diagnosed((logs / "iommu-hang.log").read_text() + ending).causes == []


@pytest.mark.parametrize("ending", ["^C\n\n", "3: \n", "slurmstepd: error: *** JOB 8 ON desk CANCELLED AT 10:00 ***\n"])
def test_the_way_a_hung_job_was_stopped_does_not_hide_the_hang(logs, diagnosed, ending):
    assert diagnosed((logs / "iommu-hang.log").read_text() + ending).causes[0].area == "iommu"


def test_a_complaint_that_the_job_outlived_is_only_possible(diagnosed):
    assert diagnosed(MEMLOCK + "step 1 loss=2.3\n").causes[0].confidence == "possible"
    assert diagnosed("step 1 loss=2.3\n" + MEMLOCK).causes[0].confidence == "likely"
    assert diagnosed(MEMLOCK, "step 1 loss=2.3\n").causes[0].confidence == "likely"


def test_a_lost_peer_is_a_cause_only_when_nothing_else_explains_it(diagnosed):
    assert verdicts(diagnosed(RETRIES)) == [("network", "likely", ["gpu04"])]
    assert verdicts(diagnosed(RETRIES, MEMLOCK)) == [("memlock", "likely", ["gpu03"])]
    after_a_crash = diagnosed(OUT_OF_MEMORY + RETRIES)
    assert after_a_crash.causes == []
    assert signatures(after_a_crash.fallout) == ["network.retries_exceeded"]


def test_an_application_error_does_not_explain_what_came_before_it(diagnosed):
    assert diagnosed(RETRIES + OUT_OF_MEMORY).causes[0].area == "network"


def test_the_first_failure_leads(diagnosed):
    assert [cause.area for cause in diagnosed(MEMLOCK + SHM_FULL).causes] == ["memlock", "shm"]
    assert [cause.area for cause in diagnosed(SHM_FULL + MEMLOCK).causes] == ["shm", "memlock"]


def test_what_ended_the_job_outranks_what_slowed_it(logs, diagnosed):
    log = (logs / "sockets-over-infiniband.log").read_text() + SHM_FULL
    assert [cause.area for cause in diagnosed(log).causes] == ["shm", "rdma"]


def test_the_toolkit_is_not_blamed_for_the_driver_error_that_it_relays(diagnosed):
    log = "nvidia-container-cli: initialization error: nvml error: driver/library version mismatch: unknown.\n"
    assert [cause.area for cause in diagnosed(log).causes] == ["driver"]


def test_a_traceback_is_traced_to_its_host_through_its_rank(diagnosed):
    log = (
        "gpu01:1:1 [0] NCCL INFO comm 0x1 rank 0 nranks 2 cudaDev 0 busId 1 - Init START\n"
        "gpu02:1:1 [0] NCCL INFO comm 0x1 rank 1 nranks 2 cudaDev 0 busId 1 - Init START\n"
        "{}Call to ibv_reg_mr failed with error Cannot allocate memory\n"
    )
    assert diagnosed(log.format("[rank1]: ")).causes[0].hosts == ["gpu02"]
    assert diagnosed(log.format("")).causes[0].hosts == []


def test_the_head_of_a_traceback_is_not_unexplained_when_its_error_is_known(diagnosed):
    head = "Traceback (most recent call last):\n"
    diagnosis = diagnosed(head + "ValueError: ProcessGroupNCCL is only supported with GPUs, no GPUs found!\n")
    assert (verdicts(diagnosis), diagnosis.unexplained) == ([("driver", "possible", [])], None)
    assert diagnosis.collect
    assert diagnosed(head).unexplained.line == 1


def test_an_unknown_failure_is_admitted_with_its_first_error(diagnosed):
    diagnosis = diagnosed("Traceback (most recent call last):\nFlangeError: the flange is loose\nOSError: closed\n")
    assert diagnosis.causes == []
    assert (diagnosis.unexplained.line, diagnosis.unexplained.text) == (2, "FlangeError: the flange is loose")
    assert any("NCCL_DEBUG=INFO" in item for item in diagnosis.collect)


def test_what_was_seen_is_stated(logs):
    seen = diagnose([str(logs / "h200/duplicate-gpu.log")]).seen
    assert (seen.nccl_versions, seen.transports, seen.ranks) == (["2.28.9"], ["Socket"], 2)
    assert seen.hosts == [Host("gpu01", ranks=2, gpus=1)]
    assert not seen.initialised


@pytest.mark.parametrize(
    "line",
    [
        "NCCL INFO HINT: ACS may be enabled, which causes IBV_WC_LOC_PROT_ERR",
        "NCCL INFO Call to ibv_modify_qp failed with 110 Connection timed out, retrying 1/34 after 100 msec",
        "NCCL INFO NET/Plugin: Failed to find ncclNetPlugin_v8 symbol: undefined symbol: ncclNetPlugin_v8",
        "NCCL INFO dlvsym failed on ibv_reg_dmabuf_mr - undefined symbol version IBVERBS_1.12",
        "NCCL INFO [Service thread] Connection closed by localRank 0",
        "OSError: [Errno 12] Cannot allocate memory",
        "OSError: [Errno 28] No space left on device: '/scratch/checkpoint.pt'",
        "urllib3 NewConnectionError: Failed to establish a new connection: [Errno 101] Network is unreachable",
        "nvidia-nvswitch0: SXid (PCI:0000:05:00.0): 79, Non-fatal, Link 3",
        "NVRM: Xid (PCI:0000:3b:00): 13, pid=4711, Graphics Exception",
        "DMAR: [DMA Read NO_PASID] Request device [00:02.0] fault addr 0x7b800000 [fault reason 0x06]",
        "UESta: DLP- SDES- TLP- FCP- CmpltTO- MalfTLP- ECRC- UnsupReq- ACSViol-",
        "nvidia-peermem: module loaded; mlx5_core 0000:0c:00.0 ens1np0: Link up",
        "|   0  NVIDIA H200   On  | Volatile Uncorr. ECC |   DRAM Uncorrectable : 0",
    ],
)
def test_lookalikes_blame_nothing(diagnosed, line):
    assert diagnosed(line + "\n").causes == []


def test_a_node_that_is_named_like_a_pod_is_still_checked(diagnosed):
    (cause,) = diagnosed(SHM_FULL.replace("gpu05:9:9", "gpu-worker-1:48211:48230")).causes
    assert cause.next == "nodemend check --only shm -i 'gpu-worker-1,'"


def test_a_fault_in_the_jobs_environment_is_probed_there(logs):
    (cause,) = diagnose([str(logs / "h200/stub-ctypes.log")]).causes
    assert (cause.in_job, cause.next) == (True, "nodemend probe | python3 - --only container_runtime")


def test_the_version_that_pytorch_was_built_for_is_no_second_version(diagnosed):
    failure = "NCCL version 2.26.2+cuda12.2\nNCCL error in: x.cpp:1, unhandled system error, NCCL version 2.21.5\n"
    assert diagnosed(failure).causes == []
    assert diagnosed(failure, "NCCL version 2.21.5+cuda12.4\n").causes[0].area == "nccl"


def test_a_lost_peer_after_an_unknown_error_is_only_possible(diagnosed):
    diagnosis = diagnosed("ValueError: bad setting\n" + RETRIES)
    assert verdicts(diagnosis) == [("network", "possible", ["gpu04"])]
    assert diagnosis.unexplained.line == 1


@pytest.mark.parametrize(
    ("prefix", "hosts"),
    [
        ("Mar  3 10:00:01 gpu06 nvidia-smi[12]: ", ["gpu06"]),
        ("[1700000000.1] [gpu06:4711 :0] ", ["gpu06"]),
        ("2026-03-03T10:00:00Z ERROR launcher: ", []),
        ("[trainer.py:4711] ", []),
        ("[10:00:01] ", []),
    ],
)
def test_only_a_host_is_taken_for_a_host(diagnosed, prefix, hosts):
    assert diagnosed(prefix + "Failed to initialize NVML: Driver/library version mismatch\n").causes[0].hosts == hosts


def test_a_job_that_ran_on_this_machine_is_checked_without_ssh(diagnosed):
    line = f"{os.uname().nodename}:7:7 [0] ibvwrap.cc:262 NCCL WARN Call to ibv_reg_mr failed"
    assert diagnosed(line).causes[0].next == "nodemend check --only memlock"
