"""A site's role among the maintenance steps. The test plays the part of Ansible and of the role."""

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils import catalogue
from ansible_collections.nodemend.gpu.plugins.module_utils.areas import site
from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance import marker
from support.invented import boot, install
from support.steps import StandInSlurm, Steps

IDS = ["site.driver"]
DRIVER = {"id": "driver", "command": "test -e $WORK/new", "role": "mysite.driver"}
BURN_IN = {"id": "burn_in", "command": "echo run >>$WORK/runs; ! grep hot $WORK/gpu", "expensive": True}


@pytest.fixture(autouse=True)
def slurm(node, monkeypatch):
    install(monkeypatch)
    catalogue.AREAS["site"] = site.AREA
    node.put("/live")
    return StandInSlurm(node)


def begun(node, *others, run="r1", allow="reboot", task="repair", policy=(), **keys):
    quick = {
        "nodemend_drain_timeout": 0,
        "nodemend_settle_timeout": 0,
        "nodemend_site_checks": [DRIVER | keys, *others],
    }
    steps = Steps(node, task, run, nodemend_allow=allow, **{**quick, **dict(policy)})
    assert "error" not in steps("begin", dead=["r1", "r2"])
    if steps.plan["drain"]:
        steps("drain")
    return steps


def run_role(steps, works=True, finishes=True):
    assert steps("start_role", ids=IDS)["due"]
    if works:
        (steps.node.work / "new").touch()
    if finishes:
        steps("finish_role", ids=IDS)
    return steps


def conclude(steps):
    """Returns the failure, if any."""
    assert not steps("activate")["reboot"]
    failure = steps("verify").get("error")
    steps("release", failure=failure)
    return failure


@pytest.mark.parametrize(("keys", "allow"), [({}, None), ({"disruption": "reboot"}, "drain")])
def test_a_role_does_not_run_at_all_without_its_permission(node, slurm, keys, allow):
    steps = begun(node, allow=allow, **keys)
    assert (steps.plan["work"], steps.plan["todo"], slurm.updates) == (False, {}, [])
    assert "needs --allow" in steps.plan["items"][0]["held"]


def test_a_role_that_spares_jobs_runs_on_a_busy_node(node, slurm):
    slurm.jobs = "7\n"
    assert (conclude(run_role(begun(node, allow=None, disruption="none"))), slurm.updates) == (None, [])


def test_a_role_does_not_start_on_a_node_that_is_in_use_again(node, slurm):
    steps = begun(node)
    slurm.jobs = "7\n"
    assert "in use again: Slurm job 7" in steps("start_role", ids=IDS)["error"]


@pytest.mark.parametrize("severity", ["fault", "warn"])
def test_a_role_that_does_not_mend_its_check_fails(node, slurm, severity):
    steps = begun(node, severity=severity, policy={"nodemend_only": IDS})
    assert conclude(run_role(steps, works=False)) == "site.driver: the check driver fails (exit code 1)"
    assert slurm.state == "IDLE+DRAIN"


@pytest.mark.parametrize("passes_at_once", [True, False])
def test_the_reboot_follows_the_role_whatever_the_check_says_before_it(node, slurm, passes_at_once):
    steps = run_role(begun(node, disruption="reboot"), works=passes_at_once)
    assert steps("activate")["reboot"]
    boot(node)
    (node.work / "new").touch()
    assert "error" not in steps("verify")
    steps("release")
    assert slurm.updates == ["DRAIN", "RESUME"]


def test_an_interrupted_role_runs_again_although_its_check_passes(node, slurm):
    run_role(begun(node), finishes=False)
    assert (conclude(run_role(begun(node, run="r2"))), slurm.state) == (None, "IDLE")


def test_a_run_that_ended_before_the_reboot_is_finished_by_the_reboot_alone(node):
    run_role(begun(node, disruption="reboot"))
    again = begun(node, run="r2", disruption="reboot")
    assert (again("start_role", ids=IDS)["due"], again("activate")["reboot"]) == (False, True)


def test_a_run_that_ended_in_the_reboot_repeats_neither_but_a_try_after_a_failure_does(node):
    assert run_role(begun(node, disruption="reboot"), works=False)("activate")["reboot"]
    boot(node)
    again = begun(node, run="r2", disruption="reboot")
    assert not again("start_role", ids=IDS)["due"]
    assert "is not rebooted again" in conclude(again)
    assert run_role(begun(node, run="r3", disruption="reboot"))("activate")["reboot"]


@pytest.mark.parametrize("finishes", [True, False])
@pytest.mark.parametrize(
    "later",
    [{"allow": None}, {"task": "undo"}, {"policy": {"nodemend_site_checks": []}}],
    ids=["no permission", "undo", "no variables"],
)
def test_a_half_changed_node_is_not_given_back(node, slurm, finishes, later):
    run_role(begun(node, disruption="reboot"), finishes=finishes)
    assert "site.driver" in conclude(begun(node, run="r2", disruption="reboot", **later))
    assert (slurm.state, marker.read(node).ids) == ("IDLE+DRAIN", IDS)


def test_a_run_that_skips_the_check_does_not_run_its_role_to_finish_an_earlier_one(node):
    run_role(begun(node), finishes=False)
    assert begun(node, run="r2", policy={"nodemend_skip": IDS}).plan["todo"] == {}


def test_one_broken_site_check_does_not_excuse_another_that_becomes_unknown(node):
    other = {"id": "other", "command": "test ! -e $WORK/new", "fail_codes": [9]}
    assert "site.other is worse than before" in conclude(run_role(begun(node, other)))


def test_an_expensive_check_runs_once_and_keeps_the_node_out_until_it_passes(node, slurm):
    (node.work / "gpu").write_text("GPU 3 is hot\n")
    steps = run_role(begun(node, BURN_IN))
    assert conclude(steps) == "site.burn_in: the check burn_in fails (exit code 1)"
    assert "GPU 3 is hot" in steps.plan["notes"][0]
    assert "site.burn_in must pass" in conclude(begun(node, run="r2"))
    (node.work / "gpu").write_text("")
    assert conclude(begun(node, BURN_IN, run="r3")) is None
    assert ((node.work / "runs").read_text(), slurm.state) == ("run\nrun\n", "IDLE")


@pytest.mark.parametrize("keys", [{"disruption": "none"}, {"policy": {"nodemend_ignore": {"site.burn_in": "slow"}}}])
def test_an_expensive_check_is_not_run_on_a_node_in_service_or_if_it_is_waived(node, keys):
    assert conclude(run_role(begun(node, BURN_IN, **keys))) is None
    assert not (node.work / "runs").exists()
