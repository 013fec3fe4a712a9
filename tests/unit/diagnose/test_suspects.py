"""Who is named when the ranks that complain are not the ones at fault."""

import json
import random

import pytest
from click.testing import CliRunner

from nodemend.cli import nodemend
from nodemend.diagnose import diagnose, sieve, sources
from nodemend.run import from_log
from support import job_logs
from support.job_logs import LAUNCHERS, Job, timeouts

OF_A_RANK = [
    job_logs.silent_rank,
    job_logs.rank_behind,
    job_logs.rank_told_to_dump,
    job_logs.never_joined,
    job_logs.stuck_joining,
    job_logs.own_error,
    job_logs.first_by_time,
    job_logs.node_fault,
]
OF_A_HOST = [job_logs.dead_port, job_logs.dead_process, job_logs.missing_adapter, job_logs.on_sockets]
CANCELLED = "slurmstepd: error: *** JOB 8 ON gpu001 CANCELLED AT 2026-03-03T10:00:00 DUE TO TIME LIMIT ***"
CLOSED = "gpu001:5000:5070 [0] socket.cc:50 NCCL WARN Connection closed by remote peer gpu003<81>"
LAGGING = "\t     [5] finished collective #811, but didn't join collective #812 (count from 1)"
GAVE_UP = "failure detected by watchdog at work sequence id: 812 PG status: last enqueued work: 812"
SHAPES = [(2, 1), (3, 1), (4, 2), (16, 8), (24, 4), (64, 8)]


def named(diagnosis):
    return [(suspect.host, suspect.rank, suspect.device) for suspect in diagnosis.suspects]


def assert_found(diagnosed, fault, job, culprit):
    rank = culprit if fault in OF_A_RANK or job.per_host == 1 else None
    device = "mlx5_1" if fault in (job_logs.dead_port, job_logs.missing_adapter) else None
    found = named(diagnosed(job.text(fault(job, culprit))))
    assert found in ([(job.host(culprit), rank, device)], [(job.host(culprit), culprit, device)]), (job, culprit)


@pytest.mark.parametrize(
    ("log", "suspect", "causes"),
    [
        ("dead-port", ("gpu02", 1, "mlx5_1"), [("network", ["gpu02"])]),
        ("silent-rank", ("gpu03", 2, None), []),
        ("missing-adapter", ("gpu02", 1, "mlx5_1"), [("rdma", ["gpu02"])]),
        ("node-failure", ("gpu02", None, None), [("slurmd", ["gpu02"])]),
    ],
)
def test_the_host_that_complains_is_not_the_one_named(logs, log, suspect, causes):
    path = str(logs / f"culprits/{log}.log")
    diagnosis = diagnose([path])
    assert named(diagnosis) == [suspect]
    assert [(cause.area, cause.hosts) for cause in diagnosis.causes] == causes
    assert not diagnosis.healthy
    assert list(from_log.suspects([path], ["gpu01", "gpu02", "gpu03"], chosen_by_user=False).areas) == [suspect[0]]


@pytest.mark.parametrize("fault", OF_A_RANK + OF_A_HOST)
def test_a_culprit_is_found_under_each_launcher(diagnosed, fault):
    chance = random.Random(fault.__name__)
    for launcher in LAUNCHERS:
        # These stamp every line with the same time.
        if fault is not job_logs.first_by_time or launcher not in ("kubectl", "journald"):
            job = Job(*chance.choice(SHAPES), launcher)
            assert_found(diagnosed, fault, job, chance.choice(job.ranks))


@pytest.mark.parametrize("fault", OF_A_RANK + OF_A_HOST)
def test_a_culprit_is_found_at_either_end_of_the_smallest_job_and_within_the_largest(diagnosed, fault):
    for size, per_host, culprit in [(2, 1, 0), (2, 1, 1), (1024, 8, 1023), (1024, 1, 700)]:
        assert_found(diagnosed, fault, Job(size, per_host, "srun"), culprit)


@pytest.mark.parametrize("fault", [job_logs.silent_rank, job_logs.dead_port, job_logs.first_by_time])
def test_a_file_for_each_rank_gives_the_same_answer(diagnosed, fault):
    job = Job(12, 4)
    phases = fault(job, 6)
    files = [job.text([[line for line in phase if line[0] == rank] for phase in phases]) for rank in job.ranks]
    assert named(diagnosed(*files)) == named(diagnosed(job.text(phases))) != []


