"""The short cuts that a long log takes, made to start early."""

import gzip
import multiprocessing
import os
import random

import pytest

from nodemend.diagnose import phrases, sieve, sources
from support import job_logs
from support.job_logs import Job

FAILURE = "gpu099:7:7 [0] misc/ibvwrap.cc:9 NCCL WARN Call to ibv_reg_mr failed with error Cannot allocate memory\n"
JOB = Job(64, 4, "srun")
# Every rank goes on making groups of four, which tells nothing new.
GROUPS = [line for rank in JOB.ranks for line in (*JOB.setup(rank)[1:2], JOB.comm(rank, "COMPLETE", size=4))]


@pytest.fixture(autouse=True, params=[1, 2], ids=["one core", "two cores"])
def short_cuts(request, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(request.param)))
    monkeypatch.setattr(sources, "CHUNK", 8000)
    for name, value in {"THOROUGH_LINES": 20, "IDLE_MATCHES": 100, "ROUTINE_LINES": 500}.items():
        monkeypatch.setattr(sieve, name, value)


@pytest.mark.parametrize(
    "fault",
    [job_logs.silent_rank, job_logs.rank_behind, job_logs.dead_port, job_logs.own_error, job_logs.first_by_time],
)
def test_a_culprit_is_found_after_many_repeats(diagnosed, fault):
    phases = fault(JOB, 37)
    diagnosis = diagnosed(JOB.text([*phases[:4], *[GROUPS] * 12, *phases[4:]]))
    assert [suspect.host for suspect in diagnosis.suspects] == [JOB.host(37)]


@pytest.mark.parametrize("fault", [job_logs.on_sockets, job_logs.missing_adapter, job_logs.other_nccl])
def test_a_host_that_starts_late_among_repeats_is_compared_too(diagnosed, fault):
    def of(phase, late):
        return [line for line in phase if (JOB.host(line[0]) == JOB.host(37)) == late]

    phases, repeats = fault(JOB, 37)[:3], [of(GROUPS, False)] * 12
    diagnosis = diagnosed(JOB.text([*(of(each, False) for each in phases), *repeats, of(phases[0], True), *repeats]))
    assert [suspect.host for suspect in diagnosis.suspects] == [JOB.host(37)]
    assert len(diagnosis.seen.hosts) == 16


def test_a_flood_of_routine_errors_is_sampled_and_hides_no_fault(diagnosed, monkeypatch):
    read = []
    line_at = sieve.line_at
    monkeypatch.setattr(sieve, "line_at", lambda *place: read.append(None) or line_at(*place))
    flood = "".join(f"DataError: sample {number} is unreadable\n" for number in range(20_000))
    (cause,) = diagnosed(flood + FAILURE + flood).causes
    assert (cause.hosts, cause.evidence[0].line) == (["gpu099"], 20_001)
    assert len(read) < 5000


def test_what_precedes_damage_is_read_to_its_end(diagnosed):
    noise = random.Random(0).randbytes(60_000).hex("\n", 40)
    diagnosis = diagnosed(gzip.compress(f"{noise}\n{FAILURE}{noise[:9000]}".encode())[:-100])
    assert (diagnosis.causes[0].hosts, diagnosis.incomplete) == (["gpu099"], True)
    assert multiprocessing.active_children() == []


def test_nothing_is_lost_when_a_worker_dies(diagnosed, monkeypatch):
    parent, in_chunk = os.getpid(), phrases.Phrases.in_chunk

    def dying(self, chunk, search):
        if os.getpid() != parent and b"gpu099" in chunk:
            os._exit(1)
        return in_chunk(self, chunk, search)

    monkeypatch.setattr(phrases.Phrases, "in_chunk", dying)
    filler = "nothing to see\n" * 10_000
    diagnosis = diagnosed(filler + FAILURE + filler + FAILURE.replace("099", "100"))
    assert (diagnosis.causes[0].hosts, diagnosis.seen.lines) == (["gpu099", "gpu100"], 20_002)


def test_a_log_is_read_where_no_process_may_be_started(diagnosed, monkeypatch):
    def refused():
        raise BlockingIOError("Resource temporarily unavailable")

    monkeypatch.setattr(os, "fork", refused)
    assert diagnosed("nothing to see\n" * 10_000 + FAILURE).causes[0].hosts == ["gpu099"]
