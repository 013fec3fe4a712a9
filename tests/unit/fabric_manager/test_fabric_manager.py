import time

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.fabric_manager import repair
from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Disruption, Status
from ansible_collections.nodemend.gpu.plugins.module_utils.node import CannotLook
from support import driver, fabric_manager

WAITING = ("In Progress", "N/A")


@pytest.fixture(autouse=True)
def gpus(node):
    driver.healthy(node)


def statuses(node):
    """Of the service, the version and the fabric."""
    found = node.findings("fabric_manager")
    return " ".join(str(found[f"fabric_manager.{name}"].status) for name in ("service", "version", "fabric"))


def stopped(node, **properties):
    fabric_manager.switches(node)
    fabric_manager.installed(node, pid=0, **properties)
    driver.smi(node, fabric=WAITING)


def test_a_healthy_board(node):
    fabric_manager.healthy(node)
    assert statuses(node) == "ok ok ok"


def test_an_a100_board_has_no_fabric_state(node):
    fabric_manager.healthy(node)
    driver.smi(node)
    assert statuses(node) == "ok ok skipped"


def test_a_failed_service_is_no_fault_without_switches_of_the_hosts_own(node):
    fabric_manager.installed(node, "535.104.05", pid=0, ActiveState="failed")
    fabric_manager.switches(node, bound="vfio-pci")
    node.pci("0000:00:0a.0", 0x10DE, 0x0373, 0x068000, "forcedeth")
    assert statuses(node) == "skipped skipped skipped"


def test_a_stopped_service_is_one_fault_that_a_start_mends(node):
    stopped(node)
    assert statuses(node) == "fault ok skipped"
    remedy = node.finding("fabric_manager.service").remedy
    assert (list(remedy.activation), remedy.disruption) == (["start:nvidia-fabricmanager"], Disruption.RESTART)


def test_a_version_that_cannot_be_read_does_not_hide_a_stopped_service(node):
    stopped(node)
    node.answer("nv-fabricmanager --version", CannotLook("timed out"))
    assert statuses(node) == "fault unknown skipped"


def test_it_is_not_started_under_a_cuda_job_without_permission(node):
    stopped(node)
    node.put("/sys/module/nvidia_uvm/refcnt", "4\n")
    assert node.finding("fabric_manager.service").remedy.disruption == Disruption.DRAIN


def test_a_masked_service_is_left_to_a_person(node):
    stopped(node, LoadState="masked", UnitFileState="masked")
    assert node.finding("fabric_manager.service").remedy.role is None


def test_a_missing_one_is_advice_that_names_the_version(node):
    fabric_manager.switches(node)
    remedy = node.finding("fabric_manager.service").remedy
    assert (remedy.role, driver.VERSION in remedy.text) == (None, True)


def test_another_patch_level_is_one_fault_and_no_start_is_tried(node):
    stopped(node, version="550.127.08")
    assert statuses(node) == "skipped fault skipped"
    assert node.finding("fabric_manager.version").remedy.role is None


def test_an_upgrade_under_the_running_service_is_a_warning(node):
    fabric_manager.healthy(node, "550.144.03")
    assert statuses(node) == "ok warn ok"


def test_a_disabled_service_is_enabled_without_a_daemon_reload(node):
    fabric_manager.healthy(node)
    fabric_manager.installed(node, UnitFileState="disabled")
    assert statuses(node) == "warn ok ok"
    with node.writer() as writer:
        repair.enable(writer)
    link = "/etc/systemd/system/multi-user.target.wants/nvidia-fabricmanager.service"
    assert (node.readlink(link), statuses(node)) == (fabric_manager.UNIT_FILE, "ok ok ok")
    assert not [command for command in node.ran if "daemon-reload" in command]


def test_the_gpu_operators_process_counts(node):
    fabric_manager.switches(node)
    node.put("/run/nvidia/driver/usr/bin/nvidia-smi")
    assert "GPU Operator" in node.finding("fabric_manager.service").remedy.text
    node.put("/proc/4100/comm", "nv-fabricmanage\n")
    assert statuses(node) == "ok skipped skipped"


def test_switches_that_are_hidden_from_the_bus_still_need_it(node):
    fabric_manager.installed(node, pid=0)
    driver.smi(node, fabric=WAITING)
    assert statuses(node) == "fault ok skipped"


def test_a_rack_whose_switches_run_the_manager_needs_none_here(node):
    fabric_manager.installed(node, pid=0)
    driver.smi(node, fabric=("Completed", "Success"))
    assert statuses(node) == "skipped skipped ok"


@pytest.mark.parametrize("row", [{"fabric.state": "In Progress"}, {"fabric.status": "Insufficient Resources"}])
def test_a_running_service_does_not_hide_a_gpu_outside_the_fabric(node, row):
    fabric_manager.healthy(node)
    driver.smi(node, {"0000:b3:00.0": row}, fabric=("Completed", "Success"))
    assert statuses(node) == "ok ok fault"
    fabric_manager.installed(node, ExecMainStartTimestampMonotonic=int(time.monotonic() * 1e6))
    assert node.finding("fabric_manager.fabric").status == Status.WARN