def test_a_rank_of_a_one_host_job_is_named(diagnosed):
    job = Job(8, 8)
    assert named(diagnosed(job.text(job_logs.silent_rank(job, 5)))) == [("gpu001", 5, None)]


def test_another_nccl_is_odd_only_against_a_majority(diagnosed):
    three, two = Job(6, 2), Job(4, 2)
    assert named(diagnosed(three.text(job_logs.other_nccl(three, 2)))) == [("gpu002", None, None)]
    assert named(diagnosed(two.text(job_logs.other_nccl(two, 2)))) == []


def test_a_host_on_another_link_layer_is_odd(diagnosed):
    job = Job(6, 2)
    lines = job.text(job.start()).splitlines(keepends=True)
    log = "".join(
        line.replace("/IB ", "/RoCE ").replace("NET/RoCE", "NET/IB") if "gpu002" in line else line for line in lines
    )
    assert named(diagnosed(log)) == [("gpu002", None, None)]


def test_a_silent_host_is_one_suspect(diagnosed):
    job = Job(32, 8)
    assert named(diagnosed(job.text([*job.start(), timeouts(job, job.elsewhere(9))]))) == [("gpu002", None, None)]


def test_a_host_that_only_complains_is_named_when_nobody_else_does(diagnosed):
    job = Job(8, 2)
    errors = [job.retries(2, peer, "mlx5_3") for peer in (0, 4, 6)]
    assert named(diagnosed(job.text([*job.start(), errors]))) == [("gpu002", None, "mlx5_3")]


def test_two_dead_ports_are_both_named(diagnosed):
    job = Job(16, 1)
    errors = [job.retries(dead + side, dead) for dead in (3, 9) for side in (-1, 1)]
    assert [host for host, *_ in named(diagnosed(job.text([*job.start(), errors])))] == ["gpu004", "gpu010"]


def test_a_rank_is_named_without_nccls_lines_and_its_host_only_if_srun_gives_it(diagnosed):
    job = Job(8, 4, "srun")
    log = job.text([timeouts(job, job.others(5))])
    assert named(diagnosed(log)) == [(None, 5, None)]
    assert named(diagnosed(log + "srun: error: gpu002: task 5: Terminated\n")) == [("gpu002", 5, None)]


def test_smaller_communicators_do_not_renumber_the_ranks(diagnosed):
    job = Job(16, 4)
    groups = [job.comm(rank, stage, size=4) for rank in job.ranks for stage in ("START", "COMPLETE")]
    waiting = timeouts(job, job.others(9))
    assert named(diagnosed(job.text([groups, *job.start(), groups, waiting]))) == [("gpu003", 9, None)]
    assert [host for host, *_ in named(diagnosed(job.text([groups, waiting])))] in ([], [None])


