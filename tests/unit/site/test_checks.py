"""The site's checks as findings: on a node, in a capture and in the health program."""

import json
import stat

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils import catalogue, health, survey
from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Status
from ansible_collections.nodemend.gpu.plugins.module_utils.formats import site_checks
from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance import healthcheck, site_commands, undo
from ansible_collections.nodemend.gpu.plugins.module_utils.policy import Policy, PolicyError
from ansible_collections.nodemend.gpu.plugins.plugin_utils import deadlines
from support import captures
from support.steps import StandInSlurm

COUNTED = "echo run >>$WORK/runs"


def variables(command, **keys):
    return {"nodemend_site_checks": [{"id": "a", "command": command, **keys}]}


def finding(node, command, more=(), **keys):
    return node.finding("site.a", **variables(command, **keys), **dict(more))


def runs(node):
    return len((node.work / "runs").read_text().split()) if (node.work / "runs").exists() else 0


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"id": "a", "command": "x"}, "give a list"),
        (["curl -u me:hunter2"], "check 1: give a mapping"),
        ([{"command": "x"}], "check 1: `id` is missing"),
        ([{"id": "a"}], r"check 1 \(a\): `command` is missing"),
        ([{"id": "site.a", "command": "x"}], "id: .* without `site.`"),
        ([{"id": "a-b", "command": "x"}], "id: give a name"),
        ([{"id": "a", "command": "x"}] * 2, r"check 2 \(a\): an earlier check has the same id"),
        ([{"id": "a", "command": "x", "servity": "warn"}], "`servity` is not known; the keys are id, command, sev"),
        ([{"id": "a", "curl -u me:hunter2": None}], "one of its keys is not known"),
        ([{"id": "a", "command": False}], "command: YAML read it as true or false"),
        ([{"id": "a", "command": ["curl", "hunter2"]}], "command: give a shell command"),
        ([{"id": "a", "command": "x", "severity": "error"}], "severity: give one of fault, warn"),
        ([{"id": "a", "command": "x", "disruption": "yes"}], "disruption: give one of none, restart, drain, reboot"),
        ([{"id": "a", "command": "x", "timeout": "5m"}], "timeout: give a whole number"),
        ([{"id": "a", "command": "x", "fail_codes": [0]}], "fail_codes: give a whole number"),
        ([{"id": "a", "command": "x", "role": "{{ x }}"}], "role: give the name of one role"),
        ([{"id": "a", "command": "x", "role": "nodemend.gpu.shm"}], "role: give a role of the site's"),
        ([{"id": "a", "command": "x", "role": "r", "expensive": True}], "takes no `role`"),
    ],
)
def test_a_wrong_entry_is_named_and_its_command_is_not_repeated(given, said):
    with pytest.raises(PolicyError, match=f"^nodemend_site_checks: .*{said}") as raised:
        Policy({"nodemend_site_checks": given})
    assert "hunter2" not in str(raised.value)


def test_a_policy_reads_its_own_json_back():
    policy = Policy(variables("x", severity="Warn", timeout="9", fail_codes=3, drains="no", advice=None))
    assert Policy({"nodemend_site_checks": json.dumps(policy.nodemend_site_checks)}).site_checks == policy.site_checks
    assert policy.site_checks["site.a"] == site_checks.SiteCheck(
        "a", "x", "warn", timeout=9, fail_codes=[3], drains=False
    )


@pytest.mark.parametrize(
    ("command", "keys", "status"),
    [
        ("true", {}, "ok"),
        ("exit 3", {}, "fault"),
        ("exit 3", {"severity": "warn"}, "warn"),
        ("no-such-program", {}, "fault"),
        ("exit 3", {"fail_codes": [3]}, "fault"),
        ("exit 4", {"fail_codes": [3]}, "unknown"),
        ("echo 0 >&2; false # 0", {}, "fault"),
        ("kill -9 $$; exit 0", {}, "unknown"),
    ],
)
def test_the_exit_code_decides(node, command, keys, status):
    assert str(finding(node, command, **keys).status) == status


