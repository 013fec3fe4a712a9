"""A node's logs, cut to one job."""

import gzip
import os
import time

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.jobs import node_logs
from ansible_collections.nodemend.gpu.plugins.module_utils.node import Clock
from support.slurm_jobs import job

#: 2026-07-01 12:00:00 UTC.
NOON = 1782907200
JOB = job(start=NOON, end=NOON + 600)


@pytest.fixture(autouse=True)
def in_berlin(monkeypatch, node):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        node.clock = lambda: Clock(NOON + 1000, 5000, 5000, 0.01)
        yield
    time.tzset()


def log(node, title):
    found = next(each for each in node_logs.during(node, JOB, "n1") if each.name == title)
    return found.problem or [line.split(": ", 1)[1] for line in found.text.splitlines()]


def test_slurmds_file_gives_this_jobs_lines_in_the_nodes_own_time_zone(node):
    node.put("/etc/slurm/slurm.conf", "SlurmdLogFile=/var/log/slurmd-%n.log\n")
    lines = [
        "[2026-07-01T12:01:00.000] two hours early",
        "[2026-07-01T14:01:00.000] [7.0] ours",
        "[2026-07-01T14:01:00.000] [77.batch] another's step",
        "[2026-07-01T14:01:00.000] error: [job 8] prolog failed",
        "[2026-07-01T14:01:00.000] launch task StepId=8.0 request",
        "[2026-07-01T14:01:00.000] error: JobId=8 failed",
        "[2026-07-01T12:02:00+00:00] nobody's",
        "[2026-07-01T14:11:00.000] late",
    ]
    node.put("/var/log/slurmd-n1.log", "\n".join(lines))
    os.utime(node.file("/var/log/slurmd-n1.log"), (NOON + 900, NOON + 900))
    assert log(node, "slurmd log") == ["[7.0] ours", "nobody's"]


def test_a_rotated_file_is_read_too(node):
    node.put("/etc/slurm/slurm.conf", "SlurmdLogFile=/var/log/slurmd.log\n")
    node.put("/var/log/slurmd.log", "")
    node.file("/var/log/slurmd.log.2.gz").write_bytes(gzip.compress(b"[2026-07-01T14:01:00.000] rotated\n"))
    os.utime(node.file("/var/log/slurmd.log.2.gz"), (NOON + 900, NOON + 900))
    assert log(node, "slurmd log") == ["rotated"]


def test_times_in_another_format_are_not_taken_for_an_empty_log(node):
    node.put("/etc/slurm/slurm.conf", "SlurmdLogFile=/var/log/slurmd.log\n")
    node.put("/var/log/slurmd.log", "[Jul  1 14:01:00] error\n")
    os.utime(node.file("/var/log/slurmd.log"), (NOON + 900, NOON + 900))
    assert "LogTimeFormat" in log(node, "slurmd log")


def test_the_journal_has_the_kernels_lines_from_before_a_reboot(node):
    node.mkdir("/run/systemd/system")
    node.clock = lambda: Clock(NOON + 1000, 50, 50, 0.01)
    lines = [(-60, "old"), (60, "NVRM: Xid"), (61, "Memory cgroup out of memory: Killed process 5"), (900, "new")]
    node.answer("journalctl", "".join(f"{NOON + when}.000001 gpu01 kernel: {text}\n" for when, text in lines))
    assert log(node, "kernel log") == ["NVRM: Xid"]


def test_dmesg_is_dated_by_the_boot(node):
    node.answer("dmesg", "[ 3900.000000] before\n[ 4100.000000] during\n[ 4700.000000] after\n")
    assert log(node, "kernel log") == ["during"]
    node.clock = lambda: Clock(NOON + 1000, 50, 50, 0.01)
    assert "has booted since" in log(node, "kernel log")


def test_a_flood_keeps_its_two_ends(node, monkeypatch):
    monkeypatch.setattr(node_logs, "KEPT_LINES", 2)
    node.answer("dmesg", "".join(f"[ 4100.0] line {number}\n" for number in range(9)))
    assert log(node, "kernel log") == ["line 0", "line 1", "line 7", "line 8"]
    assert "5 lines in the middle were left out" in [each.problem for each in node_logs.during(node, JOB, "n1")]
