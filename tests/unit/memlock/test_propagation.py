import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.memlock import repair
from ansible_collections.nodemend.gpu.plugins.module_utils.changes.error import RepairError
from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Disruption, Status
from ansible_collections.nodemend.gpu.plugins.module_utils.formats import slurm_conf
from ansible_collections.nodemend.gpu.plugins.module_utils.node import CannotLook, Result
from ansible_collections.nodemend.gpu.plugins.module_utils.system import edits
from support.slurmd import CLUSTER, CONF, PID, client, daemon, healthy

ID = "memlock.propagation"
MANAGED = {"memlock_manage_slurm_conf": True}
EXCEPT, ONLY = "PropagateResourceLimitsExcept", "PropagateResourceLimits"


def settings_of(text):
    return {setting.key: setting for setting in slurm_conf.parse("f", text)}


def edited(text):
    settings = settings_of(text)
    if not slurm_conf.propagates_memlock(settings):
        return text
    return slurm_conf.without_memlock(text, slurm_conf.deciding(settings))


def mend(node):
    with node.writer() as writer:
        repair.stop_propagation(writer, [])
    return [change["path"] for change in writer.changes]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("A=1", f"A=1\n{EXCEPT}=MEMLOCK\n"),
        ("A=1\r\n", f"A=1\r\n{EXCEPT}=MEMLOCK\r\n"),
        ("A=1 \\\n", f"A=1 \\\n\n{EXCEPT}=MEMLOCK\n"),
        (f"#{EXCEPT}=MEMLOCK\n", f"#{EXCEPT}=MEMLOCK\n{EXCEPT}=MEMLOCK\n"),
        (f"A=1 {EXCEPT.lower()} = CORE,NOFILE # why\r\n", f"A=1 {EXCEPT.lower()}=CORE,NOFILE,MEMLOCK # why\r\n"),
        (f"{EXCEPT}=CORE,\\\nAS B=2\n", f"{EXCEPT}=CORE,AS,MEMLOCK B=2\n"),
        (f'{EXCEPT}="CORE AS"\n', f"{EXCEPT}=CORE,AS,MEMLOCK\n"),
        (f"{EXCEPT}=MEMLOCK\n{EXCEPT}=CORE\n", f"{EXCEPT}=MEMLOCK\n{EXCEPT}=CORE,MEMLOCK\n"),
        (f"{EXCEPT}=NONE\n", f"{EXCEPT}=MEMLOCK\n"),
        (f"{ONLY}=ALL\n", f"{EXCEPT}=MEMLOCK\n"),
        (f"{ONLY}=RLIMIT_MEMLOCK,STACK\n", f"{ONLY}=STACK\n"),
        (f"{ONLY}=MEMLOCK\n", f"{ONLY}=NONE\n"),
        (f"{EXCEPT}=CORE\n{ONLY}=NONE\n", f"{EXCEPT}=CORE,MEMLOCK\n{ONLY}=NONE\n"),
    ],
)
def test_only_memlock_stops_being_propagated(before, after):
    assert edited(before) == after


@pytest.mark.parametrize("line", [f"{EXCEPT}=ALL", f"{EXCEPT}=AS,RLIMIT_MEMLOCK", f"{ONLY}=NONE", f"{ONLY}=STACK"])
def test_each_way_of_keeping_memlock_out_is_recognised(line):
    assert not slurm_conf.propagates_memlock(settings_of(line))


LINES = ["A=1", "B = x\\#y C=2", "# \udce9", "", "D=a,\\", "NodeName=n E=3", f"{EXCEPT}=CORE", f"\t{ONLY}=MEMLOCK,AS #"]


@given(st.lists(st.sampled_from(LINES), max_size=8), st.sampled_from(["\n", "\r\n"]))
def test_an_edit_keeps_every_other_setting_and_happens_once(lines, newline):
    def others(text):
        return {key: setting.value for key, setting in settings_of(text).items() if not key.startswith("propagate")}

    text = newline.join(lines)
    after = edited(text)
    assert not slurm_conf.propagates_memlock(settings_of(after))
    assert others(after) == others(text)
    assert after.count("#") == text.count("#")
    assert edited(after) == after


