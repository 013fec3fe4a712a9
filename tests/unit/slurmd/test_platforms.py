"""Where Slurm's configuration is on each platform. A library here is a stand-in that holds the real one's strings."""

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Status
from ansible_collections.nodemend.gpu.plugins.module_utils.node import Result
from ansible_collections.nodemend.gpu.plugins.module_utils.system import host, slurm
from support import memlock
from support.slurmd import CLUSTER, CONF, PID, daemon, healthy

PROPAGATION, REAL = "memlock.propagation", "/shared/slurm/etc/slurm.conf"


def built_from_source(node, library="/shared/sw/lib/slurm/libslurmfull.so"):
    """With a correct file left behind by a package, and the real one at fault."""
    healthy(node)
    node.put(REAL, CLUSTER)
    if library:
        node.put(library, f"\x7fELF\0%s/slurm.conf\0/run/slurm/conf/slurm.conf\0{REAL}\0")
    daemon(node, program="/shared/sw/sbin/slurmd")


@pytest.mark.parametrize(
    ("programs", "conf"),
    [
        ("/cm/shared/apps/slurm/current", "/cm/shared/apps/slurm/var/etc/slurm/slurm.conf"),
        ("/cm/local/apps/slurm/current", "/cm/shared/apps/slurm/etc/dgx/slurm.conf"),
    ],
)
def test_a_bcm_login_node_is_a_submit_host(node, programs, conf):
    memlock.stock(node)
    memlock.limits(node, "* - memlock 64")
    node.put(f"{programs}/bin/scontrol", mode=0o755)
    node.put(conf, CLUSTER)
    assert node.finding("memlock.pam").status == Status.FAULT
    assert (slurm.scontrol(node), slurm.environment(node)) == (f"{programs}/bin/scontrol", {"SLURM_CONF": conf})


def test_the_file_that_was_compiled_in_is_judged_and_the_controller_is_not_asked(node):
    built_from_source(node)
    finding = node.finding(PROPAGATION)
    assert (finding.status, finding.evidence[0].split()[0]) == (Status.WARN, REAL)
    assert not [command for command in node.ran if command.startswith("scontrol")]


def test_a_library_outside_the_prefix_is_found_in_the_daemons_memory(node):
    built_from_source(node, "/libs/libslurmfull.so")
    node.put(f"/proc/{PID}/maps", "7f00-7f01 r-xp 0 08:01 7  /libs/libslurmfull.so\n")
    node.environ = {"SLURM_CONF": CONF}
    assert slurm.config(node).path == REAL


def test_the_controller_is_the_last_resort(node):
    built_from_source(node, library=None)
    node.file(CONF).unlink()
    node.answer("scontrol show config", f"SLURM_CONF              = {REAL}\n")
    assert slurm.config(node).path == REAL


def test_a_running_slurmd_without_a_file_is_unknown(node):
    built_from_source(node)
    node.file(REAL).unlink()
    finding = node.finding(PROPAGATION)
    assert (finding.status, "nodemend_slurm_conf" in finding.summary) == (Status.UNKNOWN, True)


def test_the_sites_variable_wins_and_reaches_slurms_commands(node):
    built_from_source(node, library=None)
    assert node.finding(PROPAGATION, nodemend_slurm_conf=REAL).status == Status.WARN
    assert slurm.environment(node) == {"SLURM_CONF": REAL}
    mistyped = node.finding(PROPAGATION, nodemend_slurm_conf="/typo.conf")
    assert (mistyped.status, "/typo.conf, which does not exist" in mistyped.summary) == (Status.UNKNOWN, True)


@pytest.mark.parametrize(
    ("copy", "ping", "started"),
    [
        ("/var/spool/slurmd", "", True),
        ("/var/lib/slurm/slurmd", "", True),
        ("/site/spool", "Slurmctld(primary) at head is UP\n", True),
        ("/site/spool", Result(1, err="scontrol: error: fetch_config: DNS SRV lookup failed"), False),
    ],
)
def test_a_stopped_slurmd_that_finds_its_controller_by_dns_is_started(node, copy, ping, started):
    healthy(node)
    node.gpu()
    node.file(CONF).unlink()
    node.file(f"/proc/{PID}/comm").unlink()
    node.service("slurmd")
    node.put(f"{copy}/conf-cache/slurm.conf", CLUSTER)
    node.answer("scontrol ping", ping)
    assert list(node.finding("slurmd.service").remedy.activation) == (["start:slurmd"] if started else [])


def test_a_copy_left_from_configless_days_does_not_count_beside_a_file(node):
    healthy(node)
    node.put("/var/spool/slurmd/conf-cache/slurm.conf", CLUSTER)
    assert not slurm.has_conf_server(node)


@pytest.mark.parametrize("leftover", ["/.singularity.d/runscript", "/.dockerenv"])
def test_a_node_whose_image_was_made_in_a_container_is_none(node, leftover):
    node.put(leftover)
    node.put("/proc/mounts", "tmpfs / tmpfs rw 0 0\n")
    assert (host.is_container(node), host.is_diskless(node)) == (False, True)
    node.put("/run/systemd/container", "docker\n")
    assert host.is_container(node)