def test_output_is_evidence_without_secrets_or_controls(node):
    found = finding(node, r"echo '{{ 6 * 7 }}'; printf 'password=hunter2 \033[2J\n' >&2; false", advice="Mend it")
    assert found.evidence == ("{{ 6 * 7 }}", r"password=******** \x1b[2J")
    assert (found.remedy.text, found.remedy.role) == ("Mend it", None)


def test_only_the_end_of_long_output_is_kept(node):
    evidence = finding(node, "seq 1000000; printf %01000d 0 | tr 0 x").evidence
    assert (evidence[0], evidence[-2:], len(evidence)) == (
        "(earlier output is left out)",
        ("1000000", f"{'x' * 300} ..."),
        41,
    )


def test_the_command_is_on_no_command_line_and_not_handed_on(node):
    evidence = finding(node, "tr '\\0' ' ' </proc/$$/cmdline; echo; env | grep -c 'hunte[r]2' # hunter2").evidence
    assert (evidence[0].startswith("/"), "hunter2" in evidence[0], evidence[1]) == (True, False, "0")


def test_a_check_that_hangs_is_killed_and_holds_up_no_other(node):
    hangs = {"id": "hangs", "command": "sleep 600 & echo $! >$WORK/pid; wait", "timeout": 5}
    # It passes only while the first still runs.
    beside = {"id": "beside", "command": "until grep -qs sleep /proc/$(cat $WORK/pid)/comm; do sleep 0.1; done"}
    found = node.findings("site", nodemend_site_checks=[hangs, beside])
    assert (found["site.hangs"].status, found["site.beside"].status) == (Status.UNKNOWN, Status.OK)
    assert found["site.hangs"].summary == "its command did not answer within 5 s"
    gone = "while grep -qs sleep /proc/$(cat $WORK/pid)/cmdline; do sleep 0.1; done"
    assert finding(node, gone).status == Status.OK


def test_its_own_time_out_outlasts_the_limit_of_an_area(node, monkeypatch):
    monkeypatch.setattr(survey, "AREA_TIMEOUT_FACTOR", 0)
    assert finding(node, "sleep 1.5", {"nodemend_command_timeout": 1}, timeout=60).status == Status.OK


@pytest.mark.parametrize(
    ("module", "step", "expensive"), [("check", None, False), ("capture", None, False), ("maintenance", "verify", True)]
)
def test_the_controller_waits_for_its_own_time_out(module, step, expensive):
    args = {"policy": variables("x", timeout=80000, expensive=expensive), "step": step}
    assert deadlines.of_module(f"nodemend.gpu.{module}", args) > 80000


@pytest.mark.parametrize("more", [{"nodemend_provisioning": True}, {"nodemend_root": "/image"}])
def test_nothing_is_run_for_the_next_boot(node, more):
    node.put("/image/etc/os-release", "ID=debian\n")
    assert finding(node, COUNTED, more).status == Status.SKIPPED
    assert finding(node, COUNTED, {**more, "nodemend_prove": True}, expensive=True).status == Status.SKIPPED
    assert runs(node) == 0


def test_a_job_runs_those_that_do_not_opt_out(node):
    node.environ = {"SLURM_STEP_ID": "0"}
    assert [finding(node, "false", in_job=each).status for each in (True, False)] == [Status.FAULT, Status.SKIPPED]


def test_a_check_is_skipped_and_waived_like_any_other(node):
    assert "site.a" not in node.findings(**variables(COUNTED), nodemend_skip=["site.a"])
    assert "site.a" not in node.findings("shm", **variables(COUNTED))
    assert runs(node) == 0
    assert finding(node, "false", {"nodemend_ignore": {"site.a": "known"}}).waived == "known"


def test_a_host_may_lack_a_check_that_is_named(node):
    assert node.findings("site.a", nodemend_skip=["site.b"], nodemend_ignore={"site.c": "known"}) == {}


