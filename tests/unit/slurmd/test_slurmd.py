import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Disruption, Status
from ansible_collections.nodemend.gpu.plugins.module_utils.node import CannotLook, Result
from ansible_collections.nodemend.gpu.plugins.module_utils.system import slurm, slurm_restart
from support.slurmd import CLUSTER, CONF, MIB, PID, container, daemon, drop_in, healthy, loaded, process

SERVICE, MUNGE, LIMITS = "slurmd.service", "slurmd.munge", "slurmd.limits"
NO_MUNGE = Result(6, err='munge: Error: Failed to access "/run/munge/munge.socket.2": No such file or directory\n')


@pytest.fixture(autouse=True)
def _compute_node(node):
    healthy(node)


def stop(node, log="", **properties):
    node.file(f"/proc/{PID}/comm").unlink(missing_ok=True)
    node.service("slurmd", **{"ActiveState": "failed" if log else "inactive", **properties})
    node.answer("journalctl", log)


def test_a_healthy_node_is_ok_at_one_request_to_the_controller(node):
    without_gpus = {"slurmd.gres", "slurmd.order"}
    assert {name for name, each in node.findings("slurmd").items() if each.status != Status.OK} == without_gpus
    # `show aliases` only reads slurm.conf.
    asked = [command for command in node.ran if not command.startswith(("munge", "systemctl", "scontrol show aliases"))]
    assert asked == ["scontrol --all show node gpu01"]
    assert slurm_restart.restart_hazards(node) == []


def test_an_enabled_slurmd_that_is_dead_is_started(node):
    stop(node, KillMode="control-group")
    finding = node.finding(SERVICE)
    assert (finding.status, finding.remedy.activation) == (Status.FAULT, ["start:slurmd"])
    assert finding.remedy.disruption == Disruption.RESTART


@pytest.mark.parametrize("state", ["disabled", "masked", "masked-runtime"])
def test_a_slurmd_that_an_admin_turned_off_stays_off(node, state):
    stop(node, "slurmd: fatal: anything\n", UnitFileState=state)
    drop_in(node, "LimitMEMLOCK=64K")
    findings = node.findings("slurmd", "memlock.slurmd").values()
    assert {(finding.status, finding.remedy) for finding in findings} == {(Status.SKIPPED, None)}


def test_a_crash_loop_counts_as_failed_and_shows_the_log(node):
    stop(
        node,
        "error: old\nStarted slurmd.service.\nslurmd: fatal: mkdir(/var/spool/d): Permission denied\n",
        ActiveState="activating",
        SubState="auto-restart",
    )
    finding = node.finding(SERVICE)
    assert (finding.status, finding.evidence) == (
        Status.FAULT,
        ("fatal: mkdir(/var/spool/d): Permission denied",),
    )


def test_errors_after_slurmd_has_opened_its_own_log_are_shown(node):
    stop(node, "Started slurmd.service.\n")
    node.put(CONF, f"{CLUSTER}SlurmdLogFile=/var/log/slurmd-%h.log\n")
    node.put("/var/log/slurmd-gpu01.log", "x" * 9000 + "\n[2025-01-01T10:00:00.000] error: cannot find task plugin\n")
    assert node.finding(SERVICE).evidence == ("error: cannot find task plugin",)


def test_a_configuration_that_does_not_parse_gets_its_line_and_no_start(node):
    stop(node, "slurmd: fatal: Unable to process configuration file\n")
    errors = (
        f"scontrol: error: Parse error in file {CONF} line 5\nscontrol: fatal: Unable to process configuration file\n"
    )
    node.answer("scontrol show aliases", Result(1, err=errors))
    finding = node.finding(SERVICE)
    assert (finding.status, finding.remedy.role) == (Status.FAULT, None)
    assert finding.evidence[0] == f"error: Parse error in file {CONF} line 5"


def test_dead_munge_is_started_first_and_reported_once(node):
    stop(node)
    node.service("munge")
    node.answer("munge", NO_MUNGE)
    findings = node.findings("slurmd")
    assert findings[SERVICE].remedy.activation == ["start:munge", "start:slurmd"]
    assert findings[MUNGE].status == Status.SKIPPED


def test_dead_munge_beside_a_running_slurmd_is_a_fault_and_stays_off_if_disabled(node):
    node.service("munge")
    node.answer("munge", NO_MUNGE)
    assert node.finding(MUNGE).remedy.activation == ["start:munge"]
    node.service("munge", UnitFileState="disabled")
    assert (node.finding(MUNGE).status, node.finding(MUNGE).remedy.role) == (Status.FAULT, None)


def test_munge_is_asked_at_slurms_socket_and_only_if_slurm_uses_it(node):
    node.answer("munge", NO_MUNGE)
    node.answer("munge --no-input --socket=/run/other.socket", "MUNGE:credential:\n")
    node.put(CONF, f"{CLUSTER}AuthInfo=ttl=60,socket=/run/other.socket\n")
    assert node.finding(MUNGE).status == Status.OK
    node.put(CONF, f"{CLUSTER}AuthType=auth/slurm\n")
    assert node.finding(MUNGE).status == Status.SKIPPED


def test_a_hung_munge_is_unknown(node):
    node.answer("munge", CannotLook("`munge` did not answer"))
    assert node.finding(MUNGE).status == Status.UNKNOWN


def test_a_login_node_whose_package_enabled_slurmd_is_only_warned(node):
    stop(node, "slurmd: fatal: Unable to determine this slurmd's NodeName\n")
    assert (node.finding(SERVICE).status, slurm.is_compute(node)) == (Status.WARN, False)
    node.gpu()
    assert node.finding(SERVICE).status == Status.FAULT


def test_packages_without_a_cluster_are_only_warned(node):
    stop(node)
    node.file(CONF).unlink()
    assert node.finding(SERVICE).status == Status.WARN


