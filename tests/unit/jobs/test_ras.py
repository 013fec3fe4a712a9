"""NCCL's RAS, against a stand-in for its server on the loopback."""

import json
import os
import signal
import socket
import subprocess
import sys

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.jobs import ras, ras_status
from support import stand_in_ras
from support.slurm_jobs import job
from support.stand_in_ras import as_json, as_text, communicator

#: No real job on the machine that runs the tests has this id.
OURS = job(numbers=[f"9{os.getpid():09}"])
FORMS = pytest.mark.parametrize("form", ["json", "text"])


def ranks(*counts):
    return {rank: (f"192.0.2.{rank // 2 + 1}", count) for rank, count in enumerate(counts)}


def compared(first, second):
    found = ras_status.compare(ras_status.parse(first), ras_status.parse(second), 5)
    return found.state, [(each.address, each.rank) for each in found.laggards]


@FORMS
@pytest.mark.parametrize(
    ("first", "second", "state", "laggards"),
    [
        ((9, 9, 8, 9), (9, 9, 8, 9), "stuck", [("192.0.2.2", 2)]),
        ((9, 0), (9, 0), "stuck", [("192.0.2.1", 1)]),
        ((9, 9, 9, 9, 8, 8), (9, 9, 9, 9, 8, 8), "stuck", [("192.0.2.3", 4), ("192.0.2.3", 5)]),
        ((9, 8, 8, 8), (9, 8, 8, 8), "stuck", []),
        ((9, 9, 8, 9), (19, 19, 18, 19), "moving", []),
        ((9, 9, 8, 9), (9, 9, 9, 9), "moving", []),
        ((9, 9, 9, 9), (9, 9, 9, 9), "level", []),
        ((9, 8, 9, None), (9, 8, 9, None), "stuck", [("192.0.2.2", 3)]),
        ((9, 9, 9, None), (9, 9, 9, 9), "moving", []),
    ],
)
def test_only_what_stands_still_is_believed(form, first, second, state, laggards):
    report = as_text if form == "text" else lambda each: as_json(communicator(each))
    assert compared(report(ranks(*first)), report(ranks(*second))) == (state, laggards)


def test_a_rank_that_waits_for_another_is_not_blamed_and_ranks_have_the_jobs_numbers():
    def group(name, **counts):
        return communicator({int(rank[1]): ("192.0.2.1", count) for rank, count in counts.items()}, name)

    world = group("0x1", r0=1, r1=1, r2=1, r3=1)
    report = as_json(group("0x2", r0=6, r2=5), group("0x3", r2=8, r3=7), world)
    assert compared(report, report) == ("stuck", [("192.0.2.1", 3)])


@pytest.mark.parametrize("text", ["", "HTTP/1.1 400", "{}", '{"communicators": [1]}', "{", as_text(ranks(1, 1))[:300]])
def test_what_is_no_report_is_refused(text):
    with pytest.raises(ValueError, match=r"\w"):
        ras_status.parse(text)


@pytest.fixture
def serve(monkeypatch):
    """Start a process of a job, on a port that this test holds."""
    monkeypatch.setattr(ras, "INTERVAL", 0.01)
    started = []

    def start(counts, form="json", number=OURS.numbers[0], growth=0):
        scene = json.dumps([[address, count, growth] for address, count in ranks(*counts).values()])
        environment = {"SLURM_JOB_ID": number, "NCCL_RAS_ADDR": f"127.0.0.1:{reserved.getsockname()[1]}"}
        argv = [sys.executable, stand_in_ras.__file__, form, scene]
        started.append(subprocess.Popen(argv, env=environment, stdout=subprocess.PIPE))
        assert started[-1].stdout.readline() == b"ready\n"
        return started[-1]

    with socket.socket() as reserved:
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        reserved.bind(("127.0.0.1", 0))
        yield start
    for process in started:
        process.kill()
        process.communicate()


@FORMS
@pytest.mark.parametrize(("growth", "state", "behind"), [(0, "stuck", [1]), (3, "moving", [])])
def test_the_job_is_asked_twice(serve, form, growth, state, behind):
    serve((9, 8, 9, 9), form, growth=growth)
    found = ras.ask(OURS)
    assert (found.state, [each.rank for each in found.laggards]) == (state, behind)


def test_another_job_on_the_same_port_is_not_believed(serve):
    serve((1, 9, 9, 9), number="1")
    assert ras.ask(OURS).state == "silent"
    serve((9, 9, 9, 8))
    for _ in range(5):
        assert [each.rank for each in ras.ask(OURS).laggards] == [3]


def test_a_port_that_never_answers_is_given_up(serve, monkeypatch):
    monkeypatch.setattr(ras, "_PATIENCE", 0.5)
    serve((9, 9)).send_signal(signal.SIGSTOP)
    assert ras.ask(OURS).state == "silent"


def test_an_endless_report_is_given_up(serve, monkeypatch):
    monkeypatch.setattr(ras, "_LARGEST_REPORT", 500)
    serve((9, 9))
    assert "larger than" in ras.ask(OURS).summary