def test_other_variables_of_the_site_are_not_ours():
    catalogue.reject_misspelt(["site_name", "site_checks", "site_command"], strict=True)
    with pytest.raises(PolicyError, match="did you mean nodemend_site_checks"):
        catalogue.reject_misspelt(["nodemend_site_check"])


@pytest.mark.parametrize(
    ("prove", "state", "jobs", "ran"),
    [(False, "IDLE+DRAIN", "", 0), (True, "IDLE", "", 0), (True, "MIXED+DRAIN", "7\n", 0), (True, "IDLE+DRAIN", "", 1)],
)
def test_an_expensive_check_needs_a_request_and_a_node_that_gets_no_jobs(node, prove, state, jobs, ran):
    StandInSlurm(node, state, "admin" if "DRAIN" in state else "").jobs = jobs
    found = finding(node, COUNTED, {"nodemend_prove": prove}, expensive=True)
    assert (runs(node), found.status) == (ran, Status.OK if ran else Status.SKIPPED)


@pytest.mark.parametrize("key", [None, captures.KEY], ids=["plain", "anonymised"])
def test_a_capture_has_the_exit_code_and_neither_the_command_nor_its_output(node, key):
    command = f"{COUNTED}; echo confidential; exit 3"
    captured = captures.of(node, key, **variables(command))
    assert ("confidential" in json.dumps(captured), captured["differs"]) == (False, [])
    assert captures.findings(captured, **variables(command))["site.a"].summary == "the check a fails (exit code 3)"
    edited = captures.findings(captured, **variables(f"touch {node.work}/edited"))["site.a"]
    assert (edited.status, (node.work / "edited").exists(), runs(node)) == (Status.UNKNOWN, False, 1)
    assert "the capture has no answer" in edited.summary


def install_health_check(node, run="r1", **policy):
    with node.writer(run, **policy) as writer:
        healthcheck._install_program(writer, "code", [])
    return writer.changes


def health_check(node, monkeypatch, **policy):
    install_health_check(node, **policy)
    monkeypatch.setattr(health, "Node", lambda: node)
    built_in = site_checks.without_commands(Policy(policy).public())
    return health.main(["--drain"], {**built_in, "nodemend_only": ["site"]})


@pytest.mark.parametrize(
    ("keys", "code", "reason"),
    [
        ({"summary": "no /scratch"}, 1, "nodemend-health: site.a: no /scratch (exit code 1)"),
        ({"drains": False}, 1, ""),
        ({"severity": "warn"}, 0, ""),
        ({"expensive": True}, 0, ""),
    ],
)
def test_the_health_check_drains_for_a_fault_unless_told_not_to(node, monkeypatch, keys, code, reason):
    slurm = StandInSlurm(node)
    assert health_check(node, monkeypatch, **variables(f"{COUNTED}; false", **keys), nodemend_prove=True) == code
    assert (slurm.reason, runs(node)) == (reason, 0 if "expensive" in keys else 1)


def test_the_health_check_ends_before_slurm_kills_it(node):
    policy = health._policy(node, variables("x", timeout=600))
    assert survey.longest_site_check(policy) == 35


def test_the_health_checks_commands_are_roots_alone_and_in_no_diff(node):
    command = 'curl -H "Authorization: Bearer x" confidential'
    changes = install_health_check(node, **variables(command))
    assert stat.S_IMODE(node.stat(site_commands.PATH).st_mode) == 0o600
    assert site_commands.load(node) == {"a": command}
    stored = json.loads(node.read(site_commands.PATH))["secret_commands"]
    undoing = undo.Restorer(node, Policy(), "r1", check_mode=True)
    undoing.restore()
    changes += undoing.changes + install_health_check(node, "r2")
    diffs = [change["diff"] for change in changes if change["path"] == site_commands.PATH]
    assert (len(diffs), stored[-12:] in "".join(diffs), node.exists(site_commands.PATH)) == (3, False, False)
