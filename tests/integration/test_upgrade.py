"""What release 0.1.0 left on a node, under real systemd and Slurm."""

import time

import pytest

from lab import NodeSpec
from lab.manifests import differences
from support import released
from support.cluster import break_slurmd, live_limit, slurm_state
from support.released import CODE, LOCK, MARKER, PROGRAM, SSHD

pytestmark = pytest.mark.full

POLICY = ("-e", "memlock_limit=8192")
REPAIR = ("repair", "--yes", "--allow", "drain", *POLICY)
IN_SERVICE = ("idle", "none")
RESTART = "systemctl daemon-reload && systemctl reset-failed && systemctl restart slurmd"
PLAY = "[{hosts: all, gather_facts: false, roles: [{role: nodemend.gpu.healthcheck, healthcheck_drain: true}]}]"


@pytest.fixture(scope="module")
def lab(start_module_lab):
    return start_module_lab(NodeSpec("gpu01", slurm=["controller", "compute"]))


@pytest.fixture
def node(lab):
    (node,) = lab
    break_slurmd(node, needs_drain=False)
    node.run(f"scontrol update NodeName={node.name} State=RESUME", check=False)
    return node


def succeed(lab, *arguments):
    done = lab.nodemend(*arguments)
    assert done.rc == 0, done.stdout + done.stderr


def health(node):
    """The installed program's exit code, and what Slurm then says of the node."""
    return node.run(PROGRAM, check=False).rc, slurm_state(node, node.name)


def test_a_run_that_was_killed_is_finished_once_its_lock_has_expired(lab, node):
    break_slurmd(node)
    released.put(node, "killed")
    node.put(LOCK, released.lock(time.time() + 600))
    reason = released.drain_reason("killed")
    node.run(f"scontrol update NodeName={node.name} State=DRAIN Reason='{reason}'")

    assert "maintenance.unfinished" in lab.nodemend("check", *POLICY).stdout
    assert "holds this node" in lab.nodemend(*REPAIR).stdout
    assert (live_limit(node), slurm_state(node, node.name)) == (64, ("drained", reason))

    node.put(LOCK, released.lock(time.time() - 1))
    succeed(lab, *REPAIR)
    assert (live_limit(node), slurm_state(node, node.name)) == (8192, IN_SERVICE)
    assert not node.succeeds(f"test -e {MARKER} -o -e {LOCK}")


def test_the_health_check_works_on_is_upgraded_and_all_is_undone(lab, node, tmp_path):
    watched = ["/etc/systemd/system", "/etc/security", "/etc/pam.d", "/usr/local"]
    node.put(SSHD, released.sshd_before_the_repair())
    node.put("/etc/security/limits.d/site.conf", released.files("repaired")["/etc/security/limits.d/site.conf"])
    before = node.manifest(watched)
    released.put(node, "repaired")
    released.put(node, "healthcheck")
    node.run(f"mkdir -p /var/lib/prometheus/node-exporter && ln -s {released.TIMER} {released.TIMER_LINK}")
    node.run(f"{RESTART} && systemctl start nodemend-health.timer")
    as_released = node.manifest(watched)
    drained = (1, ("drained", released.drain_reason("healthcheck")))

    node.run("chmod 755 /dev/shm")
    assert health(node) == drained
    succeed(lab, *REPAIR)
    assert slurm_state(node, node.name) == IN_SERVICE
    assert health(node) == (0, IN_SERVICE)

    node.run("chmod 755 /dev/shm")
    assert health(node) == drained
    (tmp_path / "play.yml").write_text(PLAY)
    lab.playbook(str(tmp_path / "play.yml"), *POLICY)
    assert node.read(CODE).encode() != released.files("healthcheck")[CODE]
    assert health(node) == drained
    node.run("chmod 1777 /dev/shm")
    assert health(node) == (0, IN_SERVICE)

    succeed(lab, "undo", "--yes")
    assert differences(as_released, node.manifest(watched)) == []
    assert health(node) == (0, IN_SERVICE)

    for tree in ("healthcheck", "repaired"):
        succeed(lab, "undo", "--yes", "--run", released.journal(tree)["run"])
    assert differences(before, node.manifest(watched)) == []
    assert (live_limit(node), node.succeeds("systemctl is-active nodemend-health.timer")) == (64, False)
