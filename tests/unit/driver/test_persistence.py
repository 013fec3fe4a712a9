import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.driver import persistence, repair_persistence
from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Status
from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance import undo
from support import driver, slurmd

ID = "driver.persistence"
OWN_UNIT = {persistence.UNIT, persistence.UNIT_LINK}
START = "systemctl start nvidia-persistenced.service"


def changing(node):
    return [command for command in node.ran if " -pm " in command or command.startswith("systemctl st")]


@pytest.mark.parametrize(
    ("unit", "written", "first"),
    [
        ({}, {persistence.DAEMON_LINK}, [START]),
        ({"UnitFileState": "enabled", "pid": 700}, set(), []),
        ({"options": "--no-persistence-mode --verbose", "UnitFileState": "static", "pid": 700}, OWN_UNIT, []),
        ({"options": None}, OWN_UNIT, []),
    ],
    ids=["disabled", "turned off by hand", "ubuntu", "runfile"],
)
def test_the_repair_fits_the_daemons_unit(node, unit, written, first):
    driver.healthy(node)
    slurmd.healthy(node)
    driver.persistence_off(node, **unit)
    finding = node.finding(ID)
    assert (finding.status, set(finding.remedy.paths)) == (Status.WARN, written)
    with node.writer() as writer:
        repair_persistence.enable(writer)
    assert {change["path"] for change in writer.changes if "path" in change} == written
    assert changing(node) == [*first, "nvidia-smi -pm 1"]
    assert node.finding(ID).status == Status.OK


def test_undo_turns_off_only_the_gpus_that_were_off(node):
    driver.healthy(node)
    driver.persistence_off(node, UnitFileState="enabled", pid=700)
    driver.smi(node, {"0000:b3:00.0": {"persistence_mode": "Disabled"}})
    with node.writer() as writer:
        repair_persistence.enable(writer)
    undo.Restorer(node, writer.policy, "r1", False).restore()
    assert changing(node)[-1] == "nvidia-smi -pm 0 -i 0000:b3:00.0"


@pytest.mark.parametrize("properties", [{"UnitFileState": "masked"}, {"ActiveState": "failed"}])
def test_a_masked_or_failed_daemon_gets_advice(node, properties):
    driver.healthy(node)
    driver.persistence_off(node, **properties)
    finding = node.finding(ID)
    assert (finding.status, finding.remedy.role) == (Status.WARN, None)


def one_gpu(node):
    node.gpu()


def desktop(node):
    for address in ("0000:01:00.0", "0000:02:00.0"):
        node.pci(address, 0x10DE, 0x2684, 0x030000, "nvidia")


def gpu_operator(node):
    node.put("/run/nvidia/driver/usr/bin/nvidia-smi")


@pytest.mark.parametrize("machine", [one_gpu, desktop, gpu_operator])
def test_where_it_does_no_harm_it_is_no_warning(node, machine):
    machine(node)
    driver.healthy(node)
    driver.persistence_off(node)
    assert node.finding(ID).status == Status.SKIPPED


def test_a_server_without_the_daemon_is_warned_once_something_can_time_out(node):
    driver.healthy(node)
    driver.persistence_off(node, options=None)
    assert node.finding(ID).status == Status.SKIPPED
    node.service("docker", 600)
    assert node.finding(ID).status == Status.WARN


def test_graphics_cards_under_slurm_are_no_desktop(node):
    desktop(node)
    driver.healthy(node)
    driver.persistence_off(node)
    slurmd.healthy(node)
    assert node.finding(ID).status == Status.WARN