@pytest.mark.parametrize(
    ("line", "suspects"),
    [
        ("srun: error: Node failure on gpu[002-003]", ["gpu002", "gpu003"]),
        ("  Remote daemon: [[4711,0],1] on node gpu003", ["gpu003"]),
        ("The node with node id: 5a and address: 10.0.0.12 and node name: x has been marked dead because", ["gpu002"]),
        ("RuntimeError: [Rank 0]: Ranks 5 failed to pass monitoredBarrier in 10000 ms", ["gpu003"]),
        ("\t - To our best knowledge, ranks [4, 5] are the lagging ranks that caused this timeout.", ["gpu003"]),
        (LAGGING, ["gpu003"]),
        (f"[PG ID 0 PG GUID 0(default_pg) Rank 0] {GAVE_UP}\n{LAGGING}", ["gpu003"]),
        (f"[PG ID 1 PG GUID 7 Rank 0] {GAVE_UP}\n{LAGGING}", []),
        (LAGGING.replace("[5]", "[1, 2, 3, 4, 5, 6, 7]"), []),
        ("\t   - [5] joined but didn't finish collective #811 (count from 1)", []),
        ("srun: error: gpu004: task 7: Segmentation fault (core dumped)", ["gpu004"]),
        ("mpirun noticed that process rank 2 with PID 0 on node gpu002 exited on signal 9 (Killed).", ["gpu002"]),
        (
            "[rank0]: RuntimeError: [gloo/transport/tcp/pair.cc:534] Connection closed by peer [10.0.0.14]:81",
            ["gpu004"],
        ),
        ("gpu001:5000:5070 [0] socket.cc:50 NCCL WARN Connection closed by remote peer gpu003-ib0<81>", ["gpu003"]),
        ("gpu001:5000:5070 [0] socket.cc:50 NCCL WARN Connect to 10.0.0.12<81> failed : No route to host", ["gpu002"]),
        ("gpu001:5000:5070 [0] socket.cc:50 NCCL WARN Connect to 127.0.0.1<81> failed : Connection refused", []),
        ("gpu001:5000:5070 [0] socket.cc:50 NCCL WARN Connection closed by remote peer gpu001.example.org<81>", []),
        ("slurmstepd: error: *** JOB 8 ON gpu001 CANCELLED AT 2026-03-03T10:00:00 DUE TO NODE FAILURE ***", []),
        ("srun: error: gpu001: task 0: Aborted", []),
        ("srun: error: gpu003: task 4: Killed\nsrun: error: gpu001: task 0: Terminated", ["gpu003"]),
        ("srun: error: gpu001: task 0: Exited with exit code 1\nsrun: error: gpu003: task 4: Killed", []),
        (f"{CANCELLED}\nsrun: error: gpu003: task 4: Killed", []),
        (f"{CANCELLED}\n{CLOSED}", []),
        (f"{CLOSED}\n{CANCELLED}", ["gpu003"]),
        ("slurmstepd: error: Detected 1 oom_kill event\nsrun: error: gpu003: task 4: Out Of Memory", ["gpu003"]),
        (
            "[W socket.cpp:663] [c10d] The client socket has failed to connect to [gpu001]:29500 "
            "(errno: 101 - Network is unreachable).",
            [],
        ),
        (CLOSED.replace("gpu003", "999.0.0.1"), []),
        (CLOSED.replace("gpu003", "0.0.0.0"), []),
        (CLOSED.replace("gpu003", "::ffff:127.0.0.1"), []),
        ("srun: error: Node failure on gpu[1-99999999]", []),
        ("srun: error: Node failure on -oOption", []),
    ],
)
def test_each_programs_way_of_naming_a_peer(diagnosed, line, suspects):
    job = Job(8, 2)
    assert [suspect.host for suspect in diagnosed(job.text(job.start()) + line + "\n").suspects] == suspects


@pytest.mark.parametrize("hosts", ["gpu[02-03]", "gpu02,gpu03"])
def test_each_of_several_lost_nodes_is_checked(diagnosed, hosts):
    (cause,) = diagnosed(f"srun: error: Node failure on {hosts}\n").causes
    assert cause.next == "nodemend check --only slurmd -i 'gpu02,gpu03,'"


@pytest.mark.parametrize("per_host", [1, 4])
@pytest.mark.parametrize("others_time_out", [False, True])
def test_a_rank_that_never_joined_is_named_by_a_release_without_init_start(diagnosed, per_host, others_time_out):
    job = Job(8, per_host)
    phases = [job.start()[0], [job.comm(rank, "COMPLETE") for rank in job.others(7)]]
    if others_time_out:
        phases += [job.start()[-1], timeouts(job, job.others(7))]
    assert named(diagnosed(job.text(phases))) == [(job.host(7), 7, None)]


def test_an_excerpt_that_lacks_a_rank_altogether_names_nobody(diagnosed):
    job = Job(8, 4)
    assert diagnosed(job.text([[job.comm(rank, "COMPLETE") for rank in job.others(7)]])).suspects == []


def test_no_rank_is_lost_among_a_long_logs_channel_lines(diagnosed, monkeypatch):
    monkeypatch.setattr(sources, "CHUNK", 8000)
    monkeypatch.setattr(sieve, "THOROUGH_LINES", 20)
    monkeypatch.setattr(sieve, "IDLE_MATCHES", 50)
    job = Job(64, 4)
    channel = "NCCL INFO Channel 00/0 : 0[0] -> 8[0] [send] via NET/IB/0/GDRDMA"
    phases = [[*[job.nccl(rank, channel)] * 20, job.comm(rank, "COMPLETE")] for rank in job.ranks]
    assert [host.ranks for host in diagnosed(job.text([job.start()[0], *phases])).seen.hosts] == [4] * 16


def test_a_rank_that_enqueued_less_is_behind(diagnosed):
    job = Job(4, 1)
    log = job.text([*job.start(), timeouts(job, job.ranks)])
    assert named(diagnosed(log.replace("enqueued NCCL work: 8814", "enqueued NCCL work: 8811"))) == [
        ("gpu003", 2, None)
    ]
    assert named(diagnosed(log.replace("enqueued NCCL work: 8814", "enqueued NCCL work: -1"))) == []


