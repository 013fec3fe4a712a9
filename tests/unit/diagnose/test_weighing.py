"""One message, with and without the lines around it that change what it means."""

import pytest

OWN_ERROR = "ValueError: Attempting to unscale FP16 gradients.\n"
PROGRESS = "Epoch 1: 100%|##########| 500/500 [01:02<00:00,  8.01it/s]\n"
UNKNOWN = "nv-fabricmanager[911]: failed to read the topology file\n"
LOW_LIMIT = "libibverbs: Warning: RLIMIT_MEMLOCK is 32768 bytes.\n"


def verdicts(diagnosis):
    return [(cause.area, cause.confidence) for cause in diagnosis.causes]


@pytest.mark.parametrize(
    ("area", "warning"),
    [
        ("memlock", LOW_LIMIT),
        ("memlock", "slurmstepd: error: Can't propagate RLIMIT_MEMLOCK of 'unlimited' from submit host\n"),
        ("rdma", "libibverbs: Warning: couldn't open config directory '/etc/libibverbs.d'.\n"),
        ("container_runtime", "Failed to import from vllm._C with ImportError('libcuda.so.1: cannot open')\n"),
    ],
)
def test_a_warning_is_not_blamed_for_the_programs_own_error(diagnosed, area, warning):
    failure = "Traceback (most recent call last):\n"
    assert verdicts(diagnosed(warning + failure)) == [(area, "likely")]
    assert verdicts(diagnosed(warning + failure + OWN_ERROR)) == [(area, "possible")]


@pytest.mark.parametrize(
    ("area", "message"),
    [
        ("network", "RuntimeError: [gloo/transport/tcp/pair.cc:799] connect [127.0.1.1]:4711: Connection refused\n"),
        ("network", "NCCL WARN Net : Call to recv from 192.0.2.1<4711> failed : Connection timed out\n"),
        ("shm", "NCCL WARN Call to open failed: No such file or directory\n"),
        ("nccl", "NCCL WARN Message truncated : received 1024 bytes instead of 256\n"),
    ],
)
def test_what_a_dead_rank_can_cause_is_only_possible_after_an_error(diagnosed, area, message):
    assert verdicts(diagnosed(message)) == [(area, "likely")]
    assert verdicts(diagnosed(OWN_ERROR + message)) == [(area, "possible")]


@pytest.mark.parametrize(
    ("area", "subject", "reason"),
    [
        ("shm", "    sl = self._semlock = _multiprocessing.SemLock(", "OSError: [Errno 28] No space left on device"),
        ("memlock", "Open MPI failed an OFI Libfabric library call (fi_endpoint).", "  Error: Cannot allocate memory"),
        ("fabric_manager", "nvidia-fabricmanager.service - NVIDIA fabric manager service", "  Active: failed"),
        ("rdma", "libibverbs not found on the system.", "non-zero status: 3 building transport map failed"),
        (
            "rdma",
            "UCX  WARN  network device 'mlx5_0:1' is not available, please use one or more of: 'eth0'(tcp)",
            "UCX  ERROR no active messages transport: Destination is unreachable",
        ),
    ],
)
def test_a_message_spread_over_two_lines_needs_both(diagnosed, area, subject, reason):
    assert verdicts(diagnosed(f"{subject}\n{reason}\n")) == [(area, "likely")]
    assert not any(cause.firm for line in (subject, reason) for cause in diagnosed(line + "\n").causes)


def test_a_finished_loop_shows_that_the_job_went_on_but_loading_does_not(diagnosed):
    assert verdicts(diagnosed(LOW_LIMIT + PROGRESS)) == [("memlock", "possible")]
    assert verdicts(diagnosed(LOW_LIMIT + PROGRESS.replace("Epoch 1", "Loading shards"))) == [("memlock", "likely")]


def test_an_unknown_error_points_to_the_software_that_it_names(diagnosed):
    diagnosis = diagnosed(UNKNOWN)
    assert verdicts(diagnosis) == [("fabric_manager", "possible")]
    assert diagnosis.collect


@pytest.mark.parametrize("rest", [PROGRESS, "CUDA out of memory\n", "No devices were found\n"])
def test_a_hunch_yields_to_anything_known(diagnosed, rest):
    assert "fabric_manager" not in [cause.area for cause in diagnosed(UNKNOWN + rest).causes]


@pytest.mark.parametrize(("world", "asked"), [(2, False), (4, True)])
def test_other_hosts_output_is_asked_for_only_if_ranks_are_missing(diagnosed, world, asked):
    log = f"All distributed processes registered. Starting with {world} processes\n"
    log += "".join(f"desk:7{gpu}:7 [{gpu}] ibvwrap.cc:63 NCCL WARN Failed to open libibverbs.so\n" for gpu in (0, 1))
    assert any("another host" in item for item in diagnosed(log).collect) == asked


def test_an_unknown_error_deep_in_a_long_log_still_gives_a_hunch(diagnosed):
    start = "".join(f"gpu01:{pid}:1 [0] NCCL INFO Using network IB\n" for pid in range(60_000))
    assert verdicts(diagnosed(start + "OSError: cannot reach nv-fabricmanager\n")) == [("fabric_manager", "possible")]


@pytest.mark.parametrize(
    ("error", "area"),
    [
        ("ValueError: ProcessGroupNCCL is only supported with GPUs, no GPUs found!\n", "driver"),
        ("OSError: cannot reach nv-fabricmanager\n", "fabric_manager"),
    ],
)
def test_a_peer_lost_after_a_doubtful_error_does_not_displace_it(diagnosed, error, area):
    lost = "NCCL WARN socketStartConnect: Connect to 192.0.2.2<4711> failed : Software caused connection abort\n"
    assert verdicts(diagnosed(error + lost)) == [(area, "possible"), ("network", "possible")]


def test_an_ignored_exception_does_not_turn_a_survived_warning_into_a_cause(diagnosed):
    ignored = "Exception ignored in: <function Loader.__del__>\nTraceback (most recent call last):\n"
    assert verdicts(diagnosed(LOW_LIMIT + ignored + PROGRESS)) == [("memlock", "possible")]


def test_a_rule_under_the_last_message_does_not_hide_a_hang(logs, diagnosed):
    assert verdicts(diagnosed((logs / "iommu-hang.log").read_text() + "-" * 100 + "\n")) == [("iommu", "possible")]
