import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.changes import journal
from ansible_collections.nodemend.gpu.plugins.module_utils.changes.error import RepairError
from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance import activation
from ansible_collections.nodemend.gpu.plugins.module_utils.node import Result


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(activation, "MIN_UPTIME", 0)


def test_each_unit_is_cycled_once_after_the_reload_and_slurmd_last():
    asked = [
        "restart:slurmd",
        "reload:docker",
        "start:munge",
        "daemon-reload",
        "restart:docker",
        "start:slurmd",
        "reboot",
        "install",
    ]
    assert activation.ordered(asked) == ["daemon-reload", "start:munge", "restart:docker", "restart:slurmd"]


@pytest.mark.parametrize("staged_by", ["this", "earlier"])
def test_a_service_that_does_not_come_back_gets_its_old_files_and_is_started(node, staged_by):
    def start(_):
        good = node.read("/etc/d.conf") == "good"
        node.service("d", pid=8 * good, ActiveState="active" if good else "failed")
        return Result(0)

    node.put("/etc/d.conf", "good")
    node.service("d", pid=7)
    for verb in ("restart", "start"):
        node.answer(f"systemctl {verb}", start)
    with node.writer(staged_by) as writer:
        writer.write("/etc/d.conf", "bad", "spoil it", activation=["restart:d"])
        writer.write("/etc/unrelated", "kept", "something else")
    with pytest.raises(
        RepairError, match=r"d did not come back after a restart, so /etc/d\.conf went back.*runs again"
    ):
        activation.perform(node, "this", "restart:d")
    assert (node.read("/etc/d.conf"), node.read("/etc/unrelated"), node.units["d.service"]["MainPID"]) == (
        "good",
        "kept",
        8,
    )
    assert [entry["path"] for entry in journal.readable(node)[0].entries] == ["/etc/unrelated"]


def test_a_file_that_the_service_has_run_with_is_not_blamed(node):
    with node.writer("long_ago") as writer:
        writer.write("/etc/d.conf", "fine", "set it", activation=["restart:d"])
    node.service("d", pid=7, ExecMainStartTimestampMonotonic=10**15)
    node.answer("systemctl restart", lambda _: node.service("d", ActiveState="failed"))
    with pytest.raises(RepairError, match="it is still down"):
        activation.perform(node, "this", "restart:d")
    assert node.read("/etc/d.conf") == "fine"