@pytest.mark.parametrize(("seconds", "hosts"), [((300, 300, 0, 301), ["gpu003"]), ((10, 20, 0, 30), [])])
def test_a_fault_of_all_began_where_it_clearly_came_first(diagnosed, seconds, hosts):
    job = Job(4, 1)
    error = "RuntimeError: CUDA error: uncorrectable ECC error encountered"
    errors = [job.torch(rank, error, second) for rank, second in enumerate(seconds)]
    assert [host for host, *_ in named(diagnosed(job.text([*job.start(), errors])))] == hosts


@pytest.mark.parametrize("network", ["10.1.0", "10.2.0"])
def test_a_host_is_known_by_the_addresses_of_its_sockets(diagnosed, network):
    job = Job(3, 1)
    using = "NCCL INFO NET/Socket : Using [0]eth0:10.1.0.{0}<0> [1]eth1:10.2.0.{0}<0>"
    error = f"socket.cc:50 NCCL WARN Connect to {network}.2<81> failed : No route to host"
    lines = [[job.nccl(rank, using.format(rank + 1)) for rank in job.ranks], [job.nccl(0, error), job.nccl(2, error)]]
    assert [host for host, *_ in named(diagnosed(job.text(lines)))] == ["gpu002"]


def test_a_host_on_sockets_is_odd_though_no_line_names_the_network(diagnosed):
    job = Job(3, 1)
    adapters = [line for rank in (0, 2) for line in job.setup(rank)[:-1]]
    sockets = job.nccl(1, "NCCL INFO NET/Socket : Using [0]eth0:10.0.0.12<0>")
    assert [host for host, *_ in named(diagnosed(job.text([adapters, [sockets]])))] == ["gpu002"]


def test_a_connection_that_was_retried_at_the_start_of_a_good_job_names_nobody(diagnosed):
    job = Job(3, 1)
    retry = job.nccl(0, "NCCL INFO socketPollConnect: connect to 10.0.0.12<81> returned No route to host, retrying")
    diagnosis = diagnosed(job.text([job.start()[0], [retry], *job.start()[1:]]))
    assert (diagnosis.suspects, diagnosis.healthy) == ([], True)


def test_a_secret_in_place_of_a_name_is_in_no_suspect_and_no_command(diagnosed):
    secret = "hf_" + "aB3d" * 9
    diagnosis = diagnosed(f"srun: error: Node failure on {secret}\n")
    assert diagnosis.suspects
    assert secret not in repr((diagnosis.suspects, diagnosis.causes[0].next, diagnosis.collect))


