"""Software that is installed and not running, a machine that is being provisioned, and what a role leaves alone."""

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils import catalogue
from ansible_collections.nodemend.gpu.plugins.module_utils.disruption import DAEMON_RELOAD
from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Status
from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance import undo
from ansible_collections.nodemend.gpu.plugins.module_utils.policy import VARIABLES
from ansible_collections.nodemend.gpu.plugins.module_utils.survey import survey
from ansible_collections.nodemend.gpu.plugins.module_utils.system import intended, kmod
from ansible_collections.nodemend.gpu.plugins.plugin_utils import left_alone
from support import container_runtime, images, iommu, memlock, rdma, shm, slurmd
from support.steps import Steps

PROVISIONING = {"nodemend_provisioning": True}


def never_started(node, unit, **properties):
    node.put(f"/lib/systemd/system/{unit}.service", f"[Service]\nExecStart=/usr/sbin/{unit}\nLimitMEMLOCK=64K\n")
    node.service(unit, **{"UnitFileState": "disabled", **properties})


@pytest.mark.parametrize("unit", ["slurmd", "docker", "containerd"])
def test_a_daemon_that_is_only_installed_is_configured_on_request_and_not_started(node, unit):
    never_started(node, "slurmd")
    never_started(node, unit)
    assert node.finding(f"memlock.{unit}").status == Status.SKIPPED
    found = node.finding(f"memlock.{unit}", nodemend_configure_installed=True)
    assert (found.status, list(found.remedy.activation)) == (Status.FAULT, [DAEMON_RELOAD])


def test_a_stopped_dockerd_is_not_started_for_its_default_ulimits(node):
    node.gpu()
    container_runtime.docker(node, {"default-ulimits": {"memlock": {"Soft": 65536, "Hard": 65536}}})
    node.service("docker", UnitFileState="disabled")
    for name in ("memlock.docker", "container_runtime.docker"):
        found = node.finding(name, nodemend_configure_installed=True)
        assert found.status == Status.FAULT
        assert [step for step in found.remedy.activation if "docker" in step] == []


def test_a_stopped_logind_gets_its_setting(node):
    node.gpu()
    shm.logind(node, removes_ipc=True)
    node.service("systemd-logind")
    assert node.finding("shm.remove_ipc", nodemend_configure_installed=True).remedy.role == "shm"


def test_a_masked_daemon_is_left_alone(node):
    never_started(node, "slurmd", UnitFileState="masked")
    assert node.finding("memlock.slurmd", nodemend_configure_installed=True).status == Status.SKIPPED


def test_provisioning_judges_the_files_whatever_runs_now(node):
    slurmd.healthy(node)
    slurmd.daemon(node, limits={"MEMLOCK": 65536})
    assert node.finding("memlock.slurmd").status == Status.PENDING
    assert node.finding("memlock.slurmd", **PROVISIONING).status == Status.OK


def test_provisioning_reloads_systemd_and_restarts_nothing(node):
    slurmd.healthy(node)
    slurmd.drop_in(node, "LimitMEMLOCK=64K")
    node.answer("systemctl daemon-reload")
    steps = Steps(node, nodemend_only=["memlock.slurmd"], nodemend_allow="reboot", **PROVISIONING)
    steps("begin")
    images.repair(node, "memlock.slurmd", **PROVISIONING)
    assert [result.get("error") for result in map(steps, ("activate", "verify", "release"))] == [None] * 3
    assert [each for each in node.ran if not each.startswith("systemctl show")] == ["systemctl daemon-reload"]


def test_provisioning_installs_nothing_under_containers_that_would_lose_their_gpus(node):
    node.gpu()
    container_runtime.toolkit(node, "1.17.8-1")
    container_runtime.docker(node, containers=[container_runtime.container(DeviceRequests=container_runtime.GPUS)])
    steps = Steps(node, nodemend_only=["rdma"], rdma_required=True, nodemend_allow="drain", **PROVISIONING)
    (item,) = steps("begin")["plan"]["items"]
    assert (item["writes"], "in use" in item["held"]) == (False, True)


def test_a_builder_without_a_gpu_is_provisioned_for_one_unless_told_otherwise(node):
    container_runtime.docker(node)
    name = "container_runtime.toolkit"
    assert node.finding(name, **PROVISIONING).status == Status.FAULT
    assert node.finding(name, hardware_expected={"gpus": 0}, **PROVISIONING).status == Status.SKIPPED


