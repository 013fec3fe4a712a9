"""Clusters that switch a drained node off, wipe its repairs, or keep agents on its GPUs."""

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils import health
from ansible_collections.nodemend.gpu.plugins.module_utils.changes.error import RepairError
from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance import healthcheck
from ansible_collections.nodemend.gpu.plugins.module_utils.policy import Policy
from ansible_collections.nodemend.gpu.plugins.module_utils.survey import Survey
from support.invented import BYSTANDER, QUICK, up_to_the_reboot
from support.steps import Steps

pytestmark = pytest.mark.usefixtures("invented")
CONF = "/etc/slurm/slurm.conf"
PARALLELCLUSTER = "SuspendProgram=/opt/parallelcluster/scripts/slurm/slurm_suspend\nSuspendExcNodes=n1\n"
SAVING = "SuspendProgram=/usr/sbin/node-off\nSuspendTime=600\n"


def configure(node, settings, partition="GLOBAL"):
    node.put(CONF, "Include power.conf\n")
    node.put("/etc/slurm/power.conf", settings)
    node.answer("scontrol --all --oneliner show partition", f"PartitionName=gpu State=UP SuspendTime={partition}\n")
    node.answer("scontrol show hostnames", lambda argv: "n1\nn2\n" if argv[-1] in ("n1", "n[1-2]") else "m1\n")


def plan_of(node):
    return Steps(node, **QUICK)("begin")["plan"]


@pytest.mark.parametrize(
    ("settings", "partition", "why"),
    [
        (PARALLELCLUSTER, "GLOBAL", "ParallelCluster terminates"),
        (SAVING, "GLOBAL", "power saving would switch n1 off"),
        ("SuspendProgram=/usr/sbin/node-off\n", "300", "power saving"),
        (SAVING + "SuspendExcNodes=n[1-2]:1\n", "GLOBAL", "power saving"),
        (SAVING + "SuspendExcNodes=m[1-2]\nSuspendExcStates=DOWN\n", "GLOBAL", "power saving"),
        (SAVING + "SuspendExcNodes=n[1-2],m[1,4]:2\n", "GLOBAL", None),
        (SAVING + "SuspendExcStates=down,drain\n", "GLOBAL", None),
        (SAVING + "SuspendExcParts=cpu,gpu\n", "GLOBAL", None),
        (SAVING, "INFINITE", None),
        ("SuspendProgram=/usr/sbin/node-off\nSuspendTime=-1\n", "GLOBAL", None),
    ],
)
def test_a_drain_that_would_cost_the_node_is_withheld_by_repairs_and_by_the_health_check(
    node, slurm, settings, partition, why
):
    configure(node, settings, partition)
    plan = plan_of(node)
    assert (plan["drain"], plan["roles"]) == (why is None, ["iommu"])
    assert why is None or why in plan["items"][0]["held"]

    node.file("/var/lib/nodemend/lock.json").unlink()
    (said,) = health.steer(node, Policy(), Survey([BYSTANDER.fault("seen")], {}))
    assert (slurm.updates, (why or "drain n1") in said) == ([] if why else ["DRAIN"], True)


def test_the_controllers_settings_count_where_the_nodes_own_file_lacks_them(node, slurm):
    configure(node, "")
    node.answer(
        "scontrol show config", "SuspendProgram          = /usr/sbin/node-off\nSuspendTime             = 60 sec\n"
    )
    assert not plan_of(node)["drain"]


@pytest.mark.parametrize("hook", ["slurm", "timer", "nhc"])
def test_a_health_check_that_drains_is_refused_on_parallelcluster(node, slurm, hook):
    configure(node, PARALLELCLUSTER)
    with pytest.raises(RepairError, match="turn healthcheck_drain off"), node.writer() as writer:
        healthcheck.apply(writer, "written", hook, "code", True, 300, "", False)
    assert not node.exists(healthcheck.PROGRAM)


@pytest.mark.parametrize("flag", ["POWER_DOWN", "POWERING_DOWN"])
def test_nothing_is_begun_on_a_node_that_is_powering_down(node, slurm, flag):
    slurm.state = f"IDLE+{flag}"
    assert not plan_of(node)["work"]


def test_a_reboot_that_slurm_has_issued_during_our_drain_is_waited_for(node, slurm):
    steps = up_to_the_reboot(node)
    slurm.state, slurm.reason = "DOWN+DRAIN+REBOOT_ISSUED", f"{slurm.reason} : reboot issued"
    assert steps("drain")["occupants"] == ["Slurm is about to reboot n1"]


@pytest.mark.parametrize(
    ("arrange", "said"),
    [
        (lambda node, slurm: node.put("/cm/local/apps/cmd/sbin/cmd"), "under /cm/images"),
        (lambda node, slurm: node.put("/proc/cmdline", "BOOTIF=01-aa-bb-cc-dd-ee-ff\n"), "boots from the network"),
        (lambda node, slurm: setattr(slurm, "state", "IDLE+CLOUD"), "instance is replaced"),
    ],
)
def test_a_repair_that_will_be_wiped_says_so(node, slurm, arrange, said):
    arrange(node, slurm)
    (note,) = plan_of(node)["notes"]
    assert said in note
    assert "make it in the image too" in note
    assert healthcheck.apply(node.writer(), "live", "nhc", "", False, 300, "", False) == {"pending": [note]}


def test_the_head_node_of_base_command_manager_keeps_its_repairs(node, slurm):
    node.put("/cm/local/apps/cmd/sbin/cmd")
    node.mkdir("/cm/images/default-image")
    assert plan_of(node)["notes"] == []


@pytest.mark.parametrize(
    ("program", "agents", "busy"),
    [
        ("nvsm_core", [], False),
        ("site-gpu-watchd", ["/opt/bin/site-gpu-watchdog"], False),
        ("acme_mon", "acme_*", False),
        ("python3", ["acme_*"], True),
    ],
)
def test_an_agent_that_only_watches_the_gpus_is_no_job(node, program, agents, busy):
    node.mkdir("/proc/driver/nvidia")
    node.put("/proc/42/comm", f"{program}\n")
    node.symlink("/proc/42/fd/5", "/dev/nvidia0")
    assert up_to_the_reboot(node, nodemend_gpu_agents=agents)("activate")["reboot"] is not busy