WITHOUT_AN_ODD_ONE = {
    "healthy": lambda job: job.start(),
    "all time out": lambda job: [*job.start(), timeouts(job, job.ranks)],
    "one times out first": lambda job: [*job.start(), job.timeout(1, second=0) + timeouts(job, job.others(1))],
    "torchrun ends the rest": lambda job: [*job.start(), timeouts(job, job.ranks[:: job.per_host + 1])],
    "a ring of complaints": lambda job: [*job.start(), [job.retries(rank, job.next_host(rank)) for rank in job.ranks]],
    "all lose each other": lambda job: [*job.start(), [job.closed(rank, job.next_host(rank)) for rank in job.ranks]],
    "all fail alike": lambda job: [*job.start(), [job.torch(rank, "FlangeError: loose") for rank in job.ranks]],
    "all run out of memory": lambda job: [
        *job.start(),
        [job.torch(rank, "CUDA out of memory", rank) for rank in job.ranks],
        [job.closed(job.next_host(0), 0)],
    ],
    "all wait to join": lambda job: job.start()[:2],
    "one host's log": lambda job: [[line for line in phase if line[0] < job.per_host] for phase in job.start()[:2]],
    "half on sockets": lambda job: [
        job.setup(rank, job_logs.ADAPTERS if rank < job.size // 2 else ()) for rank in job.ranks
    ],
    "an adapter for each rank": lambda job: [job.setup(rank, [f"mlx5_{rank}"]) for rank in job.ranks[1:]],
    "an error that was outlived": lambda job: [
        [(0, "[rank0]: UploadError: no answer")],
        *job.start(),
        timeouts(job, job.ranks),
    ],
    "Ray hides repeats": lambda job: [
        *job.start(),
        timeouts(job, job.others(3)),
        [(0, "Watchdog [repeated 2x across cluster]")],
    ],
}


@pytest.mark.parametrize("story", WITHOUT_AN_ODD_ONE)
@pytest.mark.parametrize("shape", [(8, 2), (64, 8)])
def test_with_no_odd_one_out_nobody_is_named(diagnosed, story, shape):
    job = Job(*shape, "srun")
    assert diagnosed(job.text(WITHOUT_AN_ODD_ONE[story](job))).suspects == []


def test_two_hosts_that_cannot_reach_each_other_have_no_odd_one_out(diagnosed):
    job = Job(2, 1)
    diagnosis = diagnosed(job.text([*job.start(), [job.retries(0, 1), job.retries(1, 0)]]))
    assert (diagnosis.suspects, diagnosis.causes[0].then) == ([], "nodemend fabric -i 'gpu001,gpu002,'")


def test_an_hour_between_two_hosts_clocks_is_no_lead(diagnosed):
    log = "2026-03-03 {}:00:00 gpu0{}:7:7 [0] init.cc:1 NCCL WARN Something new\n"
    assert diagnosed(log.format("09", 1) + log.format(10, 2)).suspects == []


def test_the_programs_own_error_is_placed_but_sends_nobody_to_repair_that_host(diagnosed, tmp_path):
    job = Job(8, 2)
    log = job.text([*job.start(), [job.torch(5, "CUDA out of memory")], timeouts(job, job.others(5))])
    assert named(diagnosed(log)) == [("gpu003", 5, None)]
    assert from_log.suspects([str(tmp_path / "job0.log")], ["gpu003"], chosen_by_user=False).areas == {}


def test_a_suspect_that_cannot_be_checked_is_no_all_clear(diagnosed, tmp_path):
    job = Job(4, 1)
    (suspect,) = diagnosed(job.text([[job.retries(0, 1), job.retries(2, 1)]])).suspects
    assert (suspect.host, "10.0.0.12" in suspect.why) == (None, True)
    assert from_log.suspects([str(tmp_path / "job0.log")], ["gpu001", "gpu003"], chosen_by_user=False).incomplete


def test_each_format_shows_the_suspect(logs):
    def run(form):
        return CliRunner().invoke(nodemend, ["diagnose", str(logs / "culprits/dead-port.log"), "--format", form]).stdout

    why = "gpu01 and gpu03 could not reach it"
    assert json.loads(run("json"))["suspects"] == [{"host": "gpu02", "rank": 1, "device": "mlx5_1", "why": why}]
    assert all(f"gpu02, rank 1, mlx5_1: {why}" in run(form) for form in ("table", "markdown"))
    assert "nodemend check --only network,rdma -i 'gpu02,'" in run("table")


def torchrun_summary(job, rank, code, bystander_code=None):
    def entry(number, rank, code):
        return [
            f"[{number}]:",
            "  time      : 2026-03-03_10:00:00",
            f"  host      : {job.host(rank)}",
            f"  rank      : {rank} (local_rank: {rank % job.per_host})",
            f"  exitcode  : {code} (pid: {job.pid(rank)})",
            "  error_file: <N/A>",
        ]

    others = entry(1, rank ^ 1, bystander_code) if bystander_code else ["  <NO_OTHER_FAILURES>"]
    summary = ["Failures:", *others, "-" * 60, "Root Cause (first observed failure):", *entry(0, rank, code), "=" * 60]
    return [(rank, line) for line in summary]


@pytest.mark.parametrize("launcher", LAUNCHERS)
@pytest.mark.parametrize("with_nccl_info", [False, True])
@pytest.mark.parametrize("code", [-11, -9])
def test_the_worker_that_torchrun_saw_crash(diagnosed, launcher, with_nccl_info, code):
    job = Job(8, 2, launcher)
    waiting = [line for rank in job.elsewhere(5) for line in job.timeout(rank)]
    aborted = [torchrun_summary(job, rank, -6) for rank in (0, 2, 6)]
    phases = [*(job.start() if with_nccl_info else []), torchrun_summary(job, 5, code, -15), waiting, *aborted]
    assert named(diagnosed(job.text(phases))) == [("gpu003", 5, None)]


@pytest.mark.parametrize(
    "endings",
    [
        pytest.param([(1, -11), (3, -11), (5, -11)], id="all crash, with the same pid"),
        pytest.param([(1, 1), (3, 1, -9), (5, 1)], id="torchrun kills a bystander"),
        pytest.param([(1, 1), (3, -9), (5, 1)], id="killed once another has ended"),
        pytest.param([(1, -6), (3, 1), (5, -15)], id="no crash"),
    ],
)
def test_torchruns_summaries_with_no_odd_one_out(diagnosed, endings):
    job = Job(6, 2)
    assert named(diagnosed(job.text([*job.start(), *(torchrun_summary(job, *each) for each in endings)]))) == []
