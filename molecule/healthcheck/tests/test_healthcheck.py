from contextlib import contextmanager

import pytest

from lab import wait_until
from support.cluster import slurm_state

LOW = "/etc/security/limits.d/low.conf"
METRICS = "/var/lib/prometheus/node-exporter/nodemend.prom"
# A stand-in for NHC, which is in no Debian release: its two functions that a check calls. As in NHC 1.4.3, `die`
# puts the message between single quotes and evaluates that.
STAND_IN = """\
die() { shift; eval echo "'die: $*'"; }
syslog() { :; }
. /etc/nhc/scripts/nodemend.nhc
check_nodemend
"""


def nhc(node):
    result = node.run("bash", stdin=STAND_IN, check=False)
    assert result.stderr == ""
    return result.stdout


@contextmanager
def fault(node, who="*"):
    node.put(LOW, f"{who} - memlock 64\n")
    try:
        yield
        assert node.read(LOW) == f"{who} - memlock 64\n", "a health check must not repair"
    finally:
        node.run(f"rm {LOW}")


@pytest.mark.on("slurm12", "slurm13")
def test_slurmd_drains_a_node_while_it_has_a_fault(node):
    with fault(node):
        wait_until(lambda: slurm_state(node, node.name)[0] == "drained", "the drain")
        assert slurm_state(node, node.name)[1].startswith("nodemend-health: memlock.pam: logins may lock only 64 KiB")
    wait_until(lambda: slurm_state(node, node.name)[0] == "idle", "the node's return")


@pytest.mark.on("slurm12")
def test_someone_elses_drain_is_neither_lifted_nor_renamed(node):
    node.run(f"scontrol update NodeName={node.name} State=DRAIN Reason=mine")
    with fault(node):
        assert node.run("env -i /usr/local/sbin/nodemend-health", check=False).rc == 1
    node.run("env -i /usr/local/sbin/nodemend-health")
    assert slurm_state(node, node.name) == ("drained", "mine")
    node.run(f"scontrol update NodeName={node.name} State=RESUME")


@pytest.mark.on("timer")
def test_the_timer_feeds_the_textfile_and_only_reports(node):
    node.wait_for(f"grep -qx 'nodemend_verdict 0' {METRICS}")
    with fault(node):
        node.wait_for(f"""grep -q 'id="memlock.pam",status="fault"' {METRICS}""")
        assert slurm_state(node, node.name) == ("idle", "none")


@pytest.mark.on("nhc")
def test_the_nhc_check_dies_on_a_fault_and_the_sites_checks_stay(node):
    assert node.read("/etc/nhc/nhc.conf") == "* || check_fs_mount_rw -f /\n* || check_nodemend\n"
    assert nhc(node) == ""
    with fault(node):
        assert nhc(node).startswith("die: check_nodemend: memlock.pam")
    with fault(node, "researcher"):
        assert nhc(node) == ""


@pytest.mark.on("nhc")
def test_quotes_in_a_message_neither_stop_nhc_nor_run_as_code(node):
    node.run("mv /usr/local/sbin/nodemend-health /tmp/real")
    try:
        said = "the host's driver'; touch /tmp/ran; echo 'is gone"
        node.put("/usr/local/sbin/nodemend-health", f'#!/bin/sh\necho "{said}"; exit 1\n', mode=0o755)
        assert nhc(node) == "die: check_nodemend: the hosts driver; touch /tmp/ran; echo is gone\n"
    finally:
        node.run("mv /tmp/real /usr/local/sbin/nodemend-health")
    assert (nhc(node), node.succeeds("test -e /tmp/ran")) == ("", False)
