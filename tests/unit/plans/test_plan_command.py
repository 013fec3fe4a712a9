"""The command and the playbooks with a plan. The hosts are stand-ins that give one answer and run nothing."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance.plan import Plan
from ansible_collections.nodemend.gpu.plugins.plugin_utils.plans import file
from nodemend.cli import nodemend
from support.plans import SALT, dry_run, item
from support.results import result

HEALTHY = {"node": result("a"), "plan": Plan("repair").to_json()}
BROKEN = {"node": result("a", "fault"), "plan": Plan("repair", [item()]).to_json(), "queue": "idle"}


@pytest.fixture
def run(tmp_path):
    def start(program, *arguments, answer=HEALTHY):
        (tmp_path / "answer").write_text(json.dumps(answer))
        (tmp_path / "python").write_text(f"#!/bin/sh\ncat >/dev/null\necho >>{tmp_path}/calls\ncat {tmp_path}/answer\n")
        (tmp_path / "python").chmod(0o755)
        host = f"a ansible_connection=local ansible_become=false ansible_python_interpreter={tmp_path}/python\n"
        (tmp_path / "hosts.ini").write_text(host)
        argv = [Path(sys.executable).with_name(program), *arguments, "-i", tmp_path / "hosts.ini"]
        return subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120)

    return start


@pytest.fixture
def plan_of(tmp_path):
    def save(work, no_work=None, **options):
        file.write(file.SavedPlan("then", SALT, options, work, no_work or {}), str(tmp_path / "plan.json"))
        return str(tmp_path / "plan.json")

    return save


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--save-plan p", "needs --dry-run"),
        ("--dry-run --save-plan p --plan q", "exclude each other"),
        ("--plan p --from-log x", "takes no --from-log"),
        ("--plan=", "needs the name of a file"),
        ("--plan missing", "cannot read the plan missing"),
        ("--dry-run --save-plan missing/p", "there is no directory"),
        ("--dry-run --save-plan .", "names a directory"),
        ("--dry-run --save-plan notes.txt", "is not a plan, so it is kept"),
    ],
)
def test_a_mistake_is_refused_before_ansible_starts(tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(subprocess, "Popen", None)
    (tmp_path / "notes.txt").write_text("mine")
    done = CliRunner().invoke(nodemend, ["repair", *arguments.split()])
    assert (done.exit_code, cause in done.stderr) == (2, True), done.output


def test_a_plan_without_work_is_saved_with_the_options(run, tmp_path):
    done = run("nodemend", "repair", "--dry-run", "--save-plan", tmp_path / "p", "--allow", "drain")
    plan = file.read(str(tmp_path / "p"))
    assert (done.returncode, plan.options, plan.no_work) == (0, {"nodemend_allow": "drain"}, {"a": "it had no work"})


def test_a_plan_for_an_image_is_not_applied_to_the_host(run, plan_of, node, tmp_path):
    done = run("nodemend", "repair", "--plan", plan_of({"a": dry_run(node, nodemend_root="/img")[0]}), answer=BROKEN)
    assert (done.returncode, (tmp_path / "calls").read_text()) == (2, "\n")
    assert "is for the image in /img, and this run is for the running host" in done.stderr


def test_a_host_of_the_plan_that_the_inventory_lacks_is_no_success(run, plan_of, node):
    done = run("nodemend", "repair", "--plan", plan_of(dict.fromkeys("ab", dry_run(node)[0])))
    assert (done.returncode, "also has work for b" in done.stderr) == (3, True), done.stderr


def test_a_host_outside_the_plan_is_deferred_and_the_plans_text_is_not_evaluated(run, plan_of):
    plan = plan_of({}, {"a": "{{ 6 * 7 }}"}, nodemend_allow="reboot", memlock_limit=8192)
    done = run("nodemend", "repair", "--plan", plan, answer=BROKEN)
    lines = done.stdout.splitlines()
    assert lines[:2] == ["a  deferred", "  memlock.docker waits: the saved plan has no work for this host: {{ 6 * 7 }}"]
    assert (done.returncode, "memlock_limit=8192" in lines[-1], "reboot" in lines[-1]) == (1, True, False)


@pytest.mark.parametrize(
    ("playbook", "variable", "cause"),
    [("repair", "nodemend_save_plan", "needs a dry run"), ("undo", "nodemend_plan", "an undo has no saved plan")],
)
def test_a_playbook_refuses_a_variable_that_it_cannot_honour(run, tmp_path, playbook, variable, cause):
    done = run("ansible-playbook", f"nodemend.gpu.{playbook}", "-e", f"{variable}={tmp_path}/p", answer=BROKEN)
    assert (done.returncode, cause in done.stdout, "Maintain the node" in done.stdout) == (2, True, False), done.stdout


def test_a_flag_is_never_a_template(run, tmp_path):
    path = tmp_path / "{{ 6 * 7 }}.json"
    saved = run("nodemend", "repair", "--dry-run", "--save-plan", str(path), "--reason", "see {{ nothing }}")
    assert (saved.returncode, path.exists()) == (0, True), saved.stderr


def test_a_flag_that_is_given_its_default_is_saved_since_it_outranks_the_inventory(run, tmp_path):
    run("nodemend", "repair", "--dry-run", "--save-plan", tmp_path / "p", "--max-failures", "1")
    assert file.read(str(tmp_path / "p")).options == {"nodemend_max_failures": 1}


def test_a_host_is_not_done_because_the_variable_that_asked_for_its_work_is_missing(run, plan_of, node):
    checks = [{"id": "driver", "command": "false", "role": "driver"}]
    done = run("nodemend", "repair", "--plan", plan_of({"a": dry_run(node, nodemend_site_checks=checks)[0]}))
    assert (done.returncode, "made with nodemend_site_checks, which this run does not" in done.stderr) == (2, True)