def test_a_build_container_is_the_node_to_be_and_not_a_job(node):
    rdma.delete(node, "/run/systemd")
    node.put("/.dockerenv")
    memlock.stock(node)
    memlock.limits(node, "* - memlock 64")
    assert node.finding("memlock.pam").status == Status.SKIPPED
    assert Steps(node, **PROVISIONING)("begin")["plan"]["roles"] == ["memlock"]


def test_provisioning_sets_the_kernel_arguments_and_asks_for_no_reboot(node):
    iommu.grub(node)
    policy = {"iommu_mode": "passthrough", **PROVISIONING}
    assert list(node.finding("iommu.mode", **policy).remedy.activation) == []
    images.repair(node, "iommu", **policy)
    assert "iommu=pt" in node.read("/boot/grub/grub.cfg")
    assert node.finding("iommu.mode", **policy).status == Status.OK


def said(node, area, **variables):
    policy = catalogue.policy_from({"nodemend_only": [area], **variables})
    return "\n".join(left_alone.lines(survey(node, policy).to_json(), policy))


@pytest.mark.parametrize(
    ("area", "variable"),
    [
        ("memlock", "rdma_required"),
        ("rdma", "rdma_required"),
        ("iommu", "iommu_mode"),
        ("nccl", "nccl_version"),
        ("container_runtime", "container_runtime_engines"),
        ("network", "network_manage_arp"),
        ("driver", "nodemend_provisioning"),
    ],
)
def test_a_role_that_does_not_apply_names_the_variable(node, area, variable):
    assert variable in VARIABLES
    assert f"it acts with {variable}" in said(node, area)


def test_a_warning_names_the_selection_that_has_the_role_repair_it(node):
    slurmd.healthy(node, settings="")
    memlock.stock(node)
    text = said(node, "memlock")
    assert "memlock_manage_slurm_conf=true" in text
    assert "nodemend_only: [memlock, memlock.pam]" in text
    policy = catalogue.narrowed(catalogue.policy_from({"nodemend_only": ["memlock", "memlock.pam"]}), ["memlock"])
    assert [item["id"] for item in Steps(node, **policy.public())("begin")["plan"]["items"]] == ["memlock.pam"]


def test_a_role_with_nothing_left_says_nothing(node):
    slurmd.healthy(node)
    memlock.healthy(node)
    assert said(node, "memlock") == ""


def test_a_role_that_the_selection_leaves_out_says_so(node):
    policy = catalogue.narrowed(catalogue.policy_from({"nodemend_only": ["memlock"]}), ["nccl"])
    (line,) = left_alone.lines(survey(node, policy).to_json(), policy)
    assert "nodemend_only or nodemend_skip leaves out every check" in line


def test_a_masked_daemon_is_named_and_an_absent_one_is_not(node):
    node.gpu()
    never_started(node, "slurmd", UnitFileState="masked")
    text = said(node, "memlock", nodemend_configure_installed=True)
    assert "slurmd is masked; it acts with `systemctl unmask slurmd`" in text
    assert "docker" not in text


def test_dockers_shared_memory_is_named_only_where_docker_is_installed(node):
    assert "shm.docker" not in said(node, "shm")
    container_runtime.docker(node)
    assert "it acts with container_runtime_engines: [docker]" in said(node, "shm")


def test_a_variable_that_is_set_already_is_not_suggested(node):
    assert "it acts with" not in said(node, "driver", **PROVISIONING)


def test_an_undo_while_provisioning_leaves_a_live_change_for_a_later_undo(node):
    node.answer("sysctl")
    with node.writer() as writer:
        writer.run(["sysctl", "-w", "a=1"], "set a", undo=["sysctl", "-w", "a=0"])
    for variables, state, ran in ((PROVISIONING, "partly undone", False), ({}, "undone", True)):
        steps = Steps(node, "undo", nodemend_only=["shm"], **variables)
        for step in ("begin", "restore", "activate", "verify", "release"):
            steps(step)
        assert (undo.history(node)[0]["state"], "sysctl -w a=0" in node.ran) == (state, ran)


def test_the_builders_own_kernel_arguments_ban_no_module(node):
    node.put("/proc/cmdline", "ro modprobe.blacklist=nouveau\n")
    assert kmod.ban(node, "nouveau")
    assert kmod.ban(intended.node_for(node, catalogue.policy_from(PROVISIONING)), "nouveau") is None


def test_the_boot_loaders_arguments_do(node):
    iommu.grub(node)
    node.put("/boot/grub/grub.cfg", node.read("/boot/grub/grub.cfg").replace(" ro", " modprobe.blacklist=nouveau ro"))
    assert kmod.ban(intended.node_for(node, catalogue.policy_from(PROVISIONING)), "nouveau")
