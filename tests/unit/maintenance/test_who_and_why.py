"""Who started a run, and why: in the drain's reason, the journal and `undo --list`."""

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance import lease, undo
from ansible_collections.nodemend.gpu.plugins.plugin_utils import controller, result
from nodemend.report.history import history_text
from support.invented import QUICK
from support.steps import Steps


def signed(node, task="repair", by="admin@head", **policy):
    steps = Steps(node, task, **policy)
    steps.run["by"] = by
    return steps


def drained(node, reason):
    steps = signed(node, nodemend_reason=reason, **QUICK)
    steps("begin")
    steps("drain")
    return steps


@pytest.mark.usefixtures("invented")
@pytest.mark.parametrize(
    ("reason", "ending"),
    [
        (None, "by admin@head"),
        ("ticket 88", "by admin@head: ticket 88"),
        ('the "new" rack | row 4', "by admin@head: the new rack row 4"),
        ("see https://me:hunter2@wiki.example/x", "by admin@head: see https://********@wiki.example/x"),
    ],
)
def test_the_drain_says_who_and_why(node, slurm, reason, ending):
    drained(node, reason)
    assert slurm.reason == f"nodemend: repair iommu.mode (run r9), {ending}"


@pytest.mark.usefixtures("invented")
def test_a_long_failure_and_a_long_reason_both_keep_their_beginning(node, slurm):
    drained(node, "ticket 88 " + "x" * 300)("release", failure="it broke " + "y" * 300)
    assert slurm.reason.startswith("nodemend: it broke y")
    assert "y, by admin@head: ticket 88 x" in slurm.reason
    assert len(slurm.reason) == len("nodemend: ") + 200


@pytest.mark.usefixtures("invented")
def test_without_a_reason_a_failure_stands_alone(node, slurm):
    drained(node, None)("release", failure="it broke")
    assert slurm.reason == "nodemend: it broke"


def test_the_history_says_who_repaired_and_who_took_it_back(node):
    run = lease.Run.from_json({"id": "r1", "by": "admin@head", "policy": {"nodemend_reason": "ticket 88"}})
    with node.writer("r1") as writer:
        run.describe_in(writer.journal)
        writer.write("/etc/x.conf", "new", "add it")
    steps = signed(node, "undo", by="oncall@login", nodemend_reason="it broke MPI", nodemend_only=["shm"])
    for step in ("begin", "restore", "activate", "verify", "release"):
        steps(step)

    listed = {"name": "gpu1", "status": "ok", "findings": [], "history": undo.history(node)}
    heading, state, _, undone = history_text([listed]).splitlines()
    assert heading.endswith("  by admin@head  (ticket 88)")
    assert (state, undone) == ("  gpu1  undone", "      undone by oncall@login (it broke MPI)")
    (in_a_playbook,) = result.published(listed)["report"]
    assert in_a_playbook.endswith("by admin@head (ticket 88) undone by oncall@login (it broke MPI): add it")


def test_behind_sudo_it_is_the_person(monkeypatch):
    monkeypatch.setenv("SUDO_USER", "researcher")
    assert controller.run()["by"].startswith("researcher@")
