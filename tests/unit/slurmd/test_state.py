import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Status
from ansible_collections.nodemend.gpu.plugins.module_utils.node import Result
from ansible_collections.nodemend.gpu.plugins.module_utils.system import reboot
from support import slurmd


@pytest.fixture(autouse=True)
def compute_node(node):
    slurmd.healthy(node)


def show(name, state, reason="", boot="1767225000"):
    reason = f"   Reason={reason} [slurm@1767225600]\n" if reason else ""
    return f"NodeName={name} Arch=x86_64\n   State={state} Weight=1\n   BootTime={boot} SlurmdStartTime=1\n{reason}\n"


@pytest.mark.parametrize(
    ("shown", "status"),
    [
        (("MIXED+PLANNED",), Status.OK),
        (("IDLE+NOT_RESPONDING", "", "None"), Status.OK),
        (("IDLE+NOT_RESPONDING",), Status.WARN),
        (("IDLE+DRAIN", "fan 3 is noisy"), Status.WARN),
        (("IDLE+DRAIN", "nodemend-health: hardware.xid: Xid 79"), Status.WARN),
        (("IDLE+DRAIN+INVALID_REG", "gres/gpu count reported lower than configured (7 < 8)"), Status.FAULT),
        (("IDLE+DRAIN", "Epilog error"), Status.FAULT),
        (("IDLE+DRAIN", "Kill task failed (JobId=7 StepId=0)"), Status.FAULT),
        (("DOWN", "Node unexpectedly rebooted"), Status.FAULT),
        (("IDLE+DRAIN", "nodemend: repair iommu.mode (run r1)"), Status.FAULT),
    ],
)
def test_slurms_verdict_is_shown_with_its_reason_and_no_role_acts_on_it(node, shown, status):
    node.answer("scontrol --all show node", show("gpu01", *shown))
    finding = node.finding("slurmd.state")
    assert (finding.status, finding.remedy and finding.remedy.role) == (status, None)
    assert "".join(shown[1:2]) in finding.summary


def test_a_node_on_one_line_is_read_too(node):
    node.answer("scontrol --all show node", "NodeName=gpu01 State=IDLE+DRAIN Weight=1 Reason=Epilog error\n")
    assert node.finding("slurmd.state").summary.endswith("out of service: Epilog error")


def test_a_host_with_two_names_is_asked_about_once(node):
    node.answer("scontrol show aliases", "gpu01a gpu01b\n")
    node.answer("scontrol --all show node", show("gpu01a", "IDLE") + show("gpu01b", "DOWN", "Epilog error"))
    assert "gpu01b" in node.finding("slurmd.state").summary
    assert [command for command in node.ran if "show node" in command] == ["scontrol --all show node gpu01a,gpu01b"]


def test_a_controller_that_does_not_answer_leaves_only_the_verdict_unknown(node):
    node.answer("scontrol --all show node", Result(1, err="Unable to contact slurm controller (connect failure)"))
    unsure = {name: each.status for name, each in node.findings("slurmd").items() if each.status > Status.OK}
    assert unsure == {"slurmd.state": Status.UNKNOWN}


@pytest.mark.parametrize(("unit", "state"), [("slurmd", "disabled"), ("munge", "disabled"), ("k3s", "enabled-runtime")])
def test_a_daemon_that_the_next_boot_would_not_start_is_an_obstacle_to_a_reboot(node, unit, state):
    assert reboot.obstacles(node) == []
    node.service(unit, slurmd.PID, UnitFileState=state)
    (obstacle,) = reboot.obstacles(node)
    assert f"systemctl enable {unit}" in obstacle
