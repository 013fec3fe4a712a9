"""Which run a plain undo takes back. tests/integration/test_undo.py runs the playbook on real nodes."""

import json
import time

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.changes import journal
from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance import undo
from ansible_collections.nodemend.gpu.plugins.plugin_utils import run_order
from support.fake_node import FakeNode


def run(name, minute, state="applied"):
    return {"run": name, "started": f"2026-01-01T00:{minute:02}:00Z", "state": state, "changes": []}


def test_a_host_that_cannot_be_asked_keeps_undo_from_going_further_back():
    assert run_order.choose({"gpu1": [run("a", 1), run("b", 2)], "gpu2": None}) == ("b", "")
    choice = run_order.choose({"gpu1": [run("a", 1), run("b", 2, "undone")], "gpu2": None})
    assert choice.run == "b"
    assert "gpu2 could not be asked" in choice.note
    assert "--run a" in choice.note


@pytest.mark.parametrize(
    ("state", "chosen"), [("applied", "b"), ("partly undone", "b"), ("unreadable", "b"), ("undone", "a")]
)
def test_a_run_is_finished_on_every_host_before_an_older_one_is_begun(state, chosen):
    fleet = {"gpu1": [run("a", 9), run("b", 2, "undone")], "gpu2": [run("b", 2, state)]}
    assert run_order.choose(fleet) == (chosen, "")


def test_a_host_that_answers_late_is_not_left_to_choose_for_itself():
    assert run_order.choose({"gpu1": [], "gpu2": None}).run == run_order.NO_RUN


def test_the_journals_outrank_the_clocks_also_through_a_third_run():
    assert run_order.newest_first([[run("a", 30), run("b", 20)], [run("b", 20), run("c", 10)]]) == ["c", "b", "a"]


def test_runs_that_overlapped_are_ordered_by_time_and_stay_ahead_of_older_ones():
    one, two = [run("old", 1), run("a", 2), run("b", 3)], [run("old", 1), run("b", 3), run("a", 2)]
    assert run_order.newest_first([one, two]) == ["b", "a", "old"]


def test_only_a_plain_id_goes_back_to_ansible():
    assert run_order.choose({"gpu1": [run("a", 1), run("{{ 7 * 7 }}", 2)]}).run == "a"


def history_after(node, name, minutes_ago, monkeypatch, *, node_error=0, controller_error=None, rebooted=False):
    """The history after one run. Each `_error` is how many minutes fast that clock is; None records no time for it."""
    now, uptime = time.time(), time.monotonic()
    with monkeypatch.context() as clocks:
        clocks.setattr(time, "time", lambda: now + 60 * (node_error - minutes_ago))
        clocks.setattr(time, "monotonic", lambda: uptime - 60 * minutes_ago)
        with node.writer(name) as writer:
            if controller_error is not None:
                writer.journal.date(journal.timestamp(now + 60 * (controller_error - minutes_ago)))
            writer.write("/etc/x.conf", name, "set x")
        if rebooted:
            node.put("/proc/sys/kernel/random/boot_id", "second-boot")
        clocks.setattr(time, "time", lambda: now + 60 * node_error)
        clocks.setattr(time, "monotonic", lambda: uptime)
        history = json.loads(json.dumps(undo.history(node)))
    return run_order.dated(history)


@pytest.mark.parametrize("rebooted", [False, True])
@pytest.mark.parametrize("controller_error", [0, None], ids=["stamped", "journal of 0.1.0"])
def test_a_node_whose_clock_is_fast_does_not_make_its_run_the_newest(tmp_path, monkeypatch, rebooted, controller_error):
    fast, right = FakeNode(tmp_path / "fast"), FakeNode(tmp_path / "right")
    options = {"controller_error": controller_error, "rebooted": rebooted}
    fleet = {
        "fast": history_after(fast, "older", 5, monkeypatch, node_error=10, **options),
        "right": history_after(right, "newer", 2, monkeypatch, **options),
    }
    assert run_order.choose(fleet).run == "newer"


def test_nor_does_a_controller_whose_clock_is_fast(tmp_path, monkeypatch):
    fleet = {
        "gpu1": history_after(FakeNode(tmp_path / "1"), "older", 5, monkeypatch, controller_error=10),
        "gpu2": history_after(FakeNode(tmp_path / "2"), "newer", 2, monkeypatch, controller_error=0),
    }
    assert run_order.choose(fleet).run == "newer"
