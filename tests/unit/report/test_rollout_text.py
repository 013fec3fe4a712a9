"""What a person reads before and after a repair or an undo."""

import click

from nodemend.report import Report
from nodemend.report.history import history_text
from nodemend.report.plan import plan_text
from nodemend.run.follow import Fleet
from nodemend.target import Target
from support.results import result, unreachable

CHANGE = {"summary": "raise it", "path": "/etc/x", "diff": "+unlimited\n"}


def table(nodes, task, dry_run=False):
    return click.unstyle(Report(nodes, task, dry_run, Target(["hosts.ini"]).command).render("table")).splitlines()


def worked(name, outcome, status="ok", **more):
    return {**result(name, status), "outcome": outcome, "changes": [CHANGE], **more}


def test_the_plan_names_the_canary_in_inventory_order_whichever_host_answered_first():
    item = {"id": "memlock.slurmd", "text": "Raise it", "held": None}
    plan = {"items": [item], "unfinished": False, "disruption": "restart", "notes": []}
    fleet = Fleet()
    fleet.take({"event": "play", "hosts": ["gpu1", "gpu2", "gpu3", "gpu4"]})
    for host, queue in {"gpu4": "failed", "gpu3": "idle", "gpu2": "idle", "gpu1": "busy"}.items():
        fleet.take({"event": "ok", "host": host, "queue": queue, "plan": plan})
    assert plan_text(fleet.plans).splitlines() == [
        "Plan for 4 hosts:",
        "  gpu[1-4] (running jobs survive)",
        "    memlock.slurmd: Raise it",
        "  Before the canary, since they failed before: gpu4.",
        "  gpu2 goes first and alone, as the canary.",
        "  Later, since they may be running jobs: gpu1.",
    ]


def test_a_dry_run_ends_with_its_diffs():
    lines = table([worked("gpu1", "untouched", "fault")], "repair", dry_run=True)
    assert lines[0].startswith("gpu1  memlock.slurmd  fault")
    assert lines[-5] == "    +unlimited"


def test_a_repair_ends_with_a_count_of_the_outcomes():
    nodes = [worked("gpu1", "repaired"), worked("gpu2", "repaired"), worked("gpu3", "not_reached", "fault")]
    assert table(nodes, "repair")[-2:] == [
        "Outcome: 2 repaired, 1 not reached",
        "Next: nodemend repair -i hosts.ini -l gpu3",
    ]


def test_an_undo_that_waits_gives_the_command_that_finishes_the_same_run():
    held = {"id": "r1", "reason": "it needs --allow reboot", "disruption": "reboot"}
    nodes = [worked("gpu1", "repaired", "fault"), worked("gpu2", "deferred", deferred=[held])]
    assert table(nodes, "undo")[-2:] == [
        "Outcome: 1 undone, 1 deferred",
        "Next: nodemend undo -i hosts.ini -l gpu2 --run r1 --allow reboot",
    ]


def test_the_history_lists_each_run_once_with_its_hosts():
    def run(name, started, state="applied"):
        return {"run": name, "started": started, "state": state, "changes": ["raise it"]}

    nodes = [
        {"name": "gpu1", "history": [run("r1", "T1", "undone"), run("r2", "T4")]},
        {"name": "gpu2", "history": [run("r1", "T2"), run("r2", "T3")]},
        {"name": "gpu3", "history": []},
        unreachable("gpu4"),
    ]
    assert [line for line in history_text(nodes).splitlines() if line != "      raise it"] == [
        "r2  T3",
        "  gpu[1-2]  applied",
        "r1  T1",
        "  gpu1  undone",
        "  gpu2  applied",
        "gpu3: no runs",
        "gpu4: Connection refused",
    ]