def test_it_is_a_warning_with_the_line_and_a_test_unless_slurm_conf_is_ours(node):
    healthy(node, f"{EXCEPT}=CORE\n")
    finding = node.finding(ID)
    assert (finding.status, finding.remedy.role) == (Status.WARN, None)
    assert finding.evidence == (f"{CONF}:4 {EXCEPT}=CORE",)
    assert f"{EXCEPT}=CORE,MEMLOCK" in finding.remedy.text
    assert "srun bash -c 'ulimit -l'" in finding.remedy.text
    managed = node.finding(ID, **MANAGED)
    assert (managed.status, managed.remedy.activation) == (Status.FAULT, ["restart:slurmd"])
    assert managed.remedy.text.endswith("restart slurmd")


def test_a_compute_node_never_needs_its_controller(node):
    healthy(node)
    node.answer("scontrol show config", CannotLook("no answer"))
    assert node.finding(ID, **MANAGED).status == Status.OK
    assert not [command for command in node.ran if command.startswith("scontrol")]


def test_the_included_file_that_sets_the_key_is_the_one_edited(node):
    client(node, "Include %c-limits.conf\n")
    node.put("/etc/slurm/lab-limits.conf", f"{EXCEPT}=CORE\nInclude slurm.conf\n")
    assert mend(node) == ["/etc/slurm/lab-limits.conf"]
    assert node.finding(ID, **MANAGED).status == Status.OK
    assert mend(node) == []


def test_a_controller_is_pending_until_it_reports_the_setting(node):
    client(node, f"{EXCEPT}=MEMLOCK\n")
    node.service("slurmctld", 901)
    node.answer("scontrol show config", f"{ONLY} = ALL\n{EXCEPT} = (null)\n")
    finding = node.finding(ID, **MANAGED)
    assert (finding.status, finding.remedy.activation) == (Status.PENDING, ["slurm-reconfigure"])
    node.answer("scontrol show config", f"{ONLY} = (null)\n{EXCEPT} = MEMLOCK\n")
    assert node.finding(ID, **MANAGED).status == Status.OK


def test_our_own_edit_asks_for_a_restart_but_someone_elses_for_a_drain(node, monkeypatch):
    healthy(node, settings="")
    started = node.stat(f"/proc/{PID}/stat").st_ctime
    monkeypatch.setattr(edits, "started", lambda node, pid: started)
    mend(node)
    finding = node.finding(ID, **MANAGED)
    assert (finding.status, finding.remedy.disruption) == (Status.PENDING, Disruption.RESTART)
    while node.stat(CONF).st_ctime <= started or "Bogus" not in node.read(CONF):
        node.put(CONF, f"{CLUSTER}{EXCEPT}=MEMLOCK\nBogus=1\n")
    assert node.finding(ID, **MANAGED).remedy.disruption == Disruption.DRAIN


def test_a_configless_cache_is_never_edited(node):
    healthy(node)
    node.put("/var/spool/slurmd/conf-cache/slurm.conf", CLUSTER)
    node.symlink("/run/slurm/conf", "/var/spool/slurmd/conf-cache")
    daemon(node, "--conf-server", "head")
    finding = node.finding(ID, **MANAGED)
    assert (finding.status, finding.remedy.role, "controller" in finding.remedy.text) == (Status.FAULT, None, True)
    with pytest.raises(RepairError, match="controller's"):
        mend(node)


def test_a_configless_login_node_asks_the_controller(node):
    node.answer("scontrol show config", f"{ONLY} = ALL\n{EXCEPT} = (null)\n")
    assert node.finding(ID).status == Status.WARN
    node.answer("scontrol show config", Result(1, err="Unable to contact slurm controller"))
    assert node.finding(ID).status == Status.UNKNOWN
    node.answer("scontrol show config", Result(1, err="scontrol: error: fetch_config: DNS SRV lookup failed"))
    assert node.finding(ID).status == Status.SKIPPED


def test_a_file_that_slurm_rejects_is_left_alone(node):
    client(node, "Bogus=1\n")
    node.answer("scontrol show aliases", Result(1, err="scontrol: fatal: Unable to process configuration file"))
    with pytest.raises(RepairError, match="cannot parse"):
        mend(node)
    assert node.read(CONF) == f"{CLUSTER}Bogus=1\n"