def test_a_second_slurmd_is_not_started_beside_one_started_by_hand(node):
    node.service("slurmd")
    finding = node.finding(SERVICE)
    assert (finding.status, finding.remedy.role) == (Status.WARN, None)


def test_a_raised_limit_is_pending_until_the_restart(node):
    drop_in(node, "LimitNOFILE=131072")
    daemon(node, limits={"NOFILE": 1024}, NeedDaemonReload="yes")
    finding = node.finding(LIMITS)
    assert (finding.status, finding.remedy.activation) == (Status.PENDING, ["daemon-reload", "restart:slurmd"])
    assert finding.summary.endswith("LimitNOFILE is 1024, not 131072")
    daemon(node, limits={"NOFILE": (4096, 131072)})
    assert node.finding(LIMITS).status == Status.OK


def test_a_limit_that_the_kernel_or_a_container_cuts_down_is_not_stale(node):
    drop_in(node, "LimitNOFILE=infinity")
    node.put("/proc/sys/fs/nr_open", "1048576\n")
    process(node, 1, "/sbin/init", NOFILE=1048576)
    daemon(node, limits={"NOFILE": 1048576})
    assert node.finding(LIMITS).status == Status.OK
    container(node)
    daemon(node, limits={"MEMLOCK": 8 * MIB})
    assert node.finding(LIMITS).status == Status.OK


def test_no_restart_is_offered_that_would_lower_locked_memory(node):
    drop_in(node, "LimitSTACK=infinity\nLimitMEMLOCK=64K")
    daemon(node, limits={"STACK": 8 * MIB}, **loaded(65536))
    finding = node.finding(LIMITS)
    assert (finding.status, finding.remedy.role) == (Status.WARN, None)


def wrong_kill_mode(node):
    daemon(node, KillMode="control-group")


def wrong_kill_mode_after_the_reload(node):
    drop_in(node, "KillMode=mixed")
    daemon(node, NeedDaemonReload="yes")


def clean_start(node):
    drop_in(node, "Environment=SLURMD_OPTIONS=-Mc")


def upgraded(node):
    node.symlink(f"/proc/{PID}/exe", "/usr/sbin/slurmd (deleted)")


def relinked(node):
    node.symlink("/opt/slurm/current", "24.11")
    daemon(node, program="/opt/slurm/current/sbin/slurmd")
    node.symlink(f"/proc/{PID}/exe", "/opt/slurm/23.02/sbin/slurmd")


def edited_since(node):
    daemon(node, age=5)


def munge_down(node):
    node.answer("munge", NO_MUNGE)


def configless_without_controller(node):
    node.put("/run/slurm/conf/slurm.conf", CLUSTER)
    node.answer("scontrol ping", Result(1, "Slurmctld(primary) at head is DOWN\n"))
    daemon(node, "--conf-server=head")


@pytest.mark.parametrize(
    ("plant", "reason"),
    [
        (wrong_kill_mode, "KillMode=control-group"),
        (wrong_kill_mode_after_the_reload, "KillMode=mixed"),
        (clean_start, "starts with -c"),
        (upgraded, "program on disk"),
        (relinked, "program on disk"),
        (edited_since, f"{CONF} changed"),
        (munge_down, "munge is failing"),
        (configless_without_controller, "configless"),
    ],
)
def test_a_restart_that_jobs_might_not_survive_has_its_reason(node, plant, reason):
    plant(node)
    assert reason in slurm_restart.restart_hazards(node)[-1]


def test_a_start_that_would_kill_the_steps_of_a_dead_slurmd_needs_a_drain(node):
    stop(node)
    clean_start(node)
    assert node.finding(SERVICE).remedy.disruption == Disruption.RESTART
    process(node, 950, "/usr/sbin/slurmstepd")
    assert node.finding(SERVICE).remedy.disruption == Disruption.DRAIN


def test_a_hazard_makes_the_restart_need_a_drain(node):
    daemon(node, limits={"MEMLOCK": 65536}, KillMode="control-group")
    assert node.finding(LIMITS).remedy.disruption == Disruption.DRAIN


def test_a_reconfigure_minds_new_programs_but_not_the_kill_mode(node):
    wrong_kill_mode(node)
    assert slurm_restart.reconfigure_hazards(node) == []
    node.service("slurmctld", 901)
    process(node, 901, "/usr/sbin/slurmctld (deleted)")
    assert slurm_restart.reconfigure_hazards(node) == ["the slurmctld program on disk is not the one that is running"]


def test_slurmd_is_back_only_once_it_answers(node):
    assert slurm_restart.slurmd_answers(node)
    node.answer("scontrol show slurmd", Result(1, err="Communication connection failure"))
    assert not slurm_restart.slurmd_answers(node)


def test_an_install_outside_the_path_is_found_with_its_configuration(node):
    node.put("/apps/slurm/bin/scontrol", mode=0o755)
    node.put("/apps/site/slurm.conf", CLUSTER)
    daemon(node, "-Df", "/apps/site/slurm.conf", program="/apps/slurm/sbin/slurmd")
    assert slurm.scontrol(node) == "/apps/slurm/bin/scontrol"
    assert slurm.environment(node) == {"SLURM_CONF": "/apps/site/slurm.conf"}


def test_a_dead_slurmds_configuration_is_found_through_its_environment_file(node):
    stop(node)
    drop_in(node, "EnvironmentFile=-/etc/default/slurmd")
    node.put("/etc/default/slurmd", '#SLURMD_OPTIONS="-f /old.conf"\nSLURMD_OPTIONS="-f /apps/slurm.conf"\n')
    node.put("/apps/slurm.conf", CLUSTER)
    assert slurm.config(node).path == "/apps/slurm.conf"
